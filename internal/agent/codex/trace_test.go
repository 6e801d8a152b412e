package codex

import (
	"strings"
	"testing"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

func TestTheTraceCountsEachResponseAndKeepsOnlyErrors(t *testing.T) {
	const (
		response = ` codex_otel.trace_safe: event.name="codex.sse_event" input_token_count=10 output_token_count=2 cached_token_count=4`
		failure  = `T ERROR codex_core::tools::router: error=no such file`
	)
	_, watch := agent.NewWatch(t.Context(), agent.Task{})
	defer watch.Close()
	var rest strings.Builder
	reader := trace{&meter{watch: watch}, watch, &rest}
	for _, line := range []string{
		"T  INFO" + response, "T  INFO" + response, failure,
		"T TRACE codex_api::sse::responses: SSE event: the model quotes" + response,
	} {
		reader.read([]byte(line))
	}
	want := record.Usage{InputTokens: 12, OutputTokens: 4, CacheReadTokens: 8}
	if got := watch.Conclude(agent.Result{}).Usage; got != want || rest.String() != failure+"\n" {
		t.Errorf("got %+v, and kept %q", got, rest.String())
	}
}
