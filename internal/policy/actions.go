package policy

import (
	"errors"
	"fmt"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Started says that the loop has begun an action.
type Started struct{ Action Action }

func (e Started) apply(d *draft) error {
	if d.Stopped() || d.Session.Active != nil {
		return errors.New("the run cannot start an action now")
	}
	d.Session.Active = &e.Action
	step := d.Step(e.Action.Step)
	switch e.Action.Kind {
	case Attempt:
		d.beginAttempt(d.edit(step), e.Action.Allowance)
	case Check:
		d.beginCheck(d.edit(step), e.Action.Allowance)
	case Wait:
		d.beginWait(e.Action)
	case RecordMarks:
		d.Session.triedMarks = true
	case Rejoin:
		d.Session.triedRejoin = true
	case PlanRollback:
		d.Session.rollback = nil
	case PlanRedo:
		d.Session.redo = nil
	case Watch:
		d.beginWatch()
	}
	d.noteActivity(e.Action)
	return nil
}

func (d *draft) beginWait(action Action) {
	reason := "the agent's service is unavailable"
	switch {
	case action.Reason != "":
		reason = action.Reason
	case d.Attempts[len(d.Attempts)-1].Fault.Kind == record.FaultLimit:
		reason = "the agent's usage limit is reached"
	}
	d.Run.State = record.RunWaiting
	d.Run.Wait = &record.Wait{Until: action.Until.Round(0), Reason: reason}
	d.tell(record.Event{
		Kind: record.EventRunWaiting,
		Text: fmt.Sprintf("Waiting %s, until %s: %s", text.Duration(action.Until.Sub(d.now)), text.Moment(action.Until), reason),
	})
}

// Done ends an action that has no result of its own, or that was cut short and left none.
type Done struct{}

func (Done) apply(d *draft) error {
	action, step, err := d.end()
	if err != nil {
		return err
	}
	switch action.Kind {
	case SkipUntaken:
		step.Reason = action.Reason
		d.skip(step)
	case DropMerge:
		d.dropMerge(step)
	case Rebrief:
		d.rebrief(step)
	case HandOver:
		step.State = record.StepManual
	case TakeAdvice:
		d.takeAdvice(step, action.Triggers)
	case Wait:
		d.Session.waitedFor = len(d.Attempts)
		d.abandon(action, step)
	default:
		d.abandon(action, step)
	}
	return nil
}

// abandon tidies up after an action that did not reach its result.
func (d *draft) abandon(action Action, step *record.Step) {
	d.Session.followed = false
	switch action.Kind {
	case Wait, Watch:
		d.Run.State, d.Run.Wait = record.RunRunning, nil
	case Land:
		step.Phase = record.PhasePassed
	case Attempt, Check, Diagnose, Replan:
		d.interruptAttempt("it was interrupted", d.now)
	}
}

// Halted ends an action that found that the run cannot go on.
type Halted struct {
	State record.RunState
	Stop  record.Stop
}

func (e Halted) apply(d *draft) error {
	action, step, err := d.end()
	if err != nil {
		return err
	}
	// The files of an attempt that broke are still only in the workspace. It stays open, for recovery to keep them.
	if action.Kind != Attempt {
		d.abandon(action, step)
	}
	if action.Kind == Follow {
		d.Session.triedMarks = true
	}
	d.halt(Action{Kind: Stop, State: e.State, Cause: e.Stop.Cause, Words: &e.Stop})
	return nil
}

// Prepared says that the branch and the workspace are ready, and which gates the workspace has.
type Prepared struct{ Gates []record.Gate }

func (e Prepared) apply(d *draft) error {
	if _, _, err := d.end(Prepare); err != nil {
		return err
	}
	d.Session.prepared, d.Run.Delivery.Prepared = true, true
	d.Run.Gates = e.Gates
	return nil
}

// Surveyed says that the gates' memory fits the last commit. Gates have what was learned of them.
type Surveyed struct {
	Gates []record.Gate
	// Ran says that the gates had to run for that.
	Ran bool
}

func (e Surveyed) apply(d *draft) error {
	if _, _, err := d.end(Survey); err != nil {
		return err
	}
	d.Run.Gates, d.Run.Surveyed = e.Gates, true
	d.Session.surveyed = new(d.Run.Head)
	if e.Ran {
		d.Session.followed = false
	}
	return nil
}

// LeftoversFound adds to the paths that gates are known to leave behind.
type LeftoversFound struct{ Paths []string }

func (e LeftoversFound) apply(d *draft) error {
	const most = 2000
	all := with(d.Run.Leftovers, e.Paths...)
	d.Run.Leftovers = all[:min(len(all), most)]
	return nil
}

// DebtPaid says that the owed tests, and those that failed before the run, pass on the last commit.
type DebtPaid struct{}

func (DebtPaid) apply(d *draft) error {
	if _, _, err := d.end(CheckDebt); err != nil {
		return err
	}
	if !d.Run.Debt.Empty() {
		d.Run.Marks = with(d.Run.Marks, record.Mark{Kind: record.MarkPaid})
		d.Session.triedMarks = false
	}
	d.Run.Debt, d.Run.OldTests = record.Debt{}, nil
	return nil
}
