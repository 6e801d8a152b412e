package workspace

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
)

// Owner is the process that holds a checkout.
type Owner struct {
	RunID string    `json:"run"`
	Plan  string    `json:"plan"`
	PID   int       `json:"pid"`
	Scope string    `json:"scope"`
	Since time.Time `json:"since"`
}

// BusyError means that a live process holds the checkout.
type BusyError struct {
	Owner Owner
}

func (e *BusyError) Error() string {
	if e.Owner.RunID == "" {
		return "another gatekeeper command is working in this checkout; try again when it has finished"
	}
	return fmt.Sprintf("run %s of %s is already running in this checkout (process %d); wait for it, stop it with `gatekeeper pause`, or run another plan beside it with --worktree",
		e.Owner.RunID, e.Owner.Plan, e.Owner.PID)
}

// Crash is what had to be cleared up after an owner that died.
type Crash struct {
	// Survivors counts its processes that were still running.
	Survivors int
	// Locks are the git lock files that it had left.
	Locks []string
}

// Lock is the sole right to write to a checkout. It lives in the git folder, so it holds across
// different GATEKEEPER_HOMEs, and the kernel releases it when its process dies.
type Lock struct {
	Crash Crash

	dir      string
	file     *flock.Flock
	owner    Owner
	endScope func()
}

func stateDir(repo *git.Repo) string { return filepath.Join(repo.GitDir, "gatekeeper") }

// scratchDir holds files that mean nothing once their owner is gone.
func scratchDir(repo *git.Repo) string { return filepath.Join(stateDir(repo), "scratch") }

func (l *Lock) ownerFile() string { return filepath.Join(l.dir, "owner.json") }

func (l *Lock) pulseFile(scope string) string {
	return filepath.Join(l.dir, "scratch", "pulse-"+filepath.Base(scope))
}

func (l *Lock) readOwner() (owner Owner, found bool) {
	data, err := os.ReadFile(l.ownerFile())
	return owner, err == nil && json.Unmarshal(data, &owner) == nil
}

func lockOf(repo *git.Repo) *Lock {
	return &Lock{dir: stateDir(repo), file: flock.New(filepath.Join(stateDir(repo), "lock"))}
}

func cloneFile(repo *git.Repo) string { return filepath.Join(repo.CommonDir, "gatekeeper", "clone") }

// CloneID returns a name that no other clone of the repository has, even one at the same path.
// Until create has been set once, it is a name that no run has.
func CloneID(repo *git.Repo, create bool) (string, error) {
	file := cloneFile(repo)
	if create {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return "", fmt.Errorf("write to the git folder: %w", err)
		}
		turn := flock.New(file + "-turn")
		if err := turn.Lock(); err != nil {
			return "", fmt.Errorf("write to the git folder: %w", err)
		}
		defer func() { _ = turn.Unlock() }()
	}
	if id, err := os.ReadFile(file); err == nil && len(id) > 0 {
		return string(id), nil
	}
	id := rand.Text()
	if !create {
		return id, nil
	}
	return id, writeDurably(file, []byte(id))
}

// Holder returns the live owner of a checkout, if it has one.
func Holder(repo *git.Repo) (owner Owner, held bool) {
	l := lockOf(repo)
	if free, err := l.file.TryRLock(); free || err != nil {
		_ = l.file.Close()
		return Owner{}, false
	}
	owner, _ = l.readOwner()
	return owner, true
}

