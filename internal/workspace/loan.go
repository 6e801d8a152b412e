package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
)

// Borrow lends a workspace that shows the checkout's files as they are now, uncommitted changes included.
// It is for work outside a run. Close gives it back, and ends its processes.
func Borrow(ctx context.Context, home config.Home, settings config.Config, checkout *git.Repo) (*Workspace, error) {
	pool, err := NewPool(home.DataDir, checkout)
	if err != nil {
		return nil, err
	}
	w, err := pool.Lease(ctx, Terms{Scope: proc.NewScope(), Trees: new(git.Trees)})
	if err != nil {
		return nil, err
	}
	w.Confine(home, settings)
	if w.endScope, err = w.terms.Scope.Guard(w.slot.path(pulseFile)); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	if err := w.mirror(ctx); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *Workspace) mirror(ctx context.Context) error {
	checkout := w.pool.checkout
	head, err := checkout.Head(ctx)
	if err != nil {
		return err
	}
	base, err := w.terms.Trees.Of(ctx, w.Repo, head.Commit)
	if err != nil {
		return err
	}
	status, err := checkout.Status(ctx)
	if err != nil {
		return err
	}
	// The checkout's files are read into the workspace's own objects, so that nothing is written to the user's.
	reader := git.WithWorkTree(w.Repo.GitDir, checkout.Root)
	reader.Scope, reader.Disposable = w.terms.Scope, true
	tree, err := reader.Draft(ctx, base, func(index *git.Repo) error {
		return index.Add(ctx, slices.Concat(status.Changed, status.Staged, status.Untracked))
	})
	if err != nil {
		return err
	}
	_, err = w.Reset(ctx, View{Head: head, Tree: tree})
	return err
}

// Visit returns a workspace that the caller is in, only to run processes there. It stays its run's.
func Visit(home config.Home, settings config.Config, checkout *git.Repo, root string) (*Workspace, error) {
	pool, err := NewPool(home.DataDir, checkout)
	if err != nil {
		return nil, err
	}
	s := slot(filepath.Dir(root))
	w := pool.workspaceIn(s, flock.New(s.path(lockFile)), Terms{Scope: proc.NewScope(), Trees: new(git.Trees)})
	w.Confine(home, settings)
	w.endScope = func() { proc.Sweep(w.terms.Scope.ID()) }
	return w, nil
}
