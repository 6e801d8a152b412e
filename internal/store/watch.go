package store

import (
	"context"
	"slices"

	"gatekeeper/internal/record"
)

// isMilestone holds for all but an agent's running output, which is most of a run's events.
const isMilestone = `kind NOT IN ('agent_text', 'tool_call')`

// Pulse changes whenever a run does, and is cheap enough to read many times a second.
type Pulse struct {
	Revision, LastEvent, LastMilestone int
	// State is as saved, and so may be a dead run's.
	State record.RunState
	Job   string
}

// Pulse returns a run's pulse, which is zero if there is no such run.
func (s *Store) Pulse(ctx context.Context, runID string) (p Pulse, err error) {
	err = s.row(ctx, []any{&p.Revision, &p.LastEvent, &p.LastMilestone, &p.State, &p.Job}, `SELECT
		COALESCE((SELECT revision FROM runs WHERE id = $1), 0),
		COALESCE((SELECT MAX(seq) FROM events WHERE run_id = $1), 0),
		COALESCE((SELECT MAX(seq) FROM events WHERE run_id = $1 AND `+isMilestone+`), 0),
		COALESCE((SELECT state FROM runs WHERE id = $1), ''),
		COALESCE((SELECT ticket || state || worker FROM jobs WHERE run_id = $1), '')`, runID)
	return p, err
}

// Activity changes whenever a run is saved, or a job, a repository or a schedule comes or goes.
type Activity struct{ LastSave, Jobs, Repositories, Schedules int64 }

// Activity returns the whole store's.
func (s *Store) Activity(ctx context.Context) (a Activity, err error) {
	err = s.row(ctx, []any{&a.LastSave, &a.Jobs, &a.Repositories, &a.Schedules}, `SELECT
		COALESCE((SELECT MAX(updated_at) FROM runs), 0),
		(SELECT COUNT(*) FROM jobs WHERE state IN ('pending', 'running')),
		(SELECT COUNT(*) FROM listings),
		(SELECT COUNT(*) FROM schedules)`)
	return a, err
}

// Milestones returns a run's events, less what its agents said and did.
func (s *Store) Milestones(ctx context.Context, runID string) ([]*record.Event, error) {
	return query(ctx, s, detailOnly[record.Event], `SELECT detail FROM events WHERE run_id = $1 AND `+isMilestone+` ORDER BY seq`, runID)
}

// LastEvents returns, in order, the last limit of a run's events whose Seq lies strictly between two others.
func (s *Store) LastEvents(ctx context.Context, runID string, after, before, limit int) ([]*record.Event, error) {
	events, err := query(ctx, s, detailOnly[record.Event],
		`SELECT detail FROM events WHERE run_id = $1 AND seq > CAST($2 AS BIGINT) AND seq < CAST($3 AS BIGINT) ORDER BY seq DESC LIMIT $4`, runID, after, before, limit)
	slices.Reverse(events)
	return events, err
}
