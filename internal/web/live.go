package web

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"gatekeeper/internal/web/page"
)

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

type line struct {
	seq  int
	html string
}

func markup(ctx context.Context, component templ.Component) string {
	var out strings.Builder
	_ = component.Render(ctx, &out) // It fails only once ctx has ended, and then nobody is watching.
	return out.String()
}

// stream keeps an open page up to date. Each connection starts with the whole screen, so one that
// was lost leaves no gap and no repeat.
func (s *Server) stream(load loader, sense sensor) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := r.Clone(r.Context())
		frames := s.frames.watch(r.Context(), r.URL.RequestURI(), func(ctx context.Context, publish func(*frame)) {
			s.produce(request.WithContext(ctx), load, sense, publish)
		})
		out, shown := openStream(w), &frame{}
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

func (s *Server) produce(r *http.Request, load loader, sense sensor, publish func(*frame)) {
	var (
		ctx                 = r.Context()
		screen              page.Screen
		body                string
		bodyStamp, logStamp any
		loaded              time.Time
	)
	for rest := time.Duration(0); pause(ctx, rest); {
		began := time.Now()
		bodyNow, logNow := sense.read(r)
		stale := bodyNow != bodyStamp || time.Since(loaded) > refreshInterval
		if stale {
			screen, _ = screenAt(r, load)
			body, loaded = markup(ctx, page.Update(screen)), time.Now()
		}
		if stale || logNow != logStamp {
			f := &frame{body: body}
			if screen.Log == nil || s.addLog(ctx, f, *screen.Log) == nil {
				publish(f)
			}
		}
		// A screen that is slow to make is made less often.
		bodyStamp, logStamp, rest = bodyNow, logNow, max(sense.every, time.Since(began)/2)
	}
}

func (s *Server) addLog(ctx context.Context, f *frame, log page.Log) error {
	err := s.fillLog(ctx, &log)
	f.logID, f.earlier = log.ID, markup(ctx, page.Earlier(&log))
	for _, e := range log.Events {
		f.lines = append(f.lines, line{e.Seq, markup(ctx, page.Line(e))})
	}
	return err
}

func (s *Server) fillLog(ctx context.Context, log *page.Log) (err error) {
	log.Events, err = s.Registry.Store.LastEvents(ctx, log.RunID, log.Span.After, log.Span.Before, page.LogLines)
	return err
}

// logSince returns what brings a page's log from an earlier frame to this one: the new lines, or
// all of them if the two do not join up.
func (f *frame) logSince(shown *frame) string {
	if len(f.lines) == 0 {
		return ""
	}
	swap, after, html := "innerHTML", 0, []string{f.earlier}
	if n := len(shown.lines); shown.logID == f.logID && n > 0 && shown.lines[n-1].seq+1 >= f.lines[0].seq {
		swap, after, html = "beforeend", shown.lines[n-1].seq, nil
	}
	for _, l := range f.lines {
		if l.seq > after {
			html = append(html, l.html)
		}
	}
	if len(html) == 0 {
		return ""
	}
	return `<hx-partial hx-target="#` + f.logID + `" hx-swap="` + swap + `">` + strings.Join(html, "") + `</hx-partial>`
}
