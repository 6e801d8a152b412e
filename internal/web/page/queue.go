package page

import (
	"fmt"
	"net/url"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/control"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// QueueURL is the address of the workers, the queue and the schedules.
const QueueURL = "/queue"

// The choices of when to start a plan, beside now.
const (
	WhenAt   = "at"
	WhenCron = "cron"
)

// Queue shows the workers, the queue and the schedules.
func Queue(workers []summary.Worker, runs List[summary.Queued], schedules []summary.Schedule) Screen {
	return Screen{Title: "Queue", Body: queue(workers, runs, schedules), section: sectionQueue}
}

// NewRemoteRun asks for a plan in a repository that only workers have.
func NewRemoteRun(repository control.Repository, plan string) Screen {
	return Screen{Title: "Run a plan", Body: newRemoteRun(repository, plan), section: sectionPlans}
}

func scheduleURL(id string) string { return "/schedules/" + url.PathEscape(id) }

func workerStanding(w summary.Worker) (mood, string) {
	switch {
	case !w.Up:
		return moodWarning, "Down"
	case len(w.Runs) > 0:
		return moodBusy, "Working"
	}
	return moodGood, "Idle"
}

func capacity(w summary.Worker) string {
	if w.Slots == 0 {
		return "a server, for its machine's checkouts"
	}
	return text.Count(w.Slots, "slot")
}

// whereIs names a repository, with the machine that has it if that needs saying.
func whereIs(repository, machine string) string {
	name := control.RepositoryAt(repository).Name
	if machine != "" {
		name = fmt.Sprintf("%s on %s", name, machine)
	}
	return line(name)
}

func serverZone() string {
	if zone, err := calendar.Zone(""); err == nil {
		return zone.String()
	}
	return ""
}
