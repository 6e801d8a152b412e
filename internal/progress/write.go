package progress

import (
	"fmt"
	"maps"
	"slices"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// WriteRevisions returns a plan file with the revisions that it lacks written into it, and how many those were.
func WriteRevisions(file []byte, name string, revisions []record.Revision) (_ []byte, written int, err error) {
	for _, revision := range revisions {
		before, forms, err := plan.Forms(text.Decode(file), name)
		if err != nil {
			return nil, 0, err
		}
		i := indexOfID(before, revision.Replaces)
		if i < 0 {
			continue
		}
		if file, err = plan.Apply(file, name, editsFor(revision, i+1, forms[i])...); err != nil {
			return nil, 0, err
		}
		// An agent wrote these words, and the parser must not take any of them for a step or a command.
		after, err := plan.Parse(text.Decode(file), name)
		if err != nil || len(after.Steps) != len(before.Steps)+len(revision.Steps)-1 ||
			!slices.Equal(after.AllCommands(), before.AllCommands()) {
			return nil, 0, fmt.Errorf("the steps that replace %q would not be read back as they were meant, so nothing was written; copy them from `gatekeeper status --json`", revision.Title)
		}
		written++
	}
	return file, written, nil
}

// editsFor makes the old step the last new one, so that whatever names it keeps its meaning.
func editsFor(revision record.Revision, position int, old plan.Form) []plan.Edit {
	forms := make([]plan.Form, len(revision.Steps))
	for i, step := range revision.Steps {
		forms[i] = plan.Form{
			Title: step.Title, Text: step.Body, Files: step.Files, Criteria: step.Criteria,
			Flow: old.Flow, DependsOn: old.DependsOn, Independent: old.Independent,
		}
		if step.Minutes > 0 {
			forms[i].Estimate = fmt.Sprint(step.Minutes, " min")
		}
	}
	last := forms[len(forms)-1]
	last.Text += fmt.Sprintf("\n\nThis completes %q, all of which must now hold.\n\n%s", old.Title, old.Text)
	last.Criteria, last.Gates = slices.Concat(last.Criteria, old.Criteria), old.Gates
	edits := []plan.Edit{{Action: plan.ChangeStep, Step: position, Form: last}}
	for i, form := range forms[:len(forms)-1] {
		// Each step that is added moves the later ones down.
		shift := func(named int) int {
			if named > position {
				return named + i
			}
			return named
		}
		form.DependsOn, form.Flow.When.Step = slices.Clone(form.DependsOn), shift(form.Flow.When.Step)
		for k, named := range form.DependsOn {
			form.DependsOn[k] = shift(named)
		}
		edits = append(edits, plan.Edit{Action: plan.AddStep, To: position + i, Form: form, Part: string(rune('a' + i%26))})
	}
	return edits
}

// TickCompleted ticks the steps of a file that a run has completed, even under other words.
func TickCompleted(file []byte, name string, steps []*record.Step) []byte {
	p, err := plan.Parse(text.Decode(file), name)
	if err != nil {
		return file
	}
	var completed []string
	for _, step := range steps {
		if step.State == record.StepCompleted {
			completed = append(completed, step.ID)
		}
	}
	return plan.Tick(file, name, slices.Collect(maps.Keys(plan.Match(completed, p.IDs())))...)
}
