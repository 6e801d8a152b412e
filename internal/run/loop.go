package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// errInterrupted sends the loop back to its top, where it finds out why.
var errInterrupted = errors.New("interrupted")

// drive works until the plan is complete, when it returns nil, or until something stops the run.
func (s *session) drive(ctx context.Context, stepLimit, committed int) error {
	for {
		if err := s.heed(ctx); err != nil {
			return err
		}
		step := s.nextStep()
		if step != nil && stepLimit > 0 && committed >= stepLimit {
			return s.pause(record.CauseSteps, "stopped after "+text.Count(committed, "step")+", as asked")
		}
		work, done := s.interruptible(ctx, step)
		landed, err := s.turn(work)
		done()
		if landed {
			committed++
		}
		if errors.Is(err, errComplete) {
			return nil
		} else if err != nil && !errors.Is(err, errInterrupted) {
			return err
		}
	}
}

func (s *session) committedSince(since time.Time) (n int) {
	for _, step := range s.steps {
		if last := s.lastAttempt(step); !since.IsZero() && step.Commit != "" && last != nil && last.EndedAt.After(since) {
			n++
		}
	}
	return n
}

var errComplete = errors.New("complete")

// turn is one pass of the loop: at most one attempt, and what follows from it.
func (s *session) turn(ctx context.Context) (landed bool, err error) {
	if err := s.prepare(ctx); err != nil {
		return false, err
	}
	if err := s.checkReady(); err != nil {
		return false, err
	}
	if err := s.skipUntaken(); err != nil {
		return false, err
	}
	if err := s.holdForPerson(); err != nil {
		return false, err
	}
	step := s.nextStep()
	if step == nil {
		return false, cmp.Or(s.finish(ctx), errComplete)
	}
	if needed, err := s.needsSurvey(); err != nil {
		return false, err
	} else if needed && step.StartTree == "" {
		return false, s.survey(ctx)
	}
	if fired, err := s.dueTriggers(step); err != nil {
		return false, err
	} else if len(fired) > 0 {
		return false, s.reconsider(ctx, step, fired)
	}
	a, err := s.nextAttempt(ctx, step)
	if err != nil {
		return false, err
	}
	if a.Outcome == record.OutcomeInterrupted {
		return false, errInterrupted
	}
	if a.Outcome == record.OutcomeHeld {
		return false, s.pauseForApproval(step, a)
	}
	decision := policy.Decide(s.attemptsAt(step, s.resumedAt), s.limits(step))
	switch decision.Action {
	case policy.Commit:
		err = s.land(ctx, step, a)
		return err == nil, err
	case policy.Wait:
		return false, s.wait(ctx, decision.Until, a.Fault)
	case policy.Pause:
		return false, s.giveUp(step, s.pauseAfter(decision.Cause, step, a))
	default: // The next turn retries, or first reconsiders.
		return false, nil
	}
}

func (s *session) limits(step *record.Step) policy.Limits {
	return policy.Limits{
		AttemptsLeft: step.Allowance - step.Attempts, MaxBackoff: s.config.Run.MaxBackoff.Duration, Caps: s.caps(step),
		ReviewRounds: s.config.Review.Rounds, Triggered: len(s.triggers(step)) > 0,
	}
}

func (s *session) nextStep() *record.Step { return policy.Next(s.steps) }

// checkReady looks at everything outside the run that an attempt relies on.
func (s *session) checkReady() error {
	moved, err := s.checkCheckout()
	if err != nil {
		return err
	}
	if moved {
		if err := s.reconcile(); err != nil {
			return err
		}
		if err := s.saveAll(); err != nil {
			return err
		}
	}
	if err := s.checkPlanExists(); err != nil {
		return err
	}
	s.watchFrozen(false)
	if err := s.checkNothingLost(); err != nil {
		return err
	}
	return workspace.CheckDisk(s.ws.Repo.CommonDir, s.Home.DataDir)
}

func (s *session) caps(step *record.Step) policy.Caps {
	return policy.Caps{Run: s.config.Run.MaxCost, RunSpent: s.run.Usage.Cost(), Step: s.config.Run.MaxStepCost, StepSpent: step.Usage.Cost()}
}

