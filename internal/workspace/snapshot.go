package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
)

// Changes is how the work tree differs from a tree.
type Changes struct {
	// Base is the tree that it was compared with.
	Base string
	// Tracked paths were modified or deleted, and Added ones are new.
	Tracked, Added []string
	// ExemptTracked and ExemptAdded are the like for paths that belong to the user.
	ExemptTracked, ExemptAdded []string
	// Withheld files are new to git only because an ignore rule was removed.
	Withheld []string
	// Nested repositories and DirtySubmodules hold changes that no commit here can.
	Nested, DirtySubmodules []string
	// Ignored are the files that git ignores, and such folders with a final slash. Only Snapshot lists them.
	Ignored []string
}

// Paths returns the changes that a commit would hold.
func (c Changes) Paths() []string { return slices.Concat(c.Tracked, c.Added) }

// Exempt returns the changes that belong to the user.
func (c Changes) Exempt() []string { return slices.Concat(c.ExemptTracked, c.ExemptAdded) }

// Dirty returns every path that keeps the tree from being clean.
func (c Changes) Dirty() []string { return slices.Concat(c.Tracked, c.Added, c.Nested) }

// Compare looks at the work tree, and writes nothing.
func (w *Workspace) Compare(ctx context.Context, base string) (Changes, error) {
	return w.compare(ctx, base)
}

func (w *Workspace) compare(ctx context.Context, base string, options ...string) (Changes, error) {
	if err := w.loadIndex(ctx, base); err != nil {
		return Changes{}, err
	}
	status, err := w.index.Status(ctx, options...)
	c := Changes{Base: base, DirtySubmodules: status.DirtySubmodules, Ignored: status.Ignored}
	for _, p := range status.Changed {
		if w.Exempt(p) {
			c.ExemptTracked = append(c.ExemptTracked, p)
		} else {
			c.Tracked = append(c.Tracked, p)
		}
	}
	for _, p := range status.Untracked {
		switch {
		case w.isIgnored(p):
			c.Withheld = append(c.Withheld, p)
		case w.Exempt(p):
			c.ExemptAdded = append(c.ExemptAdded, p)
		default:
			c.Added = append(c.Added, p)
		}
	}
	for _, p := range status.Nested {
		switch {
		case w.isIgnored(p) || w.Exempt(p):
		case w.isRegisteredSubmodule(ctx, p):
			c.Added = append(c.Added, p)
		default:
			c.Nested = append(c.Nested, p)
		}
	}
	return c, err
}

