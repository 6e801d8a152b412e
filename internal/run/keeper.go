package run

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gatekeeper/internal/attempt"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// keeper turns what is in the workspace into a step's work, and keeps all of it under refs.
type keeper struct{ *session }

// take keeps what an attempt left of some work. If the attempt has damaged the workspace's history, its
// files are no step's work: the step starts afresh, and rejection says why.
func (k keeper) take(
	a *record.Attempt, before record.Work, left attempt.Left,
) (taken policy.Left, rejection string, err error) {
	work := before
	work.Tree = left.Tree
	if err := k.followPlan(&work, &left.Changes); err != nil {
		return taken, "", err
	}
	if err := k.keepExempt(a, before.Base, left.Changes, "during an attempt"); err != nil {
		return taken, "", err
	}
	k.warnOfIgnored(left.Changes)
	if err := k.desk.ws.NoteStrays(left.Changes.Ignored); err != nil {
		return taken, "", err
	}
	if work.Tree != before.Tree {
		work.Conflicts, work.Incomplete = nil, false
	}
	// Whatever the outcome, the change's secrets must be known before anything more is saved.
	base, err := k.line.Tree(k.ctx, work.Base)
	if err != nil {
		return taken, "", err
	}
	if _, err := k.desk.env.Secrets(k.ctx, base, work.Tree); err != nil {
		return taken, "", err
	}
	if taken.HistoryRef, err = k.keepHistory(a, work, left.Drift); err != nil {
		return taken, "", err
	}
	if damage := left.Drift.Damage; damage != "" {
		taken.Work = record.Work{Base: work.Base, Tree: base, Start: work.Start, OnBranch: work.OnBranch}
		if merge := k.run().MergeOf(k.state().Step(a.StepKey)); merge != nil {
			taken.Work = merge.Work
		}
		return taken, fmt.Sprintf("it %s, so the step's starting files were restored; what it did is kept as %s",
			damage, taken.HistoryRef), nil
	}
	if taken.Folded = left.Drift.Commits; taken.HistoryRef != "" {
		k.notice("Folding %s made during the attempt into the step's own; the originals are kept as %s.",
			text.Count(len(taken.Folded), "commit"), taken.HistoryRef)
	}
	if work.Ref, err = k.desk.keep(k.refName(a, "attempt"), work.Base, work.Tree); err != nil {
		return taken, "", err
	}
	taken.Work = work
	taken.Files, err = k.desk.env.WorkIn(k.ctx, work.Start, work.Tree, k.state().AttemptsAt(k.state().Step(a.StepKey)))
	return taken, "", err
}

func (k keeper) warnOfIgnored(changes workspace.Changes) {
	changedRules := slices.ContainsFunc(changes.Paths(), func(path string) bool {
		return filepath.Base(path) == ".gitignore"
	})
	if changedRules && len(changes.Withheld) > 0 {
		k.journal.AddOnce(record.Warning("These were ignored when the run began, so they stay out of its commits: %s.",
			text.Paths(changes.Withheld)))
	}
}

// keepHistory keeps the commits that were made in the workspace, if there are any.
func (k keeper) keepHistory(a *record.Attempt, work record.Work, drift workspace.Drift) (git.Ref, error) {
	if drift.None() {
		return "", nil
	}
	ws := k.desk.ws
	if limit := k.inputs.config.Guards.MaxFileMB; limit > 0 && len(drift.Tips) > 0 {
		large, err := ws.Git.HasLargeFile(k.ctx, drift, work.Base, int64(limit*(1<<20)))
		if err != nil {
			return "", err
		}
		if large {
			k.warn("The commits that were made in the workspace add a file over guards.max_file_mb, so only their other files are kept.")
			drift.Tips = nil
		}
	}
	if len(drift.Tips) > 0 {
		if err := k.line.ReceiveCommits(k.ctx, ws.Git.Repo, work.Base, drift.Tips); err != nil {
			return "", err
		}
	}
	name := k.refName(a, "history")
	switch {
	case drift.Damage == "" && len(drift.Tips) == 0:
		return "", nil
	case drift.Damage == "":
		return k.line.KeepHistory(k.ctx, name, work.Base, "", drift.Tips)
	}
	base, err := k.line.Tree(k.ctx, work.Base)
	if err != nil {
		return "", err
	}
	if err := k.line.Receive(k.ctx, ws.Repo, base, work.Tree); err != nil {
		return "", err
	}
	return k.line.KeepHistory(k.ctx, name, work.Base, work.Tree, drift.Tips)
}