func (s *session) pauseForCost(cause record.Cause, step *record.Step) error {
	limit, spent, whose, flag := s.config.Run.MaxCost, s.run.Usage.Cost(), "the run", "--max-cost"
	if cause == record.CauseStepCost {
		limit, spent, whose, flag = s.config.Run.MaxStepCost, step.Usage.Cost(), fmt.Sprintf("step %d", step.Position), "--max-step-cost"
	}
	raise := s.resumeRemedy("continue, with a higher cap")
	raise.Command += fmt.Sprintf(" %s %g", flag, math.Ceil(max(limit, spent)+limit))
	return s.pause(cause, fmt.Sprintf("%s has reached its cost cap: %s spent of %s", whose, text.Cost(&spent), text.Cost(&limit)), raise)
}

func (s *session) pauseAfter(cause record.Cause, step *record.Step, a *record.Attempt) error {
	skip := s.skipRemedy()
	switch cause {
	case record.CauseCost, record.CauseStepCost:
		return s.pauseForCost(cause, step)
	case record.CauseAgent:
		remedy := cmp.Or(a.Fault.Remedy, "check the network and the service's status")
		if a.Fault.Kind == record.FaultLimit {
			remedy = "wait for the limit to lift, or use another account"
		}
		return s.pause(cause, "the agent cannot work: "+a.Fault.Message, s.resumeRemedy("continue; no attempt was spent")).with("To fix it, " + remedy + ".")
	case record.CauseReview:
		reason := fmt.Sprintf("step %d (%s) passed its other gates, but ", step.Position, step.Title)
		waive := record.Remedy{Command: s.run.Command("resume") + " --no-review", Purpose: "commit it and go on, without review"}
		if a.Outcome == record.OutcomeUnreviewed {
			return s.pause(cause, reason+a.Reason, s.resumeRemedy("ask for the review again"), waive)
		}
		return s.pause(cause, reason+"its review still blocks it after "+text.Count(s.config.Review.Rounds, "round"),
			s.resumeRemedy("allow as many rounds again"), waive, skip).with(record.RedGates(a.Gates)[0].Highlights(8)...)
	case record.CauseBlocked:
		return s.pause(cause, fmt.Sprintf("step %d (%s) is blocked: %s", step.Position, step.Title, a.Reason),
			s.resumeRemedy("continue, once you have written your answer into the step in "+s.run.Plan), s.remedy(`note "..."`, "or first give your answer"), skip)
	case record.CauseReplan:
		return s.stuckPage(cause, step, fmt.Sprintf("step %d (%s) is blocked: %s", step.Position, step.Title, a.Reason))
	}
	return s.stuckPage(cause, step, fmt.Sprintf("step %d (%s) failed after %s: %s", step.Position, step.Title, text.Count(step.Attempts, "attempt"), a.Reason))
}

// wait sleeps by the wall clock, which keeps running while a laptop's lid is shut.
func (s *session) wait(ctx context.Context, until time.Time, fault *record.Fault) error {
	until = until.Round(0)
	if deadline := s.run.Options.Until; !deadline.IsZero() && until.After(deadline) {
		return s.pause(record.CauseDeadline, fmt.Sprintf("the agent is unavailable until %s, which is after --until: %s", text.Moment(until), fault.Message))
	}
	reason := "the agent's service is unavailable"
	if fault.Kind == record.FaultLimit {
		reason = "the agent's usage limit is reached"
	}
	s.run.State, s.run.Wait = record.RunWaiting, &record.Wait{Until: until, Reason: reason}
	waiting := s.event(record.EventRunWaiting, nil, fmt.Sprintf("Waiting %s, until %s: %s", text.Duration(time.Until(until)), text.Moment(until), reason))
	if err := s.save(store.Change{Events: []record.Event{waiting}}); err != nil {
		return err
	}
	defer func() { s.run.State, s.run.Wait = record.RunRunning, nil }()
	for time.Now().Before(until) {
		select {
		case <-ctx.Done():
			return errInterrupted
		case <-time.After(min(time.Until(until), time.Second)):
		}
	}
	return nil
}

// finish ends a run whose steps are all settled.
func (s *session) finish(ctx context.Context) error {
	waiting := cmp.Or(s.pauseForParked(), s.pauseForManual())
	if waiting == nil {
		if err := s.checkDebtPaid(ctx); err != nil {
			return err
		}
	}
	if err := s.commitMarks(ctx); err != nil {
		return err
	}
	if waiting != nil {
		return waiting
	}
	return s.deliver(ctx)
}
