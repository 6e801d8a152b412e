package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var embedded embed.FS

// goMigrations counts those that SQL alone cannot do for both databases.
const goMigrations = 2

// migrations returns those that are SQL, and the latest version.
func migrations() (fs.FS, int) {
	folder, _ := fs.Sub(embedded, "migrations")
	files, _ := fs.ReadDir(folder, ".")
	return folder, len(files) + goMigrations
}

// version is zero for a database that has no tables yet, or cannot be read.
func (s *Store) version(ctx context.Context) (version int) {
	_ = s.db.QueryRowContext(ctx, "SELECT MAX(version_id) FROM goose_db_version").Scan(&version)
	return version
}

// isCurrent refuses a store from a newer gatekeeper, before anything is written to it.
func (s *Store) isCurrent(ctx context.Context) (bool, error) {
	version := s.version(ctx)
	_, latest := migrations()
	if version > latest {
		return false, fmt.Errorf("the store %s was written by a newer gatekeeper, and has been left as it is; upgrade this one", s.name())
	}
	return version == latest, nil
}

// migrate needs a lock that keeps other processes from doing the same.
func (s *Store) migrate(ctx context.Context, kind goose.Dialect, backUp func(version int) error) error {
	if current, err := s.isCurrent(ctx); current || err != nil {
		return err
	}
	if version := s.version(ctx); version > 0 {
		if err := backUp(version); err != nil {
			return s.explain(fmt.Errorf("back it up before its upgrade: %w", err))
		}
	}
	folder, _ := migrations()
	queuedRuns := goose.NewGoMigration(4, &goose.GoFunc{RunTx: s.saveQueuedRuns}, nil)
	workspaces := goose.NewGoMigration(5, &goose.GoFunc{RunTx: s.giveRunsWorkspaces}, nil)
	provider, err := goose.NewProvider(kind, s.db, folder, goose.WithGoMigrations(queuedRuns, workspaces))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return s.explain(err)
}
