// Package store keeps runs in SQL: in SQLite for one machine, or in PostgreSQL for several. A change
// and its events are saved in one transaction.
//
// Records are JSON. Columns hold only what is filtered or sorted on, so a new field needs no migration, and both
// databases share one schema and one set of queries.
package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

const connections = 8

// dialect is all that differs between the two databases.
type dialect interface {
	name() string
	// now is an expression for the database's time, in Unix microseconds.
	now() string
	// lock ends a SELECT that must hold its rows until the transaction is over.
	lock() string
	// passing reports whether trying again may put an error right.
	passing(err error) bool
	remedy(err error) string
	bind(args []any) []any
	commit(ctx context.Context, db *sql.DB, tx *sql.Tx, retry func(func() error) error) error
	// purge removes what is left on disk of rows that were overwritten.
	purge(ctx context.Context, db *sql.DB) error
}

// Store is an open database. Its copies share their connections.
type Store struct {
	// Machine names this one among those that share the store. It is empty if none can.
	Machine string

	db *sql.DB
	dialect
	// patience is how long a database that is out of reach is waited for.
	patience time.Duration
	fence    *fence
	// credentials are taken out of whatever runs write.
	credentials []string
	// mask, if set, hides more such texts.
	mask Mask
}

// Shared reports whether other machines may be using the store.
func (s *Store) Shared() bool { return s.Machine != "" }

// Name says which store this is, with no password.
func (s *Store) Name() string { return s.name() }

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Patient returns the store for a run, which sits out a restart of the database.
func (s *Store) Patient() *Store {
	patient := *s
	patient.patience = 12 * time.Hour
	return &patient
}

// Ping says why the database does not answer, if it does not.
func (s *Store) Ping(ctx context.Context) error {
	return s.explain(s.db.QueryRowContext(ctx, "SELECT 1").Scan(new(int)))
}

// storeError names the store, and the remedy for the kind of failure.
type storeError struct {
	store, remedy string
	error
}

func (e storeError) Error() string {
	return "cannot use the store " + e.store + ": " + e.error.Error() + "; " + e.remedy
}

func (e storeError) Unwrap() error { return e.error }

func (s *Store) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrStale) {
		return err
	}
	return storeError{s.name(), s.remedy(err), err}
}

// retry repeats what failed for a passing reason, for as long as the store has patience.
func (s *Store) retry(ctx context.Context, try func() error) error {
	began := time.Now()
	for rest := 20 * time.Millisecond; ; rest = min(2*rest, 500*time.Millisecond) {
		err := try()
		if err == nil || ctx.Err() != nil || !s.passing(err) || time.Since(began) > s.patience {
			return err
		}
		time.Sleep(rest)
	}
}

// query returns the rows of a query, each made by scan.
func query[T any](
	ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), statement string, args ...any,
) (all []T, err error) {
	err = s.retry(ctx, func() error {
		rows, err := s.db.QueryContext(ctx, statement, s.bind(args)...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for all = nil; rows.Next(); {
			one, err := scan(rows)
			if err != nil {
				return err
			}
			all = append(all, one)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, s.explain(err)
	}
	return all, nil
}

// row reads the one row of a query into its targets.
func (s *Store) row(ctx context.Context, targets []any, statement string, args ...any) error {
	return s.explain(s.retry(ctx, func() error {
		return s.db.QueryRowContext(ctx, statement, s.bind(args)...).Scan(targets...)
	}))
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

func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
