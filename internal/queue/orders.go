package queue

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// Orders puts runs into the queue. A new run is saved as pending, in one transaction with its job.
type Orders struct{ *control.Project }

// NewOrders returns those of a project, which needs no checkout for a remote repository's runs.
func NewOrders(p *control.Project) Orders { return Orders{p} }

// PlanRef is a plan to queue: in the checkout, or in the repository that Remote names.
type PlanRef struct{ Remote, Plan string }

// planIn returns what a listed repository and a path in it stand for.
func planIn(
	ctx context.Context, registry *control.Registry, repositoryID, planPath string,
) (*control.Project, PlanRef, error) {
	repository, err := registry.Repository(ctx, repositoryID)
	if err != nil || repository.Remote {
		return registry.Everywhere(), PlanRef{Remote: repository.Path, Plan: planPath}, err
	}
	p, err := registry.Project(ctx, repositoryID)
	if err != nil {
		return nil, PlanRef{}, err
	}
	file, err := p.ResolvePlan(planPath)
	return p, PlanRef{Plan: file}, err
}

// OrderOf returns the order that starts a run as the options would.
func OrderOf(o control.StartOptions) record.Order {
	return record.Order{
		Options: o.Options, Steps: o.Steps, Reload: o.Reload, Merge: o.Merge, PullRequest: o.PullRequest, Follow: o.Follow,
		Again: o.Again, Branch: o.Branch, Worktree: o.Worktree,
	}
}

func startOptions(o record.Order) control.StartOptions {
	return control.StartOptions{
		Launch: run.Launch{
			Options: o.Options, Steps: o.Steps, Reload: o.Reload, Merge: o.Merge, PullRequest: o.PullRequest, Follow: o.Follow,
		},
		Again:    o.Again,
		Branch:   o.Branch,
		Worktree: o.Worktree,
	}
}

// Start queues a run of a plan. In a checkout, or on a remote's branch that the order names, it continues
// the plan's unfinished run, and a plan that is already in the queue keeps its id.
func (o Orders) Start(ctx context.Context, ref PlanRef, order record.Order) (*record.Job, error) {
	return retryStale(func() (*record.Job, error) {
		if ref.Remote != "" {
			return o.startRemote(ctx, ref, order)
		}
		return o.startLocal(ctx, ref.Plan, order)
	})
}

// retryStale repeats an order whose run or job changed between being read and being saved.
func retryStale(order func() (*record.Job, error)) (*record.Job, error) {
	const tries = 3
	for try := 1; ; try++ {
		job, err := order()
		if !errors.Is(err, store.ErrStale) || try == tries {
			return job, err
		}
	}
}

func (o Orders) startLocal(ctx context.Context, planPath string, order record.Order) (*record.Job, error) {
	if err := o.checkLocal(order); err != nil {
		return nil, err
	}
	// It is read before the started runs, so that one that starts meanwhile is found as one or the other.
	earlier, err := o.Starter().Unstarted(ctx, o.PlanName(planPath))
	if err != nil {
		return nil, err
	}
	var replaced *record.Job
	if earlier != nil {
		replaced, err = o.Store.Job(ctx, earlier.ID)
		if err != nil {
			return nil, err
		}
		if replaced != nil && replaced.State.Active() && !supersedes(order, replaced) {
			return replaced, nil
		}
	}
	preview, err := o.Plans().Preview(ctx, planPath, startOptions(order))
	if err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	if preview.Run != nil {
		return o.resume(ctx, preview.Run, order)
	}
	r, err := o.Starter().Describe(ctx, preview.PlanProgress, startOptions(order), earlier)
	if err != nil {
		return nil, err
	}
	return o.add(ctx, r, preview.Steps, order, replaced)
}

func (o Orders) checkLocal(order record.Order) error {
	if err := o.NeedCheckout(); err != nil {
		return fmt.Errorf("%w, or name a remote one with --repo", err)
	}
	if order.Base != "" {
		return errkind.Invalid("a base is for a remote repository; a run in a checkout starts from the branch that is checked out")
	}
	return nil
}

