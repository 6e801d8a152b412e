package acp

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// An agent's session may be of any length, so what is remembered of it is bounded.
const (
	maxMessage = 16 << 10
	maxCalls   = 1000
)

// activity follows what an agent says and does. Its requests arrive beside its updates.
type activity struct {
	emit  func(record.EventKind, string) bool
	dir   string
	watch *agent.Watch
	meter *meter
	// hidesFailures is the preset's.
	hidesFailures bool

	mu sync.Mutex
	// message gathers the chunks of what the agent is saying, and finalText is the last whole one.
	message   strings.Builder
	finalText string
	calls     map[string]toolCall
	refused   []string
	// awaitsCall says that a response has ended, and no call has followed it yet.
	awaitsCall bool
}

// toolCall holds the fields that gatekeeper reads from a call, or from a change to one.
type toolCall struct {
	ToolCallID, Name, Title string

	Kind              sdk.ToolKind
	Status            sdk.ToolCallStatus
	Locations         []struct{ Path string }
	RawInput, Content json.RawMessage
	// RawOutput is opencode's, which calls a command that fails "completed".
	RawOutput struct{ Metadata struct{ Exit int } }

	shown bool
}

// readUpdate takes a line that is a session's update, and reports whether it was one.
func (a *activity) readUpdate(line []byte) bool {
	var message struct {
		Method string
		Params struct {
			Update struct {
				toolCall
				usageUpdate
				SessionUpdate string
			}
		}
	}
	if !agent.DecodeEvent(line, &message) || message.Method != sdk.ClientMethodSessionUpdate {
		return false
	}
	update := message.Params.Update
	if update.SessionUpdate == "tool_call" || update.SessionUpdate == "tool_call_update" {
		a.noteCall(update.toolCall)
		return true
	}
	if update.SessionUpdate == "usage_update" {
		a.meter.readUpdate(update.usageUpdate)
		a.noteResponse()
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if update.SessionUpdate == "agent_message_chunk" && a.message.Len() < maxMessage {
		var chunk struct{ Text string }
		agent.DecodeEvent(update.Content, &chunk)
		a.message.WriteString(chunk.Text)
	}
	return true
}

// noteResponse finds the calls that an agent hides. A response that makes no call is the last, so
// one that is followed by another made a call that failed.
func (a *activity) noteResponse() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hidesFailures && a.awaitsCall {
		a.watch.Called(agent.Call{Description: "a tool that it does not have", Failed: true})
	}
	a.awaitsCall = true
}

func (a *activity) flushText() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if said := strings.TrimSpace(a.message.String()); said != "" {
		a.finalText = said
		a.emit(record.EventAgentText, said)
	}
	a.message.Reset()
}

// noteCall adds news of a call to what is known of it. A call is shown once it is under way: until
// then it may have no arguments.
func (a *activity) noteCall(news toolCall) toolCall {
	a.flushText()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.calls == nil || len(a.calls) > maxCalls {
		a.calls = map[string]toolCall{}
	}
	a.awaitsCall = false
	call := a.calls[news.ToolCallID]
	call.ToolCallID, call.Name, call.Title, call.Kind = news.ToolCallID, cmp.Or(news.Name, call.Name), cmp.Or(news.Title,
		call.Title), cmp.Or(news.Kind, call.Kind)
	if len(news.Locations) > 0 {
		call.Locations = news.Locations[:1]
	}
	if !call.shown && news.Status != "" && news.Status != sdk.ToolCallStatusPending {
		call.shown = true
		a.emit(record.EventToolCall, call.describe(a.dir))
	}
	if len(news.RawInput) > 0 {
		call.RawInput = news.RawInput
	}
	a.calls[call.ToolCallID] = call
	if news.Status == sdk.ToolCallStatusCompleted || news.Status == sdk.ToolCallStatusFailed {
		delete(a.calls, call.ToolCallID)
		a.watch.Called(a.ended(call, news))
	}
	return call
}

// runsCommand reports whether a command has begun and not ended. An agent may say nothing in between.
func (a *activity) runsCommand() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, call := range a.calls {
		if call.Kind == sdk.ToolKindExecute {
			return true
		}
	}
	return false
}

func (a *activity) noteRefusal(call toolCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.refused) < maxCalls {
		a.refused = append(a.refused, call.describe(a.dir))
	}
	a.emit(record.EventToolRefused, call.describe(a.dir))
}

// ended returns a call for the watch, given the news of its end.
func (a *activity) ended(c, news toolCall) agent.Call {
	call := agent.Call{Description: c.describe(a.dir)}
	// opencode turns a call that it cannot make into one of a tool for that, which completes.
	call.Failed = news.Status == sdk.ToolCallStatusFailed || news.RawOutput.Metadata.Exit != 0 || c.Title == "Invalid Tool"
	switch {
	case a.hidesFailures:
		call.Identity, call.MayHaveFailed = call.Description+string(news.Content), true
	case c.Kind == sdk.ToolKindExecute:
		call.Identity = call.Description
	case len(c.RawInput) > 0:
		call.Identity = call.Description + string(c.RawInput)
	default: // With no arguments to go by, its diff or its error tells one call from another.
		call.Identity = call.Description + string(news.Content)
	}
	return call
}

func (c toolCall) describe(dir string) string {
	title := strings.TrimPrefix(cmp.Or(c.Title, c.Name, string(c.Kind)), agent.ToolServer+"_")
	if c.Kind == sdk.ToolKindExecute {
		title = "Shell " + title
	} else if len(c.Locations) > 0 {
		if path := strings.TrimPrefix(c.Locations[0].Path, dir+"/"); path != dir && !strings.Contains(title, path) {
			title += " " + path
		}
	}
	return text.Truncate(title, 500)
}

// harmless reports whether a read-only agent may make a call: it only reads, or goes to one of the
// servers that gatekeeper gave it. The protocol does not say which server a call is for, but agents
// put the server's name before the tool's.
func (c toolCall) harmless(servers []agent.Server) bool {
	switch c.Kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink:
		return true
	case sdk.ToolKindOther, "":
		return slices.ContainsFunc(servers, func(server agent.Server) bool {
			prefix := regexp.MustCompile(`^(mcp[_.]+)?` + regexp.QuoteMeta(server.Name) + `[_./:-]`)
			return slices.ContainsFunc([]string{c.Name, c.ToolCallID, c.Title}, prefix.MatchString)
		})
	}
	return false
}
