package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ClaudeEnv returns the variables that point Claude Code at the server, with a dummy key and with
// its own traffic turned off.
func (s *Server) ClaudeEnv() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1",
	}
}

// opencodeModels stands in for opencode's catalogue of every provider's models, which it takes seconds to load.
const opencodeModels = `{"anthropic": {
	"id": "anthropic", "name": "Anthropic", "npm": "@ai-sdk/anthropic", "env": ["ANTHROPIC_API_KEY"],
	"models": {"claude-haiku-4-5": {
		"id": "claude-haiku-4-5", "name": "Haiku", "family": "claude-haiku", "release_date": "2025-10-15",
		"attachment": true, "reasoning": true, "temperature": true, "tool_call": true,
		"cost": {"input": 1, "output": 5}, "limit": {"context": 200000, "output": 64000}
	}}
}}`

// OpencodeEnv is ClaudeEnv for opencode, which is allowed no provider but this one.
// It writes a file into a folder that opencode must be able to read.
func (s *Server) OpencodeEnv(dir string) []string {
	models := filepath.Join(dir, "opencode-models.json")
	if err := os.WriteFile(models, []byte(opencodeModels), 0o644); err != nil {
		s.t.Fatal(err)
	}
	settings, _ := json.Marshal(object{
		"enabled_providers": []string{"anthropic"}, "share": "disabled",
		"provider": object{"anthropic": object{"options": object{"baseURL": s.URL + "/v1", "apiKey": "dummy"}}},
	})
	env := []string{
		"OPENCODE_CONFIG_CONTENT=" + string(settings), "OPENCODE_PURE=1",
		"npm_config_offline=true", "npm_config_registry=" + s.URL,
	}
	// It does not live long enough to gain from its optimising compiler.
	env = append(env, "OPENCODE_MODELS_PATH="+models, "BUN_JSC_useDFGJIT=0")
	for _, traffic := range []string{"AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"} {
		env = append(env, "OPENCODE_DISABLE_"+traffic+"=1")
	}
	return env
}

func parseAnthropic(r *http.Request, body []byte) (Request, error) {
	var payload struct {
		Model    string
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return Request{}, err
	}
	request := Request{
		Session: cmp.Or(r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get("X-Session-Affinity")), Model: payload.Model,
	}
	request.Session += r.Header.Get("X-Claude-Code-Agent-Id") // A subagent has a script of its own.
	for _, tool := range payload.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range payload.Messages {
		if message.Role == "assistant" {
			request.Turn++
		} else if message.Role == "user" && request.Prompt == "" {
			request.Prompt = textOf(message.Content)
		}
	}
	return request, nil
}

// textOf reads content that is either a string or a list of blocks.
func textOf(content json.RawMessage) (text string) {
	var blocks []struct{ Text string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text + "\n"
		}
	}
	return text
}

func answerAnthropic(w http.ResponseWriter, t Turn, request Request) {
	if isOpencode := slices.ContainsFunc(request.Tools, func(name string) bool { return strings.HasPrefix(name, "gatekeeper_") }); isOpencode {
		if t = t.as("bash", "write", "gatekeeper_"); t.tool == "write" {
			t.input = object{"filePath": t.input["file_path"], "content": t.input["content"]}
		}
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": t.text}, "end_turn"
	if t.tool != "" {
		input, _ := json.Marshal(t.input)
		block = object{"type": "tool_use", "id": fmt.Sprint("toolu_", request.Turn), "name": t.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	send(w, []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprint("msg_", request.Turn), "type": "message",
			"role": "assistant", "model": request.Model, "content": []any{},
			"usage": object{"input_tokens": t.read(), "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
	}...)
	t.trickle(w, object{"type": "content_block_delta", "index": 0, "delta": object{"type": "text_delta", "text": "."}})
	send(w, []object{
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": t.wrote()}},
		{"type": "message_stop"},
	}...)
}
