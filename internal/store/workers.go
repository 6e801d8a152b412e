package store

import (
	"context"
	"database/sql"
	"time"

	"gatekeeper/internal/record"
)

// EnrolWorker gives a worker its name. It returns ErrStale if the name is another place's, unless
// evict is set and the worker there is down.
func (s *Store) EnrolWorker(ctx context.Context, worker *record.Worker, evict bool) error {
	return s.transact(ctx, func(w *writer) {
		w.mustChange(w.exec(`INSERT INTO workers (name, place, process, alive_until, detail) VALUES ($1, $2, $3, `+s.now()+` + $4, $5)
			ON CONFLICT (name) DO UPDATE SET place = excluded.place, process = excluded.process, alive_until = excluded.alive_until, detail = excluded.detail
			WHERE workers.place = excluded.place OR $6 AND workers.alive_until <= `+s.now(),
			worker.Name, worker.Place, worker.Process, worker.Lease.Microseconds(), w.json(worker), evict))
	})
}

// RenewWorker says that a worker is up for so much longer, which is nothing if it is stopping. It
// returns ErrStale if another process has its name.
func (s *Store) RenewWorker(ctx context.Context, worker *record.Worker, lease time.Duration) error {
	return s.swap(ctx, `UPDATE workers SET alive_until = `+s.now()+` + $1 WHERE name = $2 AND process = $3`,
		lease.Microseconds(), worker.Name, worker.Process)
}

// Workers returns every worker that there has been, by name.
func (s *Store) Workers(ctx context.Context) ([]*record.Worker, error) {
	return query(ctx, s, func(rows *sql.Rows) (*record.Worker, error) {
		worker, left := new(record.Worker), int64(0)
		err := scanDetail(rows, worker, &left)
		worker.DownFor = max(0, -time.Duration(left)*time.Microsecond)
		worker.Up = left > 0
		return worker, err
	}, `SELECT detail, alive_until - `+s.now()+` FROM workers ORDER BY name`)
}

// MarkPresent says that a process will be working on a run for so much longer.
func (s *Store) MarkPresent(ctx context.Context, runID, process string, lease time.Duration) error {
	return s.write(ctx, `INSERT INTO presences (run_id, process, alive_until) VALUES ($1, $2, `+s.now()+` + $3)
		ON CONFLICT (run_id) DO UPDATE SET process = excluded.process, alive_until = excluded.alive_until`, runID, process, lease.Microseconds())
}

// MarkAbsent takes that back, even for a worker that has lost its job.
func (s *Store) MarkAbsent(ctx context.Context, runID, process string) error {
	unfenced := *s
	unfenced.fence = nil
	return unfenced.write(ctx, `DELETE FROM presences WHERE run_id = $1 AND process = $2`, runID, process)
}

// IsPresent reports whether a process has lately said that it is working on a run.
func (s *Store) IsPresent(ctx context.Context, runID string) (bool, error) {
	var found int
	err := s.row(ctx, []any{&found}, `SELECT COUNT(*) FROM presences WHERE run_id = $1 AND alive_until > `+s.now(), runID)
	return found > 0, err
}
