package page

import (
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// check is a gate's place in the list of an attempt's gates.
type check struct {
	name, note string
	status     record.GateStatus
}

// checks lists an attempt's gates. Until it ends, only its events know how they stand.
func (v Run) checks(a *record.Attempt) []check {
	if a != nil && !a.EndedAt.IsZero() {
		var all []check
		for _, result := range a.Gates {
			all = append(all, check{
				result.Name, result.Phrase() + " (" + summary.Duration(result.Duration.Seconds()) + ")", result.Status,
			})
		}
		return all
	}
	if v.Run.State != record.RunRunning {
		return nil
	}
	span := v.sinceStart()
	if a != nil {
		span = v.SpanOf(a)
	}
	var all []check
	for _, g := range v.Run.Gates {
		// Whether the plan's own commands run at this step shows only when they do.
		if !g.StepsOwn && !g.LastOnly && (a == nil || a.Consultation() == "") {
			all = append(all, check{name: g.Name})
		}
	}
	for _, e := range v.Milestones {
		if span.Holds(e) && (e.Kind == record.EventGateStarted || e.Kind == record.EventGateFinished) {
			all = withGateEvent(all, e)
		}
	}
	return all
}

// withGateEvent finds an event's gate by the start of its text: the longest name that fits.
func withGateEvent(all []check, e *record.Event) []check {
	found := -1
	for i, c := range all {
		fits := e.Text == c.name || e.Kind == record.EventGateFinished && strings.HasPrefix(e.Text, c.name+" ")
		if fits && (found < 0 || len(c.name) > len(all[found].name)) {
			found = i
		}
	}
	if found < 0 {
		// A hook or a guard: it goes after those that have run, and before those still to come.
		if found = slices.IndexFunc(all, func(c check) bool { return c.status == "" }); found < 0 {
			found = len(all)
		}
		all = slices.Insert(all, found, check{name: e.Text})
	}
	c := &all[found]
	c.status, c.note = record.GateStatus(record.StepRunning), ""
	if e.Kind == record.EventGateFinished {
		c.status, c.note = record.GateStatus(e.Status), strings.TrimSpace(strings.TrimPrefix(e.Text, c.name))
	}
	return all
}

func countFindings(a *record.Attempt) (n int) {
	for _, result := range record.RedGates(a.Gates) {
		n += max(1, len(result.Blocking()))
	}
	return n
}

func place(f record.Finding) string { return f.Place() }
