package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gatekeeper/internal/text"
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

// Restore makes the work tree hold tree again, as Discard does, but for the paths that spare selects.
// New exempt files, ignored files, submodules and nested repositories always stay.
func (w *Workspace) Restore(ctx context.Context, tree string, spare func(path string) bool, keepAs string, parents ...string) (kept string, err error) {
	// Restoring an ignore file can bring more files to light, so go round until nothing changes.
	var previous []string
	for range 10 {
		changes, err := w.Compare(ctx, tree)
		if err != nil {
			return kept, err
		}
		paths := slices.DeleteFunc(append(changes.Paths(), changes.ExemptTracked...), spare)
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
// holds. It refuses if that would overwrite anything else.
func (w *Workspace) SwitchFiles(ctx context.Context, from, to string) error {
	if obstacles, err := w.Obstacles(ctx, from, to); err != nil {
		return err
	} else if len(obstacles) > 0 {
		return fmt.Errorf("these files, which no commit holds, are in the way: %s; move them elsewhere", text.Paths(obstacles))
	}
	draft, err := w.draftIndex(ctx, from)
	if err != nil {
		return err
	}
	_, _ = draft.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh") // read-tree reports what matters.
	_, err = draft.Run(ctx, "read-tree", "-m", "-u", from, to)
	return err
}

// Obstacles returns the files on disk, outside one tree, that stand where another has files of its
// own. git would overwrite the ignored ones among them without a word.
func (w *Workspace) Obstacles(ctx context.Context, from, to string) ([]string, error) {
	changes, err := w.Changes(ctx, from, to)
	leaving := map[string]bool{}
	for _, c := range changes {
		leaving[c.Path] = c.From.Exists()
	}
	var obstacles []string
	checkout := os.DirFS(w.Repo.Root)
	for _, c := range changes {
		if c.From.Exists() || c.To.IsSubmodule() {
			continue
		}
		for name := c.Path; name != "."; name = filepath.Dir(name) {
			info, err := fs.Lstat(checkout, name)
			if err == nil && !info.IsDir() && !leaving[name] && w.holdsEntry(name) {
				obstacles = append(obstacles, name)
			} else if err == nil && info.IsDir() && name == c.Path {
				_ = fs.WalkDir(checkout, name, func(inner string, entry fs.DirEntry, _ error) error {
					if entry != nil && !entry.IsDir() && !leaving[inner] {
						obstacles = append(obstacles, inner)
					}
					return nil
				})
			}
		}
	}
	return slices.Compact(obstacles), err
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
