package control

import (
	"context"
	"fmt"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// Unstarted returns the checkout's latest unfinished run of a plan that has not started, or nil.
func (st Starter) Unstarted(ctx context.Context, planName string) (*record.Run, error) {
	runs, err := st.runs(ctx, store.Filter{Plan: planName, Unstarted: true, Unfinished: true, Limit: 1})
	if len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

// Describe returns the run that a plan would have if it started now, for the queue to save. It takes
// the place of earlier, unless that is nil. The error is a FinishedError if it would have nothing to do.
func (st Starter) Describe(
	ctx context.Context, pp PlanProgress, options StartOptions, earlier *record.Run,
) (*record.Run, error) {
	head, err := st.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if err := st.identifyClone(); err != nil {
		return nil, err
	}
	options.queued = earlier
	draft, start, err := st.draft(ctx, pp.Name, head, options)
	if err != nil {
		return nil, err
	}
	draft.Title, draft.Machine = pp.Plan.Title, st.Store.Machine
	if err := st.checkWorkRemains(ctx, draft, pp.Plan, start, options); err != nil {
		return draft, err
	}
	if doubt := pp.Plan.Doubt(pp.Name); doubt != nil {
		return nil, errkind.Invalid("%w", doubt)
	}
	return draft, nil
}

// StartQueued begins a run that the queue has saved, and works on it until it stops. Its branch and
// its steps are worked out again, since the checkout may have changed while it waited.
func (st Starter) StartQueued(ctx context.Context, queued *record.Run, options StartOptions) error {
	options.queued = queued
	file := plan.File(st.Repo.Root, queued.Plan)
	pp, err := st.Plans().Get(ctx, file, options)
	if err != nil {
		return err
	}
	if pp.Run != nil {
		return fmt.Errorf("run %s of this plan was started while this one waited; resume that one instead", pp.Run.ID)
	}
	_, err = st.Start(ctx, file, options)
	return err
}

// warnOfQueued says so if a new run gets in the way of one that waits in the queue.
func (st Starter) warnOfQueued(ctx context.Context, r *record.Run) {
	// Saving the run reports a broken store.
	others, _ := st.runs(ctx, store.Filter{Plan: r.Plan, Unstarted: true, Unfinished: true})
	for _, other := range others {
		if other.ID == r.ID || other.Branch != r.Branch {
			continue
		}
		job, _ := st.Store.Job(ctx, other.ID)
		if job == nil || job.State != record.RunPending || job.Order.Again {
			continue
		}
		st.tell(r.ID, record.EventWarning, fmt.Sprintf("Run %s of this plan is queued, and cannot start after this one. "+
			"`gatekeeper cancel %[1]s` withdraws it, and `gatekeeper resume --at TIME` leaves the rest of this one for later.", other.ID))
	}
}
