package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

const (
	// lookInterval is how often a job looks at a checkout that is busy, and at whether it is still this worker's.
	lookInterval = 250 * time.Millisecond
	// cloneTries outlast a remote's hiccup, and still report a mistyped URL while its author is there.
	cloneTries = 5
)

// executor carries out the jobs and errands that a worker has been given.
type executor struct {
	registry *control.Registry
	// name is the worker's.
	name string
	// observe sees the events of its runs, from several goroutines.
	observe func(runID string, e record.Event)
	// reserved holds the ids of the runs whose checkouts are in use.
	reserved sync.Map
}

func (x *executor) tryReserve(runID string) (release func(), free bool) {
	_, taken := x.reserved.LoadOrStore(runID, true)
	return func() { x.reserved.Delete(runID) }, !taken
}

func (x *executor) reserve(ctx context.Context, runID string) (release func(), err error) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if release, free := x.tryReserve(runID); free {
			return release, nil
		}
	}
	return nil, ctx.Err()
}

// Turn is one worker's hold on one job.
type Turn struct {
	RunID, Ticket string
	Number        int
}

// turnAt returns a job's present one.
func turnAt(job *record.Job) Turn { return Turn{job.RunID, job.Ticket, job.Turn} }

// covers reports whether a job, which may be nil, is still in this turn.
func (t Turn) covers(job *record.Job) bool { return job != nil && turnAt(job) == t }

// activeJob returns the turn's job, or nil if the turn is over or the job was withdrawn.
func (t Turn) activeJob(ctx context.Context, db *store.Store) (*record.Job, error) {
	job, err := db.Job(ctx, t.RunID)
	if err != nil || !t.covers(job) || !job.State.Active() {
		return nil, err
	}
	return job, nil
}

// errTakenAway means that a job was given to another worker while this one was working on it.
var errTakenAway = errors.New("the run was given to another worker")

