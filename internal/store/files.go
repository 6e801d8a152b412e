package store

import (
	"context"
)

// SaveAttemptFiles keeps copies of some of an attempt's files, by name.
func (s *Store) SaveAttemptFiles(ctx context.Context, runID string, seq int, files map[string]string) error {
	return s.transact(ctx, func(w *writer) {
		for name, body := range files {
			w.exec(`INSERT INTO attempt_files (run_id, attempt_seq, name, detail) VALUES ($1, $2, $3, $4)
				ON CONFLICT (run_id, attempt_seq, name) DO UPDATE SET detail = excluded.detail`, runID, seq, name, w.toldFile(body))
		}
	})
}

// AttemptFiles names the copies that an attempt has.
func (s *Store) AttemptFiles(ctx context.Context, runID string, seq int) ([]string, error) {
	return query(ctx, s, column[string], `SELECT name FROM attempt_files WHERE run_id = $1 AND attempt_seq = $2`, runID, seq)
}

// AttemptFile returns one of them, or nil if there is no such copy.
func (s *Store) AttemptFile(ctx context.Context, runID string, seq int, name string) (*string, error) {
	return first(query(ctx, s, detailOnly[string], `SELECT detail FROM attempt_files WHERE run_id = $1 AND attempt_seq = $2 AND name = $3`, runID, seq, name))
}

// RunsWithFiles returns the ids of the runs that have any such copies.
func (s *Store) RunsWithFiles(ctx context.Context) ([]string, error) {
	return query(ctx, s, column[string], `SELECT DISTINCT run_id FROM attempt_files ORDER BY run_id`)
}

// RemoveAttemptFiles removes all of a run's.
func (s *Store) RemoveAttemptFiles(ctx context.Context, runID string) error {
	return s.write(ctx, `DELETE FROM attempt_files WHERE run_id = $1`, runID)
}

// RemoveAgentOutput removes the events that are a run's agents' words and tool calls.
func (s *Store) RemoveAgentOutput(ctx context.Context, runID string) error {
	return s.write(ctx, `DELETE FROM events WHERE run_id = $1 AND kind IN ('agent_text', 'tool_call')`, runID)
}
