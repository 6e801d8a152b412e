// Package run sequences the loop, and recovers it:
//
//	brief -> agent -> snapshot -> gates -> decide -> commit | retry | wait | pause
//
// Every state is saved before the action that depends on it, so the process may die at any instant.
package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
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
}

// Begin starts a new run and works on it until it stops. The draft says where and on which plan.
// Runs in supersede are cancelled once the new one is sure to start. An error means that there is
// no run, or that its stop could not be recorded.
func Begin(ctx context.Context, host Host, draft *record.Run, launch Launch, supersede []*record.Run) (*record.Run, error) {
	s := newSession(ctx, host, draft)
	defer s.close()
	if err := s.create(launch, supersede); err != nil {
		return nil, err
	}
	return s.execute(ctx, launch)
}

// Continue takes up an unfinished run, recovering it first if it crashed, and works on it until it
// stops. With switchBranch it checks the run's branch out if another one is.
func Continue(ctx context.Context, host Host, run *record.Run, launch Launch, switchBranch bool) (*record.Run, error) {
	s := newSession(ctx, host, run)
	defer s.close()
	if err := s.reopen(false); err != nil {
		return nil, err
	}
	if err := s.resume(ctx, launch, switchBranch); err != nil {
		return nil, err
	}
	return s.execute(ctx, launch)
}

func (s *session) execute(ctx context.Context, launch Launch) (*record.Run, error) {
	err := s.drive(ctx, launch.Steps, s.committedSince(launch.StepsSince))
	if errors.Is(err, store.ErrStale) {
		return nil, err // The run is another process's now, and so is the last word.
	}
	if _, stopped := errors.AsType[*halt](err); err != nil && !stopped {
		// What is in memory may be ahead of what was saved, and recovery trusts the saved state.
		if loadErr := s.load(); loadErr != nil {
			return nil, err
		}
	}
	if saveErr := s.stop(err); saveErr != nil {
		if err != nil && err.Error() != saveErr.Error() {
			saveErr = fmt.Errorf("%w\n%w", err, saveErr)
		}
		return nil, fmt.Errorf("%w\nThe repository is intact, and `%s` continues the run", saveErr, s.run.Command("resume"))
	}
	s.close()
	s.notify()
	return s.run, nil
}
