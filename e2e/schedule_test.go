package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func (m *team) schedules() []summary.Schedule {
	m.Helper()
	return printed[struct{ Schedules []summary.Schedule }](m.project, "schedule", "list").Schedules
}

func TestScheduleFiresOnceHoweverManyAreUp(t *testing.T) {
	for name, start := range map[string]func(*testing.T, map[string]string) *team{"SQLite": newLoneTeam, "PostgreSQL": newTeam} {
		t.Run(name, func(t *testing.T) {
			m := start(t, nil)
			m.exits(0, "run", "plan.md")
			m.matches(m.exits(0, "schedule", "add", "plan.md", "--cron", "* * * * *", "--tz", "Asia/Kolkata"),
				`the schedule is saved, but no server or worker is up`, `Its first tick is at .* IST\.`)
			m.hold("3")
			m.workerWith("one", nil).end(syscall.SIGKILL)
			m.workerWith("one", nil)
			m.workerWith("two", nil)
			m.serve("serve")
			m.eventually("it ticks", func() bool { return m.schedules()[0].LastRun != "" })
			schedule := m.schedules()[0]
			m.eventually("the finished plan is run afresh", func() bool { return m.status(schedule.LastRun).Commits == 2 })
			// By now every process has had the tick, by DBOS and by its own look for one that is overdue.
			time.Sleep(time.Until(schedule.LastTick.Add(18 * time.Second)))
			m.matches(m.exits(0, "schedule", "remove", schedule.ID[:4]), `^Removed schedule `+schedule.ID)
			m.release("3")
			m.await(schedule.LastRun, record.RunCompleted)
			if runs := printed[struct{ Runs []summary.Status }](m.project, "runs").Runs; len(runs) != 2 ||
				len(m.schedules()) > 0 {
				t.Errorf("got %d runs, and the schedules %v", len(runs), m.schedules())
			}
		})
	}
}

func TestScheduleRefusesWhatCouldNeverRun(t *testing.T) {
	m := newLoneTeam(t, nil)
	add := func(code int, args ...string) string {
		return m.exits(code, append([]string{"schedule", "add"}, args...)...)
	}
	m.matches(add(2, "plan.md"), `say when, as in --cron`)
	m.matches(add(2, "plan.md", "--cron", "0 0 2 * * *"), `needs five fields, and has 6`)
	m.matches(add(2, "plan.md", "--cron", "@daily", "--tz", "Berlin"), `no time zone "Berlin"`)
	m.matches(add(1, "plan.md", "--cron", "@daily", "--until", "2099-01-01 07:00"), `read from each tick`)
	m.matches(add(1, "none.md", "--cron", "@daily"), `none.md`)
	m.matches(m.exits(1, "schedule", "remove", "abc"), `there is no schedule "abc"`)
	m.matches(m.exits(0, "schedule", "list"), `There are no schedules`)
	m.matches(m.exits(2, "run", "plan.md", "--at", "noon"), `give a time of day`)
}

func TestScheduleOfOneRunWaitsForItsTime(t *testing.T) {
	m := newLoneTeam(t, nil)
	m.matches(m.exits(0, "run", "plan.md", "--at", "3h"), `no server or worker is up`, `, to start at `)
	one := m.worker("one")
	first := m.status("")
	if m.matches(first.Reason, `^it starts at `); time.Until(first.WaitUntil) < 2*time.Hour {
		t.Errorf("got %+v", first)
	}
	// The deadline counts from the start, or this would pause at once.
	again := printed[summary.Status](m.project, "run", "plan.md", "--at", "4s", "--until", "1h")
	one.end(syscall.SIGKILL)
	m.worker("one")
	if done := m.await(first.ID, record.RunCompleted); again.ID != first.ID || done.StartedAt.Before(again.WaitUntil) {
		t.Errorf("it was to start at %s, and started at %s", again.WaitUntil, done.StartedAt)
	}
	m.matches(m.exits(0, "run", "plan.md", "--queue"), `already complete`)
}

