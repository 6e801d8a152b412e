package run

import (
	"context"
	"errors"
	"fmt"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// withStoppedStep lends a stopped run's session to something that a person asks about one of its steps.
func withStoppedStep(ctx context.Context, host Host, run *record.Run, key int, do func(*session, *record.Step) error) error {
	s := newSession(ctx, host, run)
	defer s.close()
	if err := s.reopen(false); err != nil {
		return err
	}
	if _, err := s.checkCheckout(); err != nil {
		return err
	}
	if err := s.reconcile(); err != nil {
		return err
	}
	step := s.stepByKey(key)
	if step.Settled() || step.Held {
		return fmt.Errorf("step %d (%s) has passed its gates or is settled, so there is nothing to reconsider", step.Position, step.Title)
	}
	if _, err := s.checkAgent(s.config.Agent); err != nil {
		return err
	}
	return errors.Join(do(s, step), s.saveAll())
}

func checkAnswered(call *record.Attempt, err error) error {
	switch {
	case err != nil, call == nil:
		return err
	case call.Fault != nil:
		return fmt.Errorf("the agent cannot work: %s; try again once that has passed", call.Fault.Message)
	case call.Reason != "":
		return fmt.Errorf("the agent gave no usable answer, twice: %s; try again, or with another assess.model", call.Reason)
	}
	return nil
}

// Diagnose has a read-only agent assess a step of a stopped run, unless it has done so for the same files and findings.
func Diagnose(ctx context.Context, host Host, run *record.Run, key int) error {
	return withStoppedStep(ctx, host, run, key, func(s *session, step *record.Step) error {
		return checkAnswered(s.diagnose(ctx, step, policy.Triggers(step, s.attemptsAt(step, 0), s.config.Replan)))
	})
}

// Propose has a read-only agent replan a step of a stopped run. New steps wait for approval.
func Propose(ctx context.Context, host Host, run *record.Run, key int) (revision *record.Revision, err error) {
	err = withStoppedStep(ctx, host, run, key, func(s *session, step *record.Step) error {
		if err := s.checkMayReplan(step); err != nil {
			return fmt.Errorf("step %d cannot be replanned: %w", step.Position, err)
		}
		proposed, call, err := s.propose(ctx, step, nil)
		if err := checkAnswered(call, err); err != nil {
			return err
		}
		for _, other := range s.steps {
			other.Advice.Proposal = nil
		}
		if revision = proposed; len(revision.Steps) > 0 {
			step.Advice.Proposal = revision
		}
		return nil
	})
	return revision, err
}
