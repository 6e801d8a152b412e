package acp

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// The presets' real CLIs are tested in e2e. These shell scripts stand for every other agent.
const (
	library = `
reply() { read -r line; id=${line#*\"id\":}; id=${id%%,*}; [ -z "$1" ] || answer "\"result\":$1"; }
answer() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$1}"; }
update() { echo "{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{\"update\":{\"sessionUpdate\":$1}}}"; }
say() { update "\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"$1\"}"; }
may() {
	echo '{"jsonrpc":"2.0","id":"p","method":"session/request_permission","params":{"toolCall":'"$1"',"options":[` +
		`{"optionId":"ever","name":"","kind":"allow_always"},{"optionId":"yes","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]}}'
	read -r outcome; case $outcome in *'"yes"'*) said="$said yes";; *'"no"'*) said="$said no";; esac
}
finish() { answer '"result":{"stopReason":"end_turn"}'; }
echo 'A banner, which is not JSON'
`
	greet = `reply '{"protocolVersion":1}'; `
	open  = greet + `reply '{"sessionId":"s"}'; reply; `
)

func attempt(ctx context.Context, t *testing.T, script string, task agent.Task, model string) agent.Result {
	t.Helper()
	task.Dir, task.Log, task.Runner = t.TempDir(), io.Discard, proc.NewScope()
	if task.Emit == nil {
		task.Emit = func(record.EventKind, string) bool { return true }
	}
	result, err := Agent{config.Agent{Command: []string{"sh", "-c", library + script}, Model: model}}.Attempt(ctx, task)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSuccessTakesATurnThatEnds(t *testing.T) {
	for name, c := range map[string]struct{ script, model, want string }{
		"exit 1 after its turn": {open + "say All; say ' done.'; finish; exit 1", "", "said All done."},
		"it lingers":            {open + "say Done.; finish; sleep 300", "", "said Done."},
		"a flood of updates":    {open + "for i in $(seq 5000); do say x; done; finish", "", "said xxx"},
		"exit 0 in its turn":    {open + "say Done.", "", "failed the agent ended without a result"},
		"a crash":               {open + "exit 9", "", "failed the agent exited with code 9"},
		"a refusal":             {open + `answer '"result":{"stopReason":"refusal"}'`, "", "failed the agent stopped before it had finished (refusal)"},
		"an outage":             {open + `answer '"error":{"code":-32603,"message":"Internal error","data":{"details":"Overloaded"}}'`, "", "transient Internal error: Overloaded"},
		"logged out":            {greet + `reply; answer '"error":{"code":-32000,"message":"Who are you?"}'`, "", "setup Who are you?"},
		"another version":       {`reply '{"protocolVersion":7}'`, "", "it speaks version 7"},
		"not an agent":          {"echo 'bad flag' >&2; exit 2", "", "refused to start: bad flag"},
		"no choice of model":    {open, "big", "it offers no choice of model"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := attempt(t.Context(), t, c.script, agent.Task{Role: agent.RoleImplement}, c.model)
			got := "said " + result.FinalText
			if result.Fault != nil {
				got = string(result.Fault.Kind) + " " + result.Fault.Message
			} else if result.Failure != "" {
				got = "failed " + result.Failure
			}
			if !strings.Contains(got, c.want) || result.Interrupted {
				t.Errorf("got %.300q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyAnAttemptMayWrite(t *testing.T) {
	const script = greet + `reply '{"sessionId":"s","modes":{"currentModeId":"yolo","availableModes":[{"id":"default","name":""}]}}'
		reply; case $line in *set_mode*default*) said=asks; answer '"result":{}'; reply;; esac
		update '"tool_call","toolCallId":"1","kind":"edit","title":"gatekeeper_notes"'; may '{"toolCallId":"1"}'
		may '{"toolCallId":"2","kind":"read"}'
		may '{"toolCallId":"3","kind":"other","title":"mcp__gatekeeper__verdict"}'
		may '{"toolCallId":"4","kind":"other","title":"delete(repo: gatekeeper_x)"}'
		say "$said"; finish`
	if got := attempt(t.Context(), t, script, agent.Task{Role: agent.RoleImplement}, ""); got.FinalText != "yes yes yes yes" || got.Refused != nil {
		t.Errorf("an attempt: %+v", got)
	}
	got := attempt(t.Context(), t, script, agent.Task{Role: agent.RoleDraft}, "")
	if got.FinalText != "asks no yes yes no" ||
		!slices.Equal(got.Refused, []string{"notes", "delete(repo: gatekeeper_x)"}) {
		t.Errorf("a draft: %+v", got)
	}
}

func TestAnInterruptedAgentMaySayWhatItSpent(t *testing.T) {
	for amount, want := range map[string]float64{`0.25,"currency":"USD"`: 0.25, `0,"currency":"USD"`: 0, `3,"currency":"EUR"`: 0} {
		ctx, interrupt := context.WithCancel(t.Context())
		script := open + `update '"tool_call","toolCallId":"1","status":"in_progress"'; read -r cancel
			update '"usage_update","cost":{"amount":` + amount + `}'; answer '"result":{"stopReason":"cancelled"}'`
		got := attempt(ctx, t, script, agent.Task{Emit: func(record.EventKind, string) bool { interrupt(); return true }}, "")
		if !got.Interrupted || got.Usage.Cost() != want || (got.Usage.CostUSD == nil) != (want == 0) {
			t.Errorf("%s: got %+v", amount, got)
		}
	}
}

func TestAPresetIsNotIdleWhileItsCommandRuns(t *testing.T) {
	call := func(status string) string {
		return `update '"tool_call","toolCallId":"1","kind":"execute","status":"` + status + `"'; `
	}
	for script, wantIdle := range map[string]bool{
		call("pending") + "sleep 2; finish":                      false,
		call("pending") + call("completed") + "sleep 60; finish": true,
	} {
		settings := config.Agent{Preset: config.PresetGemini, Command: []string{"sh", "-c", library + open + script}}
		settings.IdleTimeout.Duration = time.Second
		task := agent.Task{Dir: t.TempDir(), Log: io.Discard, Runner: proc.NewScope()}
		task.Emit = func(record.EventKind, string) bool { return true }
		got, err := Agent{settings}.Attempt(t.Context(), task)
		if err != nil || strings.Contains(got.Failure, "idle_timeout") != wantIdle {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
}
