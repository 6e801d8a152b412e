package store

import (
	"context"
	"database/sql"
)

// Repository is a checkout that runs are started from.
type Repository struct{ ID, Path string }

// RepositoryID identifies the checkout that runs are started from.
func RepositoryID(path string) string { return digest(path)[:12] }

func (w *writer) repository(path string) (id string) {
	id = RepositoryID(path)
	w.exec(`INSERT INTO repositories (id, path) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET listed = TRUE`, id, path)
	return id
}

// AddRepository puts a checkout on the list, as its first run also does.
func (s *Store) AddRepository(ctx context.Context, path string) error {
	return s.transact(ctx, func(w *writer) { w.repository(path) })
}

// RemoveRepository takes a checkout off the list, and keeps its runs.
func (s *Store) RemoveRepository(ctx context.Context, id string) error {
	return s.transact(ctx, func(w *writer) { w.exec(`UPDATE repositories SET listed = FALSE WHERE id = $1`, id) })
}

// Repositories returns the listed checkouts, by path.
func (s *Store) Repositories(ctx context.Context) ([]Repository, error) {
	return query(ctx, s, func(rows *sql.Rows) (r Repository, err error) {
		err = rows.Scan(&r.ID, &r.Path)
		return r, err
	}, `SELECT id, path FROM repositories WHERE listed ORDER BY path`)
}
