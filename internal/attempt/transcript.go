package attempt

import (
	"sync"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// An attempt's events are capped, so that an agent cannot fill the store. Beyond the cap only the
// last few are kept, since those say how it ended. Its log holds more.
const (
	maxAgentEvents    = 5000
	maxAgentBytes     = 2 << 20
	maxAgentEventSize = 4000
	lastAgentEvents   = 200
	flushInterval     = 50 * time.Millisecond
)

// transcript stores what an agent says and does, in batches, without ever making the agent wait.
type transcript struct {
	template record.Event
	logFile  string
	stop     chan struct{}
	stopped  chan error

	mu            sync.Mutex
	batch, last   []record.Event
	events, bytes int
}

// startTranscript also takes in the agent's requests for context, from a function that may be nil.
func startTranscript(c Caller, logFile string, requests func() []string) *transcript {
	t := &transcript{
		template: record.Event{Step: c.Step, Attempt: c.Number}, logFile: logFile,
		stop: make(chan struct{}), stopped: make(chan error, 1),
	}
	go func() {
		var err error
		for last := false; !last && err == nil; {
			select {
			case <-t.stop:
				last = true
			case <-time.After(flushInterval):
			}
			if requests != nil {
				for _, request := range requests() {
					t.add(record.EventContextRequest, request)
				}
			}
			if batch := t.take(); len(batch) > 0 {
				err = c.Host.Publish(batch)
			}
		}
		t.stopped <- err
	}()
	return t
}

func (t *transcript) add(kind record.EventKind, message string) (more bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.template
	e.Kind, e.Text, e.Time = kind, text.Truncate(message, maxAgentEventSize), time.Now()
	t.events++
	t.bytes += len(e.Text)
	if t.events <= maxAgentEvents && t.bytes <= maxAgentBytes {
		t.batch = append(t.batch, e)
		return true
	}
	if t.last == nil {
		notice := e
		notice.Kind, notice.Text = record.EventNotice, "The agent's output goes on, but is only kept in "+t.logFile+
			". Its last lines follow when it ends."
		t.batch = append(t.batch, notice)
	}
	t.last = append(t.last[max(0, len(t.last)+1-lastAgentEvents):], e)
	return false
}

func (t *transcript) take() []record.Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	batch := t.batch
	t.batch = nil
	return batch
}

func (t *transcript) close() error {
	t.mu.Lock()
	t.batch = append(t.batch, t.last...)
	t.mu.Unlock()
	close(t.stop)
	return <-t.stopped
}
