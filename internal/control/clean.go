package control

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/git"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// CleanOptions say how much to remove.
type CleanOptions struct {
	// LogAge is how long a finished run's logs are kept.
	LogAge time.Duration
	// Force also removes what may be the only copy of some work. Live runs are never touched.
	Force  bool
	DryRun bool
}

// Cleaned is one thing that Clean looked at.
type Cleaned struct {
	// Kind is "logs", "snapshot" or "worktree", and Name a path or a ref.
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Removed bool   `json:"removed"`
	// Reason says why it was kept.
	Reason string `json:"reason,omitempty"`
}

type cleaner struct {
	*Project
	CleanOptions
	report []Cleaned
}

// Clean removes old logs, finished steps' snapshots and merged worktrees.
func (p *Project) Clean(ctx context.Context, options CleanOptions) ([]Cleaned, error) {
	c := &cleaner{Project: p, CleanOptions: options, report: []Cleaned{}}
	if err := c.sharedLogs(ctx); err != nil || p.Repo == nil {
		return c.report, err
	}
	runs, err := p.runs(ctx, store.Filter{Started: true})
	if err != nil {
		return nil, err
	}
	refs, err := p.Repo.Refs(ctx, workspace.RefPrefix)
	if err != nil {
		return nil, err
	}
	refsByRun := map[string][]string{}
	for _, ref := range refs {
		id, _, _ := strings.Cut(strings.TrimPrefix(ref, workspace.RefPrefix), "/")
		refsByRun[id] = append(refsByRun[id], ref)
	}
	seenWorktrees := map[string]bool{p.Repo.Root: true}
	for _, r := range runs {
		own := refsByRun[r.ID]
		delete(refsByRun, r.ID)
		firstSight := !seenWorktrees[r.Checkout] // Only a worktree's latest run speaks for it.
		seenWorktrees[r.Checkout] = true
		if r.State.Active() && p.IsLive(ctx, r) {
			continue
		}
		if err := c.snapshots(ctx, r, own); err != nil {
			return c.report, err
		}
		if err := c.logs(r); err != nil {
			return c.report, err
		}
		if firstSight {
			if err := c.worktree(ctx, r); err != nil {
				return c.report, err
			}
		}
	}
	return c.report, c.strangers(ctx, refsByRun)
}

// remove does the removal unless there is a reason to keep the thing and no force.
func (c *cleaner) remove(kind, name, reason string, removal func() error) error {
	if reason != "" && !c.Force {
		c.report = append(c.report, Cleaned{Kind: kind, Name: name, Reason: reason})
		return nil
	}
	if !c.DryRun {
		if err := removal(); err != nil {
			return fmt.Errorf("remove %s: %w", name, err)
		}
	}
	c.report = append(c.report, Cleaned{Kind: kind, Name: name, Removed: true})
	return nil
}

func (c *cleaner) removeRef(ctx context.Context, ref, reason string) error {
	return c.remove("snapshot", ref, reason, func() error {
		_, err := c.Repo.Run(ctx, "update-ref", "-d", ref)
		return err
	})
}

func (c *cleaner) logs(r *record.Run) error {
	dir := c.Home.LogDir(r.ID)
	if _, err := os.Stat(dir); err != nil {
		return nil //nolint:nilerr // They are gone already.
	}
	reason := ""
	if !r.State.Finished() {
		reason = "its run is unfinished"
	} else if time.Since(r.UpdatedAt) < c.LogAge {
		reason = "its run is recent"
	}
	return c.remove("logs", dir, reason, func() error { return os.RemoveAll(dir) })
}

// sharedLogs removes the store's copies of old runs' logs, and the logs that a worker here has of
// such runs. They are the whole team's, so no force reaches any others.
func (c *cleaner) sharedLogs(ctx context.Context) error {
	copied, err := c.Store.RunsWithFiles(ctx)
	if err != nil {
		return err
	}
	runs, err := c.Store.Runs(ctx, store.Filter{})
	if err != nil {
		return err
	}
	for _, r := range runs {
		if !r.State.Finished() || time.Since(r.UpdatedAt) < c.LogAge {
			continue
		}
		if slices.Contains(copied, r.ID) {
			removal := func() error { return c.Store.RemoveAttemptFiles(ctx, r.ID) }
			if err := c.remove("logs", "of run "+r.ID+" in the store", "", removal); err != nil {
				return err
			}
		}
		if r.Remote != nil {
			if err := c.logs(r); err != nil {
				return err
			}
		}
	}
	return nil
}

