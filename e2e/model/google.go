package model

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
)

// GeminiSettings is the settings.json with which Gemini CLI uses a key, retries nothing and has no traffic of its own.
const GeminiSettings = `{
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"privacy": {"usageStatisticsEnabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
	"tools": {"useRipgrep": false}
}`

// GeminiEnv returns the variables that point Gemini CLI at the server, with a dummy key.
func (s *Server) GeminiEnv() []string {
	return []string{"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true"}
}

// GeminiDailyQuota answers as Google does when a key's requests for the day are used up.
func GeminiDailyQuota() Turn {
	violation := object{
		"@type":      "type.googleapis.com/google.rpc.QuotaFailure",
		"violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}},
	}
	return Turn{status: http.StatusTooManyRequests, problem: object{"error": object{
		"code": http.StatusTooManyRequests, "status": "RESOURCE_EXHAUSTED",
		"message": "You exceeded your current quota.", "details": []object{violation},
	}}}
}

func parseGoogle(r *http.Request, body []byte) (Request, error) {
	var payload struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Role  string
			Parts json.RawMessage
		}
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return Request{}, err
	}
	var request Request
	request.Model, _, _ = strings.Cut(path.Base(r.URL.Path), ":")
	for _, group := range payload.Tools {
		for _, tool := range group.FunctionDeclarations {
			request.Tools = append(request.Tools, tool.Name)
		}
	}
	for _, content := range payload.Contents {
		if content.Role == "model" {
			request.Turn++
		} else if request.Turn == 0 {
			request.Prompt += textOf(content.Parts)
		}
	}
	return request, nil
}

func answerGoogle(w http.ResponseWriter, t Turn, _ Request) {
	part := object{"text": t.text}
	if t = t.as("run_shell_command", "write_file", "mcp_gatekeeper_"); t.tool != "" {
		part = object{"functionCall": object{"name": t.tool, "args": t.input}}
	}
	t.trickle(w, object{"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": "."}}}}}})
	send(w, object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": t.read(), "candidatesTokenCount": t.wrote(), "totalTokenCount": t.read() + t.wrote(),
		},
	})
}
