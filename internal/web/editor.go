package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/author"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/web/page"
)

// editorPages are the plan editor's.
type editorPages struct{ backend }

func (h editorPages) route(mux *http.ServeMux, pages *screens) {
	pages.routeStatic(mux, "/repositories/{repository}/edit", h.loadEditor)
	mux.HandleFunc("POST /repositories/{repository}/edit", h.edit)
}

func (h editorPages) loadEditor(r *http.Request) (page.Screen, error) {
	e, err := h.editingAt(r)
	if err != nil {
		return page.Screen{}, err
	}
	e.Session, e.Plan, err = e.editor.Begin(e.Plan.Name)
	e.Show(r.URL.Query().Get("step"))
	return page.Editor(e.Editing), err
}

// editing is the editor's page, on its way through one request.
type editing struct {
	page.Editing
	editor author.Editor
}

func (h editorPages) editingAt(r *http.Request) (e *editing, err error) {
	e = &editing{}
	e.Plan.Name = r.URL.Query().Get("plan")
	e.Repository, err = h.Registry.Repository(r.Context(), r.PathValue("repository"))
	if err != nil {
		return e, err
	}
	e.editor, err = h.editorOf(r.Context(), e.Repository.ID)
	return e, err
}

// edit serves every button of the editor. A refusal replaces nothing but the notice, and a save with a
// form open nothing but the bar, so whatever has been typed stays on the page.
func (h editorPages) edit(w http.ResponseWriter, r *http.Request) {
	e, err := h.editingAt(r)
	if err == nil {
		err = e.press(r)
	}
	switch {
	case err != nil:
		render(w, r, statusOf(err, r.Method), page.EditRefused(e.Editing, err))
	case e.Saved && e.Open.Action != "":
		w.Header().Set("HX-Retarget", "#savebar")
		render(w, r, http.StatusOK, page.SaveBar(e.Editing))
	default:
		w.Header().Set("HX-Retarget", "#screen")
		render(w, r, http.StatusOK, page.Editor(e.Editing).Body)
	}
}

// press does what the button says.
func (e *editing) press(r *http.Request) (err error) {
	if err := r.ParseForm(); err != nil {
		return err
	}
	if json.Unmarshal([]byte(r.PostFormValue("unsaved")), &e.Unsaved) != nil {
		return badField{errors.New("the editor's form cannot be read; load the page again")}
	}
	verb, step, _ := strings.Cut(r.PostFormValue("do"), " ")
	typed := e.Open
	if e.Open.Action != "" && verb != "cancel" && verb != "restore" {
		typed.Form, err = formIn(r.PostForm, e.Open.Form)
		if err != nil {
			return err
		}
	}
	switch verb {
	case "save":
		return e.save(typed, choicesIn(r.PostForm))
	case "restore":
		e.Plan, err = e.editor.Preview(e.Session)
		if err != nil {
			return missing{err} // The page then offers the text to copy, and a way to start again.
		}
		return nil
	}
	e.closeForm(typed)
	position, _ := strconv.Atoi(step)
	e.rearrange(verb, position)
	// With nothing left to save, the page catches up with the file. A position would then mean another step.
	if len(e.Edits) == e.SavedEdits && (verb == "close" || verb == "cancel") {
		return e.reopen()
	}
	e.Plan, err = e.editor.Preview(e.Session)
	if verb == "open" {
		e.Show(step)
	}
	return err
}

// closeForm makes an edit of what is typed in the open form, if that is anything.
func (e *editing) closeForm(typed plan.Edit) {
	changed := !reflect.DeepEqual(typed, e.Open)
	if changed || e.OpenSaved {
		e.Edits = append(e.Edits, typed)
	}
	if !changed && e.OpenSaved {
		e.SavedEdits = len(e.Edits)
	}
	e.Focus = fmt.Sprint("edit-", max(e.Open.Step, e.Open.To))
	if e.Open.Action == plan.RenamePlan {
		e.Focus = "rename"
	}
	e.Open, e.OpenSaved = plan.Edit{}, false
}

