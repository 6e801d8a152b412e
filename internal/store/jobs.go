package store

import (
	"context"
	"database/sql"

	"gatekeeper/internal/record"
)

const (
	jobIsActive = `state IN ('pending', 'running')`
	// jobIsAt takes a run's id, a ticket and a turn.
	jobIsAt    = `run_id = $1 AND ticket = $2 AND turn = $3`
	selectJobs = `SELECT detail, turn, worker, dispatched FROM jobs `
)

func scanJob(rows *sql.Rows) (*record.Job, error) {
	job := new(record.Job)
	return job, scanDetail(rows, job, &job.Turn, &job.Worker, &job.Dispatched)
}

// QueuedRun is a run that has not started, to be saved in one transaction with its job. The zero value
// saves no run.
type QueuedRun struct {
	Run *record.Run
	// Steps replace the run's, unless there are none.
	Steps []*record.Step
}

// transactWith saves a queued run after a write to its job. If the run has changed since it was read,
// as when it has started, it saves neither and returns ErrStale.
func (s *Store) transactWith(ctx context.Context, queued QueuedRun, write func(*writer)) error {
	if queued.Run == nil {
		return s.transact(ctx, write)
	}
	err := s.transact(ctx, func(w *writer) {
		write(w) // A worker's transactions also lock the job before the run.
		w.run(queued.Run)
		w.steps(queued.Run.ID, queued.Steps, len(queued.Steps) > 0)
	})
	if err == nil {
		queued.Run.Revision++
	}
	return err
}

// AddJob saves a job in place of its run's last one. It returns ErrStale if that is still active, unless
// it is the one given as replaced.
func (s *Store) AddJob(ctx context.Context, job, replaced *record.Job, queued QueuedRun) error {
	return s.transactWith(ctx, queued, func(w *writer) {
		if replaced != nil {
			w.exec(`DELETE FROM jobs WHERE `+jobIsAt, replaced.RunID, replaced.Ticket, replaced.Turn)
		}
		w.job(job)
	})
}

func (w *writer) job(job *record.Job) {
	w.mustChange(w.exec(`INSERT INTO jobs (run_id, repository_id, ticket, state, queued_at, detail, worker) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (run_id) DO UPDATE SET ticket = excluded.ticket, state = excluded.state, queued_at = excluded.queued_at, detail = excluded.detail,
			worker = excluded.worker, turn = 0, dispatched = FALSE
		WHERE jobs.state NOT IN ('pending', 'running')`,
		job.RunID, w.repository(job.Origin, job.Machine), job.Ticket, string(job.State), job.QueuedAt.UnixMicro(), w.json(job), job.Worker))
}

// UpdateJob saves an active job's next state. It returns ErrStale if the job has been withdrawn,
// replaced or given to another worker.
func (s *Store) UpdateJob(ctx context.Context, job *record.Job, queued QueuedRun) error {
	return s.transactWith(ctx, queued, func(w *writer) {
		w.mustChange(w.exec(`UPDATE jobs SET state = $4, detail = $5 WHERE `+jobIsAt+` AND `+jobIsActive, job.RunID,
			job.Ticket, job.Turn, string(job.State), w.told(job)))
	})
}

// WithdrawJob saves a job that a person has paused or cancelled, whatever state it was in.
func (s *Store) WithdrawJob(ctx context.Context, job *record.Job, queued QueuedRun) error {
	return s.transactWith(ctx, queued, func(w *writer) {
		w.exec(`UPDATE jobs SET state = $1, detail = $2 WHERE run_id = $3 AND ticket = $4`, string(job.State), w.json(job),
			job.RunID, job.Ticket)
	})
}

// RemoveJob forgets a job whose run has stopped.
func (s *Store) RemoveJob(ctx context.Context, job *record.Job) error {
	return s.write(ctx, `DELETE FROM jobs WHERE `+jobIsAt, job.RunID, job.Ticket, job.Turn)
}

// AssignJob gives a worker a job that has none. It returns ErrStale if the job is not so any more.
func (s *Store) AssignJob(ctx context.Context, job *record.Job, worker string) error {
	err := s.swap(ctx, `UPDATE jobs SET worker = $4, dispatched = FALSE WHERE `+jobIsAt+` AND worker = '' AND `+jobIsActive, job.RunID, job.Ticket, job.Turn, worker)
	if err == nil {
		job.Worker, job.Dispatched = worker, false
	}
	return err
}

// ReassignJob starts a job's next turn, with the named worker or with none. It returns ErrStale if
// the job has changed hands or state since it was read.
func (s *Store) ReassignJob(ctx context.Context, job *record.Job, worker string) error {
	return s.transact(ctx, func(w *writer) {
		w.mustChange(w.exec(`UPDATE jobs SET turn = turn + 1, worker = $4, dispatched = FALSE WHERE `+jobIsAt+` AND worker = $5 AND state = $6`,
			job.RunID, job.Ticket, job.Turn, worker, job.Worker, string(job.State)))
		if job.State == record.RunRunning {
			w.exec(`DELETE FROM presences WHERE run_id = $1`, job.RunID)
		}
	})
}

// MarkDispatched records that the queue knows of a job as it was read.
func (s *Store) MarkDispatched(ctx context.Context, job *record.Job) error {
	return s.write(ctx, `UPDATE jobs SET dispatched = TRUE WHERE `+jobIsAt+` AND worker = $4`, job.RunID, job.Ticket,
		job.Turn, job.Worker)
}

// Job returns a run's job, or nil if it has none.
func (s *Store) Job(ctx context.Context, runID string) (*record.Job, error) {
	return first(query(ctx, s, scanJob, selectJobs+`WHERE run_id = $1`, runID))
}

func first[T any](all []*T, err error) (*T, error) {
	if len(all) == 0 {
		return nil, err
	}
	return all[0], nil
}

// ActiveJobs returns the jobs that are waiting or being worked on, oldest first.
func (s *Store) ActiveJobs(ctx context.Context) ([]*record.Job, error) {
	return query(ctx, s, scanJob, selectJobs+`WHERE `+jobIsActive+` ORDER BY queued_at`)
}

// UndispatchedJobs returns those of them that the queue has yet to be told of.
func (s *Store) UndispatchedJobs(ctx context.Context) ([]*record.Job, error) {
	return query(ctx, s, scanJob, selectJobs+`WHERE NOT dispatched AND `+jobIsActive+` ORDER BY queued_at`)
}

// AssignedJobs returns those of them that have a worker.
func (s *Store) AssignedJobs(ctx context.Context) ([]*record.Job, error) {
	return query(ctx, s, scanJob, selectJobs+`WHERE worker <> '' AND `+jobIsActive+` ORDER BY queued_at`)
}
