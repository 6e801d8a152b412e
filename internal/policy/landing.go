package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Committed says that a commit has been made of a step's work. The branch has not moved yet.
type Committed struct {
	Commit record.CommitID
	Flags  []record.Flag
}

func (e Committed) apply(d *draft) error {
	_, step, err := d.end(Commit)
	if err != nil {
		return err
	}
	if d.needsRebrief(step) {
		return nil // A note came while the commit was made, so that is not used.
	}
	a := d.editAttempt(d.LastAttempt(step))
	a.Commits, a.Flags = with(a.Commits, e.Commit), e.Flags
	step.Phase = record.PhaseCommitted
	return nil
}

// Refused says that a hook has rejected the commit's message.
type Refused struct {
	Result record.GateResult
	Reason string
}

func (e Refused) apply(d *draft) error {
	_, step, err := d.end(Commit)
	if err != nil {
		return err
	}
	a := d.editAttempt(d.LastAttempt(step))
	a.Gates = with(a.Gates, e.Result)
	step.Phase, step.Work = "", unapproved(step.Work)
	d.conclude(a, record.OutcomeGateFailed, e.Reason, d.now)
	return nil
}

func unapproved(work *record.Work) *record.Work {
	changed := *work
	changed.Approved = false
	return &changed
}

// Landed says that an attempt's commit is on the branch, or under the run's own ref. It is the only
// way in which a run completes a step.
type Landed struct {
	// Attempt is a Seq.
	Attempt int
	Commit  record.CommitID
	Aside   record.Ref
	// Carried are the marks in a commit that was found on the branch.
	Carried []record.Mark
	// Criteria are the step's, and Pace how long recent steps have taken.
	Criteria []string
	Pace     time.Duration
}

func (e Landed) apply(d *draft) error {
	if e.Attempt < 1 || e.Attempt > len(d.Attempts) || len(d.Attempts[e.Attempt-1].Commits) == 0 {
		return errors.New("a step cannot land without a commit of work that has passed")
	}
	action, _, err := d.end(Land, Follow)
	if err != nil {
		return err
	}
	a := d.Attempts[e.Attempt-1]
	step := d.edit(d.Step(a.StepKey))
	if action.Kind == Land {
		d.Run.Head, d.Run.Aside, d.Run.Marks = e.Commit, e.Aside, nil
	} else {
		// The commit was found on the branch. The rest of the history is still to be read.
		d.interruptAttempt("an earlier commit of the step has reached the branch", d.now)
		d.conclude(a, record.OutcomePassed, "", d.now)
		d.Run.Marks = without(d.Run.Marks, func(m record.Mark) bool { return slices.Contains(e.Carried, m) })
	}
	d.Session.followed = false
	d.Session.landed++
	d.Run.Delivery.Stale = d.Run.Delivery.URL != ""
	if step.Added == record.AddedMerge {
		d.Session.caughtUp, d.Session.behind = true, false
	}
	d.Run.Debt, d.Run.Pace = a.Debt, e.Pace
	if len(a.Gates) > 0 {
		d.Run.OldTests = record.OldTests(a.Gates)
	}
	if step.Work != nil && step.Work.MovedPlan != "" {
		d.Run.Plan = step.Work.MovedPlan
	}
	d.complete(step, a, e)
	d.creditGates(a)
	return nil
}

