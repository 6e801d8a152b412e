package attempt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
)

func TestHowAnAttemptEnded(t *testing.T) {
	const blocked = `{"status": "blocked", "summary": "Unsure.", "question": "Which cache?"}`
	nested := workspace.Changes{Nested: []string{"lib"}}
	for name, c := range map[string]struct {
		ended   agent.Result
		report  string
		changes workspace.Changes
		outcome record.Outcome
		reason  string
	}{
		"no report":             {},
		"done":                  {report: `{"status": "done"}`},
		"prose decides nothing": {ended: agent.Result{FinalText: "I am blocked by a usage limit."}},
		"an interruption comes first": {
			ended: agent.Result{Interrupted: true, Failure: "killed"}, report: blocked,
			outcome: record.OutcomeInterrupted, reason: "interrupted",
		},
		"a fault is not the agent's failure": {
			ended:   agent.Result{Fault: &record.Fault{Message: "overloaded"}, Failure: "exit 1"},
			outcome: record.OutcomeUnavailable, reason: "overloaded",
		},
		"a failure outweighs a report": {
			ended: agent.Result{Failure: "exit 1"}, report: `{"status": "done"}`,
			outcome: record.OutcomeAgentFailed, reason: "exit 1",
		},
		"a broken report":   {report: "{", outcome: record.OutcomeAgentFailed, reason: "not JSON"},
		"an unknown status": {report: `{"status": "fine"}`, outcome: record.OutcomeAgentFailed, reason: `"fine"`},
		"a huge report": {
			report: strings.Repeat(" ", 1<<20+1), outcome: record.OutcomeAgentFailed, reason: "at most 1 MB",
		},
		"a question":          {report: blocked, changes: nested, outcome: record.OutcomeBlocked, reason: "Which cache?"},
		"a replan":            {report: `{"status": "replan", "summary": "Big."}`, outcome: record.OutcomeReplan, reason: "Big."},
		"a nested repository": {changes: nested, outcome: record.OutcomeRejected, reason: "nested git repository"},
	} {
		file := filepath.Join(t.TempDir(), "report.json")
		if c.report != "" {
			if err := os.WriteFile(file, []byte(c.report), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		r := Result{Left: Left{Changes: c.changes}}
		r.judge(c.ended, file)
		if r.Outcome != c.outcome || !strings.Contains(r.Reason, c.reason) {
			t.Errorf("%s: got %q, since %q", name, r.Outcome, r.Reason)
		}
	}
}
