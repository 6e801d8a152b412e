package branch

import (
	"context"

	"gatekeeper/internal/git"
)

// RemoteError means that git could not get from the remote what it was asked to.
type RemoteError struct{ error }

func (e RemoteError) Unwrap() error { return e.error }

func (b *Branch) trackingRef() git.Ref { return git.Ref("refs/remotes/origin/" + b.Name) }

// Pushed returns where the remote's branch was when last seen, or "" if it was not there.
func (b *Branch) Pushed(ctx context.Context) (git.CommitID, error) {
	return b.Repo.Tip(ctx, b.trackingRef())
}

// Fetch is FetchTip for a worker's own clone, where it also moves the ref that Pushed reads.
func (b *Branch) Fetch(ctx context.Context, url string) (git.CommitID, error) {
	tip, err := b.FetchTip(ctx, url)
	if err != nil {
		return "", err
	}
	update := []string{"update-ref", string(b.trackingRef()), string(tip)}
	if tip == "" {
		update = []string{"update-ref", "-d", string(b.trackingRef())}
	}
	if _, err := b.Repo.Run(ctx, update...); err != nil {
		return "", err
	}
	return tip, nil
}

// Push moves the remote's branch forward to commit, and only from lease, which is "" for a branch
// that must not exist yet. Snapshots can hold what a gate rejected, and are never pushed.
func (b *Branch) Push(ctx context.Context, url string, lease, commit git.CommitID) error {
	forward, err := b.Repo.Contains(ctx, commit, lease)
	if err != nil {
		return err
	}
	if !forward {
		return ErrMoved
	}
	ref := string(b.ref())
	_, err = b.Repo.Run(ctx, "push", "--quiet", "--no-follow-tags", "--force-with-lease="+ref+":"+string(lease), "--", url,
		string(commit)+":"+ref)
	if err != nil {
		return RemoteError{err}
	}
	_, err = b.Repo.Run(context.WithoutCancel(ctx), "update-ref", string(b.trackingRef()), string(commit))
	return err
}
