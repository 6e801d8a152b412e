package branch

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// RefPrefix holds everything that gatekeeper keeps, in a folder for each run.
const RefPrefix = "refs/gatekeeper/"

// SplitKept returns the run that a kept ref is of, and the rest of its name.
func SplitKept(ref git.Ref) (runID, name string) {
	runID, name, _ = strings.Cut(strings.TrimPrefix(string(ref), RefPrefix), "/")
	return runID, name
}

// Keep makes a tree that the repository has, and some commits, reachable from a new ref. The ref's
// name gets a number if it was taken: nothing kept is ever replaced.
func (b *Branch) Keep(ctx context.Context, name string, tree git.Tree, parents ...git.CommitID) (git.Ref, error) {
	masked, err := b.screened(ctx, tree, parents)
	if err != nil {
		return "", err
	}
	if masked == tree {
		return b.KeepWith(ctx, name, snapshotMessage(name), tree, parents...)
	}
	whole, err := ownCommit(ctx, b.Repo, tree, snapshotMessage(name), parents...)
	if err != nil {
		return "", err
	}
	return b.keepMasked(ctx, name, whole, masked, parents...)
}

func snapshotMessage(name string) string { return "gatekeeper snapshot " + name + "\n" }

// KeepWith is Keep for a tree that has no secret, with a message for the snapshot's commit.
func (b *Branch) KeepWith(
	ctx context.Context, name, message string, tree git.Tree, parents ...git.CommitID,
) (git.Ref, error) {
	commit, err := ownCommit(ctx, b.Repo, tree, message, parents...)
	if err != nil {
		return "", err
	}
	return b.KeepCommit(ctx, name, commit)
}

// KeepCommit makes a commit reachable from a new ref, as Keep does.
func (b *Branch) KeepCommit(ctx context.Context, name string, commit git.CommitID) (git.Ref, error) {
	return b.underFreeName(ctx, name, commit, func(ref git.Ref) error {
		return b.Repo.SwapRef(ctx, ref, "", commit, "gatekeeper: keep")
	})
}

// underFreeName has create make a ref to a commit, and tries the next name for as long as one is taken.
func (b *Branch) underFreeName(
	ctx context.Context, name string, commit git.CommitID, create func(git.Ref) error,
) (git.Ref, error) {
	ref := git.Ref(RefPrefix + name)
	for n := 2; ; n++ {
		err := create(ref)
		if err == nil {
			return ref, nil
		}
		taken, _ := b.Repo.Tip(ctx, ref)
		switch {
		case taken == commit:
			return ref, nil
		case taken == "" && !b.isLocked(ref):
			return "", err
		}
		ref = git.Ref(RefPrefix + name + "." + strconv.Itoa(n))
	}
}

// Snapshot returns a tree that is base with those of a checkout's uncommitted changes that are
// selected. It changes neither the checkout's files nor its index.
func (b *Branch) Snapshot(
	ctx context.Context, checkout *git.Repo, base git.Tree, selected func(path string) bool,
) (git.Tree, error) {
	status, err := checkout.Status(ctx)
	if err != nil {
		return "", err
	}
	paths := slices.Concat(status.Changed, status.Staged, status.Untracked)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !selected(path) })
	if len(paths) == 0 {
		return base, nil
	}
	return checkout.Draft(ctx, base, func(index *git.Repo) error { return index.Add(ctx, paths) })
}

// isLocked reports whether a killed git has left its lock on a ref.
func (b *Branch) isLocked(ref git.Ref) bool {
	_, err := os.Lstat(filepath.Join(b.Repo.CommonDir, string(ref)+".lock"))
	return err == nil
}

// Forget removes some kept refs, each only if it is still where it was seen.
func (b *Branch) Forget(ctx context.Context, refs []git.NamedCommit) error {
	if len(refs) == 0 {
		return nil
	}
	var commands strings.Builder
	for _, r := range refs {
		fmt.Fprintf(&commands, "delete %s %s\n", r.Ref, r.Commit)
	}
	_, err := b.Repo.Feed(ctx, commands.String(), "update-ref", "--no-deref", "--stdin")
	return err
}

