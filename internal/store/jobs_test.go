package store

import (
	"testing"
	"time"

	"gatekeeper/internal/record"
)

func job(ticket string, state record.RunState) *record.Job {
	return &record.Job{RunID: "a", Origin: "/repo", Ticket: ticket, State: state}
}

func TestAWorkerCannotReviveAJobThatWasWithdrawnOrReplaced(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		d.must(s.AddJob(ctx, job("first", record.RunPending), nil, QueuedRun{}))
		d.stale(s.AddJob(ctx, job("second", record.RunPending), nil, QueuedRun{}))
		d.must(s.WithdrawJob(ctx, job("first", record.RunPaused), QueuedRun{}))
		d.stale(s.UpdateJob(ctx, job("first", record.RunRunning), QueuedRun{}))
		d.must(s.AddJob(ctx, job("second", record.RunPending), nil, QueuedRun{}))
		d.stale(s.UpdateJob(ctx, job("first", record.RunFailed), QueuedRun{}))
		d.must(s.RemoveJob(ctx, job("first", record.RunRunning)))
		if jobs := got(s.ActiveJobs(ctx)); len(jobs) != 1 || jobs[0].Ticket != "second" {
			d.Errorf("got %v", jobs)
		}
	})
}

func TestAWorkerThatHasLostItsJobCanWriteNothing(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx, first, run := d.open(), d.Context(), job("ticket", record.RunRunning), &record.Run{ID: "a", Origin: "/repo"}
		d.must(s.AddJob(ctx, first, nil, QueuedRun{}), s.AssignJob(ctx, first, "one"), s.MarkDispatched(ctx, first))
		d.stale(s.AssignJob(ctx, job("ticket", record.RunRunning), "two"))
		fenced := s.Fenced(first)
		d.must(fenced.Save(ctx, run, Change{}), fenced.MarkPresent(ctx, "a", "process", time.Hour))
		if !got(s.IsPresent(ctx, "a")) || len(got(s.AssignedJobs(ctx))) != 1 || len(got(s.UndispatchedJobs(ctx))) != 0 {
			d.Error("the job is not in its worker's hands")
		}
		d.must(s.ReassignJob(ctx, first, ""))
		d.stale(s.ReassignJob(ctx, first, ""), fenced.Save(ctx, run, Change{}), fenced.AddEvents(ctx, "a", make([]record.Event, 1)),
			fenced.MarkPresent(ctx, "a", "process", time.Hour), s.UpdateJob(ctx, first, QueuedRun{}))
		d.must(s.RemoveJob(ctx, first), fenced.MarkAbsent(ctx, "a", "process"))
		if now := got(s.Job(ctx, "a")); now == nil || now.Turn != 1 || now.Worker != "" || now.Dispatched ||
			got(s.IsPresent(ctx, "a")) {
			d.Errorf("got %+v", now)
		}
	})
}

func TestANameBelongsToOneWorkerAtATime(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		worker := func(place, process string) *record.Worker {
			return &record.Worker{Name: "one", Place: place, Process: process, Lease: time.Hour}
		}
		d.must(s.EnrolWorker(ctx, worker("here", "first"), false), s.EnrolWorker(ctx, worker("here", "restarted"), false))
		d.stale(s.RenewWorker(ctx, worker("here", "first"), time.Hour), s.EnrolWorker(ctx, worker("there", "other"), true))
		wasUp := got(s.Workers(ctx))[0].Up
		d.must(s.RenewWorker(ctx, worker("here", "restarted"), 0))
		if !wasUp || got(s.Workers(ctx))[0].Up {
			d.Error("a worker is up until its lease ends, and no longer")
		}
		d.stale(s.EnrolWorker(ctx, worker("there", "other"), false))
		d.must(s.EnrolWorker(ctx, worker("there", "other"), true))
	})
}

func TestAnErrandIsTakenOnce(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		d.must(s.AddErrand(ctx, &record.Errand{ID: "e", Recipient: "one", State: record.ErrandWaiting}))
		mine, theirs := got(s.WaitingErrands(ctx, "one", "machine"))[0], got(s.WaitingErrands(ctx, "two", "one"))[0]
		d.must(s.AdvanceErrand(ctx, mine, record.ErrandTaken))
		d.stale(s.AdvanceErrand(ctx, theirs, record.ErrandWithdrawn))
		if got(s.Errand(ctx, "e")).State != record.ErrandTaken || len(got(s.WaitingErrands(ctx, "one", ""))) > 0 {
			d.Error("it is still waiting")
		}
	})
}

func TestATickMakesOneJob(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx, added := d.open(), d.Context(), time.Unix(100, 0)
		d.must(s.AddSchedule(ctx, &record.Schedule{ID: "s", LastTick: added, Job: *job("", "")}))
		ticked, rival := &record.Schedule{ID: "s", LastTick: time.Unix(200, 0)}, job("second", record.RunPending)
		rival.RunID = "b"
		d.must(s.SaveTick(ctx, ticked, added, job("first", record.RunPending), queuedRun("a")))
		d.stale(s.SaveTick(ctx, ticked, added, rival, queuedRun("b")))
		if len(got(s.ActiveJobs(ctx))) != 1 || len(got(s.Runs(ctx, Filter{}))) != 1 ||
			!got(s.Schedules(ctx))[0].LastTick.Equal(ticked.LastTick) {
			d.Error("the tick was not saved once")
		}
		if d.must(s.RemoveSchedule(ctx, "s")); len(got(s.Schedules(ctx))) > 0 {
			d.Error("the schedule is still there")
		}
	})
}

func queuedRun(id string) QueuedRun {
	return QueuedRun{
		Run:   &record.Run{ID: id, Origin: "/repo", State: record.RunPending, Unstarted: true},
		Steps: []*record.Step{{Key: 1, Position: 1}},
	}
}

func TestAQueuedRunAndItsJobAreSavedTogetherOrNotAtAll(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		first, queued := job("first", record.RunPending), queuedRun("a")
		d.must(s.AddJob(ctx, first, nil, queued))
		if len(got(s.Runs(ctx, Filter{Unstarted: true}))) != 1 || len(got(s.Steps(ctx, "a"))) != 1 {
			d.Fatal("the run was not saved with its job")
		}
		if len(got(s.Runs(ctx, Filter{Started: true}))) != 0 || len(got(s.Totals(ctx)).Runs) != 0 {
			d.Error("it counts as started")
		}

		started := got(s.Run(ctx, "a"))
		started.Unstarted = false
		d.must(s.Save(ctx, started, Change{}))
		d.stale(s.WithdrawJob(ctx, job("first", record.RunPaused), queued))
		d.stale(s.AddJob(ctx, job("second", record.RunPending), first, queued))
		if now := got(s.Job(ctx, "a")); now.Ticket != "first" || now.State != record.RunPending {
			d.Errorf("the job changed without its run: %+v", now)
		}
		if len(got(s.Runs(ctx, Filter{Started: true}))) != 1 {
			d.Error("it does not count as started")
		}
	})
}
