package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

// Fleet is the workers, and the jobs that are waiting for them or in their hands.
type Fleet struct {
	Workers []*record.Worker
	// Jobs are oldest first.
	Jobs []*record.Job
}

// ReadFleet leaves out a worker that has been down for a day, unless a job waits for it.
func ReadFleet(ctx context.Context, db *store.Store) (Fleet, error) {
	workers, workersErr := db.Workers(ctx)
	jobs, err := db.ActiveJobs(ctx)
	f := Fleet{Jobs: jobs}
	f.Workers = slices.DeleteFunc(workers, func(w *record.Worker) bool { return w.DownFor > 24*time.Hour && len(f.JobsOf(w)) == 0 })
	return f, cmp.Or(workersErr, err)
}

// JobsOf returns the jobs that a worker has been given.
func (f Fleet) JobsOf(w *record.Worker) []*record.Job {
	return slices.DeleteFunc(slices.Clone(f.Jobs), func(j *record.Job) bool { return j.Worker != w.Name })
}

// busy counts a worker's slots that are in use. Jobs that take turns share one.
func (f Fleet) busy(w *record.Worker) int {
	lanes := map[string]bool{}
	for _, job := range f.JobsOf(w) {
		if job.IsDue() {
			lanes[job.Lane()] = true
		}
	}
	return len(lanes)
}

// HasRoom reports whether a worker has a free slot.
func (f Fleet) HasRoom(w *record.Worker) bool { return w.Slots == 0 || f.busy(w) < w.Slots }

// CanTake reports whether any worker that is up could work on a job.
func (f Fleet) CanTake(job *record.Job) bool {
	return slices.ContainsFunc(f.Workers, func(w *record.Worker) bool { return w.Up && w.Takes(job) })
}

// Unattended says that nobody is up to work on a job, and what to start, or nothing if somebody is.
func (f Fleet) Unattended(job *record.Job) string {
	switch {
	case f.CanTake(job):
		return ""
	case job.IsTied():
		return fmt.Sprintf("the worker %s has its snapshots and is down; start that worker, or go on without them with `gatekeeper resume --move %s`", job.Holder, job.RunID)
	case job.IsRemote():
		return "no worker is up to run it; start `gatekeeper worker`"
	case job.Machine != "":
		return "no server or worker is up on " + job.Machine + " to run it; start `gatekeeper worker` or `gatekeeper serve` there"
	}
	return "no server or worker is up to run it; start `gatekeeper worker` or `gatekeeper serve`"
}

// Awaits says what a job is waiting for, or nothing if it is being worked on.
func (f Fleet) Awaits(job *record.Job) string {
	down := slices.ContainsFunc(f.Workers, func(w *record.Worker) bool { return w.Name == job.Worker && !w.Up })
	switch unattended := f.Unattended(job); {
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

// MoveWarning says what a run would do without on another worker than its holder, if anything.
func (s Standing) MoveWarning() string {
	left := run.LeftBehind(s.Steps)
	if s.Run.Remote == nil || len(left) == 0 {
		return ""
	}
	return fmt.Sprintf("another worker goes on from the last pushed step, and leaves behind on %s: %s", s.Run.Remote.Worker, strings.Join(left, "; "))
}
