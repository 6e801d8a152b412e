package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// CodexConfig returns the config.toml that points Codex at the server, with its own traffic turned
// off. Codex takes its dummy key from SCRIPTED_KEY.
func (s *Server) CodexConfig() string {
	return fmt.Sprintf(`model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, s.URL)
}

// CodexUsageLimit answers as OpenAI does to a subscriber who has used up their allowance.
func CodexUsageLimit(reset time.Time) Turn {
	return Turn{
		status:  http.StatusTooManyRequests,
		problem: object{"error": object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reset.Unix()}},
	}
}

// CodexRefusal answers with one of OpenAI's errors about an account. Reached is the kind of limit, if it is one.
func CodexRefusal(kind, reached string) Turn {
	t := Turn{status: http.StatusTooManyRequests, problem: object{"error": object{"type": kind, "plan_type": "business"}}}
	t.headers = map[string]string{"x-codex-rate-limit-reached-type": reached}
	return t
}

// CodexScript has Codex run some JavaScript, which calls its tools.
func CodexScript(script string) Turn { return Call("exec", object{"script": script}) }

func parseOpenAI(_ *http.Request, body []byte) (Request, error) {
	type tool struct{ Name string }
	var payload struct {
		Model   string
		Session string `json:"prompt_cache_key"`
		Tools   []tool
		Input   []struct {
			Type, Role string
			Content    json.RawMessage
			Tools      []tool
		}
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return Request{}, err
	}
	request := Request{Session: payload.Session, Model: payload.Model}
	for _, item := range payload.Input {
		payload.Tools = append(payload.Tools, item.Tools...)
		if strings.HasSuffix(item.Type, "_call_output") {
			request.Turn++
		} else if item.Role == "user" {
			request.Prompt += textOf(item.Content)
		}
	}
	for _, tool := range payload.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	return request, nil
}

// codexCall returns a call as the JavaScript that Codex's one tool runs.
func codexCall(t Turn) string {
	var input any = t.input
	switch t.tool {
	case "exec":
		return fmt.Sprint(t.input["script"])
	case "Bash":
		input = object{"cmd": t.input["command"], "login": false, "yield_time_ms": 30_000}
	case "Write":
		lines := strings.ReplaceAll(strings.TrimSuffix(fmt.Sprint(t.input["content"]), "\n"), "\n", "\n+")
		input = fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch", t.input["file_path"], lines)
	}
	argument, _ := json.Marshal(input)
	return fmt.Sprintf("text(await tools.%s(%s))", t.as("exec_command", "apply_patch", toolPrefix).tool, argument)
}

func answerOpenAI(w http.ResponseWriter, t Turn, request Request) {
	id := fmt.Sprint("resp_", request.Turn)
	item := object{
		"type":    "message",
		"role":    "assistant",
		"id":      "msg_" + id,
		"content": []object{{"type": "output_text", "text": t.text}},
	}
	if t.tool != "" {
		item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": "exec", "input": codexCall(t)}
	}
	usage := object{"input_tokens": t.read(), "output_tokens": t.wrote(), "total_tokens": t.read() + t.wrote()}
	send(w, object{"type": "response.created", "response": object{"id": id}})
	if t.duration > 0 {
		send(w, object{"type": "response.output_item.added", "item": item})
		t.trickle(w, object{"type": "response.output_text.delta", "item_id": item["id"], "delta": "."})
	}
	send(w, object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": usage}})
}
