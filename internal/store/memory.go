package store

import (
	"context"

	"gatekeeper/internal/record"
)

// Here a repository is named by its clone's id, which its worktrees share.

// Outcome is how a step ended, with what was learned in it.
type Outcome struct {
	record.StepOutcome
	Learned []record.Memory
}

// outcome takes the place of any earlier ending of the same step.
func (w *writer) outcome(repository string, o Outcome) {
	w.exec(`INSERT INTO outcomes (repository, run_id, step_key, ended_at, detail) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (run_id, step_key) DO UPDATE SET ended_at = excluded.ended_at, detail = excluded.detail`,
		repository, o.RunID, o.StepKey, o.At.UnixMicro(), w.told(o.StepOutcome))
	w.memories(repository, o.Learned)
}

// Outcomes returns up to limit of a repository's outcomes, the latest first.
func (s *Store) Outcomes(ctx context.Context, repository string, limit int) ([]*record.StepOutcome, error) {
	return query(ctx, s, detailOnly[record.StepOutcome],
		`SELECT detail FROM outcomes WHERE repository = $1 ORDER BY ended_at DESC LIMIT $2`, repository, limit)
}

// AddMemory keeps a memory, unless one with its id is there.
func (s *Store) AddMemory(ctx context.Context, repository string, m record.Memory) error {
	return s.transact(ctx, func(w *writer) { w.memories(repository, []record.Memory{m}) })
}

func (w *writer) memories(repository string, memories []record.Memory) {
	for _, m := range memories {
		w.exec(`INSERT INTO memories (repository, id, added_at, detail) VALUES ($1, $2, $3, $4) ON CONFLICT (repository, id) DO NOTHING`,
			repository, m.ID, m.At.UnixMicro(), w.told(m))
	}
}

// Memories returns up to limit of a repository's memories, the latest first.
func (s *Store) Memories(ctx context.Context, repository string, limit int) ([]*record.Memory, error) {
	return query(ctx, s, detailOnly[record.Memory], `SELECT detail FROM memories WHERE repository = $1 ORDER BY added_at DESC, id LIMIT $2`, repository, limit)
}

// ForgetMemory removes a memory, and reports whether there was one.
func (s *Store) ForgetMemory(ctx context.Context, repository, id string) (found bool, err error) {
	err = s.transact(ctx, func(w *writer) {
		found = w.exec(`DELETE FROM memories WHERE repository = $1 AND id = $2`, repository, id) > 0
	})
	return found, err
}
