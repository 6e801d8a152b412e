package run

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// maxRounds bounds how often the gates run again on what hooks and gates have rewritten.
const maxRounds = 4

// judgeTree gives an outcome to an attempt whose agent finished.
func (s *session) judgeTree(ctx context.Context, step *record.Step, a *record.Attempt) error {
	changed, err := s.ws.Differ(s.ctx, step.StartTree, a.Tree)
	if err != nil {
		return err
	}
	manual := a.Report.Is(record.ReportManual)
	// A manual step that changed nothing has no work to gate: it is a person's to finish.
	if changed || a.Report.Is(record.ReportUnchanged) {
		snapshot := a.Tree
		if err := s.verify(ctx, step, a); err != nil || a.Outcome != "" {
			return err
		}
		if a.Tree != snapshot {
			if changed, err = s.ws.Differ(s.ctx, step.StartTree, a.Tree); err != nil {
				return err
			}
		}
	}
	switch red := describeRed(a.Gates); {
	case red != "":
		a.Outcome, a.Reason = record.OutcomeGateFailed, red
	case !changed && !manual && !a.Report.Is(record.ReportUnchanged):
		a.Outcome, a.Reason = record.OutcomeNoChange, "it changed nothing, and its report did not say `unchanged`"
	default:
		a.Outcome = record.OutcomePassed
	}
	return nil
}

// verify runs the pre-commit hook and then the gates, until a round leaves the tree as it found
// it. The attempt's Gates are then the verdict on exactly its Tree.
func (s *session) verify(ctx context.Context, step *record.Step, a *record.Attempt) error {
	for round := 1; ; round++ {
		a.Gates = nil
		offered := a.Tree
		if err := s.preCommit(ctx, a); err != nil || a.Outcome != "" {
			return err
		}
		// A formatting hook commonly fixes the files and fails, expecting a second try.
		if a.Tree != offered && describeRed(a.Gates) != "" && round < maxRounds {
			continue
		}
		gated := a.Tree
		if err := s.gateTree(ctx, step, a); err != nil || a.Outcome != "" || a.Tree == gated {
			return err
		}
		rewritten, err := s.ws.Changes(s.ctx, gated, a.Tree)
		if err != nil {
			return err
		}
		if round == maxRounds {
			a.Gates = append(a.Gates, rewrittenResult(git.Paths(rewritten)))
			return nil
		}
		s.notice("The gates changed %s, so they run again on the result.", text.Paths(git.Paths(rewritten)))
	}
}

// rewrittenResult fails a tree that the gates will not leave alone.
func rewrittenResult(paths []string) record.GateResult {
	return record.GateResult{
		Name: "stable tree", Run: "git status", Status: record.GateFailed,
		Output: "The gates rewrite these tracked files, so the tree that they passed is not the one that would be committed: " +
			text.Paths(paths) + ". Make what they write the same each time, or stop tracking it.",
	}
}

func (s *session) journalGating(a *record.Attempt) error {
	if s.run.Journal.Gating == a.Tree {
		return nil
	}
	s.run.Journal.Gating = a.Tree
	return s.saveAttempt(a)
}

// runHook runs one of the repository's hooks as git would. A missing hook passes.
func (s *session) runHook(ctx context.Context, a *record.Attempt, name string, env []string, args ...string) (record.GateResult, error) {
	path := s.ws.Repo.Hook(name)
	if path == "" {
		return record.GateResult{Status: record.GatePassed}, nil
	}
	if relative, err := filepath.Rel(s.run.Checkout, path); err == nil && filepath.IsLocal(relative) {
		path = "./" + relative
	}
	// Unlike a gate, a hook does not get CI=true: many take that as a reason to do nothing.
	runner := gate.Runner{Root: s.run.Checkout, Scope: s.ws.Repo.Scope, Env: env}
	return s.runGate(ctx, runner, record.Gate{Name: name + " hook", Run: shellquote.Join(append([]string{path}, args...)...), HasChecked: true}, a)
}

func (s *session) preCommit(ctx context.Context, a *record.Attempt) error {
	if s.ws.Repo.Hook("pre-commit") == "" {
		return nil
	}
	if err := s.journalGating(a); err != nil {
		return err
	}
	env, staged, err := s.ws.HookIndex(s.ctx, a.Tree)
	if err != nil {
		return err
	}
	result, runErr := s.runHook(ctx, a, "pre-commit", env)
	if runErr == nil {
		a.Gates = append(a.Gates, result)
	}
	added, err := staged()
	if err != nil {
		return err
	}
	return cmp.Or(s.absorb(a, added, nil), runErr)
}

func (s *session) gateTree(ctx context.Context, step *record.Step, a *record.Attempt) error {
	if err := s.detectGates(step.Key); err != nil {
		return err
	}
	if err := s.journalGating(a); err != nil {
		return err
	}
	s.staged = true
	if err := s.ws.Stage(s.ctx, a.Tree); err != nil {
		return err
	}
	suspects, err := s.suspectedLeftovers(a)
	if err != nil {
		return err
	}
	results, runErr := s.runGates(ctx, a)
	a.Gates = append(a.Gates, results...)
	return cmp.Or(s.absorb(a, nil, s.writtenAgain(suspects)), runErr)
}

// absorb brings the attempt's tree up to date after a hook or the gates. Rewritten tracked files
// join it, and so do the new files in wanted; other new files, and those in unwanted, are leftovers.
func (s *session) absorb(a *record.Attempt, wanted, unwanted []string) error {
	s.clearLocks(a)
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil {
		return err
	}
	if !drift.None() {
		if err := s.undoDrift(a, drift); err != nil {
			return err
		}
		if a.Outcome != "" {
			_, err := s.snapshot(a)
			return err
		}
		base, baseErr := s.headTree()
		committed, err := s.ws.Changes(s.ctx, base, drift.Now.Commit)
		if err := cmp.Or(baseErr, err); err != nil {
			return err
		}
		wanted = append(wanted, git.Paths(committed)...)
	}
	tree, err := s.ws.Without(s.ctx, a.Tree, unwanted)
	if err != nil {
		return err
	}
	changes, err := s.ws.Compare(s.ctx, tree)
	if err != nil {
		return err
	}
	slices.Sort(wanted)
	joining := changes.Tracked
	changes.Added = slices.DeleteFunc(changes.Added, func(path string) bool {
		_, isWanted := slices.BinarySearch(wanted, path)
		if isWanted {
			joining = append(joining, path)
		}
		return isWanted
	})
	if err := s.discardLeftovers(a, changes, nil); err != nil {
		return err
	}
	if tree, err = s.ws.WriteTree(s.ctx, tree, joining); err != nil {
		return err
	}
	return s.keepTree(a, tree)
}
