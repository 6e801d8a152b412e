package index

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/index/wire"
)

// format must be raised by any change, other than to a query, in what is stored of a file or a
// commit. TestFormat is the reminder.
const format = 2

// The files in a repository's folder, and in each checkout's below it.
const (
	recordsFile   = "records"
	tablesFile    = "terms"
	vectorsPrefix = "vectors-"
	historyFile   = "history"

	manifestFile = "manifest"
	rootFile     = "root"
	linksFile    = "links"
	mapFile      = "map"
)

// version is part of every key, so that nothing from another version is ever found.
var version = sync.OnceValue(func() []byte {
	return []byte(strconv.Itoa(format) + "." + strconv.Itoa(int(syntax.Fingerprint())))
})

// derivedKey is for what is worked out from the whole tree. That is quick enough to do again for
// each build of gatekeeper, so the rules behind it are no part of the format.
func (ix *Index) derivedKey(options any) cache.Key {
	state := ix.state()
	return cache.KeyOf(state[:], build(), fmt.Append(nil, options))
}

// build tells one build of gatekeeper from another.
func build() []byte {
	var modified time.Time
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			modified = info.ModTime()
		}
	}
	return fmt.Append(nil, modified.UnixNano())
}

// entry is what a checkout's manifest knows of a file.
type entry struct {
	tree.File
	// key is that of the content, if it was read. A manifest such as go.mod is read even when it is excluded.
	key  cache.Key
	role tree.Role
	// rule is Skip as the listing gave it, before the content had its say.
	rule tree.Skip
	// settled says that the file cannot have changed since it was read, unless its stamp has.
	settled bool
}

func newEntry(f tree.File) *entry { return &entry{File: f, rule: f.Skip, settled: true} }

// vouchesFor reports whether a listed file is sure to be as it was when the entry was made.
func (e *entry) vouchesFor(f tree.File) bool {
	return e.Path == f.Path && e.Stamp == f.Stamp && e.rule == f.Skip && e.settled
}

func (e *entry) isToBeRead() bool {
	return e.rule == "" || e.rule == tree.Excluded && graph.IsManifest(e.Path)
}

func loadManifest(dir string) []*entry {
	data, ok := cache.Load(filepath.Join(dir, manifestFile), cache.KeyOf(version()))
	if !ok {
		return nil
	}
	r := wire.NewReader(data)
	return wire.List(r, func() *entry {
		e := &entry{
			File: tree.File{
				Path:  r.String(),
				Skip:  tree.Skip(r.String()),
				Stamp: tree.Stamp{Size: r.Int(), Modified: r.Int(), Changed: r.Int(), Inode: r.Int()},
			},
			role:    tree.Role(r.String()),
			rule:    tree.Skip(r.String()),
			settled: r.Bool(),
		}
		copy(e.key[:], r.String())
		return e
	})
}

func (ix *Index) saveManifest() error {
	var w wire.Writer
	wire.PutList(&w, ix.entries, func(item **entry) {
		e := *item
		w.String(e.Path, string(e.Skip))
		w.Int(e.Size, e.Modified, e.Changed, e.Inode)
		w.String(string(e.role), string(e.rule))
		w.Bool(e.settled)
		w.String(string(e.key[:]))
	})
	if err := cache.Save(filepath.Join(ix.own, rootFile), cache.Key{}, []byte(ix.Root)); err != nil {
		return err
	}
	return cache.Save(filepath.Join(ix.own, manifestFile), cache.KeyOf(version()), w)
}

// checkouts returns the folders below a repository's whose trees still exist, and removes the others.
func checkouts(shared string) (live []string, removed bool) {
	entries, _ := os.ReadDir(shared)
	for _, e := range entries {
		dir := filepath.Join(shared, e.Name())
		root, ok := cache.Load(filepath.Join(dir, rootFile), cache.Key{})
		if !ok {
			continue
		}
		if _, err := os.Stat(string(root)); os.IsNotExist(err) {
			removed = os.RemoveAll(dir) == nil
		} else {
			live = append(live, dir)
		}
	}
	return live, removed
}

// forgetDeletedTrees removes the indexes of folders that are gone.
func forgetDeletedTrees(indexDir string) {
	entries, _ := os.ReadDir(indexDir)
	for _, e := range entries {
		dir := filepath.Join(indexDir, e.Name())
		if live, removed := checkouts(dir); removed && live == nil {
			_ = os.RemoveAll(dir)
		}
	}
}

// compact drops the records that no checkout uses, once they are most of a pack. The lock must be held.
func (ix *Index) compact(pack *cache.Pack) error {
	const slack = 1 << 20
	live, size := make(map[cache.Key]bool, len(ix.entries)), 0
	count := func(entries []*entry) {
		for _, e := range entries {
			if record, ok := pack.Get(e.key); ok && !live[e.key] {
				live[e.key], size = true, size+len(record)
			}
		}
	}
	count(ix.entries)
	if pack.Size() < 2*size+slack {
		return nil
	}
	dirs, _ := checkouts(ix.shared)
	for _, dir := range dirs {
		count(loadManifest(dir))
	}
	if pack.Size() < 2*size+slack {
		return nil
	}
	return pack.Keep(func(key cache.Key) bool { return live[key] })
}

// sweep removes the vectors of other models, and what killed processes were writing. The lock must be held.
func (ix *Index) sweep() {
	entries, _ := os.ReadDir(ix.shared)
	for _, e := range entries {
		id, isVectors := strings.CutPrefix(e.Name(), vectorsPrefix)
		info, err := e.Info()
		if isVectors && ix.model != nil && id != ix.model.ID ||
			strings.HasPrefix(e.Name(), ".") && err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(ix.shared, e.Name()))
		}
	}
}
