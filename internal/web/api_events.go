package web

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/web/page"
)

type eventsAPI struct {
	backend
	news feeds[news]
}

func (h *eventsAPI) route(api huma.API) {
	route(api, "GET /api/runs/{id}/events", "listEvents", "List a run's events", h.listEvents)
	huma.Register(api, answering(operation("GET /api/runs/{id}/stream", "streamEvents", "Stream a run's events"),
		"text/event-stream", api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[record.Event](), true, ""),
		"Each message's data is an event, and its id that event's seq. The stream ends when the run is completed or cancelled."), h.streamEvents)
}

// Cursor is a place in a run's events.
type Cursor struct {
	ByID
	After int `query:"after" minimum:"0" maximum:"2147483647" doc:"Start after the event with this seq."`
}

type eventList struct {
	Events    []*record.Event `json:"events"`
	NextAfter int             `json:"nextAfter,omitempty" doc:"The after of the next page. The last page has none."`
}

func (h *eventsAPI) listEvents(ctx context.Context, in *struct {
	Cursor
	Limit int `query:"limit" minimum:"1" maximum:"5000" default:"500"`
}) (list eventList, err error) {
	if _, err := h.runs().Look(ctx, in.ID); err != nil {
		return list, err
	}
	events, err := h.Registry.Monitor().Events(ctx, in.ID, in.After, in.Limit+1)
	var more bool
	if list.Events, more = window(events, 0, in.Limit); more {
		list.NextAfter = list.Events[in.Limit-1].Seq
	}
	return list, err
}

func (h *eventsAPI) streamEvents(ctx context.Context, in *struct {
	Cursor
	LastEventID int `header:"Last-Event-ID" minimum:"0" maximum:"2147483647" doc:"Takes the place of after."`
}) (*huma.StreamResponse, error) {
	standing, err := h.runs().Look(ctx, in.ID)
	if err != nil {
		return nil, apiError(err, http.MethodGet)
	}
	after := in.After
	if in.LastEventID > 0 {
		after = in.LastEventID
	}
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		_, w := humago.Unwrap(answer)
		// This status tells a browser's EventSource to stop reconnecting.
		if pulse, err := h.Registry.Monitor().Pulse(ctx, in.ID); err == nil && standing.Run.State.Finished() &&
			after >= pulse.LastEvent {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		h.relay(ctx, openStream(w), in.ID, after)
	}}, nil
}

// news is how far a run has come, with its last events for the watchers that are keeping up.
type news struct {
	control.Pulse
	lines []line
	// refusal is a message that says why the run did not start, which no event of its own can.
	refusal string
}

func encode(e *record.Event) string {
	data, _ := json.Marshal(e) // It was read from JSON.
	return string(data)
}

func (h *eventsAPI) gatherNews(ctx context.Context, runID string, publish func(news)) {
	var last news
	for watched := true; watched; watched = pause(ctx, pulseInterval) {
		pulse, err := h.Registry.Monitor().Pulse(ctx, runID)
		if err != nil || pulse == last.Pulse {
			continue
		}
		// Only the new events are kept: a run may yet mask a secret in the older ones.
		fresh := control.Span{After: last.LastEvent, Before: pulse.LastEvent + 1}
		if events, err := h.Registry.Monitor().LastEvents(ctx, runID, fresh, page.LogLines); err == nil {
			last = news{Pulse: pulse, lines: latest(nil, events, encode)}
			last.refusal = h.refusal(ctx, runID, pulse)
			publish(last)
		}
	}
}

func (h *eventsAPI) refusal(ctx context.Context, runID string, pulse control.Pulse) string {
	if pulse.Job == "" || pulse.State.Active() {
		return ""
	}
	stop := h.runs().Refusal(ctx, runID)
	if stop == nil {
		return ""
	}
	lines := summary.StopLines(stop)
	return encode(&record.Event{
		Kind: record.EventRunStopped, Time: time.Now(), Status: string(pulse.State), Text: lines[0], Details: lines[1:],
	})
}

// relay sends a run's events from a watcher's own place. One that is behind reads them from the
// store at its own pace, so the run never knows of it.
func (h *eventsAPI) relay(ctx context.Context, out *eventStream, runID string, after int) {
	feed := h.news.watch(ctx, runID, func(ctx context.Context, publish func(news)) { h.gatherNews(ctx, runID, publish) })
	for first := true; ; first = false {
		n, ok := next(ctx, out, feed)
		for ok && after < n.LastEvent {
			lines := n.lines
			if first || len(lines) == 0 || lines[0].seq != after+1 {
				events, _ := h.Registry.Monitor().Events(ctx, runID, after, page.LogLines) // With none the stream ends, to be resumed.
				lines = latest(nil, events, encode)
			}
			for _, l := range lines {
				out.add(l.seq, l.text)
				after = l.seq
			}
			ok = out.flush() && len(lines) > 0
		}
		if n.refusal != "" {
			out.add(0, n.refusal)
			ok = ok && out.flush()
		}
		if !ok || n.State.Finished() {
			return
		}
	}
}
