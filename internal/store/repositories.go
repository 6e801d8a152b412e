package store

import (
	"context"
	"database/sql"

	"gatekeeper/internal/record"
)

// Repository is where runs are started from: a checkout's path, or a remote's URL.
type Repository struct{ ID, Path string }

// RepositoryID identifies one.
func RepositoryID(path string) string { return digest(path)[:12] }

// repository lists a checkout for its own machine, and a remote for all.
func (w *writer) repository(path, machine string) (id string) {
	if id = RepositoryID(path); record.IsRemoteURL(path) {
		machine = ""
	}
	w.exec(`INSERT INTO repositories (id, path) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, path)
	w.exec(`INSERT INTO listings (repository_id, machine) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, machine)
	return id
}

// AddRepository puts one on the list, as its first run also does.
func (s *Store) AddRepository(ctx context.Context, path string) error {
	return s.transact(ctx, func(w *writer) { w.repository(path, s.Machine) })
}

// RemoveRepository takes one off the list together with its schedules, and keeps its runs.
func (s *Store) RemoveRepository(ctx context.Context, id string) error {
	schedules, err := s.Schedules(ctx)
	if err != nil {
		return err
	}
	return s.transact(ctx, func(w *writer) {
		for _, schedule := range schedules {
			// Another machine may have a checkout at the same path.
			if job := schedule.Job; RepositoryID(job.Origin) == id && (job.IsRemote() || job.Machine == s.Machine) {
				w.exec(`DELETE FROM schedules WHERE id = $1`, schedule.ID)
			}
		}
		w.exec(`DELETE FROM listings WHERE repository_id = $1 AND machine IN ('', $2)`, id, s.Machine)
	})
}

// Repositories returns this machine's list, by path.
func (s *Store) Repositories(ctx context.Context) ([]Repository, error) {
	return query(ctx, s, func(rows *sql.Rows) (r Repository, err error) {
		err = rows.Scan(&r.ID, &r.Path)
		return r, err
	}, `SELECT id, path FROM repositories WHERE id IN (SELECT repository_id FROM listings WHERE machine IN ('', $1)) ORDER BY path`, s.Machine)
}
