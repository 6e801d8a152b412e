package control

import (
	"context"
	"time"

	"gatekeeper/internal/record"
)

// Follow calls show with each of a run's events. With wait, it goes on until the run stops.
func (rs Runs) Follow(ctx context.Context, r *record.Run, wait bool, show func(*record.Event) error) error {
	const page = 500
	for after := 0; ctx.Err() == nil; {
		live := wait && rs.willGoOn(ctx, r) // Asked first, so that no event can follow the last read.
		events, err := rs.Store.Events(ctx, r.ID, after, page)
		if err != nil {
			return err
		}
		for _, e := range events {
			if err := show(e); err != nil {
				return err
			}
			after = e.Seq
		}
		if len(events) < page {
			if !live {
				return nil
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return ctx.Err()
}

// willGoOn reports whether a run is live, or in the queue.
func (rs Runs) willGoOn(ctx context.Context, r *record.Run) bool {
	job, _ := rs.Store.Job(ctx, r.ID) // Reading the events reports a broken store.
	if job != nil && (job.State == record.RunPending || job.State.Active() && rs.IsElsewhere(r)) {
		return true
	}
	now, err := rs.Store.Run(ctx, r.ID)
	if err != nil || !now.HasStarted() {
		return job != nil && job.State.Active()
	}
	return rs.IsLive(ctx, now)
}
