package control

import (
	"context"
	"slices"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// workspaces removes those that no process is using, and their caches once no run has used them for a while.
func (c *cleaner) workspaces(ctx context.Context, runs []*record.Run) error {
	pool, err := workspace.NewPool(c.Home.DataDir, c.Repo)
	if err != nil {
		return err
	}
	err = pool.EachIdle(ctx, func(idle workspace.Idle) error {
		finished := slices.ContainsFunc(runs, func(r *record.Run) bool { return r.ID == idle.RunID && r.State.Finished() })
		reason := ""
		switch {
		case c.live[idle.RunID]:
			return nil
		case idle.RunID != "" && !finished:
			reason = "its run is unfinished"
		case len(idle.Unkept) > 0:
			reason = "it has changes that no ref keeps: " + text.Paths(idle.Unkept)
		}
		return c.remove("workspace", idle.Root, reason, idle.Remove)
	})
	if err != nil {
		return err
	}
	return pool.IfCachesIdle(func(idle workspace.IdleCaches) error {
		reason := ""
		switch {
		case idle.Needed:
			reason = "an unfinished run may need them"
		case time.Since(idle.Used) < c.LogAge:
			reason = "a recent run used them"
		}
		return c.remove("caches", idle.Dir, reason, idle.Remove)
	})
}

// linkedWorktree removes the git worktree of a run from before workspaces, and reports whether that goes.
// Seen has the folders that a later run has spoken for.
func (c *cleaner) linkedWorktree(ctx context.Context, r *record.Run, merged bool, seen map[string]bool) (bool, error) {
	dir := r.LinkedWorktree
	if seen[dir] || dir == "" || dir == c.Repo.Root || !Exists(dir) {
		return false, nil
	}
	seen[dir] = true
	repo, err := git.Open(ctx, dir)
	if err != nil || repo.Root != dir {
		return false, nil //nolint:nilerr // It is no worktree any more.
	}
	unsaved, err := c.unsavedFiles(ctx, repo, r)
	if err != nil {
		return false, err
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return false, err
	}
	unpushed, err := repo.Run(ctx, "submodule", "--quiet", "foreach", "--recursive",
		"git rev-list --max-count=1 HEAD --all --not --remotes")
	reason := ""
	switch {
	case !r.State.Finished():
		reason = "its run is unfinished"
	case !merged || head.Branch != r.Branch:
		reason = "its branch " + r.Branch + " is not merged"
	case len(unsaved) > 0:
		reason = "it has uncommitted changes: " + text.Paths(unsaved)
	case unpushed != "" || err != nil:
		reason = "a submodule in it has commits that are nowhere else"
	}
	err = c.remove("worktree", dir, reason, func() error { return branch.RemoveWorktree(ctx, c.Repo, dir) })
	return reason == "" || c.Force, err
}

// unsavedFiles lists a worktree's uncommitted changes, less the files that its run put there.
func (c *cleaner) unsavedFiles(ctx context.Context, repo *git.Repo, r *record.Run) ([]string, error) {
	status, err := repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	documents, err := c.Store.Documents(ctx, r.ID)
	setUp := run.IgnoredBy(documents)
	untracked := slices.DeleteFunc(status.Untracked, func(file string) bool { return slices.Contains(setUp, file) })
	return slices.Concat(status.Changed, status.Staged, untracked, status.Nested, status.DirtySubmodules), err
}
