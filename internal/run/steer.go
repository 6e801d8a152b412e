package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

const pollInterval = 100 * time.Millisecond

// interruptible returns a context that ends when the loop must leave a step's work: on a signal,
// at the deadline, or on a request that cannot wait for the attempt to end.
func (s *session) interruptible(ctx context.Context, step *record.Step) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	runID, deadline, key := s.run.ID, s.run.Options.Until, 0
	if step != nil {
		key = step.Key
	}
	urgent := func(r record.Request) bool {
		return r.Kind == record.RequestPause || r.Kind == record.RequestCancel || r.Kind == record.RequestSkip && slices.Contains(r.Steps, key)
	}
	watching := make(chan struct{})
	go func() {
		defer close(watching)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollInterval):
			}
			requests, _ := s.Store.Requests(s.ctx, runID) // A store that stays unreadable stops the run at its next save.
			if slices.ContainsFunc(requests, urgent) || isPast(deadline) {
				cancel()
			}
		}
	}()
	return ctx, func() {
		cancel()
		<-watching
	}
}

func isPast(deadline time.Time) bool {
	return !deadline.IsZero() && !time.Now().Before(deadline.Round(0))
}

// heed acts on signals, requests and the deadline, between attempts.
func (s *session) heed(ctx context.Context) error {
	if ctx.Err() != nil {
		return s.pause(record.CauseInterrupted, "the run was interrupted")
	}
	requests, err := s.Store.Requests(s.ctx, s.run.ID)
	if err != nil {
		return err
	}
	for _, request := range requests {
		step := s.nextStep()
		if request.Kind == record.RequestPauseAfterStep && (step == nil || step.StartTree != "") {
			continue
		}
		s.unsaved.Handled = append(s.unsaved.Handled, request)
		if err := s.apply(ctx, request); err != nil {
			return err
		}
	}
	if isPast(s.run.Options.Until) && s.nextStep() != nil {
		return s.pause(record.CauseDeadline, "it is past --until "+text.Moment(s.run.Options.Until))
	}
	return nil
}

// CheckRequest says whether a request makes sense for a step as it stands.
func CheckRequest(kind record.RequestKind, step *record.Step) error {
	name := fmt.Sprintf("step %d (%s) is %s", step.Position, step.Title, step.State)
	switch {
	case kind == record.RequestNote && step.Settled():
		return fmt.Errorf("%s, so no attempt would read a note; name an open step, or use --all", name)
	case (kind == record.RequestApprove || kind == record.RequestReject) && !step.Held && step.Advice.Proposal == nil:
		return fmt.Errorf("%s, and nothing of it waits for approval; `gatekeeper status` says what the run is waiting for", name)
	case kind == record.RequestRollback && step.Loss != "":
		return fmt.Errorf("%s, and its commit has been %s; `gatekeeper redo %d` has it done again", name, step.Loss, step.Position)
	case kind == record.RequestRollback && step.Commit == "" && step.SetAside == "" && (step.Settled() || step.StartTree == ""):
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
		return fmt.Errorf("%s; `done` only confirms a manual step, or one whose commit was lost. Use `resume` to have the gates check your own fix, or `skip` to go on without it", name)
	case kind == record.RequestRedo && step.State != record.StepSkipped && !step.Branched:
		return fmt.Errorf("%s; `redo` only reopens a skipped step, or one whose commit was lost. `run --again` starts the whole plan afresh", name)
	}
	return nil
}

// apply carries out a request. One that stops the run returns a halt.
func (s *session) apply(ctx context.Context, request record.Request) error {
	switch request.Kind {
	case record.RequestPause, record.RequestPauseAfterStep:
		return s.pause(record.CauseRequested, "paused on request")
	case record.RequestCancel:
		return s.cancel()
	case record.RequestNote:
		s.addNote(request)
		return s.saveAll()
	case record.RequestUndoRollback:
		return s.undoRollback()
	}
	for _, key := range request.Steps {
		step := s.stepByKey(key)
		if step == nil {
			continue
		}
		if err := CheckRequest(request.Kind, step); err != nil {
			s.warn("A request to %s came too late: %v.", request.Kind, err)
			continue
		}
		var err error
		switch request.Kind {
		case record.RequestApprove:
			err = s.approve(ctx, step)
		case record.RequestReject:
			err = s.reject(step, request.Text)
		case record.RequestRollback:
			err = s.rollBack(step, request.Attempt)
		default:
			err = s.mark(request.Kind, step)
		}
		if err != nil {
			return err
		}
	}
	// What the user has put there since the run stopped is for `resume` to adopt.
	if !s.checkpointEdited() {
		s.keepCheckpoint()
	}
	return s.saveAll()
}