// Receive copies a tree from a workspace's repository, with what git keeps outside it: large files,
// and the commits of submodules. The user's repository has all of base already.
func (b *Branch) Receive(ctx context.Context, from *git.Repo, base, tree git.Tree) error {
	difference, err := b.trees.Compare(ctx, from, base, tree)
	if err != nil || base == tree {
		return err
	}
	if err := git.CopyObjects(ctx, from, b.Repo, difference.Objects); err != nil {
		return err
	}
	if err := b.receiveLargeFiles(ctx, from); err != nil {
		return fmt.Errorf("copy the workspace's LFS files: %w", err)
	}
	for _, c := range difference.Changes {
		if !c.To.IsSubmodule() {
			continue
		}
		if err := b.receiveSubmodule(ctx, filepath.Join(from.Root, c.Path), c); err != nil {
			return fmt.Errorf("keep the commit of the submodule %s: %w", c.Path, err)
		}
	}
	return nil
}

// ReceiveCommits copies commits from a workspace's repository.
func (b *Branch) ReceiveCommits(ctx context.Context, from *git.Repo, base git.CommitID, commits []git.CommitID) error {
	var revisions []string
	for _, commit := range commits {
		revisions = append(revisions, string(commit))
	}
	if base != "" {
		revisions = append(revisions, "^"+string(base))
	}
	return git.CopyReachable(ctx, from, b.Repo, revisions)
}

// receiveLargeFiles copies the objects that git-lfs has stored in a workspace.
func (b *Branch) receiveLargeFiles(ctx context.Context, from *git.Repo) error {
	source := filepath.Join(from.GitDir, "lfs", "objects")
	if _, err := os.Stat(source); os.IsNotExist(err) {
		return nil
	}
	storage, err := b.Repo.Config(ctx, "--default=lfs", "lfs.storage")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(b.Repo.CommonDir, storage)
	}
	return fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(storage, "objects", name)
		if _, statErr := os.Lstat(target); err != nil || entry.IsDir() || statErr == nil {
			return err
		}
		file, err := os.Open(filepath.Join(source, name))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		return writeDurably(target, file, 0o644)
	})
}

// receiveSubmodule puts a submodule's commit under a ref in the user's own copy of that submodule.
// If they have none, it goes to a repository in gatekeeper's part of the git folder.
func (b *Branch) receiveSubmodule(ctx context.Context, source string, c git.Change) error {
	if _, err := os.Lstat(filepath.Join(source, ".git")); err != nil {
		return nil //nolint:nilerr // Only a commit of a submodule that is checked out can be the workspace's own.
	}
	target := b.submodule(c.Path)
	if target == nil {
		dir := filepath.Join(b.Repo.CommonDir, "gatekeeper", "modules", c.Path+".git")
		if _, err := b.Repo.Run(ctx, "init", "--quiet", "--bare", "--template=", dir); err != nil {
			return err
		}
		target = (&git.Repo{Root: dir, GitDir: dir, CommonDir: dir, Scope: b.Repo.Scope}).Bare()
	}
	_, err := target.Run(ctx, "-c", "protocol.file.allow=always", "-c", "protocol.version=2", "fetch", "--quiet",
		"--no-tags",
		"--no-auto-gc", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow", "--", source,
		c.To.ID+":"+RefPrefix+c.To.ID)
	return err
}

// submodule returns the user's checkout of a submodule, or nil if they have none.
func (b *Branch) submodule(path string) *git.Repo {
	dir := filepath.Join(b.Repo.Root, path)
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil
	}
	return &git.Repo{Root: dir, Scope: b.Repo.Scope}
}

// writeDurably replaces a file so that a power cut leaves either the old content or the new.
func writeDurably(path string, content io.Reader, mode fs.FileMode) error {
	if err := text.Replace(path, content, mode); err != nil {
		return fmt.Errorf("write to the git folder: %w", err)
	}
	return nil
}
