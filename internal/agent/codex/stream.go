package codex

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// networkWaits is how often Codex may say that it has no network before it is stopped. Left alone
// it waits for ever, and the attempt would time out and count against the step.
const networkWaits = 3

// event holds the fields that gatekeeper reads from any of the CLI's lines.
type event struct {
	Type, Message string
	Error         struct{ Message string }
	Item          item
	Usage         struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
	}
}

type item struct {
	Type, Text, Command, Server, Tool, Query, Status string

	Arguments struct{ Status string }
	Changes   []struct{ Path string }
}

// stream follows one process's events.
type stream struct {
	emit  func(record.EventKind, string) bool
	abort func()
	dir   string

	started, completed bool
	// failure is the message of a turn that failed.
	failure   string
	finalText string
	refused   []string
	usage     record.Usage
	waits     int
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
	case "item.started":
		if call := s.describe(e.Item); call != "" {
			s.emit(record.EventToolCall, call)
		}
	case "item.completed":
		s.waits = 0
		if e.Item.Type == "agent_message" {
			s.finalText = e.Item.Text
			s.emit(record.EventAgentText, e.Item.Text)
		} else if e.Item.Status == "declined" {
			s.refused = append(s.refused, s.describe(e.Item))
			s.emit(record.EventToolRefused, s.describe(e.Item))
		}
	case "error":
		if strings.Contains(e.Message, "waiting for network") {
			if s.waits++; s.waits == networkWaits {
				s.fatal = &record.Fault{Kind: record.FaultTransient, Message: "Codex cannot reach its service: " + text.Line(e.Message, 500)}
				s.abort()
			}
		}
	case "turn.failed":
		s.failure = cmp.Or(text.Line(e.Error.Message, 500), "it gave no reason")
	case "turn.completed":
		s.completed = true
		// Codex counts cached tokens among the input, and gatekeeper beside it.
		s.usage = s.usage.Plus(record.Usage{
			InputTokens: max(0, e.Usage.Input-e.Usage.CacheRead-e.Usage.CacheWrite), OutputTokens: e.Usage.Output,
			CacheReadTokens: e.Usage.CacheRead, CacheWriteTokens: e.Usage.CacheWrite,
		})
	}
}

// describe words a tool call, and returns nothing for any other item.
func (s *stream) describe(it item) string {
	var words []string
	switch it.Type {
	case "command_execution":
		words = []string{"Shell", it.Command}
	case "web_search":
		words = []string{"Search", it.Query}
	case "mcp_tool_call":
		words = []string{strings.TrimPrefix(it.Server+"."+it.Tool, agent.ToolServer+"."), it.Arguments.Status}
	case "file_change":
		words = []string{"Edit"}
		for _, change := range it.Changes {
			words = append(words, strings.TrimPrefix(change.Path, s.dir+"/"))
		}
	}
	return text.Truncate(strings.TrimSpace(strings.Join(words, " ")), 500)
}

// conclude adds what the events say to what the process's end says. Success takes exit 0 and a
// completed turn.
func (s *stream) conclude(result agent.Result, end proc.Result, stderr string) agent.Result {
	result.Usage, result.Refused = s.usage, s.refused
	switch {
	case s.fatal != nil:
		result.Interrupted, result.Fault = false, s.fatal
	case end.Ending != proc.Exited:
	case !s.started && (end.ExitCode == 1 || end.ExitCode == 2):
		result.Fault = &record.Fault{
			Kind:    record.FaultSetup,
			Message: "Codex refused to start: " + cmp.Or(text.Line(stderr, 500), "it gave no reason"),
			Remedy:  "check agent.args in the config and Codex's own config.toml, and update Codex",
		}
	case s.failure != "":
		result.Failure = "the agent stopped with an error: " + s.failure
		result.Fault = agent.SortError(statusIn(s.failure), s.failure, loginRemedy, time.Now())
	case !s.completed:
		result.Failure, result.Output = cmp.Or(result.Failure, "the agent ended without a result"), stderr
	default:
		result.FinalText = s.finalText
	}
	return result
}

// statusIn returns the HTTP status that an error's text names, or zero.
func statusIn(message string) (status int) {
	if m := regexp.MustCompile(`status:? (\d{3})\b`).FindStringSubmatch(message); m != nil {
		status, _ = strconv.Atoi(m[1])
	}
	return status
}
