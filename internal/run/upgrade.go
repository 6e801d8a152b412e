package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// A run from before workspaces has its partial work in the checkout, or in a linked worktree. Upgrading
// keeps that under a ref, and then takes it out of there.

type upgrader struct {
	*session
	// checkout is nil if it is gone, or on another branch.
	checkout *git.Repo
	head     git.CommitID
	// ignored are the files that the run kept out of its snapshots.
	ignored []string
}

func upgrade(s *session) error {
	run := s.run()
	u := upgrader{session: s, ignored: IgnoredBy(s.documents)}
	if repo, err := git.Open(s.ctx, cmp.Or(run.LinkedWorktree, run.Origin)); err == nil {
		repo.Scope = s.lock.Scope
		if head, err := repo.Head(s.ctx); err == nil && head.Branch == run.Branch && len(repo.Operations()) == 0 {
			u.checkout, u.head = repo, head.Commit
		}
	}
	if err := u.distrustAttempts(); err != nil {
		return err
	}
	upgraded := policy.Upgraded{Work: map[int]record.Work{}}
	var inCheckout *record.Step
	for _, step := range s.state().Steps {
		work, err := u.workOf(step, inCheckout == nil)
		if err != nil {
			return err
		}
		if work == nil {
			continue
		}
		upgraded.Work[step.Key] = *work
		if inCheckout == nil && u.isInCheckout(step) {
			inCheckout = step
		}
	}
	if err := s.record(upgraded); err != nil || inCheckout == nil {
		return err
	}
	return u.moveOut(inCheckout, upgraded.Work[inCheckout.Key])
}

