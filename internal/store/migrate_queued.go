package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Migration 4. Up to schema 3, a job described its run until that had started, and so did a schedule's
// pattern. From schema 4 on, the run is saved when it is queued.
//
// This file has its own types and statements, so that later changes to the records leave it right.

type object = map[string]any

// jobV3 is the part of schema 3's job that describes its run.
type jobV3 struct {
	RunID    string    `json:"run"`
	State    string    `json:"state"`
	Refusal  object    `json:"refusal"`
	QueuedAt time.Time `json:"queued_at"`
	Origin   string    `json:"origin"`
	Machine  string    `json:"machine"`
	Checkout string    `json:"checkout"`
	Clone    string    `json:"clone"`
	Plan     string    `json:"plan"`
	Title    string    `json:"title"`
	Branch   string    `json:"branch"`
	Steps    []object  `json:"steps"`
}

func (s *Store) saveQueuedRuns(ctx context.Context, tx *sql.Tx) error {
	w := &writer{store: s, ctx: ctx, tx: tx}
	w.exec(`ALTER TABLE runs ADD COLUMN started BOOLEAN NOT NULL DEFAULT TRUE`)
	jobs := w.details(`SELECT run_id, detail FROM jobs WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = run_id)`)
	for id, detail := range jobs {
		var job jobV3
		if err := json.Unmarshal(detail, &job); err != nil {
			return fmt.Errorf("read the job of run %s: %w", id, err)
		}
		job.insertRun(w)
	}
	for id, detail := range w.details(`SELECT id, detail FROM schedules`) {
		schedule, err := scheduleWithRun(detail)
		if err != nil {
			return fmt.Errorf("read the schedule %s: %w", id, err)
		}
		w.exec(`UPDATE schedules SET detail = $1 WHERE id = $2`, w.json(schedule), id)
	}
	return w.err
}

// details returns the rows of a query for an id and a detail.
func (w *writer) details(statement string, args ...any) map[string][]byte {
	if w.err != nil {
		return nil
	}
	rows, err := w.tx.QueryContext(w.ctx, statement, args...)
	if err != nil {
		w.err = err
		return nil
	}
	defer func() { _ = rows.Close() }()
	found := map[string][]byte{}
	for rows.Next() {
		var id, detail string
		if err := rows.Scan(&id, &detail); err != nil {
			w.err = err
			return nil
		}
		found[id] = []byte(detail)
	}
	w.err = rows.Err()
	return found
}

func scheduleWithRun(detail []byte) (map[string]any, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(detail, &fields); err != nil {
		return nil, err
	}
	var pattern jobV3
	if err := json.Unmarshal(fields["job"], &pattern); err != nil {
		return nil, err
	}
	schedule := object{"run": pattern.run(), "steps": pattern.keyedSteps()}
	for name, value := range fields {
		schedule[name] = value
	}
	return schedule, nil
}

func (j jobV3) insertRun(w *writer) {
	run := j.run()
	w.exec(`INSERT INTO runs (id, repository_id, clone, checkout, plan, state, revision, updated_at, detail, started)
		VALUES ($1, $2, $3, $4, $5, $6, 1, $7, $8, FALSE)`,
		j.RunID, RepositoryID(j.Origin), j.Clone, run["checkout"], j.Plan, run["state"], j.QueuedAt.UnixMicro(), w.json(run))
	for i, step := range j.keyedSteps() {
		w.exec(`INSERT INTO steps (run_id, step_key, ordinal, state, detail) VALUES ($1, $2, $3, $4, $5)`,
			j.RunID, i+1, i+1, step["state"], w.json(step))
	}
}

// keyedSteps returns the job's steps, which had no keys.
func (j jobV3) keyedSteps() []object {
	for i, step := range j.Steps {
		step["key"] = i + 1
	}
	return j.Steps
}

func (j jobV3) run() object {
	run := object{
		"id": j.RunID, "origin": j.Origin, "checkout": j.Checkout, "machine": j.Machine, "clone": j.Clone,
		"branch": j.Branch, "plan": j.Plan, "title": j.Title, "state": "pending", "unstarted": true,
		"created_at": j.QueuedAt, "updated_at": j.QueuedAt,
	}
	if !strings.HasPrefix(j.Origin, "/") {
		run["origin"], run["checkout"], run["remote"] = "", "", object{"url": j.Origin}
	}
	if stop := j.stop(); stop != nil {
		run["state"], run["stop"] = j.State, stop
	}
	return run
}

// stop says why the job's run will not start, or is nil if it will.
func (j jobV3) stop() object {
	switch j.State {
	case "paused", "cancelled":
		return object{"cause": "requested", "reason": j.State + " on request, before it started"}
	case "completed":
		return object{"cause": "requested", "reason": j.Refusal["reason"]}
	case "failed":
		next := j.Refusal["next"]
		if next == nil {
			next = []object{{"command": "gatekeeper resume " + j.RunID, "purpose": "queue it again, once that is put right"}}
		}
		reason := fmt.Sprint("it could not start: ", j.Refusal["reason"])
		return object{"cause": j.Refusal["cause"], "reason": reason, "details": j.Refusal["details"], "next": next}
	}
	return nil
}
