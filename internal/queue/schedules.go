package queue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// TickGrace is how late a tick may still start a run. Any later, and a night's plan would take over
// a checkout in the working day.
const TickGrace = time.Hour

// Timing is a cron line, its zone or nothing for this machine's, and a deadline to read from each tick.
type Timing struct{ Cron, Zone, Until string }

// Schedules queue a new run of a plan at each tick of a cron line.
type Schedules struct{ *control.Project }

// NewSchedules returns the store's, as a project reaches them.
func NewSchedules(p *control.Project) Schedules { return Schedules{p} }

// List returns them all.
func (s Schedules) List(ctx context.Context) ([]*record.Schedule, error) {
	return s.Store.Schedules(ctx)
}

// Add has a plan run afresh at each tick.
func (s Schedules) Add(ctx context.Context, ref PlanRef, order record.Order, timing Timing) (*record.Schedule, error) {
	cron, err := calendar.ParseCron(timing.Cron, timing.Zone)
	if err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	if _, err := calendar.Moment(timing.Until, time.Now().AddDate(1000, 0, 0)); err != nil && timing.Until != "" {
		return nil, errkind.Invalid("a schedule's deadline is read from each tick; give a time of day such as 07:00, or a length such as 5h")
	}
	order.Again, order.At, order.Options.Until = true, time.Time{}, time.Time{}
	pattern, err := s.describe(ctx, ref, order)
	if err != nil {
		return nil, err
	}
	pattern.Run.ID = ""
	job := NewOrders(s.Project).jobFor(pattern.Run)
	job.Order = order
	schedule := &record.Schedule{
		ID:       control.NewRunID(),
		Cron:     strings.Join(strings.Fields(timing.Cron), " "),
		Zone:     cron.Zone.String(),
		Until:    timing.Until,
		Job:      *job,
		Run:      *pattern.Run,
		Steps:    pattern.Steps,
		LastTick: time.Now().Truncate(time.Microsecond),
	}
	return schedule, s.Store.AddSchedule(ctx, schedule)
}

// describe returns the run that each tick will copy.
func (s Schedules) describe(ctx context.Context, ref PlanRef, order record.Order) (store.QueuedRun, error) {
	orders := NewOrders(s.Project)
	if ref.Remote != "" {
		r, err := orders.describeRemote(ctx, ref, order)
		return store.QueuedRun{Run: r}, err
	}
	if err := orders.checkLocal(order); err != nil {
		return store.QueuedRun{}, err
	}
	preview, err := s.Plans().Preview(ctx, ref.Plan, startOptions(order))
	if err != nil {
		return store.QueuedRun{}, errkind.Invalid("%w", err)
	}
	r, err := s.Starter().Describe(ctx, preview.PlanProgress, startOptions(order), nil)
	return store.QueuedRun{Run: r, Steps: preview.Steps}, err
}

// Remove removes the schedule whose id starts as given, and returns it. Its runs stay.
func (s Schedules) Remove(ctx context.Context, id string) (*record.Schedule, error) {
	all, err := s.Store.Schedules(ctx)
	all = slices.DeleteFunc(all, func(one *record.Schedule) bool { return id == "" || !strings.HasPrefix(one.ID, id) })
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, errkind.NotFound("there is no schedule %q; `gatekeeper schedule list` shows their ids", id)
	case len(all) > 1:
		return nil, errkind.Invalid("more than one schedule starts with %q; give more of the id", id)
	}
	return all[0], s.Store.RemoveSchedule(ctx, all[0].ID)
}

// Tick deals with a schedule's latest tick, if nobody has, and returns the schedule if it did. Earlier
// ticks that nobody was up for are passed over. It is safe to call at any time, from any process.
func (s Schedules) Tick(ctx context.Context, id string, now time.Time) (*record.Schedule, error) {
	all, err := s.Store.Schedules(ctx)
	i := slices.IndexFunc(all, func(one *record.Schedule) bool { return one.ID == id })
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
	workers, err := s.Store.Workers(ctx)
	if err != nil || tick.IsZero() || !control.CanTake(workers, &schedule.Job) {
		return nil, err
	}
	obstacle, err := s.obstacleTo(ctx, schedule)
	if err != nil {
		return nil, err
	}
	wasBlockedBy := ""
	if schedule.Result == record.TickBlocked {
		wasBlockedBy = schedule.WaitsFor
	}
	var job *record.Job
	var queued store.QueuedRun
	schedule.LastTick, schedule.WaitsFor = tick, ""
	switch {
	case now.Sub(tick) > TickGrace:
		schedule.Result = record.TickMissed
	case obstacle != nil && obstacle.State.Active():
		schedule.Result, schedule.WaitsFor = record.TickOverlapped, obstacle.ID
	case obstacle != nil:
		schedule.Result, schedule.WaitsFor = record.TickBlocked, obstacle.ID
	default:
		job, queued = runAt(schedule, tick)
		schedule.Result, schedule.LastRun = record.TickQueued, job.RunID
	}
	err = s.Store.SaveTick(ctx, schedule, previous, job, queued)
	if errors.Is(err, store.ErrStale) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if schedule.Result == record.TickBlocked && schedule.WaitsFor != wasBlockedBy {
		s.tellBlocked(ctx, obstacle)
	}
	return schedule, nil
}

// runAt returns the job and the run that a schedule queues at a tick.
func runAt(schedule *record.Schedule, tick time.Time) (*record.Job, store.QueuedRun) {
	job, r := new(schedule.Job), new(schedule.Run)
	nameRun(r, job.Order)
	job.RunID, job.Scheduled = r.ID, true
	if r.Remote != nil {
		job.Checkout = remoteLane(r)
	}
	issue(job, job.Order)
	job.Order.Options.Until, _ = calendar.Moment(schedule.Until, tick) // With none, it is zero.
	policy.Queue(r, job.QueuedAt)
	return job, store.QueuedRun{Run: r, Steps: schedule.Steps}
}
