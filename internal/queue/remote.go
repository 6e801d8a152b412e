package queue

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

func (o Orders) startRemote(ctx context.Context, ref PlanRef, order record.Order) (*record.Job, error) {
	r, err := o.describeRemote(ctx, ref, order)
	if err != nil {
		return nil, err
	}
	unfinished, err := o.unfinishedOnBranch(ctx, r, order)
	if err != nil {
		return nil, err
	}
	if unfinished != nil {
		return o.resume(ctx, unfinished, order)
	}
	return o.add(ctx, r, nil, order, nil)
}

// describeRemote describes a new run that a worker will make a clone for.
func (o Orders) describeRemote(ctx context.Context, ref PlanRef, order record.Order) (*record.Run, error) {
	if order.Merge || order.Worktree {
		return nil, errkind.Invalid("a run of a remote repository has a clone of its own and stays on its branch; leave out --merge and --worktree, or use --pr")
	}
	address, err := o.RemoteURL(ctx, ref.Remote)
	if err != nil {
		return nil, err
	}
	name, err := o.remotePlanName(ref.Plan)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{order.Branch, order.Base} {
		if name == "" {
			continue
		}
		if err := branch.CheckName(ctx, &git.Repo{Root: "/"}, name); err != nil {
			return nil, errkind.Invalid("%w", err)
		}
	}
	// Every clone of a remote has the same id, so that its runs learn from one another.
	clone := "remote-" + store.RepositoryID(address)
	r := &record.Run{Remote: &record.Remote{URL: address}, Clone: clone, Plan: name, Title: name}
	nameRun(r, order)
	return r, nil
}

// remotePlanName returns a plan's path within a remote. Only a worker can tell whether it is there.
func (o Orders) remotePlanName(given string) (string, error) {
	name := path.Clean(given)
	if o.Repo != nil {
		if here := o.PlanName(given); control.Exists(plan.File(o.Repo.Root, here)) {
			name = here
		}
	}
	if !filepath.IsLocal(name) || !plan.MayBePlan(name) {
		return "", errkind.Invalid("%q cannot be a plan in a remote repository; give a markdown file's path from its root, such as docs/plans/search.md", given)
	}
	return name, nil
}

// unfinishedOnBranch returns the run, if any, that has yet to finish a new run's plan on its branch.
// A second one would commit the same steps again.
func (o Orders) unfinishedOnBranch(ctx context.Context, r *record.Run, order record.Order) (*record.Run, error) {
	if order.Branch == "" || order.Again {
		return nil, nil
	}
	others, err := o.Store.Runs(ctx, store.Filter{Clone: r.Clone, Plan: r.Plan, Unfinished: true})
	var queued *record.Run
	for _, other := range others {
		switch {
		case other.Branch != r.Branch:
		case other.HasStarted():
			return other, nil
		// One that could not start may have been given a wrong base, which only a new run can put right.
		case queued == nil && other.State != record.RunFailed:
			queued = other
		}
	}
	return queued, err
}

// nameRun gives a new run its id, and in a remote its branch.
func nameRun(r *record.Run, order record.Order) {
	r.ID = control.NewRunID()
	if r.Remote != nil {
		r.Branch = cmp.Or(order.Branch, control.BranchFor(r.Plan)+"-"+r.ID)
	}
}

// remoteLane stands for a checkout in a remote run's job, so that the runs of one branch take turns.
func remoteLane(r *record.Run) string { return r.Remote.URL + "#" + r.Branch }
