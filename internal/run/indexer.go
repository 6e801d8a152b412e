package run

import (
	"context"
	"sync/atomic"
	"time"

	"gatekeeper/internal/brief"
)

const (
	// firstPatience is how long a session's first agent waits for an index that has much to read.
	firstPatience = time.Second
	// largeBacklog is that much, in files. Less is always waited for, so that a slow machine changes no brief.
	largeBacklog = 2000
)

// indexer brings the index up to date once, and goes on while the first agent works if that takes long.
type indexer struct {
	stop context.CancelFunc
	done chan struct{}
}

// startIndexer returns once the index is ready, or has proved too far behind to wait for.
func startIndexer(ctx context.Context, source brief.Source) (ix *indexer, behind bool) {
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	ix = &indexer{stop: stop, done: make(chan struct{})}
	var backlog atomic.Int64
	limit := source.Wait
	source.Wait, source.Progress = 0, func(done, total int) { backlog.Store(int64(total - done)) }
	go func() {
		defer close(ix.done)
		// If it fails, so does the next brief's attempt, which says why.
		if code, err := source.Open(background); err == nil {
			code.Close()
		}
	}()
	for began := time.Now(); ; {
		select {
		case <-ix.done:
			return ix, false
		case <-ctx.Done():
			return ix, false
		case <-time.After(50 * time.Millisecond):
		}
		if waited := time.Since(began); waited > firstPatience && backlog.Load() > largeBacklog || limit > 0 && waited > limit {
			return ix, true
		}
	}
}

// close does nothing to a nil indexer.
func (ix *indexer) close() {
	if ix != nil {
		ix.stop()
		<-ix.done
	}
}
