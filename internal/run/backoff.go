package run

import (
	"context"
	"time"
)

// backoff is the rest between two tries at a remote or a forge. It doubles each time, up to longest.
type backoff struct{ rest, longest time.Duration }

// wait rests, and for longer if the other side has named a later time.
func (b *backoff) wait(ctx context.Context, notBefore time.Time) error {
	until := b.end(notBefore)
	b.rest = min(2*b.rest, b.longest)
	return sleepUntil(ctx, until)
}

// end returns when a wait that began now would be over.
func (b *backoff) end(notBefore time.Time) time.Time {
	return time.Now().Add(max(b.rest, time.Until(notBefore)))
}
