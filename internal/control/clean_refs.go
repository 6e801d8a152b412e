package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// snapshots removes the refs that hold nothing but attempts at steps which have since been committed.
func (c *cleaner) snapshots(ctx context.Context, runs []*record.Run, refs []git.NamedCommit) error {
	history, err := progress.Read(ctx, c.Repo, "--branches")
	if err != nil {
		return err
	}
	committed := history.Committed()
	known := map[string]bool{}
	for _, r := range runs {
		known[r.ID] = true
	}
	refsByRun := map[string][]git.NamedCommit{}
	for _, ref := range refs {
		id, _ := branch.SplitKept(ref.Ref)
		refsByRun[id] = append(refsByRun[id], ref)
	}
	var doomed []git.NamedCommit
	for _, id := range slices.Sorted(maps.Keys(refsByRun)) {
		if c.live[id] {
			continue
		}
		if !known[id] {
			others, err := c.Store.Runs(ctx, store.Filter{IDPrefix: id, Clone: c.clone, Limit: 1})
			if err != nil {
				return err
			}
			if len(others) > 0 { // That is another checkout's.
				continue
			}
		}
		landed, err := c.landedSteps(ctx, id, committed)
		if err != nil {
			return err
		}
		for _, ref := range refsByRun[id] {
			if c.isDoomed(ctx, ref, known[id], landed) {
				doomed = append(doomed, ref)
			}
		}
	}
	return branch.Open(c.Repo, "", new(git.Trees)).Forget(ctx, doomed)
}

// landedSteps returns the folders, such as step-2, of a run's steps whose commits are on some branch.
func (c *cleaner) landedSteps(
	ctx context.Context, runID string, committed map[progress.StepOfRun]bool,
) (map[string]bool, error) {
	steps, err := c.Store.Steps(ctx, runID)
	landed := map[string]bool{}
	for _, step := range steps {
		landed[fmt.Sprint("step-", step.Key)] = step.State == record.StepCompleted &&
			committed[progress.StepOfRun{RunID: runID, StepID: step.ID}]
	}
	return landed, err
}

func (c *cleaner) isDoomed(ctx context.Context, ref git.NamedCommit, runIsKnown bool, landed map[string]bool) bool {
	_, name := branch.SplitKept(ref.Ref)
	step, snapshot, ofStep := strings.Cut(name, "/")
	reason := ""
	switch {
	case branch.IsOwnRef(ref.Ref):
		if reaching, _ := c.Repo.Branches(ctx, "--count=1", "--contains="+string(ref.Commit)); len(reaching) == 0 {
			c.keep("snapshot", string(ref.Ref), "it has commits that are on no branch")
			return false
		}
	case !runIsKnown:
		reason = "the store has no record of its run"
	case ofStep && !landed[step]:
		reason = "its step is not committed on any branch"
	case !strings.HasPrefix(snapshot, "attempt-"):
		reason = "it may hold work that is in no commit"
	}
	return c.decide("snapshot", string(ref.Ref), reason)
}

// branches removes the merged branches of finished runs that were given --worktree.
func (c *cleaner) branches(ctx context.Context, runs []*record.Run) error {
	mergedInto := map[string]map[string]git.Branch{}
	seen := map[string]bool{}
	for _, r := range runs {
		if !r.State.Finished() {
			seen[r.Branch] = true
		}
	}
	for _, r := range runs {
		target := r.Delivery.Target
		if !r.Worktree || c.live[r.ID] {
			continue
		}
		if mergedInto[target] == nil {
			mergedInto[target] = c.mergedInto(ctx, target)
		}
		b, merged := mergedInto[target][r.Branch]
		gone, err := c.linkedWorktree(ctx, r, merged, seen)
		if err != nil {
			return err
		}
		if seen[r.Branch] || !merged || b.Checkout != "" && !gone {
			continue
		}
		seen[r.Branch] = true
		removal := func() error { return branch.Open(c.Repo, r.Branch, new(git.Trees)).Delete(ctx, b.Commit) }
		if err := c.remove("branch", r.Branch, "", removal); err != nil {
			return err
		}
	}
	return nil
}

// mergedInto returns, by name, the branches that a target contains. If that has gone, HEAD stands for it.
func (c *cleaner) mergedInto(ctx context.Context, target string) map[string]git.Branch {
	tip, _ := c.Repo.Tip(ctx, git.BranchRef(target))
	branches, _ := c.Repo.Branches(ctx, "--merged="+cmp.Or(string(tip), "HEAD")) // With no answer, all are kept.
	merged := map[string]git.Branch{}
	for _, b := range branches {
		merged[b.Branch] = b
	}
	return merged
}
