package store

import (
	"context"
	"database/sql"
)

// Total is a number of rows that share a label, and the sum of what they measure.
type Total struct {
	Label      string
	Count, Sum float64
}

// Totals are over the whole store.
type Totals struct {
	// Runs are by state and sum their cost; Attempts by outcome; Gates by status, and sum their seconds.
	Runs, Attempts, Gates []Total
}

// Totals adds up every run that has started, by the state that it was saved in.
func (s *Store) Totals(ctx context.Context) (Totals, error) {
	scan := func(rows *sql.Rows) (t Total, err error) {
		err = rows.Scan(&t.Label, &t.Count, &t.Sum)
		return t, err
	}
	runs, err := query(ctx, s, scan, `SELECT state, COUNT(*), SUM(cost_usd) FROM runs WHERE started GROUP BY state`)
	if err != nil {
		return Totals{}, err
	}
	attempts, err := query(ctx, s, scan, `SELECT outcome, COUNT(*), 0 FROM attempts WHERE outcome <> '' GROUP BY outcome`)
	if err != nil {
		return Totals{}, err
	}
	gates, err := query(ctx, s, scan, `SELECT status, COUNT(*), SUM(seconds) FROM gate_results GROUP BY status`)
	return Totals{runs, attempts, gates}, err
}
