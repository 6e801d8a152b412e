package view

import (
	"cmp"
	"fmt"
	"strings"

	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// Queue prints the workers and the queue.
func Queue(o Output, q summary.Queue) {
	rows := [][]string{{"Worker", "State", "Slots", "Runs", "Machine", "Version"}}
	for _, w := range q.Workers {
		state, slots := "down", "any"
		if w.Up {
			state = "up"
		}
		if w.Slots > 0 {
			slots = fmt.Sprint(w.Slots)
		}
		rows = append(rows, []string{
			w.Name, state, slots, cmp.Or(strings.Join(w.Runs, " "), "-"), cmp.Or(w.Machine, "this one"), w.Version,
		})
	}
	o.tableOr(rows, "There are no workers; start one with `gatekeeper worker`.")
	o.Line("")
	rows = [][]string{{"Run", "Plan", "Repository", "State", ""}}
	for _, r := range q.Runs {
		rows = append(rows, []string{r.ID, r.Plan, r.Repository, string(r.State), cmp.Or(r.Reason, "on "+r.Worker)})
	}
	o.tableOr(rows, "The queue is empty; `gatekeeper run PLAN --queue` adds a run.")
}

// Schedules prints a list of schedules.
func Schedules(o Output, schedules []summary.Schedule) {
	rows := [][]string{{"Schedule", "Plan", "Repository", "Cron", "Zone", "Next tick", "Last tick"}}
	for _, s := range schedules {
		last := s.Last()
		if !s.LastTick.IsZero() {
			last = text.Date(s.LastTick) + ": " + last
		}
		rows = append(rows, []string{s.ID, s.Plan, s.Repository, s.Cron, s.Zone, text.Date(s.NextTick), last})
	}
	o.tableOr(rows, "There are no schedules; add one with `gatekeeper schedule add PLAN --cron \"0 2 * * 1-5\"`.")
}

// tableOr prints a table, unless that has only its headings.
func (o Output) tableOr(rows [][]string, empty string) {
	if len(rows) == 1 {
		o.Line(empty)
	} else {
		o.Table(rows)
	}
}
