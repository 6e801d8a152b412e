package codex

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

func conclude(lines string, exitCode int) agent.Result {
	end := proc.Result{ExitCode: exitCode}
	ctx, watch := agent.NewWatch(context.Background(), agent.Task{})
	defer watch.Close()
	s := &stream{emit: func(record.EventKind, string) bool { return true }, watch: watch, meter: &meter{watch: watch}}
	for line := range strings.Lines(lines) {
		s.read([]byte(line))
	}
	if ctx.Err() != nil {
		end.Ending = proc.Cancelled
	}
	return watch.Conclude(s.conclude(agent.Ended(config.Agent{}, end), end, ""))
}

// The real CLI is tested in e2e. These are the endings that a scripted model brings about slowly or not at all.
func TestSuccessTakesExitZeroAndACompletedTurn(t *testing.T) {
	const (
		good    = `{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":4}}`
		offline = `{"type":"error","message":"Reconnecting... waiting for network"}` + "\n"
	)
	for name, c := range map[string]struct {
		lines    string
		exitCode int
		failure  string
	}{
		"success after retries": {"not json\n" + offline + `{"type":"error","message":"Reconnecting... 1/5 (unexpected status 401)"}` + "\n" + good, 0, ""},
		"no closing event":      {`{"type":"turn.started"}`, 0, "without a result"},
		"killed after its turn": {good, 143, "exited with code 143"},
		"a failed turn, exit 0": {`{"type":"turn.failed","error":{}}`, 0, "no reason"},
	} {
		got := conclude(c.lines, c.exitCode)
		if got.Fault != nil || (got.Failure == "") != (c.failure == "") || !strings.Contains(got.Failure, c.failure) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := conclude(good, 0).Usage; got != (record.Usage{InputTokens: 6, CacheReadTokens: 4}) {
		t.Errorf("got %+v", got)
	}
	if got := conclude(strings.Repeat(offline, networkWaits), 1); got.Interrupted || got.Fault == nil ||
		got.Fault.Kind != record.FaultTransient {
		t.Errorf("with no network: got %+v", got)
	}
}

func TestAServersSettingsSurviveAsTOML(t *testing.T) {
	want := agent.Server{
		Command: `/a "b"/c\d`, Args: []string{"é😀", "x\ny"}, Env: map[string]string{"A": "<&>", "B.C": ""},
	}
	var got struct{ Server agent.Server }
	if _, err := toml.Decode("server="+serverTable(want), &got); err != nil || !reflect.DeepEqual(got.Server, want) {
		t.Errorf("got %+v, %v", got.Server, err)
	}
}
