package store

import (
	"context"
	"time"

	"gatekeeper/internal/record"
)

// AddSchedule saves a new schedule.
func (s *Store) AddSchedule(ctx context.Context, schedule *record.Schedule) error {
	return s.transact(ctx, func(w *writer) {
		w.repository(schedule.Job.Origin, schedule.Job.Machine)
		w.exec(`INSERT INTO schedules (id, last_tick, detail) VALUES ($1, $2, $3)`, schedule.ID,
			schedule.LastTick.UnixMicro(), w.json(schedule))
	})
}

// RemoveSchedule forgets a schedule, and leaves its runs.
func (s *Store) RemoveSchedule(ctx context.Context, id string) error {
	return s.write(ctx, `DELETE FROM schedules WHERE id = $1`, id)
}

// Schedules returns them all.
func (s *Store) Schedules(ctx context.Context) ([]*record.Schedule, error) {
	return query(ctx, s, detailOnly[record.Schedule], `SELECT detail FROM schedules ORDER BY id`)
}

// SaveTick saves a schedule that has had a tick since the one given, with the job and the run that this
// made, if any. It returns ErrStale if another process has dealt with the tick.
func (s *Store) SaveTick(
	ctx context.Context, schedule *record.Schedule, previous time.Time, job *record.Job, queued QueuedRun,
) error {
	return s.transactWith(ctx, queued, func(w *writer) {
		w.mustChange(w.exec(`UPDATE schedules SET last_tick = $1, detail = $2 WHERE id = $3 AND last_tick = $4`,
			schedule.LastTick.UnixMicro(), w.json(schedule), schedule.ID, previous.UnixMicro()))
		if job != nil {
			w.job(job)
		}
	})
}
