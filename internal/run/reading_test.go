package run

import (
	"testing"

	"gatekeeper/internal/record"
)

func TestAStoredRunKeepsTheReadingThatItStartedWith(t *testing.T) {
	const source = "## Architecture\nA queue.\n## Implementation Order\n### 1. Queue\n### 2. Sender\n"
	steps := []*record.Step{{ID: "architecture-000000"}, {ID: "implementation-order-000000"}}
	p, err := FrozenPlan(&record.Run{Plan: "plan.md"}, steps, map[string]string{frozenPlan: source})
	if err != nil || len(p.Steps) != 2 || p.Steps[0].Body != "A queue." || p.Text != source {
		t.Errorf("got %+v, %v", p, err)
	}
}
