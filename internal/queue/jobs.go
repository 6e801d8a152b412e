package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// stageOf returns the workflow that a job needs next, that workflow's id, and its queue.
func stageOf(job *record.Job) (workflow, id, queue string) {
	workflow, queue = offerWorkflow, machineQueue(job.Machine)
	if job.Worker != "" {
		workflow, queue = workWorkflow, workerQueue(job.Worker)
	} else if job.IsRemote() {
		queue = remoteQueue
	}
	return workflow, fmt.Sprintf("%s/%d/%s", job.Ticket, job.Turn, workflow), queue
}

// answersFor reports whether a job's next queue is one that this worker listens to.
func (q *Queue) answersFor(job *record.Job) bool {
	return job.Worker == q.self.Name || job.Worker == "" && q.self.Takes(job)
}

// dispatchAll tells DBOS of new jobs. Several workers may, since it ignores an id that it knows.
func (q *Queue) dispatchAll(ctx context.Context) error {
	jobs, err := q.store.UndispatchedJobs(ctx)
	for _, job := range jobs {
		if q.answersFor(job) && err == nil {
			err = q.dispatch(ctx, job)
		}
	}
	return err
}

func (q *Queue) dispatch(ctx context.Context, job *record.Job) error {
	workflow, id, queue := stageOf(job)
	options := []dbos.EnqueueOption{
		dbos.WithEnqueueWorkflowID(id), dbos.WithEnqueueApplicationVersion(version), dbos.WithEnqueuePriority(priority(job)),
	}
	if queue != remoteQueue {
		options = append(options, dbos.WithEnqueueQueuePartitionKey(job.Lane()))
	}
	if !job.IsDue() {
		options = append(options, dbos.WithEnqueueDelay(time.Until(job.Order.At)))
	}
	if _, err := dbos.Enqueue[bool](q.engine, queue, workflow, turnAt(job), options...); err != nil {
		return err
	}
	return q.store.MarkDispatched(ctx, job)
}

// priority puts first a run that has lost its worker, and the rest in the order that they came due.
func priority(job *record.Job) uint {
	if job.State == record.RunRunning {
		return 1
	}
	epoch := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	return uint(min(max(job.DueAt().Unix()-epoch, 2), 1<<31-1))
}

// holding notes that this process is running a workflow, until the result is called.
func (q *Queue) holding(ctx dbos.Context) (id string, release func()) {
	id, _ = dbos.GetWorkflowID(ctx) // It fails only outside a workflow.
	mine := new(int)
	q.inHand.Store(id, mine)
	return id, func() { q.inHand.CompareAndDelete(id, mine) }
}

// offer gives a job a worker, or puts it back in its place. Either way it then keeps this worker's one
// seat in that queue until there is a free slot, so that a full worker leaves the offers to others.
func (q *Queue) offer(ctx dbos.Context, turn Turn) (bool, error) {
	id, release := q.holding(ctx)
	defer release()
	declined, err := q.consider(ctx, turn)
	if err == nil && declined != nil {
		_, _, queue := stageOf(declined)
		// From outside the workflow, or DBOS would record this as one of its steps.
		_, err = dbos.ResumeWorkflow[bool](q.engine, id, dbos.WithResumeQueue(queue))
		if err == nil {
			time.Sleep(2 * pollInterval)
		}
	}
	for ; err == nil && ctx.Err() == nil; time.Sleep(pollInterval) {
		var fleet Fleet
		fleet, err = q.assignments(ctx)
		if fleet.HasRoom(q.self) {
			break
		}
	}
	return err == nil, err
}

// assignments is the fleet without the jobs that have no worker yet.
func (q *Queue) assignments(ctx context.Context) (Fleet, error) {
	workers, err := q.store.Workers(ctx)
	if err != nil {
		return Fleet{}, err
	}
	jobs, err := q.store.AssignedJobs(ctx)
	return Fleet{Workers: workers, Jobs: jobs}, err
}

// consider returns the job if it is for another worker to take.
func (q *Queue) consider(ctx context.Context, turn Turn) (declined *record.Job, err error) {
	q.accepting.Lock()
	defer q.accepting.Unlock()
	job, err := q.store.Job(ctx, turn.RunID)
	if !turn.covers(job) || !job.State.Active() || job.Worker != "" {
		return nil, err
	}
	fleet, err := q.assignments(ctx)
	if err != nil {
		return nil, err
	}
	taker := q.takerOf(job, fleet)
	if taker == "" {
		return job, nil
	}
	if err := q.store.AssignJob(ctx, job, taker); !errors.Is(err, store.ErrStale) {
		nudge(q.wake)
		return nil, err
	}
	return nil, nil
}

// takerOf returns this worker's name if it takes a job, or that of one that is already in its checkout.
func (q *Queue) takerOf(job *record.Job, fleet Fleet) string {
	wantedElsewhere := false
	for _, w := range fleet.Workers {
		if !w.Up || !w.Takes(job) {
			continue
		}
		if slices.ContainsFunc(fleet.JobsOf(w), func(other *record.Job) bool { return other.Lane() == job.Lane() }) {
			return w.Name
		}
		isMoving := job.Order.Move && job.Holder == q.self.Name && job.State == record.RunPending
		wantedElsewhere = wantedElsewhere || isMoving && w.Name != q.self.Name && fleet.HasRoom(w)
	}
	if wantedElsewhere || !fleet.HasRoom(q.self) {
		return ""
	}
	return q.self.Name
}

// work has no DBOS steps. A run keeps its own progress, in git and the store, and is safe to take
// up from any instant; a step would only add a record of the interruption as its result.
func (q *Queue) work(ctx dbos.Context, turn Turn) (bool, error) {
	_, release := q.holding(ctx)
	defer release()
	defer nudge(q.tidy)
	switch err := q.executor.work(ctx, turn); {
	case errors.Is(err, errTakenAway):
		q.log.Warn("the run was given to another worker, and its agent here has been stopped", "run", turn.RunID)
	case err != nil && !errors.Is(err, context.Canceled) && ctx.Err() == nil:
		q.log.Error("a queued run could not be worked on, and will be tried again", "run", turn.RunID, "error", err)
		return false, err
	}
	return true, ctx.Err()
}

// takeErrands does not count them against the slots: a person is waiting, and no agent runs.
func (q *Queue) takeErrands(ctx context.Context) error {
	errands, err := q.executor.errands(ctx)
	for _, errand := range errands {
		if q.store.AdvanceErrand(ctx, errand, record.ErrandTaken) != nil {
			continue
		}
		q.chores.Go(func() {
			if err := q.executor.runErrand(ctx, errand); err != nil {
				q.log.Warn("could not answer a request", "run", errand.RunID, "error", err)
			}
			nudge(q.tidy)
		})
	}
	return err
}
