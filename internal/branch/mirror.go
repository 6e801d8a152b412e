package branch

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gatekeeper/internal/git"
)

// Mirror is a worker's bare copy of a remote. Checkouts are cloned from it, so that only what is new
// crosses the network, and it takes in their snapshots when they are removed.
type Mirror struct{ Dir, URL string }

func (m Mirror) open(ctx context.Context) (repo *git.Repo, unlock func(), err error) {
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return nil, nil, err
	}
	turn := flock.New(m.Dir + ".lock")
	if _, err := turn.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, nil, err
	}
	unlock = func() { _ = turn.Unlock() }
	// With the turn, any of git's own locks is one that a killed process left.
	_ = filepath.WalkDir(m.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Name() == "objects" {
			return fs.SkipDir
		} else if strings.HasSuffix(path, ".lock") {
			_ = os.Remove(path)
		}
		return nil
	})
	repo = &git.Repo{Root: m.Dir, GitDir: m.Dir, CommonDir: m.Dir}
	if _, err := repo.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		unlock()
		return nil, nil, err
	}
	return repo.Bare(), unlock, nil
}

// Start says which commit a checkout begins at: the remote's tip of Branch if there is one, or else
// Commit if the remote has that, or else the tip of Base.
type Start struct {
	Branch string
	Commit git.CommitID
	Base   string
}

// Clone makes a checkout in dir, and returns it with the name of its base, which by default is the
// remote's own default branch.
func (m Mirror) Clone(ctx context.Context, dir, cloneID string, start Start) (checkout *git.Repo, base string, err error) {
	mirror, unlock, err := m.open(ctx)
	if err != nil {
		return nil, "", err
	}
	defer unlock()
	if _, err := mirror.Run(ctx, "fetch", "--quiet", "--prune", "--no-auto-gc", "--", m.URL, "+refs/heads/*:refs/heads/*"); err != nil {
		return nil, "", RemoteError{err}
	}
	if base = start.Base; base == "" {
		if base, err = m.defaultBranch(ctx, mirror); err != nil {
			return nil, "", err
		}
	}
	commit, err := firstCommit(ctx, mirror, string(git.BranchRef(start.Branch)), string(start.Commit), string(git.BranchRef(base)))
	if err != nil {
		return nil, "", err
	}
	if commit == "" {
		return nil, "", fmt.Errorf("%s has no branch %s; push one, or name another with --base", m.URL, base)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, "", err
	}
	if _, err := (&git.Repo{Root: filepath.Dir(dir)}).Run(ctx, "clone", "--quiet", "--no-checkout", "--origin", "origin", "--config", "core.logAllRefUpdates=true", "--", m.Dir, dir); err != nil {
		return nil, "", err
	}
	if checkout, err = git.Open(ctx, dir); err != nil {
		return nil, "", err
	}
	// The URL goes first, since large files may be fetched from it as they are checked out.
	for _, args := range [][]string{{"config", "remote.origin.url", m.URL}, {"checkout", "--quiet", "--no-track", "-B", start.Branch, commit}} {
		if _, err := checkout.Run(ctx, args...); err != nil {
			return nil, "", err
		}
	}
	return checkout, base, writeDurably(cloneFile(checkout), strings.NewReader(cloneID), 0o600)
}

// firstCommit returns the first of some revisions that names a commit, or "".
func firstCommit(ctx context.Context, repo *git.Repo, revisions ...string) (string, error) {
	for _, revision := range revisions {
		if commit, err := repo.Resolve(ctx, revision+"^{commit}"); err != nil || commit != "" {
			return commit, err
		}
	}
	return "", nil
}

func (m Mirror) defaultBranch(ctx context.Context, mirror *git.Repo) (string, error) {
	out, err := mirror.Run(ctx, "ls-remote", "--symref", "--", m.URL, "HEAD")
	if err != nil {
		return "", RemoteError{err}
	}
	if target, found := strings.CutPrefix(out, "ref: refs/heads/"); found {
		branch, _, _ := strings.Cut(target, "\t")
		return branch, nil
	}
	// A bare repository's HEAD often names a branch that nobody pushed.
	branches, err := mirror.Refs(ctx, "refs/heads/main", "refs/heads/master")
	if err != nil || len(branches) != 1 {
		return "", cmp.Or(err, fmt.Errorf("%s has no default branch; push one, or name a branch with --base", m.URL))
	}
	return strings.TrimPrefix(string(branches[0].Ref), "refs/heads/"), nil
}

// Retire removes a checkout. Its snapshots, and any files or commits that the remote does not have,
// are first kept in the mirror, below RefPrefix and the name of the checkout's folder.
func (m Mirror) Retire(ctx context.Context, checkout *git.Repo) error {
	lock, err := CheckoutLane(checkout).Acquire(ctx, "", "")
	if err != nil {
		return err
	}
	err = keepUnpushed(ctx, checkout)
	lock.Release()
	if err != nil {
		return err
	}
	mirror, unlock, err := m.open(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	kept := "+" + RefPrefix + "*:" + RefPrefix + filepath.Base(checkout.Root) + "/*"
	if _, err := mirror.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--", checkout.Root, kept); err != nil {
		return err
	}
	// Within the turn, since a clone cannot be made from objects that are being packed. A failure only costs space.
	_, _ = mirror.Run(ctx, "-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
	// Its name goes first: half a checkout would look like work that is still to be kept.
	if err := os.Remove(cloneFile(checkout)); err != nil {
		return err
	}
	return os.RemoveAll(checkout.Root)
}

// IsWholeClone reports whether Clone finished making a folder, and Retire has not begun to remove it.
func IsWholeClone(dir string) bool {
	_, err := os.Stat(cloneFile(&git.Repo{CommonDir: filepath.Join(dir, ".git")}))
	return err == nil
}

func keepUnpushed(ctx context.Context, checkout *git.Repo) error {
	head, err := checkout.Head(ctx)
	if err != nil {
		return err
	}
	b := Open(checkout, head.Branch, new(git.Trees))
	base, err := b.Tree(ctx, head.Commit)
	if err != nil {
		return err
	}
	tree, err := b.Snapshot(ctx, checkout, base, func(string) bool { return true })
	if err != nil {
		return err
	}
	pushed, err := b.Pushed(ctx)
	if err != nil || tree == base && pushed == head.Commit {
		return err
	}
	_, err = b.Keep(ctx, "left", tree, head.Commit)
	return err
}
