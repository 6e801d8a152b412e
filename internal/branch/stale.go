package branch

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/proc"
)

// A power cut, or a kill of every process, can leave one of git's lock files behind. It is removed only
// if it was made in a dead owner's lifetime, and no git process is alive to be using it.

type lifetime struct{ Since, Death time.Time }

// lifetimesFile lists those whose locks have not been cleared yet.
func (l Lane) lifetimesFile() string { return filepath.Join(l.dir, "lifetimes.json") }

func (l Lane) lifetimes() (all []lifetime) {
	data, _ := os.ReadFile(l.lifetimesFile())
	_ = json.Unmarshal(data, &all) // With none, no lock is provably stale.
	return all
}

func (l Lane) noteLifetime(dead lifetime) {
	data, _ := json.Marshal(append(l.lifetimes(), dead))
	_ = os.WriteFile(l.lifetimesFile(), data, 0o600) // The same.
}

func (l Lane) clearGitLocks() []string {
	lifetimes := l.lifetimes()
	if len(lifetimes) == 0 {
		return nil
	}
	isStale := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && slices.ContainsFunc(lifetimes, func(t lifetime) bool {
			// File times come from a coarser clock than time.Now.
			return info.ModTime().After(t.Since.Add(-10*time.Millisecond)) && !info.ModTime().After(t.Death)
		})
	}
	stale := slices.DeleteFunc(l.gitLocks(), func(path string) bool { return !isStale(path) })
	if len(stale) > 0 && l.gitStaysBusy() {
		return nil // The next owner looks again.
	}
	_ = os.Remove(l.lifetimesFile())
	// Each is looked at again, since a live command's lock may have come and gone meanwhile.
	return slices.DeleteFunc(stale, func(path string) bool { return !isStale(path) || os.Remove(path) != nil })
}

// gitLocks lists the locks that a run's own git commands can take.
func (l Lane) gitLocks() []string {
	locks := []string{
		filepath.Join(l.repo.GitDir, "index.lock"),
		filepath.Join(l.repo.GitDir, "HEAD.lock"),
		filepath.Join(l.repo.GitDir, "reftable", "tables.list.lock"),
		filepath.Join(l.repo.CommonDir, "reftable", "tables.list.lock"),
		filepath.Join(l.repo.CommonDir, "packed-refs.lock"),
		filepath.Join(l.repo.CommonDir, "packed-refs.new"),
	}
	_ = filepath.WalkDir(filepath.Join(l.repo.CommonDir, "refs"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			locks = append(locks, path)
		}
		return nil
	})
	return slices.Compact(locks)
}

// gitStaysBusy gives a passing git command, such as a shell prompt's, a moment to finish.
func (l Lane) gitStaysBusy() bool {
	folders := l.worktrees()
	for range 200 {
		if !slices.ContainsFunc(folders, proc.GitRunningIn) {
			return false
		}
		time.Sleep(10 * time.Millisecond)
	}
	return true
}

// worktrees returns the folders in which a git command can be working on the repository.
func (l Lane) worktrees() []string {
	folders := []string{l.repo.Root, strings.TrimSuffix(l.repo.CommonDir, "/.git")}
	linked, _ := os.ReadDir(filepath.Join(l.repo.CommonDir, "worktrees"))
	for _, entry := range linked {
		if link, err := os.ReadFile(filepath.Join(l.repo.CommonDir, "worktrees", entry.Name(), "gitdir")); err == nil {
			folders = append(folders, filepath.Dir(strings.TrimSpace(string(link))))
		}
	}
	return slices.Compact(folders)
}