// keepExempt keeps what was done to the workspace's copies of the plan, the config and the user's other
// exempt files. The next reset undoes it, and it never reaches the checkout.
func (k keeper) keepExempt(a *record.Attempt, base git.CommitID, changes workspace.Changes, when string) error {
	ws, name := k.desk.ws, k.run().Plan
	if hooks := ws.Git.ChangedHooks(); len(hooks) > 0 {
		k.warn("The workspace's copy of a hook was changed or removed %s, and is put back: %s.", when, text.Paths(hooks))
	}
	paths := changes.Exempt
	if file, found := workspace.ReadFile(filepath.Join(ws.Root, name)); found && slices.Contains(paths, name) &&
		meaning(frozenPlan, text.Decode(file.Content)) == meaning(frozenPlan, k.inputs.texts[frozenPlan]) {
		k.journal.AddOnce(record.Warning("Boxes were ticked in %s %s. That completes nothing, so the ticks were taken back.",
			name, when))
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == name })
	}
	if len(paths) == 0 {
		return nil
	}
	kept := ""
	if !ws.TooBulkyToKeep(paths) {
		tree, err := ws.TreeWith(k.ctx, paths)
		if err != nil {
			return err
		}
		if tree != ws.Tree() {
			ref, err := k.desk.keep(k.refName(a, "checks"), base, tree)
			if err != nil {
				return err
			}
			kept = ", and kept as " + string(ref)
		}
	}
	k.journal.AddOnce(record.Warning("The workspace's copies of these files of yours were changed %s: %s. "+
		"Only those in your checkout count, so the change is undone%s.", when, text.Paths(paths), kept))
	return nil
}

// followPlan makes a move of a committed plan part of a step's work, although the plan is exempt.
func (k keeper) followPlan(work *record.Work, changes *workspace.Changes) error {
	ws, old := k.desk.ws, k.run().Plan
	if work.MovedPlan != "" && !ws.Repo.HoldsEntry(work.MovedPlan) {
		work.MovedPlan = ""
	}
	_, uncommitted := k.desk.overlay[old]
	if uncommitted || !filepath.IsLocal(old) || work.MovedPlan != "" || ws.Repo.HoldsEntry(old) {
		return nil
	}
	written := k.inputs.plan.Written
	for _, name := range slices.Concat(changes.Added, changes.Exempt) {
		if !plan.MayBePlan(name) {
			continue
		}
		moved, err := plan.Read(filepath.Join(ws.Root, name), name)
		if err != nil || len(plan.Match(moved.IDs(), written.IDs())) != len(written.Steps) {
			continue
		}
		k.notice("The plan has moved to %s, and the run follows it.", name)
		work.MovedPlan = name
		k.desk.setRules(work)
		work.Tree, *changes, err = ws.Snapshot(k.ctx)
		return err
	}
	return nil
}

// takeEdits makes what the user has changed in the workspace, since the run left it, part of a step's work.
func (k keeper) takeEdits(left workspace.View) error {
	ws, state := k.desk.ws, k.state()
	step := state.Step(left.Step)
	work := record.Work{Base: left.Head.Commit, Tree: left.Tree, Start: left.Tree}
	var last *record.Attempt
	if step != nil && step.Work != nil {
		work, last = *step.Work, state.LastAttempt(step)
	}
	k.desk.setRules(&work)
	if err := ws.Assume(k.ctx, left); err != nil {
		return err
	}
	found, err := attempt.Collect(k.ctx, ws, left)
	if err != nil {
		return err
	}
	if err := k.keepExempt(last, work.Base, found.Changes, "while the run was stopped"); err != nil {
		return err
	}
	edited := work
	edited.Tree = found.Tree
	history, err := k.keepHistory(last, edited, found.Drift)
	switch {
	case err != nil:
		return err
	case found.Drift.Damage != "":
		k.warn("Someone %s in the workspace, so its files are not taken for the step's. They are kept as %s.",
			found.Drift.Damage, history)
		return nil
	case found.Tree == left.Tree, found.Tree == work.Tree:
		return nil
	}
	if edited.Ref, err = k.desk.keep(k.refName(last, "by-hand"), edited.Base, edited.Tree); err != nil {
		return err
	}
	paths := text.Paths(found.Changes.Paths())
	if step == nil || step.Settled() {
		k.warn("No step is open to take your changes in the workspace (%s). They are kept as %s.", paths, edited.Ref)
		return nil
	}
	k.notice("Your changes in the workspace are now part of step %d: %s.", step.Position, paths)
	holds, err := holdsWork(k.session, step, edited.Start, edited.Tree, inWorkspace)
	if err != nil {
		return err
	}
	return k.record(policy.Edited{Step: step.Key, Work: edited, HoldsWork: holds})
}

