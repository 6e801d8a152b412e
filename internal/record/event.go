package record

import (
	"fmt"
	"time"
)

// EventKind names what happened.
type EventKind string

// The kinds of event.
const (
	EventRunStarted      EventKind = "run_started"
	EventRunWaiting      EventKind = "run_waiting"
	EventRunStopped      EventKind = "run_stopped"
	EventAttemptStarted  EventKind = "attempt_started"
	EventAttemptFinished EventKind = "attempt_finished"
	EventAgentText       EventKind = "agent_text"
	EventToolCall        EventKind = "tool_call"
	EventToolRefused     EventKind = "tool_refused"
	EventContextRequest  EventKind = "context_request"
	EventGateStarted     EventKind = "gate_started"
	EventGateFinished    EventKind = "gate_finished"
	EventStepSettled     EventKind = "step_settled"
	EventStepRevised     EventKind = "step_revised"
	EventNotice          EventKind = "notice"
	EventWarning         EventKind = "warning"
)

// Event is one thing that happened in a run. Text may come from an agent or a gate, and is stored
// as it was: whoever shows it must neutralise it first.
type Event struct {
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// Step is a position, and Attempt a number within that step; both are zero outside a step.
	Step    int    `json:"step,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	Text    string `json:"text"`
	// Status is the result of the gate, attempt, step or run that the event is about.
	Status string `json:"status,omitempty" mask:"-"`
	// Details are further lines, such as the end of a red gate's output.
	Details []string `json:"details,omitempty"`
}

// Notice returns an event that tells the user something.
func Notice(format string, args ...any) Event {
	return Event{Kind: EventNotice, Text: fmt.Sprintf(format, args...)}
}

// Warning returns an event that the summary repeats.
func Warning(format string, args ...any) Event {
	return Event{Kind: EventWarning, Text: fmt.Sprintf(format, args...)}
}
