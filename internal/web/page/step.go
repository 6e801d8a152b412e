package page

import (
	"cmp"
	"slices"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// instructions returns a step's text, as the run has it.
func (v Run) instructions(step *record.Step) string {
	if v.Frozen == nil || step == nil || step.Position > len(v.Frozen.Steps) {
		return ""
	}
	return v.Frozen.Steps[step.Position-1].Body
}

// stepSince returns the instant from which a step's clock would show its time, if it is running.
func (v Run) stepSince(step *record.Step) (since time.Time, running bool) {
	attempts := v.AttemptsAt(step)
	if len(attempts) == 0 || v.outcome(attempts[len(attempts)-1]) != summary.OutcomeRunning {
		return since, false
	}
	return attempts[len(attempts)-1].StartedAt.Add(-step.Elapsed), true
}

// notesFor returns a step's notes, with those that a live run has yet to take in.
func (v Run) notesFor(step *record.Step) (notes []summary.Item) {
	for _, note := range step.Advice.Notes {
		notes = append(notes, summary.Item{Text: note})
	}
	for _, r := range v.Requests {
		if r.Kind == record.RequestNote && slices.Contains(r.Steps, step.Key) {
			notes = append(notes, summary.Item{Text: r.Text})
		}
	}
	return notes
}

func (v Run) skipConsequence(step *record.Step) string {
	const kept = " Any changes that it has made are kept as a snapshot, and taken out of the files."
	if step == v.Current() || v.Run.State.Active() {
		return "The run goes on without it." + kept
	}
	return "The run stays stopped, and passes over it once it is resumed." + kept
}

func (v Run) stepMood(step *record.Step) mood {
	switch {
	case step.Loss != "":
		return moodWarning
	case step.Held() && !v.Run.State.Finished():
		return moodHeld
	}
	return moodOf(step.State)
}

// stepLabel does not say that a step of a cancelled run waits for anything.
func (v Run) stepLabel(step *record.Step) string {
	if v.Run.State == record.RunCancelled && (step.Held() || step.AwaitsPerson() || step.Phase == record.PhaseParked) {
		return "Not finished"
	}
	return stepLabel(step)
}

func stepLabel(step *record.Step) string {
	switch {
	case step.Loss != "":
		return "Commit " + string(step.Loss)
	case step.Held():
		return "Waits for approval"
	case step.Phase == record.PhaseParked:
		return "Parked"
	case step.Earlier != nil && step.State == record.StepPending:
		return sentenceCase(step.Earlier.Phrase())
	}
	return cmp.Or(map[record.StepState]string{record.StepManual: "Needs a person"}[step.State], words(step.State))
}
