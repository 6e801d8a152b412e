package untracked

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/text"
)

// tree is one file or folder of the user's, and the place of its copy. It holds no tracked file.
type tree struct {
	from, to string
	// name is its path in the workspace. An outside environment has none.
	name string
	kind kind
	// asked says that worktree.copy names it, so that nothing in it is left out.
	asked bool
	top   *entry
	// size counts what the limits apply to.
	size amount
}

// entry is a file, link or folder in a tree.
type entry struct {
	stamp
	name string
	// kind is that of the nearest folder of packages at or above it.
	kind     kind
	children []*entry
}

// yield leaves the part of t that inner covers to inner.
func (t *tree) yield(inner *tree) {
	below, found := strings.CutPrefix(inner.name, t.name+"/")
	if !found {
		return
	}
	at := t.top
	for names := strings.Split(below, "/"); ; names = names[1:] {
		i := slices.IndexFunc(at.children, func(e *entry) bool { return e.name == names[0] })
		if i < 0 {
			return
		}
		if len(names) == 1 {
			at.children = slices.Delete(at.children, i, i+1)
			return
		}
		at = at.children[i]
	}
}

type amount struct{ bytes, files int64 }

func (a amount) plus(b amount) amount      { return amount{a.bytes + b.bytes, a.files + b.files} }
func (a amount) exceeds(limit amount) bool { return a.bytes > limit.bytes || a.files > limit.files }
func (a amount) String() string            { return fmt.Sprintf("%d MB or %d files", a.bytes>>20, a.files) }

// scanner reads trees, and remembers what it left out that the user may miss.
type scanner struct {
	job            *job
	skip           pathSet
	clones, builds []string
	// helpers has a token for each goroutine that reads packages.
	helpers chan struct{}

	mu         sync.Mutex
	unreadable []string
}

func newScanner(j *job) *scanner {
	s := &scanner{job: j, skip: pathSet{}, helpers: make(chan struct{}, workerCount())}
	for _, folder := range slices.Concat(j.Skip, []string{filepath.Dir(j.Workspace), j.State, j.Tools}) {
		if folder = filepath.Clean(folder); folder != j.Checkout && isWithin(folder, j.Checkout) {
			s.skip.add(folder)
		}
	}
	return s
}

// scanAll reads the trees, and returns those that have something to copy.
func (s *scanner) scanAll(ctx context.Context, trees []*tree) []*tree {
	var found []*tree
	for _, t := range trees {
		if s.skip.covers(t.from) {
			continue
		}
		t.top = s.scan(ctx, t, t.from, t.kind)
		if t.top != nil {
			found = append(found, t)
		}
	}
	return found
}

func (s *scanner) scan(ctx context.Context, t *tree, path string, within kind) *entry {
	e := &entry{stamp: stampOf(path), name: filepath.Base(path), kind: within}
	if e.isFile() || e.isLink() {
		if within == plainFiles && !t.asked {
			t.size = t.size.plus(amount{bytes: e.Size, files: 1})
		}
		return e
	}
	if !e.isDir() || s.leavesOut(t, path, within) || ctx.Err() != nil {
		return nil
	}
	if within == plainFiles {
		e.kind = kindOf(path)
	}
	names, err := readNames(path)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unreadable = append(s.unreadable, s.job.shown(path))
		return nil
	}
	if e.kind != plainFiles {
		e.children = s.scanPackages(ctx, t, path, names, e.kind)
		return e
	}
	for _, name := range names {
		if t.size.exceeds(treeLimit) {
			break
		}
		if child := s.scan(ctx, t, path+"/"+name, e.kind); child != nil {
			e.children = append(e.children, child)
		}
	}
	return e
}

// scanPackages reads a folder's entries, on several cores if some are free. No limit applies to packages, so
// nothing is counted.
func (s *scanner) scanPackages(ctx context.Context, t *tree, folder string, names []string, within kind) []*entry {
	children := make([]*entry, len(names))
	var helpers sync.WaitGroup
	for i, name := range names {
		select {
		case s.helpers <- struct{}{}:
			helpers.Go(func() {
				children[i] = s.scan(ctx, t, folder+"/"+name, within)
				<-s.helpers
			})
		default:
			children[i] = s.scan(ctx, t, folder+"/"+name, within)
		}
	}
	helpers.Wait()
	return slices.DeleteFunc(children, func(e *entry) bool { return e == nil })
}

func (s *scanner) leavesOut(t *tree, folder string, within kind) bool {
	switch {
	case s.skip.has(folder):
		return true
	case t.asked && (folder == t.from || within == plainFiles):
		return false
	case isCache(folder, within):
		return true
	case within != plainFiles:
		return false
	case isConfiguredBuild(folder):
		s.builds = append(s.builds, s.job.shown(folder))
		return true
	}
	git := stampOf(folder + "/.git")
	if git.isDir() {
		s.clones = append(s.clones, s.job.shown(folder))
	}
	return git.exists()
}

func (s *scanner) explain() {
	if len(s.clones) > 0 {
		s.job.note("The workspace lacks %s: ignored git repositories are not copied. "+
			"If the gates need one, name it in worktree.copy.", text.Paths(s.clones))
	}
	if len(s.builds) > 0 {
		s.job.note("The workspace lacks %s, which would build the checkout's sources. "+
			"If the gates need a configured build, make it in worktree.setup.", text.Paths(s.builds))
	}
	s.job.noteUnreadable(s.unreadable)
}

func (j *job) noteUnreadable(paths []string) {
	if len(paths) > 0 {
		slices.Sort(paths)
		j.note("The workspace lacks %s, which could not be read.", text.Paths(paths))
	}
}

// shown is a path as the user would name it.
func (j *job) shown(path string) string { return strings.TrimPrefix(path, j.Checkout+"/") }
