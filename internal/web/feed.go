package web

import (
	"bufio"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/web/page"
)

// feeds lets everyone who watches the same thing share one producer. A watcher is given only the
// latest value, so a slow one holds up nobody and nothing piles up for it.
type feeds[T any] struct {
	mu    sync.Mutex
	byKey map[string]*feed[T]
}

type feed[T any] struct {
	latest   *T
	watchers map[chan T]bool
	stop     context.CancelFunc
}

// watch runs produce for as long as its key has a watcher. This one leaves when ctx ends.
func (all *feeds[T]) watch(ctx context.Context, key string, produce func(ctx context.Context, publish func(T))) <-chan T {
	all.mu.Lock()
	defer all.mu.Unlock()
	f := all.byKey[key]
	if f == nil {
		producing, stop := context.WithCancel(context.WithoutCancel(ctx))
		f = &feed[T]{watchers: map[chan T]bool{}, stop: stop}
		if all.byKey == nil {
			all.byKey = map[string]*feed[T]{}
		}
		all.byKey[key] = f
		go produce(producing, func(value T) { all.publish(f, value) })
	}
	values := make(chan T, 1)
	if f.watchers[values] = true; f.latest != nil {
		values <- *f.latest
	}
	context.AfterFunc(ctx, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if delete(f.watchers, values); len(f.watchers) == 0 {
			f.stop()
			delete(all.byKey, key)
		}
	})
	return values
}

func (all *feeds[T]) publish(f *feed[T], value T) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f.latest = &value
	for values := range f.watchers {
		select {
		case <-values:
		default:
		}
		values <- value
	}
}

// line is an event, written out once for all of its watchers.
type line struct {
	seq  int
	text string
}

// latest returns a new list of the last lines, given the last events that came after them.
func latest(lines []line, events []*record.Event, write func(*record.Event) string) []line {
	lines = slices.Clone(lines[min(len(lines), max(0, len(lines)+len(events)-page.LogLines)):])
	for _, e := range events {
		lines = append(lines, line{e.Seq, write(e)})
	}
	return lines
}

// pause reports whether ctx outlasted a wait.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

const (
	// pulseInterval is how often the store is asked about a watched run, which may be another process's.
	pulseInterval = 20 * time.Millisecond
	// keepAlive is shorter than the time after which proxies drop a silent connection.
	keepAlive    = 15 * time.Second
	writeTimeout = 30 * time.Second
)

// eventStream writes server-sent events.
type eventStream struct {
	out     *bufio.Writer
	control *http.ResponseController
}

func openStream(w http.ResponseWriter) *eventStream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	return &eventStream{out: bufio.NewWriter(w), control: http.NewResponseController(w)}
}

// add queues a message, with no id if that is zero. A failure to write shows at the next flush.
func (s *eventStream) add(id int, data string) {
	_ = s.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if id > 0 {
		_, _ = s.out.WriteString("id: " + strconv.Itoa(id) + "\n")
	}
	// A carriage return would end a line too, and let the text after it pass for a field.
	for line := range strings.SplitSeq(strings.ReplaceAll(data, "\r", ""), "\n") {
		_, _ = s.out.WriteString("data: " + line + "\n")
	}
	_ = s.out.WriteByte('\n')
}

// flush reports whether the reader is still there.
func (s *eventStream) flush() bool {
	_ = s.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	return s.out.Flush() == nil && s.control.Flush() == nil
}

// next sends what is queued and waits for a value, keeping the connection alive meanwhile.
func next[T any](ctx context.Context, s *eventStream, values <-chan T) (value T, ok bool) {
	for s.flush() {
		select {
		case value = <-values:
			return value, true
		case <-ctx.Done():
			return value, false
		case <-time.After(keepAlive):
			_, _ = s.out.WriteString(":\n\n")
		}
	}
	return value, false
}