// work sees a job through, until its run stops. It may be called again for the same turn after any
// crash, and does nothing for a job that was withdrawn. If ctx ends first, the job stays to be done.
func (x *executor) work(ctx context.Context, turn Turn) error {
	// A store of its own, so that a run never waits for a connection behind those who watch it.
	g, err := control.OpenRegistry(ctx, x.registry.Home)
	if err != nil {
		return err
	}
	defer g.Close()
	g.Store = g.Store.Patient()
	// A turn may be over before it begins: a restarted worker is handed those that it gave back when it
	// stopped. Nothing is then taken from it, so the watch starts only once the turn is known to be current.
	job, err := turn.activeJob(ctx, g.Store)
	if job == nil {
		return err
	}
	ctx, stop := whileHeld(ctx, g.Store, turn)
	defer stop()
	for failedClones := 0; ; {
		err = x.carryOut(ctx, &control.Registry{Home: g.Home, Store: g.Store.Fenced(job)}, job)
		rest := lookInterval
		_, busy := errors.AsType[*branch.BusyError](err)
		_, unreachable := errors.AsType[branch.RemoteError](err)
		if unreachable && failedClones < cloneTries-1 {
			rest, failedClones = time.Second<<failedClones, failedClones+1
		} else if !busy && !errors.Is(err, store.ErrStale) && ctx.Err() == nil {
			return x.settle(context.WithoutCancel(ctx), g, job, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(rest):
		}
		job, err = turn.activeJob(ctx, g.Store)
		if job == nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// whileHeld returns a context that ends, and so stops the run's agent, once the turn is over.
//
// A run is always stopped through the store, since DBOS's CancelWorkflow would free its slot with the agent still
// running.
func whileHeld(ctx context.Context, db *store.Store, turn Turn) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(lookInterval) {
			job, err := db.Job(ctx, turn.RunID)
			switch {
			case err != nil || turn.covers(job):
			case job == nil || job.Ticket == turn.Ticket:
				cancel(errTakenAway)
			default:
				cancel(nil)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// carryOut starts or resumes a job's run, if the job still owes that.
func (x *executor) carryOut(ctx context.Context, g *control.Registry, job *record.Job) error {
	release, err := x.reserve(ctx, job.RunID)
	if err != nil {
		return err
	}
	defer release()
	r, err := g.Store.Run(ctx, job.RunID)
	if err != nil {
		return err
	}
	if !control.IsOwed(job, r) {
		return nil
	}
	p, err := x.projectFor(ctx, g, r, job.Order.Base)
	if err != nil {
		return err
	}
	if r.Remote == nil && r.HasStarted() && r.State.Active() && p.IsLive(ctx, r) {
		if job.Turn > 0 && job.State == record.RunRunning {
			return &branch.BusyError{} // A worker that is frozen still has the checkout.
		}
		return nil
	}
	if owner, held := run.LaneOf(p.Repo, r).Holder(); held && r.Remote == nil {
		return &branch.BusyError{Owner: owner}
	}
	if job.Scheduled && !r.HasStarted() { // A run may have come to wait since the tick.
		waiting, err := runInTheWay(ctx, g.Store, job)
		if err != nil {
			return err
		}
		if waiting != nil {
			return errBlocked(waiting)
		}
	}
	// The file may have become a link while the job waited. A missing one is the run's to report.
	_, err = p.Confine(r.Plan)
	if errors.Is(err, errkind.ErrInvalid) && !filepath.IsAbs(r.Plan) {
		return err
	} else if err != nil && r.Remote != nil && !r.HasStarted() {
		return fmt.Errorf("%s has no %s on the branch %s; push the plan there, or name another branch with --base",
			job.Origin, r.Plan, p.Site.Base)
	}
	return x.launch(ctx, g, p, r, job)
}

func (x *executor) launch(
	ctx context.Context, g *control.Registry, p *control.Project, r *record.Run, job *record.Job,
) (err error) {
	options := startOptions(job.Order)
	var unanswered []record.Request
	if job.State == record.RunPending {
		job.State, job.Revision, job.Starting = record.RunRunning, r.Revision, true
	} else if !job.Starting && job.Revision != r.Revision {
		// The run has the order's options by now. A second reload would adopt what its agent wrote.
		options.Launch = run.Launch{Steps: options.Steps, StepsSince: job.QueuedAt}
		unanswered, err = g.Store.Requests(ctx, r.ID)
		if err != nil {
			return err
		}
	}
	// A run drops a deadline that has passed, taking it that a person is resuming it in spite of that.
	if options.Options.Until.IsZero() && r.Options.Until.After(job.DueAt()) {
		options.Options.Until = r.Options.Until
	}
	if err := g.Store.UpdateJob(ctx, job, store.QueuedRun{}); err != nil {
		return err
	}
	started := sync.OnceFunc(func() {
		job.Starting = false
		// A job that was withdrawn is passed on, and a store that stays unusable stops the run at its next save.
		_ = g.Store.UpdateJob(context.WithoutCancel(ctx), job, store.QueuedRun{})
		forwardRequests(ctx, g.Store, job, unanswered)
	})
	p.Observe = func(runID string, e record.Event) {
		if e.Kind == record.EventRunStarted {
			started()
		}
		x.observe(runID, e)
	}
	if r.HasStarted() {
		_, err = p.Starter().Continue(ctx, r, options.Launch, job.Order.Branch != "")
		return err
	}
	return p.Starter().StartQueued(ctx, r, options)
}

// forwardRequests tells a run that has just come alive of what was asked too early to reach it: what its last
// process left unanswered, and a pause or a cancel of its job.
func forwardRequests(ctx context.Context, db *store.Store, job *record.Job, requests []record.Request) {
	// A store that stays unusable stops the run at its next save.
	now, _ := db.Job(ctx, job.RunID)
	if now != nil && now.State == record.RunCancelled {
		requests = append(requests, record.Request{Kind: record.RequestCancel})
	} else if now != nil && now.State == record.RunPaused {
		requests = append(requests, record.Request{Kind: record.RequestPause})
	}
	for _, request := range requests {
		if request.Kind != record.RequestNote { // A run takes in the notes that wait for it by itself.
			_, _ = db.AddRequest(ctx, job.RunID, request)
		}
	}
}

// settle forgets a job that is done, and keeps the reason of one whose run would not start.
func (x *executor) settle(ctx context.Context, g *control.Registry, job *record.Job, refusal error) error {
	if refusal == nil {
		return g.Store.RemoveJob(ctx, job)
	}
	r, err := g.Store.Run(ctx, job.RunID)
	if err != nil {
		return err
	}
	job.Refusal, job.Revision = run.Refusal(refusal), r.Revision
	queued := store.QueuedRun{Run: r}
	if finished, ok := errors.AsType[*control.FinishedError](refusal); ok {
		policy.CompleteUnstarted(r, job.Refusal.Reason, time.Now())
		queued.Steps = finished.Steps
	} else {
		policy.RefuseStart(r, *job.Refusal, time.Now())
	}
	job.State = r.State
	if r.HasStarted() {
		queued = store.QueuedRun{} // It stays as it stopped, and only its job has the refusal.
	}
	err = g.Store.UpdateJob(ctx, job, queued)
	if errors.Is(err, store.ErrStale) {
		return nil
	}
	if err != nil {
		return err
	}
	run.TellRefusal(ctx, run.Host{Home: g.Home, Observe: x.observe}, r)
	return nil
}
