package web

import (
	"context"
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

func (s *Server) loadEditor(r *http.Request) (page.Screen, error) {
	id, query := r.PathValue("repository"), r.URL.Query()
	repository, err := s.Registry.Repository(r.Context(), id)
	if err != nil {
		return page.Screen{}, err
	}
	opened, err := s.openPlan(r.Context(), id, query.Get("plan"))
	e := page.Editing{Repository: repository, Plan: opened, Unsaved: page.Unsaved{Version: opened.Version, Marks: opened.Marks()}}
	e.Show(query.Get("step"))
	return page.Editor(e), err
}

// edit serves every button of the editor. A refusal replaces nothing but the notice, so whatever has
// been typed stays on the page.
func (s *Server) edit(w http.ResponseWriter, r *http.Request) {
	e, err := s.edited(context.WithoutCancel(r.Context()), r)
	if err != nil {
		w.Header().Set("HX-Retarget", "#notice")
		render(w, r, statusOf(err, r.Method), page.EditRefused(e, err))
		return
	}
	w.Header().Set("HX-Retarget", "#screen")
	render(w, r, http.StatusOK, page.Editor(e).Body)
}

// edited takes in the open step's form, and then does what the button says.
func (s *Server) edited(ctx context.Context, r *http.Request) (e page.Editing, err error) {
	e.Plan.Name = r.URL.Query().Get("plan")
	if e.Repository, err = s.Registry.Repository(ctx, r.PathValue("repository")); err != nil {
		return e, err
	}
	if err := r.ParseForm(); err != nil {
		return e, err
	}
	if json.Unmarshal([]byte(r.PostFormValue("unsaved")), &e.Unsaved) != nil {
		return e, badField{errors.New("the editor's form cannot be read; load the page again")}
	}
	verb, step, _ := strings.Cut(r.PostFormValue("do"), " ")
	if e.Open.Action != "" && verb != "cancel" {
		typed := e.Open
		if typed.Form, err = formIn(r.PostForm, e.Open.Form); err != nil {
			return e, err
		}
		if !reflect.DeepEqual(typed, e.Open) {
			e.Edits = append(e.Edits, typed)
		}
	}
	position, _ := strconv.Atoi(step)
	e.Focus = fmt.Sprint("edit-", max(e.Open.Step, e.Open.To))
	if e.Open.Action == plan.RenamePlan {
		e.Focus = "rename"
	}
	switch verb {
	case "up", "down":
		to := position + map[string]int{"up": -1, "down": 1}[verb]
		e.Edits, e.Focus = append(e.Edits, plan.Edit{Action: plan.MoveStep, Step: position, To: to}), fmt.Sprint(verb, "-", to)
	case "delete":
		e.Edits, e.Focus = append(e.Edits, plan.Edit{Action: plan.DeleteStep, Step: position}), "undo"
	case "undo":
		e.Edits, e.Focus = e.Edits[:max(len(e.Edits)-1, 0)], "undo"
	case "carry":
		now, err := s.openPlan(ctx, e.Repository.ID, e.Plan.Name)
		if err != nil {
			return e, err
		}
		e.Edits, e.Contested = now.CarryOver(e.Marks, e.Edits)
		e.Version, e.Marks, e.Focus = now.Version, now.Marks(), "save"
	}
	result, err := s.editPlan(ctx, e.Repository.ID, author.EditRequest{Path: e.Plan.Name, Version: e.Version, Edits: e.Edits}, verb == "save")
	if err != nil {
		return e, err
	}
	e.Plan, e.Open = result, plan.Edit{}
	switch verb {
	case "save":
		e.Unsaved, e.Saved, e.Focus = page.Unsaved{Version: result.Version, Marks: result.Marks()}, true, "save"
	case "open":
		e.Show(step)
	}
	return e, nil
}

// formIn reads a step's form. A field that reads as it was shown keeps its exact value, whatever a
// browser does to line ends and spaces.
func formIn(posted url.Values, was plan.Form) (plan.Form, error) {
	form := was
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	for name, field := range map[string]*string{
		"title": &form.Title, "text": &form.Text, "estimate": &form.Estimate, "model": &form.Flow.Model, "agent": &form.Flow.Agent,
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
		&form.Files: strings.Split(posted.Get("files"), "\n"), &form.Criteria: strings.Split(posted.Get("criteria"), "\n"), &form.Gates: posted["gate"],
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
