package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"gatekeeper/internal/record"
)

// Filter selects runs. Its zero value selects all of them.
type Filter struct {
	// Checkout matches the runs that were started from it or that work in it.
	Checkout   string
	Clone      string
	Plan       string
	IDPrefix   string
	Unfinished bool
	// Started leaves out the runs that have only been queued, and Unstarted the others.
	Started, Unstarted bool
	// Offset counts only with a Limit.
	Limit, Offset int
}

// Runs returns the runs that match, the most recently active first.
func (s *Store) Runs(ctx context.Context, f Filter) ([]*record.Run, error) {
	statement := `SELECT id FROM runs WHERE 1 = 1`
	var args []any
	bind := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	if f.Checkout != "" {
		statement += " AND (repository_id = " + bind(RepositoryID(f.Checkout)) + " OR checkout = " + bind(f.Checkout) + ")"
	}
	if f.Clone != "" {
		statement += " AND clone = " + bind(f.Clone)
	}
	if f.Plan != "" {
		statement += " AND plan = " + bind(f.Plan)
	}
	if f.IDPrefix != "" {
		statement += " AND substr(id, 1, " + bind(len(f.IDPrefix)) + ") = " + bind(f.IDPrefix)
	}
	if f.Unfinished {
		statement += " AND state NOT IN ('completed', 'cancelled')"
	}
	if f.Started {
		statement += " AND started"
	}
	if f.Unstarted {
		statement += " AND NOT started"
	}
	const order = " ORDER BY updated_at DESC, id"
	if f.Limit > 0 {
		statement += order + " LIMIT " + bind(f.Limit) + " OFFSET " + bind(f.Offset)
	}
	// Every match is sorted to find the latest few, which is far cheaper without their details.
	return query(ctx, s, scanRun, "SELECT detail, revision FROM runs WHERE id IN ("+statement+")"+order, args...)
}

// ErrNoRun means that no run has the id that was asked for.
var ErrNoRun = errors.New("the store has no run")

// Run returns the run with the given id.
func (s *Store) Run(ctx context.Context, id string) (*record.Run, error) {
	runs, err := query(ctx, s, scanRun, `SELECT detail, revision FROM runs WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%w %s; `gatekeeper runs` lists the ones it has", ErrNoRun, id)
	}
	return runs[0], nil
}

func scanRun(rows *sql.Rows) (*record.Run, error) {
	run := new(record.Run)
	return run, scanDetail(rows, run, &run.Revision)
}

// Steps returns a run's steps in order.
func (s *Store) Steps(ctx context.Context, runID string) ([]*record.Step, error) {
	return query(ctx, s, detailOnly[record.Step], `SELECT detail FROM steps WHERE run_id = $1 ORDER BY ordinal`, runID)
}

// Attempts returns a run's attempts, oldest first, with their gate results.
func (s *Store) Attempts(ctx context.Context, runID string) ([]*record.Attempt, error) {
	type gateRow struct {
		result record.GateResult
		seq    int
	}
	gates, err := query(ctx, s, func(rows *sql.Rows) (*gateRow, error) {
		row := new(gateRow)
		return row, scanDetail(rows, &row.result, &row.seq)
	}, `SELECT detail, attempt_seq FROM gate_results WHERE run_id = $1 ORDER BY attempt_seq, ordinal`, runID)
	if err != nil {
		return nil, err
	}
	bySeq := map[int][]record.GateResult{}
	for _, row := range gates {
		bySeq[row.seq] = append(bySeq[row.seq], row.result)
	}
	attempts, err := query(ctx, s, detailOnly[record.Attempt], `SELECT detail FROM attempts WHERE run_id = $1 ORDER BY seq`, runID)
	for _, a := range attempts {
		a.Gates = bySeq[a.Seq]
	}
	return attempts, err
}

// Events returns up to limit of a run's events that come after the given Seq.
func (s *Store) Events(ctx context.Context, runID string, after, limit int) ([]*record.Event, error) {
	return query(ctx, s, detailOnly[record.Event],
		`SELECT detail FROM events WHERE run_id = $1 AND seq > CAST($2 AS BIGINT) ORDER BY seq LIMIT $3`, runID, after, limit)
}

// EventsOfKind returns all of a run's events of one kind.
func (s *Store) EventsOfKind(ctx context.Context, runID string, kind record.EventKind) ([]*record.Event, error) {
	return query(ctx, s, detailOnly[record.Event],
		`SELECT detail FROM events WHERE run_id = $1 AND kind = $2 ORDER BY seq`, runID, string(kind))
}

// Documents returns a run's documents by name.
func (s *Store) Documents(ctx context.Context, runID string) (map[string]string, error) {
	documents := map[string]string{}
	_, err := query(ctx, s, func(rows *sql.Rows) (struct{}, error) {
		var name, body string
		err := scanDetail(rows, &body, &name)
		documents[name] = body
		return struct{}{}, err
	}, `SELECT body, name FROM documents WHERE run_id = $1`, runID)
	return documents, err
}

// Requests returns a run's unanswered requests, oldest first.
func (s *Store) Requests(ctx context.Context, runID string) ([]record.Request, error) {
	return query(ctx, s, func(rows *sql.Rows) (record.Request, error) {
		var request record.Request
		err := scanDetail(rows, &request, &request.ID)
		return request, err
	}, `SELECT detail, id FROM requests WHERE run_id = $1 ORDER BY id`, runID)
}

// IsAttemptEdit reports whether text is what an attempt last left in the config file at path.
func (s *Store) IsAttemptEdit(ctx context.Context, path, text string) (bool, error) {
	var matches int
	err := s.row(ctx, []any{&matches}, `SELECT COUNT(*) FROM attempt_edits WHERE path = $1 AND digest = $2`, path, digest(text))
	return matches > 0, err
}
