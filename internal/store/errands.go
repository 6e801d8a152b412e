package store

import (
	"context"
	"time"

	"gatekeeper/internal/record"
)

// errandLife keeps an errand whose asker has gone from being carried out long afterwards.
const errandLife = 30 * time.Second

// AddErrand leaves an errand for its recipient.
func (s *Store) AddErrand(ctx context.Context, e *record.Errand) error {
	return s.transact(ctx, func(w *writer) {
		w.exec(`DELETE FROM errands WHERE asked_at < `+s.now()+` - $1`, (24 * time.Hour).Microseconds())
		w.exec(`INSERT INTO errands (id, recipient, state, asked_at, detail) VALUES ($1, $2, $3, `+s.now()+`, $4)`, e.ID,
			e.Recipient, string(e.State), w.json(e))
	})
}

// WaitingErrands returns those for a worker or for its machine, oldest first.
func (s *Store) WaitingErrands(ctx context.Context, worker, machine string) ([]*record.Errand, error) {
	return query(ctx, s, detailOnly[record.Errand],
		`SELECT detail FROM errands WHERE state = $1 AND recipient IN ($2, $3) AND asked_at > `+s.now()+` - $4 ORDER BY asked_at`,
		string(record.ErrandWaiting), worker, machine, errandLife.Microseconds())
}

// Errand returns one, or nil if it is gone.
func (s *Store) Errand(ctx context.Context, id string) (*record.Errand, error) {
	return first(query(ctx, s, detailOnly[record.Errand], `SELECT detail FROM errands WHERE id = $1`, id))
}

// AdvanceErrand moves an errand on from the state that it was read in, or returns ErrStale.
func (s *Store) AdvanceErrand(ctx context.Context, e *record.Errand, to record.ErrandState) error {
	from := e.State
	e.State = to
	return s.transact(ctx, func(w *writer) {
		w.mustChange(w.exec(`UPDATE errands SET state = $1, detail = $2 WHERE id = $3 AND state = $4`, string(to), w.told(e),
			e.ID, string(from)))
	})
}
