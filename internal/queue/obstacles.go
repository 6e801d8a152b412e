package queue

import (
	"context"
	"errors"
	"fmt"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// obstacleTo returns the run for whose sake a schedule's tick is skipped, as it stands, or nil.
func (s Schedules) obstacleTo(ctx context.Context, schedule *record.Schedule) (*record.Run, error) {
	runs := s.Registry().Everywhere().Runs()
	last, err := runs.Look(ctx, schedule.LastRun)
	if err == nil && last.Run.State.Active() {
		return last.Run, nil
	}
	if err != nil && !errors.Is(err, errkind.ErrNotFound) {
		return nil, err
	}
	other, err := runInTheWay(ctx, s.Store, &schedule.Job)
	if other == nil {
		return nil, err
	}
	standing, err := runs.Look(ctx, other.ID)
	return standing.Run, err
}

// runInTheWay returns an unfinished run that a scheduled job's would cancel by starting the plan afresh, or
// nil. One that has stopped only for its deadline has had its turn, and waits for nobody.
func runInTheWay(ctx context.Context, db *store.Store, job *record.Job) (*record.Run, error) {
	runs, err := db.Runs(ctx, store.Filter{
		Checkout: job.Origin, Clone: job.Clone, Plan: job.Plan, Started: true, Unfinished: true,
	})
	for _, r := range runs {
		samePlace := r.Worktree == job.Order.Worktree && !job.IsRemote()
		if job.Order.Branch != "" {
			samePlace = r.Branch == job.Order.Branch
		}
		hadItsTurn := r.Again && r.Stop != nil && r.Stop.Cause == record.CauseDeadline
		if samePlace && !hadItsTurn && r.ID != job.RunID {
			return r, nil
		}
	}
	return nil, err
}

func errBlocked(waiting *record.Run) error {
	why := ""
	if waiting.Stop != nil {
		why = " (" + waiting.Stop.Reason + ")"
	}
	return fmt.Errorf("run %s of this plan waits for you%s, and the schedule starts no other until that is finished or cancelled", waiting.ID, why)
}

// tellBlocked notifies of a schedule that a waiting run has begun to hold up.
func (s Schedules) tellBlocked(ctx context.Context, waiting *record.Run) {
	told := *waiting
	told.Stop = run.Refusal(errBlocked(waiting))
	run.TellRefusal(ctx, run.Host{Home: s.Home, Observe: func(string, record.Event) {}}, &told)
}

// troubleOf says why a schedule's last tick came to nothing, if that is still so.
func troubleOf(ctx context.Context, registry *control.Registry, schedule *record.Schedule) (string, error) {
	id := schedule.LastRun
	if schedule.Result == record.TickBlocked {
		id = schedule.WaitsFor
	}
	r, err := registry.Store.Run(ctx, id)
	switch {
	case errors.Is(err, store.ErrNoRun):
		return "", nil
	case err != nil || r.State.Finished() || r.State.Active():
		return "", err
	case schedule.Result == record.TickBlocked:
		return errBlocked(r).Error(), nil
	case !r.HasStarted() && r.State == record.RunFailed:
		return "at its last tick, " + r.Stop.Reason, nil
	}
	return "", nil
}
