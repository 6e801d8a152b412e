package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// contact is this worker's unbroken stretch of heartbeats. After the database or this process has
// been away, the others' silence says nothing until they have had the time to break it.
type contact struct {
	mu          sync.Mutex
	since, last time.Time
}

func (c *contact) renew(longestGap time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// By the wall clock, which goes on while a machine sleeps.
	now := time.Now().Round(0)
	if now.Sub(c.last) > longestGap {
		c.since = now
	}
	c.last = now
}

func (c *contact) length(longestGap time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.last) > longestGap {
		return 0
	}
	return c.last.Sub(c.since)
}

// pace scales a worker's heartbeats and checks to a short lease, and keeps a long one from slowing them.
func pace(w *record.Worker) time.Duration { return min(w.Lease, DefaultLease) }

func (q *Queue) longestGap() time.Duration { return pace(q.self) / 2 }

func (q *Queue) beat(ctx context.Context) error {
	err := q.store.RenewWorker(ctx, q.self, q.self.Lease)
	if errors.Is(err, store.ErrStale) {
		q.end(fmt.Errorf("another worker has taken the name %s; give each its own --name", q.self.Name))
		return nil
	} else if err == nil {
		q.contact.renew(q.longestGap())
	}
	return err
}

// isDead reports whether a worker has been silent while this one could have heard it.
func (q *Queue) isDead(workers []*record.Worker, name string) bool {
	i := slices.IndexFunc(workers, func(w *record.Worker) bool { return w.Name == name })
	return name != q.self.Name && (i < 0 || !workers[i].Up && q.contact.length(q.longestGap()) >= pace(workers[i])/3)
}

// reap offers the jobs of dead workers again.
func (q *Queue) reap(ctx context.Context) error {
	fleet, err := q.assignments(ctx)
	if err != nil {
		return err
	}
	for _, job := range fleet.Jobs {
		if job.IsTied() || !q.isDead(fleet.Workers, job.Worker) {
			continue
		}
		if err := q.store.ReassignJob(ctx, job, ""); err == nil {
			q.log.Info("took a run from a worker that is down", "run", job.RunID, "from", job.Worker)
			nudge(q.wake)
		} else if !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}

// audit makes sure that each job has a workflow that is waiting or that someone is running.
func (q *Queue) audit(ctx context.Context) error {
	// Jobs come first. One whose workflow ends meanwhile has changed, and so cannot be reassigned.
	jobs, err := q.store.ActiveJobs(ctx)
	if err != nil {
		return err
	}
	open, err := q.workflows(dbos.WithFilterStatus(dbos.WorkflowStatusDelayed, dbos.WorkflowStatusEnqueued,
		dbos.WorkflowStatusPending))
	if err != nil {
		return err
	}
	workers, err := q.store.Workers(ctx)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, w := range open {
		known[w.ID] = true
		if q.isOrphan(w, workers) {
			if _, err := dbos.ResumeWorkflow[any](q.engine, w.ID, dbos.WithResumeQueue(w.QueueName)); err != nil {
				return err
			}
		}
	}
	for _, job := range jobs {
		if _, id, _ := stageOf(job); job.Dispatched && q.answersFor(job) && !known[id] {
			if err := q.store.ReassignJob(ctx, job, job.Worker); err != nil && !errors.Is(err, store.ErrStale) {
				return err
			}
		}
	}
	return nil
}

// isOrphan reports whether a workflow was claimed by a worker that has died, or by this one as the
// connection broke.
func (q *Queue) isOrphan(w dbos.WorkflowStatus, workers []*record.Worker) bool {
	if w.Status != dbos.WorkflowStatusPending || w.Name == tickWorkflow {
		return false
	}
	if w.ExecutorID != q.self.Name {
		return q.isDead(workers, w.ExecutorID)
	}
	_, running := q.inHand.Load(w.ID)
	return !running && time.Since(w.UpdatedAt) > store.StallLimit
}

// leave says that the worker is down, and gives back its jobs.
func (q *Queue) leave(ctx context.Context) (handedBack int, err error) {
	// First, so that no other worker sends more its way.
	if err := q.store.RenewWorker(ctx, q.self, 0); errors.Is(err, store.ErrStale) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	fleet, err := q.assignments(ctx)
	for _, job := range fleet.JobsOf(q.self) {
		handedBack++
		if job.IsTied() {
			continue
		}
		if failure := q.store.ReassignJob(ctx, job, ""); !errors.Is(failure, store.ErrStale) {
			err = cmp.Or(err, failure)
		}
	}
	return handedBack, err
}
