package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// A remote that answers and refuses is unlikely to change its mind. One that is out of reach may come back.
const (
	refusedPushes  = 3
	remotePatience = 10 * time.Minute
)

// push puts a commit on the remote's branch. It returns branch.ErrMoved if that branch has gone another
// way, and a stop if the remote will not have the commit.
func push(ctx context.Context, s *session, commit git.CommitID) error {
	err := pushPatiently(ctx, s, commit)
	if errors.Is(err, branch.ErrMoved) {
		s.follower.rejected = true
	}
	return err
}

func pushPatiently(ctx context.Context, s *session, commit git.CommitID) error {
	url := s.run().Remote.URL
	lease, err := s.line.Pushed(s.ctx)
	if err != nil {
		return err
	}
	began, refusals := time.Now(), 0
	retry := backoff{rest: 500 * time.Millisecond, longest: 30 * time.Second}
	for {
		failure := s.line.Push(ctx, url, lease, commit)
		if _, remote := errors.AsType[branch.RemoteError](failure); !remote {
			return failure
		}
		// The push may have arrived, and only its answer been lost.
		tip, unreachable := s.line.Fetch(ctx, url)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case unreachable != nil:
		case tip == commit:
			return nil
		case tip != "" && tip != lease:
			return branch.ErrMoved
		default:
			lease, refusals = tip, refusals+1
		}
		personWaits := s.state().Session.Mode != policy.Working && retry.rest > time.Second
		if refusals == refusedPushes || time.Since(began) > remotePatience || personWaits {
			return pause(record.CausePush, fmt.Sprintf("a commit passed its gates, but %s could not be pushed to %s",
				s.line.Name, url),
				s.resumeRemedy("push it again; no attempt was spent")).with(text.LastLines(failure.Error(), 8)...)
		}
		s.journal.AddOnce(record.Notice("The push failed, and will be tried again: %s", text.Line(failure.Error(), 300)))
		if err := retry.wait(ctx, time.Time{}); err != nil {
			return err
		}
	}
}
