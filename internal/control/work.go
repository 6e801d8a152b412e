package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

const (
	// lookInterval is how often a job looks at a checkout that is busy, and at whether it is still this worker's.
	lookInterval = 250 * time.Millisecond
	// cloneTries outlast a remote's hiccup, and still report a mistyped URL while its author is there.
	cloneTries = 5
)

// Worker carries out the jobs and errands that the queue gives it.
type Worker struct {
	Registry *Registry
	Name     string
	// Observe sees the events of its runs, from several goroutines.
	Observe func(runID string, e record.Event)

	// inHand holds the ids of the runs whose checkouts are in use.
	inHand sync.Map
}

func (w *Worker) tryTake(runID string) (release func(), free bool) {
	_, taken := w.inHand.LoadOrStore(runID, true)
	return func() { w.inHand.Delete(runID) }, !taken
}

func (w *Worker) take(ctx context.Context, runID string) (release func(), err error) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if release, free := w.tryTake(runID); free {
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

// TurnAt returns a job's present one.
func TurnAt(job *record.Job) Turn { return Turn{job.RunID, job.Ticket, job.Turn} }

// Covers reports whether a job, which may be nil, is still in this turn.
func (t Turn) Covers(job *record.Job) bool { return job != nil && TurnAt(job) == t }

// ErrTakenAway means that a job was given to another worker while this one was working on it.
var ErrTakenAway = errors.New("the run was given to another worker")

// Work sees a job through, until its run stops. It may be called again for the same turn after any
// crash, and does nothing for a job that was withdrawn. If ctx ends first, the job stays to be done.
func (w *Worker) Work(ctx context.Context, turn Turn) error {
	// A store of its own, so that a run never waits for a connection behind those who watch it.
	g, err := OpenRegistry(ctx, w.Registry.Home)
	if err != nil {
		return err
	}
	defer g.Close()
	g.Store = g.Store.Patient()
	ctx, stop := whileHeld(ctx, g.Store, turn)
	defer stop()
	for failedClones := 0; ; {
		job, err := g.Store.Job(ctx, turn.RunID)
		if err != nil || !turn.Covers(job) || !job.State.Active() {
			return cmp.Or(context.Cause(ctx), err)
		}
		err = w.attend(ctx, &Registry{Home: g.Home, Store: g.Store.Fenced(job)}, job)
		rest := lookInterval
		_, busy := errors.AsType[*workspace.BusyError](err)
		if _, unreachable := errors.AsType[workspace.RemoteError](err); unreachable && failedClones < cloneTries-1 {
			rest, failedClones = time.Second<<failedClones, failedClones+1
		} else if !busy && !errors.Is(err, store.ErrStale) && ctx.Err() == nil {
			return w.settle(context.WithoutCancel(ctx), g, job, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(rest):
		}
	}
}

// whileHeld returns a context that ends, and so stops the run's agent, once the turn is over.
func whileHeld(ctx context.Context, db *store.Store, turn Turn) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(lookInterval) {
			switch job, err := db.Job(ctx, turn.RunID); {
			case err != nil || turn.Covers(job):
			case job == nil || job.Ticket == turn.Ticket:
				cancel(ErrTakenAway)
			default:
				cancel(nil)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// attend starts or resumes a job's run, if the job still owes that.
func (w *Worker) attend(ctx context.Context, g *Registry, job *record.Job) error {
	release, err := w.take(ctx, job.RunID)
	if err != nil {
		return err
	}
	defer release()
	r, err := g.Store.Run(ctx, job.RunID)
	if errors.Is(err, store.ErrNoRun) {
		r = standingOfJob(job).Run
	} else if err != nil {
		return err
	}
	if !isOwed(job, r) {
		return nil
	}
	p, err := w.projectFor(ctx, g, r, job.Order.Base)
	if err != nil {
		return err
	}
	if r.Remote == nil && r.Revision > 0 && r.State.Active() && p.isLive(ctx, r) {
		if job.Turn > 0 && job.State == record.RunRunning {
			return &workspace.BusyError{} // A worker that is frozen still has the checkout.
		}
		return nil
	}
	if owner, held := workspace.Holder(p.Repo); held && job.Checkout == p.Repo.Root {
		return &workspace.BusyError{Owner: owner}
	}
	// The file may have become a link while the job waited. A missing one is the run's to report.
	if _, err := p.confine(r.Plan); errors.Is(err, ErrInvalid) && !filepath.IsAbs(r.Plan) {
		return err
	} else if err != nil && r.Remote != nil && r.Revision == 0 {
		return fmt.Errorf("%s has no %s on the branch %s; push the plan there, or name another branch with --base", job.Origin, r.Plan, p.Site.Base)
	}
	return w.launch(ctx, g, p, r, job)
}

func (w *Worker) launch(ctx context.Context, g *Registry, p *Project, r *record.Run, job *record.Job) (err error) {
	options := startOptions(job.Order)
	var unanswered []record.Request
	if job.State == record.RunPending {
		job.State, job.Revision, job.Starting = record.RunRunning, r.Revision, true
	} else if !job.Starting && job.Revision != r.Revision {
		// The run has the order's options by now. A second reload would adopt what its agent wrote.
		options.Launch = run.Launch{Steps: options.Steps, StepsSince: job.QueuedAt}
		if unanswered, err = g.Store.Requests(ctx, r.ID); err != nil {
			return err
		}
	}
	// A run drops a deadline that has passed, taking it that a person is resuming it in spite of that.
	if options.Options.Until.IsZero() && r.Options.Until.After(job.DueAt()) {
		options.Options.Until = r.Options.Until
	}
	if err := g.Store.UpdateJob(ctx, job); err != nil {
		return err
	}
	started := sync.OnceFunc(func() {
		job.Starting = false
		// A job that was withdrawn is passed on, and a store that stays unusable stops the run at its next save.
		_ = g.Store.UpdateJob(context.WithoutCancel(ctx), job)
		g.passOn(ctx, job, unanswered)
	})
	p.Observe = func(runID string, e record.Event) {
		if e.Kind == record.EventRunStarted {
			started()
		}
		w.Observe(runID, e)
	}
	if r.Revision > 0 {
		_, err = run.Continue(ctx, p.Host, r, options.Launch, job.Order.Branch != "")
		return err
	}
	return p.startQueued(ctx, job, options)
}

func (p *Project) startQueued(ctx context.Context, job *record.Job, options StartOptions) error {
	options.runID = job.RunID
	file := plan.File(p.Repo.Root, job.Plan)
	pp, err := p.Plan(ctx, file, options)
	if err != nil {
		return err
	}
	if pp.Run != nil {
		return fmt.Errorf("run %s of this plan was started while this one waited; resume that one instead", pp.Run.ID)
	}
	_, err = p.Start(ctx, file, options)
	return err
}

// passOn tells a run that has just come alive of what was asked too early to reach it: what its last
// process left unanswered, and a pause or a cancel of its job.
func (g *Registry) passOn(ctx context.Context, job *record.Job, requests []record.Request) {
	// A store that stays unusable stops the run at its next save.
	if now, _ := g.Store.Job(ctx, job.RunID); now != nil && now.State == record.RunCancelled {
		requests = append(requests, record.Request{Kind: record.RequestCancel})
	} else if now != nil && now.State == record.RunPaused {
		requests = append(requests, record.Request{Kind: record.RequestPause})
	}
	for _, request := range requests {
		if request.Kind != record.RequestNote { // A run takes in the notes that wait for it by itself.
			_, _ = g.Store.AddRequest(ctx, job.RunID, request)
		}
	}
}

// settle forgets a job that is done, and keeps the reason of one whose run would not start.
func (w *Worker) settle(ctx context.Context, g *Registry, job *record.Job, refusal error) error {
	if refusal == nil {
		return g.Store.RemoveJob(ctx, job)
	}
	job.State, job.Refusal = record.RunFailed, run.Refusal(refusal)
	if finished, ok := errors.AsType[*FinishedError](refusal); ok {
		job.State, job.Steps = record.RunCompleted, finished.Steps
	}
	if r, err := g.Store.Run(ctx, job.RunID); err == nil {
		job.Revision = r.Revision
	}
	if err := g.Store.UpdateJob(ctx, job); errors.Is(err, store.ErrStale) {
		return nil
	} else if err != nil {
		return err
	}
	host := run.Host{Home: g.Home, Observe: w.Observe}
	run.TellRefusal(ctx, host, standingOfJob(job).Run)
	return nil
}
