// Package queue puts runs and schedules into the queue, and is the worker that takes them out and takes
// over from workers that have died. It is the only importer of DBOS.
//
// The store says what each job is, whether it is still wanted and who has it; DBOS says when its turn
// has come. A job passes through two DBOS queues. First it is offered to all who could take it, and
// then it waits in the queue of the worker that did. DBOS limits a worker one queue at a time, and so
// could not share its slots among the remotes, its machine's checkouts and the runs tied to it.
//
// A queued run is a saved, pending run, so it can be shown or withdrawn without DBOS, and a lost queue.db strands
// nothing. DBOS's cron only wakes the workers: package calendar says which tick is due, and one compare-and-swap saves
// it with its job. Leases go by the database's clock, so the machines' clocks need not agree.
package queue

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/gofrs/flock"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// DefaultLease leaves a takeover the time to clone, and still begin within a minute of a death.
const DefaultLease = 20 * time.Second

const (
	pollInterval = 150 * time.Millisecond
	// stopTimeout outlasts the interrupt and kill of an agent, and the snapshot of what it left.
	stopTimeout = time.Minute
)

// Options describe a worker.
type Options struct {
	// Name is made up if it is empty.
	Name string
	// Server makes it the worker inside `serve`, which takes every checkout on its machine and no remote.
	Server  bool
	Slots   int
	Lease   time.Duration
	Version string
	Log     *slog.Logger
	// Observe sees the events of the runs that it works on, from several goroutines. Its log names the worker.
	Observe func(log *slog.Logger, runID string, e record.Event)
}

// Queue is a worker that is up.
type Queue struct {
	registry *control.Registry
	store    *store.Store
	log      *slog.Logger
	self     *record.Worker
	executor *executor
	lock     *flock.Flock
	engine   dbos.Context

	// inHand holds the ids of the workflows that this process is running.
	inHand sync.Map
	// ordering keeps two requests for one plan from each making a run.
	ordering sync.Mutex
	// accepting keeps two offers from both getting the last slot.
	accepting sync.Mutex
	contact   contact
	// wake has the dispatcher look at once, and tidy the clones.
	wake, tidy chan struct{}

	// life ends when the worker stops, or must. Its heart beats on while it hands its runs back.
	life          context.Context
	end           context.CancelCauseFunc
	stopHeart     func()
	chores, heart sync.WaitGroup
}

// Start begins work on the jobs that are in the store, and on those that come.
func Start(ctx context.Context, registry *control.Registry, options Options) (*Queue, error) {
	q := &Queue{registry: registry, store: registry.Store, wake: make(chan struct{}, 1), tidy: make(chan struct{}, 1)}
	if err := q.enrol(ctx, options); err != nil {
		return nil, err
	}
	q.log = options.Log.With("worker", q.self.Name)
	q.executor = &executor{registry: registry, name: q.self.Name, observe: func(runID string, e record.Event) {
		options.Observe(q.log, runID, e)
	}}
	q.life, q.end = context.WithCancelCause(context.WithoutCancel(ctx))
	beating, stopHeart := context.WithCancel(context.WithoutCancel(ctx))
	q.stopHeart = stopHeart
	q.heart.Go(func() { q.repeat(beating, "renew the lease", pace(q.self)/5, nil, q.beat) })
	if err := q.launch(ctx); err != nil {
		q.Stop()
		if q.store.Shared() {
			return nil, fmt.Errorf("start the queue: %w; the user in GATEKEEPER_DATABASE_URL must own the database", err)
		}
		return nil, fmt.Errorf("start the queue: %w; if %s is damaged, delete it: the store knows what was queued",
			err, q.file())
	}
	for _, chore := range []struct {
		name  string
		every time.Duration
		early chan struct{}
		do    func(context.Context) error
	}{
		{"dispatch jobs", pollInterval, q.wake, q.dispatchAll},
		{"take errands", pollInterval, nil, q.takeErrands},
		{"take over from dead workers", pace(q.self) / 20, nil, q.reap},
		{"check the queue against the store", pace(q.self) / 4, nil, q.audit},
		{"keep the schedules", time.Second, nil, q.keepSchedules},
		{"tidy the clones", time.Minute, q.tidy, q.executor.tidy},
		{"forget old workflows", time.Hour, nil, q.forget},
	} {
		q.chores.Go(func() { q.repeat(q.life, chore.name, chore.every, chore.early, chore.do) })
	}
	return q, nil
}

// repeat does a chore now, and then at intervals and whenever early says. It logs a failure once for
// as long as that lasts.
func (q *Queue) repeat(
	ctx context.Context, chore string, every time.Duration, early chan struct{}, do func(context.Context) error,
) {
	for failing := false; ; {
		err := do(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			q.log.Warn("could not "+chore+", and will try again", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-early:
		case <-time.After(every):
		}
	}
}

func nudge(early chan struct{}) {
	select {
	case early <- struct{}{}:
	default:
	}
}

// Name is the worker's.
func (q *Queue) Name() string { return q.self.Name }

// Until returns a context that also ends if the worker cannot go on, with why as its cause.
func (q *Queue) Until(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(q.life, func() { cancel(context.Cause(q.life)) })
	return ctx
}

// Execute queues a run of a plan, or its unfinished run, and returns that run's id.
func (q *Queue) Execute(ctx context.Context, repositoryID, planPath string, order record.Order) (string, error) {
	q.ordering.Lock()
	defer q.ordering.Unlock()
	p, ref, err := planIn(ctx, q.registry, repositoryID, planPath)
	if err != nil {
		return "", err
	}
	job, err := NewOrders(p).Start(ctx, ref, order)
	if err != nil {
		return "", err
	}
	nudge(q.wake)
	return job.RunID, nil
}

// Resume queues a stopped run.
func (q *Queue) Resume(ctx context.Context, runID string, order record.Order) error {
	q.ordering.Lock()
	defer q.ordering.Unlock()
	_, err := NewOrders(q.registry.Everywhere()).Resume(ctx, runID, order)
	nudge(q.wake)
	return err
}

// AddSchedule has a listed repository's plan run afresh at each tick.
func (q *Queue) AddSchedule(
	ctx context.Context, repositoryID, planPath string, order record.Order, timing Timing,
) (*record.Schedule, error) {
	p, ref, err := planIn(ctx, q.registry, repositoryID, planPath)
	if err != nil {
		return nil, err
	}
	return NewSchedules(p).Add(ctx, ref, order, timing)
}

// Stop interrupts the runs in hand, gives them back to the queue, and returns how many it gave.
func (q *Queue) Stop() (handedBack int) {
	q.end(nil)
	var err error
	if q.engine != nil {
		err = dbos.Shutdown(q.engine, stopTimeout)
	}
	q.chores.Wait()
	q.stopHeart()
	q.heart.Wait()
	handedBack, leaveErr := q.leave(context.WithoutCancel(q.life))
	err = cmp.Or(err, leaveErr)
	if err != nil {
		q.log.Error("could not stop cleanly; another worker takes over when the lease ends", "error", err)
	}
	_ = q.lock.Unlock()
	return handedBack
}