func (s *session) mark(kind record.RequestKind, step *record.Step) error {
	mark := record.Mark{StepID: step.ID}
	if step.Loss != "" && kind != record.RequestDone {
		s.editPlan(s.run.Checkout, func(file []byte) []byte { return plan.Untick(file, s.run.Plan, s.revised.Source(step.Position).ID) })
	}
	e := record.Event{Kind: record.EventStepSettled, Step: step.Position, Text: fmt.Sprintf("Step %d/%d ", step.Position, len(s.steps))}
	switch kind {
	case record.RequestSkip:
		if err := s.setAside(step); err != nil {
			return err
		}
		if step.Parked {
			step.Reason = ""
		}
		mark.Kind, step.State, step.Commit, step.Parked, step.Held = record.MarkSkipped, record.StepSkipped, "", false, false
		if e.Text += "skipped"; step.Reason != "" {
			e.Text += ": " + step.Reason
		}
		if step.SetAside != "" {
			e.Text += "; its changes are kept as " + step.SetAside
		}
	case record.RequestDone:
		mark.Kind, step.State = record.MarkConfirmed, record.StepCompleted
		s.tick(step)
		if e.Text += "confirmed as done"; step.Loss == record.LossDropped {
			step.Commit = ""
		}
	default:
		mark.Kind = record.MarkReopened
		*step = step.Reopened(s.newStepKey())
		e.Kind, e.Text = record.EventNotice, e.Text+"will be done again"
	}
	step.Loss, e.Status = "", string(step.State)
	s.run.Marks = append(slices.DeleteFunc(s.run.Marks, func(m record.Mark) bool { return m.StepID == step.ID }), mark)
	s.queued = append(s.queued, e)
	for _, other := range s.steps {
		// What was skipped for this step's sake may run after all.
		follows := other.When == step.Position || other.Reason != "" && slices.Contains(other.DependsOn, step.Position)
		if mark.Kind == record.MarkReopened && follows && other.State == record.StepSkipped {
			if err := s.mark(kind, other); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAside keeps a begun step's changes under a ref, and restores the files to the last commit.
func (s *session) setAside(step *record.Step) error {
	if step.StartTree == "" || step.Loss != "" {
		return nil
	}
	base, err := s.headTree()
	if err != nil {
		return err
	}
	if step.SetAside, err = s.ws.Restore(s.ctx, base, s.exempt, fmt.Sprintf("%s/step-%d/skipped", s.run.ID, step.Key), s.run.Head); err != nil {
		return err
	}
	if committed, err := s.ws.Differ(s.ctx, step.StartTree, base); err != nil {
		return err
	} else if committed {
		s.warn("What was committed since step %d began is yours, and stays; only its uncommitted changes are set aside.", step.Position)
	}
	s.dropGatesAddedBy(step.Key)
	if err := s.ws.Stage(s.ctx, base); err != nil {
		return err
	}
	s.returnToFormerPlan()
	return nil
}

func (s *session) cancel() error {
	h := &halt{state: record.RunCancelled, Stop: record.Stop{Cause: record.CauseRequested, Reason: "cancelled on request"}}
	if step := s.nextStep(); step != nil {
		if last := s.lastAttempt(step); last != nil && last.Snapshot != "" && s.run.Remote != nil {
			h = h.with(fmt.Sprintf("Step %d's changes were not pushed. The worker %s keeps them in its mirror of the remote.", step.Position, s.run.Remote.Worker))
		} else if last != nil && last.Snapshot != "" {
			h = h.with(fmt.Sprintf("Step %d's changes are left in the working tree, and kept as %s.", step.Position, last.Snapshot))
		}
	}
	if moved, err := s.checkCheckout(); err != nil {
		return h
	} else if moved {
		if err := s.reconcile(); err != nil {
			return err
		}
	}
	err := s.commitMarks(s.ctx)
	if _, unpushed := errors.AsType[*halt](err); unpushed || errors.Is(err, errInterrupted) {
		return h.with("The commit that records skipped and confirmed steps could not be pushed.")
	}
	return cmp.Or(err, error(h))
}

// Reopens reports whether a request can apply to a run although it is complete: one of its steps
// may have been skipped, or have lost its commit since.
func Reopens(run *record.Run, kind record.RequestKind) bool {
	return run.State == record.RunCompleted && run.Delivery.Merged == "" &&
		slices.Contains([]record.RequestKind{record.RequestRedo, record.RequestDone, record.RequestRollback, record.RequestUndoRollback}, kind)
}

// Steer carries out a request on a run that no process is working on. If that settles the last of
// the run's work, the run is complete.
func Steer(ctx context.Context, host Host, run *record.Run, request record.Request) (*record.Run, error) {
	s := newSession(ctx, host, run)
	defer s.close()
	if err := s.reopen(Reopens(run, request.Kind)); err != nil {
		return nil, err
	}
	if request.Kind != record.RequestCancel && request.Kind != record.RequestNote {
		if err := s.followRemote(ctx, false); err != nil {
			return nil, err
		}
		if _, err := s.checkCheckout(); err != nil {
			return nil, err
		}
		if err := s.reconcile(); err != nil {
			return nil, err
		}
		for _, key := range request.Steps {
			if err := CheckRequest(request.Kind, s.stepByKey(key)); err != nil {
				return nil, err
			}
		}
	}
	s.config = WithOptions(s.config, s.run.Options)
	err := s.apply(ctx, request)
	if request.Kind == record.RequestNote {
		return s.run, err
	}
	if err == nil {
		err = s.standingAfterSteering()
	}
	if errors.Is(err, errInterrupted) {
		err = s.pause(record.CauseRequested, "the branch moved just before a commit could land")
	}
	if _, stopped := errors.AsType[*halt](err); err != nil && !stopped {
		return nil, err
	}
	return s.run, s.stop(err)
}

// standingAfterSteering returns the stop that a steered run is now in, or nil if it is complete.
func (s *session) standingAfterSteering() error {
	if err := s.checkNothingLost(); err != nil {
		return err
	}
	if err := cmp.Or(s.skipUntaken(), s.holdForPerson()); err != nil {
		return err
	}
	if step := s.nextStep(); step != nil {
		if step.Held {
			return s.pauseForApproval(step, s.lastAttempt(step))
		}
		if step.State == record.StepFailed && s.run.Stop != nil && (s.run.Stop.Cause == record.CauseAttempts || s.run.Stop.Cause == record.CauseEscalated) {
			return &halt{state: s.run.State, Stop: *s.run.Stop}
		}
		return s.pause(record.CauseRequested, fmt.Sprintf("step %d (%s) is next", step.Position, step.Title))
	}
	if h := cmp.Or(s.pauseForParked(), s.pauseForManual()); h != nil {
		return h
	}
	if !s.run.Debt.Empty() {
		return s.pauseForDebt()
	}
	if s.run.Delivery.Merge || s.run.Delivery.PullRequest {
		return s.pause(record.CauseDelivery, "every step is settled, and the branch is still to be delivered")
	}
	return s.commitMarks(s.ctx)
}

// Abandon cancels a stopped run without touching its checkout.
func Abandon(ctx context.Context, host Host, run *record.Run, reason string) error {
	steps, err := host.Store.Steps(ctx, run.ID)
	if err != nil {
		return err
	}
	Halt(run, steps, record.RunCancelled, &record.Stop{Cause: record.CauseRequested, Reason: reason})
	return host.Store.Save(ctx, run, store.Change{Steps: steps, Events: []record.Event{stoppedEvent(run)}})
}
