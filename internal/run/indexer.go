package run

import (
	"context"
	"sync/atomic"
	"time"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
)

const (
	// firstPatience is how long a session's first agent waits for an index that has much to parse.
	firstPatience = 400 * time.Millisecond
	// largeBacklog is that much, in files. Less is always waited for, so that a slow machine changes no brief.
	largeBacklog = 2000
)

// indexer has the index of a session's workspace. It goes on building it while the first agent works,
// if that takes long.
type indexer struct {
	tracker *brief.Tracker
	stop    context.CancelFunc
	done    chan struct{}
	// outdated says that the files may differ from the tracker's in ways that no tree shows.
	outdated bool
}

// startIndexer returns once the index is ready, or has proved too far behind to wait for.
func startIndexer(ctx context.Context, source brief.Source, trees *git.Trees) (ix *indexer, behind bool) {
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	ix = &indexer{tracker: &brief.Tracker{Trees: trees}, stop: stop, done: make(chan struct{})}
	var backlog atomic.Int64
	limit := source.Wait
	source.Wait, source.Tracker = 0, ix.tracker
	// The files that are left are taken to be as new to the cache as those that are done.
	source.Progress = func(p index.Progress) { backlog.Store(int64((p.Total - p.Done) * p.Parsed / p.Done)) }
	go func() {
		defer close(ix.done)
		_, _ = source.Open(background) // If it fails, so does the next brief's attempt, which says why.
	}()
	for began := time.Now(); ; {
		select {
		case <-ix.done:
			return ix, false
		case <-ctx.Done():
			ix.outdated = true
			return ix, false
		case <-time.After(50 * time.Millisecond):
		}
		if waited := time.Since(began); waited > firstPatience && backlog.Load() > largeBacklog ||
			limit > 0 && waited > limit {
			ix.outdated = true // The agent will be changing the files as they are read.
			return ix, true
		}
	}
}

// idleTracker returns the tracker, or nil while it is still building the index. It accepts a nil indexer.
func (ix *indexer) idleTracker() *brief.Tracker {
	if ix == nil {
		return nil
	}
	select {
	case <-ix.done:
	default:
		return nil
	}
	if ix.outdated {
		ix.tracker.Close()
		ix.outdated = false
	}
	return ix.tracker
}

// markOutdated has the next brief look at every file. It accepts a nil indexer.
func (ix *indexer) markOutdated() {
	if ix != nil {
		ix.outdated = true
	}
}

// close does nothing to a nil indexer.
func (ix *indexer) close() {
	if ix != nil {
		ix.stop()
		<-ix.done
		ix.tracker.Close()
	}
}
