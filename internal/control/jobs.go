package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// isOwed reports whether a job still has its run to see through: it has not begun, or the run has
// stopped for no reason but that its process did.
func isOwed(job *record.Job, r *record.Run) bool {
	switch {
	case job == nil || !job.State.Active() || r.State.Finished():
		return false
	case job.State == record.RunPending, job.Starting, job.Revision == r.Revision, r.Stop == nil:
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

// explainWait says of a run that is in the queue what it is waiting for.
func explainWait(ctx context.Context, db *store.Store, r *record.Run, job *record.Job) error {
	if job == nil || r.State != record.RunPending {
		return nil
	}
	workers, err := db.Workers(ctx)
	if r.Wait = (&record.Wait{Reason: cmp.Or(Fleet{Workers: workers}.Awaits(job), "the worker "+job.Worker+" is starting it")}); !job.IsDue() {
		r.Wait.Until = job.Order.At
	}
	return err
}

// overlayQueue shows what the queue is to do with a stopped run, or why it could not. A run that
// lost its server is left as paused, since this checkout can resume it.
func (p *Project) overlayQueue(ctx context.Context, r *record.Run) error {
	job, err := p.Store.Job(ctx, r.ID)
	switch {
	case job == nil || r.State.Active():
		return err
	case job.State == record.RunFailed && job.Revision == r.Revision && r.Stop != nil:
		refusal := slices.Concat([]string{"The last try to continue it failed: " + job.Refusal.Reason}, job.Refusal.Details)
		r.Stop.Details = append(r.Stop.Details, refusal...)
	case job.State == record.RunPending || p.isElsewhere(r):
		showQueued(r, job)
	}
	return explainWait(ctx, p.Store, r, job)
}

// standingOfJob describes a run that does not exist yet.
func standingOfJob(job *record.Job) Standing {
	r := &record.Run{
		ID: job.RunID, Origin: job.Origin, Checkout: job.Checkout, Clone: job.Clone, Branch: job.Branch, Plan: job.Plan, Title: job.Title,
		Machine: job.Machine, State: record.RunPending, CreatedAt: job.QueuedAt, UpdatedAt: time.Now(),
	}
	if job.IsRemote() {
		r.Origin, r.Checkout, r.Remote = "", "", &record.Remote{URL: job.Origin, Worker: job.Worker}
	}
	if !job.State.Active() {
		r.State, r.Stop, r.UpdatedAt = job.State, stopOfJob(job), job.QueuedAt
	}
	return Standing{Run: r, Steps: job.Steps}
}

func stopOfJob(job *record.Job) *record.Stop {
	if job.State == record.RunCompleted {
		return &record.Stop{Cause: record.CauseRequested, Reason: job.Refusal.Reason}
	} else if job.State != record.RunFailed {
		return &record.Stop{Cause: record.CauseRequested, Reason: string(job.State) + " on request, before it started"}
	}
	stop := *job.Refusal
	stop.Reason = "it could not start: " + stop.Reason
	if len(stop.Next) == 0 {
		stop.Next = []record.Remedy{{Command: "gatekeeper resume " + job.RunID, Purpose: "queue it again, once that is put right"}}
	}
	return &stop
}

// unstartedJobs returns the checkout's jobs that may yet become runs, newest first.
func (p *Project) unstartedJobs(ctx context.Context) ([]*record.Job, error) {
	jobs, err := p.Store.UnstartedJobs(ctx, p.Repo.Root)
	return slices.DeleteFunc(jobs, func(j *record.Job) bool { return j.Clone != p.clone || j.State.Finished() }), err
}

// warnOfQueued says so if a new run gets in the way of one that waits in the queue.
func (p *Project) warnOfQueued(ctx context.Context, r *record.Run) {
	jobs, _ := p.unstartedJobs(ctx) // Saving the run reports a broken store.
	for _, job := range jobs {
		if job.RunID != r.ID && job.Plan == r.Plan && job.Branch == r.Branch && job.State == record.RunPending && !job.Order.Again && p.Observe != nil {
			p.Observe(r.ID, record.Event{Kind: record.EventWarning, Time: time.Now(), Text: fmt.Sprintf(
				"Run %s of this plan is queued, and cannot start after this one. `gatekeeper cancel %[1]s` withdraws it, and `gatekeeper resume --at TIME` leaves the rest of this one for later.", job.RunID)})
		}
	}
}

// findUnstarted returns the job of a run that does not exist yet: the one whose id starts as given,
// or with none the checkout's latest.
func (p *Project) findUnstarted(ctx context.Context, id string) *record.Job {
	if id == "" {
		return p.latestUnstarted(ctx)
	}
	jobs, _ := p.Store.UnstartedJobs(ctx, "") // The search for a run that follows reports a broken store.
	jobs = slices.DeleteFunc(jobs, func(job *record.Job) bool {
		here := p.Repo != nil && job.Origin == p.Repo.Root && job.Clone == p.clone
		return !strings.HasPrefix(job.RunID, id) || !here && !p.isElsewhere(standingOfJob(job).Run)
	})
	if len(jobs) != 1 {
		return nil
	}
	if id == jobs[0].RunID {
		return jobs[0]
	}
	if rivals, _ := p.runsStarting(ctx, id); len(rivals) > 0 {
		return nil
	}
	return jobs[0]
}

// latestUnstarted returns the next job in the checkout's queue, or else one that has stopped since
// its last run did. An unfinished run comes before either.
func (p *Project) latestUnstarted(ctx context.Context) *record.Job {
	if p.Repo == nil {
		return nil
	}
	jobs, _ := p.unstartedJobs(ctx)
	if len(jobs) == 0 {
		return nil
	}
	if unfinished, _ := p.runs(ctx, store.Filter{Unfinished: true, Limit: 1}); len(unfinished) > 0 {
		return nil
	}
	if active := slices.DeleteFunc(slices.Clone(jobs), func(j *record.Job) bool { return !j.State.Active() }); len(active) > 0 {
		return slices.MinFunc(active, func(a, b *record.Job) int { return a.DueAt().Compare(b.DueAt()) })
	}
	if p.hasRunSince(ctx, jobs[0].DueAt()) {
		return nil
	}
	return jobs[0]
}

func (p *Project) hasRunSince(ctx context.Context, since time.Time) bool {
	latest, _ := p.runs(ctx, store.Filter{Limit: 1})
	return len(latest) > 0 && latest[0].UpdatedAt.After(since)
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
	case job.State.Finished():
		return Steered{}, false, fmt.Errorf("run %s is already %s", job.RunID, job.State)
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
