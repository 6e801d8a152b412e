package run

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// maxRounds bounds how often the gates run again on what hooks and gates have rewritten.
const maxRounds = 4

// judgeTree gives an outcome to an attempt whose agent finished.
func (s *session) judgeTree(ctx context.Context, step *record.Step, a *record.Attempt) error {
	changed, err := s.holdsWork(step, a.Tree)
	if err != nil {
		return err
	}
	manual := a.Report.Is(record.ReportManual)
	// A manual step that changed nothing has no work to gate: it is a person's to finish.
	if changed || a.Report.Is(record.ReportUnchanged) {
		if !manual {
			if err := s.offerTick(step, a); err != nil {
				return err
			}
		}
		snapshot := a.Tree
		if err := s.verify(ctx, step, a); err != nil || a.Outcome != "" {
			return err
		}
		if a.Tree != snapshot {
			if changed, err = s.holdsWork(step, a.Tree); err != nil {
				return err
			}
		}
		if err := s.runGuards(step, a); err != nil {
			return err
		}
		if s.config.Review.Enabled && describeRed(a.Gates) == "" && (changed || a.Report.Is(record.ReportUnchanged)) {
			if err := s.review(ctx, step, a); err != nil || a.Outcome != "" {
				return err
			}
		}
	}
	a.AwaitsReview = false
	switch red := describeRed(a.Gates); {
	case red != "":
		a.Outcome, a.Reason = record.OutcomeGateFailed, red
		if a.Report.Is(record.ReportRedFirst) && s.isLast(step) {
			a.Reason += "; the last step cannot be red-first, since no other would make its tests pass"
		} else if a.Report.Is(record.ReportRedFirst) {
			a.Reason += "; red-first covers only failures that can be traced to the tests that the step adds"
		}
	case !changed && !manual && !a.Report.Is(record.ReportUnchanged):
		a.Outcome, a.Reason = record.OutcomeNoChange, "it changed nothing, and its report did not say `unchanged`"
	case s.needsApproval(step):
		a.Outcome, step.Held = record.OutcomeHeld, true
	default:
		a.Outcome = record.OutcomePassed
	}
	return nil
}

// workIn returns the paths that a step's attempts, or the user, have changed in a tree. What hooks
// and gates rewrote by themselves is not among them.
func (s *session) workIn(step *record.Step, tree string) ([]string, error) {
	changes, err := s.ws.Changes(s.ctx, step.StartTree, tree)
	attempts := s.attemptsAt(step, 0)
	var paths []string
	for _, c := range changes {
		if !s.exempt(c.Path) && !slices.ContainsFunc(attempts, func(a *record.Attempt) bool { return a.Rewrites[c.Path] == c.To.ID }) {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}

func (s *session) holdsWork(step *record.Step, tree string) (bool, error) {
	paths, err := s.workIn(step, tree)
	return len(paths) > 0, err
}

// verify runs the pre-commit hook and then the gates, until a round leaves the tree as it found
// it. The attempt's Gates are then the verdict on exactly its Tree.
func (s *session) verify(ctx context.Context, step *record.Step, a *record.Attempt) error {
	original := a.Tree
	suspects, err := s.withholdSuspects(a)
	if err != nil {
		return err
	}
	if len(suspects) > 0 {
		remade, gateErr := s.gateTree(ctx, step, a)
		if a.Outcome != "" {
			return gateErr
		}
		if err := cmp.Or(s.returnSuspects(a, original, suspects, remade), gateErr); err != nil {
			return err
		}
	}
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
		if _, err := s.gateTree(ctx, step, a); err != nil || a.Outcome != "" || a.Tree == gated {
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
		Name: "stable tree", Run: "git status", Kind: record.GateGuard, Status: record.GateFailed,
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
	runner := gate.Runner{Root: s.run.Checkout, Processes: s.ws.Repo.Scope, Env: env}
	return s.runCheck(ctx, runner, record.Gate{Name: name + " hook", Run: shellquote.Join(append([]string{path}, args...)...), HasChecked: true}, a)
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
	_, err = s.absorb(a, added)
	return cmp.Or(err, runErr)
}

// gateTree runs the gates on an attempt's tree, and returns the files that they left behind.
func (s *session) gateTree(ctx context.Context, step *record.Step, a *record.Attempt) (leftovers []string, err error) {
	if err := s.detectGates(step.Key); err != nil {
		return nil, err
	}
	if err := s.journalGating(a); err != nil {
		return nil, err
	}
	s.staged = true
	if err := s.ws.Stage(s.ctx, a.Tree, a.Ticked); err != nil {
		return nil, err
	}
	t, err := s.trialOf(step, a)
	if err != nil {
		return nil, err
	}
	gated := a.Tree
	s.gated = a
	results, runErr := s.runGates(ctx, t)
	a.Gates, a.Debt = append(a.Gates, results...), guard.Outstanding(t.debt, results)
	if leftovers, err = s.absorb(a, nil); len(leftovers) == 0 && a.Tree == gated && a.Outcome == "" {
		s.keepPasses(gated, t.gates, results)
	}
	return leftovers, cmp.Or(err, runErr)
}

// absorb brings the attempt's tree up to date after a hook or the gates. Rewritten tracked files
// join it, and so do the new files in wanted. Other new files are leftovers, which it returns.
func (s *session) absorb(a *record.Attempt, wanted []string) (leftovers []string, err error) {
	s.clearLocks(a)
	committed, err := s.foldLateCommits(a)
	if err != nil || a.Outcome != "" {
		return nil, err
	}
	changes, err := s.ws.Compare(s.ctx, a.Tree)
	if err != nil {
		return nil, err
	}
	joining := changes.Tracked
	changes.Added = slices.DeleteFunc(changes.Added, func(path string) bool {
		isWanted := slices.Contains(wanted, path) || slices.Contains(committed, path)
		if isWanted {
			joining = append(joining, path)
		}
		return isWanted
	})
	leftovers = slices.Clone(changes.Added)
	if err := s.discardLeftovers(a, changes, nil); err != nil || len(joining) == 0 {
		return leftovers, err
	}
	tree, err := s.ws.WriteTree(s.ctx, a.Tree, joining)
	if err != nil {
		return nil, err
	}
	return leftovers, cmp.Or(s.noteRewrites(a, tree), s.keepTree(a, tree))
}

// foldLateCommits deals with what was done to the branch while hooks or gates ran, and returns the
// paths that its commits changed.
func (s *session) foldLateCommits(a *record.Attempt) ([]string, error) {
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil || drift.None() {
		return nil, err
	}
	if err := s.undoDrift(a, drift); err != nil {
		return nil, err
	}
	if a.Outcome != "" {
		_, err := s.snapshot(a)
		return nil, err
	}
	base, baseErr := s.headTree()
	committed, err := s.ws.Changes(s.ctx, base, drift.Now.Commit)
	return git.Paths(committed), cmp.Or(baseErr, err)
}

// noteRewrites records the files that differ in tree although the step's work had not touched them.
func (s *session) noteRewrites(a *record.Attempt, tree string) error {
	work, workErr := s.workIn(s.stepByKey(a.StepKey), a.Tree)
	rewritten, err := s.ws.Changes(s.ctx, a.Tree, tree)
	for _, c := range rewritten {
		if !slices.Contains(work, c.Path) {
			if a.Rewrites == nil {
				a.Rewrites = map[string]string{}
			}
			a.Rewrites[c.Path] = c.To.ID
		}
	}
	return cmp.Or(workErr, err)
}
