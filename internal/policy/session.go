package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// Opened says that a process has taken hold of the run. It can be steered, and does not work yet.
type Opened struct{}

func (Opened) apply(d *draft) error {
	if !d.Stopped() {
		return errors.New("the run is open already")
	}
	d.Session = Session{Mode: Steering, firstAttempt: len(d.Attempts)}
	if d.Run.State == record.RunRunning || d.Run.State == record.RunWaiting {
		d.tell(record.Notice("The run's last process died; recovering."))
		d.stand(record.RunPaused, crashedStop(&d.Run))
	}
	for _, step := range d.Steps {
		// If its commit reached the branch, the next look at the branch finds it.
		if step.Phase == record.PhaseCommitted {
			d.edit(step).Phase = record.PhasePassed
		}
	}
	return nil
}

// Leased says where the run's workspace is.
type Leased struct{ Workspace string }

func (e Leased) apply(d *draft) error {
	d.Run.Workspace = e.Workspace
	return nil
}

// Recovered ends the attempt that a dead process left open. Left is set if its agent was at work.
type Recovered struct {
	// Unsaved is how long the process worked after its last save.
	Unsaved time.Duration
	Left    *Left
	Death   time.Time
}

func (e Recovered) apply(d *draft) error {
	if d.OpenAttempt() == nil || d.Session.Active != nil {
		return errNoAttempt
	}
	a := d.editAttempt(d.OpenAttempt())
	if step := d.Step(a.StepKey); step != nil && e.Left != nil {
		d.takeWork(d.edit(step), a, *e.Left)
	}
	d.interruptAttempt("it was interrupted when the run's process died", e.Death)
	d.Run.Elapsed += e.Unsaved
	return nil
}

// Edited says that the user has changed a step's files in the workspace while the run was stopped.
type Edited struct {
	Step int
	Work record.Work
	// HoldsWork says that the files have some of what the step is about.
	HoldsWork bool
}

func (e Edited) apply(d *draft) error {
	step := d.Step(e.Step)
	if step == nil || step.Settled() || d.Session.Active != nil {
		return errors.New("that step cannot take edits now")
	}
	step = d.edit(step)
	last := d.LastAttempt(step)
	judged := last != nil && (last.Outcome == record.OutcomeGateFailed || last.Outcome == record.OutcomeDeclined)
	switch {
	case !e.HoldsWork:
		step.Phase = ""
	case judged && step.Restored == 0, step.Phase != "", step.Added == record.AddedMerge:
		step.Phase = record.PhaseFixed
	}
	e.Work.Incomplete, e.Work.Approved = !e.HoldsWork, false
	step.Work = &e.Work
	// What an agent would be asked about the failed attempts no longer describes the files.
	step.Advice.AnsweredAt = len(d.Attempts)
	if e.Work.Ref == "" {
		d.dropGatesAddedBy(step)
	}
	return nil
}

// Outdated says that the verdict on a step's work was given under other gates than the run now has.
type Outdated struct{ Step int }

func (e Outdated) apply(d *draft) error {
	step := d.Step(e.Step)
	if step == nil || step.Work == nil || d.LastAttempt(step) == nil || d.Session.Active != nil {
		return errors.New("that step has no verdict")
	}
	step = d.edit(step)
	step.Phase, step.Work = record.PhaseUnchecked, unapproved(step.Work)
	return nil
}

// Upgraded has the work, by step key, that a run from before workspaces had in its checkout.
type Upgraded struct{ Work map[int]record.Work }

func (e Upgraded) apply(d *draft) error {
	d.Run.Upgrade = nil
	for _, step := range d.Steps {
		work, begun := e.Work[step.Key]
		switch {
		case begun:
			d.edit(step).Work = &work
		case step.Phase != record.PhaseBranched && step.Phase != record.PhaseParked:
			d.edit(step).Phase = ""
		}
	}
	return nil
}

// Arrived moves a run to another worker's checkout, which has only what was pushed. The run forgets its
// snapshots, and keeps what its attempts found and what they spent.
type Arrived struct{ Worker, Checkout, Machine string }

func (e Arrived) apply(d *draft) error {
	if d.Run.Remote == nil {
		return errors.New("only a run of a remote repository can move")
	}
	reason := "it was left behind on the worker " + d.Run.Remote.Worker
	d.Run.Remote = &record.Remote{URL: d.Run.Remote.URL, Worker: e.Worker}
	d.Run.Origin, d.Run.Machine, d.Run.Workspace = e.Checkout, e.Machine, ""
	d.Run.Rewinding, d.Run.RolledBack, d.Run.Upgrade, d.Run.Aside = false, nil, nil, ""
	d.interruptAttempt(reason, d.now)
	for _, step := range d.Steps {
		step = d.edit(step)
		step.SetAside, step.Work = "", nil
		if step.Settled() {
			continue
		}
		if last := d.LastAttempt(step); last != nil && last.Outcome.Green() {
			d.conclude(last, record.OutcomeInterrupted, reason, d.now)
		}
		for _, a := range d.AttemptsAt(step) {
			a = d.editAttempt(a)
			a.Tree, a.Snapshot = "", ""
		}
		step.Restored = 0
		if step.Phase != record.PhaseParked {
			step.Phase = ""
		}
	}
	return nil
}