func (d *draft) complete(step *record.Step, a *record.Attempt, e Landed) {
	step.State = record.StepCompleted
	if slices.Contains(a.Flags, record.FlagManual) {
		step.State = record.StepManual
	}
	step.Summary = Account(step, d.AttemptsAt(step)).Summary
	step.Commit, step.Flags, step.Work, step.Phase = e.Commit, a.Flags, nil, ""
	step.Evidence, step.Earlier = a.Evidence, nil
	if !slices.ContainsFunc(a.Gates, func(r record.GateResult) bool { return r.Kind == record.GateReview }) {
		step.Unchecked = e.Criteria
	}
	for _, result := range a.Gates {
		if result.FromPlan && result.Status == record.GateEmpty {
			step.Unchecked = with(step.Unchecked, "`"+result.Run+"` ran no test")
		}
	}

	line := fmt.Sprintf("committed as %s in %s", text.ShortCommit(e.Commit), text.Duration(step.Elapsed))
	if step.Usage.CostUSD != nil {
		line += ", for " + step.Usage.CostPhrase()
	}
	d.tellOf(step, record.EventStepSettled, line)
	d.News[len(d.News)-1].Attempt = a.Number
	if step.Advice.Unread {
		d.tell(record.Warning("Step %d was committed before any agent had read your last note or edit; `%s %[1]d --note \"...\"` sends it back.",
			step.Position, d.Run.Command("redo")))
	}
	for _, flag := range step.Flags {
		if flag != record.FlagByHand && flag != record.FlagRemovedTests {
			d.tell(record.Warning("Step %d %s.", step.Position, a.Explain(flag)))
		}
	}
	for _, removed := range a.RemovedTests {
		d.tell(record.Notice("Step %d removed the test %s: %s", step.Position, removed.Name, removed.Reason))
	}
	for _, notice := range a.Notices {
		d.tell(record.Warning("Step %d %s.", step.Position, strings.TrimSuffix(notice, ".")))
	}
}

// creditGates binds every later step to the gates that have now passed.
func (d *draft) creditGates(a *record.Attempt) {
	d.Run.Gates = slices.Clone(d.Run.Gates)
	for i, g := range d.Run.Gates {
		if a.Passed(g) {
			d.Run.Gates[i].HasChecked, d.Run.Gates[i].LastOnly = true, false
		}
	}
}

// Moved says where the run stands after a commit that is no step's, or after the branch has taken its commits.
type Moved struct {
	Head  record.CommitID
	Aside record.Ref
}

func (e Moved) apply(d *draft) error {
	action, _, err := d.end(RecordMarks, Rejoin)
	if err != nil {
		return err
	}
	d.Run.Head, d.Run.Aside = e.Head, e.Aside
	if action.Kind == RecordMarks {
		d.Run.Marks, d.Run.Delivery.Stale = nil, d.Run.Delivery.URL != ""
	}
	return nil
}

// Overtaken ends an action that found the branch somewhere else than the run had left it.
type Overtaken struct{}

func (Overtaken) apply(d *draft) error {
	action, step, err := d.end(Land, RecordMarks, Deliver)
	if err != nil {
		return err
	}
	d.abandon(action, step)
	d.Session.triedMarks = false
	return nil
}

// Merged has a step's work, carried over to the branch's tip.
type Merged struct {
	Work record.Work
	// HoldsWork says that the result still has some of what the step is about.
	HoldsWork bool
}

func (e Merged) apply(d *draft) error {
	_, step, err := d.end(Merge)
	if err != nil {
		return err
	}
	conflicted := len(e.Work.Conflicts) > 0
	switch last := d.LastAttempt(step); {
	case last == nil && conflicted:
		step.Phase, e.Work.Incomplete, e.Work.Approved = "", true, false
	case last == nil:
	case d.mayBeFixed(step, last, e):
		step.Phase = record.PhaseFixed
		e.Work.Conflicts, e.Work.Incomplete = nil, false
	case conflicted:
		step.Phase = ""
		e.Work.Incomplete, e.Work.Approved = true, false
		if last.Open() || last.Outcome.Green() {
			d.conclude(last, record.OutcomeInterrupted, "its changes conflict with new commits on the branch", d.now)
		}
	case step.Phase == record.PhasePassed:
		step.Phase = record.PhaseUnchecked
		d.conclude(last, record.OutcomeInterrupted, "the branch moved before its commit, so it is checked again", d.now)
	}
	step.Work = &e.Work
	return nil
}

// mayBeFixed reports whether what the user has committed may have put a failed step right.
func (d *draft) mayBeFixed(step *record.Step, last *record.Attempt, e Merged) bool {
	if !e.HoldsWork || len(d.recent(step)) > 0 || d.Session.landed > 0 || step.Restored > 0 {
		return false
	}
	switch {
	case step.Phase == record.PhaseFixed, step.Phase == record.PhaseFixedOnBranch:
		return true
	case last.Outcome == record.OutcomeDeclined:
		return e.Work.OnBranch
	}
	return last.Outcome == record.OutcomeGateFailed
}
