package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/record"
)

// overdue is longer than DBOS may hold a tick back, to spread its load.
const overdue = 15 * time.Second

// keepSchedules gives DBOS the store's schedules, and deals with the ticks that DBOS does not have:
// those from while nobody was up, and those that a change of the clocks skips.
func (q *Queue) keepSchedules(ctx context.Context) error {
	// DBOS's come first, so that one that is added meanwhile is not taken for one that was removed.
	installed, err := dbos.ListSchedules(q.engine)
	if err != nil {
		return err
	}
	wanted, err := q.store.Schedules(ctx)
	if err != nil {
		return err
	}
	// One schedule's failure does not hold up the others.
	var failures []error
	for _, had := range installed {
		if !slices.ContainsFunc(wanted, func(s *record.Schedule) bool { return s.ID == had.ScheduleName }) {
			failures = append(failures, dbos.DeleteSchedule(q.engine, had.ScheduleName))
		}
	}
	for _, schedule := range wanted {
		known := slices.ContainsFunc(installed, func(had dbos.WorkflowSchedule) bool {
			return had.ScheduleName == schedule.ID
		})
		failures = append(failures, q.keepSchedule(ctx, schedule, known))
	}
	return errors.Join(failures...)
}

func (q *Queue) keepSchedule(ctx context.Context, schedule *record.Schedule, known bool) error {
	cron, err := calendar.ParseCron(schedule.Cron, schedule.Zone)
	switch {
	case err != nil:
		return err
	case !known:
		return dbos.ApplySchedules(q.engine, []dbos.ScheduleSpec{{
			// DBOS counts seconds too.
			ScheduleName: schedule.ID, Schedule: "0 " + cron.Fields,
			CronTimezone: schedule.Zone, WorkflowName: tickWorkflow, Context: schedule.ID,
		}})
	case q.self.Takes(&schedule.Job) && time.Since(cron.Next(schedule.LastTick)) > overdue:
		return q.fire(ctx, schedule.ID)
	}
	return nil
}

func (q *Queue) tick(ctx dbos.Context, input dbos.ScheduledWorkflowInput) (any, error) {
	id, err := dbos.DecodeScheduleContext[string](input)
	if err != nil {
		return nil, err
	}
	return nil, q.fire(ctx, id)
}

func (q *Queue) fire(ctx context.Context, id string) error {
	schedule, err := NewSchedules(q.registry.Everywhere()).Tick(ctx, id, time.Now())
	if schedule != nil {
		q.log.Info("a schedule ticked", "schedule", id, "tick", schedule.LastTick, "result", schedule.Result, "run",
			schedule.LastRun)
		nudge(q.wake)
	}
	return err
}
