package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/mod/modfile"

	"gatekeeper/internal/index/syntax"
)

// IsManifest reports whether a file can change where imports lead.
func IsManifest(file string) bool {
	name := path.Base(file)
	return name == "go.mod" || name == "Cargo.toml" || name == "package.json" ||
		strings.HasSuffix(name, ".json") && (strings.Contains(name, "tsconfig") || strings.HasPrefix(name, "jsconfig"))
}

func (g *Graph) manifests(name string) []string {
	return slices.DeleteFunc(slices.Clone(g.Manifests), func(p string) bool { return path.Base(p) != name })
}

// imports returns a file with the module of each of its imports found. A Rust path can pass through
// names, so the resolver follows those instead.
func (g *Graph) imports(file int) *unit {
	u := &g.units[file]
	u.importsOnce.Do(func() {
		imports := g.head(file).Imports
		u.imported, u.bound = make([]*module, len(imports)), make(map[string][]int, len(imports))
		for i, imp := range imports {
			if i > 0 && imp.Module == imports[i-1].Module {
				u.imported[i] = u.imported[i-1]
			} else {
				u.imported[i] = g.findModule(file, imp.Module)
			}
			name := imp.As
			switch {
			case imp.Name == "*":
				name = "*"
			case u.family == syntax.Go && name == "" && u.imported[i] != nil:
				name = u.imported[i].name
			case u.family == syntax.Go && name == "":
				name = path.Base(imp.Module)
			}
			u.bound[name] = append(u.bound[name], i)
		}
	})
	return u
}

func (g *Graph) findModule(file int, name string) *module {
	switch f := g.units[file].family; {
	case name == "" || f == syntax.Rust:
		return nil
	case f == syntax.Go:
		return g.goPackage(file, name)
	case f == syntax.TypeScript:
		return g.scriptModule(file, name)
	case f == syntax.Python:
		return g.pythonModule(file, name)
	case f == syntax.Ruby:
		return g.included(file, strings.TrimSuffix(name, ".rb")+".rb")
	case f == syntax.PlainC, f == syntax.PHP && strings.HasSuffix(name, ".php"):
		return g.included(file, name)
	default:
		return g.namespaces[f]()[name]
	}
}

// included finds a file beside the one that names it, or else the nearest whose path ends that way.
func (g *Graph) included(file int, name string) *module {
	ruby := g.units[file].family == syntax.Ruby
	if m := g.fileAt(path.Join(g.dir(file), name)); m != nil && !ruby || strings.HasPrefix(name, ".") {
		return m
	}
	var best *module
	most := -1
	for _, other := range g.byName()[path.Base(name)] {
		above, ok := strings.CutSuffix("/"+g.Paths[other], "/"+name)
		// Ruby looks only on its load path, so "json" is not any file of that name.
		onPath := !ruby || slices.Contains([]string{".", "lib", "test", "spec", "src"}, path.Base(above))
		if near := nearness(g.Paths[file], g.Paths[other]); ok && onPath && other != file && near > most {
			best, most = &g.units[other].module, near
		}
	}
	return best
}

// listNamespaces also lists those that only hold others.
func (g *Graph) listNamespaces(f family) map[string]*module {
	all := map[string]*module{}
	for _, file := range g.filesOf(f) {
		own := g.head(file).Package
		for name := own; all[name] == nil; name = parentName(name) {
			all[name] = &module{family: f, name: name, shared: true}
		}
		all[own].files = append(all[own].files, file)
	}
	return all
}

func parentName(dotted string) string { return dotted[:max(0, strings.LastIndexByte(dotted, '.'))] }

// root is the folder of a Go module.
type root struct{ name, dir string }

func (g *Graph) listGoModules() []root {
	var roots []root
	for _, manifest := range g.manifests("go.mod") {
		source, dir := []byte(g.Read(manifest)), path.Dir(manifest)
		roots = append(roots, root{modfile.ModulePath(source), dir})
		if parsed, err := modfile.Parse(manifest, source, nil); err == nil {
			for _, r := range parsed.Replace {
				if modfile.IsDirectoryPath(r.New.Path) {
					roots = append(roots, root{r.Old.Path, path.Join(dir, r.New.Path)})
				}
			}
		}
	}
	return roots
}

// listGoPackages returns the packages in each folder, the one that others can import first.
func (g *Graph) listGoPackages() map[string][]*module {
	byDir := map[string][]*module{}
	for _, file := range g.filesOf(syntax.Go) {
		dir, name := g.dir(file), g.head(file).Package
		i := slices.IndexFunc(byDir[dir], func(m *module) bool { return m.name == name })
		if i < 0 {
			i, byDir[dir] = len(byDir[dir]), append(byDir[dir], &module{family: syntax.Go, name: name, shared: true})
		}
		byDir[dir][i].files = append(byDir[dir][i].files, file)
	}
	importable := func(m *module) int {
		if m.name == "main" || strings.HasSuffix(m.name, "_test") {
			return 0
		}
		return len(m.files)
	}
	for _, packages := range byDir {
		slices.SortStableFunc(packages, func(a, b *module) int { return importable(b) - importable(a) })
	}
	return byDir
}