func (e *editing) rearrange(verb string, position int) {
	switch verb {
	case "up", "down":
		to := position + map[string]int{"up": -1, "down": 1}[verb]
		e.Edits = append(e.Edits, plan.Edit{Action: plan.MoveStep, Step: position, To: to})
		e.Focus = fmt.Sprint(verb, "-", to)
	case "delete":
		e.Edits = append(e.Edits, plan.Edit{Action: plan.DeleteStep, Step: position})
		e.Focus = "undo"
	case "undo":
		e.Edits = e.Edits[:max(len(e.Edits)-1, 0)]
		e.Focus = "undo"
	}
}

// save leaves an open form open, since its author may still be typing in it.
func (e *editing) save(typed plan.Edit, choices map[string]plan.Keep) (err error) {
	counts := e.OpenSaved || !reflect.DeepEqual(typed, e.Open)
	earlier := e.Edits
	if counts {
		e.Edits = append(e.Edits, typed)
	}
	e.Merged, err = e.editor.Save(e.Session, choices)
	if err != nil {
		return err
	}
	e.Saved = true
	if e.Open.Action == "" {
		e.Focus = "save"
		return e.reopen()
	}
	e.Edits, e.SavedEdits = earlier, len(earlier)
	e.Open, e.OpenSaved = typed, counts
	return nil
}

// reopen starts again from the file as it is.
func (e *editing) reopen() error {
	session, opened, err := e.editor.Begin(e.Path)
	if err == nil {
		e.Unsaved, e.Plan = page.Unsaved{Session: session}, opened
	}
	return err
}

// choicesIn returns the side that was chosen of each conflict, by its id.
func choicesIn(posted url.Values) map[string]plan.Keep {
	choices := map[string]plan.Keep{}
	for field := range posted {
		if id, isChoice := strings.CutPrefix(field, page.ChoicePrefix); isChoice {
			choices[id] = plan.Keep(posted.Get(field))
		}
	}
	return choices
}

// formIn reads a step's form. A field that reads as it was shown keeps its exact value, whatever a
// browser does to line ends and spaces.
func formIn(posted url.Values, was plan.Form) (plan.Form, error) {
	form := was
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	for name, field := range map[string]*string{
		"title": &form.Title, "text": &form.Text, "estimate": &form.Estimate,
		"model": &form.Flow.Model, "agent": &form.Flow.Agent,
	} {
		if typed := strings.ReplaceAll(posted.Get(name), "\r\n", "\n"); tidy(typed) != tidy(*field) {
			if *field = tidy(typed); name == "text" {
				*field = typed // Its first line may be indented code.
			}
		}
	}
	list := func(values []string) (kept []string) {
		for _, value := range values {
			if value = tidy(value); value != "" {
				kept = append(kept, value)
			}
		}
		return kept
	}
	for field, typed := range map[*[]string][]string{
		&form.Files:    strings.Split(posted.Get("files"), "\n"),
		&form.Criteria: strings.Split(posted.Get("criteria"), "\n"),
		&form.Gates:    posted["gate"],
	} {
		if !slices.Equal(list(typed), list(*field)) {
			*field = list(typed)
		}
	}
	var errs []error
	number := func(typed, label string) int {
		n, err := strconv.Atoi(tidy(typed))
		if tidy(typed) != "" && (err != nil || n < 1) {
			errs = append(errs, badField{fmt.Errorf("%s must be a whole number above zero, or left empty", label)})
		}
		return n
	}
	form.DependsOn = nil
	for _, position := range posted["depends"] {
		form.DependsOn = append(form.DependsOn, number(position, "a step that it depends on"))
	}
	step, outcome, _ := strings.Cut(posted.Get("when"), " ")
	form.Flow.When = plan.Condition{Step: number(step, "the step in a condition"), Failed: outcome == "failed"}
	form.Flow.Approval, form.Flow.Attempts = posted.Has("approval"), number(posted.Get("attempts"), "attempts")
	form.Independent = posted.Has("independent") && form.DependsOn == nil
	return form, errors.Join(errs...)
}
