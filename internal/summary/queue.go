package summary

import (
	"cmp"
	"time"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/record"
)

// Worker is a worker, with what it has in hand.
type Worker struct {
	Name    string    `json:"name"`
	Machine string    `json:"machine,omitempty"`
	Up      bool      `json:"up"`
	Slots   int       `json:"slots" doc:"How many runs it works on at once. Zero is a server, which takes every checkout on its machine."`
	Runs    []string  `json:"runs" doc:"The ids of the runs that it has been given."`
	Version string    `json:"version"`
	Since   time.Time `json:"since"`
}

// WorkerOf describes a worker that has been given some jobs.
func WorkerOf(w *record.Worker, jobs []*record.Job) Worker {
	worker := Worker{
		Name: w.Name, Machine: w.Machine, Up: w.Up, Slots: w.Slots, Runs: []string{}, Version: w.Version, Since: w.Since,
	}
	for _, job := range jobs {
		worker.Runs = append(worker.Runs, job.RunID)
	}
	return worker
}

// Queued is a run that is in the queue, or that a worker has taken from it.
type Queued struct {
	ID         string          `json:"id"`
	Plan       string          `json:"plan"`
	Repository string          `json:"repository" doc:"A checkout's path, or a remote's URL."`
	Machine    string          `json:"machine,omitempty"`
	State      record.RunState `json:"state"`
	Worker     string          `json:"worker,omitempty"`
	Reason     string          `json:"reason,omitempty" doc:"What a pending run waits for."`
	QueuedAt   time.Time       `json:"queued_at"`
	WaitUntil  time.Time       `json:"wait_until,omitzero"`
}

// QueuedOf describes a job. Awaits is empty if it is being worked on.
func QueuedOf(job *record.Job, awaits string) Queued {
	q := Queued{
		ID: job.RunID, Plan: job.Plan, Repository: job.Origin, Machine: job.Machine,
		State: record.RunRunning, Worker: job.Worker, Reason: awaits, QueuedAt: job.QueuedAt,
	}
	if awaits != "" {
		q.State = record.RunPending
	}
	if !job.IsDue() {
		q.WaitUntil = job.Order.At
	}
	return q
}

// Schedule is a schedule, with its last tick and its next.
type Schedule struct {
	ID         string            `json:"id"`
	Plan       string            `json:"plan"`
	Repository string            `json:"repository" doc:"A checkout's path, or a remote's URL."`
	Machine    string            `json:"machine,omitempty"`
	Cron       string            `json:"cron"`
	Zone       string            `json:"tz"`
	NextTick   time.Time         `json:"next_tick"`
	LastTick   time.Time         `json:"last_tick,omitzero"`
	LastResult record.TickResult `json:"last_result,omitempty" enum:"queued,missed,overlapped,blocked"`
	LastRun    string            `json:"last_run,omitempty" doc:"The id of the last run that it queued."`
	Warning    string            `json:"warning,omitempty" doc:"Why it starts no runs: nobody is up, its last could not start, or one waits for a person."`
	WaitsFor   string            `json:"waits_for,omitempty" doc:"The id of the run that the last tick was skipped for."`
}

// ScheduleOf describes one. Its times are in its own zone.
func ScheduleOf(s *record.Schedule, warning string) Schedule {
	schedule := Schedule{
		ID: s.ID, Plan: s.Job.Plan, Repository: s.Job.Origin, Machine: s.Job.Machine, Cron: s.Cron, Zone: s.Zone,
		LastResult: s.Result, LastRun: s.LastRun, Warning: warning, WaitsFor: s.WaitsFor,
	}
	if cron, err := calendar.ParseCron(s.Cron, s.Zone); err == nil {
		if schedule.NextTick = cron.Next(time.Now()); s.Result != "" {
			schedule.LastTick = s.LastTick.In(cron.Zone)
		}
	}
	return schedule
}

// Last words what came of the last tick.
func (s Schedule) Last() string {
	switch s.LastResult {
	case record.TickQueued:
		return "queued run " + s.LastRun
	case record.TickMissed:
		return "missed, since nobody was up to run it"
	case record.TickOverlapped:
		return "skipped, since run " + cmp.Or(s.WaitsFor, s.LastRun) + " was still under way"
	case record.TickBlocked:
		return "skipped, since run " + s.WaitsFor + " was waiting for a person"
	}
	return "none yet"
}

// Fleet is what judges workers and jobs.
type Fleet interface {
	JobsOf(*record.Worker) []*record.Job
	Awaits(*record.Job) string
	Warning(*record.Schedule) string
}

// Queue is the workers, and the runs in their hands or waiting for them.
type Queue struct {
	Workers []Worker `json:"workers"`
	Runs    []Queued `json:"runs"`
}

// QueueOf describes them.
func QueueOf(f Fleet, workers []*record.Worker, jobs []*record.Job) Queue {
	q := Queue{Workers: []Worker{}, Runs: []Queued{}}
	for _, w := range workers {
		q.Workers = append(q.Workers, WorkerOf(w, f.JobsOf(w)))
	}
	for _, job := range jobs {
		q.Runs = append(q.Runs, QueuedOf(job, f.Awaits(job)))
	}
	return q
}

// SchedulesOf describes several schedules.
func SchedulesOf(f Fleet, all []*record.Schedule) []Schedule {
	schedules := []Schedule{}
	for _, s := range all {
		schedules = append(schedules, ScheduleOf(s, f.Warning(s)))
	}
	return schedules
}
