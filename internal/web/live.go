package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"gatekeeper/internal/record"
	"gatekeeper/internal/web/page"
)

// screens renders pages, and keeps the open ones up to date.
type screens struct {
	backend
	frames feeds[*frame]
}

// routeLive serves a page that follows what a sensor tells.
func (h *screens) routeLive(mux *http.ServeMux, path string, load loader, sense sensor) {
	mux.Handle("GET "+path, h.show(load, true))
	mux.Handle("GET "+page.LivePrefix+path, h.stream(load, sense))
}

// routeStatic serves one that stays as it was loaded.
func (h *screens) routeStatic(mux *http.ServeMux, path string, load loader) {
	mux.Handle("GET "+path, h.show(load, false))
}

// routeNowhere answers every address that no other route has.
func (h *screens) routeNowhere(mux *http.ServeMux) {
	nowhere := h.show(func(r *http.Request) (page.Screen, error) { return page.Screen{}, noPage(r) }, false)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if isAPI(r) {
			refuse(w, r, http.StatusNotFound,
				"the API has no "+r.Method+" "+r.URL.Path+"; /api/openapi.json describes what it has")
			return
		}
		nowhere(w, r)
	})
}

// refreshInterval bounds how long a page misses what no stamp shows, such as the death of a
// terminal's run or a commit made by hand.
const refreshInterval = 2 * time.Second

// loader works out the screen at an address.
type loader func(r *http.Request) (page.Screen, error)

// sensor tells cheaply when a screen may have changed.
type sensor struct {
	every time.Duration
	// read returns comparable stamps, for the screen's body and for its log.
	read func(r *http.Request) (body, log any)
}

// frame is a screen at one moment, rendered once for all of its watchers.
type frame struct {
	// body leaves the log empty.
	body  string
	logID string
	// earlier leads to the lines before these.
	earlier string
	lines   []line
}

func markup(ctx context.Context, component templ.Component) string {
	var out strings.Builder
	_ = component.Render(ctx, &out) // It fails only once ctx has ended, and then nobody is watching.
	return out.String()
}

// stream keeps an open page up to date. A connection that follows a lost one starts with the whole
// screen, and so leaves no gap and no repeat.
func (h *screens) stream(load loader, sense sensor) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := r.Clone(r.Context())
		frames := h.frames.watch(r.Context(), r.URL.RequestURI(), func(ctx context.Context, publish func(*frame)) {
			h.produce(request.WithContext(ctx), load, sense, publish)
		})
		out, shown := openStream(w), &frame{lines: make([]line, 1)}
		// With no such header, no log is taken to be shown.
		_, _ = fmt.Sscan(r.Header.Get("Last-Event-ID"), &shown.logID, &shown.lines[0].seq)
		for {
			f, ok := next(r.Context(), out, frames)
			if !ok {
				return
			}
			if f.body != shown.body {
				out.add(0, f.body)
			}
			if update := f.logSince(shown); update != "" {
				out.add(0, update)
			}
			shown = f
		}
	}
}

func (h *screens) produce(r *http.Request, load loader, sense sensor, publish func(*frame)) {
	var (
		ctx                 = r.Context()
		screen              page.Screen
		last                frame
		bodyStamp, logStamp any
		loaded              time.Time
	)
	for rest := time.Duration(0); pause(ctx, rest); {
		began := time.Now()
		bodyNow, logNow := sense.read(r)
		stale := bodyNow != bodyStamp || time.Since(loaded) > refreshInterval
		if stale {
			screen, _ = screenAt(r, load)
			// The log is read afresh too, since a run may have masked a secret in it.
			last, loaded = frame{body: markup(ctx, page.Update(screen))}, time.Now()
		}
		if stale || logNow != logStamp {
			if screen.Log == nil || h.extendLog(ctx, &last, *screen.Log) == nil {
				publish(new(last))
			}
		}
		// A screen that is slow to make is made less often.
		bodyStamp, logStamp, rest = bodyNow, logNow, max(sense.every, time.Since(began)/2)
	}
}

// extendLog adds to a frame the lines that have come since its last.
func (h *screens) extendLog(ctx context.Context, f *frame, log page.Log) error {
	news := log
	if n := len(f.lines); n > 0 {
		news.Span.After = f.lines[n-1].seq
	}
	if err := h.fillLog(ctx, &news); err != nil {
		return err
	}
	f.logID, f.lines = log.ID, latest(f.lines, news.Events, func(e *record.Event) string {
		return markup(ctx, page.Line(e))
	})
	if len(f.lines) > 0 {
		f.earlier = markup(ctx, page.Earlier(log.Span, f.lines[0].seq))
	}
	return nil
}

func (h *screens) fillLog(ctx context.Context, log *page.Log) (err error) {
	log.Events, err = h.Registry.Monitor().LastEvents(ctx, log.RunID, log.Span, page.LogLines)
	return err
}

// logSince returns what brings a page's log from an earlier frame to this one: the new lines, or
// all of them if the two do not join up.
func (f *frame) logSince(shown *frame) string {
	if len(f.lines) == 0 {
		return ""
	}
	swap, after, html := "innerHTML", 0, []string{f.earlier}
	if n := len(shown.lines); shown.logID == f.logID && n > 0 {
		if last := shown.lines[n-1].seq; last+1 >= f.lines[0].seq && last <= f.lines[len(f.lines)-1].seq {
			swap, after, html = "beforeend", last, nil
		}
	}
	for _, l := range f.lines {
		if l.seq > after {
			html = append(html, l.text)
		}
	}
	if len(html) == 0 {
		return ""
	}
	return `<hx-partial hx-target="#` + f.logID + `" hx-swap="` + swap + `">` + strings.Join(html, "") + `</hx-partial>`
}

func (h *screens) show(load loader, live bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		screen, status := screenAt(r, func(r *http.Request) (page.Screen, error) {
			screen, err := load(r)
			if err == nil && screen.Log != nil {
				err = h.fillLog(r.Context(), screen.Log)
			}
			return screen, err
		})
		stream := ""
		if live {
			stream = page.LivePrefix + r.URL.RequestURI()
		}
		render(w, r, status, page.Document(screen, assetsURL(), stream))
	}
}
