package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
)

// create checks everything that can be checked before an agent runs, and saves a new run.
func (s *session) create(launch Launch, supersede []*record.Run) error {
	if err := s.freeze(launch.Reload); err != nil {
		return err
	}
	s.applyLaunch(launch)
	if err := s.preflight(); err != nil {
		return err
	}
	if err := s.ensureWorktree(); err != nil {
		return err
	}
	if err := s.hold(); err != nil {
		return err
	}
	if err := cmp.Or(s.ws.ProtectIgnored(s.ctx, time.Time{}), s.checkNothingHalfDone()); err != nil {
		return err
	}
	head, err := s.ws.Repo.Head(s.ctx)
	if err != nil {
		return err
	}
	if err := s.checkCleanAt(head.Commit); err != nil {
		return err
	}
	tip, err := s.tip()
	if err != nil {
		return err
	}
	if err := s.recallRevisions(tip); err != nil {
		return err
	}
	s.adoptSteps()
	if err := s.inheritFromLastRun(); err != nil {
		return err
	}
	if err := s.reconcile(); err != nil {
		return err
	}
	if launch.Reload {
		progress.ClearUnjudged(s.ws.Repo)
	}
	if err := cmp.Or(s.disownUnjudged(), s.adoptClaims(nil), s.chooseGates(), s.checkStepAgents()); err != nil {
		return err
	}
	for _, old := range supersede {
		if err := Abandon(s.ctx, s.Host, old, "run "+s.run.ID+" started the plan again"); err != nil {
			return err
		}
	}
	s.run.CreatedAt = time.Now()
	s.rememberIgnored()
	return s.start("Run")
}

// reopen takes hold of an existing run and repairs what a crash left.
func (s *session) reopen(evenIfFinished bool) error {
	missing := false
	if s.run.InWorktree() {
		_, err := os.Stat(s.run.Checkout)
		missing = err != nil
		if err := s.ensureWorktree(); err != nil {
			return err
		}
	}
	if err := s.hold(); err != nil {
		return err
	}
	if err := s.load(); err != nil {
		return err
	}
	if s.run.State.Finished() && !evenIfFinished {
		return fmt.Errorf("run %s is already %s", s.run.ID, s.run.State)
	}
	if s.isArriving() {
		if err := s.arrive(); err != nil {
			return err
		}
	}
	if missing {
		s.run.Delivery.Prepared = false
		s.warn("The run's worktree was gone, so it has been made again from the branch %s.", s.run.Branch)
	}
	// Ignored files that came since the run stopped are the user's too; older ones are its own.
	if err := s.ws.ProtectIgnored(s.ctx, s.run.UpdatedAt); err != nil {
		return err
	}
	s.rememberIgnored()
	if err := s.recover(); err != nil {
		return err
	}
	if err := s.takeNotes(); err != nil {
		return err
	}
	if err := s.Store.DropRequests(s.ctx, s.run.ID); err != nil {
		return err
	}
	s.lock.Recovered(s.run.ID)
	return nil
}

// resume brings a stopped run up to date with what the user has done since. It saves nothing
// unless the run can start.
func (s *session) resume(ctx context.Context, launch Launch, switchBranch bool) error {
	if err := s.followRemote(ctx, false); err != nil {
		return err
	}
	atStop := new(s.seenClaimFiles())
	if launch.Reload {
		atStop = nil
	}
	if err := s.refreeze(launch.Reload); err != nil {
		return err
	}
	s.liftReachedCaps(launch.Options)
	s.applyLaunch(launch)
	if err := s.preflight(); err != nil {
		return err
	}
	s.adoptSteps()
	if switchBranch {
		if err := s.switchToBranch(); err != nil {
			return err
		}
	}
	if s.run.Delivery.Prepared {
		if _, err := s.checkCheckout(); err != nil {
			return err
		}
	}
	if err := s.reconcile(); err != nil {
		return err
	}
	s.unpark()
	if err := cmp.Or(s.adoptClaims(atStop), s.checkStepAgents()); err != nil {
		return err
	}
	if step := s.nextStep(); step != nil && step.StartTree == "" && len(s.lostSteps()) == 0 && s.run.Delivery.Prepared {
		if err := s.checkCleanAt(s.run.Head); err != nil {
			return err
		}
	} else if step != nil && (launch.Options.Attempts > 0 || launch.Options.Auto) && step.Allowance > 0 {
		step.Allowance = step.Attempts + s.config.Run.Attempts
	}
	if err := s.chooseGates(); err != nil {
		return err
	}
	return s.start("Resuming run")
}