func (g *Graph) goPackage(file int, name string) *module {
	var best *module
	var bestFit [2]int
	consider := func(dir string, length int) {
		fit := [2]int{length, nearness(g.Paths[file], dir+"/")}
		if packages := g.goPackages()[dir]; packages != nil && (best == nil || slices.Compare(fit[:], bestFit[:]) > 0) {
			best, bestFit = packages[0], fit
		}
	}
	for _, r := range g.goModules() {
		if rest, ok := strings.CutPrefix(name, r.name); ok && (rest == "" || rest[0] == '/') {
			consider(path.Join(r.dir, rest), len(r.name))
		} else if r.name == "std" {
			consider(path.Join(r.dir, name), 0)
		}
	}
	// With no go.mod, the tree is part of a module whose name is not known.
	for rest, more := name, len(g.goModules()) == 0 &&
		strings.Contains(name, "."); more; _, rest, more = strings.Cut(rest, "/") {
		consider(rest, len(rest))
	}
	return best
}

// scope returns the package or namespace that a file shares with others, if its language has those.
func (g *Graph) scope(file int) *module {
	switch f, name := g.units[file].family, g.head(file).Package; f {
	case syntax.Go:
		packages := g.goPackages()[g.dir(file)]
		return packages[slices.IndexFunc(packages, func(m *module) bool { return m.name == name })]
	case syntax.Java, syntax.CSharp, syntax.PHP:
		return g.namespaces[f]()[name]
	}
	return nil
}

// listPythonRoots returns the folders that hold top-level packages.
func (g *Graph) listPythonRoots() []string {
	roots := []string{"src"}
	for _, file := range g.byName()["__init__.py"] {
		if above := path.Dir(g.dir(file)); g.fileAt(above+"/__init__.py") == nil && !slices.Contains(roots, above) {
			roots = append(roots, above)
		}
	}
	return roots
}

func (g *Graph) pythonModule(file int, name string) *module {
	rest := strings.TrimLeft(name, ".")
	relative := strings.ReplaceAll(rest, ".", "/")
	if dots := len(name) - len(rest); dots > 0 {
		return g.pythonAt(path.Join(g.dir(file), strings.Repeat("../", dots-1), relative))
	}
	// Inside a package, `import json` does not mean the json.py next door.
	roots := slices.DeleteFunc(upwards(g.dir(file)), func(dir string) bool {
		return dir != "." && g.fileAt(dir+"/__init__.py") != nil
	})
	var plainFolder *module
	for _, dir := range roots {
		m := g.pythonAt(path.Join(dir, relative))
		if m != nil && m.files != nil {
			return m
		}
		plainFolder = cmp.Or(plainFolder, m)
	}
	top, below, _ := strings.Cut(relative, "/")
	if top == g.RootName && g.fileAt("__init__.py") != nil {
		return g.pythonAt(path.Clean(below))
	}
	var best *module
	most := -1
	for _, dir := range g.pythons() {
		if near := nearness(g.Paths[file], dir+"/"); near > most &&
			(dir == "src" || g.fileAt(path.Join(dir, top, "__init__.py")) != nil) {
			if m := g.pythonAt(path.Join(dir, relative)); m != nil {
				best, most = m, near
			}
		}
	}
	return cmp.Or(best, plainFolder)
}

// pythonAt returns the module at a path with no ending. A folder with no __init__.py has no file.
func (g *Graph) pythonAt(p string) *module {
	if m := g.fileAt(p+"/__init__.py", p+"/__init__.pyi"); m != nil {
		return &module{family: syntax.Python, files: m.files, dir: p}
	}
	if m := g.fileAt(p+".py", p+".pyi"); m != nil {
		return m
	}
	if i, _ := slices.BinarySearch(g.Paths, p+"/"); p == "." || i < len(g.Paths) && strings.HasPrefix(g.Paths[i], p+"/") {
		return &module{family: syntax.Python, dir: p}
	}
	return nil
}

// listCrates returns the root file of each library, by the name that code knows it by.
func (g *Graph) listCrates() map[string]string {
	crates := map[string]string{}
	for _, manifest := range g.manifests("Cargo.toml") {
		var m struct{ Package, Lib struct{ Name, Path string } }
		if _, err := toml.Decode(g.Read(manifest), &m); err == nil {
			name := strings.ReplaceAll(cmp.Or(m.Lib.Name, m.Package.Name), "-", "_")
			crates[name] = path.Join(path.Dir(manifest), cmp.Or(m.Lib.Path, "src/lib.rs"))
		}
	}
	return crates
}

// isCrateRoot knows Cargo's layout.
func (g *Graph) isCrateRoot(file int) bool {
	name, dir := path.Base(g.Paths[file]), g.dir(file)
	return name == "lib.rs" || name == "main.rs" || strings.HasSuffix("/"+dir, "/src/bin") ||
		slices.Contains([]string{"tests", "examples", "benches"}, path.Base(dir)) && !strings.Contains("/"+dir, "/src/")
}

// rustChild returns the file of `mod name;`.
func (g *Graph) rustChild(file int, name string) *module {
	dir := strings.TrimSuffix(g.Paths[file], ".rs")
	if path.Base(dir) == "mod" || g.isCrateRoot(file) {
		dir = g.dir(file)
	}
	return g.fileAt(dir+"/"+name+".rs", dir+"/"+name+"/mod.rs")
}

func (g *Graph) rustParent(file int) *module {
	if g.isCrateRoot(file) {
		return nil
	}
	dir := g.dir(file)
	if path.Base(g.Paths[file]) == "mod.rs" {
		if dir == "." {
			return nil
		}
		dir = path.Dir(dir)
	}
	return g.fileAt(dir+"/mod.rs", dir+".rs", dir+"/lib.rs", dir+"/main.rs")
}

func (g *Graph) rustCrate(file int) *module {
	if g.isCrateRoot(file) {
		return &g.units[file].module
	}
	for _, dir := range upwards(g.dir(file)) {
		if m := g.fileAt(dir+"/lib.rs", dir+"/main.rs"); m != nil {
			return m
		}
	}
	return nil
}
