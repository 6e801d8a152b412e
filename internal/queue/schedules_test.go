package queue

import (
	"testing"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// clockwork is a schedule in a real store, whose ticks come when the test says.
type clockwork struct {
	*testing.T
	g  Schedules
	id string
}

func newClockwork(t *testing.T, timing Timing, added string) clockwork {
	registry, err := control.OpenRegistry(t.Context(), config.HomeAt(t.TempDir()))
	c := clockwork{T: t}
	c.must(err)
	t.Cleanup(registry.Close)
	c.g = NewSchedules(registry.Everywhere())
	schedule, err := c.g.Add(t.Context(), PlanRef{Remote: "example.com:app.git", Plan: "plan.md"}, record.Order{}, timing)
	c.must(err)
	previous := schedule.LastTick
	c.id, schedule.LastTick = schedule.ID, c.instant(added)
	c.must(c.g.Store.SaveTick(t.Context(), schedule, previous, nil, store.QueuedRun{}))
	return c
}

func (c clockwork) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c clockwork) instant(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04 -07", text)
	c.must(err)
	return t
}

func (c clockwork) startWorker() {
	c.must(c.g.Store.EnrolWorker(c.Context(), &record.Worker{Name: "one", Lease: time.Hour}, false))
}

// at looks for a tick, checks what came of it, and returns the jobs that there now are.
func (c clockwork) at(now string, want record.TickResult) []*record.Job {
	c.Helper()
	schedule, err := c.g.Tick(c.Context(), c.id, c.instant(now))
	c.must(err)
	if schedule == nil && want != "" || schedule != nil && schedule.Result != want {
		c.Fatalf("at %s: got %+v, want %q", now, schedule, want)
	}
	jobs, err := c.g.Store.ActiveJobs(c.Context())
	c.must(err)
	return jobs
}

// finish ends the run that a tick has saved.
func (c clockwork) finish(jobs []*record.Job) {
	_, err := c.g.Steering().Steer(c.Context(), jobs[0].RunID, record.RequestCancel, nil)
	c.must(err)
}

func TestOnlyTheLatestMissedTickCountsAndOnlyForAnHour(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "0 2 * * *", Zone: "UTC", Until: "07:00"}, "2030-01-01 12:00 +00")
	c.at("2030-01-02 02:00 +00", "") // Nobody is up.
	c.startWorker()
	c.at("2030-01-04 09:00 +00", record.TickMissed)
	c.at("2030-01-04 09:01 +00", "")
	jobs := c.at("2030-01-08 02:59 +00", record.TickQueued)
	if len(jobs) != 1 || !jobs[0].Order.Again || !jobs[0].Order.Options.Until.Equal(c.instant("2030-01-08 07:00 +00")) {
		t.Errorf("got %+v", jobs)
	}
}

func TestATickThatOverlapsTheLastRunIsSkipped(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "@hourly", Zone: "UTC"}, "2030-01-01 12:00 +00")
	c.startWorker()
	first := c.at("2030-01-01 13:00 +00", record.TickQueued)
	c.finish(c.at("2030-01-01 14:00 +00", record.TickOverlapped))
	c.at("2030-01-01 14:10 +00", "")
	if jobs := c.at("2030-01-01 15:00 +00", record.TickQueued); len(jobs) != 1 || jobs[0].RunID == first[0].RunID || jobs[0].Lane() == first[0].Lane() {
		t.Errorf("got %+v after %+v", jobs[0], first[0])
	}
}

func TestANightWhenTheClocksChangeHasOneRun(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "30 2 * * *", Zone: "Europe/Berlin"}, "2030-03-30 12:00 +01")
	c.startWorker()
	c.at("2030-03-31 01:59 +01", "")
	c.finish(c.at("2030-03-31 03:00 +02", record.TickQueued))
	c.at("2030-03-31 03:30 +02", "")
	c.finish(c.at("2030-10-27 02:30 +02", record.TickQueued))
	c.at("2030-10-27 02:30 +01", "")
	c.at("2030-10-28 02:30 +01", record.TickQueued)
}