// oversized returns the files in the workspace that no snapshot has, because of their size.
func (k keeper) oversized() ([]workspace.Oversized, error) {
	if k.desk.ws.Tree() == "" {
		return nil, nil
	}
	changes, err := k.desk.ws.Look(k.ctx)
	return changes.Oversized, err
}

// takeAllowed makes those of them that the config now allows part of the current step's work.
func (k keeper) takeAllowed(refused []workspace.Oversized) error {
	ws, step := k.desk.ws, policy.Current(k.state().Steps)
	if len(refused) == 0 || step == nil || step.Work == nil {
		return nil
	}
	work := *step.Work
	k.desk.setRules(&work)
	var allowed []string
	for _, file := range refused {
		if !ws.Rules.TooLarge(file.Path, file.Size) {
			allowed = append(allowed, file.Path)
		}
	}
	if len(allowed) == 0 {
		return nil
	}
	var err error
	work.Tree, err = ws.Repo.Draft(k.ctx, work.Tree, func(index *git.Repo) error { return index.Add(k.ctx, allowed) })
	if err != nil {
		return err
	}
	if work.Ref, err = k.desk.keep(k.refName(k.state().LastAttempt(step), "attempt"), work.Base, work.Tree); err != nil {
		return err
	}
	return k.record(policy.Edited{Step: step.Key, Work: work, HoldsWork: true})
}

// merge carries a step's work over to the last commit.
func (k keeper) merge(_ context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	work, head := *step.Work, k.run().Head
	onto, err := k.line.Tree(k.ctx, head)
	if err != nil {
		return nil, err
	}
	base := work.Tree // With no changes, it needs nothing of a commit that the user may have dropped.
	if work.Ref != "" {
		if base, err = k.line.Tree(k.ctx, work.Base); err != nil {
			return nil, err
		}
	}
	merged, conflicts, err := k.line.Merge(k.ctx, base, onto, work.Tree)
	if err != nil {
		return nil, err
	}
	if work.OnBranch, err = isOnBranch(k.session, step, work, head); err != nil {
		return nil, err
	}
	if !work.OnBranch {
		work.Start = onto
	}
	if len(conflicts) > 0 {
		k.warn("Step %d's changes to %s conflict with new commits on the branch. Those commits stand, and its earlier changes are kept as %s.",
			step.Position, text.Paths(conflicts), work.Ref)
		work.Conflicts = conflicts
	} else if work.Ref != "" {
		k.notice("The branch has moved, so step %d's changes are merged with its new commits.", step.Position)
	}
	work.Base, work.Tree, work.Ref = head, merged, ""
	if merged != onto {
		if work.Ref, err = k.line.Keep(k.ctx, k.refName(k.state().LastAttempt(step), "attempt"), merged, head); err != nil {
			return nil, err
		}
	}
	return policy.Merged{Work: work, HoldsWork: work.OnBranch || merged != onto && !work.Incomplete}, nil
}

// setAside gives the work of a step that the run goes on without a ref that `clean` leaves alone.
func (k keeper) setAside(_ context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	if step.Work.Ref == "" {
		return policy.KeptAside{}, nil
	}
	ref, err := k.line.Keep(k.ctx, fmt.Sprintf("%s/step-%d/skipped", k.line.RunID, step.Key), step.Work.Tree, step.Work.Base)
	return policy.KeptAside{Ref: ref}, err
}
