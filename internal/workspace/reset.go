package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/git"
)

// Reset makes the files those of a view, with the overlay on top. Ignored files stay, and so
// dependencies and caches do. The caller has kept whatever else it wants to.
//
// What no ref can keep stays for as long as the step is the same, and is then moved out of the way.
// Reset returns where to.
func (w *Workspace) Reset(ctx context.Context, v View) (setAside []string, err error) {
	if err := w.markInUse(); err != nil {
		return nil, err
	}
	if w.view.Tree == "" {
		if err := w.startFrom(ctx, v); err != nil {
			return nil, err
		}
	}
	changes, err := w.Look(ctx)
	if err != nil {
		return nil, err
	}
	sameStep := v.Step == w.view.Step
	if v.Tree != w.view.Tree || !changes.none() || w.overlayShrank() {
		if setAside, err = w.replaceFiles(ctx, v.Tree, changes, sameStep); err != nil {
			return nil, err
		}
	}
	w.view = v
	if err := w.layOverlay(); err != nil {
		return nil, err
	}
	base, err := w.terms.Trees.Of(ctx, w.Repo, v.Head.Commit)
	if err != nil {
		return nil, err
	}
	if err := w.Git.show(ctx, v, base); err != nil || w.ledger.Filled {
		return setAside, err
	}
	w.ledger.Filled = true
	return setAside, w.slot.write(w.ledger)
}

func (w *Workspace) markInUse() error {
	if err := os.Remove(w.slot.path(attemptFile)); err != nil && !os.IsNotExist(err) {
		return err
	}
	if w.ledger.Left == nil {
		return nil
	}
	w.ledger.Left = nil
	return w.slot.write(w.ledger)
}

// startFrom is the first reset of a lease, when the index may be of any tree, or missing.
func (w *Workspace) startFrom(ctx context.Context, v View) error {
	if err := w.Git.pointPrivateAt(v.Head.Commit); err != nil {
		return err
	}
	if err := w.removeOverlay(); err != nil {
		return err
	}
	if err := w.copyLargeFiles(ctx, v.Tree); err != nil {
		return fmt.Errorf("fill the workspace: %w", err)
	}
	if err := w.readTree(ctx, "--reset", "-u", string(v.Tree)); err != nil {
		return fmt.Errorf("fill the workspace: %w", err)
	}
	w.view, w.tidy = View{Head: v.Head, Tree: v.Tree, Step: -1}, false
	return w.checkOutSubmodules(ctx, true)
}

func (w *Workspace) replaceFiles(
	ctx context.Context, tree git.Tree, c Changes, sameStep bool,
) (setAside []string, err error) {
	w.tidy = false
	if err := w.removeOverlay(); err != nil {
		return nil, err
	}
	unkeepable := c.Nested
	for _, file := range c.Oversized {
		unkeepable = append(unkeepable, file.Path)
	}
	for _, file := range slices.Concat(c.Added, c.Exempt) {
		if err := w.remove(file); err != nil {
			return nil, err
		}
	}
	if !sameStep {
		if setAside, err = w.evict(slices.Concat(unkeepable, c.DirtySubmodules)); err != nil {
			return nil, err
		}
	}
	if err := w.readTree(ctx, "--reset", "-u", string(tree)); err != nil {
		return nil, fmt.Errorf("reset the workspace: %w", err)
	}
	w.view.Tree = tree
	if err := w.checkOutSubmodules(ctx, false); err != nil {
		return nil, err
	}

	after, err := w.Look(ctx)
	if err != nil {
		return nil, err
	}
	// A submodule that the tree no longer has is now a nested repository.
	former, err := w.evict(leaveOut(after.Nested, c.Nested))
	if err != nil {
		return nil, err
	}
	// What the last tree ignored and this one does not is nobody's work.
	wasIgnored := slices.Sorted(slices.Values(c.Ignored))
	var exposed []string
	for _, file := range after.Added {
		if entry := covers(wasIgnored, file); entry != "" {
			exposed = append(exposed, entry)
		}
	}
	return append(setAside, former...), w.Withhold(exposed...)
}

