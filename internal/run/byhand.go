package run

import (
	"context"
	"slices"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
)

// mayBeFixedByHand reports whether the user has changed a tree that failed a gate, and has not
// merely thrown the attempt's changes away.
func (s *session) mayBeFixedByHand(step *record.Step, tree string) (bool, error) {
	last := s.lastAttempt(step)
	if last == nil || last.Tree == "" || len(s.attempts) > s.resumedAt || step.Restored > 0 {
		return false, nil
	}
	interruptedCheck := last.ByHand && !last.Outcome.Spent()
	if !slices.Contains([]record.Outcome{record.OutcomeGateFailed, record.OutcomeHeld, record.OutcomeDeclined}, last.Outcome) && !interruptedCheck {
		return false, nil
	}
	changed, err := s.ws.Differ(s.ctx, last.Tree, tree)
	if err != nil || !changed && !interruptedCheck {
		return false, err
	}
	return s.holdsWork(step, tree)
}

func (s *session) checkByHand(ctx context.Context, step *record.Step, a *record.Attempt) error {
	last := s.lastAttempt(step)
	a.ByHand, a.Number, a.Report, a.Tree = true, step.Attempts, last.Report, last.Tree
	if err := s.beginAttempt(step, a, "checking your changes"); err != nil {
		return err
	}
	return s.judge(ctx, step, a, agent.Result{})
}

// takeOverTree accounts for what the user did to a step's files while the run was stopped.
func (s *session) takeOverTree(step *record.Step, a *record.Attempt, base, tree string) error {
	earlier := s.attemptsAt(step, 0)
	if len(earlier) == 0 {
		return nil
	}
	if tree == base && len(s.attempts) == s.resumedAt {
		s.dropGatesAddedBy(step.Key)
		if err := s.detectGates(step.Key); err != nil {
			return err
		}
	}
	if tree != base && step.Restored == 0 && tree != earlier[len(earlier)-1].Tree {
		if _, err := s.ws.Keep(s.ctx, s.refName(a, "before"), tree, a.Base); err != nil {
			return err
		}
	}
	if base == step.StartTree {
		return nil
	}
	// Commits that touch none of the files the attempts did are not this step's work, and must
	// not let an attempt that does nothing pass for one that did something.
	committed, err := s.ws.Changes(s.ctx, step.StartTree, base)
	if err != nil {
		return err
	}
	for _, previous := range slices.Backward(earlier) {
		if previous.ByHand || previous.Tree == "" {
			continue
		}
		worked, err := s.ws.Changes(s.ctx, step.StartTree, previous.Tree)
		if err != nil || overlap(committed, worked) {
			return err
		}
	}
	step.StartTree = base
	return nil
}

func overlap(a, b []git.Change) bool {
	paths := map[string]bool{}
	for _, c := range a {
		paths[c.Path] = true
	}
	return slices.ContainsFunc(b, func(c git.Change) bool { return paths[c.Path] })
}