// isRegisteredSubmodule tells `git submodule add` from a stray `git init` or `git clone`.
func (w *Workspace) isRegisteredSubmodule(ctx context.Context, dir string) bool {
	declared, _ := w.Repo.Config(ctx, "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`)
	return strings.Contains(declared, "\n"+dir+"\x00")
}

// WriteTree returns the tree that is base with the given paths as they now are on disk.
func (w *Workspace) WriteTree(ctx context.Context, base string, paths []string) (string, error) {
	// A path that is gone, or is now a plain folder or behind a link, must be removed by force.
	var gone, present []string
	for _, p := range paths {
		if w.holdsEntry(p) {
			present = append(present, p)
		} else {
			gone = append(gone, p)
		}
	}
	return w.editTree(ctx, base, gone, present)
}

func (w *Workspace) editTree(ctx context.Context, base string, gone, present []string) (string, error) {
	if len(gone)+len(present) == 0 {
		return base, nil
	}
	draft, err := w.draftIndex(ctx, base)
	if err != nil {
		return "", err
	}
	if len(gone) > 0 {
		if _, err := draft.Feed(ctx, git.JoinNUL(gone), "update-index", "-z", "--force-remove", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(present) > 0 {
		if _, err := draft.Feed(ctx, git.JoinNUL(present), "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
			return "", err
		}
	}
	tree, err := draft.Run(ctx, "write-tree")
	if err == nil {
		w.draftTree = tree
	}
	return tree, err
}

// holdsEntry reports whether a path is something that git can record: a file, a link or a submodule.
func (w *Workspace) holdsEntry(p string) bool {
	for dir := filepath.Dir(p); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(w.Repo.Root, dir)); err != nil || !info.IsDir() {
			return false
		}
	}
	info, err := os.Lstat(filepath.Join(w.Repo.Root, p))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(w.Repo.Root, p, ".git"))
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// Snapshot returns the tree that a commit of the work tree would have.
func (w *Workspace) Snapshot(ctx context.Context, base string) (string, Changes, error) {
	changes, err := w.compare(ctx, base, git.WithIgnored)
	if err != nil {
		return "", changes, err
	}
	tree, err := w.WriteTree(ctx, base, changes.Paths())
	if err != nil || !slices.ContainsFunc(changes.Paths(), func(p string) bool { return filepath.Base(p) == ".gitignore" }) {
		return tree, changes, err
	}
	tree, err = w.honourUntracking(ctx, tree)
	return tree, changes, err
}

// honourUntracking drops the files that were both newly ignored and removed from git's index,
// which is how one stops tracking a file and keeps it.
func (w *Workspace) honourUntracking(ctx context.Context, tree string) (string, error) {
	draft, err := w.draftIndex(ctx, tree)
	if err != nil {
		return "", err
	}
	ignored, err := draft.Files(ctx, "--cached", "--ignored")
	if err != nil || len(ignored) == 0 {
		return tree, err
	}
	stillTracked, err := w.Repo.Files(ctx, "--cached", "--ignored")
	if err != nil {
		return "", err
	}
	untracked := slices.DeleteFunc(ignored, func(p string) bool {
		_, tracked := slices.BinarySearch(stillTracked, p)
		return tracked || w.Exempt(p)
	})
	return w.Without(ctx, tree, untracked)
}

// Graft returns a tree in which the selected paths are as another tree has them.
func (w *Workspace) Graft(ctx context.Context, tree, source string, selected func(path string) bool) (string, error) {
	changes, err := w.Repo.Changes(ctx, source, tree)
	if changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !selected(c.Path) }); err != nil || len(changes) == 0 {
		return tree, err
	}
	draft, err := w.draftIndex(ctx, tree)
	if err != nil {
		return "", err
	}
	if err := draft.Unstage(ctx, changes); err != nil {
		return "", err
	}
	return draft.Run(ctx, "write-tree")
}

// Without returns a tree less some of its files.
func (w *Workspace) Without(ctx context.Context, tree string, paths []string) (string, error) {
	return w.editTree(ctx, tree, paths, nil)
}

// Diff returns the head and tail of the patch between two trees, after a list of its files.
func (w *Workspace) Diff(ctx context.Context, from, to string, limit int) (string, error) {
	if from == to {
		return "", nil
	}
	patch := proc.NewExcerpt(limit)
	err := w.Repo.Stream(ctx, "", patch, "diff-tree", "-r", "--patch", "--stat=120,100,100", "--find-renames", "--no-ext-diff", "--no-textconv", from, to, "--")
	return patch.String(), err
}

// Differ reports whether two trees differ in any path that is not exempt.
func (w *Workspace) Differ(ctx context.Context, a, b string) (bool, error) {
	changes, err := w.Changes(ctx, a, b)
	return slices.ContainsFunc(changes, func(c git.Change) bool { return !w.Exempt(c.Path) }), err
}

// Changes compares two trees. The result must not be modified: an attempt asks for the same
// comparison several times, so the last is remembered.
func (w *Workspace) Changes(ctx context.Context, from, to string) ([]git.Change, error) {
	if from == to {
		return nil, nil
	}
	if pair := [2]string{from, to}; pair != w.comparedTrees {
		changes, err := w.Repo.Changes(ctx, from, to)
		if err != nil {
			return nil, err
		}
		w.comparedTrees, w.comparison = pair, changes
	}
	return w.comparison, nil
}
