package untracked

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// rewriteLimit is the size of the largest file in which paths are rewritten.
const rewriteLimit = 1 << 20

// workerCount is how many goroutines use the disk at once.
func workerCount() int { return min(runtime.GOMAXPROCS(0), 8) }

// mirror makes copies equal to their trees, touching only what differs.
type mirror struct {
	job    *job
	before ledger
	// keep says that changes made in the workspace stay.
	keep bool
	// killedAt is when an unfinished call began. A file written since may be half a copy.
	killedAt int64
	// spared are paths that stay as the workspace has them, and tops are those of the trees' copies.
	spared, tops pathSet
	workers      errgroup.Group

	mu         sync.Mutex
	after      ledger
	unreadable []string
	// inputsChanged says that something was copied which a build may read or write.
	inputsChanged bool
}

func newMirror(j *job, before ledger, killed unfinished) *mirror {
	m := &mirror{job: j, before: before, keep: j.Keep && !killed.reset, killedAt: killed.since, tops: pathSet{}}
	m.after = ledger{Files: make(map[string]copied, len(before.Files)), Moves: j.moves.String()}
	m.workers.SetLimit(workerCount())
	return m
}

func (m *mirror) run(ctx context.Context, trees []*tree, leftovers []string) error {
	for _, t := range trees {
		m.tops.add(t.to)
		m.after.Trees = append(m.after.Trees, t.to)
	}
	slices.Sort(m.after.Trees)
	for _, path := range leftovers {
		if err := m.remove(path, plainFiles); err != nil {
			return err
		}
	}
	// A tree that was asked for may lie inside another, so those come second.
	for _, asked := range []bool{false, true} {
		for _, t := range trees {
			if t.asked == asked {
				m.workers.Go(func() error { return m.copyTree(ctx, t) })
			}
		}
		if err := m.workers.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) copyTree(ctx context.Context, t *tree) error {
	if t.name != "" && !isDirect(m.job.Workspace, t.to) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(t.to), 0o755); err != nil {
		return err
	}
	return m.copyEntry(ctx, t, t.top, "", stampOf(t.to))
}

// copyEntry updates the copy of e, whose state is now. Its path within the tree is empty or starts with a slash.
func (m *mirror) copyEntry(ctx context.Context, t *tree, e *entry, path string, now stamp) error {
	to := t.to + path
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.spared.has(to) {
		return nil
	}
	if e.isDir() {
		return m.copyFolder(ctx, t, e, path, now)
	}
	if record, stays := m.stays(t, e, to, now); stays {
		m.record(to, record)
		return nil
	}
	if now.exists() {
		if err := removeAll(to); err != nil {
			return err
		}
	}
	return m.copyFile(t, e, path)
}

// stays reports whether what is at a file's place is to be left there, and what to remember about it.
func (m *mirror) stays(t *tree, e *entry, to string, now stamp) (copied, bool) {
	record, known := m.before.Files[to]
	switch {
	case !now.exists():
		return record, false
	case !m.keep:
		pathsDiffer := m.before.Moves != m.after.Moves && (e.isLink() || m.isRewritten(t, e, to))
		return record, record == copied{From: e.stamp, To: now} && !pathsDiffer
	case m.killedAt != 0 && now.Changed >= m.killedAt:
		return record, false
	case known:
		return record, record.From == e.stamp
	}
	// The user and the agent have each made this file. The later one counts.
	return copied{From: e.stamp}, max(now.Changed, now.Modified) > max(e.Changed, e.Modified)
}

