package untracked

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

// nodeSearch finds what was installed into the copy of a node_modules folder.
type nodeSearch struct {
	installs
	before ledger
}

func nodeInstalls(t *tree, before ledger) installs {
	s := nodeSearch{installs: installs{tree: t}, before: before}
	s.folder(t.to, "")
	return s.installs
}

// folder searches a node_modules folder, or the folder of a scope in one.
func (s *nodeSearch) folder(dir, scope string) {
	if !stampOf(dir).isDir() {
		return
	}
	for _, name := range namesIn(dir) {
		path := dir + "/" + name
		switch {
		case name == ".pnpm":
			s.store(path)
		case name == ".bin":
			for _, launcher := range namesIn(path) {
				s.bookkeep(path + "/" + launcher)
			}
		case strings.HasPrefix(name, "."):
			s.bookkeep(path)
		case strings.HasPrefix(name, "@"):
			s.folder(path, name+"/")
		default:
			s.pkg(path, scope+name)
		}
	}
}

// store searches pnpm's folder, which has a node_modules for each version of each package.
func (s *nodeSearch) store(dir string) {
	for _, name := range namesIn(dir) {
		switch path := dir + "/" + name; name {
		case "node_modules":
			s.folder(path, "")
		case "lock.yaml":
			s.bookkeep(path)
		default:
			s.folder(path+"/node_modules", "")
		}
	}
}

func (s *nodeSearch) bookkeep(path string) {
	if !stampOf(path).isDir() && !s.before.isUntouched(path) {
		s.bookkeeping = append(s.bookkeeping, path)
	}
}

func (s *nodeSearch) pkg(dir, name string) {
	witness := dir
	if stampOf(dir).isDir() {
		witness = dir + "/package.json"
		s.folder(dir+"/node_modules", "")
	}
	if s.before.isUntouched(witness) {
		return
	}
	p := install{name: name, version: nodeVersion(dir), paths: []string{dir}}
	// In the store, each version has a place of its own, so the user's is not at this one.
	p.isLatest = !strings.Contains(dir, "/.pnpm/")
	if s.tree.top != nil {
		p.usersVersion = nodeVersion(s.tree.from + strings.TrimPrefix(dir, s.tree.to))
		users := stampOf(s.tree.from + strings.TrimPrefix(witness, s.tree.to))
		p.isLatest = p.isLatest && users.Changed <= stampOf(witness).Changed
	}
	switch {
	case p.version == "":
	case p.version != p.usersVersion:
		s.packages = append(s.packages, p)
	case witness == dir:
		s.bookkeep(dir) // pnpm links the same version elsewhere when its peers change.
	}
}

// nodeVersion returns the version of the package in dir, and nothing if there is no package.
func nodeVersion(dir string) string {
	manifest := struct{ Version string }{Version: "none"}
	if err := json.Unmarshal([]byte(readText(filepath.Join(dir, "package.json"))), &manifest); err != nil {
		return ""
	}
	return manifest.Version
}
