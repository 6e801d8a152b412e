package page

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

// Unsaved is what the editor's page carries from one request to the next.
type Unsaved struct {
	author.Session
	// Open is the edit whose form is showing, as it was opened or last saved. With no form it has no action.
	Open plan.Edit
	// A save with a form open does not end the session. SavedEdits counts the edits that it wrote, and
	// OpenSaved says that it wrote Open too.
	SavedEdits int
	OpenSaved  bool
}

// ChoicePrefix goes before a conflict's id, in the name of the field that settles it.
const ChoicePrefix = "choice."

func (u Unsaved) count() int { return max(0, len(u.Edits)-u.SavedEdits) }

// Editing is a plan in the editor, with its unsaved edits made.
type Editing struct {
	Repository control.Repository
	Plan       author.Editable
	Unsaved
	// Saved says that it was saved just now, and Merged that the file had changes of its own.
	Saved, Merged bool
	// Focus is the id of the control that gets the keyboard.
	Focus string
}

// Show opens the form of the step at a position, of a "new" one, or of the plan's "title".
func (e *Editing) Show(step string) {
	if position, _ := strconv.Atoi(step); position >= 1 && position <= len(e.Plan.Steps) {
		e.Open, e.Focus = plan.Edit{Action: plan.ChangeStep, Step: position, Form: e.Plan.Steps[position-1].Form}, "title"
	} else if step == "new" && !e.Plan.TextOnly {
		e.Open, e.Focus = plan.Edit{Action: plan.AddStep, To: len(e.Plan.Steps) + 1}, "title"
	} else if step == "title" {
		e.Open, e.Focus = plan.Edit{Action: plan.RenamePlan, Form: plan.Form{Title: e.Plan.Title}}, "title"
	}
}

// EditorURL is the address of a plan in the editor.
func EditorURL(repositoryID, plan string) string {
	return RepositoryURL(repositoryID) + "/edit?plan=" + url.QueryEscape(plan)
}

// Editor shows a plan's steps, to be changed.
func Editor(e Editing) Screen {
	return Screen{Title: "Edit " + line(e.Plan.Title), Body: editor(e), section: sectionPlans}
}

func (e Editing) url() string { return EditorURL(e.Repository.ID, e.Plan.Name) }

// address is that of the editor with the same form open.
func (e Editing) address() string {
	switch e.Open.Action {
	case plan.AddStep:
		return e.url() + "&step=new"
	case plan.RenamePlan:
		return e.url() + "&step=title"
	case plan.ChangeStep:
		return fmt.Sprint(e.url(), "&step=", e.Open.Step)
	}
	return e.url()
}

func (u Unsaved) encode() string {
	data, _ := json.Marshal(u) // Plain data.
	return string(data)
}

// traits words what a step has besides its text.
func traits(step author.EditableStep) (all []string) {
	f := step.Form
	add := func(has bool, trait string) {
		if has {
			all = append(all, line(trait))
		}
	}
	add(len(f.Files) > 0, text.Count(len(f.Files), "file"))
	add(len(f.Criteria) == 1, "1 criterion")
	add(len(f.Criteria) > 1, fmt.Sprint(len(f.Criteria), " criteria"))
	add(len(f.Gates) > 0, text.Count(len(f.Gates), "gate"))
	add(f.Estimate != "", f.Estimate)
	add(len(f.DependsOn) > 0, "Depends on "+text.Ranges(f.DependsOn))
	add(f.Independent, "Needs no other step")
	add(f.Flow.When.Step > 0, "When step "+conditionValue(f.Flow.When))
	add(f.Flow.Approval, "Needs approval")
	add(f.Flow.Agent != "", f.Flow.Agent)
	add(f.Flow.Model != "", f.Flow.Model)
	add(f.Flow.Attempts > 0, text.Count(f.Flow.Attempts, "attempt"))
	return all
}

// ownNumber returns what a plan calls a step, if that is not simply its position. Other steps may name it so.
func ownNumber(numbering string, position int) string {
	digits := strings.TrimLeftFunc(numbering, func(r rune) bool { return r < '1' || r > '9' })
	if digits == strconv.Itoa(position) {
		return ""
	}
	return line(numbering)
}

func conditionValue(c plan.Condition) string {
	if c.Failed {
		return fmt.Sprint(c.Step, " failed")
	}
	return fmt.Sprint(c.Step, " succeeded")
}

func hasFlow(f plan.Form) bool { return len(f.DependsOn) > 0 || f.Independent || f.Flow != plan.Flow{} }

func numberOrBlank(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// rowsFor is the height of a box that shows some text with room to add to it.
func rowsFor(s string, least int) int {
	return min(max(strings.Count(s, "\n")+len(s)/100+1, least), 24)
}

// typedIn returns the words of the edits that have any, for a person to copy.
func typedIn(edits []plan.Edit) string {
	var parts []string
	for _, edit := range edits {
		if f := edit.Form; f.Title+f.Text != "" {
			parts = append(parts, strings.TrimSpace(strings.Join([]string{f.Title, f.Text, lines(f.Files), lines(f.Criteria), lines(f.Gates)}, "\n")))
		}
	}
	return strings.Join(parts, "\n\n")
}
