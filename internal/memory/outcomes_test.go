package memory

import (
	"fmt"
	"testing"
	"time"

	"gatekeeper/internal/record"
)

var outcomes = []*record.StepOutcome{
	{Title: "Add the login page", Success: true, Attempts: 1, Elapsed: 10 * time.Minute, CostUSD: new(2.0)},
	{Title: "Export orders", Files: []string{"csv.go"}, Success: true, Attempts: 2, Elapsed: 30 * time.Minute},
	{
		Title:    "Add search",
		Success:  true,
		Attempts: 1,
		Elapsed:  20 * time.Minute,
		Blockers: []record.BlockerType{record.BlockerExternal},
	},
	{
		Title:    "Login page on phones",
		Attempts: 4,
		Elapsed:  time.Hour,
		Blockers: []record.BlockerType{record.BlockerTechnical, record.BlockerExternal},
	},
	{Title: "Fix a crash", Success: true, Attempts: 1, Elapsed: time.Minute},
}

func TestAStepIsExpectedToTakeAsLongAsTheMostSimilarThatSucceeded(t *testing.T) {
	for _, c := range []struct {
		title string
		files []string
		want  time.Duration
	}{
		{"Style the login page", nil, 10 * time.Minute},
		{"Invoices", []string{"csv.go"}, 30 * time.Minute},
		{"Fix the totals", nil, time.Minute},
		{"Write the README", nil, 20 * time.Minute},
	} {
		if got := NewTimes(outcomes).Expected(c.title, c.files); got != c.want {
			t.Errorf("%s: got %s, want %s", c.title, got, c.want)
		}
	}
	if got := NewTimes(nil).Expected("Anything", nil); got != 0 {
		t.Errorf("with no history, got %s", got)
	}
}

func TestInsightsAreByKindWithCostOnlyWhereItIsKnown(t *testing.T) {
	all := Insights(outcomes)
	if len(all) != 2 || all[1].Kind != "fix" || all[1].CostUSD != nil {
		t.Fatalf("got %+v", all)
	}
	in := all[0]
	got := fmt.Sprintln(in.Kind, in.Steps, in.SuccessRate, in.Attempts, in.Seconds, *in.CostUSD, in.Costed, in.Blockers)
	if want := "feature 4 0.75 2 1800 2 1 [{external 2} {technical 1}]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
