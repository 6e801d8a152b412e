package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// Changes is how the files differ from the workspace's tree.
type Changes struct {
	// Tracked paths were modified or deleted, and Added ones are new.
	Tracked, Added []string
	// Exempt are the changed paths that are the user's own business.
	Exempt []string
	// Withheld files are new to git only because an ignore rule was removed, or because they were copied in.
	Withheld []string
	// Oversized are new files that are refused for their size. No snapshot has them.
	Oversized []Oversized
	// Nested repositories and DirtySubmodules hold changes that no commit here can.
	Nested, DirtySubmodules []string
	// Ignored are the files that git ignores, and such folders with a final slash.
	Ignored []string

	// respelled are tracked paths that now have other letter case on a disk that ignores it.
	respelled []string
}

// Oversized is a file that is too large to commit.
type Oversized struct {
	Path string
	Size int64
	// Written is when it was last written.
	Written time.Time
}

// Paths returns the changes that a snapshot would hold.
func (c Changes) Paths() []string { return slices.Concat(c.Tracked, c.Added) }

// Uncommittable says what the files have that no commit can hold, or returns "".
func (c Changes) Uncommittable() string {
	switch {
	case len(c.Nested) > 0:
		return "it left a nested git repository, which cannot be committed and has not been touched: " +
			text.Paths(c.Nested) + "; remove its .git folder, or have git ignore it"
	case len(c.DirtySubmodules) > 0:
		return "it left uncommitted changes inside a submodule, which this repository's commit cannot hold: " +
			text.Paths(c.DirtySubmodules)
	}
	return ""
}

func (c Changes) none() bool {
	return len(c.Tracked)+len(c.Added)+len(c.Exempt)+len(c.Oversized)+len(c.Nested)+len(c.DirtySubmodules) == 0
}

// Assume takes the files to be a view with some changes, as they are after a stop or a crash. It changes none of them.
func (w *Workspace) Assume(ctx context.Context, v View) error {
	w.view, w.tidy = v, false
	if err := w.Git.pointPrivateAt(v.Head.Commit); err != nil {
		return err
	}
	return w.readTree(ctx, "--reset", string(v.Tree))
}

// readTree starts from an empty index if the last one was damaged, as by a power cut.
func (w *Workspace) readTree(ctx context.Context, args ...string) error {
	args = append([]string{"read-tree"}, args...)
	if _, err := w.Repo.Run(ctx, args...); err == nil {
		return nil
	}
	_ = os.Remove(filepath.Join(w.Repo.GitDir, "index"))
	_, err := w.Repo.Run(ctx, args...)
	return err
}

// Look compares the files with the workspace's tree. It follows every change, so it also drops outdated bytecode.
func (w *Workspace) Look(ctx context.Context) (Changes, error) {
	if w.tidy && !w.Git.used.Load() {
		return Changes{Ignored: w.ignored}, nil
	}
	w.Git.used.Store(false)
	w.tidy = false
	status, err := w.Repo.Status(ctx, git.WithIgnored)
	if err != nil {
		return Changes{}, err
	}
	w.dropStaleBytecode(status.Ignored)
	c := Changes{DirtySubmodules: status.DirtySubmodules, Ignored: status.Ignored, Exempt: w.changedOverlay()}
	w.sortFiles(&c, status)
	for _, dir := range status.Nested {
		switch {
		case w.isWithheld(dir+"/") || w.IsExempt(dir):
		case w.isRegisteredSubmodule(ctx, dir):
			c.Added = append(c.Added, dir)
		default:
			c.Nested = append(c.Nested, dir)
		}
	}
	if err := w.findOversized(ctx, &c); err != nil {
		return c, err
	}
	if c.respelled, err = w.respelled(ctx, c.Added); err != nil {
		return c, err
	}
	w.ignored, w.tidy = status.Ignored, c.none()
	return c, nil
}

