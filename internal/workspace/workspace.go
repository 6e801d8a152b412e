// Package workspace is a run's hold on a checkout: the lock, snapshots, commits, restores,
// worktrees and merges. It overwrites nothing that its caller has not first kept under a ref.
//
// It reads the work tree through an index of its own, so that nothing an agent or a user stages,
// force-adds or marks as unchanged can alter what is snapshotted.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/git"
)

// Workspace is a checkout whose lock the caller holds.
type Workspace struct {
	Repo *git.Repo
	// Exempt reports the paths whose uncommitted changes belong to the user: they neither dirty
	// the tree nor enter a step's commit.
	Exempt func(path string) bool

	// ignored holds files, and folders with a final slash, that are never snapshotted.
	ignored map[string]bool
	// index mirrors indexTree, and keeps git's record of which files it need not read again.
	index     *git.Repo
	indexTree string
	// draftTree is what the draft index holds, if it can take that one's place.
	draftTree string
	staging   staging
	// signed is nil until the first commit.
	signed *bool
	// trees caches the tree of each commit.
	trees         map[string]string
	comparedTrees [2]string
	comparison    []git.Change
}

// Open prepares a locked checkout.
func Open(repo *git.Repo, exempt func(string) bool) (*Workspace, error) {
	w := Inspect(repo, exempt)
	w.index = repo.WithIndex(w.scratch("index"))
	return w, copyIndex(filepath.Join(repo.GitDir, "index"), w.scratch("index"))
}

// Inspect returns a workspace for a checkout that is not locked. It can only compare trees.
func Inspect(repo *git.Repo, exempt func(string) bool) *Workspace {
	return &Workspace{Repo: repo, Exempt: exempt, ignored: map[string]bool{}, trees: map[string]string{}}
}

// ProtectIgnored keeps the files that git ignores now, and that have changed since a given time,
// out of every snapshot, even if the ignore rules change later.
func (w *Workspace) ProtectIgnored(ctx context.Context, since time.Time) error {
	ignored, err := w.index.Ignored(ctx)
	for _, p := range ignored {
		if since.IsZero() || w.ChangedAt(p).After(since) {
			w.Ignore(p)
		}
	}
	return err
}

// ChangedAt returns when a file was last written, moved or copied in, or zero if it does not exist.
// Unlike its modification time, no program can set this back.
func ChangedAt(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}

// ChangedAt is the function of that name, for a file of the checkout.
func (w *Workspace) ChangedAt(file string) time.Time {
	return ChangedAt(filepath.Join(w.Repo.Root, file))
}

// Ignore keeps files, and folders named with a final slash, out of every snapshot.
func (w *Workspace) Ignore(paths ...string) {
	for _, p := range paths {
		w.ignored[p] = true
	}
}

// Ignored returns what ProtectIgnored and Ignore have set aside.
func (w *Workspace) Ignored() []string { return slices.Sorted(maps.Keys(w.ignored)) }

func (w *Workspace) isIgnored(file string) bool {
	for dir := file; dir != "."; dir = path.Dir(dir) {
		if w.ignored[dir+"/"] {
			return true
		}
	}
	return w.ignored[file]
}

func (w *Workspace) scratch(name string) string { return filepath.Join(scratchDir(w.Repo), name) }

// copyIndex keeps the file's time, by which git tells whether an entry's own time can be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	}
	var data []byte
	if err == nil {
		data, err = os.ReadFile(from)
	}
	if err == nil {
		err = errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
	}
	if err != nil {
		return fmt.Errorf("copy git's index: %w", err)
	}
	return nil
}

// Tree returns a commit's tree; that of no commit is the empty one.
func (w *Workspace) Tree(ctx context.Context, commit string) (string, error) {
	if tree, known := w.trees[commit]; known {
		return tree, nil
	}
	tree, err := w.Repo.Tree(ctx, commit)
	if err == nil {
		w.trees[commit] = tree
	}
	return tree, err
}

func (w *Workspace) loadIndex(ctx context.Context, tree string) error {
	if w.indexTree == tree {
		return nil
	}
	drafted := w.draftTree == tree && os.Rename(w.scratch("draft"), w.scratch("index")) == nil
	w.indexTree, w.draftTree = "", ""
	if !drafted {
		if _, err := w.index.Run(ctx, "read-tree", "--reset", tree); err != nil {
			return err
		}
	}
	w.indexTree = tree
	return nil
}

// draftIndex returns a disposable index that holds tree.
func (w *Workspace) draftIndex(ctx context.Context, tree string) (*git.Repo, error) {
	w.draftTree = ""
	if err := copyIndex(w.scratch("index"), w.scratch("draft")); err != nil {
		return nil, err
	}
	draft := w.Repo.WithIndex(w.scratch("draft"))
	if tree == w.indexTree {
		return draft, nil
	}
	_, err := draft.Run(ctx, "read-tree", "--reset", tree)
	return draft, err
}

// Files lists the checkout's files that git does not ignore.
func Files(ctx context.Context, repo *git.Repo) ([]string, error) {
	return repo.Files(ctx, "--cached", "--others")
}

// ClearLocks removes the git locks that a process of ours left when it was killed.
func (w *Workspace) ClearLocks(since time.Time) []string {
	// Neither agents nor gates write among the kept refs, and those grow with every step.
	return clearGitLocks(w.Repo, since, time.Now(), filepath.Join(w.Repo.CommonDir, RefPrefix))
}
