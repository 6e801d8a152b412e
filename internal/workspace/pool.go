// Package workspace keeps private copies of the user's checkout, in which agents, gates and hooks work.
// It only reads the checkout.
//
// Each workspace is a numbered folder of the pool:
//
//	NAME/           the files, with a git folder that its processes may use and abuse
//	git/            gatekeeper's own git folder for those files, through which it reads them
//	tools/          copies of environments that lie outside the checkout
//	set-aside/      what no ref can keep: nested repositories, and files that are too large
//	workspace.json  whose it is, and what it was left with
package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
)

// Pool is the workspaces of one checkout.
type Pool struct {
	Dir      string
	checkout *git.Repo
	dataDir  string
}

// NewPool returns a checkout's pool, which is under dataDir if a workspace can be there.
func NewPool(dataDir string, checkout *git.Repo) (*Pool, error) {
	parent, err := parentOfPools(dataDir, checkout.Root)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(checkout.Root))
	dir := filepath.Join(parent, fmt.Sprintf("%s-%x", folderName(checkout.Root), sum[:4]))
	return &Pool{Dir: dir, checkout: checkout, dataDir: dataDir}, nil
}

// parentOfPools avoids a path with a space, which breaks shebangs and many makefiles, and one inside
// the checkout, from which tools would find the user's packages by looking upwards.
func parentOfPools(dataDir, checkout string) (string, error) {
	candidates := []string{filepath.Join(dataDir, "workspaces")}
	if home, err := os.UserHomeDir(); err == nil {
		candidates = append(candidates, filepath.Join(home, ".local", "share", "gatekeeper", "workspaces"))
	}
	for _, dir := range candidates {
		dir = resolved(dir)
		if !strings.ContainsFunc(dir, unicode.IsSpace) && !strings.HasPrefix(dir, checkout+"/") {
			return dir, nil
		}
	}
	shared := resolved(filepath.Join("/var/tmp", fmt.Sprint("gatekeeper-", os.Getuid())))
	if err := os.MkdirAll(shared, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(shared)
	if err != nil {
		return "", err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Getuid() {
		return "", fmt.Errorf("%s belongs to another user; set GATEKEEPER_HOME to a folder outside the checkout, with no space in its path", shared)
	}
	return shared, nil
}

// resolved follows the links in as much of a path as exists, as git does in the paths that it reports.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// folderName keeps the checkout's own name, which some tools take for the project's.
func folderName(checkout string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r) {
			return r
		}
		return '-'
	}, filepath.Base(checkout))
	if slices.Contains([]string{privateFolder, toolsFolder, setAsideFolder, memoryFolder, ledgerFile, lockFile, attemptFile, pulseFile}, name) {
		return name + "-checkout"
	}
	return name
}

// Terms say whose a workspace is to be.
type Terms struct {
	// RunID names the run that keeps it until it is released. With none, it is lent only until it is closed.
	RunID string
	// Scope has its processes.
	Scope *proc.Scope
	Trees *git.Trees
}

func (p *Pool) slots() []slot {
	entries, _ := os.ReadDir(p.Dir)
	var slots []slot
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err == nil {
			slots = append(slots, slot(filepath.Join(p.Dir, entry.Name())))
		}
	}
	return slots
}

// Lease returns the workspace that a run had, or else a free one, or else a new one. Its files are as
// they were left until the caller resets it.
func (p *Pool) Lease(ctx context.Context, terms Terms) (*Workspace, error) {
	for _, s := range p.slots() {
		if terms.RunID == "" || s.read().Run != terms.RunID {
			continue
		}
		lock, err := s.await(ctx)
		if err != nil {
			return nil, err
		}
		// It may have been cleaned away, or released, while this waited.
		if s.read().Run != terms.RunID {
			_ = lock.Unlock()
			break
		}
		w := p.workspaceIn(s, lock, terms)
		w.Resumed = w.ledger.Filled
		if err := w.open(ctx); err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
		return w, nil
	}
	for n := 1; ; n++ {
		w, err := p.take(ctx, slot(filepath.Join(p.Dir, strconv.Itoa(n))), terms)
		if w != nil || err != nil {
			return w, err
		}
	}
}

// take returns nil if the slot is in use, is a run's, or holds anything that no ref keeps.
func (p *Pool) take(ctx context.Context, s slot, terms Terms) (*Workspace, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, fmt.Errorf("make a workspace: %w; set GATEKEEPER_HOME to a folder that can be written", err)
	}
	lock, free, err := s.try()
	if !free {
		return nil, err
	}
	w := p.workspaceIn(s, lock, terms)
	// A run that never got as far as its files has nothing here, and may never have been saved.
	if w.ledger.Run != "" && w.ledger.Filled || len(w.unkept(ctx)) > 0 {
		return nil, lock.Unlock()
	}
	if err := w.renew(ctx); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return w, nil
}

// Release frees the workspace of a run that was given up without going to it. One that the run
// did not leave in good order stays the run's, since it may hold the only copy of some work.
func (p *Pool) Release(runID string) error {
	for _, s := range p.slots() {
		if s.read().Run != runID {
			continue
		}
		lock, free, err := s.try()
		if !free {
			return err
		}
		if l := s.read(); l.Left != nil {
			l.Run = ""
			err = s.write(l)
		}
		return errors.Join(err, lock.Unlock())
	}
	return nil
}

// Idle is a workspace that no process is using.
type Idle struct {
	Root string
	// RunID is the run that still has it, if any.
	RunID string
	// Unkept are the paths in it whose content may be nowhere else.
	Unkept []string
	// Remove deletes it.
	Remove func() error
}

// EachIdle calls visit with each such workspace, which nobody else can take meanwhile.
func (p *Pool) EachIdle(ctx context.Context, visit func(Idle) error) error {
	for _, s := range p.slots() {
		lock, free, _ := s.try() // One that cannot be locked is left alone.
		if !free {
			continue
		}
		w := p.workspaceIn(s, lock, Terms{Trees: new(git.Trees)})
		idle := Idle{Root: w.Root, RunID: w.ledger.Run, Remove: s.remove}
		idle.Unkept = append(w.unkept(ctx), s.setAside()...)
		err := visit(idle)
		if err := errors.Join(err, lock.Unlock()); err != nil {
			return err
		}
	}
	_ = os.Remove(p.Dir) // It goes only if it is empty.
	return nil
}

// Remove deletes the whole pool, of a checkout that is itself about to go.
func (p *Pool) Remove() error { return removeAll(p.Dir) }

// OriginOf returns the checkout that a workspace copies, and whether root is a workspace at all.
func OriginOf(root string) (checkout string, found bool) {
	checkout = slot(filepath.Dir(root)).read().Checkout
	return checkout, checkout != "" && filepath.Base(root) == folderName(checkout)
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
