package stray

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// installMarkers are written by package managers when they have finished.
var installMarkers = []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}

var (
	// inPackage splits a path at the last package folder in it.
	inPackage = regexp.MustCompile(`^(.*/node_modules/((?:@[^/]+/)?[^/]+))(?:/|$)`)
	loadable  = regexp.MustCompile(`\.(?:[cm]?[jt]sx?|json)$`)
)

func (s *survey) nodeModules(top string) {
	var installed time.Time
	for _, marker := range installMarkers {
		if at := changed(filepath.Join(top, marker)); at.After(installed) {
			installed = at
		}
	}
	isUsers := map[string]bool{}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What cannot be read cannot help a gate either.
		}
		if entry.Name() == ".bin" && entry.IsDir() {
			s.programs(path, installed)
		}
		// These are the package manager's own, or a tool's cache.
		if filepath.Base(filepath.Dir(path)) == "node_modules" && entry.Name()[0] == '.' && entry.Name() != ".pnpm" {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if entry.IsDir() || !s.isWritten(path) {
			return nil
		}
		dir := inPackage.FindStringSubmatch(path)[1]
		if filepath.Base(dir) == ".pnpm" {
			return nil
		}
		if _, known := isUsers[dir]; !known {
			isUsers[dir] = exists(s.original(dir)) && manifestIn(dir).Version == manifestIn(s.original(dir)).Version
			if !isUsers[dir] {
				s.found.Packages = append(s.found.Packages, dir)
			}
		}
		if isUsers[dir] && (loadable.MatchString(path) || exists(s.original(path))) {
			s.judge(path, s.isAsInCheckout(path))
		} else if loadable.MatchString(path) {
			s.judge(path, installed.IsZero() || !changed(path).After(installed))
		}
		return nil
	})
}

// programs looks for one that has been replaced since the last install.
func (s *survey) programs(bin string, installed time.Time) {
	entries, _ := os.ReadDir(bin)
	for _, entry := range entries {
		if path := filepath.Join(bin, entry.Name()); s.isWritten(path) {
			s.judge(path, !entry.Type().IsRegular() || !changed(path).After(installed) || s.isAsInCheckout(path))
		}
	}
}

type nodeManifest struct {
	Name, Version                                                         string
	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
}

func manifestIn(dir string) (m nodeManifest) {
	_ = json.Unmarshal([]byte(readText(filepath.Join(dir, "package.json"))), &m) // Whatever did parse is used.
	return m
}

// resolve returns the folder that a package's name leads to from another, or "".
func (d Declared) resolve(from, name string) string {
	for dir := from; strings.HasPrefix(dir+"/", d.root+"/"); dir = filepath.Dir(dir) {
		if found, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", name)); err == nil {
			return found
		}
	}
	return ""
}

// nodePackages returns the names of all that an install would bring.
func (d Declared) nodePackages() map[string]bool {
	names, seen := map[string]bool{}, map[string]bool{}
	queue := slices.Clone(d.node)
	for i := 0; i < len(queue); i++ {
		m := manifestIn(queue[i])
		names[m.Name] = true
		wanted := []map[string]string{m.Dependencies, m.OptionalDependencies, m.PeerDependencies}
		if i < len(d.node) {
			wanted = append(wanted, m.DevDependencies)
		}
		for _, group := range wanted {
			for name := range group {
				names[name] = true
				if dir := d.resolve(queue[i], name); dir != "" && !seen[dir] {
					seen[dir], queue = true, append(queue, dir)
				}
			}
		}
	}
	return names
}

func (d Declared) undeclaredInNode(packages []string) (strays []string) {
	var names map[string]bool
	for _, dir := range packages {
		m := inPackage.FindStringSubmatch(dir)
		if m == nil {
			continue
		}
		if names == nil {
			names = d.nodePackages()
		}
		if !names[m[2]] {
			strays = append(strays, dir)
		}
	}
	return strays
}

// IsPatched reports whether a path is in a package that a committed patch changes after each install.
func (d Declared) IsPatched(path string) bool {
	m := inPackage.FindStringSubmatch(path)
	return m != nil && slices.ContainsFunc(d.patches, func(patch string) bool {
		return strings.Contains(patch, filepath.Base(m[2]))
	})
}

// LacksInNode returns those of some packages that a script in a folder finds installed, and that no install
// would bring.
func (d Declared) LacksInNode(dir string, imported []string) []string {
	var names map[string]bool
	return slices.DeleteFunc(slices.Clone(imported), func(name string) bool {
		if d.resolve(dir, name) == "" {
			return true
		}
		if names == nil {
			names = d.nodePackages()
		}
		return names[name]
	})
}
