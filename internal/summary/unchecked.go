package summary

import (
	"fmt"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Criterion is a condition that a plan sets. Step is zero for one on the whole plan.
type Criterion struct {
	Step int    `json:"step,omitempty"`
	Text string `json:"text"`
}

// String words it on one line, after whose it is.
func (c Criterion) String() string {
	if c.Step == 0 {
		return "The plan: " + text.Line(c.Text, 300)
	}
	return fmt.Sprintf("Step %d: %s", c.Step, text.Line(c.Text, 300))
}

func (s *Summary) addUnchecked(run *record.Run, steps []*record.Step) {
	s.Unchecked = []Criterion{}
	var details []string
	add := func(position int, criteria ...string) {
		for _, criterion := range criteria {
			c := Criterion{position, criterion}
			s.Unchecked, details = append(s.Unchecked, c), append(details, c.String())
		}
	}
	add(0, run.Criteria...)
	for _, g := range run.Gates {
		if g.LastOnly && run.State == record.RunCompleted {
			add(0, "`"+g.Run+"` was red at the start, and no step has passed it")
		}
	}
	for _, step := range steps {
		add(step.Position, step.Unchecked...)
	}
	if len(details) > 0 {
		s.Notes = append(s.Notes, Item{Text: "Nothing checked these criteria:", Details: details})
	}
}
