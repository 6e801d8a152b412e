package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

type object = map[string]any

// Turn is one answer of the model.
type Turn struct {
	text, tool string
	input      object
	// inputTokens is what the answer claims to have read, from which the CLI works out the cost.
	inputTokens int

	status  int
	problem object
	headers map[string]string
}

// Say answers with text, which ends the agent's work.
func Say(text string) Turn { return Turn{text: text} }

// Call answers with a call of any tool.
func Call(tool string, input map[string]any) Turn { return Turn{tool: tool, input: input} }

// Write calls the tool that writes a file.
func Write(path, content string) Turn {
	return Call("Write", object{"file_path": path, "content": content})
}

// Edit calls the tool that replaces text in a file.
func Edit(path, old, replacement string) Turn {
	return Call("Edit", object{"file_path": path, "old_string": old, "new_string": replacement})
}

// Bash calls the shell tool.
func Bash(command string) Turn { return Call("Bash", object{"command": command}) }

// Report calls gatekeeper's report tool.
func Report(status, summary string) Turn {
	return Call("mcp__gatekeeper__report", object{"status": status, "summary": summary})
}

// Fail answers with an API error, however often the agent retries.
func Fail(status int, kind, message string) Turn {
	return Turn{status: status, problem: object{"type": "error", "error": object{"type": kind, "message": message}}}
}

// UsageLimit answers as the service does to a subscriber who has used up their allowance.
func UsageLimit(reset time.Time) Turn {
	t := Fail(http.StatusTooManyRequests, "rate_limit_error", "Rate limited")
	t.headers = map[string]string{
		"anthropic-ratelimit-unified-status":               "rejected",
		"anthropic-ratelimit-unified-reset":                strconv.FormatInt(reset.Unix(), 10),
		"anthropic-ratelimit-unified-representative-claim": "five_hour",
	}
	return t
}

// Using makes a turn cost as much as reading that many tokens.
func (t Turn) Using(inputTokens int) Turn {
	t.inputTokens = inputTokens
	return t
}

func (t Turn) answer(w http.ResponseWriter, request Request) {
	for name, value := range t.headers {
		w.Header().Set(name, value)
	}
	if t.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(t.status)
		_ = json.NewEncoder(w).Encode(t.problem)
		return
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": t.text}, "end_turn"
	if t.tool != "" {
		input, _ := json.Marshal(t.input)
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", request.Turn), "name": t.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprint("msg_", request.Turn), "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
			"usage": object{"input_tokens": cmp.Or(t.inputTokens, 100), "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 20}},
		{"type": "message_stop"},
	} {
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}
