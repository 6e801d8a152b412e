package index

import (
	"context"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/git"
	"gatekeeper/internal/index/cache"
)

// Refresh takes in some changes to a checkout's files, and looks at no other file. The index must not be in
// use meanwhile, and after an error it can only be closed.
func (ix *Index) Refresh(ctx context.Context, changes []git.Change) error {
	var background sync.WaitGroup
	defer background.Wait()
	if ix.tables != nil {
		background.Go(func() { ix.history = ix.history.catchUp(ctx, ix.tree.Repo) })
	}
	if len(changes) == 0 {
		return nil
	}
	// A file that git no longer has may still be on disk, and ignored.
	present := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return !c.To.Exists() })
	var entries, stale []*entry
	for _, f := range ix.tree.Describe(git.Paths(present), ix.settings) {
		e := newEntry(f)
		entries = append(entries, e)
		if e.isToBeRead() {
			stale = append(stale, e)
		}
	}
	unlock, err := cache.Lock(ctx, ix.shared)
	if err != nil {
		return err
	}
	defer unlock()
	// The manifest is left behind, which costs the next Open only a look at these files.
	if err := ix.addToPacks(func() error { return ix.readAll(ctx, stale, nil) }); err != nil {
		return err
	}
	files, err := ix.filesOf(entries)
	if err != nil {
		return err
	}
	paths := slices.Sorted(slices.Values(git.Paths(changes)))
	ix.entries = replace(ix.entries, paths, entries, func(e *entry) string { return e.Path })
	ix.files = replace(ix.files, paths, files, func(f file) string { return f.Path })
	ix.resetDerived()
	return nil
}

// replace returns a list without its items at some paths, and with the fresh ones, which are at some of those.
// All three are in order of path.
func replace[T any](old []T, paths []string, fresh []T, pathOf func(T) string) []T {
	merged := make([]T, 0, len(old)+len(fresh))
	for _, path := range paths {
		at, found := slices.BinarySearchFunc(old, path, func(item T, path string) int {
			return strings.Compare(pathOf(item), path)
		})
		merged, old = append(merged, old[:at]...), old[at:]
		if found {
			old = old[1:]
		}
		if len(fresh) > 0 && pathOf(fresh[0]) == path {
			merged, fresh = append(merged, fresh[0]), fresh[1:]
		}
	}
	return append(merged, old...)
}
