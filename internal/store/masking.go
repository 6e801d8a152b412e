package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// Masked stands in for a secret's value.
const Masked = "[masked]"

// Mask knows the secrets that a run has found so far.
type Mask interface {
	// Values returns every text that Hide may replace.
	Values() []string
	// Hide replaces them, in place.
	Hide(texts ...*string)
}

// Masking returns the store for a run that finds secrets as it goes. They are hidden in whatever it then
// writes of agents and gates.
func (s *Store) Masking(mask Mask) *Store {
	masking := *s
	masking.mask = mask
	return &masking
}

// told is json for a record that may repeat what an agent, a gate or git has said. Only the record's free text is
// masked, since a secret can be spelled like a state, an id or a key of the JSON.
func (w *writer) told(value any) string {
	detail, mask := w.json(value), w.store.mask
	secrets := w.store.credentials
	if mask != nil {
		secrets = slices.Concat(secrets, mask.Values())
	}
	if !slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(detail, w.inJSON(secret)) }) {
		return detail
	}
	return w.rewritten(detail, reflect.TypeOf(value), func(texts ...*string) {
		replaceAll(texts, w.store.credentials, "[credential]")
		if mask != nil {
			mask.Hide(texts...)
		}
	})
}

// toldFile is json for the text of a file, in which the run has already hidden the secrets that it knows.
func (w *writer) toldFile(body string) string {
	replaceAll([]*string{&body}, w.store.credentials, "[credential]")
	return w.json(body)
}

// rewritten returns the JSON of a record of some type, with its free text changed.
func (w *writer) rewritten(detail string, of reflect.Type, change func(texts ...*string)) string {
	value := reflect.New(of).Interface()
	if w.err == nil {
		w.err = json.Unmarshal([]byte(detail), value)
	}
	change(record.FreeText(value)...)
	return w.json(value)
}

// inJSON returns a text as it is spelled inside a record.
func (w *writer) inJSON(text string) string {
	quoted := w.json(text)
	return quoted[1 : len(quoted)-1]
}

func replaceAll(texts []*string, secrets []string, with string) {
	for _, secret := range secrets {
		for _, text := range texts {
			*text = strings.ReplaceAll(*text, secret, with)
		}
	}
}

// toldTable is one that holds what a run's agents and gates have written.
type toldTable struct {
	name string
	// key is an integer column that finds a row quickly.
	key    string
	record reflect.Type
}

var toldTables = []toldTable{
	{"events", "seq", reflect.TypeFor[record.Event]()},
	{"attempts", "seq", reflect.TypeFor[record.Attempt]()},
	{"gate_results", "attempt_seq", reflect.TypeFor[record.GateResult]()},
	{"steps", "step_key", reflect.TypeFor[record.Step]()},
	{"attempt_files", "attempt_seq", reflect.TypeFor[string]()},
}

// Redact masks some texts in everything that a run's agents and gates have written. SQLite's files
// keep no earlier copy.
func (s *Store) Redact(ctx context.Context, runID string, secrets []string) error {
	err := s.transact(ctx, func(w *writer) {
		for _, table := range toldTables {
			for _, secret := range secrets {
				w.redact(table, runID, secret)
			}
		}
	})
	if err == nil {
		err = s.explain(s.purge(ctx, s.db))
	}
	return err
}

func (w *writer) redact(table toldTable, runID, secret string) {
	for _, row := range w.rowsWith(table, runID, secret) {
		masked := w.rewritten(row.detail, table.record, func(texts ...*string) {
			replaceAll(texts, []string{secret}, Masked)
		})
		w.exec(`UPDATE `+table.name+` SET detail = $1 WHERE run_id = $2 AND `+table.key+` = $3 AND detail = $4`,
			masked, runID, row.key, row.detail)
	}
}

type toldRow struct {
	key    int
	detail string
}

// rowsWith returns a run's rows whose JSON has a text anywhere.
func (w *writer) rowsWith(table toldTable, runID, text string) (found []toldRow) {
	args := w.store.bind([]any{runID, w.inJSON(text)})
	if w.err != nil {
		return nil
	}
	var rows *sql.Rows
	rows, w.err = w.tx.QueryContext(w.ctx,
		`SELECT `+table.key+`, detail FROM `+table.name+` WHERE run_id = $1 AND detail <> REPLACE(detail, $2, '')`, args...)
	if w.err != nil {
		return nil
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var row toldRow
		if w.err = rows.Scan(&row.key, &row.detail); w.err != nil {
			return nil
		}
		found = append(found, row)
	}
	w.err = rows.Err()
	return found
}