// supersedes reports whether an order takes the place of an active job's, as it does while that waits.
func supersedes(order record.Order, job *record.Job) bool {
	given, _ := json.Marshal(order)
	had, _ := json.Marshal(job.Order)
	return job.State == record.RunPending && !bytes.Equal(given, had) || order.Move && job.IsTied()
}

// add saves a job for a run, in place of the replaced one if that is not nil. A run that has not
// started is saved with it, and so are its steps if any are given.
func (o Orders) add(
	ctx context.Context, r *record.Run, steps []*record.Step, order record.Order, replaced *record.Job,
) (*record.Job, error) {
	job := o.jobFor(r)
	issue(job, order)
	job.Scheduled = replaced != nil && replaced.Scheduled
	var queued store.QueuedRun
	if !r.HasStarted() {
		policy.Queue(r, job.QueuedAt)
		queued = store.QueuedRun{Run: r, Steps: steps}
	}
	return job, o.Store.AddJob(ctx, job, replaced, queued)
}

func (o Orders) jobFor(r *record.Run) *record.Job {
	job := &record.Job{RunID: r.ID, Origin: r.Repository(), Clone: r.Clone, Plan: r.Plan}
	switch {
	case r.Remote != nil:
		job.Checkout, job.Holder = remoteLane(r), r.Remote.Worker
	case o.IsElsewhere(r):
		job.Checkout, job.Machine = localLane(r), r.Machine
	default:
		job.Checkout, job.Machine = localLane(r), o.Store.Machine
	}
	return job
}

// localLane is the same for the runs that have to take turns: those of one checkout, or of one branch of their own.
func localLane(r *record.Run) string {
	if r.Worktree {
		return r.Origin + " " + r.Branch
	}
	return r.Origin
}

// issue makes a new job ready to be saved.
func issue(job *record.Job, order record.Order) {
	job.Ticket, job.State = rand.Text(), record.RunPending
	job.Order, job.QueuedAt = order, time.Now()
	if job.IsTied() {
		job.Worker = job.Holder
	}
}

// Resume queues the run with the given id, or with none the latest unfinished one.
func (o Orders) Resume(ctx context.Context, id string, order record.Order) (*record.Job, error) {
	return retryStale(func() (*record.Job, error) {
		r, err := o.FindRun(ctx, id, true)
		if err != nil {
			return nil, err
		}
		p, err := o.ProjectOf(ctx, r)
		if err != nil {
			return nil, err
		}
		return NewOrders(p).resume(ctx, r, order)
	})
}

func (o Orders) resume(ctx context.Context, r *record.Run, order record.Order) (*record.Job, error) {
	if err := checkResumeOrder(r, order); err != nil {
		return nil, err
	}
	job, err := o.Store.Job(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if job != nil && awaitsOrder(r, job) {
		order = job.Order.With(order)
	}
	if control.IsOwed(job, r) && !supersedes(order, job) {
		return job, nil
	}
	if r.HasStarted() && r.State.Active() && o.IsLive(ctx, r) {
		return nil, fmt.Errorf("run %s of %s is already running; watch it, or pause it first", r.ID, r.Plan)
	}
	// If the job is active, either its order is replaced, or its run has stopped and its worker is tidying up.
	return o.add(ctx, r, nil, order, job)
}

func checkResumeOrder(r *record.Run, order record.Order) error {
	switch {
	case order.Move && r.Remote == nil:
		return errkind.Invalid("run %s works in a checkout, %s, and so cannot move; resume it where it is", r.ID, r.Origin)
	case order.Merge && r.Remote != nil:
		return errkind.Invalid("a run of a remote repository stays on its branch; leave out --merge, or use --pr")
	}
	return nil
}

// awaitsOrder reports whether a run has yet to be given its job's order.
func awaitsOrder(r *record.Run, job *record.Job) bool {
	if !r.HasStarted() || job.State == record.RunPending {
		return true
	}
	return job.State == record.RunPaused && (job.Starting || job.QueuedAt.After(r.UpdatedAt))
}

// NeedsWorker reports whether a run can be continued only through the queue: it is elsewhere, or has yet to start.
func (o Orders) NeedsWorker(ctx context.Context, id string) bool {
	r, err := o.FindRun(ctx, id, true)
	return err == nil && (!r.HasStarted() || o.IsElsewhere(r))
}