func TestScheduleAPI(t *testing.T) {
	s := newServer(t, nil)
	order := s.order("plan.md")
	order["cron"] = "0 25 * * *"
	s.says(http.StatusBadRequest, "POST /api/schedules", order, `cannot read the cron line`)
	order["cron"], order["tz"] = "0 2 1 1 *", "America/New_York"
	added := answer[struct{ Schedule summary.Schedule }](s, "POST /api/schedules", order).Schedule
	s.says(http.StatusOK, "GET /api/schedules", nil, `"id":"`+added.ID, `"next_tick":"\d+-01-01T02:00:00-05:00"`)
	s.expect(http.StatusOK, "DELETE /api/schedules/"+added.ID, nil)
	s.expect(http.StatusNotFound, "DELETE /api/schedules/"+added.ID, nil)

	later := s.order("plan.md")
	later["at"] = time.Now().Add(time.Hour)
	s.says(http.StatusOK, "POST /api/plans/execute", later, `"state":"pending"`, `"wait_until"`)
	s.says(http.StatusBadRequest, "POST /api/repositories", object{"path": "https://token@example.com/a.git"},
		`credential helper`)
}

func TestScheduleAndWorkersInTheDashboard(t *testing.T) {
	for _, width := range []int{desk, phone} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			m := newTeam(t, nil)
			v := m.serve("serve").visitor(width)
			v.must(v.tab.Zone("Asia/Tokyo"))
			v.clicks(button, "Execute")
			v.clicks("label", "On a schedule")
			v.types("[name=cron]", "0 2 1 1")
			v.clicks(button, "Add the schedule")
			v.sees("#problem", "needs five fields")
			v.types("[name=cron]", "0 2 1 1 *")
			v.types("[name=tz]", "Europe/Berlin")
			v.audit("timing")
			v.clicks(button, "Add the schedule")
			v.sees("#schedules", "plan.md", "Europe/Berlin", "-01-01 10:00 GMT+9")

			v.visit("/repositories/new")
			v.types("[name=path]", "file://"+m.remote)
			v.clicks("main button", "Add repository")
			v.clicks(button, "Run a plan")
			v.types("[name=plan]", "plan.md")
			v.clicks("label", "Later")
			v.types("[name=at]", "3h")
			v.audit("remote-run")
			v.clicks(button, "Add to the queue")
			v.sees("#queued", "It starts at", "no worker is up")
			v.audit("queued-later")
			m.hold("2one")
			m.worker("one")
			v.clicks(button, "Start now")
			v.sees("#run", "Worker one", "one works on step 2")
			id := printed[summary.Queue](m.project, "queue").Runs[0].ID
			m.submit()
			v.clicks("header a", "Queue")
			v.sees("#workers", "one", "Working", "one-machine")
			v.sees("#queued-runs", "Running on one", "queued just now", "as soon as a worker is free")
			v.audit("queue")
			v.clicks(button, "Remove")
			v.clicks("dialog button", "Remove the schedule")
			v.sees("#schedules", "There are no schedules")

			v.visit("/runs/" + id + "/attempts/1/diff")
			v.sees("#panel", "written by one")
			v.visit("/runs/" + id)
			v.clicks("#pause", "")
			v.sees("#stop", "Paused")
			v.clicks("#move", "")
			v.sees("dialog", "leaves behind on one: the uncommitted changes of step 2")
			m.worker("two", "--slots", "2")
			v.clicks("dialog button", "Move the run")
			m.completes(id, "one", "two", "two")
			v.visit("/")
			v.sees(".run", "Three files")
			v.audit("remote-runs")
		})
	}
}

func TestScheduleOfOneRunIsNamedWhenAnotherTakesItsPlace(t *testing.T) {
	m := newLoneTeam(t, nil)
	id := printed[summary.Status](m.project, "run", "plan.md", "--at", "3h").ID
	m.matches(m.exits(0, "run", "plan.md", "--steps", "1"), `Run `+id+` of this plan is queued, and cannot start after this one`)
}
