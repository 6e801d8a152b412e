package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

// Fleet is the workers, and the jobs that are waiting for them or in their hands.
type Fleet struct {
	Workers []*record.Worker
	// Jobs are oldest first.
	Jobs []*record.Job
	// troubles say why schedules are starting nothing, by id.
	troubles map[string]string
}

// ReadFleet leaves out a worker that has been down for a day, unless a job waits for it.
func ReadFleet(ctx context.Context, registry *control.Registry) (Fleet, error) {
	workers, err := registry.Store.Workers(ctx)
	if err != nil {
		return Fleet{}, err
	}
	jobs, err := registry.Store.ActiveJobs(ctx)
	if err != nil {
		return Fleet{}, err
	}
	schedules, err := registry.Store.Schedules(ctx)
	if err != nil {
		return Fleet{}, err
	}
	f := Fleet{Jobs: jobs, troubles: map[string]string{}}
	for _, schedule := range schedules {
		f.troubles[schedule.ID], err = troubleOf(ctx, registry, schedule)
		if err != nil {
			return Fleet{}, err
		}
	}
	f.Workers = slices.DeleteFunc(workers, func(w *record.Worker) bool {
		return w.DownFor > 24*time.Hour && len(f.JobsOf(w)) == 0
	})
	return f, nil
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

// Unattended says that nobody is up to work on a job, and what to start, or nothing if somebody is.
func (f Fleet) Unattended(job *record.Job) string { return control.Unattended(f.Workers, job) }

// Warning says why a schedule starts no runs, or nothing if it does.
func (f Fleet) Warning(schedule *record.Schedule) string {
	return cmp.Or(f.Unattended(&schedule.Job), f.troubles[schedule.ID])
}

// Awaits says what a job is waiting for, or nothing if it is being worked on.
func (f Fleet) Awaits(job *record.Job) string { return control.Awaits(f.Workers, job) }
