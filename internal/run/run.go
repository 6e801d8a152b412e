// Package run performs what policy asks for, and saves what happened. The loop is in loop.go, and the
// actions are grouped by what they work with: agents, the checks, the branch.
//
// Every state is saved before an action that depends on it, so the process may die at any instant.
package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/summary"
)

// Host is the process that a run lives in.
type Host struct {
	Home  config.Home
	Store *store.Store
	// Observe, if set, sees each event once it is stored. Calls do not overlap.
	Observe func(runID string, event record.Event)
	// Confirm, if set, asks a person whether to go on.
	Confirm func(ctx context.Context, question string) bool
	// Site is set by a worker that has a clone for the run. A run that was elsewhere moves to it.
	Site *Site
}

// Site is a checkout that a worker has cloned for a run.
type Site struct {
	Worker, Checkout string
	// Base is the remote's branch that a new run starts from.
	Base string
}

// Launch is what was asked for this time that a run is started or resumed.
type Launch struct {
	// Options replace the run's own, where they are set.
	Options record.Options
	// Steps stops the run after that many, unless it is zero. Those since StepsSince count, if that is set.
	Steps      int
	StepsSince time.Time
	// Reload adopts the plan and config as they are on disk, whoever changed them.
	Reload             bool
	Merge, PullRequest bool
	// Follow has the run watch its pull request, and so needs PullRequest.
	Follow bool
}

// Begin starts a new run and works on it until it stops. The draft says where and on which plan.
// Runs in supersede are cancelled once the new one is sure to start. An error means that there is
// no run, or that its stop could not be recorded.
func Begin(ctx context.Context, host Host, draft *record.Run, launch Launch, supersede []*record.Run) (*record.Run, error) {
	s, err := hold(ctx, host, draft)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := (starter{s}).create(ctx, launch, supersede); err != nil {
		return nil, err
	}
	return work(ctx, s)
}

// Continue takes up an unfinished run, recovering it first if it crashed, and works on it until it
// stops. With switchBranch it checks the run's branch out if another one is.
func Continue(ctx context.Context, host Host, run *record.Run, launch Launch, switchBranch bool) (*record.Run, error) {
	s, err := reopen(ctx, host, run, "")
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := (recovery{s}).recover(ctx); err != nil {
		return nil, err
	}
	if err := (starter{s}).resume(ctx, launch, switchBranch); err != nil {
		return nil, err
	}
	return work(ctx, s)
}

func work(ctx context.Context, s *session) (*record.Run, error) {
	err := s.loop.drive(ctx)
	switch run := s.run(); {
	case errors.Is(err, store.ErrStale):
		return nil, err // The run is another process's now, and so is the last word.
	case err != nil:
		return nil, fmt.Errorf("%w\nThe repository is intact, and `%s` continues the run", err, run.Command("resume"))
	}
	s.close()
	notifyStop(s)
	return s.journal.Run(), nil
}

// Steer carries out a request on a run that no process is working on. If that settles the last of
// the run's work, the run is complete.
func Steer(ctx context.Context, host Host, run *record.Run, request record.Request) (*record.Run, error) {
	s, err := reopen(ctx, host, run, request.Kind)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if request.Kind == record.RequestNote {
		if err := s.record(policy.Requested{Request: request}); err != nil {
			return nil, err
		}
		err = s.journal.Save()
		return s.journal.Run(), err
	}
	if err := prepareToSteer(ctx, s, request); err != nil {
		return nil, err
	}
	if err := s.record(policy.Requested{Request: request}); err != nil {
		return nil, explainRefusal(s.state(), request, err)
	}
	err = s.loop.drive(ctx)
	return s.journal.Run(), err
}

func prepareToSteer(ctx context.Context, s *session, request record.Request) error {
	err := recovery{s}.recover(ctx)
	if request.Kind == record.RequestCancel && err != nil && !errors.Is(err, store.ErrStale) {
		// A run can always be given up. Its workspace stays its own, with whatever is in it.
		s.warn("The run's workspace is left as it is, since it could not be read: %v.", err)
		s.dropWorkspace()
		return nil
	}
	if err != nil || request.Kind == record.RequestCancel {
		return err
	}
	if run := s.run(); run.Delivery.Merged != "" {
		// Its branch may have been cleaned away.
		if err := s.line.Create(s.ctx, run.Head); err != nil {
			return err
		}
	}
	return s.follow(ctx)
}

// explainRefusal says more where the user has edited a held step, and then decided on it.
func explainRefusal(s policy.State, request record.Request, err error) error {
	if request.Kind != record.RequestApprove || len(request.Steps) != 1 || s.Step(request.Steps[0]) == nil {
		return err
	}
	step := s.Step(request.Steps[0])
	if last := s.LastAttempt(step); last == nil || last.Outcome != record.OutcomeHeld || step.Settled() {
		return err
	}
	return fmt.Errorf("the files or the gates have changed since step %d passed its gates; `%s` checks them, and asks again",
		step.Position, s.Run.Command("resume"))
}

// Abandon cancels a stopped run without going to its checkout.
func Abandon(ctx context.Context, host Host, run *record.Run, reason string) error {
	steps, err := host.Store.Steps(ctx, run.ID)
	if err != nil {
		return err
	}
	after, err := policy.Apply(policy.State{Run: *run, Steps: steps}, policy.Abandoned{Reason: reason}, time.Now())
	if err != nil {
		return err
	}
	*run = after.Run
	return host.Store.Save(ctx, run, store.Change{Steps: after.Steps, Events: []record.Event{summary.StoppedEvent(run)}})
}

// stopError is a deliberate stop. It travels up as an error, and is shown as one if it comes before
// the run has started.
type stopError struct {
	state record.RunState
	record.Stop
}

func (e *stopError) Error() string { return strings.Join(summary.StopLines(&e.Stop), "\n") }

func pause(cause record.Cause, reason string, next ...record.Remedy) *stopError {
	return &stopError{record.RunPaused, record.Stop{Cause: cause, Reason: reason, Next: next}}
}

func fail(cause record.Cause, reason string, next ...record.Remedy) *stopError {
	return &stopError{record.RunFailed, record.Stop{Cause: cause, Reason: reason, Next: next}}
}

func (e *stopError) with(details ...string) *stopError {
	e.Details = append(e.Details, details...)
	return e
}

// Refusal returns the reason, the details and the remedies in an error that kept a run from starting.
func Refusal(err error) *record.Stop {
	if stop, ok := errors.AsType[*stopError](err); ok {
		return new(stop.Stop)
	}
	lines := strings.Split(err.Error(), "\n")
	return &record.Stop{Cause: record.CauseError, Reason: lines[0], Details: lines[1:]}
}
