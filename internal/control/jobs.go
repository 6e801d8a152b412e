package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// OrderStart saves a job that runs a plan, or continues its unfinished run. A plan that is already
// in the queue keeps the job that it has.
func (g *Registry) OrderStart(ctx context.Context, repositoryID, planPath string, order record.Order) (*record.Job, error) {
	g.queueing.Lock()
	defer g.queueing.Unlock()
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	name, err := p.confinePlan(planPath)
	if err != nil {
		return nil, err
	}
	options := startOptions(order)
	// Jobs are read before runs, so that one that starts meanwhile is found among one or the other.
	unstarted, err := p.unstartedJobs(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(unstarted, func(j *record.Job) bool { return j.Plan == name }); i >= 0 {
		if unstarted[i].State.Active() {
			return unstarted[i], nil
		}
		options.runID = unstarted[i].RunID
	}
	preview, err := p.Preview(ctx, plan.File(p.Repo.Root, name), options)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if preview.Run != nil {
		return p.orderResume(ctx, preview.Run, order)
	}
	job, err := p.draftJob(ctx, preview.PlanProgress, options)
	if err != nil {
		return nil, err
	}
	return p.addJob(ctx, job, order)
}

func startOptions(order record.Order) StartOptions {
	return StartOptions{Launch: run.Launch{Options: order.Options, Reload: order.Reload}, Again: order.Again, Worktree: order.Worktree}
}

func (p *Project) draftJob(ctx context.Context, pp PlanProgress, options StartOptions) (*record.Job, error) {
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if p.clone, err = workspace.CloneID(p.Repo, true); err != nil {
		return nil, err
	}
	draft, start, err := p.draft(ctx, pp.Name, head, options)
	if err != nil {
		return nil, err
	}
	job := jobFor(draft)
	job.Title, job.Steps = pp.Plan.Title, pp.Steps
	return job, p.checkWorkRemains(ctx, draft, pp.Plan, start, options)
}

func jobFor(r *record.Run) *record.Job {
	return &record.Job{RunID: r.ID, Origin: r.Origin, Checkout: r.Checkout, Clone: r.Clone, Plan: r.Plan, Title: r.Title, Branch: r.Branch}
}

func (p *Project) addJob(ctx context.Context, job *record.Job, order record.Order) (*record.Job, error) {
	job.Ticket, job.State, job.Refusal, job.Order, job.QueuedAt = rand.Text(), record.RunPending, nil, order, time.Now()
	return job, p.Store.AddJob(ctx, job)
}

// OrderResume saves a job that continues a stopped run.
func (g *Registry) OrderResume(ctx context.Context, runID string, order record.Order) (*record.Job, error) {
	g.queueing.Lock()
	defer g.queueing.Unlock()
	r, job, err := g.find(ctx, runID)
	if err != nil {
		return nil, err
	}
	p, err := g.projectOf(ctx, r.Origin, r.Clone)
	switch {
	case err != nil:
		return nil, err
	case r.State.Finished():
		return nil, fmt.Errorf("run %s is already %s; execute its plan to start a new one", r.ID, r.State)
	case r.Revision > 0:
		return p.orderResume(ctx, r, order)
	case job.State.Active():
		return job, nil
	}
	job.Order.Reload = order.Reload
	return p.addJob(ctx, job, job.Order)
}

func (p *Project) orderResume(ctx context.Context, r *record.Run, order record.Order) (*record.Job, error) {
	job, err := p.Store.Job(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if job != nil && job.State.Active() {
		if isOwed(job, r) {
			return job, nil
		}
		// The run has stopped, and its worker is only tidying up.
		if err := p.Store.RemoveJob(ctx, job); err != nil {
			return nil, err
		}
	}
	if r.State.Active() && p.isLive(ctx, r) {
		return nil, fmt.Errorf("run %s of %s is already running; watch it, or pause it first", r.ID, r.Plan)
	}
	return p.addJob(ctx, jobFor(r), order)
}

// isOwed reports whether a job still has its run to see through: it has not begun, or the run has
// stopped for no reason but that its process did.
func isOwed(job *record.Job, r *record.Run) bool {
	switch {
	case job == nil || !job.State.Active() || r.State.Finished():
		return false
	case job.State == record.RunPending, job.Revision == r.Revision, r.Stop == nil:
		return true
	}
	return r.Stop.Cause == record.CauseCrashed || r.Stop.Cause == record.CauseInterrupted
}

// showQueued makes a stopped run that the queue will take up read as pending.
func showQueued(r *record.Run, job *record.Job) {
	if !r.State.Active() && isOwed(job, r) {
		r.State, r.Stop, r.UpdatedAt = record.RunPending, nil, time.Now()
	}
}

// standingOfJob describes a run that does not exist yet.
func standingOfJob(job *record.Job) Standing {
	r := &record.Run{
		ID: job.RunID, Origin: job.Origin, Checkout: job.Checkout, Clone: job.Clone, Branch: job.Branch, Plan: job.Plan, Title: job.Title,
		State: record.RunPending, CreatedAt: job.QueuedAt, UpdatedAt: time.Now(),
	}
	if !job.State.Active() {
		r.State, r.Stop, r.UpdatedAt = job.State, stopOfJob(job), job.QueuedAt
	}
	return Standing{Run: r, Steps: job.Steps}
}

func stopOfJob(job *record.Job) *record.Stop {
	if job.State != record.RunFailed {
		return &record.Stop{Cause: record.CauseRequested, Reason: string(job.State) + " on request, before it started"}
	}
	stop := *job.Refusal
	stop.Reason = "it could not start: " + stop.Reason
	return &stop
}

// unstartedJobs returns the checkout's jobs that may yet become runs, newest first.
func (p *Project) unstartedJobs(ctx context.Context) ([]*record.Job, error) {
	jobs, err := p.Store.UnstartedJobs(ctx, p.Repo.Root)
	return slices.DeleteFunc(jobs, func(j *record.Job) bool { return j.Clone != p.clone || j.State == record.RunCancelled }), err
}

// findUnstarted returns the job of a run that does not exist yet: the one with the given id, or
// with none the next in the queue, if no run is ahead of it.
func (p *Project) findUnstarted(ctx context.Context, id string) *record.Job {
	jobs, _ := p.Store.UnstartedJobs(ctx, p.Repo.Root) // The search for a run that follows reports a broken store.
	for _, job := range slices.Backward(jobs) {
		if job.Clone != p.clone {
			continue
		}
		if id == job.RunID {
			return job
		}
		if id == "" && job.State.Active() {
			unfinished, _ := p.runs(ctx, store.Filter{Unfinished: true, Limit: 1})
			if len(unfinished) == 0 {
				return job
			}
		}
	}
	return nil
}

// withdrawals are the requests that take a run out of the queue, and what each makes of its job.
var withdrawals = map[record.RequestKind]record.RunState{
	record.RequestPause: record.RunPaused, record.RequestPauseAfterStep: record.RunPaused, record.RequestCancel: record.RunCancelled,
}

func errNotStarted(id string) error {
	return fmt.Errorf("run %s has not started, so it can only be paused or cancelled", id)
}

// steerUnstarted also reports whether the run began meanwhile, and so has still to be asked itself.
func (p *Project) steerUnstarted(ctx context.Context, job *record.Job, kind record.RequestKind) (steered Steered, begun bool, err error) {
	state, withdraws := withdrawals[kind]
	switch {
	case job.State == record.RunCancelled:
		return Steered{}, false, fmt.Errorf("run %s is already cancelled", job.RunID)
	case !withdraws:
		return Steered{}, false, errNotStarted(job.RunID)
	}
	job.State = state
	if err := p.Store.WithdrawJob(ctx, job); err != nil {
		return Steered{}, false, err
	}
	if _, err := p.Store.Run(ctx, job.RunID); !errors.Is(err, store.ErrNoRun) {
		return Steered{}, err == nil, err
	}
	return Steered{Standing: standingOfJob(job)}, false, nil
}

// withdraw keeps the queue from taking up a run that a person is stopping.
func (p *Project) withdraw(ctx context.Context, r *record.Run, kind record.RequestKind) error {
	state, withdraws := withdrawals[kind]
	if !withdraws || kind == record.RequestPauseAfterStep && p.isLive(ctx, r) {
		return nil
	}
	job, err := p.Store.Job(ctx, r.ID)
	if job == nil {
		return err
	}
	job.State = state
	return p.Store.WithdrawJob(ctx, job)
}
