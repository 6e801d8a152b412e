package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/workspace/untracked"
)

// Furnish gives a workspace that has its tracked files the rest: the checkout's ignored files, those
// that worktree.copy names, and an environment that leads to the workspace's own code. None of them
// ever enters a snapshot.
func (w *Workspace) Furnish(ctx context.Context, settings config.Config) (untracked.Result, error) {
	checkout := w.pool.checkout
	request := untracked.Request{
		Checkout: checkout.Root, Workspace: w.Root, State: w.slot.path(memoryFolder), Tools: w.slot.path(toolsFolder),
		Extra: settings.Worktree.Copy, Commands: settings.Commands(),
		Skip:    []string{resolved(w.pool.dataDir), filepath.Dir(w.pool.Dir)},
		Keep:    w.Resumed || w.terms.RunID != "" && w.copied != nil,
		Environ: os.Environ(), Runner: w.terms.Scope,
	}
	var err error
	if request.Ignored, err = ignoredIn(ctx, checkout); err != nil {
		return untracked.Result{}, err
	}
	if request.Stale, err = ignoredIn(ctx, w.Repo); err != nil {
		return untracked.Result{}, err
	}
	if request.Tracked, err = w.Repo.Files(ctx, "--cached"); err != nil {
		return untracked.Result{}, err
	}
	result, err := untracked.Copy(ctx, request)
	if err != nil {
		return result, err
	}
	w.copied = append([]string{}, result.Copied...)
	w.ledger.Env, w.tidy = result.Env, false
	w.confinement.forget()
	if err := w.Withhold(result.Copied...); err != nil {
		return result, err
	}
	return result, w.slot.write(w.ledger)
}

// IsFurnished reports whether Furnish has been called, and nothing that it copied has since been removed
// whole, as by `git clean`.
func (w *Workspace) IsFurnished() bool {
	return w.copied != nil && !slices.ContainsFunc(w.copied, func(path string) bool {
		return !exists(filepath.Join(w.Root, path))
	})
}

// InstalledCopies returns the workspace's Python projects that its environments hold as copies.
func (w *Workspace) InstalledCopies() []untracked.InstalledCopy {
	return untracked.Environments{
		Checkout: w.pool.checkout.Root, Workspace: w.Root, Tools: w.slot.path(toolsFolder),
		Untracked: slices.Concat(w.ignored, w.ledger.Withheld),
	}.InstalledCopies()
}

// ignoredIn lists what a repository and its submodules ignore.
func ignoredIn(ctx context.Context, repo *git.Repo) ([]string, error) {
	ignored, err := repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	links, err := submodules(ctx, repo)
	if err != nil {
		return nil, err
	}
	for dir := range links {
		sub := &git.Repo{Root: filepath.Join(repo.Root, dir), Scope: repo.Scope}
		if !hasGit(sub.Root) {
			continue
		}
		inner, err := ignoredIn(ctx, sub)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			ignored = append(ignored, dir+"/"+name)
		}
	}
	return ignored, nil
}