func (w *Workspace) sortFiles(c *Changes, status git.Status) {
	for _, file := range status.Changed {
		switch _, laid := w.ledger.Laid[file]; {
		case laid:
		case w.IsExempt(file):
			c.Exempt = append(c.Exempt, file)
		default:
			c.Tracked = append(c.Tracked, file)
		}
	}
	for _, file := range status.Untracked {
		switch _, laid := w.ledger.Laid[file]; {
		case laid:
		case w.isWithheld(file):
			c.Withheld = append(c.Withheld, file)
		case w.IsExempt(file):
			c.Exempt = append(c.Exempt, file)
		default:
			c.Added = append(c.Added, file)
		}
	}
}

// IsExempt reports whether a path is the user's own business.
func (w *Workspace) IsExempt(file string) bool { return w.Rules.Exempt != nil && w.Rules.Exempt(file) }

// Withhold keeps files, and folders named with a final slash, out of every snapshot.
func (w *Workspace) Withhold(paths ...string) error {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.ledger.Withheld, paths))))
	if len(all) == len(w.ledger.Withheld) {
		return nil
	}
	w.ledger.Withheld = all
	return w.slot.write(w.ledger)
}

// Withheld returns those paths.
func (w *Workspace) Withheld() []string { return slices.Clone(w.ledger.Withheld) }

func (w *Workspace) isWithheld(file string) bool { return covers(w.ledger.Withheld, file) != "" }

// covers returns the entry of a sorted list that is a file, or a folder that it is in.
func covers(sorted []string, file string) string {
	for name := file; name != "./"; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
		if _, found := slices.BinarySearch(sorted, name); found {
			return name
		}
	}
	return ""
}

// isRegisteredSubmodule tells `git submodule add` from a stray `git init` or `git clone`.
func (w *Workspace) isRegisteredSubmodule(ctx context.Context, dir string) bool {
	declared, _ := w.Repo.Config(ctx, "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`)
	return strings.Contains(declared, "\n"+dir+"\x00")
}

// findOversized moves the files that are refused for their size out of the lists that are snapshotted.
func (w *Workspace) findOversized(ctx context.Context, c *Changes) error {
	if w.Rules.TooLarge == nil {
		return nil
	}
	for _, file := range c.Paths() {
		info, err := os.Lstat(filepath.Join(w.Root, file))
		if err != nil || !info.Mode().IsRegular() || !w.Rules.TooLarge(file, info.Size()) {
			continue
		}
		harmless, err := w.costsGitLittle(ctx, file, info.Size())
		if err != nil {
			return err
		}
		if !harmless {
			isIt := func(other string) bool { return other == file }
			c.Tracked, c.Added = slices.DeleteFunc(c.Tracked, isIt), slices.DeleteFunc(c.Added, isIt)
			c.Oversized = append(c.Oversized, Oversized{file, info.Size(), info.ModTime()})
		}
	}
	return nil
}

// costsGitLittle reports whether a large file is committed already, here or under another name, or
// is stored by LFS.
func (w *Workspace) costsGitLittle(ctx context.Context, file string, size int64) (bool, error) {
	if w.view.Head.Commit != "" {
		committed, err := w.Repo.Resolve(ctx, string(w.view.Head.Commit)+":"+file)
		if err != nil || committed != "" {
			return true, err
		}
	}
	filter, err := w.Repo.Run(ctx, "check-attr", "filter", "--", file)
	if err != nil || strings.HasSuffix(filter, ": lfs") {
		return true, err
	}
	// Hashing takes seconds for each gigabyte, so a very large file must first have the size of a committed one.
	if size > 64<<20 {
		sizes, _ := w.Repo.Run(ctx, "ls-tree", "-r", "--long", string(w.view.Head.Commit)) // With no commit there are none.
		if !strings.Contains(sizes, fmt.Sprintf(" %d\t", size)) {
			return false, nil
		}
	}
	id, err := w.Repo.Run(ctx, "hash-object", "--", file)
	if err != nil {
		return false, err
	}
	known, err := w.Repo.Resolve(ctx, id+"^{blob}")
	return known != "", err
}

// respelled returns the tracked paths that some new ones replace. On a disk that ignores letter case,
// git still finds a renamed file under its old name, and would keep both.
func (w *Workspace) respelled(ctx context.Context, added []string) ([]string, error) {
	if len(added) == 0 || !w.slot.ignoresCase() {
		return nil, nil
	}
	isNew := map[string]bool{}
	for _, file := range added {
		isNew[strings.ToLower(file)] = true
	}
	tracked, err := w.Repo.Files(ctx, "--cached")
	return slices.DeleteFunc(tracked, func(file string) bool { return !isNew[strings.ToLower(file)] }), err
}

func (s slot) ignoresCase() bool {
	_, err := os.Lstat(s.path(strings.ToUpper(ledgerFile)))
	return err == nil
}

// Add makes some of the changes that Look found part of the workspace's tree, and returns that tree.
func (w *Workspace) Add(ctx context.Context, c Changes, paths []string) (git.Tree, error) {
	if len(paths) == 0 {
		return w.view.Tree, nil
	}
	if err := w.Repo.Add(ctx, paths); err != nil {
		return "", err
	}
	if err := w.Repo.Remove(ctx, c.respelled); err != nil {
		return "", err
	}
	if slices.ContainsFunc(paths, func(file string) bool { return path.Base(file) == ".gitignore" }) {
		if err := w.honourUntracking(ctx); err != nil {
			return "", err
		}
	}
	tree, err := w.Repo.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	c.Tracked, c.Added = leaveOut(c.Tracked, paths), leaveOut(c.Added, paths)
	w.view.Tree, w.tidy = tree, c.none()
	return tree, nil
}

func leaveOut(all, unwanted []string) []string {
	sorted := slices.Sorted(slices.Values(unwanted))
	return slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		_, found := slices.BinarySearch(sorted, file)
		return found
	})
}