var stepOfRef = regexp.MustCompile(`/step-(\d+)/`)

func (c *cleaner) snapshots(ctx context.Context, r *record.Run, refs []string) error {
	if len(refs) == 0 {
		return nil
	}
	steps, err := c.Store.Steps(ctx, r.ID)
	if err != nil {
		return err
	}
	landed, err := c.landedSteps(ctx, r)
	if err != nil {
		return err
	}
	for _, ref := range refs {
		finished := r.State == record.RunCompleted
		if m := stepOfRef.FindStringSubmatch(ref); m != nil {
			finished = slices.ContainsFunc(steps, func(s *record.Step) bool {
				return strconv.Itoa(s.Key) == m[1] && s.State == record.StepCompleted && landed[s.ID]
			})
		}
		reason := ""
		switch name := path.Base(ref); {
		case !finished:
			reason = "its step is not committed on any branch"
		case !strings.HasPrefix(name, "attempt-") && !strings.HasPrefix(name, "by-hand-") && !strings.HasPrefix(name, "leftovers"):
			reason = "it may hold work that is in no commit"
		}
		if err := c.removeRef(ctx, ref, reason); err != nil {
			return err
		}
	}
	return nil
}

// landedSteps returns the ids of the steps whose commits by a run are still in some branch.
func (c *cleaner) landedSteps(ctx context.Context, r *record.Run) (map[string]bool, error) {
	history, err := progress.Read(ctx, c.Repo, "--branches")
	return history.CommittedBy(r.ID), err
}

// strangers are the refs of runs that this checkout's store does not list. They are the user's to
// remove, unless the store knows them as another checkout's.
func (c *cleaner) strangers(ctx context.Context, refsByRun map[string][]string) error {
	for _, id := range slices.Sorted(maps.Keys(refsByRun)) {
		others, err := c.Store.Runs(ctx, store.Filter{IDPrefix: id, Clone: c.clone, Limit: 1})
		if err != nil {
			return err
		}
		if owner, held := workspace.Holder(c.Repo); len(others) > 0 || held && owner.RunID == id {
			continue
		}
		reason := "the store has no record of its run"
		if id == byHand {
			reason = "it is not a run's, and may hold a file that you made while the gates ran"
		}
		for _, ref := range refsByRun[id] {
			if err := c.removeRef(ctx, ref, reason); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cleaner) worktree(ctx context.Context, r *record.Run) error {
	repo, err := git.Open(ctx, r.Checkout)
	if err != nil || repo.Root != r.Checkout {
		return nil //nolint:nilerr // It is gone already.
	}
	if _, held := workspace.Holder(repo); held {
		return nil
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return err
	}
	target := "HEAD"
	if tip, _ := c.Repo.Resolve(ctx, git.BranchRef(r.Delivery.Target)); tip != "" {
		target = tip
	}
	merged, err := c.Repo.Contains(ctx, target, head.Commit)
	if err != nil {
		return err
	}
	dirty, err := c.unsavedFiles(ctx, repo, r)
	if err != nil {
		return err
	}
	reason := ""
	switch {
	case !r.State.Finished():
		reason = "its run is unfinished"
	case !merged:
		reason = "its branch " + r.Branch + " is not merged"
	case len(dirty) > 0:
		reason = "it has uncommitted changes: " + text.Paths(dirty)
	}
	return c.remove("worktree", r.Checkout, reason, func() error {
		if _, err := c.Repo.Run(ctx, "worktree", "remove", "--force", r.Checkout); err != nil || !merged || !r.State.Finished() || head.Branch != r.Branch {
			return err
		}
		return c.Repo.SwapRef(ctx, head.Ref(), head.Commit, "", "gatekeeper: clean")
	})
}

// unsavedFiles lists a worktree's uncommitted changes, less the files that its run put there.
func (c *cleaner) unsavedFiles(ctx context.Context, repo *git.Repo, r *record.Run) ([]string, error) {
	status, err := repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	staged, err := repo.Staged(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	documents, err := c.Store.Documents(ctx, r.ID)
	setUp := run.IgnoredBy(documents)
	untracked := slices.DeleteFunc(status.Untracked, func(file string) bool { return slices.Contains(setUp, file) })
	return slices.Concat(status.Changed, git.Paths(staged), untracked, status.Nested), err
}
