package control

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// CleanOptions say how much to remove.
type CleanOptions struct {
	// LogAge is how long a finished run's logs are kept.
	LogAge time.Duration
	// Force also removes what may be the only copy of some work. Live runs and unmerged commits are never touched.
	Force  bool
	DryRun bool
}

// Cleaned is one thing that Clean looked at.
type Cleaned struct {
	// Kind is "logs", "snapshot", "workspace", "caches", "branch" or "worktree", and Name a path or a ref.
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
	// live has the ids of the runs that a process is working on.
	live map[string]bool
}

// Clean removes old logs, finished steps' snapshots, idle workspaces and merged branches.
func (p *Project) Clean(ctx context.Context, options CleanOptions) ([]Cleaned, error) {
	c := &cleaner{Project: p, CleanOptions: options, report: []Cleaned{}}
	if err := c.sharedLogs(ctx); err != nil || p.Repo == nil {
		return c.report, err
	}
	err := c.checkout(ctx)
	return c.report, err
}

func (c *cleaner) checkout(ctx context.Context) error {
	// Before the runs, so that no ref is taken for that of a run which the store does not know.
	refs, err := c.Repo.Refs(ctx, branch.RefPrefix)
	if err != nil {
		return err
	}
	runs, err := c.runs(ctx, store.Filter{Started: true})
	if err != nil {
		return err
	}
	c.live = liveRuns(c.Repo)
	if err := c.snapshots(ctx, runs, refs); err != nil {
		return err
	}
	for _, r := range runs {
		if c.live[r.ID] {
			continue
		}
		if err := c.logs(r); err != nil {
			return err
		}
	}
	if err := c.workspaces(ctx, runs); err != nil {
		return err
	}
	return c.branches(ctx, runs)
}

// decide reports a thing, and whether it is to go now: there is no reason to keep it, or there is force.
func (c *cleaner) decide(kind, name, reason string) bool {
	if reason != "" && !c.Force {
		c.keep(kind, name, reason)
		return false
	}
	c.report = append(c.report, Cleaned{Kind: kind, Name: name, Removed: true})
	return !c.DryRun
}

func (c *cleaner) keep(kind, name, reason string) {
	c.report = append(c.report, Cleaned{Kind: kind, Name: name, Reason: reason})
}

func (c *cleaner) remove(kind, name, reason string, removal func() error) error {
	if !c.decide(kind, name, reason) {
		return nil
	}
	if err := removal(); err != nil {
		c.report = c.report[:len(c.report)-1]
		return fmt.Errorf("remove %s: %w", name, err)
	}
	return nil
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
	slices.Sort(copied)
	for _, r := range runs {
		if !r.State.Finished() || time.Since(r.UpdatedAt) < c.LogAge {
			continue
		}
		if _, found := slices.BinarySearch(copied, r.ID); found {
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
