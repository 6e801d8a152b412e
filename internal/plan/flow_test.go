package plan

import (
	"testing"
	"time"
)

func TestFlowFieldsAreToldFromProse(t *testing.T) {
	for field, want := range map[string]Flow{
		"When: Step 1 failed":                {When: Condition{Step: 1, Failed: true}},
		"- **When:** step 1 succeeds.":       {When: Condition{Step: 1}},
		`When: "Upgrade" has failed`:         {When: Condition{Step: 1, Failed: true}},
		"| **Approval** | required |":        {Approval: true},
		"**Model**: `claude-opus-4[1m]`":     {Model: "claude-opus-4[1m]"},
		"Agent: Codex\nAttempts: 5":          {Agent: "codex", Attempts: 5},
		"Depends on: none":                   {Declared: true},
		"When: the upload fails":             {},
		"Model: User has a name":             {},
		"- Model: `app/models/user.rb`":      {},
		"Agent: code-reviewer":               {},
		"Attempts: the count of logins":      {},
		"```\nApproval: required\n```":       {},
		"Approval: from the security people": {},
	} {
		p := mustParse(t, "## Step 1: Upgrade\nx\n## Step 2: B\n"+field+"\n")
		if got := p.Steps[1].Flow; got != want || len(p.Problems()) > 0 {
			t.Errorf("%q: got %+v and %v, want %+v", field, got, p.Problems(), want)
		}
	}
}

func TestEstimates(t *testing.T) {
	for estimate, want := range map[string]time.Duration{
		"30 min": 30 * time.Minute, "~1.5 hours": 90 * time.Minute,
		"1h 30m": 90 * time.Minute, "1h30m": 90 * time.Minute, "1-2 hours": 2 * time.Hour,
		"30 min to 1 hour": time.Hour, "2 days": 16 * time.Hour, "20 минут": 20 * time.Minute, "M": 0, "3 modules": 0, "": 0,
	} {
		if got := (Step{Estimate: estimate}).Duration(); got != want {
			t.Errorf("%q: got %v, want %v", estimate, got, want)
		}
	}
}
