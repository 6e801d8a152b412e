package page

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func (v Run) outcome(a *record.Attempt) record.Outcome {
	if v.asked.Working && a.Consultation() != "" && a.EndedAt.IsZero() && a == v.Attempts[len(v.Attempts)-1] {
		return summary.OutcomeRunning
	}
	return summary.StintOf(v.Run, v.Steps, a).Outcome
}

// activity says what an attempt is doing, or how it ended.
func (v Run) activity(a *record.Attempt) string {
	switch outcome := v.outcome(a); {
	case outcome == record.OutcomeHeld && v.Run.State == record.RunCancelled:
		return "Passed, and never approved"
	case outcome != summary.OutcomeRunning:
		return words(outcome)
	case slices.ContainsFunc(v.checks(a), func(c check) bool { return c.status != "" }):
		return "Running the gates"
	case v.failureBefore(a) != nil:
		return "The agent is fixing it"
	}
	return "The agent is working"
}

func attemptName(number int, byHand bool, consultation string) string {
	switch {
	case consultation != "":
		return words(consultation)
	case byHand:
		return "Your changes"
	}
	return fmt.Sprint("Attempt ", number)
}

// chipName tells an attempt that did not count from the next, which has the same number.
func (v Run) chipName(a *record.Attempt) string {
	if outcome := v.outcome(a); a.Consultation() == "" &&
		(outcome == record.OutcomeInterrupted || outcome == record.OutcomeUnavailable) {
		return words(outcome)
	}
	return nameOf(a)
}

func nameOf(a *record.Attempt) string {
	if a.Kind == record.AttemptReplay {
		return "Replay"
	}
	return attemptName(a.Number, a.ByHand(), a.Consultation())
}

// attemptLabel adds how many attempts the step may have, to its latest. An earlier one may have had another
// allowance, and a block takes away those that were left.
func (v Run) attemptLabel(a *record.Attempt) string {
	step := v.StepOf(a)
	if step == nil || !a.Counts() || a.Consultation() != "" || a.Outcome == record.OutcomeBlocked {
		return nameOf(a)
	}
	if own := step.Own(v.Attempts); a != own[len(own)-1] || step.Allowance < a.Number {
		return nameOf(a)
	}
	return fmt.Sprintf("%s/%d", nameOf(a), step.Allowance)
}

// failureBefore returns the failed attempt that this one retries, if it is a retry.
func (v Run) failureBefore(a *record.Attempt) *record.Attempt {
	for _, earlier := range slices.Backward(v.Attempts) {
		if earlier.Seq < a.Seq && earlier.StepKey == a.StepKey && earlier.Outcome.Spent() && !a.ByHand() &&
			a.Consultation() == "" {
			if earlier.Outcome.Green() {
				return nil
			}
			return earlier
		}
	}
	return nil
}

// feedback returns the part of a brief that tells of the last failure.
func feedback(brief string) string {
	_, rest, _ := strings.Cut(brief, "\n# What went wrong last time\n")
	for _, diff := range []string{"What the last attempt changed", "The changes so far"} {
		rest, _, _ = strings.Cut(rest, "\n# "+diff+"\n")
	}
	return rest
}
