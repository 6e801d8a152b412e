package branch

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
)

// Owner is the process that holds a lock.
type Owner struct {
	RunID string    `json:"run"`
	Plan  string    `json:"plan"`
	PID   int       `json:"pid"`
	Scope string    `json:"scope"`
	Since time.Time `json:"since"`
}

// BusyError means that a live process holds the lock.
type BusyError struct {
	Owner Owner
}

func (e *BusyError) Error() string {
	if e.Owner.RunID == "" {
		return "another gatekeeper command is working in this checkout; try again when it has finished"
	}
	return fmt.Sprintf("run %s of %s is already running in this checkout (process %d); wait for it, "+
		"stop it with `gatekeeper pause`, or run another plan beside it with --worktree", e.Owner.RunID, e.Owner.Plan, e.Owner.PID)
}

// Lane is what one run at a time may write to: a checkout, or a branch that a run has to itself. Its
// lock lives in the git folder, so it holds across different stores, and the kernel releases it when
// its process dies.
type Lane struct {
	repo *git.Repo
	dir  string
}

func stateDir(repo *git.Repo) string { return filepath.Join(repo.GitDir, "gatekeeper") }

// CheckoutLane returns the lane of a checkout.
func CheckoutLane(repo *git.Repo) Lane { return Lane{repo, stateDir(repo)} }

// OwnLane returns the lane of a branch that is in no checkout.
func OwnLane(repo *git.Repo, branch string) Lane {
	sum := sha256.Sum256([]byte(branch))
	return Lane{repo, filepath.Join(repo.CommonDir, "gatekeeper", "branches", fmt.Sprintf("%x", sum[:8]))}
}

// Lanes returns the lanes in which a run of a checkout can be working.
func Lanes(repo *git.Repo) []Lane {
	lanes := []Lane{CheckoutLane(repo)}
	parent := filepath.Join(repo.CommonDir, "gatekeeper", "branches")
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		lanes = append(lanes, Lane{repo, filepath.Join(parent, entry.Name())})
	}
	return lanes
}

func (l Lane) lockFile() *flock.Flock { return flock.New(filepath.Join(l.dir, "lock")) }
func (l Lane) ownerFile() string      { return filepath.Join(l.dir, "owner.json") }
func (l Lane) scratchDir() string     { return filepath.Join(l.dir, "scratch") }

func (l Lane) pulseFile(scope string) string {
	return filepath.Join(l.scratchDir(), "pulse-"+filepath.Base(scope))
}

func (l Lane) readOwner() (owner Owner, found bool) {
	data, err := os.ReadFile(l.ownerFile())
	return owner, err == nil && json.Unmarshal(data, &owner) == nil
}

// Holder returns the lane's live owner, if it has one.
func (l Lane) Holder() (owner Owner, held bool) {
	file := l.lockFile()
	if free, err := file.TryRLock(); free || err != nil {
		_ = file.Close()
		return Owner{}, false
	}
	owner, _ = l.readOwner()
	return owner, true
}

// Lock is the sole right to write to a lane.
type Lock struct {
	// Scope has the owner's processes, which end with the lock.
	Scope *proc.Scope
	// Death is the latest time at which the last owner had a process alive, if it died.
	Death time.Time
	// Survivors counts the processes of that owner which were still running.
	Survivors int
	// Cleared are the git locks that dead owners had left.
	Cleared []string

	lane     Lane
	file     *flock.Flock
	endScope func()
}

// Acquire takes the lane, first ending whatever a dead owner left running.
func (l Lane) Acquire(ctx context.Context, runID, plan string) (*Lock, error) {
	if err := os.MkdirAll(l.dir, 0o755); err != nil {
		return nil, fmt.Errorf("lock the checkout: %w", err)
	}
	lock := &Lock{lane: l, file: l.lockFile(), Scope: proc.NewScope()}
	// Long enough to outlast a look by Holder, and no longer.
	patience, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_, err := lock.file.TryLockContext(patience, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		owner, _ := l.readOwner()
		return nil, &BusyError{Owner: owner}
	} else if err != nil {
		return nil, fmt.Errorf("lock the checkout: %w", err)
	}

	if dead, found := l.readOwner(); found {
		lock.Death, lock.Survivors = proc.Bury(dead.Scope, l.pulseFile(dead.Scope))
		l.noteLifetime(lifetime{dead.Since, lock.Death})
	}
	lock.Cleared = l.clearGitLocks()
	if err := os.RemoveAll(l.scratchDir()); err == nil {
		_ = os.Mkdir(l.scratchDir(), 0o755) // A failure shows at the first write.
	}
	lock.endScope, err = lock.Scope.Guard(l.pulseFile(lock.Scope.ID()))
	if err != nil {
		return nil, errors.Join(err, lock.file.Unlock())
	}
	owner, _ := json.Marshal(Owner{RunID: runID, Plan: plan, PID: os.Getpid(), Scope: lock.Scope.ID(), Since: time.Now()})
	if err := writeDurably(l.ownerFile(), bytes.NewReader(owner), 0o600); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// Release ends the owner's processes and frees the lane.
func (l *Lock) Release() {
	l.endScope()
	_ = os.Remove(l.lane.ownerFile())
	_ = os.RemoveAll(l.lane.scratchDir())
	_ = l.file.Unlock()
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
	return id, writeDurably(file, strings.NewReader(id), 0o600)
}

// KeepPrivate puts a text where only this machine's processes find it, and returns its digest.
func KeepPrivate(repo *git.Repo, body string) (digest string, err error) {
	digest = fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	return digest, writeDurably(PrivateFile(repo, digest), strings.NewReader(body), 0o600)
}

// PrivateFile is where that text is.
func PrivateFile(repo *git.Repo, digest string) string {
	return filepath.Join(repo.CommonDir, "gatekeeper", "frozen", filepath.Base(digest))
}

// WasUsed reports whether any run has had the lane.
func (l Lane) WasUsed() bool {
	_, err := os.Stat(l.dir)
	return err == nil
}
