package untracked

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// refresh brings the copies of the trees up to date, and removes what should no longer be in the workspace.
func (j *job) refresh(ctx context.Context, trees []*tree) error {
	before := readLedger(j.State)
	if len(trees)+len(j.Stale)+len(before.Trees) == 0 {
		return nil
	}
	killed, err := begin(j.State, j.Keep)
	if err != nil {
		return err
	}
	m := newMirror(j, before, killed)
	leftovers := j.leftovers(before, trees)
	m.spared = j.installsToKeep(before, trees, leftovers, m.keep)
	if err := m.run(ctx, trees, leftovers); err != nil {
		return err
	}
	j.noteUnreadable(m.unreadable)

	isNew := len(before.Trees) == 0 && len(j.Stale) == 0 && !j.Keep
	if killed.since != 0 || m.inputsChanged && !isNew {
		j.touchTracked()
	}
	after := m.after
	if after.Moves != before.Moves || !slices.Equal(after.Trees, before.Trees) || !maps.Equal(after.Files, before.Files) {
		if err := after.write(j.State); err != nil {
			return err
		}
	}
	return finish(j.State)
}

// leftovers returns the workspace's ignored paths and earlier copies that the user has no counterpart of.
func (j *job) leftovers(before ledger, trees []*tree) []string {
	current := pathSet{}
	for _, t := range trees {
		current.add(t.to)
	}
	var paths []string
	names := j.wholeFolders(j.Workspace, j.Stale)
	for _, path := range before.Trees {
		if name, inside := strings.CutPrefix(path, j.Workspace+"/"); inside {
			names = append(names, name)
		} else if isWithin(path, j.Tools) && isDirect(j.Tools, path) {
			paths = append(paths, path)
		}
	}
	if j.tracked == nil {
		j.tracked = newPathSet(j.Tracked)
	}
	// What is now beside tracked files, where a copy once was, may be anyone's.
	names = slices.DeleteFunc(names, j.tracked.touches)
	for _, name := range j.untrackedParts(j.Workspace, names) {
		paths = append(paths, filepath.Join(j.Workspace, name))
	}
	return slices.DeleteFunc(paths, current.covers)
}

// touchTracked makes the tracked files newer than every copy. Tools that go by times, such as Make and Cargo,
// would otherwise trust a file that the user built from other code, or their own output from replaced inputs.
func (j *job) touchTracked() {
	now := time.Now().UnixNano()
	direct := map[string]bool{}
	for _, name := range j.Tracked {
		path := filepath.Join(j.Workspace, name)
		dir := filepath.Dir(path)
		if _, known := direct[dir]; !known {
			direct[dir] = isDirect(j.Workspace, path)
		}
		if direct[dir] {
			_ = setModified(path, now) // A paused step may have deleted it.
		}
	}
}
