package control

import (
	"context"
	"slices"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

const (
	// keptRuns is how many of a checkout's latest runs keep their logs and snapshots until `clean` is asked.
	keptRuns = 200
	// pruneBatch is how many older ones are waited for, since pruning reads the whole history.
	pruneBatch = 20
)

// prune does for the finished runs that are older than the latest few what Clean would, and also drops their
// agents' output from the store. Their records stay, and so does whatever may be the only copy of some work.
func (p *Project) prune(ctx context.Context, kept, batch int) error {
	runs, err := p.runs(ctx, store.Filter{Started: true, Offset: kept, Limit: 5 * batch})
	runs = slices.DeleteFunc(runs, func(r *record.Run) bool { return !r.State.Finished() || !Exists(p.Home.LogDir(r.ID)) })
	if err != nil || len(runs) < batch {
		return err
	}
	c := &cleaner{Project: p, live: liveRuns(p.Repo)}
	runs = slices.DeleteFunc(runs, func(r *record.Run) bool { return c.live[r.ID] })
	refs, err := p.Repo.Refs(ctx, branch.RefPrefix)
	if err != nil {
		return err
	}
	refs = slices.DeleteFunc(refs, func(ref git.NamedCommit) bool {
		id, _ := branch.SplitKept(ref.Ref)
		return !slices.ContainsFunc(runs, func(r *record.Run) bool { return r.ID == id })
	})
	if err := c.snapshots(ctx, runs, refs); err != nil {
		return err
	}
	for _, r := range runs {
		if err := p.Store.RemoveAgentOutput(ctx, r.ID); err != nil {
			return err
		}
		if err := c.logs(r); err != nil {
			return err
		}
	}
	return nil
}
