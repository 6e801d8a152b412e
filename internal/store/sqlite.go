package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Open opens the SQLite file at path, creating or migrating it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	s := &Store{dialect: sqliteFile(path)}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, s.explain(err)
	}
	// On macOS only fullfsync gets a write past the drive's own cache.
	options := "?_txlock=immediate&_pragma=busy_timeout(15000)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String()+options)
	if err != nil {
		return nil, s.explain(err)
	}
	// A server has many readers, and a new connection costs more than most of their queries.
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s.db = db
	if err := s.migrateFile(ctx, path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *Store) migrateFile(ctx context.Context, path string) error {
	if current, err := s.isCurrent(ctx); current || err != nil {
		return err
	}
	lock := flock.New(path + ".lock") // goose has no lock of its own for SQLite.
	if err := lock.Lock(); err != nil {
		return s.explain(err)
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil {
		return s.explain(err)
	}
	if err := os.Chmod(path, 0o600); err != nil { // It holds the config, notification URLs included.
		return s.explain(err)
	}
	return s.migrate(ctx, goose.DialectSQLite3, func(version int) error {
		backup := fmt.Sprintf("%s.v%d.backup", path, version)
		// SQLite fills an empty file, and keeps its mode.
		if err := os.WriteFile(backup+".draft", nil, 0o600); err != nil {
			return err
		}
		if _, err := s.db.ExecContext(ctx, "VACUUM INTO $1", backup+".draft"); err != nil {
			return err
		}
		return os.Rename(backup+".draft", backup)
	})
}

type sqliteFile string

func (f sqliteFile) name() string { return string(f) }
func (sqliteFile) now() string    { return "CAST(unixepoch('subsec') * 1000000 AS BIGINT)" }

// A transaction holds the whole file, and waits for it by itself.
func (sqliteFile) lock() string          { return "" }
func (sqliteFile) passing(error) bool    { return false }
func (sqliteFile) bind(args []any) []any { return args }

func (sqliteFile) commit(_ context.Context, _ *sql.DB, tx *sql.Tx, _ func(func() error) error) error {
	return tx.Commit()
}

func (sqliteFile) purge(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func (sqliteFile) remedy(err error) string {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return "move that file away and run the plan again: finished steps come back from git"
		case sqlite3.SQLITE_FULL:
			return "free some disk space, then try again"
		case sqlite3.SQLITE_BUSY:
			return "close the program that holds it locked, then try again"
		}
	}
	return "check its folder's permissions and free space, or set GATEKEEPER_HOME to another folder"
}
