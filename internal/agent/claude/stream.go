package claude

import (
	"cmp"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// event holds the fields that gatekeeper reads from any of the CLI's lines.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Error is the class of an API failure, on a retry or on the message that stands for one.
	Error   string `json:"error"`
	Message struct {
		Content []block `json:"content"`
	} `json:"message"`
	ToolName  string `json:"tool_name"`
	ToolUseID string `json:"tool_use_id"`

	SandboxEnabled *bool `json:"sandbox_enabled"`
	MCPServers     []struct {
		Name, Status string
	} `json:"mcp_servers"`
	RateLimit struct {
		Status   string  `json:"status"`
		ResetsAt float64 `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError        bool     `json:"is_error"`
	Result         string   `json:"result"`
	Errors         []string `json:"errors"`
	TerminalReason string   `json:"terminal_reason"`
	APIError       string   `json:"api_error"`
	APIStatus      int      `json:"api_error_status"`
	Cost           *float64 `json:"total_cost_usd"`
	Usage          struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
	Denials []struct {
		Name  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type block struct {
	Type, Text, ID, Name string
	Input                toolInput
}

type toolInput struct {
	Command, Pattern, Status string
	FilePath                 string `json:"file_path"`
}

// stream follows one process's events.
type stream struct {
	emit        func(record.EventKind, string) bool
	abort       func()
	dir         string
	needSandbox bool

	started bool
	// calls describes the latest tool calls by id, since a refusal names only the id.
	calls map[string]string
	// result is the last one: a process can print several, and their cost is cumulative.
	result       *event
	usage        record.Usage
	errorClass   string
	limitResets  time.Time
	loginRetries int
	// fatal is a fault for which the process was stopped early.
	fatal *record.Fault
}

func (s *stream) read(line []byte) {
	var e event
	if !agent.DecodeEvent(line, &e) {
		return
	}
	s.started = s.started || e.Type != ""
	switch e.Type {
	case "system":
		s.system(&e)
	case "assistant":
		s.assistant(&e)
	case "rate_limit_event":
		s.limitResets = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.limitResets = time.Unix(int64(e.RateLimit.ResetsAt), 0)
		}
	case "result":
		s.result = &e
		s.usage.CostUSD = cmp.Or(e.Cost, s.usage.CostUSD)
		s.usage = s.usage.Plus(record.Usage{
			InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output,
			CacheReadTokens: e.Usage.CacheRead, CacheWriteTokens: e.Usage.CacheWrite,
		})
	}
}

func (s *stream) system(e *event) {
	switch e.Subtype {
	case "init":
		if s.needSandbox && e.SandboxEnabled != nil && !*e.SandboxEnabled {
			s.stop(sandboxFault("Claude Code started without its sandbox"))
		}
		for _, server := range e.MCPServers {
			if server.Name == "gatekeeper" && server.Status == "failed" {
				s.emit(record.EventWarning, "Claude Code could not start `gatekeeper mcp`, so this attempt has no report tool")
			}
		}
	case "permission_denied":
		s.emit(record.EventToolRefused, cmp.Or(s.calls[e.ToolUseID], e.ToolName))
	case "api_retry":
		// The CLI retries a bad login for three minutes. One retry is allowed, for a token refresh.
		if e.Error == classLogin {
			if s.loginRetries++; s.loginRetries == 2 {
				s.stop(loginFault("the service rejected Claude Code's credentials"))
			}
		}
	}
}

func (s *stream) stop(fault *record.Fault) {
	s.fatal = fault
	s.abort()
}

func (s *stream) assistant(e *event) {
	s.errorClass, s.loginRetries = e.Error, 0
	for _, b := range e.Message.Content {
		switch b.Type {
		case "text":
			s.emit(record.EventAgentText, b.Text)
		case "tool_use":
			if s.calls == nil || len(s.calls) > 1000 {
				s.calls = map[string]string{}
			}
			s.calls[b.ID] = s.describe(b.Name, b.Input)
			s.emit(record.EventToolCall, s.calls[b.ID])
		}
	}
}

func (s *stream) describe(tool string, input toolInput) string {
	subject := cmp.Or(input.Command, strings.TrimPrefix(input.FilePath, s.dir+"/"), input.Pattern, input.Status)
	return text.Truncate(strings.TrimSpace(strings.TrimPrefix(tool, "mcp__gatekeeper__")+" "+subject), 500)
}
