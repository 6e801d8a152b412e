package queue

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // Registers the driver.

	"gatekeeper/internal/store"
)

// DBOS stores these names with each workflow, and takes up only those that match. They are the same
// in every version, so that an upgrade strands nothing.
const (
	application   = "gatekeeper"
	version       = "1"
	offerWorkflow = "offer"
	workWorkflow  = "work"
	tickWorkflow  = "tick"
	remoteQueue   = "remote"
)

func machineQueue(machine string) string { return "machine:" + machine }
func workerQueue(name string) string     { return "worker:" + name }

func (q *Queue) file() string { return filepath.Join(q.registry.Home.DataDir, "queue.db") }

func (q *Queue) database() string {
	if !q.store.Shared() {
		return "sqlite:" + (&url.URL{Scheme: "file", Path: q.file()}).String()
	}
	given := q.registry.Home.DatabaseURL
	if strings.Contains(given, "pool_max_conns") {
		return given
	}
	// DBOS's own twenty would let five workers fill a default server.
	if strings.Contains(given, "?") {
		return given + "&pool_max_conns=4"
	}
	return given + "?pool_max_conns=4"
}

func (q *Queue) launch(ctx context.Context) (err error) {
	// These are for a DBOS program of the user's, and would override ours. Gates still get them.
	for _, name := range []string{"DBOS__APPVERSION", "DBOS__VMID", "DBOS__APPID", "DBOS__CLOUD"} {
		if value, set := os.LookupEnv(name); set {
			_ = os.Unsetenv(name)
			defer func() { _ = os.Setenv(name, value) }()
		}
	}
	// DBOS takes no lock to make or migrate its tables in PostgreSQL.
	err = q.store.Alone(ctx, "gatekeeper queue migrations", time.Minute, func() (err error) {
		// DBOS cancels for good the workflows of a context that ends in any way but by Shutdown.
		q.engine, err = dbos.NewContext(context.WithoutCancel(ctx), dbos.Config{
			AppName:                        application,
			ApplicationVersion:             version,
			ExecutorID:                     q.self.Name,
			DatabaseURL:                    q.database(),
			Logger:                         slog.New(problemsOnly{q.log.Handler()}),
			SchedulerPollingInterval:       time.Second,
			SystemDBIdleTransactionTimeout: store.StallLimit,
		})
		return err
	})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(q.engine, q.offer, dbos.WithWorkflowName(offerWorkflow))
	dbos.RegisterWorkflow(q.engine, q.work, dbos.WithWorkflowName(workWorkflow))
	dbos.RegisterWorkflow(q.engine, q.tick, dbos.WithWorkflowName(tickWorkflow))
	oneOffer, inTurn := dbos.WithWorkerConcurrency(1), dbos.WithPartitionConcurrency(1)
	own := workerQueue(q.self.Name)
	queues := map[string][]dbos.QueueOption{machineQueue(q.self.Machine): {oneOffer, inTurn}, own: {inTurn}}
	if !q.self.LocalOnly {
		queues[remoteQueue] = []dbos.QueueOption{oneOffer}
	}
	if q.self.Slots > 0 {
		queues[own] = append(queues[own], dbos.WithWorkerConcurrency(q.self.Slots))
	}
	var names []string
	for name, limits := range queues {
		if _, err := dbos.RegisterQueue(q.engine, name, append(limits, dbos.WithQueueBasePollingInterval(pollInterval))...); err != nil {
			return err
		}
		names = append(names, name)
	}
	dbos.ListenQueues(q.engine, names...)
	return dbos.Launch(q.engine)
}

// forget keeps DBOS's tables small. The store has all that is worth knowing of a finished workflow.
func (q *Queue) forget(context.Context) error {
	for {
		old, err := q.workflows(dbos.WithFilterCompletedBefore(time.Now().Add(-time.Hour)), dbos.WithFilterLimit(500))
		if len(old) == 0 {
			return err
		}
		ids := make([]string, len(old))
		for i, w := range old {
			ids[i] = w.ID
		}
		if err := dbos.DeleteWorkflows(q.engine, ids); err != nil {
			return err
		}
	}
}

func (q *Queue) workflows(filters ...dbos.ListWorkflowsOption) ([]dbos.WorkflowStatus, error) {
	return dbos.ListWorkflows(q.engine, append(filters, dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))...)
}

// problemsOnly drops what DBOS logs of its ordinary work, of an offer that was passed on, and of its
// own shutdown.
type problemsOnly struct{ slog.Handler }

func (problemsOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (h problemsOnly) Handle(ctx context.Context, r slog.Record) error {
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

func (h problemsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return problemsOnly{h.Handler.WithAttrs(attrs)}
}