func (m *mirror) copyFolder(ctx context.Context, t *tree, e *entry, path string, now stamp) error {
	to := t.to + path
	if err := prepareFolder(to, e.perm()|0o700, now); err != nil {
		return err
	}
	m.record(to, copied{})
	if now.isDir() {
		// This comes first, since a file system may not tell README from readme.
		if err := m.removeOthers(to, e); err != nil {
			return err
		}
	}
	for _, child := range e.children {
		var childNow stamp
		if now.isDir() {
			childNow = stampOf(to + "/" + child.name)
		}
		work := func() error { return m.copyEntry(ctx, t, child, path+"/"+child.name, childNow) }
		if child.isDir() && m.workers.TryGo(work) {
			continue
		}
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}

// prepareFolder makes path, whose state is now, a real folder with these permissions.
func prepareFolder(path string, perm fs.FileMode, now stamp) error {
	switch {
	case now.isDir() && now.perm() == perm:
		return nil
	case now.isDir():
		return os.Chmod(path, perm)
	case now.exists():
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.Mkdir(path, perm)
}

// removeOthers removes the entries of a folder that its original lacks.
func (m *mirror) removeOthers(folder string, original *entry) error {
	wanted := make(map[string]bool, len(original.children))
	for _, child := range original.children {
		wanted[child.name] = true
	}
	for _, name := range namesIn(folder) {
		if wanted[name] {
			continue
		}
		if err := m.remove(folder+"/"+name, original.kind); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a path that has no original, except for what the workspace is to keep of it.
func (m *mirror) remove(path string, within kind) error {
	now := stampOf(path)
	_, wasCopied := m.before.Files[path]
	switch {
	case m.spared.has(path), m.tops.has(path):
		return nil
	case !now.isDir() && m.keep && !m.before.isUntouched(path):
		return nil
	case !now.isDir():
		return removeAll(path)
	case !wasCopied && (m.keep || isCache(path, within)):
		return nil
	case !m.keep && !m.spared.touches(path) && !m.tops.touches(path):
		return removeAll(path)
	}
	for _, name := range namesIn(path) {
		if err := m.remove(path+"/"+name, within); err != nil {
			return err
		}
	}
	_ = os.Remove(path) // It stays if anything in it did.
	return nil
}

// copyFile copies a file or a link to a free place.
func (m *mirror) copyFile(t *tree, e *entry, path string) error {
	from, to := t.from+path, t.to+path
	var err error
	if e.isLink() {
		err = m.copyLink(t, from, to)
	} else {
		err = m.copyContent(t, e, from, to)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == from {
		m.skipped(from, err)
		return removeAll(to)
	}
	if err != nil {
		return err
	}
	if err := setModified(to, e.Modified); err != nil {
		return err
	}
	m.record(to, copied{From: e.stamp, To: stampOf(to)})
	if e.kind == plainFiles && !strings.HasPrefix(filepath.Base(t.to), ".") && !strings.HasSuffix(to, ".log") {
		m.mu.Lock()
		m.inputsChanged = true
		m.mu.Unlock()
	}
	return nil
}

func (m *mirror) copyLink(t *tree, from, to string) error {
	target, err := m.job.moves.link(t, from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

func (m *mirror) copyContent(t *tree, e *entry, from, to string) error {
	source, err := open(from, unix.O_RDONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if !m.isRewritten(t, e, to) {
		return clone(source, to, e.perm())
	}
	data, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	content := string(data)
	if !strings.Contains(content, "\x00") {
		content = m.job.moves.apply(content)
	}
	return createText(to, content, e.perm())
}

// isRewritten reports whether the user's paths in a file, if it is text, become the workspace's.
func (m *mirror) isRewritten(t *tree, e *entry, to string) bool {
	switch {
	case e.Size > rewriteLimit:
		return false
	case e.kind != plainFiles:
		return mayNameItsPlace(to)
	}
	// In generated code, a checkout's path as short as /app may as well be a route.
	return filepath.Dir(m.job.Checkout) != "/" || e == t.top
}

func (m *mirror) record(path string, c copied) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.after.Files[path] = c
}

// skipped remembers a file that could not be read, unless the user has just deleted it.
func (m *mirror) skipped(path string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !errors.Is(err, fs.ErrNotExist) {
		m.unreadable = append(m.unreadable, m.job.shown(path))
	}
}
