package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
)

// Migration 5. Up to schema 4, a run worked in the user's checkout or in a linked worktree, and flags said
// what its steps and attempts were. From schema 5 on it has a workspace, and they have phases and kinds.
// The files themselves move when the run is next taken up, for which its "upgrade" field is left.
//
// This file has its own types and statements, so that later changes to the records leave it right.

// runV4 is a run's details, with those of its steps by key and of its attempts by Seq.
type runV4 struct {
	run             object
	steps, attempts map[string]object
}

func (s *Store) giveRunsWorkspaces(ctx context.Context, tx *sql.Tx) error {
	w := &writer{store: s, ctx: ctx, tx: tx}
	for id, run := range w.objects(`SELECT id, detail FROM runs`) {
		r := runV4{
			run:      run,
			steps:    w.objects(`SELECT step_key, detail FROM steps WHERE run_id = $1`, id),
			attempts: w.objects(`SELECT seq, detail FROM attempts WHERE run_id = $1`, id),
		}
		r.upgrade()
		w.exec(`UPDATE runs SET detail = $1, plan = COALESCE($2, plan) WHERE id = $3`, w.json(run), run["plan"], id)
		for key, step := range r.steps {
			w.exec(`UPDATE steps SET detail = $1 WHERE run_id = $2 AND step_key = $3`, w.json(step), id, number(key))
		}
		for seq, attempt := range r.attempts {
			w.exec(`UPDATE attempts SET detail = $1 WHERE run_id = $2 AND seq = $3`, w.json(attempt), id, number(seq))
		}
	}
	for id, schedule := range w.objects(`SELECT id, detail FROM schedules`) {
		if run, found := schedule["run"].(object); found {
			leaveCheckout(run)
		}
		w.exec(`UPDATE schedules SET detail = $1 WHERE id = $2`, w.json(schedule), id)
	}
	for id, body := range w.details(`SELECT run_id, body FROM documents WHERE name = 'rollback'`) {
		w.exec(`UPDATE documents SET body = $1 WHERE run_id = $2 AND name = 'rollback'`, w.json(rollbackWithWork(body)), id)
	}
	return w.err
}

// objects is details, decoded.
func (w *writer) objects(statement string, args ...any) map[string]object {
	found := map[string]object{}
	for id, detail := range w.details(statement, args...) {
		value, err := decodeObject(detail)
		if err != nil {
			w.err = fmt.Errorf("read the record %s: %w", id, err)
			return nil
		}
		found[id] = value
	}
	return found
}

// decodeObject keeps numbers as they were written, since a float cannot hold every duration.
func decodeObject(data []byte) (value object, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func number(value any) int {
	n, _ := strconv.Atoi(fmt.Sprint(value))
	return n
}

// take removes a field, and returns what it had.
func take(from object, field string) any {
	value := from[field]
	delete(from, field)
	return value
}

// leaveCheckout replaces the folder that a run worked in by whether it had a branch to itself.
func leaveCheckout(run object) {
	checkout, _ := take(run, "checkout").(string)
	if checkout == "" || checkout == run["origin"] {
		return
	}
	run["worktree"] = true
	if run["unstarted"] != true {
		run["linked_worktree"] = checkout
	}
}

func (r runV4) upgrade() {
	leaveCheckout(r.run)
	journal, _ := take(r.run, "journal").(object)
	if journal["rolling_back"] == true {
		r.run["rewinding"] = true
	}
	upgrade, startTrees := object{}, object{}
	if from := take(r.run, "moved_from"); take(r.run, "move_tracked") == true && from != nil {
		upgrade["moved_plan"], r.run["plan"] = r.run["plan"], from
	}
	for key, step := range r.steps {
		if tree := take(step, "start_tree"); tree != nil {
			startTrees[key] = tree
		}
		givePhase(step)
	}
	if state := r.run["state"]; state != "completed" && state != "cancelled" && r.run["unstarted"] != true {
		upgrade["steps"], r.run["upgrade"] = startTrees, upgrade
	}
	for seq := len(r.attempts); seq > 0; seq-- {
		if attempt := r.attempts[strconv.Itoa(seq)]; attempt != nil {
			r.upgradeAttempt(attempt, take(journal, "landing"))
		}
	}
}

func givePhase(step object) {
	for _, phase := range []string{"held", "parked", "branched"} {
		if take(step, phase) == true {
			step["phase"] = phase
		}
	}
}

// upgradeAttempt is called for the latest first. Landing is the commit that it was about to land, if any.
func (r runV4) upgradeAttempt(attempt object, landing any) {
	for _, kind := range []string{"recheck", "by_hand"} {
		if take(attempt, kind) == true {
			attempt["kind"] = kind
		}
	}
	if role := take(attempt, "consultation"); role != nil {
		attempt["kind"] = role
		return
	}
	step := r.steps[fmt.Sprint(attempt["step_key"])]
	if unpushed, found := take(attempt, "unpushed").(object); found {
		attempt["commits"], attempt["flags"] = []any{unpushed["commit"]}, unpushed["flags"]
	}
	if landing != nil {
		attempt["commits"], attempt["flags"] = []any{landing}, step["flags"]
	}
	unjudged := take(attempt, "awaits_review") == true || landing != nil
	open := step["state"] == "pending" || step["state"] == "running" || step["state"] == "failed"
	if unjudged && open && step["phase"] == nil && r.isLast(attempt) {
		step["phase"] = "unchecked"
	}
}

// isLast reports whether an attempt is the latest at its step, not counting consultations.
func (r runV4) isLast(attempt object) bool {
	for _, other := range r.attempts {
		consulted := other["kind"] == "assess" || other["kind"] == "replan"
		if other["step_key"] == attempt["step_key"] && number(other["seq"]) > number(attempt["seq"]) && !consulted {
			return false
		}
	}
	return true
}

// rollbackWithWork gives the files of a rollback's two positions to the steps that were under way there.
func rollbackWithWork(body []byte) string {
	var text string
	_ = json.Unmarshal(body, &text)
	rollback, err := decodeObject([]byte(text))
	if err != nil {
		return text // Then there is no rollback to undo, as before.
	}
	for _, side := range []string{"before", "after"} {
		position, _ := rollback[side].(object)
		steps, _ := position["steps"].([]any)
		tree := take(position, "tree")
		for _, entry := range steps {
			step, _ := entry.(object)
			givePhase(step)
			start := take(step, "start_tree")
			open := step["state"] == "pending" || step["state"] == "failed"
			if start != nil && open && (step["phase"] == nil || step["phase"] == "held") {
				step["work"] = object{"base": position["head"], "tree": tree, "start": start, "ref": rollback["ref"]}
			}
		}
	}
	data, _ := json.Marshal(rollback)
	return string(data)
}
