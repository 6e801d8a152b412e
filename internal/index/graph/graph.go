// Package graph works out what each file's imports and names lead to, from the files' outlines and
// the project's manifests. It follows each language's scopes, and the types that can be read from
// the text. It is not a type checker: where a receiver's type is unknown it says so, or guesses.
package graph

import (
	"path"
	"slices"
	"sync"

	"gatekeeper/internal/index/syntax"
)

// Source is the tree that a graph is of. Its files are known by their positions in Paths.
type Source struct {
	// Paths is in order.
	Paths []string
	// Head needs only a file's package and imports.
	Head, Outline func(file int) *syntax.Outline
	References    func(file int) []syntax.Reference
	// Manifests holds the paths that IsManifest accepts, and Read returns the text of one.
	Manifests []string
	Read      func(path string) string
	// RootName is the name of the top folder, which may itself be a Python package.
	RootName string
}

// ID names a symbol by its file, and its position in that file's outline.
type ID struct{ File, Symbol int }

// Graph reads only as much of its source as each question needs. Any number of goroutines may use it.
type Graph struct {
	Source
	units []unit

	byName     func() map[string][]int
	goPackages func() map[string][]*module
	goModules  func() []root
	crates     func() map[string]string
	scripts    func() *scriptProject
	methodSets func() methodSets
	pythons    func() []string
	namespaces map[family]func() map[string]*module
	everywhere map[family]func() map[string][]ID
}

// family is a set of languages whose files can refer to each other.
type family = syntax.Language

func familyOf(language syntax.Language) family {
	switch language {
	case syntax.JavaScript, syntax.Vue, syntax.Svelte:
		return syntax.TypeScript
	case syntax.Kotlin:
		return syntax.Java
	case syntax.CPP:
		return syntax.PlainC
	}
	return language
}

// unit is one file.
type unit struct {
	family family
	// module is the file as other files import it.
	module module

	headOnce, symbolsOnce, importsOnce sync.Once

	head, outline *syntax.Outline
	named         map[string][]int
	// imported holds the module of each of head.Imports, or nil for one outside the tree.
	imported []*module
	// bound holds the positions in head.Imports of those that give each name, with "*" for whole modules.
	bound map[string][]int
}

// module is what an import names: a file, a Go package or a namespace.
type module struct {
	family family
	files  []int
	// name is a namespace's or a Go package's, and dir is where a Python package has its modules.
	name, dir string
	// shared says that the files have one scope.
	shared bool

	once  sync.Once
	named map[string][]ID
}

// New returns the graph of a source.
func New(source Source) *Graph {
	g := &Graph{Source: source, units: make([]unit, len(source.Paths))}
	for i, p := range source.Paths {
		u := &g.units[i]
		u.family = familyOf(syntax.For(p).Language)
		u.module.family, u.module.files = u.family, []int{i}
	}
	g.byName, g.goPackages, g.goModules = sync.OnceValue(g.listByName), sync.OnceValue(g.listGoPackages), sync.OnceValue(g.listGoModules)
	g.crates, g.scripts, g.pythons = sync.OnceValue(g.listCrates), sync.OnceValue(g.readScriptProject), sync.OnceValue(g.listPythonRoots)
	g.methodSets = sync.OnceValue(g.listMethodSets)
	g.namespaces, g.everywhere = map[family]func() map[string]*module{}, map[family]func() map[string][]ID{}
	for _, f := range syntax.Languages() {
		g.namespaces[f] = sync.OnceValue(func() map[string]*module { return g.listNamespaces(f) })
		g.everywhere[f] = sync.OnceValue(func() map[string][]ID { return g.listSymbols(g.filesOf(f)) })
	}
	return g
}

func (g *Graph) head(file int) *syntax.Outline {
	u := &g.units[file]
	u.headOnce.Do(func() { u.head = g.Head(file) })
	return u.head
}

// unit returns a file with its symbols read.
func (g *Graph) unit(file int) *unit {
	u := &g.units[file]
	u.symbolsOnce.Do(func() {
		u.outline = g.Outline(file)
		u.named = make(map[string][]int, len(u.outline.Symbols))
		for i := range u.outline.Symbols {
			name := u.outline.Symbols[i].Name
			u.named[name] = append(u.named[name], i)
		}
	})
	return u
}

// Symbol returns a symbol as Source.Outline gave it.
func (g *Graph) Symbol(id ID) *syntax.Symbol { return &g.unit(id.File).outline.Symbols[id.Symbol] }

// inFile returns a file's symbols of one name.
func (g *Graph) inFile(file int, name string) []ID {
	var ids []ID
	for _, symbol := range g.unit(file).named[name] {
		ids = append(ids, ID{file, symbol})
	}
	return ids
}

// inModule returns the symbols of one name in all of a module's files.
func (g *Graph) inModule(m *module, name string) []ID {
	m.once.Do(func() { m.named = g.listSymbols(m.files) })
	return m.named[name]
}

func (g *Graph) listSymbols(files []int) map[string][]ID {
	named := map[string][]ID{}
	for _, file := range files {
		symbols := g.unit(file).outline.Symbols
		for i := range symbols {
			if s := &symbols[i]; !s.Nested {
				named[s.Name] = append(named[s.Name], ID{file, i})
			}
		}
	}
	return named
}

func (g *Graph) filesOf(f family) []int {
	var files []int
	for i := range g.units {
		if g.units[i].family == f {
			files = append(files, i)
		}
	}
	return files
}

func (g *Graph) listByName() map[string][]int {
	files := map[string][]int{}
	for i, p := range g.Paths {
		files[path.Base(p)] = append(files[path.Base(p)], i)
	}
	return files
}

// fileAt returns the first of some paths that exists, as a module.
func (g *Graph) fileAt(paths ...string) *module {
	for _, p := range paths {
		if i, ok := slices.BinarySearch(g.Paths, path.Clean(p)); ok {
			return &g.units[i].module
		}
	}
	return nil
}

func (g *Graph) dir(file int) string { return path.Dir(g.Paths[file]) }

// upwards returns a folder and each one above it, ending with ".".
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// nearness counts the folders that two paths start with in common.
func nearness(a, b string) int {
	n := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			n++
		}
	}
	return n
}
