package policy

import (
	"cmp"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// Next says what to do in a session that has no action in progress.
//
// It returns one action, since steps run one after another. Requests are heard while that runs, and one that would
// change what it relies on waits for its end.
func Next(s State, l Limits, now time.Time) Action {
	halt := s.Session.Halt
	if halt != nil && halt.Cause == record.CauseError {
		return *halt
	}
	if action, found := unfinishedBusiness(s); found {
		return action
	}
	switch {
	case halt != nil:
		return beforeHalt(s)
	case s.Run.Rewinding:
		return Action{Kind: Rewind}
	case !s.Session.prepared && s.Session.Mode == Working:
		return Action{Kind: Prepare}
	case !s.Session.followed:
		return Action{Kind: Follow}
	case s.Session.rollback != nil:
		return Action{Kind: PlanRollback, Request: *s.Session.rollback}
	case s.Session.redo != nil:
		return Action{Kind: PlanRedo, Request: *s.Session.redo}
	}
	if action, found := beforeAnyStep(s); found {
		return action
	}
	// A request may have put another step first, and the attempt in hand is judged before that.
	if a := s.OpenAttempt(); a != nil && s.Step(a.StepKey) != nil {
		return nextForStep(s, l, s.Step(a.StepKey), now)
	}
	if step := Current(s.Steps); step != nil {
		return nextForStep(s, l, step, now)
	}
	return finish(s, now)
}

// unfinishedBusiness is what is seen through even when the run is about to stop.
func unfinishedBusiness(s State) (Action, bool) {
	for _, step := range s.Steps {
		switch {
		case step.Phase == record.PhaseCommitted:
			return act(Land, step), true
		case step.Work != nil && step.Settled():
			return act(SetAside, step), true
		case step.Phase == record.PhaseParked && step.SetAside == "" && step.Work != nil && step.Work.Ref != "":
			return act(SetAside, step), true
		}
	}
	return Action{}, false
}

// beforeHalt lets a run that is cancelled record its marks, since no later commit will.
func beforeHalt(s State) Action {
	switch {
	case s.Session.Halt.State != record.RunCancelled || len(s.Run.Marks) == 0 || s.Session.triedMarks:
		return *s.Session.Halt
	case !s.Session.followed:
		return Action{Kind: Follow}
	}
	return Action{Kind: RecordMarks}
}

// beforeAnyStep is what must be settled before it is known which step is next.
func beforeAnyStep(s State) (Action, bool) {
	if slices.ContainsFunc(s.Steps, func(step *record.Step) bool { return step.Loss != "" }) {
		return pause(record.CauseLostCommit, nil), true
	}
	for _, step := range s.Steps {
		if step.Settled() {
			continue
		}
		if s.isMergeOutdated(step) {
			return act(DropMerge, step), true
		}
		if step.Advice.Accepted != nil {
			return act(Revise, step), true
		}
		if reason := NotTaken(s.Steps, step); reason != "" {
			return Action{Kind: SkipUntaken, Step: step.Key, Reason: reason}, true
		}
	}
	if step := find(s.Steps, (*record.Step).AwaitsPerson); step != nil {
		return pause(record.CauseManual, step), true
	}
	return Action{}, false
}

func nextForStep(s State, l Limits, step *record.Step, now time.Time) Action {
	begun := step.Work != nil
	switch {
	case l.Steps > 0 && s.Session.landed >= l.Steps:
		return pause(record.CauseSteps, nil)
	case step.Human:
		return act(HandOver, step)
	case step.Held():
		return pause(record.CauseApproval, step)
	case s.Session.Mode == Steering && (!begun || !step.Work.Approved):
		return afterSteering(s, step)
	case s.needsRebrief(step):
		return act(Rebrief, step)
	case begun && step.Work.Base != s.Run.Head:
		return act(Merge, step)
	case step.Phase == record.PhasePassed:
		return act(Commit, step)
	case s.Session.Mode == Working && IsPast(s.Run.Options.Until, now):
		return pause(record.CauseDeadline, nil)
	}
	if action, found := afterFailure(s, l, step); found {
		return action
	}
	if s.Session.surveyed == nil || *s.Session.surveyed != s.Run.Head {
		return Action{Kind: Survey}
	}
	if !begun && step.Earlier != nil {
		return act(Replay, step)
	}
	action := Action{Kind: Attempt, Step: step.Key, Allowance: step.Allowance}
	if step.Attempts >= step.Allowance && len(step.Own(s.recent(step))) == 0 {
		action.Allowance = renewedAllowance(step, l)
	}
	if step.Phase != "" {
		action.Kind = Check
		return action
	}
	if cause := CapsOf(s, l, step).Reached(); cause != "" {
		return pause(cause, step)
	}
	return action
}

// afterSteering says where a stopped run now stands. A step that has failed keeps its explanation.
func afterSteering(s State, step *record.Step) Action {
	stop := s.Run.Stop
	gaveUp := stop != nil && (stop.Cause == record.CauseAttempts || stop.Cause == record.CauseEscalated)
	if gaveUp && step.State == record.StepFailed {
		return Action{Kind: Stop, State: s.Run.State, Cause: stop.Cause, Words: stop}
	}
	return pause(record.CauseRequested, step)
}

// finish ends a run in which no step can be worked on.
func finish(s State, now time.Time) Action {
	var waitsFor record.Cause
	switch {
	case slices.ContainsFunc(s.Steps, func(step *record.Step) bool { return step.Phase == record.PhaseParked }):
		waitsFor = record.CauseParked
	case slices.ContainsFunc(s.Steps, func(step *record.Step) bool { return step.State == record.StepManual }):
		waitsFor = record.CauseManual
	}
	owes := waitsFor == "" && !s.Run.Debt.Empty()
	stillRed := waitsFor == "" && len(s.Run.OldTests) > 0 && !s.Run.Options.Baseline
	undelivered, following := s.isUndelivered(), s.Run.Delivery.Following != nil

	if s.Session.Mode == Steering {
		switch {
		case waitsFor != "":
			return pause(waitsFor, nil)
		case owes, stillRed:
			return pause(record.CauseOwed, nil)
		case undelivered, following:
			return pause(record.CauseDelivery, nil)
		}
	}
	switch {
	case owes:
		return Action{Kind: CheckDebt}
	case len(s.Run.Marks) > 0 && !s.Session.triedMarks:
		return Action{Kind: RecordMarks}
	case s.Run.Aside != "" && !s.Session.triedRejoin:
		return Action{Kind: Rejoin}
	case stillRed:
		return Action{Kind: CheckDebt}
	case waitsFor != "":
		return pause(waitsFor, nil)
	case undelivered:
		return Action{Kind: Deliver, CatchUp: s.Session.behind || s.Run.Delivery.URL == "" && !s.Session.caughtUp}
	case following && IsPast(s.Run.Options.Until, now):
		return pause(record.CauseDeadline, nil)
	case following:
		return Action{Kind: Watch}
	}
	return Action{Kind: Stop, State: record.RunCompleted}
}

// IsPast reports whether there is a deadline, and it has come.
func IsPast(deadline, now time.Time) bool {
	// Rounding drops the monotonic clock, which stands still while a laptop sleeps.
	return !deadline.IsZero() && !now.Before(deadline.Round(0))
}

// renewedAllowance is what a step gets once it has used its own up, and is asked to try again.
func renewedAllowance(step *record.Step, l Limits) int {
	return step.Attempts + cmp.Or(step.MaxAttempts, l.Attempts)
}

// AtNextAttempt returns a step as its next attempt would find it.
func AtNextAttempt(step *record.Step, l Limits) *record.Step {
	next := *step
	if step.Attempts >= step.Allowance {
		next.Allowance = renewedAllowance(step, l)
	}
	next.Attempts++
	return &next
}