func (s *session) start(verb string) error {
	s.run.State, s.run.Stop, s.run.Wait, s.clock = record.RunRunning, nil, nil, time.Now()
	s.run.Machine, s.run.Unstarted = s.Store.Machine, false
	if err := writeLog(s.logFile(nil, frozenPlanFile), s.plan.Text); err != nil {
		return fmt.Errorf("write the run's logs: %w; check that folder, or set GATEKEEPER_HOME to another", err)
	}
	s.queued = append([]record.Event{s.opening(verb)}, s.queued...)
	for _, warning := range s.plan.Warnings {
		s.warn("%s", warning)
	}
	s.keepCheckpoint()
	progress.ClearUnjudged(s.ws.Repo)
	return cmp.Or(s.expectTimes(), s.saveAll())
}

func (s *session) applyLaunch(launch Launch) {
	s.run.Options = s.run.Options.With(launch.Options)
	s.run.Delivery.Merge = s.run.Delivery.Merge || launch.Merge
	s.run.Delivery.PullRequest = s.run.Delivery.PullRequest || launch.PullRequest
	s.config = WithOptions(s.config, s.run.Options)
}

// liftReachedCaps drops a cap that was given as a flag and has stopped the run, so that `resume`
// continues it. A cap that has not been reached outlives any stop or crash.
func (s *session) liftReachedCaps(given record.Options) {
	kept := &s.run.Options
	var cause record.Cause
	if s.run.Stop != nil {
		cause = s.run.Stop.Cause
	}
	if cause == record.CauseCost && kept.MaxCost > 0 && given.MaxCost == 0 {
		kept.MaxCost = 0
		s.warn("The run had reached its --max-cost and was resumed without one, so that cap no longer applies.")
	}
	if cause == record.CauseStepCost && kept.MaxStepCost > 0 && given.MaxStepCost == 0 {
		kept.MaxStepCost = 0
		s.warn("The run had reached its --max-step-cost and was resumed without one, so that cap no longer applies.")
	}
	if cause == record.CauseDeadline || kept.Until.Before(time.Now()) {
		kept.Until = time.Time{}
	}
}

// chooseGates sets the run's gates from its config. Gates that an earlier session detected are
// kept, with what is known of them.
func (s *session) chooseGates() error {
	files, err := workspace.Files(s.ctx, s.ws.Repo)
	if err != nil {
		return err
	}
	chosen := gate.Choose(s.config.Gates, s.run.Checkout, files)
	if len(s.config.Gates) == 0 {
		detected := slices.DeleteFunc(slices.Clone(s.run.Gates), func(g record.Gate) bool { return !g.Detected() || !s.run.Surveyed })
		key := 0
		if step := s.nextStep(); step != nil && step.StartTree != "" {
			key = step.Key
		}
		chosen, _ = gate.Extend(detected, chosen, key)
	}
	chosen = WithPlanGates(chosen, s.plan, s.run.Checkout)
	for i, g := range chosen {
		j := slices.IndexFunc(s.run.Gates, func(known record.Gate) bool { return passKey(known) == passKey(g) })
		if j >= 0 && !g.Detected() {
			chosen[i].FirstRun, chosen[i].HasChecked, chosen[i].LastOnly = s.run.Gates[j].FirstRun, s.run.Gates[j].HasChecked, s.run.Gates[j].LastOnly
		}
	}
	s.run.Gates = chosen
	return nil
}
