package policy

import (
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// Requested is a person's request. On a live run it may have to wait, with ErrNotYet.
type Requested struct{ Request record.Request }

func (e Requested) apply(d *draft) error {
	r := e.Request
	switch r.Kind {
	case record.RequestPause:
		d.halt(pause(record.CauseRequested, nil))
		return nil
	case record.RequestPauseAfterStep:
		if step := Current(d.Steps); step == nil || step.Work != nil || d.OpenAttempt() != nil {
			return ErrNotYet
		}
		d.halt(pause(record.CauseRequested, nil))
		return nil
	case record.RequestCancel:
		d.halt(Action{Kind: Stop, State: record.RunCancelled, Cause: record.CauseRequested})
		return nil
	case record.RequestNote:
		d.addNote(r)
		return nil
	case record.RequestReload:
		return d.askReload(r)
	case record.RequestFollow:
		return d.askFollow()
	}
	if d.mustWait(r) {
		return ErrNotYet
	}
	for _, key := range r.Steps {
		if err := CheckRequest(r.Kind, d.Step(key)); err != nil {
			return err
		}
		if err := CheckRedoNote(r, d.Step(key)); err != nil {
			return err
		}
		if err := CheckVerdict(r, d.Step(key), d.Attempts); err != nil {
			return err
		}
	}
	if r.Kind == record.RequestRollback || r.Kind == record.RequestUndoRollback {
		if d.Session.Mode == Working {
			return fmt.Errorf("run %s is still running; stop it first with `%s`", d.Run.ID, d.Run.Command("pause"))
		}
		d.Session.rollback = &r
		return nil
	}
	if r.Kind == record.RequestRedo {
		return d.askRedo(r)
	}
	for _, key := range r.Steps {
		d.steer(d.edit(d.Step(key)), r)
	}
	return nil
}

// mustWait reports whether a request would change what the action in progress relies on.
func (d *draft) mustWait(r record.Request) bool {
	// A commit's message has the marks that there were when it was made.
	if slices.ContainsFunc(d.Steps, func(step *record.Step) bool { return step.Phase == record.PhaseCommitted }) {
		return true
	}
	active := d.Session.Active
	if active == nil {
		return false
	}
	return !slices.Contains(slow, active.Kind) || slices.Contains(r.Steps, active.Step)
}

// slow are the actions that wait for an agent, the gates, the clock or a forge.
var slow = []ActionKind{Attempt, Check, Wait, Diagnose, Replan, Survey, Watch}

// Interrupts reports whether the action in progress should be cut short: the run is to stop, its
// deadline has come, a waiting request skips its step, or it only watches and there is something to do.
func Interrupts(s State, waiting []record.Request, now time.Time) bool {
	active := s.Session.Active
	if active == nil || active.Kind == Stop {
		return false
	}
	// A cancelled run's last commit is seen through.
	if halt := s.Session.Halt; halt != nil {
		return active.Kind != RecordMarks || halt.State != record.RunCancelled
	}
	if s.Session.Mode == Working && IsPast(s.Run.Options.Until, now) && slices.Contains(slow, active.Kind) {
		return true
	}
	if active.Kind == Watch {
		return len(waiting) > 0 || s.Session.reload != nil || Current(s.Steps) != nil
	}
	return slices.ContainsFunc(waiting, func(r record.Request) bool {
		return r.Kind == record.RequestSkip && slices.Contains(r.Steps, active.Step)
	})
}

// CheckRequest says whether a request makes sense for a step as it stands.
func CheckRequest(kind record.RequestKind, step *record.Step) error {
	if step == nil {
		return fmt.Errorf("the step to %s is no longer in the plan; `gatekeeper status` lists the steps", kind)
	}
	name := fmt.Sprintf("step %d (%s) is %s", step.Position, step.Title, step.State)
	decides := kind == record.RequestApprove || kind == record.RequestReject
	switch {
	case kind == record.RequestNote && step.Settled():
		return fmt.Errorf("%s, so no attempt would read a note; name an open step, or use --all", name)
	case decides && !step.Held() && step.Advice.Proposal == nil:
		return fmt.Errorf("%s, and nothing of it waits for approval; `gatekeeper status` says what the run is waiting for",
			name)
	case kind == record.RequestRollback && step.Loss != "":
		return fmt.Errorf("%s, and its commit has been %s; `gatekeeper redo %d` has it done again",
			name, step.Loss, step.Position)
	case kind == record.RequestRollback && step.Commit == "" && step.SetAside == "" &&
		(step.Settled() || step.Work == nil):
		return fmt.Errorf("%s, and has neither a commit nor work in hand, so there is nothing to roll back", name)
	case step.Loss != "", step.AwaitsPerson() && kind != record.RequestRedo:
		return nil
	case kind == record.RequestRedo && step.Basis != "":
		return fmt.Errorf("%s, being among the steps that %s; take it out there, and resume", name, step.Basis.Phrase())
	case kind == record.RequestSkip && step.State == record.StepManual:
		return fmt.Errorf("%s and already committed; confirm it with `gatekeeper done %d`", name, step.Position)
	case kind == record.RequestSkip && step.Settled():
		return fmt.Errorf("%s, so there is nothing to skip; `gatekeeper status` lists the steps", name)
	case kind == record.RequestDone && step.State != record.StepManual:
		return fmt.Errorf("%s; `done` only confirms a manual step, or one whose commit was lost. "+
			"Use `resume` to have the gates check your own fix, or `skip` to go on without it", name)
	case kind == record.RequestRedo:
		return checkRedo(step, name)
	}
	return nil
}

// Reopens reports whether a request can apply to a run although it is complete. Once that has been
// merged, only a redo can.
func Reopens(run *record.Run, kind record.RequestKind) bool {
	kinds := []record.RequestKind{
		record.RequestDone, record.RequestRollback, record.RequestUndoRollback, record.RequestFollow,
	}
	return run.State == record.RunCompleted &&
		(kind == record.RequestRedo || run.Delivery.Merged == "" && slices.Contains(kinds, kind))
}

func (d *draft) steer(step *record.Step, r record.Request) {
	switch r.Kind {
	case record.RequestSkip:
		step.Reason = ""
		d.skip(step)
	case record.RequestDone:
		d.confirm(step)
	case record.RequestApprove:
		d.approve(step)
	case record.RequestReject:
		d.reject(step, r.Text)
	}
}

func (d *draft) skip(step *record.Step) {
	if a := d.OpenAttempt(); a != nil && a.StepKey == step.Key {
		d.interruptAttempt("its step was skipped", d.now)
	}
	if step.Phase == record.PhaseParked && step.SetAside != "" {
		step.Work = nil // It has been kept already.
	}
	if current := Current(d.Steps); current != nil && current.Key == step.Key {
		d.Session.escalation = ""
	}
	step.State, step.Phase, step.Commit, step.Loss = record.StepSkipped, "", "", ""
	step.Earlier = nil
	step.Advice.Proposal, step.Advice.Accepted = nil, nil
	d.mark(record.MarkSkipped, step)
	line := "skipped"
	if step.Reason != "" {
		line += ": " + step.Reason
	}
	d.tellOf(step, record.EventStepSettled, line)
}

func (d *draft) confirm(step *record.Step) {
	if step.Loss == record.LossDropped {
		step.Commit = ""
	}
	step.State, step.Loss = record.StepCompleted, ""
	d.mark(record.MarkConfirmed, step)
	d.tellOf(step, record.EventStepSettled, "confirmed as done")
}

func (d *draft) reopen(step *record.Step) {
	*step = step.Reopened(d.newKey())
	d.mark(record.MarkReopened, step)
	d.tellOf(step, record.EventNotice, "will be done again")
	// What was skipped for this step's sake may run after all.
	for _, other := range d.Steps {
		follows := other.When == step.Position || other.Reason != "" && slices.Contains(other.DependsOn, step.Position)
		if follows && other.State == record.StepSkipped {
			d.reopen(d.edit(other))
		}
	}
}

// approve lets a held step be committed, or accepts the replan that was proposed for it.
func (d *draft) approve(step *record.Step) {
	if step.Advice.Proposal != nil {
		step.Advice.Accepted, step.Advice.Proposal = step.Advice.Proposal, nil
		return
	}
	work := *step.Work
	work.Approved = true
	step.Phase, step.Work = record.PhasePassed, &work
	d.conclude(d.LastAttempt(step), record.OutcomePassed, "", d.now)
}

// reject sends a held step back, or drops the replan that was proposed for it.
func (d *draft) reject(step *record.Step, why string) {
	step.Advice.Notes = with(step.Advice.Notes, why)
	if step.Advice.Proposal != nil {
		step.Advice.Proposal = nil
		d.tell(record.Notice("The proposal for step %d is dropped, and your reason is kept as a note.", step.Position))
		return
	}
	step.Phase = ""
	d.conclude(d.LastAttempt(step), record.OutcomeDeclined, "it passed its gates, but the user rejected it: "+why, d.now)
}
