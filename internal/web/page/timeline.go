package page

import (
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// bar is an attempt's place on the timeline.
type bar struct {
	summary.Stint
	offset float64
}

func bars(t summary.Timeline) []bar {
	all, offset := make([]bar, len(t.Attempts)), 0.0
	for i, stint := range t.Attempts {
		all[i], offset = bar{stint, offset}, offset+stint.AgentSeconds+stint.GateSeconds
	}
	return all
}

// wasted returns what the attempts that did not pass took and cost.
func wasted(t summary.Timeline) (seconds float64, usage record.Usage) {
	for _, stint := range t.Attempts {
		if moodOf(stint.Outcome) == moodBad {
			seconds, usage = seconds+stint.AgentSeconds+stint.GateSeconds, usage.Plus(stint.Usage)
		}
	}
	return seconds, usage
}
