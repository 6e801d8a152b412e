package untracked

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/text"
)

// Limits on ignored files that are neither packages nor named in worktree.copy.
var (
	treeLimit  = amount{bytes: 256 << 20, files: 20_000}
	totalLimit = amount{bytes: 1 << 30, files: 100_000}
)

// chooseTrees reads what is to be copied from the checkout, and returns the patterns that matched nothing.
func (j *job) chooseTrees(ctx context.Context) (trees []*tree, unmatched []string, err error) {
	extra, unmatched, err := j.matchExtra()
	if err != nil {
		return nil, nil, err
	}
	s := newScanner(j)
	asked := newPathSet(extra)
	for _, name := range j.untrackedParts(j.Checkout, j.wholeFolders(j.Checkout, j.Ignored)) {
		if !asked.covers(name) && !strings.HasSuffix(name, ".pyc") {
			trees = append(trees, j.newTree(name, false))
		}
	}
	trees = j.withinLimits(s.scanAll(ctx, trees))

	var more []*tree
	for _, name := range j.untrackedParts(j.Checkout, extra) {
		more = append(more, j.newTree(name, true))
	}
	more = s.scanAll(ctx, more)
	for _, inner := range more {
		for _, outer := range trees {
			outer.yield(inner)
		}
	}
	s.explain()
	return append(trees, more...), unmatched, ctx.Err()
}

func (j *job) matchExtra() (matches, unmatched []string, err error) {
	for _, pattern := range j.Extra {
		found, err := doublestar.Glob(os.DirFS(j.Checkout), filepath.Clean(pattern), doublestar.WithNoFollow())
		if err != nil {
			return nil, nil, fmt.Errorf("worktree.copy has the pattern %q: %w", pattern, err)
		}
		found = slices.DeleteFunc(found, func(name string) bool { return !filepath.IsLocal(name) })
		if len(found) == 0 {
			unmatched = append(unmatched, pattern)
		}
		matches = append(matches, found...)
	}
	return matches, unmatched, nil
}

// wholeFolders puts a folder in the place of its entries where git lists them one by one, as it does for
// a pattern such as node_modules/* and for a folder that ignores itself.
func (j *job) wholeFolders(root string, ignored []string) []string {
	var names []string
	for _, name := range ignored {
		name = strings.TrimSuffix(name, "/")
		names = append(names, name)
		dir := path.Dir(name)
		if dir == "." || j.tracked.touches(dir) {
			continue
		}
		full := filepath.Join(root, dir)
		ignoresItself := path.Base(name) == ".gitignore" && slices.Contains(strings.Fields(readText(root+"/"+name)), "*")
		if ignoresItself || kindOf(full) != plainFiles || isCache(full, plainFiles) {
			names = append(names, dir)
		}
	}
	return names
}

// untrackedParts returns the outermost of some paths, with a folder that holds tracked files split into
// its other entries. It drops a path that could only be reached through a link in the workspace.
func (j *job) untrackedParts(root string, names []string) []string {
	all := newPathSet(names)
	slices.Sort(names)
	var parts []string
	var add func(name string)
	add = func(name string) {
		switch {
		case j.tracked.has(name), slices.Contains(strings.Split(name, "/"), ".git"):
		case name == "." || j.tracked.touches(name):
			for _, entry := range namesIn(filepath.Join(root, name)) {
				add(path.Join(name, entry))
			}
		case isDirect(j.Workspace, filepath.Join(j.Workspace, name)):
			parts = append(parts, name)
		}
	}
	for _, name := range slices.Compact(names) {
		if !all.covers(path.Dir(name)) && (name == "." || !all.has(".")) {
			add(name)
		}
	}
	return parts
}

func (j *job) newTree(name string, asked bool) *tree {
	t := &tree{name: name, from: filepath.Join(j.Checkout, name), to: filepath.Join(j.Workspace, name), asked: asked}
	top := stampOf(t.from)
	if top.isFile() {
		return t
	}
	t.kind = kindOf(t.from)
	if !top.isLink() {
		return t
	}
	// Through a link to packages that are kept elsewhere, an install would change the user's own.
	target := resolved(t.from)
	if t.kind != plainFiles && stampOf(target).isDir() && !j.moves.affect(target) {
		for _, name := range otherNames(target, []string{linkTarget(t.from)}) {
			j.moves.add(name, t.to)
		}
		t.from = target
	}
	return t
}

// withinLimits drops the largest trees until the rest fit.
func (j *job) withinLimits(trees []*tree) []*tree {
	slices.SortStableFunc(trees, func(a, b *tree) int { return cmp.Compare(a.size.bytes, b.size.bytes) })
	var total amount
	var fitting []*tree
	var tooLarge []string
	for _, t := range trees {
		if t.size.exceeds(treeLimit) || total.plus(t.size).exceeds(totalLimit) {
			tooLarge = append(tooLarge, t.name)
			continue
		}
		total = total.plus(t.size)
		fitting = append(fitting, t)
	}
	if len(tooLarge) > 0 {
		j.note("The workspace lacks %s: ignored data is copied up to %s for one path, and %s in all. "+
			"If the gates need more, name it in worktree.copy.", text.Paths(tooLarge), treeLimit, totalLimit)
	}
	return fitting
}
