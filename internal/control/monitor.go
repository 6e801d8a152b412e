package control

import (
	"context"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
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

// Search returns, in order, the first limit of a run's events in a span that have some words, in any
// letter case. It also reports whether there are more.
func (m Monitor) Search(
	ctx context.Context, runID string, span Span, words string, limit int,
) (found []*record.Event, more bool, err error) {
	const batch = 2000
	words = strings.ToLower(words)
	for after := span.After; after < span.Before; {
		events, err := m.db.Events(ctx, runID, after, batch)
		if err != nil || len(events) == 0 {
			return found, false, err
		}
		for _, e := range events {
			said := text.Clean(e.Text + "\n" + strings.Join(e.Details, "\n"))
			if span.Holds(e) && strings.Contains(strings.ToLower(said), words) {
				found = append(found, e)
			}
			after = e.Seq
		}
		if len(found) > limit {
			return found[:limit], true, nil
		}
	}
	return found, false, nil
}
