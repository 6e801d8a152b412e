package policy

import (
	"slices"
	"testing"
	"time"

	"gatekeeper/internal/record"
)

func TestDecide(t *testing.T) {
	now := time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC)
	ended := func(outcome record.Outcome) []*record.Attempt {
		return []*record.Attempt{{Outcome: outcome, EndedAt: now}}
	}
	faults := func(n int, kind record.FaultKind, reset time.Time) []*record.Attempt {
		return slices.Repeat([]*record.Attempt{{Outcome: record.OutcomeUnavailable, EndedAt: now, Fault: &record.Fault{Kind: kind, ResetAt: reset}}}, n)
	}
	overloads := func(n int) []*record.Attempt { return faults(n, record.FaultTransient, time.Time{}) }
	blocked := func(n int) []*record.Attempt {
		review := record.FailedWith("review", record.GateReview, "", []record.Finding{{Message: "no"}})
		return slices.Repeat([]*record.Attempt{{Outcome: record.OutcomeGateFailed, Gates: []record.GateResult{review}}}, n)
	}
	wait := func(d time.Duration) Decision { return Decision{Action: Wait, Until: now.Add(d)} }
	pause := func(cause record.Cause) Decision { return Decision{Action: Pause, Cause: cause} }

	for name, c := range map[string]struct {
		history []*record.Attempt
		left    int
		want    Decision
	}{
		"a pass on the last attempt":  {ended(record.OutcomePassed), 0, Decision{Action: Commit}},
		"a red gate":                  {ended(record.OutcomeGateFailed), 1, Decision{Action: Retry}},
		"the last red gate":           {ended(record.OutcomeGateFailed), 0, pause(record.CauseAttempts)},
		"no verdict":                  {ended(""), 0, pause(record.CauseAttempts)},
		"a blocking review":           {blocked(1), 5, Decision{Action: Retry}},
		"the last round of review":    {blocked(2), 5, pause(record.CauseReview)},
		"a review with no verdict":    {ended(record.OutcomeUnreviewed), 5, pause(record.CauseReview)},
		"a question":                  {ended(record.OutcomeBlocked), 2, pause(record.CauseBlocked)},
		"a bad login":                 {faults(1, record.FaultSetup, time.Time{}), 3, pause(record.CauseAgent)},
		"a spent budget":              {faults(1, record.FaultBudget, time.Time{}), 3, pause(record.CauseStepCost)},
		"a limit, however long":       {faults(9, record.FaultLimit, now.Add(48*time.Hour)), 3, wait(48*time.Hour + resetMargin)},
		"a limit that has not lifted": {faults(2, record.FaultLimit, now.Add(-time.Minute)), 3, wait(4 * time.Second)},
		"a first overload":            {overloads(1), 3, wait(2 * time.Second)},
		"a fourth overload":           {overloads(4), 3, wait(16 * time.Second)},
		"the longest pause":           {overloads(11), 3, wait(10 * time.Minute)},
		"the rest of the bound":       {overloads(14), 3, wait(178 * time.Second)},
		"past the bound":              {overloads(15), 3, pause(record.CauseAgent)},
		"an overload after real work": {slices.Concat(overloads(20), ended(record.OutcomeGateFailed), overloads(1)), 2, wait(2 * time.Second)},
	} {
		limits := Limits{AttemptsLeft: c.left, MaxBackoff: time.Hour, ReviewRounds: 2, Caps: Caps{Run: 10, Step: 1}}
		if got := Decide(c.history, limits); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTightestCap(t *testing.T) {
	for _, c := range []struct {
		caps  Caps
		left  float64
		cause record.Cause
	}{
		{Caps{RunSpent: 9}, 0, ""},
		{Caps{Run: 10, RunSpent: 9.5, Step: 1}, 0.5, record.CauseCost},
		{Caps{Run: 10, RunSpent: 2, Step: 1, StepSpent: 2}, -1, record.CauseStepCost},
		{Caps{Run: 0.8, RunSpent: 0.7999999999999999}, 0, record.CauseCost},
	} {
		if left, cause := c.caps.Tightest(); left != c.left || cause != c.cause {
			t.Errorf("%+v: got %v and %q", c.caps, left, cause)
		}
	}
}
