package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a process may do with a path and all that lies beneath it.
type access int

const (
	hidden access = iota
	// unplugged is hidden, for a socket or a folder of sockets. Only connecting need be refused.
	unplugged
	readable
	writable
)

// rule gives the access to a path that has no links in it.
type rule struct {
	path     string
	access   access
	isFolder bool
}

// rules hold what one process may reach. The rule of the nearest folder decides, and a path under
// no rule is readable. A folder's rule comes before those inside it.
type rules []rule

// at returns the access to a path that has no links in it.
func (rs rules) at(path string) access {
	for _, r := range slices.Backward(rs) {
		if within(path, r.path) {
			return r.access
		}
	}
	return readable
}

// within reports whether path is folder, or lies beneath it.
func within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

// ruleBook collects rules. A later one for the same path replaces an earlier one.
type ruleBook struct {
	env    environment
	byPath map[string]rule
}

// set gives an access to those of the paths that exist.
func (b ruleBook) set(a access, paths ...string) {
	for _, path := range paths {
		if r, exists := b.find(path); exists {
			r.access = a
			b.byPath[r.path] = r
		}
	}
}

// setThroughout is like set, and also drops the rules for paths inside the folder.
func (b ruleBook) setThroughout(a access, folder string) {
	if r, exists := b.find(folder); exists {
		maps.DeleteFunc(b.byPath, func(path string, _ rule) bool { return within(path, r.path) })
		b.set(a, folder)
	}
}

// allow is like set, but never takes any access away. It lifts the rules for the same path, and not
// those for paths inside it: allowing the home folder does not reveal the keys in it.
func (b ruleBook) allow(a access, paths ...string) {
	for _, path := range paths {
		if r, exists := b.find(path); exists && b.sorted().at(r.path) < a {
			r.access = a
			b.byPath[r.path] = r
		}
	}
}

func (b ruleBook) find(path string) (r rule, exists bool) {
	path = b.env.expand(path)
	if !filepath.IsAbs(path) {
		return rule{}, false
	}
	info, err := os.Stat(path)
	// A variable such as KUBECONFIG may name /dev/null, to say that there is no file.
	if err != nil || info.Mode()&fs.ModeDevice != 0 {
		return rule{}, false
	}
	resolved, err := filepath.EvalSymlinks(path)
	return rule{path: resolved, isFolder: info.IsDir()}, err == nil
}

func (b ruleBook) sorted() rules {
	return slices.SortedFunc(maps.Values(b.byPath), func(x, y rule) int { return strings.Compare(x.path, y.path) })
}

// finish returns the rules, less those that only repeat the rule around them.
func (b ruleBook) finish() rules {
	var needed rules
	for _, r := range b.sorted() {
		around := needed.at(r.path)
		if r.access != around && (r.access != unplugged || around != hidden) {
			needed = append(needed, r)
		}
	}
	return needed
}

// writableParents returns the folders that could be renamed with a protected path inside them.
func (rs rules) writableParents() []string {
	var parents []string
	for _, r := range rs {
		if r.access == writable {
			continue
		}
		for dir := filepath.Dir(r.path); dir != "/" && rs.at(filepath.Dir(dir)) == writable; dir = filepath.Dir(dir) {
			if rs.at(dir) == writable {
				parents = append(parents, dir)
			}
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}
