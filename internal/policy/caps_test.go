package policy

import (
	"testing"
	"time"

	"gatekeeper/internal/record"
)

var capsNow = time.Date(2026, time.March, 4, 9, 0, 0, 0, time.UTC)

// beforeAnAttempt is a run whose next action is an attempt at its one step, unless a cap prevents it.
func beforeAnAttempt(step, run record.Usage) State {
	head := record.CommitID("head")
	return State{
		Run:     record.Run{State: record.RunRunning, Head: head, Usage: run},
		Steps:   []*record.Step{{Key: 1, Position: 1, State: record.StepPending, Usage: step}},
		Session: Session{Mode: Working, prepared: true, followed: true, surveyed: &head},
	}
}

func TestNoAttemptStartsOnceACapIsReached(t *testing.T) {
	dollars := func(usd float64) record.Usage { return record.Usage{CostUSD: &usd} }
	tokens := record.Usage{InputTokens: 10, OutputTokens: 20, CacheReadTokens: 30, CacheWriteTokens: 40}
	for name, c := range map[string]struct {
		limits    Limits
		step, run record.Usage
		want      record.Cause
	}{
		"no cap":                  {Limits{}, dollars(900).Plus(tokens), dollars(900), ""},
		"under every cap":         {Limits{MaxCost: 5, MaxStepCost: 2, MaxStepTokens: 101}, dollars(1).Plus(tokens), dollars(4), ""},
		"the run's cost":          {Limits{MaxCost: 5, MaxStepCost: 2}, dollars(1), dollars(5), record.CauseCost},
		"the step's cost":         {Limits{MaxCost: 5, MaxStepCost: 2}, dollars(2), dollars(3), record.CauseStepCost},
		"cents that do not add":   {Limits{MaxStepCost: 0.8}, dollars(0.7).Plus(dollars(0.1)), dollars(0.8), record.CauseStepCost},
		"tokens of every kind":    {Limits{MaxStepCost: 2, MaxStepTokens: 100}, tokens, tokens, record.CauseStepTokens},
		"another step's tokens":   {Limits{MaxStepTokens: 100}, record.Usage{}, tokens, ""},
		"a cost that isn't known": {Limits{MaxStepCost: 2}, tokens, tokens, ""},
	} {
		got := Next(beforeAnAttempt(c.step, c.run), c.limits, capsNow)
		if got.Cause != c.want || (got.Kind == Attempt) != (c.want == "") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAnAgentThatReachesItsBudgetPausesTheRunForThatCap(t *testing.T) {
	limits := Limits{Attempts: 3, MaxStepCost: 2, MaxStepTokens: 100}
	for want, used := range map[record.Cause]record.Usage{
		record.CauseStepTokens: {InputTokens: 120, CostUSD: new(0.5)},
		record.CauseStepCost:   {InputTokens: 20, CostUSD: new(1.999)},
	} {
		s := beforeAnAttempt(used, used)
		fault := &record.Fault{Kind: record.FaultBudget}
		s.Attempts = []*record.Attempt{{Seq: 1, StepKey: 1, Outcome: record.OutcomeUnavailable, Fault: fault}}
		if got := Next(s, limits, capsNow); got.Kind != Stop || got.Cause != want {
			t.Errorf("got %+v, want a pause for %s", got, want)
		}
	}
}

func TestResumingChangesOnlyTheCapsThatItNames(t *testing.T) {
	kept := record.Options{MaxCost: 5, MaxStepCost: 2, MaxStepTokens: 100}
	for _, cause := range []record.Cause{record.CauseCost, record.CauseStepCost, record.CauseStepTokens, record.CauseCrashed} {
		for given, want := range map[record.Options]record.Options{
			{}:                      kept,
			{MaxStepTokens: 300}:    {MaxCost: 5, MaxStepCost: 2, MaxStepTokens: 300},
			{MaxCost: record.NoCap}: {MaxCost: record.NoCap, MaxStepCost: 2, MaxStepTokens: 100},
		} {
			paused := State{Run: record.Run{State: record.RunPaused, Stop: &record.Stop{Cause: cause}, Options: kept}}
			got, err := Apply(paused, Launched{Options: given}, capsNow)
			if err != nil || got.Run.Options != want {
				t.Errorf("after %s, given %+v: got %+v, %v", cause, given, got.Run.Options, err)
			}
		}
	}
}
