package gate

import (
	"testing"

	"gatekeeper/internal/record"
)

func TestAGateFailsOnAFileOnlyIfItComplainsOfIt(t *testing.T) {
	const file = "docs/plan.md"
	for output, want := range map[string]bool{
		"Checking formatting...\n[warn] docs/plan.md\n[warn] Code style issues found.": true,
		"docs/plan.md:3:1 MD022 Headings should be surrounded by blank lines":          true,
		"ERROR: ./docs/plan.md: a word is misspelt":                                    true,
		"docs/plan.md 12ms (unchanged)\n[warn] src/a.ts":                               false,
		"[\x1b[33mwarn\x1b[39m] docs/plan.md":                                          true,
		"[warn] old/docs/plan.md\n[warn] docs/plan.mdx":                                false,
	} {
		if FailsOn(record.GateResult{Status: record.GateFailed, Output: output}, file) != want {
			t.Errorf("%q: want %t", output, want)
		}
	}
	for _, c := range []struct {
		status  record.GateStatus
		finding record.Finding
		want    bool
	}{
		{record.GateFailed, record.Finding{File: file}, true},
		{record.GateFailed, record.Finding{File: "a.go"}, false},
		{record.GateTolerated, record.Finding{File: file, Tolerated: true}, false},
	} {
		if FailsOn(record.GateResult{Status: c.status, Findings: []record.Finding{c.finding}}, file) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