// remove deletes a path, and the folders that this leaves empty.
func (w *Workspace) remove(file string) error {
	if !w.Repo.HoldsEntry(file) {
		return nil
	}
	if err := removeAll(filepath.Join(w.Root, file)); err != nil {
		return err
	}
	for dir := filepath.Dir(file); dir != "." && os.Remove(filepath.Join(w.Root, dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

// evict moves paths out of the workspace, and returns where each now is.
func (w *Workspace) evict(paths []string) (moved []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if err := os.MkdirAll(w.slot.path(setAsideFolder), 0o700); err != nil {
		return nil, err
	}
	parent, err := os.MkdirTemp(w.slot.path(setAsideFolder), "")
	if err != nil {
		return nil, err
	}
	for _, file := range paths {
		target := filepath.Join(parent, file)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return nil, err
		}
		if err := os.Rename(filepath.Join(w.Root, file), target); err != nil {
			return nil, err
		}
		moved = append(moved, target)
	}
	return moved, nil
}

// Switch changes the workspace's tree, and keeps the rest of its view.
func (w *Workspace) Switch(ctx context.Context, tree git.Tree) error {
	v := w.view
	v.Tree = tree
	_, err := w.Reset(ctx, v)
	return err
}

// checkOutSubmodules puts each submodule that the user has checked out at the tree's commit.
func (w *Workspace) checkOutSubmodules(ctx context.Context, force bool) error {
	return checkOutSubmodules(ctx, w.Repo, w.pool.checkout.Root, force)
}

func checkOutSubmodules(ctx context.Context, parent *git.Repo, source string, force bool) error {
	links, err := submodules(ctx, parent)
	if err != nil {
		return err
	}
	for dir, commit := range links {
		sub := &git.Repo{Root: filepath.Join(parent.Root, dir), Scope: parent.Scope, Disposable: true}
		from := filepath.Join(source, dir)
		if !hasGit(sub.Root) && !hasGit(from) {
			continue
		}
		if err := checkOutSubmodule(ctx, sub, from, commit, force); err != nil {
			return fmt.Errorf("check out the submodule %s in the workspace: %w; run `git submodule update --init --recursive` in your checkout", dir, err)
		}
		if err := checkOutSubmodules(ctx, sub, from, force); err != nil {
			return err
		}
	}
	return nil
}

func checkOutSubmodule(ctx context.Context, sub *git.Repo, from, commit string, force bool) error {
	// Without an index, its clone was cut short.
	if info, err := os.Stat(filepath.Join(sub.Root, ".git")); err != nil ||
		info.IsDir() && !exists(filepath.Join(sub.Root, ".git", "index")) {
		if err := removeAll(sub.Root); err != nil {
			return err
		}
		outside := &git.Repo{Root: "/", Scope: sub.Scope, Disposable: true}
		if _, err := outside.Run(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", from, sub.Root); err != nil {
			return err
		}
		if _, err := sub.Run(ctx, "remote", "remove", "origin"); err != nil {
			return err
		}
		force = true
	}
	if at, err := sub.Resolve(ctx, "HEAD"); err != nil || at == commit && !force {
		return err
	}
	_ = os.Remove(filepath.Join(sub.Root, ".git", "index.lock"))
	if _, err := sub.Run(ctx, "-c", "core.hooksPath="+os.DevNull, "checkout", "--quiet", "--force", "--detach", commit); err != nil || !force {
		return err
	}
	_, err := sub.Run(ctx, "clean", "--quiet", "-ffd")
	return err
}

// submodules returns the commit of each submodule in a repository's index, by path.
func submodules(ctx context.Context, repo *git.Repo) (map[string]string, error) {
	if !exists(filepath.Join(repo.Root, ".gitmodules")) {
		return nil, nil
	}
	entries, err := repo.Files(ctx, "--stage")
	links := map[string]string{}
	for _, entry := range entries {
		// MODE ID STAGE<tab>PATH
		if rest, isLink := strings.CutPrefix(entry, "160000 "); isLink {
			commit, _, _ := strings.Cut(rest, " ")
			_, dir, _ := strings.Cut(rest, "\t")
			links[dir] = commit
		}
	}
	return links, err
}

// LacksSubmodules reports whether the workspace has a submodule that is not checked out.
func (w *Workspace) LacksSubmodules(ctx context.Context) (bool, error) {
	links, err := submodules(ctx, w.Repo)
	for dir := range links {
		if !hasGit(filepath.Join(w.Root, dir)) {
			return true, err
		}
	}
	return false, err
}

func hasGit(dir string) bool { return exists(filepath.Join(dir, ".git")) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