// Launched has what was asked for this time that the run is started or resumed.
type Launched struct {
	Options                    record.Options
	Merge, PullRequest, Follow bool
	// Switch asks for the checkout to be switched to the run's branch again.
	Switch bool
}

func (e Launched) apply(d *draft) error {
	d.dropEndedDeadline()
	d.Run.Options = d.Run.Options.With(e.Options)
	d.Run.Delivery.Merge = d.Run.Delivery.Merge || e.Merge
	d.Run.Delivery.PullRequest = d.Run.Delivery.PullRequest || e.PullRequest
	if e.Follow {
		d.beginFollowing()
	}
	d.Run.Delivery.Prepared = d.Run.Delivery.Prepared && !e.Switch
	return nil
}

// dropEndedDeadline lets a run go on after its deadline. A cap on what it uses stays until it is given another.
func (d *draft) dropEndedDeadline() {
	stopped := d.Run.Stop != nil && d.Run.Stop.Cause == record.CauseDeadline
	if stopped || d.Run.Options.Until.Before(d.now) {
		d.Run.Options.Until = time.Time{}
	}
}

// GatesChosen has the gates that the run's config and plan now give it.
type GatesChosen struct{ Gates []record.Gate }

func (e GatesChosen) apply(d *draft) error {
	d.Run.Gates = e.Gates
	return nil
}

// Began sets an open run to work.
type Began struct {
	Machine string
	// Allowance, if set, is how many more attempts the current step gets.
	Allowance int
	// Since, if set, has the steps that were committed after it count towards Limits.Steps.
	Since time.Time
}

func (e Began) apply(d *draft) error {
	if d.Session.Mode != Steering || d.Session.Active != nil {
		return errors.New("the run cannot begin now")
	}
	if d.Run.State.Finished() {
		return fmt.Errorf("run %s is already %s", d.Run.ID, d.Run.State)
	}
	d.Session.Mode, d.Session.landed = Working, d.landedSince(e.Since)
	d.Run.State, d.Run.Stop, d.Run.Wait, d.Run.Machine = record.RunRunning, nil, nil, e.Machine
	if d.Run.CreatedAt.IsZero() || d.Run.Unstarted {
		d.Run.CreatedAt, d.Run.Unstarted = d.now, false
	}
	d.unpark()
	if step := Current(d.Steps); step != nil && e.Allowance > 0 && step.Allowance > 0 {
		d.edit(step).Allowance = step.Attempts + e.Allowance
	}
	return nil
}

func (d *draft) landedSince(since time.Time) (n int) {
	if since.IsZero() {
		return 0
	}
	for _, step := range d.Steps {
		if last := d.LastAttempt(step); step.Commit != "" && last != nil && last.EndedAt.After(since) {
			n++
		}
	}
	return n
}

// unpark returns to the parked steps, unless another is under way.
func (d *draft) unpark() {
	if slices.ContainsFunc(d.Steps, (*record.Step).InProgress) {
		return
	}
	for _, step := range d.Steps {
		if step.Phase != record.PhaseParked {
			continue
		}
		step = d.edit(step)
		step.Phase, step.SetAside, step.Reason = "", "", ""
		step.Advice.AnsweredAt = len(d.Attempts)
		if last := d.LastAttempt(step); last != nil {
			step.Restored = last.Seq
		}
	}
}

// Interrupted says that a signal has told the process to stop.
type Interrupted struct{}

func (Interrupted) apply(d *draft) error {
	d.halt(pause(record.CauseInterrupted, nil))
	return nil
}

// Stopped ends the session, with the words for the Stop in progress.
type Stopped struct{ Stop *record.Stop }

func (e Stopped) apply(d *draft) error {
	action, _, err := d.end(Stop)
	if err != nil {
		return err
	}
	if a := d.OpenAttempt(); a != nil && a.Tree != "" {
		d.interruptAttempt("the run stopped before its checks", d.now)
	}
	d.stand(action.State, e.Stop)
	d.Session = Session{}
	return nil
}

// stand puts a run and its steps into a state in which no process works on them.
func (d *draft) stand(state record.RunState, stop *record.Stop) {
	d.Run.State, d.Run.Stop, d.Run.Wait = state, stop, nil
	for _, step := range d.Steps {
		if step.State == record.StepRunning {
			d.edit(step).State = record.StepPending
		}
	}
}

// crashedStop is the stop of a run whose process died.
func crashedStop(run *record.Run) *record.Stop {
	return &record.Stop{
		Cause: record.CauseCrashed, Reason: "the run was interrupted: its process died",
		Next: []record.Remedy{{Command: run.Command("resume"), Purpose: "continue; nothing was lost"}},
	}
}

// Abandoned cancels a run that no process has, without going to its checkout.
type Abandoned struct{ Reason string }

func (e Abandoned) apply(d *draft) error {
	if !d.Stopped() {
		return errors.New("the run is open")
	}
	d.stand(record.RunCancelled, &record.Stop{Cause: record.CauseRequested, Reason: e.Reason})
	return nil
}
