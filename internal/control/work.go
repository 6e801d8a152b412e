package control

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// busyInterval is how often a job looks at a checkout that a terminal's run is holding.
const busyInterval = 250 * time.Millisecond

// Work sees a job through, until its run stops. It may be called again for the same job after any
// crash, and does nothing for one that was withdrawn. If ctx ends first, the job stays to be done.
func Work(ctx context.Context, home config.Home, runID, ticket string, observe func(runID string, e record.Event)) error {
	// A store of its own, so that a run never waits for a connection behind those who watch it.
	g, err := OpenRegistry(ctx, home)
	if err != nil {
		return err
	}
	defer g.Close()
	for {
		job, err := g.Store.Job(ctx, runID)
		if err != nil || job == nil || job.Ticket != ticket || !job.State.Active() {
			return err
		}
		err = g.attend(ctx, job, observe)
		if _, busy := errors.AsType[*workspace.BusyError](err); !busy && ctx.Err() == nil {
			return g.settle(ctx, job, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(busyInterval):
		}
	}
}

// attend starts or resumes a job's run, if the job still owes that.
func (g *Registry) attend(ctx context.Context, job *record.Job, observe func(string, record.Event)) error {
	p, err := g.projectOf(ctx, job.Origin, job.Clone)
	if err != nil {
		return err
	}
	r, err := g.Store.Run(ctx, job.RunID)
	if errors.Is(err, store.ErrNoRun) {
		r = standingOfJob(job).Run
	} else if err != nil {
		return err
	}
	if !isOwed(job, r) || r.Revision > 0 && r.State.Active() && p.isLive(ctx, r) {
		return nil
	}
	if owner, held := workspace.Holder(p.Repo); held && job.Checkout == p.Repo.Root {
		return &workspace.BusyError{Owner: owner}
	}
	// The file may have become a link while the job waited. A missing one is the run's to report.
	if _, err := p.confine(r.Plan); errors.Is(err, ErrInvalid) && !filepath.IsAbs(r.Plan) {
		return err
	}
	options := startOptions(job.Order)
	var unanswered []record.Request
	if job.State == record.RunPending {
		job.State, job.Revision = record.RunRunning, r.Revision
	} else if job.Revision != r.Revision {
		// The run has the order's options by now. A second reload would adopt what its agent wrote.
		options.Launch = run.Launch{}
		if unanswered, err = g.Store.Requests(ctx, r.ID); err != nil {
			return err
		}
	}
	if err := g.Store.UpdateJob(ctx, job); err != nil {
		return err
	}
	passOn := sync.OnceFunc(func() { g.passOn(ctx, job, unanswered) })
	p.Observe = func(runID string, e record.Event) {
		if e.Kind == record.EventRunStarted {
			passOn()
		}
		observe(runID, e)
	}
	if r.Revision > 0 {
		_, err = run.Continue(ctx, p.Host, r, options.Launch, false)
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
func (g *Registry) settle(ctx context.Context, job *record.Job, refusal error) error {
	if refusal == nil {
		return g.Store.RemoveJob(ctx, job)
	}
	job.State, job.Refusal = record.RunFailed, run.Refusal(refusal)
	if r, err := g.Store.Run(ctx, job.RunID); err == nil {
		job.Revision = r.Revision
	}
	if err := g.Store.UpdateJob(ctx, job); !errors.Is(err, store.ErrStale) {
		return err
	}
	return nil
}