// IgnoredBy returns the files that a run from before workspaces kept out of its snapshots, given its documents.
func IgnoredBy(documents map[string]string) []string {
	var paths []string
	for line := range strings.Lines(documents["ignored"]) {
		if path, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// distrustAttempts keeps what its agents did to the plan from being taken for the user's doing.
func (u upgrader) distrustAttempts() error {
	if seen := meaning(frozenPlan, u.documents[frozenPlan+".seen"]); seen != meaning(frozenPlan, u.inputs.texts[frozenPlan]) {
		u.journal.SuspectEdit(u.inputs.path(frozenPlan), seen)
	}
	state := u.state()
	if len(state.Attempts) == 0 || u.checkout == nil {
		return nil
	}
	last := state.Attempts[len(state.Attempts)-1]
	unjudged := last.Open()
	if n := len(last.Commits); n > 0 {
		landed, err := u.checkout.Contains(u.ctx, u.head, last.Commits[n-1])
		if err != nil {
			return err
		}
		unjudged = !landed
	}
	if unjudged && !state.Run.Worktree {
		u.planFile.takeBackTicks()
		u.planFile.updateCheckpoint("")
	}
	return nil
}

func (u upgrader) isInCheckout(step *record.Step) bool {
	return u.checkout != nil && !step.Settled() && u.run().Upgrade != nil && u.run().Upgrade.Steps[step.Key] != ""
}

// workOf returns nil for a step that has no work. Only one step's can be in the checkout.
func (u upgrader) workOf(step *record.Step, mayBeInCheckout bool) (*record.Work, error) {
	if step.Settled() {
		return nil, nil
	}
	if mayBeInCheckout && u.isInCheckout(step) {
		return u.workInCheckout(step)
	}
	ref := step.SetAside
	if last := u.lastKept(step); ref == "" && last != nil && u.run().Upgrade.Steps[step.Key] != "" {
		ref = last.Snapshot
	}
	commit, err := u.line.Repo.Tip(u.ctx, ref)
	if ref == "" || commit == "" {
		return nil, err
	}
	work := &record.Work{Ref: ref}
	if work.Base, err = u.line.Repo.Parent(u.ctx, commit); err != nil {
		return nil, err
	}
	if work.Start, err = u.line.Tree(u.ctx, work.Base); err != nil {
		return nil, err
	}
	work.Tree, err = u.line.Tree(u.ctx, commit)
	return work, err
}

func (u upgrader) lastKept(step *record.Step) *record.Attempt {
	for _, a := range slices.Backward(u.state().AttemptsAt(step)) {
		if a.Snapshot != "" {
			return a
		}
	}
	return nil
}

// workInCheckout takes the files that the step's attempts changed, as they now are. Other changes in the
// user's own checkout are theirs, unless an attempt died there before its files were known.
func (u upgrader) workInCheckout(step *record.Step) (*record.Work, error) {
	run := u.run()
	work := &record.Work{Base: u.head, Start: run.Upgrade.Steps[step.Key], MovedPlan: run.Upgrade.MovedPlan}
	base, err := u.line.Tree(u.ctx, u.head)
	if err != nil {
		return nil, err
	}
	touched, err := u.touched(step, work.Start)
	if err != nil {
		return nil, err
	}
	everything := run.IsApart() || u.state().OpenAttempt() != nil
	work.Tree, err = u.line.Snapshot(u.ctx, u.checkout, base, func(path string) bool {
		if work.MovedPlan != "" && (path == run.Plan || path == work.MovedPlan) {
			return true
		}
		wasIgnored := slices.ContainsFunc(u.ignored, func(name string) bool {
			return name == path || strings.HasSuffix(name, "/") && strings.HasPrefix(path, name)
		})
		return (everything || touched[path]) && !Exempt(run.Plan, path) && !isOwnFolder(u.session, path) && !wasIgnored
	})
	if err != nil {
		return nil, err
	}
	if work.OnBranch, err = holdsWork(u.session, step, work.Start, base, onBranch); err != nil {
		return nil, err
	}
	if !work.OnBranch {
		work.Start = base
	}
	if work.Tree != base {
		work.Ref, err = u.line.Keep(u.ctx, u.refName(u.state().LastAttempt(step), "before"), work.Tree, work.Base)
	}
	return work, err
}

// touched returns the paths that a step has from its attempts, or from those at the step that it replaced.
func (u upgrader) touched(step *record.Step, start git.Tree) (map[string]bool, error) {
	paths := map[string]bool{}
	for _, a := range u.state().Attempts {
		if a.Snapshot == "" || a.StepKey != step.Key && !slices.Contains(step.Forebears, a.StepKey) {
			continue
		}
		if kept, _ := u.line.Repo.Tip(u.ctx, a.Snapshot); kept == "" {
			continue
		}
		changes, err := u.line.Repo.Changes(u.ctx, start, a.Tree)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			paths[c.Path] = true
		}
	}
	return paths, nil
}

// moveOut notes any fix that the user made by hand, and returns the step's files in the checkout to the last commit.
func (u upgrader) moveOut(step *record.Step, work record.Work) error {
	if err := u.noteFix(step, work); err != nil {
		return err
	}
	if err := u.journal.Save(); err != nil || work.Ref == "" {
		return err
	}
	base, err := u.line.Tree(u.ctx, work.Base)
	if err != nil {
		return err
	}
	staged, err := u.checkout.WriteTree(u.ctx)
	if err != nil {
		return err
	}
	if staged != base && staged != work.Tree {
		if _, err := u.line.Keep(u.ctx, u.refName(nil, "staged"), staged, work.Base); err != nil {
			return err
		}
	}
	changes, err := u.line.Changes(u.ctx, base, work.Tree)
	if err != nil {
		return err
	}
	u.notice("Runs now work in a workspace. Step %d's changes move there from %s, and are kept as %s: %s.",
		step.Position, u.checkout.Root, work.Ref, text.Paths(git.Paths(changes)))
	return u.line.Reclaim(u.ctx, u.checkout, base, work.Tree)
}

func (u upgrader) noteFix(step *record.Step, work record.Work) error {
	last := u.state().LastAttempt(step)
	if last == nil || last.Open() || last.Tree == "" || step.Restored > 0 {
		return nil
	}
	changes, err := u.line.Repo.Changes(u.ctx, last.Tree, work.Tree)
	name := u.run().Plan
	if err != nil || !slices.ContainsFunc(changes, func(c git.Change) bool { return !Exempt(name, c.Path) }) {
		return nil //nolint:nilerr // With its snapshot gone, nothing shows that the user has changed anything.
	}
	holds, err := holdsWork(u.session, step, work.Start, work.Tree, inWorkspace)
	if err != nil {
		return err
	}
	return u.record(policy.Edited{Step: step.Key, Work: work, HoldsWork: holds})
}
