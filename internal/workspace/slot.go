package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"gatekeeper/internal/text"
)

// The names in a slot, beside the workspace's own.
const (
	privateFolder  = "git"
	toolsFolder    = "tools"
	setAsideFolder = "set-aside"
	memoryFolder   = "untracked"
	straysFolder   = "strays"
	ledgerFile     = "workspace.json"
	lockFile       = "lock"
	attemptFile    = "attempt"
	pulseFile      = "pulse"
)

// slot is the folder that holds one workspace.
type slot string

func (s slot) path(name string) string { return filepath.Join(string(s), name) }

// ledger is what a workspace remembers between processes.
type ledger struct {
	Checkout string `json:"checkout"`
	// Run is the unfinished run that has the workspace, if any.
	Run string `json:"run,omitempty"`
	// Left is what the files were when the last process let go. It is nil while one works there, and
	// after one has died there.
	Left *View `json:"left,omitempty"`
	// Filled says that the files have been the run's own, and are not still those of the last.
	Filled bool `json:"filled,omitempty"`
	// SetUp says that the run's set-up command has succeeded.
	SetUp bool `json:"set_up,omitempty"`
	// Withheld are files, and folders with a final slash, that never enter a snapshot.
	Withheld []string `json:"withheld,omitempty"`
	// Env leads the tools of its processes to the workspace's own code.
	Env []string `json:"env,omitempty"`
	// Laid has the digest of each file of the overlay, as it was last written.
	Laid map[string]string `json:"laid,omitempty"`
}

// read returns an empty ledger for a slot that is new.
func (s slot) read() (l ledger) {
	data, _ := os.ReadFile(s.path(ledgerFile))
	_ = json.Unmarshal(data, &l)
	return l
}

func (s slot) write(l ledger) error {
	data, _ := json.Marshal(l)
	if err := text.WriteFile(s.path(ledgerFile), data); err != nil {
		return fmt.Errorf("write to the workspace: %w", err)
	}
	return nil
}

func (s slot) try() (lock *flock.Flock, free bool, err error) {
	lock = flock.New(s.path(lockFile))
	free, err = lock.TryLock()
	return lock, free, err
}

// await outlasts a look by `clean`, or by a run that is searching for a free workspace.
func (s slot) await(ctx context.Context) (*flock.Flock, error) {
	patience, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(s.path(lockFile))
	if _, err := lock.TryLockContext(patience, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("another process is using the workspace %s; try again when it has finished", s)
	}
	return lock, nil
}

// setAside lists what has been moved out of the workspace.
func (s slot) setAside() []string {
	entries, _ := os.ReadDir(s.path(setAsideFolder))
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join("..", setAsideFolder, entry.Name()))
	}
	return paths
}

// remove renames the slot first, so that half of one is never taken for a workspace.
func (s slot) remove() error {
	doomed := string(s) + ".removed"
	if err := removeAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(string(s), doomed); err != nil {
		return err
	}
	return removeAll(doomed)
}
