package claude

import (
	"context"
	"strings"
	"testing"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// The real CLI is tested in e2e. These are the endings that a scripted model cannot bring about.
func TestSuccessTakesExitZeroAndAResultWithNoError(t *testing.T) {
	const good = `{"type":"result","subtype":"success","is_error":false,"result":"ok","total_cost_usd":0.5,"usage":{"input_tokens":10}}`
	for name, c := range map[string]struct {
		lines    string
		exitCode int
		failure  string
	}{
		"success among noise": {"not json\n{\"type\":\"new\",\"message\":\"text\"}\n" + good, 0, ""},
		"no result":           {`{"type":"system","subtype":"init"}`, 0, "without a result"},
		"no output":           {"", 0, "without a result"},
		"killed after result": {good, 143, "exited with code 143"},
		"an error, exit 0":    {`{"type":"result","subtype":"error_during_execution","is_error":true}`, 0, "error_during_execution"},
		"out of turns":        {`{"type":"result","is_error":true,"terminal_reason":"max_turns","errors":["Too many turns"]}`, 1, "Too many turns"},
		"a refusal": {`{"type":"assistant","error":"invalid_request"}` + "\n" +
			`{"type":"result","is_error":true,"terminal_reason":"api_error","result":"Flagged"}`, 1, "Flagged"},
		"a limit that only warns": {`{"type":"rate_limit_event","rate_limit_info":{"status":"allowed","overageStatus":"rejected","resetsAt":5}}` + "\n" + good, 0, ""},
	} {
		got := conclude(c.lines, c.exitCode)
		if got.Fault != nil || (got.Failure == "") != (c.failure == "") || !strings.Contains(got.Failure, c.failure) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := conclude(good+"\n"+strings.Replace(good, "0.5", "0.75", 1), 0).Usage; got.Cost() != 0.75 ||
		got.InputTokens != 20 {
		t.Errorf("two results gave $%v and %d tokens, want the last cost and both results' tokens",
			got.Cost(), got.InputTokens)
	}
}

func conclude(lines string, exitCode int) agent.Result {
	_, watch := agent.NewWatch(context.Background(), agent.Task{})
	defer watch.Close()
	s := &stream{emit: func(record.EventKind, string) bool { return true }, watch: watch, input: newInput("")}
	for line := range strings.Lines(lines) {
		s.read([]byte(line))
	}
	end := proc.Result{ExitCode: exitCode}
	return watch.Conclude(s.conclude(agent.Ended(config.Agent{}, end), end, ""))
}

func TestAProcessThatGivesNoResultStillHasItsUsage(t *testing.T) {
	const response = `{"type":"stream_event","event":{"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1}}}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":7}}}
{"type":"stream_event","event":{"type":"message_stop"}}
`
	const cost = `{"type":"control_response","response":{"response":{"text":"Estimated cost: $1.25\nsonnet: ($0.25)"}}}`
	got := conclude(response+response+cost, 137).Usage
	if got.Cost() != 1.25 || got.InputTokens != 20 || got.OutputTokens != 14 {
		t.Errorf("got $%v and %+v", got.Cost(), got)
	}
}
