package run

import (
	"slices"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// judgedChange caches the last change that was read, since an attempt asks for it several times.
type judgedChange struct {
	base, tree string
	files      []git.Change
	change     *guard.Change
}

// changeIn returns how a tree differs from the last commit. The user's own commits are never guarded.
func (s *session) changeIn(tree string) (*guard.Change, error) {
	base, err := s.headTree()
	if err != nil || s.judged.base == base && s.judged.tree == tree {
		return s.judged.change, err
	}
	changes, err := s.ws.Changes(s.ctx, base, tree)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return s.exempt(c.Path) }) // The step's tick.
	if s.judged.base == base && slices.Equal(s.judged.files, changes) {
		s.judged.tree = tree
		return s.judged.change, nil
	}
	change, err := guard.Load(s.ctx, s.ws.Repo, s.config.Guards, base, changes)
	if err != nil {
		return nil, err
	}
	s.judged = judgedChange{base: base, tree: tree, files: changes, change: change}
	return change, s.learnSecrets(change.Secrets())
}

// runGuards judges the tree that the gates have just run on.
func (s *session) runGuards(step *record.Step, a *record.Attempt) error {
	change, err := s.changeIn(a.Tree)
	if err != nil {
		return err
	}
	evidence := guard.TestEvidence{Failed: slices.Clone(s.run.Debt.Tests)}
	if a.Report != nil {
		evidence.Excuses = a.Report.RemovedTests
	}
	for _, earlier := range s.attempts {
		if earlier.StepKey != step.Key && !slices.Contains(step.Forebears, earlier.StepKey) {
			continue
		}
		for _, result := range earlier.Gates {
			for _, f := range result.Findings {
				if earlier != a && f.Kind == record.FindingTest {
					evidence.Failed = append(evidence.Failed, f.Test)
				}
			}
		}
	}
	for _, result := range a.Gates {
		inventory := guard.Inventory{After: result.Tests}
		if s.memory.Tree == s.judged.base && result.ListsEveryTest() {
			inventory.Before = s.memory.Gates[result.Name].Tests
		}
		evidence.Inventories = append(evidence.Inventories, inventory)
	}
	lost, accepted := change.CheckTests(evidence)
	a.RemovedTests = accepted
	for _, result := range append(change.CheckFiles(), lost...) {
		s.reportGate(a, &result)
		a.Gates = append(a.Gates, result)
	}
	return nil
}

// noteIgnoredSources is called before the gates run, so that what they generate is not taken for the agent's.
func (s *session) noteIgnoredSources(a *record.Attempt, ignored []string) {
	if !s.config.Guards.Notices {
		return
	}
	a.IgnoredSources = guard.IgnoredSources(s.run.Checkout, ignored, func(file string) bool {
		return !s.exempt(file) && !s.ws.ChangedAt(file).Before(a.StartedAt)
	})
}

// noticesOf returns what a person should know of a step that is about to be committed.
func (s *session) noticesOf(step *record.Step, a *record.Attempt) ([]string, error) {
	change, err := s.changeIn(a.Tree)
	if err != nil {
		return nil, err
	}
	notices := change.Notices(s.gatesOf(step))
	var ignored []string
	for _, attempt := range s.attemptsAt(step, 0) {
		for _, file := range attempt.IgnoredSources {
			committed := slices.ContainsFunc(change.Files, func(f guard.File) bool { return f.Path == file })
			if !committed && !s.ws.ChangedAt(file).IsZero() && !slices.Contains(ignored, file) {
				ignored = append(ignored, file)
			}
		}
	}
	if len(ignored) > 0 {
		notices = append(notices, "wrote source files that git ignores, so the gates saw them but its commit lacks them: "+text.Paths(ignored))
	}
	for _, result := range a.Gates {
		for _, f := range result.Findings {
			if f.Kind == record.FindingReview {
				notices = append(notices, "has a remark from its review: "+text.Line(f.String(), 400))
			}
		}
	}
	return notices, nil
}