// Snapshot returns the tree that a commit of the files would have.
func (w *Workspace) Snapshot(ctx context.Context) (git.Tree, Changes, error) {
	changes, err := w.Look(ctx)
	if err != nil {
		return "", changes, err
	}
	tree, err := w.Add(ctx, changes, changes.Paths())
	return tree, changes, err
}

// TreeWith returns the workspace's tree with some paths as they are on disk, and leaves its own as it is.
func (w *Workspace) TreeWith(ctx context.Context, paths []string) (git.Tree, error) {
	if len(paths) == 0 {
		return w.view.Tree, nil
	}
	return w.Repo.Draft(ctx, w.view.Tree, func(index *git.Repo) error { return index.Add(ctx, paths) })
}

// honourUntracking drops the files that were both newly ignored and removed from git's index,
// which is how one stops tracking a file and keeps it.
func (w *Workspace) honourUntracking(ctx context.Context) error {
	ignored, err := w.Repo.Files(ctx, "--cached", "--ignored")
	if err != nil || len(ignored) == 0 {
		return err
	}
	stillTracked, err := w.Git.Repo.Files(ctx, "--cached", "--ignored")
	if err != nil {
		return nil //nolint:nilerr // An index that cannot be read has untracked nothing.
	}
	return w.Repo.Remove(ctx, slices.DeleteFunc(leaveOut(ignored, stillTracked), w.IsExempt))
}

// TooBulkyToKeep reports whether files, such as a build folder that git does not ignore, are better
// left where they are than copied into the user's repository after every run of the gates.
func (w *Workspace) TooBulkyToKeep(files []string) bool {
	const maxFiles, maxBytes = 2000, 64 << 20
	if len(files) > maxFiles {
		return true
	}
	var total int64
	for _, file := range files {
		if info, err := os.Lstat(filepath.Join(w.Root, file)); err == nil {
			total += info.Size()
		}
	}
	return total > maxBytes
}
