package policy

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"gatekeeper/internal/record"
)

// inTurn gives some outcomes, and then the last of them for ever.
func inTurn(outcomes ...record.Outcome) func() record.Outcome {
	return func() record.Outcome {
		next := outcomes[0]
		if len(outcomes) > 1 {
			outcomes = outcomes[1:]
		}
		return next
	}
}

func TestOneStep(t *testing.T) {
	const green, red = record.OutcomePassed, record.OutcomeGateFailed
	steer := func(w *world, e Event) {
		w.until("")
		w.must(Opened{})
		w.must(e)
	}
	for _, c := range []struct {
		name string
		step record.Step
		// before brings the run to the point from which its actions are compared.
		before            func(w *world)
		actions, standing string
	}{
		{name: "passes", before: func(*world) {}, actions: "[attempt check commit land]", standing: "completed completed/1"},
		{name: "fails once", before: func(w *world) { w.checks = inTurn(red, green) },
			actions: "[attempt check attempt check commit land]", standing: "completed completed/2"},
		{name: "uses its attempts up", before: func(w *world) { w.checks = always(red) },
			actions: "[attempt check attempt check give_up]", standing: "paused:attempts failed/2"},
		{name: "has its own allowance", step: record.Step{MaxAttempts: 1}, before: func(w *world) { w.agent = always(record.OutcomeAgentFailed) },
			actions: "[attempt give_up]", standing: "paused:attempts failed/1"},
		{name: "is blocked", before: func(w *world) { w.agent = always(record.OutcomeBlocked) },
			actions: "[attempt give_up]", standing: "paused:blocked pending/1"},
		{name: "waits out an outage", before: func(w *world) { w.agent = inTurn(record.OutcomeUnavailable, "") },
			actions: "[attempt wait attempt check commit land]", standing: "completed completed/1"},
		{name: "gives up on a long outage", before: func(w *world) { w.agent, w.limits.MaxBackoff = always(record.OutcomeUnavailable), 3e9 },
			actions: "[attempt wait attempt wait attempt]", standing: "paused:agent pending/0"},
		{name: "gets no verdict", before: func(w *world) { w.checks = always(record.OutcomeUnreviewed) },
			actions: "[attempt check]", standing: "paused:review pending/0"},
		{name: "is past its deadline", before: func(w *world) { w.Run.Options.Until = w.now },
			actions: "[]", standing: "paused:deadline pending/0"},
		{name: "is a person's", step: record.Step{Human: true}, before: func(*world) {}, actions: "[hand_over]", standing: "paused:manual manual/0"},
		{name: "is held", step: record.Step{NeedsApproval: true}, before: func(*world) {},
			actions: "[attempt check]", standing: "paused:approval pending/1"},
		{name: "is approved", step: record.Step{NeedsApproval: true}, before: func(w *world) { steer(w, request(record.RequestApprove, 1)) },
			actions: "[commit land]", standing: "completed completed/1"},
		{name: "is approved while the run is live", step: record.Step{NeedsApproval: true}, before: func(w *world) {
			w.until(Stop)
			w.must(request(record.RequestApprove, 1))
		}, actions: "[commit land]", standing: "completed completed/1"},
		{name: "is approved after the branch has moved", step: record.Step{NeedsApproval: true}, before: func(w *world) {
			steer(w, request(record.RequestApprove, 1))
			w.userCommits()
		}, actions: "[merge check commit land]", standing: "completed completed/1"},
		{name: "is rejected", step: record.Step{NeedsApproval: true}, before: func(w *world) {
			steer(w, request(record.RequestReject, 1))
			w.must(Began{})
		}, actions: "[attempt check]", standing: "paused:approval pending/2"},
		{name: "is overtaken", before: func(w *world) {
			w.until(Land)
			w.userCommits()
		}, actions: "[land merge check commit land]", standing: "completed completed/1"},
		{name: "conflicts", before: func(w *world) {
			w.until(Land)
			w.userCommits()
			w.conflicts = func() bool { return true }
		}, actions: "[land merge attempt check commit land]", standing: "completed completed/1"},
		{name: "crashes in its attempt", before: func(w *world) {
			w.until(Attempt)
			w.start()
			w.crash()
		}, actions: "[attempt check commit land]", standing: "completed completed/1"},
		{name: "crashes in its checks", before: func(w *world) {
			w.until(Check)
			w.start()
			w.crash()
		}, actions: "[check commit land]", standing: "completed completed/1"},
		{name: "crashes once it has landed", before: func(w *world) {
			w.until(Land)
			w.start()
			w.crash()
		}, actions: "[]", standing: "completed completed/1"},
		{name: "is fixed by hand", before: func(w *world) {
			w.checks = inTurn(red, red, green)
			steer(w, Edited{Step: 1, Work: record.Work{Base: "start", Tree: "mine", Ref: "kept"}, HoldsWork: true})
			w.must(Began{})
		}, actions: "[check commit land]", standing: "completed completed/2"},
		{name: "has its work thrown away by hand", before: func(w *world) {
			w.checks = inTurn(red, red, green)
			steer(w, Edited{Step: 1, Work: record.Work{Base: "start", Tree: "mine"}})
			w.must(Began{})
		}, actions: "[attempt check commit land]", standing: "completed completed/3"},
		{name: "is skipped", before: func(w *world) {
			w.checks = always(red)
			steer(w, request(record.RequestSkip, 1))
		}, actions: "[set_aside]", standing: "completed skipped/2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.step)
			c.before(w)
			if actions := fmt.Sprint(w.until("")); actions != c.actions || w.standing() != c.standing {
				t.Errorf("got %s, %s\nwant %s, %s", actions, w.standing(), c.actions, c.standing)
			}
		})
	}
}

