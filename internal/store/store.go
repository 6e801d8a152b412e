// Package store keeps runs in SQL. A change and its events are saved in one transaction.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed migrations/*.sql
var embedded embed.FS

const connections = 8

// Store is an open database.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens the SQLite file at path, creating or migrating it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	s := &Store{path: path}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, s.explain(err)
	}
	options := "?_txlock=immediate&_pragma=busy_timeout(15000)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String()+options)
	if err != nil {
		return nil, s.explain(err)
	}
	// A server has many readers, and a new connection costs more than most of their queries.
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s.db = db
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate(ctx context.Context) error {
	migrations, _ := fs.Sub(embedded, "migrations")
	files, _ := fs.ReadDir(migrations, ".")
	var version int
	err := s.db.QueryRowContext(ctx, "SELECT MAX(version_id) FROM goose_db_version").Scan(&version)
	if err == nil && version == len(files) {
		return nil
	}
	if version > len(files) {
		return fmt.Errorf("the store %s was written by a newer gatekeeper; upgrade, or set GATEKEEPER_HOME to another folder", s.path)
	}

	lock := flock.New(s.path + ".lock") // goose has no lock of its own for SQLite.
	if err := lock.Lock(); err != nil {
		return s.explain(err)
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
		return s.explain(err)
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, migrations)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err == nil {
		err = os.Chmod(s.path, 0o600) // It holds the config, notification URLs included.
	}
	return s.explain(err)
}

// explain names the store in an error, with the remedy for its kind.
func (s *Store) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrStale) {
		return err
	}
	remedy := "check its folder's permissions and free space, or set GATEKEEPER_HOME to another folder"
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			remedy = "move that file away and run the plan again: finished steps come back from git"
		case sqlite3.SQLITE_FULL:
			remedy = "free some disk space, then try again"
		case sqlite3.SQLITE_BUSY:
			remedy = "close the program that holds it locked, then try again"
		}
	}
	return fmt.Errorf("cannot use the store %s: %w; %s", s.path, err, remedy)
}

// query returns the rows of a query, each made by scan.
func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), statement string, args ...any) ([]T, error) {
	rows, err := s.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, s.explain(err)
		}
		all = append(all, one)
	}
	return all, s.explain(rows.Err())
}

// scanDetail reads a row whose first column is a JSON record.
func scanDetail(rows *sql.Rows, record any, others ...any) error {
	var detail []byte
	if err := rows.Scan(append([]any{&detail}, others...)...); err != nil {
		return err
	}
	return json.Unmarshal(detail, record)
}

func detailOnly[T any](rows *sql.Rows) (*T, error) {
	record := new(T)
	return record, scanDetail(rows, record)
}
