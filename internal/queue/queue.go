// Package queue works on queued runs, one at a time for each checkout, and takes them up again
// after its process has died. It is the only importer of DBOS.
//
// The store says what each job is and whether it is still wanted; DBOS says when its turn has come.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // Registers the driver.
	"github.com/gofrs/flock"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

// DBOS stores these names with each workflow, and takes up only those that match. Changing one
// strands what an earlier gatekeeper queued.
const (
	application  = "gatekeeper"
	version      = "1"
	executor     = "server"
	queueName    = "runs"
	workflowName = "work"
)

const (
	pollInterval = 200 * time.Millisecond
	// stopTimeout outlasts the interrupt and kill of an agent, and the snapshot of what it left.
	stopTimeout = time.Minute
)

// Queue is the worker for one store's jobs.
type Queue struct {
	registry *control.Registry
	log      *slog.Logger
	observe  func(runID string, e record.Event)
	lock     *flock.Flock
	engine   dbos.Context
	runs     dbos.Queue
}

// turn is a workflow's input.
type turn struct{ RunID, Ticket string }

// Start begins work on the jobs that are in the store, and on those that come. Observe sees the
// events of the runs that it works on, from several goroutines.
func Start(ctx context.Context, registry *control.Registry, log *slog.Logger, observe func(runID string, e record.Event)) (*Queue, error) {
	q := &Queue{registry: registry, log: log, observe: observe}
	if err := q.claimExecutor(ctx); err != nil {
		return nil, err
	}
	if err := q.launch(ctx); err != nil {
		q.Stop()
		return nil, fmt.Errorf("start the queue: %w; if %s is damaged, delete it: the store knows what was queued", err, q.file())
	}
	return q, nil
}

func (q *Queue) file() string { return filepath.Join(q.registry.Home.DataDir, "queue.db") }

// claimExecutor comes first, since DBOS takes every workflow under its executor's name for a dead
// process's, and would run a live one a second time.
func (q *Queue) claimExecutor(ctx context.Context) error {
	q.lock = flock.New(q.file() + "." + executor + ".lock")
	patience, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := q.lock.TryLockContext(patience, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another `gatekeeper serve` is using %s; one server shows every repository, so open that one, or stop it first", q.registry.Home.DataDir)
	}
	return err
}

func (q *Queue) launch(ctx context.Context) (err error) {
	// DBOS cancels for good the workflows of a context that ends in any way but by Shutdown.
	q.engine, err = dbos.NewContext(context.WithoutCancel(ctx), dbos.Config{
		AppName: application, ApplicationVersion: version, ExecutorID: executor, Logger: slog.New(unlessStopping{q.log.Handler()}),
		DatabaseURL: "sqlite:" + (&url.URL{Scheme: "file", Path: q.file()}).String(),
	})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(q.engine, q.work, dbos.WithWorkflowName(workflowName))
	if q.runs, err = dbos.RegisterQueue(q.engine, queueName, dbos.WithPartitionConcurrency(1), dbos.WithQueueBasePollingInterval(pollInterval)); err != nil {
		return err
	}
	// A process may have died between saving a job and telling DBOS of it.
	jobs, err := q.registry.Store.ActiveJobs(ctx)
	if err != nil {
		return err
	}
	if err := dbos.Launch(q.engine); err != nil {
		return err
	}
	for _, job := range jobs {
		if err := q.dispatch(job); err != nil {
			return err
		}
	}
	return nil
}

// work has no DBOS steps. A run keeps its own progress, in git and the store, and is safe to take
// up from any instant; a step would only add a record of the interruption as its result.
func (q *Queue) work(ctx dbos.Context, t turn) (bool, error) {
	err := control.Work(ctx, q.registry.Home, t.RunID, t.Ticket, q.observe)
	if err != nil && ctx.Err() == nil {
		q.log.Error("a queued run could not be worked on", "run", t.RunID, "error", err)
	}
	return err == nil, err
}

// dispatch does nothing for a job that DBOS already has.
func (q *Queue) dispatch(job *record.Job) error {
	known, err := dbos.ListWorkflows(q.engine, dbos.WithFilterWorkflowIDs(job.Ticket))
	if err != nil {
		return err
	}
	if len(known) > 0 {
		if status := known[0].Status; status == dbos.WorkflowStatusEnqueued || status == dbos.WorkflowStatusPending {
			return nil
		}
		// Its workflow gave up, as it does when the store cannot be written.
		if err := dbos.DeleteWorkflows(q.engine, []string{job.Ticket}); err != nil {
			return err
		}
	}
	_, err = dbos.RunWorkflow(q.engine, q.work, turn{job.RunID, job.Ticket},
		dbos.WithWorkflowID(job.Ticket), dbos.WithQueue(q.runs), dbos.WithQueuePartitionKey(job.Checkout))
	return err
}

// Execute queues a run of a plan, or its unfinished run, and returns that run's id.
func (q *Queue) Execute(ctx context.Context, repositoryID, planPath string, order record.Order) (string, error) {
	job, err := q.registry.OrderStart(ctx, repositoryID, planPath, order)
	if err != nil {
		return "", err
	}
	return job.RunID, q.dispatch(job)
}

// Resume queues a stopped run.
func (q *Queue) Resume(ctx context.Context, runID string, order record.Order) error {
	job, err := q.registry.OrderResume(ctx, runID, order)
	if err != nil {
		return err
	}
	return q.dispatch(job)
}

// Stop interrupts the runs in hand, and leaves them queued for the next Start.
func (q *Queue) Stop() {
	if q.engine != nil {
		if err := dbos.Shutdown(q.engine, stopTimeout); err != nil {
			q.log.Error("the queue did not stop cleanly", "error", err)
		}
	}
	_ = q.lock.Unlock()
}

// unlessStopping drops what DBOS logs of its ordinary work, and of its own shutdown.
type unlessStopping struct{ slog.Handler }

func (unlessStopping) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (h unlessStopping) Handle(ctx context.Context, r slog.Record) error {
	stopping := false
	r.Attrs(func(a slog.Attr) bool {
		err, _ := a.Value.Any().(error)
		stopping = errors.Is(err, context.Canceled)
		return !stopping
	})
	if stopping {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func (h unlessStopping) WithAttrs(attrs []slog.Attr) slog.Handler {
	return unlessStopping{h.Handler.WithAttrs(attrs)}
}
