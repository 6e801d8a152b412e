package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// TickGrace is how late a tick may still start a run. Any later, and a night's plan would take over
// a checkout in the working day.
const TickGrace = time.Hour

// Timing is a cron line, its zone or nothing for this machine's, and a deadline to read from each tick.
type Timing struct{ Cron, Zone, Until string }

// AddSchedule is Project.AddSchedule for any repository.
func (g *Registry) AddSchedule(ctx context.Context, repositoryID, planPath string, order record.Order, timing Timing) (*record.Schedule, error) {
	p, ref, err := g.refer(ctx, repositoryID, planPath)
	if err != nil {
		return nil, err
	}
	return p.AddSchedule(ctx, ref, order, timing)
}

// AddSchedule has a plan run afresh at each tick.
func (p *Project) AddSchedule(ctx context.Context, ref PlanRef, order record.Order, timing Timing) (*record.Schedule, error) {
	cron, err := calendar.ParseCron(timing.Cron, timing.Zone)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if _, err := calendar.Moment(timing.Until, time.Now().AddDate(1000, 0, 0)); err != nil && timing.Until != "" {
		return nil, invalid("a schedule's deadline is read from each tick; give a time of day such as 07:00, or a length such as 5h")
	}
	order.Again, order.At, order.Options.Until = true, time.Time{}, time.Time{}
	job, err := p.draftPattern(ctx, ref, order)
	if err != nil {
		return nil, err
	}
	job.RunID, job.Order = "", order
	schedule := &record.Schedule{
		ID: newRunID(), Cron: strings.Join(strings.Fields(timing.Cron), " "), Zone: cron.Zone.String(), Until: timing.Until,
		Job: *job, LastTick: time.Now().Truncate(time.Microsecond),
	}
	return schedule, p.Store.AddSchedule(ctx, schedule)
}

func (p *Project) draftPattern(ctx context.Context, ref PlanRef, order record.Order) (*record.Job, error) {
	if ref.Remote != "" {
		return p.draftRemoteJob(ctx, ref, order)
	}
	if err := p.checkLocalOrder(order); err != nil {
		return nil, err
	}
	preview, err := p.Preview(ctx, ref.Plan, startOptions(order))
	if err != nil {
		return nil, invalid("%w", err)
	}
	return p.draftJob(ctx, preview.PlanProgress, startOptions(order))
}

// RemoveSchedule removes the schedule whose id starts as given, and returns it. Its runs stay.
func (g *Registry) RemoveSchedule(ctx context.Context, id string) (*record.Schedule, error) {
	all, err := g.Store.Schedules(ctx)
	switch all = slices.DeleteFunc(all, func(s *record.Schedule) bool { return id == "" || !strings.HasPrefix(s.ID, id) }); {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, notFound("there is no schedule %q; `gatekeeper schedule list` shows their ids", id)
	case len(all) > 1:
		return nil, invalid("more than one schedule starts with %q; give more of the id", id)
	}
	return all[0], g.Store.RemoveSchedule(ctx, all[0].ID)
}

// Tick deals with a schedule's latest tick, if nobody has, and returns the schedule if it did. Earlier
// ticks that nobody was up for are passed over. It is safe to call at any time, from any process.
func (g *Registry) Tick(ctx context.Context, id string, now time.Time) (*record.Schedule, error) {
	all, err := g.Store.Schedules(ctx)
	i := slices.IndexFunc(all, func(s *record.Schedule) bool { return s.ID == id })
	if i < 0 {
		return nil, err
	}
	schedule := all[i]
	cron, err := calendar.ParseCron(schedule.Cron, schedule.Zone)
	if err != nil {
		return nil, err
	}
	previous, tick := schedule.LastTick, cron.Latest(schedule.LastTick, now)
	// A tick stays open until someone who could run it is up, and only then is found late or not.
	if fleet, err := ReadFleet(ctx, g.Store); err != nil || tick.IsZero() || !fleet.CanTake(&schedule.Job) {
		return nil, err
	}
	overlaps, err := g.isUnderWay(ctx, schedule.LastRun)
	if err != nil {
		return nil, err
	}
	var job *record.Job
	switch schedule.LastTick = tick; {
	case now.Sub(tick) > TickGrace:
		schedule.Result = record.TickMissed
	case overlaps:
		schedule.Result = record.TickOverlapped
	default:
		job = new(schedule.Job)
		nameRun(job)
		issue(job, job.Order)
		job.Order.Options.Until, _ = calendar.Moment(schedule.Until, tick) // With none, it is zero.
		schedule.Result, schedule.LastRun = record.TickQueued, job.RunID
	}
	if err := g.Store.SaveTick(ctx, schedule, previous, job); errors.Is(err, store.ErrStale) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return schedule, nil
}

// isUnderWay reports whether a run is queued or running.
func (g *Registry) isUnderWay(ctx context.Context, runID string) (bool, error) {
	standing, err := g.Look(ctx, runID)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && standing.Run.State.Active(), err
}
