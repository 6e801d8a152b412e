package graph

import (
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// thing is what a name stands for.
type thing struct {
	is     meaning
	id     ID
	module *module
}

type meaning int

const (
	// nothing is the answer of a scope that does not have the name.
	nothing meaning = iota
	aSymbol
	aModule
	// foreign is something from outside the tree, and unknown a value whose type cannot be read.
	foreign
	unknown
)

func moduleThing(m *module) thing {
	if m == nil {
		return thing{is: foreign}
	}
	return thing{is: aModule, module: m}
}

func (t thing) inTree() bool { return t.is == aSymbol || t.is == aModule }

// want says what to prefer when a type and a value have one name.
type want bool

const (
	aValue want = false
	aType  want = true
)

// question is one look-up, by which its answer is remembered.
type question struct {
	kind         byte
	id           ID
	name, within string
	want         want
}

// resolver answers the questions of one file. It shares no answers with those of other files, so
// that where a cycle is cut does not depend on which file came first.
type resolver struct {
	*Graph
	answers map[question]thing
}

func (g *Graph) resolver() *resolver { return &resolver{g, map[question]thing{}} }

// remember answers a question once. Asked again on the way to its answer, it finds nothing.
func (r *resolver) remember(q question, answer func() thing) thing {
	t, ok := r.answers[q]
	if !ok {
		r.answers[q] = thing{}
		t = answer()
		r.answers[q] = t
	}
	return t
}

// choose returns the best of the symbols that pass a test, for code in a file.
func (r *resolver) choose(from int, ids []ID, w want, test func(ID, *syntax.Symbol) bool) thing {
	best, most := thing{}, -1
	for _, id := range ids {
		s := r.Symbol(id)
		if !test(id, s) {
			continue
		}
		merit := nearness(r.Paths[from], r.Paths[id.File])
		for bit, good := range []bool{!strings.HasSuffix(r.Paths[id.File], "_test.go"), id.File == from, !s.Bodiless, s.Kind != syntax.Module, s.Kind.IsType() == bool(w)} {
			if good {
				merit += 1 << (8 + bit)
			}
		}
		if merit > most {
			best, most = thing{is: aSymbol, id: id}, merit
		}
	}
	return best
}

func isTopLevel(_ ID, s *syntax.Symbol) bool { return s.Parent == "" && !s.Nested }

func isMember(s *syntax.Symbol) bool { return s.Kind == syntax.Method || s.Kind == syntax.Property }

// path resolves a dotted name, as it is written in a file inside a type.
func (r *resolver) path(file int, within, dotted string, w want) thing {
	return r.remember(question{'p', ID{File: file}, dotted, within, w}, func() thing {
		cut := strings.LastIndexByte(dotted, '.')
		if cut < 0 {
			return r.name(file, within, dotted, w)
		}
		// Python's `import a.b` binds the whole of that name.
		if t := r.imported(file, dotted, w); t.is != nothing {
			return t
		}
		return r.member(file, r.path(file, within, dotted[:cut], aValue), dotted[cut+1:], w)
	})
}

// name resolves a name with nothing before it.
func (r *resolver) name(file int, within, name string, w want) thing {
	f := r.units[file].family
	switch {
	case name == syntax.Unknown:
		return thing{is: unknown}
	case name == syntax.Self && f != syntax.Go:
		return r.enclosing(file, within)
	case f == syntax.Rust && (name == "crate" || name == "super"):
		return r.rustStart(file, name, 0)
	case name == syntax.Super && f != syntax.Go:
		if own := r.enclosing(file, within); own.is == aSymbol && len(r.bases(own.id)) > 0 {
			return r.bases(own.id)[0]
		}
		return thing{is: foreign}
	}
	// Some languages let a type's code name its members alone. A type's name means it, not its constructor.
	if within != "" && (f == syntax.Java || f == syntax.CSharp || f == syntax.PlainC || f == syntax.Ruby) {
		if t := r.member(file, r.enclosing(file, within), name, w); t.is == aSymbol && r.Symbol(t.id).Parent != name {
			return t
		}
	}
	if t := r.inScope(file, name, w); t.is != nothing {
		return t
	}
	// What is left of the file's own: the members of its namespaces and outer types.
	if t := r.choose(file, r.inFile(file, name), w, func(_ ID, s *syntax.Symbol) bool { return !isMember(s) && !s.Nested }); t.is != nothing {
		return t
	}
	if t := r.global(file, name, w); t.is != nothing {
		return t
	}
	return thing{is: foreign}
}

func (r *resolver) enclosing(file int, within string) thing {
	if within == "" {
		return thing{is: unknown}
	}
	own := r.choose(file, r.inFile(file, within), aType, func(_ ID, s *syntax.Symbol) bool { return !isMember(s) })
	if own.is != nothing {
		return own
	}
	return r.path(file, "", within, aType)
}

// inScope looks at the top of a file: what it declares, imports, and shares with its package.
func (r *resolver) inScope(file int, name string, w want) thing {
	return r.remember(question{'s', ID{File: file}, name, "", w}, func() thing {
		own := r.choose(file, r.inFile(file, name), w, isTopLevel)
		if own.is != nothing && !r.Symbol(own.id).Bodiless {
			return own
		}
		if t := r.imported(file, name, w); t.is != nothing {
			return t
		}
		u := r.imports(file)
		if u.family == syntax.PlainC || u.family == syntax.Ruby {
			return thing{}
		}
		for scope := r.scope(file); scope != nil; scope = r.namespaces[u.family]()[parentName(scope.name)] {
			if t := r.choose(file, r.inModule(scope, name), w, isTopLevel); t.is != nothing {
				return t
			}
			if u.family != syntax.CSharp || scope.name == "" {
				break
			}
		}
		for _, i := range u.bound["*"] {
			if t := r.member(file, r.source(file, i), name, w); t.inTree() {
				return t
			}
		}
		return thing{}
	})
}

// imported looks among the names that a file's imports give it.
func (r *resolver) imported(file int, name string, w want) thing {
	var t thing
	for _, i := range r.imports(file).bound[name] {
		if t = r.binding(file, i, w); t.inTree() {
			break
		}
	}
	return t
}

// source returns what one of a file's imports takes its name from.
func (r *resolver) source(file, index int) thing {
	u, imp := r.imports(file), r.head(file).Imports[index]
	if u.imported[index] != nil || u.family != syntax.Rust && u.family != syntax.Java && u.family != syntax.CSharp {
		return moduleThing(u.imported[index])
	}
	if imp.Submodule && strings.HasPrefix(imp.Module, "./") {
		return moduleThing(r.fileAt(path.Join(r.dir(file), imp.Module)))
	}
	if imp.Submodule {
		return moduleThing(r.rustChild(file, path.Join(append(r.inlineModules(file, imp.Line), imp.As)...)))
	}
	// The path may pass through types, and in Rust through other imports.
	parts := strings.Split(imp.Module, ".")
	t := moduleThing(r.namespaces[u.family]()[""])
	if u.family == syntax.Rust {
		t, parts = r.rustStart(file, parts[0], imp.Line), parts[1:]
	}
	for _, part := range parts {
		t = r.member(file, t, part, aType)
	}
	return t
}

// binding returns what one of a file's imports brings in.
func (r *resolver) binding(file, index int, w want) thing {
	imp := r.head(file).Imports[index]
	if imp.Module == "" {
		return r.inScope(file, imp.Name, w)
	}
	from := r.source(file, index)
	if imp.Name == "" || imp.Name == "*" {
		return from
	}
	switch t := r.member(file, from, imp.Name, w); {
	case t.inTree():
		return t
	case imp.Name == "default":
		return from // What a CommonJS module exports is its default.
	}
	return thing{is: foreign}
}

// rustStart resolves the first part of a path, on a line of a file.
func (r *resolver) rustStart(file int, name string, line int) thing {
	own := moduleThing(&r.units[file].module)
	switch name {
	case "crate":
		return moduleThing(r.rustCrate(file))
	case "self":
		return own
	case "super":
		if r.inlineModules(file, line) != nil {
			return own
		}
		return moduleThing(r.rustParent(file))
	}
	if t := r.inScope(file, name, aType); t.inTree() {
		return t
	}
	return moduleThing(r.fileAt(r.crates()[name]))
}

// inlineModules names the `mod name { ... }` blocks around a line, the outermost first.
func (r *resolver) inlineModules(file, line int) []string {
	var names []string
	for _, s := range r.unit(file).outline.Symbols {
		if s.Kind == syntax.Module && s.Line <= line && line <= s.EndLine {
			names = append(names, s.Name)
		}
	}
	return names
}

// global looks beyond a file's imports, as far as its language does.
func (r *resolver) global(file int, name string, w want) thing {
	switch f := r.units[file].family; f {
	case syntax.Java, syntax.CSharp, syntax.PHP:
		if f == syntax.Java && name[0] < 'a' {
			return thing{}
		}
		return r.member(file, moduleThing(r.namespaces[f]()[""]), name, w)
	case syntax.Rust:
		if m := r.fileAt(r.crates()[name]); m != nil {
			return moduleThing(m)
		}
		return r.choose(file, r.everywhere[f]()[name], w, func(_ ID, s *syntax.Symbol) bool { return s.Kind == syntax.Macro })
	case syntax.PlainC, syntax.Ruby:
		return r.nearest(file, r.everywhere[f]()[name], w, func(id ID, s *syntax.Symbol) bool {
			return !isMember(s) && (id.File == file || f == syntax.Ruby || isHeader(r.Paths[id.File]) || s.Exported && !s.Kind.IsType() && s.Kind != syntax.Macro)
		})
	}
	return thing{}
}

func isHeader(file string) bool { return strings.HasPrefix(path.Ext(file), ".h") }

// nearest is choose for the languages that have one scope for the whole program. It prefers the files
// that are included, and the sources that go with those headers.
func (r *resolver) nearest(file int, ids []ID, w want, test func(ID, *syntax.Symbol) bool) thing {
	if len(ids) > 1 {
		stem := func(file int) string { return strings.TrimSuffix(path.Base(r.Paths[file]), path.Ext(r.Paths[file])) }
		t := r.choose(file, ids, w, func(id ID, s *syntax.Symbol) bool {
			return !s.Bodiless && test(id, s) && (stem(id.File) == stem(file) || slices.ContainsFunc(r.imports(file).imported, func(m *module) bool {
				return m != nil && (m.files[0] == id.File || !isHeader(r.Paths[id.File]) && r.units[file].family == syntax.PlainC && stem(m.files[0]) == stem(id.File))
			}))
		})
		if t.is != nothing {
			return t
		}
	}
	return r.choose(file, ids, w, test)
}
