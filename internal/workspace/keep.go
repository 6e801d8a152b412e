package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// RefPrefix holds everything that gatekeeper keeps, in a folder for each run.
const RefPrefix = "refs/gatekeeper/"

// Keep makes a tree, and the given commits, reachable from a new ref. It returns the ref, whose
// name gets a number if it was taken: nothing kept is ever replaced.
func (w *Workspace) Keep(ctx context.Context, name, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "gatekeeper snapshot " + name}
	for i, parent := range parents {
		if parent != "" && !slices.Contains(parents[:i], parent) {
			args = append(args, "-p", parent)
		}
	}
	commit, err := w.Repo.WithIdentity("gatekeeper", "gatekeeper@localhost").Run(ctx, append(args, tree)...)
	if err != nil {
		return "", err
	}
	return w.KeepCommit(ctx, name, commit)
}

// KeepCommit makes a commit reachable from a new ref, as Keep does.
func (w *Workspace) KeepCommit(ctx context.Context, name, commit string) (string, error) {
	ref := RefPrefix + name
	for n := 2; ; n++ {
		err := w.Repo.SwapRef(ctx, ref, "", commit, "gatekeeper: keep")
		if err == nil {
			return ref, nil
		}
		taken, _ := w.Repo.Resolve(ctx, ref)
		if taken == "" {
			return "", err
		}
		if taken == commit {
			return ref, nil
		}
		ref = RefPrefix + name + "." + strconv.Itoa(n)
	}
}

// Discard returns some paths to how a tree has them, and returns the ref under which it kept what
// they held, or "" if none differed.
func (w *Workspace) Discard(ctx context.Context, tree string, paths []string, keepAs string, parents ...string) (string, error) {
	current, err := w.WriteTree(ctx, tree, paths)
	if err != nil || current == tree {
		return "", err
	}
	ref, err := w.Keep(ctx, keepAs, current, parents...)
	if err != nil {
		return "", err
	}
	return ref, w.SwitchFiles(ctx, current, tree)
}

// Restore makes the work tree hold tree again, as Discard does. The tree's exempt files are restored
// only if withExempt is set; ignored files, submodules and nested repositories never are.
func (w *Workspace) Restore(ctx context.Context, tree string, withExempt bool, keepAs string, parents ...string) (kept string, err error) {
	// Restoring an ignore file can bring more files to light, so go round until nothing changes.
	var previous []string
	for range 10 {
		changes, err := w.Compare(ctx, tree)
		if err != nil {
			return kept, err
		}
		paths := changes.Paths()
		if withExempt {
			paths = append(paths, changes.ExemptTracked...)
		}
		if slices.Equal(paths, previous) || len(paths) == 0 {
			break
		}
		ref, err := w.Discard(ctx, tree, paths, keepAs, parents...)
		if kept, previous = cmp.Or(kept, ref), paths; err != nil {
			return kept, err
		}
	}
	return kept, nil
}

// SwitchFiles changes the files that differ between two trees, the first of which the work tree
// holds. git refuses if that would overwrite anything else.
func (w *Workspace) SwitchFiles(ctx context.Context, from, to string) error {
	draft, err := w.draftIndex(ctx, from)
	if err != nil {
		return err
	}
	_, _ = draft.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh") // read-tree reports what matters.
	_, err = draft.Run(ctx, "read-tree", "-m", "-u", from, to)
	return err
}

// TooBulkyToKeep reports whether files, such as a build folder that git does not ignore, are better
// left where they are than copied into the repository after every gate run.
func (w *Workspace) TooBulkyToKeep(files []string) bool {
	const maxFiles, maxBytes = 2000, 64 << 20
	if len(files) > maxFiles {
		return true
	}
	var total int64
	for _, file := range files {
		if info, err := os.Lstat(filepath.Join(w.Repo.Root, file)); err == nil {
			total += info.Size()
		}
	}
	return total > maxBytes
}
