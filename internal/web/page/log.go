package page

import (
	"fmt"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

// LogLines is how many lines a log opens with.
const LogLines = 300

// Log is the end of some of a run's events.
type Log struct {
	ID    string
	RunID string
	Span  control.Span
	// Events are the span's last LogLines. A page that is being updated gets them apart from its body.
	Events []*record.Event

	turnedBack bool
}

// headers tell a page's stream, as it first opens, which lines the page came with.
func (l *Log) headers() string {
	if l == nil || len(l.Events) == 0 {
		return "{}"
	}
	return fmt.Sprintf(`{"Last-Event-ID": "%s %d"}`, l.ID, l.Events[len(l.Events)-1].Seq)
}

func (v Run) log(name string, span control.Span) *Log {
	log := &Log{ID: "log-" + name, RunID: v.Run.ID, Span: span, turnedBack: v.before > 0}
	if log.turnedBack {
		log.Span.Before = min(span.Before, v.before)
	}
	return log
}

func (v Run) sinceStart() control.Span {
	span := control.Everything
	for _, e := range v.Milestones {
		if e.Kind == record.EventRunStarted {
			span.After = e.Seq - 1
		}
	}
	return span
}
