package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// ErrMoved means that the branch is no longer where a commit was made for.
var ErrMoved = errors.New("the branch moved")

// BlockedError means that the branch cannot move now without disturbing the user.
type BlockedError struct {
	// Reason can follow "since".
	Reason string
}

func (e *BlockedError) Error() string { return e.Reason }

func blocked(format string, args ...any) error {
	return &BlockedError{Reason: fmt.Sprintf(format, args...)}
}

// Landing is a move of the branch.
type Landing struct {
	From, To git.CommitID
	// Subject is for the reflog.
	Subject string
	// Replaceable, if set, vouches for a file that differs from From only by what gatekeeper wrote there.
	Replaceable func(path string, content []byte) bool
	// Staying are files that To stops tracking, and that are to stay on disk.
	Staying []string
}

// lockPatience is how long another git command, such as the user's commit, is waited for.
const lockPatience = 5 * time.Second

// Land moves the branch, and only from where the landing says. If the branch is checked out, its
// files and index move with it. Otherwise it returns ErrMoved or a BlockedError, and changes nothing.
func (b *Branch) Land(ctx context.Context, l Landing) error {
	for began := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		err := b.tryLanding(ctx, l)
		if err == nil {
			return nil
		}
		tip, tipErr := b.Tip(ctx)
		switch {
		case tipErr != nil:
			return tipErr
		case tip != l.From:
			return ErrMoved
		case !isLockError(err) && !errors.Is(err, errSwitched):
			return err
		case time.Since(began) > lockPatience:
			return blocked("another git command has the repository locked (%s)", text.Line(err.Error(), 300))
		}
	}
}

var errSwitched = errors.New("the checkout has just been switched")

func isLockError(err error) bool {
	failure, ok := errors.AsType[*git.Error](err)
	return ok && (strings.Contains(failure.Stderr, ".lock") || strings.Contains(failure.Stderr, "cannot lock"))
}

// tryLanding holds the ref's lock while the files move, so a commit by the user comes wholly before or wholly after
// it.
func (b *Branch) tryLanding(ctx context.Context, l Landing) error {
	checkout, err := b.checkout(ctx)
	if err != nil {
		return err
	}
	reason := "gatekeeper: " + l.Subject
	if checkout == nil {
		return b.Repo.SwapRef(ctx, b.ref(), l.From, l.To, reason)
	}
	if ops := checkout.Operations(); len(ops) > 0 {
		return blocked("a git %s is in progress in your checkout", ops[0].Command)
	}
	move, err := b.moveIn(ctx, checkout, l.From, l.To)
	if err != nil {
		return err
	}
	unlock, err := move.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := move.repair(ctx); err != nil {
		return err
	}
	// The files go first, under the ref's lock. If the process dies between the two, the step shows
	// as changes to be committed. The other order would show it as undone.
	err = checkout.SwapRefAround(ctx, b.ref(), l.From, l.To, reason, func() error {
		head, err := checkout.Head(ctx)
		if err != nil {
			return err
		}
		if head.Branch != b.Name {
			return errSwitched
		}
		return move.apply(ctx, l)
	})
	if err != nil {
		return errors.Join(err, move.repair(ctx))
	}
	move.finish(ctx)
	return nil
}

// checkout returns the worktree that has the branch checked out, or nil.
func (b *Branch) checkout(ctx context.Context) (*git.Repo, error) {
	head, err := b.Repo.Head(ctx)
	switch {
	case err != nil:
		return nil, err
	case head.Branch == b.Name:
		return b.Repo, nil
	case b.Name == "":
		return nil, ErrMoved
	case b.isBeingRebased():
		return nil, blocked("a git rebase of %s is in progress", b.Name)
	}
	dir, err := b.Repo.CheckoutOf(ctx, b.Name)
	if err != nil || dir == "" {
		return nil, err
	}
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return nil, nil
	}
	other, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	other.Scope = b.Repo.Scope
	return other, nil
}

// isBeingRebased finds a rebase in any worktree. Its HEAD is detached meanwhile, so git does not list it.
func (b *Branch) isBeingRebased() bool {
	linked, _ := os.ReadDir(filepath.Join(b.Repo.CommonDir, "worktrees"))
	gitDirs := []string{b.Repo.CommonDir}
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(b.Repo.CommonDir, "worktrees", entry.Name()))
	}
	for _, dir := range gitDirs {
		for _, kind := range []string{"rebase-merge", "rebase-apply"} {
			name, _ := os.ReadFile(filepath.Join(dir, kind, "head-name"))
			if git.Ref(strings.TrimSpace(string(name))) == b.ref() {
				return true
			}
		}
	}
	return false
}

// Repair takes back the files of a landing that a dead process left half done.
func (b *Branch) Repair(ctx context.Context) error {
	checkouts := []*git.Repo{b.Repo}
	if other, _ := b.checkout(ctx); other != nil && other != b.Repo { // What blocks a landing is no concern here.
		checkouts = append(checkouts, other)
	}
	for _, checkout := range checkouts {
		m := &move{branch: b, checkout: checkout}
		unlock, err := m.lock()
		if err != nil {
			return err
		}
		err = m.repair(ctx)
		unlock()
		// The next landing tries again.
		if err != nil && !isLockError(err) {
			return err
		}
	}
	return nil
}
