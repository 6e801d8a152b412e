package queue

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

func onBranch(order *record.Order) { order.Branch = "nightly" }

func newClockwork(t *testing.T, timing Timing, added string, options ...func(*record.Order)) clockwork {
	registry, err := control.OpenRegistry(t.Context(), config.HomeAt(t.TempDir()))
	c := clockwork{T: t}
	c.must(err)
	t.Cleanup(registry.Close)
	c.g = NewSchedules(registry.Everywhere())
	var order record.Order
	for _, set := range options {
		set(&order)
	}
	schedule, err := c.g.Add(t.Context(), PlanRef{Remote: "example.com:app.git", Plan: "plan.md"}, order, timing)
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
	if jobs := c.at("2030-01-01 15:00 +00", record.TickQueued); len(jobs) != 1 || jobs[0].RunID == first[0].RunID ||
		jobs[0].Lane() == first[0].Lane() {
		t.Errorf("got %+v after %+v", jobs[0], first[0])
	}
}

// stop makes the run of a job one that has started, and then stopped for a cause.
func (c clockwork) stop(job *record.Job, cause record.Cause) {
	r, err := c.g.Store.Run(c.Context(), job.RunID)
	c.must(err)
	r.Unstarted, r.Again, r.State, r.Stop = false, true, record.RunPaused, &record.Stop{Cause: cause, Reason: "it has stopped"}
	c.must(c.g.Store.Save(c.Context(), r, store.Change{}))
	c.must(c.g.Store.RemoveJob(c.Context(), job))
}

func (c clockwork) warning() string {
	fleet, err := ReadFleet(c.Context(), c.g.Registry())
	c.must(err)
	all, err := c.g.List(c.Context())
	c.must(err)
	return fleet.Warning(all[0])
}

func TestATickNeverReplacesARunThatWaitsForAPerson(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "@hourly", Zone: "UTC"}, "2030-01-01 12:00 +00", onBranch)
	told := filepath.Join(t.TempDir(), "told")
	c.must(os.WriteFile(c.g.Home.ConfigFile(), fmt.Appendf(nil, "[notify]\ncommand = ['sh', '-c', 'cat >> %s']\n",
		told), 0o600))
	c.startWorker()
	c.stop(c.at("2030-01-01 13:00 +00", record.TickQueued)[0], record.CauseDeadline)
	second := c.at("2030-01-01 14:00 +00", record.TickQueued)
	c.stop(second[0], record.CauseApproval)
	for _, now := range []string{"2030-01-01 15:00 +00", "2030-01-01 16:00 +00"} {
		if jobs := c.at(now, record.TickBlocked); len(jobs) > 0 ||
			!strings.Contains(c.warning(), second[0].RunID+" of this plan waits for you") {
			t.Errorf("got %v, and the warning %q", jobs, c.warning())
		}
	}
	if said, _ := os.ReadFile(told); strings.Count(string(said), "waits for you (it has stopped)") != 1 {
		t.Errorf("the notifications were %q", said)
	}
	c.finish(second)
	if c.warning() != "" {
		t.Errorf("the warning %q outlived the run", c.warning())
	}
	c.at("2030-01-01 17:00 +00", record.TickQueued)
}

func TestARunIsInTheWayOfAScheduleThatWouldCancelIt(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "@hourly", Zone: "UTC"}, "2030-01-01 12:00 +00")
	byHand := &record.Run{
		ID: "by-hand", Origin: "/src/app", Clone: "c", Plan: "plan.md",
		Branch: "own", Worktree: true, State: record.RunPaused,
	}
	c.must(c.g.Store.Save(t.Context(), byHand, store.Change{}))
	for order, want := range map[record.Order]bool{{Worktree: true}: true, {Branch: "own"}: true, {}: false, {Worktree: true, Branch: "other"}: false} {
		got, err := runInTheWay(t.Context(), c.g.Store, &record.Job{
			Origin: "/src/app", Clone: "c", Plan: "plan.md", Order: order,
		})
		if err != nil || (got != nil) != want {
			t.Errorf("%+v: got %v, %v", order, got, err)
		}
	}
}

func TestAScheduleWarnsOfARunThatCouldNotStartAndTriesAgain(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "@hourly", Zone: "UTC"}, "2030-01-01 12:00 +00")
	c.startWorker()
	job := c.at("2030-01-01 13:00 +00", record.TickQueued)[0]
	x := &executor{observe: func(string, record.Event) {}}
	c.must(x.settle(t.Context(), c.g.Registry(), job, errors.New("the disk is full")))
	if !strings.Contains(c.warning(), "the disk is full") {
		t.Errorf("got the warning %q", c.warning())
	}
	c.at("2030-01-01 14:00 +00", record.TickQueued)
}

func TestRemovingARepositoryRemovesItsSchedules(t *testing.T) {
	c := newClockwork(t, Timing{Cron: "@hourly", Zone: "UTC"}, "2030-01-01 12:00 +00")
	other, err := c.g.Add(t.Context(), PlanRef{Remote: "example.com:other.git", Plan: "plan.md"}, record.Order{},
		Timing{Cron: "@daily", Zone: "UTC"})
	c.must(err)
	c.startWorker()
	c.must(c.g.Registry().RemoveRepository(t.Context(), control.RepositoryAt("example.com:app.git").ID))
	c.at("2030-01-01 13:00 +00", "")
	if left, _ := c.g.List(t.Context()); len(left) != 1 || left[0].ID != other.ID {
		t.Errorf("got %+v", left)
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
