package codex

import (
	"cmp"
	"encoding/json"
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
	Usage         tokens
}

type item struct {
	ID, Type, Text, Command, Server, Tool, Query, Status string

	Arguments json.RawMessage
	Changes   []struct{ Path string }
}

// stream follows one process's events.
type stream struct {
	emit  func(record.EventKind, string) bool
	watch *agent.Watch
	meter *meter
	dir   string

	started, completed bool
	// failure is the message of a turn that failed.
	failure   string
	finalText string
	refused   []string
	waits     int
}

func (s *stream) read(line []byte) {
	var e event
	if !agent.DecodeEvent(line, &e) {
		return
	}
	s.started = s.started || e.Type != ""
	switch e.Type {
	case "turn.started":
		s.watch.Working()
	case "item.started":
		if call := s.describe(e.Item); call != "" {
			s.emit(record.EventToolCall, call)
		}
	case "item.completed":
		s.waits = 0
		s.noteCall(e.Item)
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
				message := "Codex cannot reach its service: " + text.Line(e.Message, 500)
				s.watch.Stop(&record.Fault{Kind: record.FaultTransient, Message: message})
			}
		}
	case "turn.failed":
		s.failure = cmp.Or(text.Line(e.Error.Message, 500), "it gave no reason")
		s.watch.Finished()
	case "turn.completed":
		s.completed = true
		s.watch.Finished()
		s.meter.addTurn(e.Usage)
	}
}

// noteCall tells the watch of an item that has ended, if it is a tool call.
func (s *stream) noteCall(it item) {
	call := agent.Call{Description: s.describe(it), Failed: it.Status == "failed" || it.Status == "declined"}
	if call.Description == "" {
		return
	}
	call.Identity = call.Description + it.Command + string(it.Arguments)
	if it.Type == "file_change" && !call.Failed {
		call.Identity = it.ID // The event does not say what changed, so every edit counts as a new one.
	}
	s.watch.Called(call)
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
		var arguments struct{ Status string }
		agent.DecodeEvent(it.Arguments, &arguments)
		words = []string{strings.TrimPrefix(it.Server+"."+it.Tool, agent.ToolServer+"."), arguments.Status}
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
	result.Refused = s.refused
	switch {
	case end.Ending != proc.Exited:
	case !s.started && (end.ExitCode == 1 || end.ExitCode == 2):
		result.Fault = &record.Fault{
			Kind:    record.FaultSetup,
			Message: "Codex refused to start: " + cmp.Or(text.Line(stderr, 500), "it gave no reason"),
			Remedy:  "check agent.args in the config and Codex's own config.toml, and update Codex",
		}
	case s.failure != "":
		result.Failure = "the agent stopped with an error: " + s.failure
		result.Fault = sortError(s.failure, time.Now())
	case !s.completed:
		result.Failure, result.Output = cmp.Or(result.Failure, "the agent ended without a result"), stderr
	default:
		result.FinalText = s.finalText
	}
	return result
}
