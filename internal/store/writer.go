package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"gatekeeper/internal/record"
)

// ErrStale means that another process got there first.
var ErrStale = errors.New("the run was changed by another process")

// fence is one worker's turn at a job.
type fence struct {
	runID, ticket string
	turn          int
}

// Fenced returns the store for a job's worker. Once the job has been taken from that worker, every
// write returns ErrStale.
func (s *Store) Fenced(job *record.Job) *Store {
	fenced := *s
	fenced.fence = &fence{job.RunID, job.Ticket, job.Turn}
	return &fenced
}

// writer is a transaction that does nothing after its first error.
type writer struct {
	store *Store
	ctx   context.Context
	tx    *sql.Tx
	err   error
}

// transact may call write more than once.
func (s *Store) transact(ctx context.Context, write func(*writer)) error {
	retry := func(try func() error) error { return s.retry(ctx, try) }
	return s.explain(retry(func() error {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		w := &writer{store: s, ctx: ctx, tx: tx}
		if f := s.fence; f != nil {
			w.hold(`SELECT 1 FROM jobs WHERE run_id = $1 AND ticket = $2 AND turn = $3`, f.runID, f.ticket, f.turn)
		}
		if write(w); w.err != nil {
			return w.err
		}
		return s.commit(ctx, s.db, tx, retry)
	}))
}

// write is a transaction of one statement.
func (s *Store) write(ctx context.Context, statement string, args ...any) error {
	return s.transact(ctx, func(w *writer) { w.exec(statement, args...) })
}

// swap is a write that names the state it expects, and returns ErrStale if it found another.
func (s *Store) swap(ctx context.Context, statement string, args ...any) error {
	return s.transact(ctx, func(w *writer) { w.mustChange(w.exec(statement, args...)) })
}

func (w *writer) exec(statement string, args ...any) (changed int64) {
	if w.err != nil {
		return 0
	}
	var result sql.Result
	if result, w.err = w.tx.ExecContext(w.ctx, statement, w.store.bind(args)...); w.err == nil {
		changed, w.err = result.RowsAffected()
	}
	return changed
}

func (w *writer) number(statement string, args ...any) (n int) {
	if w.err == nil {
		w.err = w.tx.QueryRowContext(w.ctx, statement, w.store.bind(args)...).Scan(&n)
	}
	return n
}

// hold keeps a row as it is until the transaction ends, and fails that with ErrStale if there is none.
func (w *writer) hold(statement string, args ...any) {
	if w.number(statement+w.store.lock(), args...); errors.Is(w.err, sql.ErrNoRows) {
		w.err = ErrStale
	}
}

// mustChange takes the rows changed by a statement that names the state it expects.
func (w *writer) mustChange(changed int64) {
	if changed == 0 && w.err == nil {
		w.err = ErrStale
	}
}

func (w *writer) json(value any) string {
	data, err := json.Marshal(value)
	if w.err == nil {
		w.err = err
	}
	return string(data)
}
