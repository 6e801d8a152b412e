package workspace

import (
	"context"
	"strings"

	"gatekeeper/internal/git"
)

func trackingRef(branch string) string { return "refs/remotes/origin/" + branch }

// Pushed returns where the remote's branch was when last seen, or "" if it was not there.
func (w *Workspace) Pushed(ctx context.Context, branch string) (string, error) {
	return w.Repo.Resolve(ctx, trackingRef(branch))
}

// Fetch returns where the remote's branch is now, or "" if it is not there.
func (w *Workspace) Fetch(ctx context.Context, url, branch string) (string, error) {
	listed, err := w.Repo.Run(ctx, "ls-remote", "--", url, git.BranchRef(branch))
	if err == nil && strings.Contains(listed+"\n", "\t"+git.BranchRef(branch)+"\n") {
		_, err = w.Repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--", url, "+"+git.BranchRef(branch)+":"+trackingRef(branch))
	} else if err == nil {
		_, err = w.Repo.Run(ctx, "update-ref", "-d", trackingRef(branch))
	}
	if err != nil {
		return "", RemoteError{err}
	}
	return w.Pushed(ctx, branch)
}

// Push moves the remote's branch forward to commit, and only from lease, which is "" for a branch
// that must not exist yet. Snapshots can hold what a gate rejected, and are never pushed.
func (w *Workspace) Push(ctx context.Context, url, branch, lease, commit string) error {
	if forward, err := w.Repo.Contains(ctx, commit, lease); err != nil {
		return err
	} else if !forward {
		return ErrHeadMoved
	}
	ref := git.BranchRef(branch)
	if _, err := w.Repo.Run(ctx, "push", "--quiet", "--no-follow-tags", "--force-with-lease="+ref+":"+lease, "--", url, commit+":"+ref); err != nil {
		return RemoteError{err}
	}
	_, err := w.Repo.Run(context.WithoutCancel(ctx), "update-ref", trackingRef(branch), commit)
	return err
}
