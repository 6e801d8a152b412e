package graph

import (
	"path"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// member resolves of.name, for code in a file.
func (r *resolver) member(from int, of thing, name string, w want) thing {
	var t thing
	switch of.is {
	case aModule:
		if t = r.ofModule(from, of.module, name, w); t.is == nothing {
			t.is = foreign
		}
	case aSymbol:
		t = r.remember(question{'m', of.id, name, "", w}, func() thing { return r.ofSymbol(of.id, name, w) })
	case foreign:
		t.is = foreign
	}
	if t.is == nothing {
		t.is = unknown
	}
	return t
}

func (r *resolver) ofModule(from int, m *module, name string, w want) thing {
	if m.shared {
		t := r.choose(from, r.inModule(m, name), w, isTopLevel)
		if t.is == nothing && m.family != syntax.Go {
			if inner := r.namespaces[m.family]()[strings.TrimPrefix(m.name+"."+name, ".")]; inner != nil {
				return moduleThing(inner)
			}
		}
		return t
	}
	var t thing
	for _, file := range m.files {
		if m.family == syntax.Rust && name == "super" {
			return moduleThing(r.rustParent(file))
		}
		if t = r.inScope(file, name, w); t.inTree() {
			return t
		}
		// A module may be declared by a macro, where no outline shows it.
		if m.family == syntax.Rust && r.rustChild(file, name) != nil {
			return moduleThing(r.rustChild(file, name))
		}
	}
	if m.dir != "" {
		return moduleThing(r.pythonAt(path.Join(m.dir, name)))
	}
	return t
}

func (r *resolver) ofSymbol(id ID, name string, w want) thing {
	owner := r.Symbol(id)
	if !owner.Kind.IsCallable() {
		if t := r.declaredIn(id, name, w); t.is != nothing {
			return t
		}
	}
	var last thing
	for _, base := range r.bases(id) {
		if last = r.member(id.File, base, name, w); last.inTree() {
			return last
		}
	}
	switch {
	case owner.Kind == syntax.Module && r.units[id.File].family == syntax.Rust:
		return r.imported(id.File, name, w)
	case owner.Kind == syntax.Method && owner.Name == "new" && owner.Of == "":
		return r.member(id.File, r.enclosing(id.File, owner.Parent), name, w)
	case owner.Of != "":
		return r.member(id.File, r.path(id.File, owner.Parent, owner.Of, aType), name, w)
	case r.units[id.File].family == syntax.Go && owner.Kind.IsType():
		return thing{is: foreign}
	}
	return last
}

// declaredIn finds a type's own member, wherever its language lets that be declared.
func (r *resolver) declaredIn(id ID, name string, w want) thing {
	owner, f := r.Symbol(id), r.units[id.File].family
	named := func(_ ID, s *syntax.Symbol) bool { return s.Parent == owner.Name }
	own := r.inFile(id.File, name)
	t := r.choose(id.File, own, w, func(id ID, s *syntax.Symbol) bool {
		return named(id, s) && owner.Line <= s.Line && s.Line <= owner.EndLine
	})
	if t.is != nothing && !r.Symbol(t.id).Bodiless {
		return t
	}
	switch {
	case owner.Nested:
		return t
	case f == syntax.Go, f == syntax.CSharp:
		return r.choose(id.File, r.inModule(r.scope(id.File), name), w, named)
	case f == syntax.Rust:
		return r.choose(id.File, r.everywhere[f]()[name], w, func(other ID, s *syntax.Symbol) bool {
			return named(other, s) && (other.File == id.File || r.enclosing(other.File, s.Parent).id == id)
		})
	case f == syntax.PlainC, f == syntax.Ruby:
		return r.nearest(id.File, r.everywhere[f]()[name], w, func(other ID, s *syntax.Symbol) bool {
			if !named(other, s) {
				return false
			}
			// A class of this name in another namespace is another class.
			theirs := r.enclosing(other.File, s.Parent)
			return theirs.is != aSymbol || r.Symbol(theirs.id).Parent == owner.Parent
		})
	case f == syntax.TypeScript:
		return r.choose(id.File, own, w, named) // Declarations of one name merge.
	}
	return t
}

// bases returns what a type's own file says that it extends or implements.
func (r *resolver) bases(id ID) []thing {
	var found []thing
	s := r.Symbol(id)
	for _, b := range r.unit(id.File).outline.Bases {
		if b.Type == s.Name && (s.FirstLine <= b.Line && b.Line <= s.EndLine || r.units[id.File].family == syntax.Rust) {
			if t := r.base(id.File, b); t.is != aSymbol || t.id != id {
				found = append(found, t)
			}
		}
	}
	return found
}

func (r *resolver) base(file int, b syntax.Base) thing { return r.path(file, "", b.Name, aType) }

// Owner returns the type that a member belongs to.
func (g *Graph) Owner(member ID) (ID, bool) {
	t := g.resolver().enclosing(member.File, g.Symbol(member).Parent)
	return t.id, t.is == aSymbol
}

// Member returns a type's member of some name, which may be inherited.
func (g *Graph) Member(owner ID, name string) (ID, bool) {
	t := g.resolver().ofSymbol(owner, name, aValue)
	return t.id, t.is == aSymbol
}
