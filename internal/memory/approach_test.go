package memory

import (
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestAnInsightRecommendsWhatItsStepsSuggest(t *testing.T) {
	easy := &record.StepOutcome{Title: "Add tags", Success: true, Attempts: 1}
	unclear := &record.StepOutcome{Title: "Add search", Attempts: 1, Blockers: []record.BlockerType{record.BlockerUnclear}}
	hard := &record.StepOutcome{Title: "Add sync", Attempts: 3, Approach: "poll"}
	rescued := &record.StepOutcome{Title: "Add export", Success: true, Attempts: 3, Approach: "stream the rows"}
	for want, steps := range map[string][]*record.StepOutcome{
		"keep writing":                          {easy, easy},
		"acceptance criteria":                   {easy, unclear},
		"smaller":                               {easy, hard},
		`"Add export" through: stream the rows`: {hard, unclear, rescued},
	} {
		if got := Insights(steps)[0].Approach; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
