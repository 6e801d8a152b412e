package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// IsOwed reports whether a job still has its run to see through: it has not begun, or the run has
// stopped for no reason but that its process did.
func IsOwed(job *record.Job, r *record.Run) bool {
	switch {
	case job == nil || !job.State.Active() || r.State.Finished():
		return false
	case job.State == record.RunPending, job.Starting, job.Revision == r.Revision, r.Stop == nil:
		return true
	}
	return r.Stop.Cause == record.CauseCrashed || r.Stop.Cause == record.CauseInterrupted
}

// overlayJob shows what the queue is to do with a run, or why it could not. The job may be nil.
func (rs Runs) overlayJob(ctx context.Context, view *RunView, job *record.Job) error {
	r := view.Run
	if job == nil {
		return nil
	}
	view.Tied = job.IsTied()
	if !r.HasStarted() && r.Remote != nil {
		r.Remote.Worker = job.Worker
	}
	if r.HasStarted() && job.State == record.RunFailed && job.Revision == r.Revision {
		view.Refusal = policy.CouldNotStart(r.ID, *job.Refusal)
		// A terminal has no other place to say it.
		if !rs.Served && r.Stop != nil {
			r.Stop.Details = append(r.Stop.Details, "The last try to continue it failed: "+job.Refusal.Reason)
			r.Stop.Details = append(r.Stop.Details, job.Refusal.Details...)
		}
	}
	// A terminal shows a run that lost its server as paused, since this checkout can resume it.
	if rs.Served || job.State == record.RunPending || rs.IsElsewhere(r) || !r.HasStarted() {
		showQueued(r, job)
	}
	if r.State != record.RunPending {
		return nil
	}
	workers, err := rs.Store.Workers(ctx)
	r.Wait = &record.Wait{Reason: cmp.Or(Awaits(workers, job), "the worker "+job.Worker+" is starting it")}
	if !job.IsDue() {
		r.Wait.Until = job.Order.At
	}
	return err
}

// showQueued makes a run that the queue will take up read as pending.
func showQueued(r *record.Run, job *record.Job) {
	if (!r.HasStarted() || !r.State.Active()) && IsOwed(job, r) {
		policy.ShowQueued(r, time.Now())
	}
}

// Refusal returns why a run that was queued did not start or resume, or nil if nothing kept it from that.
func (rs Runs) Refusal(ctx context.Context, id string) *record.Stop {
	view, err := rs.look(ctx, id)
	if err == nil && !view.Run.HasStarted() {
		return view.Run.Stop
	}
	return view.Refusal
}

// CanTake reports whether any worker that is up could work on a job.
func CanTake(workers []*record.Worker, job *record.Job) bool {
	return slices.ContainsFunc(workers, func(w *record.Worker) bool { return w.Up && w.Takes(job) })
}

// Unattended says that nobody is up to work on a job, and what to start, or nothing if somebody is.
func Unattended(workers []*record.Worker, job *record.Job) string {
	switch {
	case CanTake(workers, job):
		return ""
	case job.IsTied():
		return fmt.Sprintf("the worker %s has its snapshots and is down; start that worker, or go on without them with `gatekeeper resume --move %s`", job.Holder, job.RunID)
	case job.IsRemote():
		return "no worker is up to run it; start `gatekeeper worker`"
	case job.Machine != "":
		return "no server or worker is up on " + job.Machine +
			" to run it; start `gatekeeper worker` or `gatekeeper serve` there"
	}
	return "no server or worker is up to run it; start `gatekeeper worker` or `gatekeeper serve`"
}

// Awaits says what a job is waiting for, or nothing if it is being worked on.
func Awaits(workers []*record.Worker, job *record.Job) string {
	down := slices.ContainsFunc(workers, func(w *record.Worker) bool { return w.Name == job.Worker && !w.Up })
	unattended := Unattended(workers, job)
	switch {
	case job.State == record.RunRunning && job.Worker != "" && !down:
		return ""
	case !job.IsDue():
		starts := "it starts at " + text.Date(job.Order.At.Local())
		if unattended == "" {
			return starts
		}
		return starts + ", but " + unattended
	case unattended != "":
		return unattended
	case job.Worker == "":
		return "it starts as soon as a worker is free"
	case down:
		return "the worker " + job.Worker + " is down, and another is about to take it"
	default:
		return "the worker " + job.Worker + " starts it as soon as its checkout and a slot are free"
	}
}
