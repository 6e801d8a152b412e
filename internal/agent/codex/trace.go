package codex

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"gatekeeper/internal/agent"
)

// Codex's events say nothing while its model streams or polls a command, count tokens only at the
// very end, and leave out a call that fails before it starts. Three of its logs fill those gaps.
// They go to standard error, where they count as a sign of life, and are not kept.
const (
	telemetryLog = "codex_otel.trace_safe"
	activityLog  = "codex_app_server::outgoing_message"
	responseLog  = "codex_api::sse::responses"
	traceEnv     = "RUST_LOG=error," + telemetryLog + "=info," + activityLog + "=trace," + responseLog + "=trace"
)

// traceLine finds the first log that a line names, since what follows may be the model's own words.
var traceLine = regexp.MustCompile(` (` + telemetryLog + `|` + activityLog + `|` + responseLog + `): (.*)`)

// traceArgs keep traceEnv from the commands that Codex runs, whose own logging it would change.
func traceArgs() []string {
	if own, set := os.LookupEnv("RUST_LOG"); set {
		return []string{"-c", "shell_environment_policy.set.RUST_LOG=" + quote(own)}
	}
	return []string{"-c", `shell_environment_policy.filters.RUST_LOG="exclude"`}
}

// trace reads Codex's standard error, line by line.
type trace struct {
	meter *meter
	watch *agent.Watch
	// rest takes the lines that are not from those logs.
	rest io.Writer
}

func (t trace) read(line []byte) bool {
	match := traceLine.FindSubmatch(line)
	switch {
	case match == nil:
		_, _ = fmt.Fprintf(t.rest, "%s\n", line)
	case string(match[1]) == telemetryLog:
		t.readTelemetry(fieldsOf(string(match[2])))
	}
	return true
}

func (t trace) readTelemetry(fields map[string]string) {
	count := func(name string) int64 {
		n, _ := strconv.ParseInt(fields[name+"_token_count"], 10, 64)
		return n
	}
	switch {
	case fields["event.name"] == "codex.sse_event" && fields["input_token_count"] != "":
		t.meter.addResponse(tokens{count("input"), count("output"), count("cached"), count("cache_write")})
	case fields["event.name"] == "codex.tool_result" && fields["success"] == "false":
		// The log has no arguments, but a repeat has arguments and an answer of the same lengths.
		tool := fields["tool_name"]
		identity := tool + " " + fields["arguments_length"] + " " + fields["output_length"]
		t.watch.Called(agent.Call{Identity: identity, Description: tool, Failed: true})
	}
}

func fieldsOf(entry string) map[string]string {
	fields := map[string]string{}
	for field := range strings.FieldsSeq(entry) {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = strings.Trim(value, `"`)
	}
	return fields
}
