package workspace

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/git"
)

// staging is git's own index as the workspace last left it.
type staging struct {
	digest [sha256.Size]byte
	tree   string
	// rest is how the index differs from the tree.
	rest []git.Change
}

// Stage makes git's own index hold tree, leaving exempt paths, bar those in also, as the user staged
// them. Gates that ask git for the project's files then see what would be committed.
func (w *Workspace) Stage(ctx context.Context, tree string, also ...string) error {
	return w.setIndex(ctx, tree, also, func(git.Change) bool { return false })
}

// Unstage returns git's own index to base, except that a file which was taken out of it and is
// still on disk stays out: that is a change which the files alone do not show.
func (w *Workspace) Unstage(ctx context.Context, base string, also ...string) error {
	return w.setIndex(ctx, base, also, func(c git.Change) bool { return !c.To.Exists() && w.holdsEntry(c.Path) })
}

func (w *Workspace) setIndex(ctx context.Context, tree string, also []string, leave func(git.Change) bool) error {
	staged, err := w.stagedAgainst(ctx, tree)
	if err != nil {
		return err
	}
	var undone, rest []git.Change
	for _, c := range staged {
		if w.Exempt(c.Path) && !slices.Contains(also, c.Path) || leave(c) {
			rest = append(rest, c)
		} else {
			undone = append(undone, c)
		}
	}
	if err := whileIndexBusy(func() error { return w.Repo.UnstageAndRefresh(ctx, undone) }); err != nil {
		return err
	}
	w.staging = staging{digest: w.indexDigest(), tree: tree, rest: rest}
	return nil
}

// stagedAgainst compares a tree with git's own index, and need not ask git while that file is
// byte for byte as setIndex left it.
func (w *Workspace) stagedAgainst(ctx context.Context, tree string) ([]git.Change, error) {
	known := w.staging
	switch {
	case known.tree != tree && len(known.rest) > 0, known.digest != w.indexDigest():
		return w.Repo.Staged(ctx, tree)
	case known.tree == tree:
		return known.rest, nil
	}
	changes, err := w.Changes(ctx, known.tree, tree)
	staged := make([]git.Change, len(changes))
	for i, c := range changes {
		staged[i] = git.Change{Path: c.Path, From: c.To, To: c.From}
	}
	return staged, err
}

func (w *Workspace) indexDigest() [sha256.Size]byte {
	data, _ := os.ReadFile(filepath.Join(w.Repo.GitDir, "index"))
	return sha256.Sum256(data)
}

// whileIndexBusy retries for a moment, since an editor or a shell prompt may hold the index.
func whileIndexBusy(write func() error) error {
	for try := 0; ; try++ {
		err := write()
		if try == 30 || err == nil || !strings.Contains(err.Error(), "index.lock") {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// StagedOnly returns the paths that git's own index has in a version that tree does not.
func (w *Workspace) StagedOnly(ctx context.Context, tree string) ([]string, error) {
	staged, err := w.Repo.Staged(ctx, tree)
	return slices.DeleteFunc(git.Paths(staged), w.Exempt), err
}
