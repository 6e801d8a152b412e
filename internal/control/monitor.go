package control

import (
	"context"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// Monitor reads what a dashboard or a scraper watches. It asks only the store, and so is cheap.
type Monitor struct{ db *store.Store }

// Monitor returns the one for the registry's store.
func (g *Registry) Monitor() Monitor { return Monitor{g.Store} }

type (
	// Pulse changes whenever a run does.
	Pulse = store.Pulse
	// Activity changes whenever a run is saved, or a job, a repository or a schedule comes or goes.
	Activity = store.Activity
	// Totals add up every run, attempt and gate result.
	Totals = store.Totals
	// Total is one of their rows.
	Total = store.Total
)

// Ping says why the store does not answer, if it does not.
func (m Monitor) Ping(ctx context.Context) error { return m.db.Ping(ctx) }

// Pulse returns a run's, which is zero if there is no such run.
func (m Monitor) Pulse(ctx context.Context, runID string) (Pulse, error) {
	return m.db.Pulse(ctx, runID)
}

// Activity returns the whole store's.
func (m Monitor) Activity(ctx context.Context) (Activity, error) { return m.db.Activity(ctx) }

// Totals returns the whole store's.
func (m Monitor) Totals(ctx context.Context) (Totals, error) { return m.db.Totals(ctx) }

// Events returns up to limit of a run's events that come after the given Seq.
func (m Monitor) Events(ctx context.Context, runID string, after, limit int) ([]*record.Event, error) {
	return m.db.Events(ctx, runID, after, limit)
}

// LastEvents returns, in order, the last limit of a run's events in a span.
func (m Monitor) LastEvents(ctx context.Context, runID string, span Span, limit int) ([]*record.Event, error) {
	return m.db.LastEvents(ctx, runID, span.After, span.Before, limit)
}
