package page

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

const (
	labelNote   = "Leave a note"
	labelAssess = "Assess"
	labelReplan = "Replan"
)

// With adds the last question that was put to an agent about the run, unless that is old news.
func (v Run) With(asked control.Consultation) Run {
	if asked.Working || asked.RunRevision == v.Run.Revision && !v.Run.State.Active() {
		v.asked = asked
	}
	return v
}

// Accepts nothing while an agent that was asked about the run has its checkout.
func (v Run) Accepts(kind record.RequestKind, step *record.Step) bool {
	return !v.asked.Working && v.RunView.Accepts(kind, step)
}

func (v Run) mayAsk(role string, step *record.Step) bool {
	return step != nil && !v.asked.Working && step.Attempts > 0 && v.MayConsult(role, step) == nil
}

// offers reports whether a command is among the ways on from the run's stop.
func (v Run) offers(subcommand string) bool {
	return v.Run.Stop != nil && v.Current() != nil &&
		slices.ContainsFunc(v.Run.Stop.Next, func(r record.Remedy) bool { return r.Command == v.Run.Command(subcommand) })
}

// control names the button that does what a remedy's command does, if the page has one.
func (v Run) control(remedy record.Remedy) string {
	return map[string]string{
		v.Run.Command("resume"): "Resume", v.Run.Command("skip"): "Skip step", v.Run.Command("log"): viewLog,
		v.Run.Command(noteCommand): labelNote, v.Run.Command(control.ConsultReplan): labelReplan,
	}[remedy.Command]
}

const noteCommand = `note "..."`

// attemptFor returns the attempt whose page shows what a remedy's command would, or has its button.
func (v Run) attemptFor(remedy record.Remedy) *record.Attempt {
	for _, a := range slices.Backward(v.Attempts) {
		step := v.StepOf(a)
		if step == nil || a.Consultation() != "" || !a.Outcome.Spent() {
			continue
		}
		switch remedy.Command {
		case v.Run.Command(fmt.Sprint("attempts ", step.Position)), v.Run.Command(fmt.Sprintf("rollback %d --attempt %d", step.Position, a.Number)):
			return a
		}
	}
	return nil
}

// purposeAfterControl is a remedy's purpose as it reads after a button's name and "to".
func purposeAfterControl(remedy record.Remedy) string {
	return line(strings.TrimPrefix(strings.TrimPrefix(remedy.Purpose, "or "), "then "))
}
