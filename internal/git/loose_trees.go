package git

import (
	"bytes"
	"encoding/hex"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	folderMode   = "40000"
	maxLooseTree = 16 << 20
)

var usualModes = []string{folderMode, "100644", "100755", "120000", "160000"}

// treeEntry has a name that ends in a slash if it is a folder's, which is how git orders them.
type treeEntry struct {
	name string
	Entry
}

// entries returns those of a tree, in order. The tree with no id has none.
func (f objectFolder) entries(id string) (entries []treeEntry, err error) {
	if id == "" {
		return nil, nil
	}
	data, err := f.read(id, "tree", maxLooseTree)
	for err == nil && len(data) > 0 {
		heading, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(heading), " ")
		if len(rest) < len(id)/2 || !slices.Contains(usualModes, mode) {
			return nil, errNotLoose
		}
		if mode == folderMode {
			name += "/"
		}
		entries = append(entries, treeEntry{name, Entry{mode, hex.EncodeToString(rest[:len(id)/2])}})
		data = rest[len(id)/2:]
	}
	return entries, err
}

// compare adds what `git diff-tree -r` lists for two trees, which are at some prefix.
func (f objectFolder) compare(changes []Change, prefix, from, to string) ([]Change, error) {
	before, err := f.entries(from)
	if err != nil {
		return nil, err
	}
	after, err := f.entries(to)
	if err != nil {
		return nil, err
	}
	absent := Entry{"000000", strings.Repeat("0", max(len(from), len(to)))}
	for len(before)+len(after) > 0 {
		var was, is treeEntry
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].name < after[0].name:
			was, before = before[0], before[1:]
			is.name = was.name
		case len(before) == 0 || after[0].name < before[0].name:
			is, after = after[0], after[1:]
		default:
			was, is, before, after = before[0], after[0], before[1:], after[1:]
		}
		switch {
		case was == is:
		case strings.HasSuffix(is.name, "/"):
			changes, err = f.compare(changes, prefix+is.name, was.ID, is.ID)
		case was.ID == "":
			changes = append(changes, Change{prefix + is.name, absent, is.Entry})
		case is.ID == "":
			changes = append(changes, Change{prefix + is.name, was.Entry, absent})
		default:
			changes = append(changes, Change{prefix + is.name, was.Entry, is.Entry})
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// copyLoose gives a repository the objects on a tree's changed paths, from one that borrows all of its own.
// Whatever the borrower has no file for is then the lender's already, unless the borrower has a pack.
func copyLoose(from, to objectFolder, tree Tree, changes []Change) error {
	packs, _ := os.ReadDir(filepath.Join(string(from), "pack"))
	if to == "" || from.lender() != to || len(packs) > 0 || !to.isPlain() || !isObjectID(string(tree)) {
		return errNotLoose
	}
	c := copier{from: from, to: to, changed: map[string]bool{}}
	for _, change := range changes {
		c.changed[change.Path] = true
		for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
			c.changed[dir+"/"] = true
		}
	}
	return c.tree("", string(tree))
}

type copier struct {
	from, to objectFolder
	// changed has files, and the folders above them with a final slash.
	changed map[string]bool
}

// tree copies a tree last, so that a crash leaves none whose entries are missing.
func (c copier) tree(prefix, id string) error {
	if !c.from.has(id) {
		return nil
	}
	entries, err := c.from.entries(id)
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch {
		case !c.changed[prefix+e.name] || e.IsSubmodule():
		case e.Mode == folderMode:
			err = c.tree(prefix+e.name, e.ID)
		case c.from.has(e.ID):
			err = c.object(e.ID, "blob")
		}
		if err != nil {
			return err
		}
	}
	return c.object(id, "tree")
}

func (c copier) object(id, kind string) error {
	// A new time keeps `git prune` from an object that is there already.
	if now := time.Now(); os.Chtimes(c.to.path(id), now, now) == nil {
		return nil
	}
	source, err := os.Open(c.from.path(id))
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return c.to.add(id, func(file io.Writer) error {
		return inflate(io.Discard, io.TeeReader(source, file), id, kind, math.MaxInt64-1)
	})
}
