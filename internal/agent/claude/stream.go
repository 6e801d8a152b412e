package claude

import (
	"cmp"
	"encoding/json"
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

	MCPServers []struct {
		Name, Status string
	} `json:"mcp_servers"`
	RateLimit struct {
		Status   string  `json:"status"`
		ResetsAt float64 `json:"resetsAt"`
		Overage  bool    `json:"isUsingOverage"`
	} `json:"rate_limit_info"`

	// Partial is a piece of a response, as the service sent it.
	Partial struct {
		Type    string
		Message struct{ Usage tokens }
		Usage   tokens
	} `json:"event"`
	// Control is the answer to a request for the cost.
	Control struct {
		Response struct{ Text string }
	} `json:"response"`

	IsError        bool                   `json:"is_error"`
	Result         string                 `json:"result"`
	Errors         []string               `json:"errors"`
	TerminalReason string                 `json:"terminal_reason"`
	APIError       string                 `json:"api_error"`
	APIStatus      int                    `json:"api_error_status"`
	Cost           *float64               `json:"total_cost_usd"`
	Usage          tokens                 `json:"usage"`
	ModelUsage     map[string]modelTokens `json:"modelUsage"`
	Denials        []struct {
		Name  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage

	// These are for the result of a call.
	CallID  string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
}

type toolInput struct {
	Command, Pattern, Status string
	FilePath                 string `json:"file_path"`
}

// stream follows one process's events.
type stream struct {
	emit         func(record.EventKind, string) bool
	watch        *agent.Watch
	input        *input
	dir          string
	allowOverage bool

	started bool
	// calls are the open tool calls by id, since a result or a refusal names only the id.
	calls map[string]agent.Call
	// result is the last one: a process can print several, and their cost is cumulative.
	result       *event
	meter        meter
	errorClass   string
	limitResets  time.Time
	loginRetries int
}

func (s *stream) read(line []byte) {
	var e event
	if !agent.DecodeEvent(line, &e) {
		return
	}
	s.started = s.started || e.Type != ""
	s.input.heard()
	switch e.Type {
	case "system":
		s.system(&e)
	case "stream_event":
		s.partial(&e)
	case "assistant":
		s.assistant(&e)
	case "user":
		s.toolResults(&e)
	case "rate_limit_event":
		s.rateLimit(&e)
	case "control_response":
		s.meter.readCost(e.Control.Response.Text)
		s.watch.Used(s.meter.total())
	case "result":
		s.result = &e
		s.input.close()
		s.watch.Finished()
		s.meter.readResult(&e)
		s.watch.Used(s.meter.total())
	}
}

func (s *stream) partial(e *event) {
	switch e.Partial.Type {
	case "message_start":
		s.watch.Working()
		s.meter.startResponse(e.Partial.Message.Usage)
	case "message_delta":
		s.meter.updateResponse(e.Partial.Usage)
	case "message_stop":
		s.input.askCost()
		s.watch.Used(s.meter.total())
	}
}

func (s *stream) rateLimit(e *event) {
	s.limitResets = time.Time{}
	if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
		s.limitResets = time.Unix(int64(e.RateLimit.ResetsAt), 0)
	}
	if e.RateLimit.Overage && !s.allowOverage {
		s.watch.Stop(agent.OverageFault(s.limitResets))
	}
}

func (s *stream) system(e *event) {
	switch e.Subtype {
	case "init":
		s.watch.Working()
		for _, server := range e.MCPServers {
			if server.Name == "gatekeeper" && server.Status == "failed" {
				s.emit(record.EventWarning, "Claude Code could not start `gatekeeper mcp`, so this attempt has no report tool")
			}
		}
	case "permission_denied":
		s.emit(record.EventToolRefused, cmp.Or(s.calls[e.ToolUseID].Description, e.ToolName))
	case "api_retry":
		// The CLI retries a bad login for three minutes. One retry is allowed, for a token refresh.
		if e.Error == classLogin {
			if s.loginRetries++; s.loginRetries == 2 {
				s.watch.Stop(loginFault("the service rejected Claude Code's credentials"))
			}
		}
	}
}

func (s *stream) assistant(e *event) {
	s.errorClass, s.loginRetries = e.Error, 0
	for _, b := range e.Message.Content {
		switch b.Type {
		case "text":
			s.emit(record.EventAgentText, b.Text)
		case "tool_use":
			s.toolCall(b)
		}
	}
}

func (s *stream) toolCall(b block) {
	var input toolInput
	agent.DecodeEvent(b.Input, &input)
	// A command is the same whatever description the model gives it.
	call := agent.Call{Identity: b.Name + cmp.Or(input.Command, string(b.Input)), Description: s.describe(b.Name, input)}
	if s.calls == nil || len(s.calls) > 1000 {
		s.calls = map[string]agent.Call{}
	}
	s.calls[b.ID] = call
	s.emit(record.EventToolCall, call.Description)
}

func (s *stream) toolResults(e *event) {
	s.input.askCost() // A subagent's responses come with no partial messages.
	for _, b := range e.Message.Content {
		if call, open := s.calls[b.CallID]; open {
			delete(s.calls, b.CallID)
			call.Failed = b.IsError
			s.watch.Called(call)
		}
	}
}

func (s *stream) describe(tool string, input toolInput) string {
	subject := cmp.Or(input.Command, strings.TrimPrefix(input.FilePath, s.dir+"/"), input.Pattern, input.Status)
	return text.Truncate(strings.TrimSpace(strings.TrimPrefix(tool, "mcp__gatekeeper__")+" "+subject), 500)
}