// Acquire takes a checkout, first ending whatever a dead owner left running in it. It ties
// repo's processes to a new scope, which Release ends.
func Acquire(ctx context.Context, repo *git.Repo, runID, plan string) (*Lock, error) {
	l := lockOf(repo)
	if err := os.MkdirAll(l.dir, 0o755); err != nil {
		return nil, fmt.Errorf("lock the checkout: %w", err)
	}
	// Long enough to outlast a look by Holder, and no longer.
	patience, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	if _, err := l.file.TryLockContext(patience, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		owner, _ := l.readOwner()
		return nil, &BusyError{Owner: owner}
	} else if err != nil {
		return nil, fmt.Errorf("lock the checkout: %w", err)
	}
	if dead, found := l.readOwner(); found {
		l.bury(repo, dead)
	}
	if err := os.RemoveAll(scratchDir(repo)); err == nil {
		_ = os.Mkdir(scratchDir(repo), 0o755) // A failure shows at the first write.
	}

	repo.Scope = proc.NewScope()
	l.owner = Owner{RunID: runID, Plan: plan, PID: os.Getpid(), Scope: repo.Scope.ID(), Since: time.Now()}
	var err error
	if l.endScope, err = repo.Scope.Guard(l.pulseFile(l.owner.Scope)); err != nil {
		return nil, errors.Join(err, l.file.Unlock())
	}
	owner, _ := json.Marshal(l.owner)
	if err := writeDurably(l.ownerFile(), owner); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

func (l *Lock) bury(repo *git.Repo, dead Owner) {
	var death time.Time
	death, l.Crash.Survivors = proc.Bury(dead.Scope, l.pulseFile(dead.Scope))
	l.Crash.Locks = clearGitLocks(repo, dead.Since, death, "")
	// The run may be recovered much later, or die again meanwhile; it is the first death that counts.
	if dead.RunID != "" && l.Death(dead.RunID).IsZero() {
		_ = writeDurably(l.deathFile(dead.RunID), []byte(death.Format(time.RFC3339Nano))) // Without it, recovery assumes less.
	}
}

func (l *Lock) deathFile(runID string) string {
	return filepath.Join(l.dir, "died-"+filepath.Base(runID))
}

// Death returns the latest time at which a crashed run had a process alive, or zero if unknown.
func (l *Lock) Death(runID string) time.Time {
	stamp, _ := os.ReadFile(l.deathFile(runID))
	death, _ := time.Parse(time.RFC3339Nano, string(stamp))
	return death
}

// Recovered forgets a run's Death.
func (l *Lock) Recovered(runID string) { _ = os.Remove(l.deathFile(runID)) }

// writeDurably replaces a file so that a power cut leaves either the old text or the new.
func writeDurably(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err == nil {
		_, err = file.Write(data)
		if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
			return os.Rename(file.Name(), path)
		}
		_ = os.Remove(file.Name())
	}
	return fmt.Errorf("write to the git folder: %w", err)
}

// Release ends the owner's processes and frees the checkout.
func (l *Lock) Release() {
	l.endScope()
	_ = os.Remove(l.ownerFile())
	_ = os.RemoveAll(filepath.Dir(l.pulseFile(l.owner.Scope)))
	_ = l.file.Unlock()
}

// clearGitLocks removes the lock files that were made while a dead owner held the checkout,
// provided that no git process is alive to be using them. It stays out of the folder skip.
func clearGitLocks(repo *git.Repo, since, death time.Time, skip string) []string {
	// File times come from a coarser clock than time.Now.
	since = since.Add(-10 * time.Millisecond)
	var stale []string
	consider := func(path string, entry fs.DirEntry, err error) error {
		if path == skip {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".lock") {
			return nil //nolint:nilerr // What cannot be read is not provably stale.
		}
		if info, err := entry.Info(); err == nil && !info.ModTime().Before(since) && !info.ModTime().After(death) {
			stale = append(stale, path)
		}
		return nil
	}
	for _, dir := range slices.Compact([]string{repo.GitDir, repo.CommonDir}) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			// The shared folder also holds the main checkout's own index and HEAD.
			if dir == repo.GitDir || entry.Name() == "packed-refs.lock" {
				_ = consider(filepath.Join(dir, entry.Name()), entry, nil)
			}
		}
	}
	_ = filepath.WalkDir(filepath.Join(repo.CommonDir, "refs"), consider)
	if len(stale) == 0 || gitStaysBusy(repo) {
		return nil
	}
	return slices.DeleteFunc(stale, func(path string) bool { return os.Remove(path) != nil })
}

// gitStaysBusy gives a passing git command, such as a shell prompt's, a moment to finish.
func gitStaysBusy(repo *git.Repo) bool {
	for range 40 {
		if !proc.GitRunningIn(repo.Root) {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}
