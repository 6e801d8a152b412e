package store

import (
	"context"

	"gatekeeper/internal/record"
)

// AddJob saves a job in place of its run's last one. It returns ErrStale if that is still active.
func (s *Store) AddJob(ctx context.Context, job *record.Job) error {
	return s.transact(ctx, func(w *writer) {
		w.mustChange(w.exec(`INSERT INTO jobs (run_id, repository_id, ticket, state, queued_at, detail) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (run_id) DO UPDATE SET ticket = excluded.ticket, state = excluded.state, queued_at = excluded.queued_at, detail = excluded.detail
			WHERE jobs.state NOT IN ('pending', 'running')`,
			job.RunID, w.repository(job.Origin), job.Ticket, string(job.State), job.QueuedAt.UnixMicro(), w.json(job)))
	})
}

// UpdateJob saves an active job's next state. It returns ErrStale if the job has been withdrawn or replaced.
func (s *Store) UpdateJob(ctx context.Context, job *record.Job) error {
	return s.transact(ctx, func(w *writer) {
		w.mustChange(w.exec(`UPDATE jobs SET state = $1, detail = $2 WHERE run_id = $3 AND ticket = $4 AND state IN ('pending', 'running')`,
			string(job.State), w.json(job), job.RunID, job.Ticket))
	})
}

// WithdrawJob saves a job that a person has paused or cancelled, whatever state it was in.
func (s *Store) WithdrawJob(ctx context.Context, job *record.Job) error {
	return s.transact(ctx, func(w *writer) {
		w.exec(`UPDATE jobs SET state = $1, detail = $2 WHERE run_id = $3 AND ticket = $4`, string(job.State), w.json(job), job.RunID, job.Ticket)
	})
}

// RemoveJob forgets a job whose run has stopped.
func (s *Store) RemoveJob(ctx context.Context, job *record.Job) error {
	return s.transact(ctx, func(w *writer) { w.exec(`DELETE FROM jobs WHERE run_id = $1 AND ticket = $2`, job.RunID, job.Ticket) })
}

// Job returns a run's job, or nil if it has none.
func (s *Store) Job(ctx context.Context, runID string) (*record.Job, error) {
	jobs, err := query(ctx, s, detailOnly[record.Job], `SELECT detail FROM jobs WHERE run_id = $1`, runID)
	if len(jobs) == 0 {
		return nil, err
	}
	return jobs[0], nil
}

// ActiveJobs returns the jobs that are waiting or being worked on, oldest first.
func (s *Store) ActiveJobs(ctx context.Context) ([]*record.Job, error) {
	return query(ctx, s, detailOnly[record.Job], `SELECT detail FROM jobs WHERE state IN ('pending', 'running') ORDER BY queued_at`)
}

// UnstartedJobs returns the jobs whose runs do not exist yet, newest first: those of one checkout,
// or with an empty path those of all.
func (s *Store) UnstartedJobs(ctx context.Context, path string) ([]*record.Job, error) {
	return query(ctx, s, detailOnly[record.Job],
		`SELECT detail FROM jobs WHERE ($1 OR repository_id = $2) AND NOT EXISTS (SELECT 1 FROM runs WHERE id = run_id) ORDER BY queued_at DESC`,
		path == "", RepositoryID(path))
}
