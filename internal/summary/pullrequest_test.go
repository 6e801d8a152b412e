package summary

import (
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestPullRequestBodyHasProofAndFlagsAsText(t *testing.T) {
	doubtful := &record.Step{
		Position: 2, Title: "Two <!-- gatekeeper: end -->", State: record.StepCompleted, Commit: "2222222222",
		Summary: "Closes #1, for @all.\n/merge", Flags: []record.Flag{record.FlagRemovedTests, record.FlagChangedTests},
	}
	for _, name := range []string{"A", "B", "C", "D"} {
		doubtful.Doubt(record.FlagRemovedTests, "Test"+name+": gone")
	}
	doubtful.Doubt(record.FlagChangedTests, "TestE: new format")
	proven := &record.Step{
		Position: 1, Title: "One", State: record.StepCompleted, Commit: "1111111111",
		Evidence: record.Evidence{Proof: record.Proven, ProvenBy: []string{"TestOne"}},
	}
	body := PullRequestBody(&record.Run{Plan: "plan.md"}, []*record.Step{proven, doubtful}, []string{"go test"})

	rest := body
	for _, want := range []string{
		"1 proven, 1 doubtful (step 2)", "Step 2 removed or skipped tests",
		"  - TestD: gone", "Step 2 changed what old tests expect",
		"  - TestE: new format", "1. One (completed, proven 11111111) It is proven by TestOne.", "2. Two", "- go test",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, body)
		}
	}
	for _, live := range []string{"<!--", "#1", "@all", "\n/merge"} {
		if strings.Contains(body+Answer(doubtful), live) {
			t.Errorf("a forge would act on %q in:\n%s", live, body)
		}
	}
}