func TestEventsThatAreNotAllowed(t *testing.T) {
	for _, c := range []struct {
		name   string
		during ActionKind
		event  Event
		waits  bool
	}{
		{"an agent passes its own work", Attempt, Attempted{Outcome: record.OutcomePassed}, false},
		{"a verdict comes with no check", Attempt, Checked{Outcome: record.OutcomePassed}, false},
		{"a red gate passes", Check, Checked{Outcome: record.OutcomePassed, Results: []record.GateResult{{Status: record.GateFailed}}}, false},
		{"a step lands with no commit", Check, Landed{Attempt: 1, Commit: "forged"}, false},
		{"two actions run at once", Check, Started{Action: Action{Kind: Follow}}, false},
		{"an open step is confirmed", Attempt, request(record.RequestDone, 2), false},
		{"a step that is not held is approved", Attempt, request(record.RequestApprove, 2), false},
		{"a live run is rolled back", Attempt, request(record.RequestUndoRollback), false},
		{"the step in hand is skipped", Attempt, request(record.RequestSkip, 1), true},
		{"a step is skipped during a landing", Land, request(record.RequestSkip, 2), true},
	} {
		w := newWorld(t, record.Step{}, record.Step{})
		w.until(c.during)
		w.start()
		if err := w.try(c.event); err == nil || errors.Is(err, ErrNotYet) != c.waits {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestLastWordsAreASummaryOnlyOfWorkThatPassed(t *testing.T) {
	w := newWorld(t, record.Step{})
	w.checks = inTurn(record.OutcomeGateFailed, record.OutcomePassed)
	for _, words := range []string{"It all passes.", "Now it does."} {
		w.until(Attempt)
		_, end := w.start()
		attempted := end.(Attempted)
		attempted.LastWords = words
		w.must(attempted)
	}
	w.until("")
	if w.Attempts[0].Report != nil || w.Steps[0].Summary != "Now it does." {
		t.Errorf("the failed attempt has the report %+v, and the step the summary %q",
			w.Attempts[0].Report, w.Steps[0].Summary)
	}
}

func TestTheDelayBetweenAttemptsDoubles(t *testing.T) {
	w := newWorld(t, record.Step{MaxAttempts: 4})
	w.limits.RetryDelay, w.checks = 4*time.Minute, always(record.OutcomeGateFailed)
	var delays []time.Duration
	for w.until(Wait); !w.Stopped(); w.until(Wait) {
		action, end := w.start()
		delays = append(delays, action.Until.Sub(w.LastAttempt(w.Steps[0]).EndedAt))
		w.must(end)
	}
	if got := fmt.Sprint(delays); got != "[4m0s 8m0s 10m0s]" {
		t.Errorf("got the delays %s", got)
	}
}

func TestActivityFollowsTheActions(t *testing.T) {
	w := newWorld(t, record.Step{})
	w.checks = inTurn(record.OutcomeGateFailed, record.OutcomePassed)
	var seen []record.Activity
	w.observe = func(before, after State, _ Event) {
		if after.Run.Activity != before.Run.Activity {
			seen = append(seen, after.Run.Activity)
		}
	}
	w.until("")
	if got := fmt.Sprint(seen); got != "[preparing testing coding testing fixing testing committing ]" {
		t.Errorf("got %s", got)
	}
}
