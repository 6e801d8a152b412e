package workspace

import (
	"context"
	"fmt"
	"strings"

	"gatekeeper/internal/git"
)

// CheckMerge says whether this git can work out a merge without a work tree.
func CheckMerge(ctx context.Context, repo *git.Repo) error {
	version, err := repo.Version(ctx)
	var major, minor int
	if _, scanErr := fmt.Sscanf(version, "%d.%d", &major, &minor); scanErr == nil && major == 2 && minor < 38 {
		return fmt.Errorf("--merge needs git 2.38 or later, and this is %s; upgrade git, or leave the flag out and merge by hand", version)
	}
	return err
}

// MergedTree returns the tree of a merge of two commits, or the files that conflict. It touches
// no file and no ref.
func (w *Workspace) MergedTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := w.Repo.Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	fields := strings.Split(strings.TrimRight(out, "\x00"), "\x00")
	if git.ExitedWith(err, 1) && len(fields) > 1 {
		return "", fields[1:], nil
	}
	return fields[0], nil, err
}

// FastForward moves a branch from one commit to a descendant. If the branch is checked out, its
// files move with it, and git refuses if that would overwrite anything there.
func (w *Workspace) FastForward(ctx context.Context, branch, from, to string) error {
	dir, err := w.Repo.CheckoutOf(ctx, branch)
	if err != nil {
		return err
	}
	if dir == "" {
		return w.Repo.SwapRef(ctx, git.BranchRef(branch), from, to, "gatekeeper: merge")
	}
	checkout, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	lock, err := Acquire(ctx, checkout, "", "")
	if err != nil {
		return err
	}
	defer lock.Release()
	head, err := checkout.Head(ctx)
	if err != nil {
		return err
	}
	if head != (git.Head{Branch: branch, Commit: from}) {
		return ErrHeadMoved
	}
	_, err = checkout.Run(ctx, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", to)
	return err
}
