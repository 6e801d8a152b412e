// Package policy decides what a run does next. It is pure: the same history gives the same answer.
package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

const (
	firstBackoff = 2 * time.Second
	longestPause = 10 * time.Minute
	// resetMargin allows for a clock that is ahead of the service's.
	resetMargin = 2 * time.Second
)

// Action is what follows an attempt.
type Action int

// The actions.
const (
	Commit Action = iota
	Retry
	Wait
	Replan
	Pause
)

// Decision is an action, with the Cause of a Pause or the end of a Wait.
type Decision struct {
	Action Action
	Cause  record.Cause
	Until  time.Time
}

// Limits bound a step.
type Limits struct {
	// AttemptsLeft is what remains of the step's allowance.
	AttemptsLeft int
	// MaxBackoff bounds the total wait for a service that stays overloaded or unreachable.
	MaxBackoff time.Duration
	Caps       Caps
	// ReviewRounds is how many times a review may send the step back, or zero for any number.
	ReviewRounds int
	// Triggered says that a trigger has fired, and that the run may ask an agent what to do about it.
	Triggered bool
}

// Decide says what follows the last of a step's attempts. The history goes back to when the run
// last started or resumed.
func Decide(history []*record.Attempt, limits Limits) Decision {
	last := history[len(history)-1]
	switch {
	case last.Outcome == record.OutcomePassed:
		return Decision{Action: Commit}
	case last.Outcome == record.OutcomeBlocked:
		return Decision{Action: Pause, Cause: record.CauseBlocked}
	case last.Outcome == record.OutcomeUnavailable:
		return afterFault(history, limits)
	case last.Outcome == record.OutcomeUnreviewed,
		limits.ReviewRounds > 0 && len(last.ReviewFindings()) > 0 && blockedReviews(history) >= limits.ReviewRounds:
		return Decision{Action: Pause, Cause: record.CauseReview}
	case limits.Triggered:
		return Decision{Action: Replan}
	case last.Outcome == record.OutcomeReplan:
		return Decision{Action: Pause, Cause: record.CauseReplan}
	case limits.AttemptsLeft > 0:
		return Decision{Action: Retry}
	}
	return Decision{Action: Pause, Cause: record.CauseAttempts}
}

func blockedReviews(history []*record.Attempt) (n int) {
	for _, a := range history {
		if len(a.ReviewFindings()) > 0 {
			n++
		}
	}
	return n
}

func afterFault(history []*record.Attempt, limits Limits) Decision {
	last := history[len(history)-1]
	switch {
	case last.Fault.Kind == record.FaultSetup:
		return Decision{Action: Pause, Cause: record.CauseAgent}
	case last.Fault.Kind == record.FaultBudget:
		_, cause := limits.Caps.Tightest()
		return Decision{Action: Pause, Cause: cmp.Or(cause, record.CauseAgent)}
	case knowsReset(last):
		return Decision{Action: Wait, Until: last.Fault.ResetAt.Add(resetMargin)}
	}
	var waited time.Duration
	delay := firstBackoff
	for _, earlier := range slices.Backward(history[:len(history)-1]) {
		if earlier.Outcome != record.OutcomeUnavailable || knowsReset(earlier) {
			break
		}
		waited, delay = waited+delay, min(2*delay, longestPause)
	}
	if waited >= limits.MaxBackoff {
		return Decision{Action: Pause, Cause: record.CauseAgent}
	}
	return Decision{Action: Wait, Until: last.EndedAt.Add(min(delay, limits.MaxBackoff-waited))}
}

// knowsReset is false for a reset that has already passed, which would otherwise be retried at once.
func knowsReset(a *record.Attempt) bool {
	return a.Fault.Kind == record.FaultLimit && a.Fault.ResetAt.After(a.EndedAt)
}

// Caps are the limits on cost, zero for none, and what has been spent against them, in US dollars.
type Caps struct {
	Run, RunSpent   float64
	Step, StepSpent float64
}

// Tightest returns what the nearer cap leaves to spend, and which it is. The cause is empty if
// there is no cap.
func (c Caps) Tightest() (left float64, cause record.Cause) {
	if c.Run > 0 {
		left, cause = c.Run-c.RunSpent, record.CauseCost
	}
	if c.Step > 0 && (cause == "" || c.Step-c.StepSpent < left) {
		left, cause = c.Step-c.StepSpent, record.CauseStepCost
	}
	// Sums of cents are not exact in binary; a millionth of a dollar buys nothing.
	return math.Round(left*1e6) / 1e6, cause
}
