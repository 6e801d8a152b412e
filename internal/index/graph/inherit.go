package graph

import (
	"cmp"
	"go/ast"
	"go/parser"
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
)

// Inheritance says that a type extends or implements another.
type Inheritance struct {
	// Type.Symbol is -1 where Rust implements a trait for a type from outside the tree.
	Type, Base ID
	Use        syntax.Use
	// File and Line are where that is said, or for a Go interface where the type is declared.
	File, Line int
}

// Bases returns what a file says about which types extend or implement which.
func (g *Graph) Bases(file int) []Inheritance {
	var found []Inheritance
	r := g.resolver()
	for _, b := range g.unit(file).outline.Bases {
		base := r.base(file, b)
		if base.is != aSymbol {
			continue
		}
		sub := r.choose(file, g.inFile(file, b.Type), aType, func(_ ID, s *syntax.Symbol) bool {
			return s.FirstLine <= b.Line && b.Line <= s.EndLine
		})
		if sub.is != aSymbol {
			sub = r.enclosing(file, b.Type)
		}
		switch {
		case sub.is != aSymbol:
			sub.id = ID{file, -1}
		case sub.id == base.id:
			continue
		case g.Symbol(base.id).Kind == syntax.Interface && g.Symbol(sub.id).Kind != syntax.Interface:
			b.Use = syntax.Implements // C# and Kotlin write both alike.
		}
		found = append(found, Inheritance{Type: sub.id, Base: base.id, Use: b.Use, File: file, Line: b.Line})
	}
	return found
}

// methodSet is a Go type with its methods by name.
type methodSet struct {
	id      ID
	methods map[string]ID
}

// methodSets has the interfaces, and for each name the other types that have such a method.
type methodSets struct {
	interfaces []methodSet
	having     map[string][]methodSet
}

func (g *Graph) listMethodSets() methodSets {
	files := g.filesOf(syntax.Go)
	parallel.Each(len(files), func(i int) { g.unit(files[i]) })
	own := map[*module]map[string][]ID{}
	for _, file := range files {
		scope := g.scope(file)
		if own[scope] == nil {
			own[scope] = map[string][]ID{}
		}
		for i, s := range g.unit(file).outline.Symbols {
			if s.Kind == syntax.Method && !s.Nested {
				own[scope][s.Parent] = append(own[scope][s.Parent], ID{file, i})
			}
		}
	}
	var interfaces []methodSet
	having := map[string][]methodSet{}
	for _, file := range files {
		r := g.resolver()
		for i, s := range g.unit(file).outline.Symbols {
			if !s.Kind.IsType() || s.Nested {
				continue
			}
			set := methodSet{ID{file, i}, map[string]ID{}}
			if r.gatherMethods(set.id, own, set.methods, 0); s.Kind == syntax.Interface {
				interfaces = append(interfaces, set)
				continue
			}
			for name := range set.methods {
				having[name] = append(having[name], set)
			}
		}
	}
	return methodSets{interfaces, having}
}

// ImpliedBases returns the pairs of a Go type and an interface whose methods it has, where their
// files are relevant. Parameters and results are compared by their types' names, without packages,
// so it needs signatures.
func (g *Graph) ImpliedBases(signature func(ID) string, relevant func(typeFile, interfaceFile int) bool) []Inheritance {
	interfaces, having := g.methodSets().interfaces, g.methodSets().having
	found := make([][]Inheritance, len(interfaces))
	parallel.With(len(interfaces), func() map[ID]string { return map[ID]string{} }, func(shapes map[ID]string, i int) {
		shape := func(id ID) string {
			if shapes[id] == "" {
				shapes[id] = shapeOf(signature(id), g.Symbol(id).Name)
			}
			return shapes[id]
		}
		wanted := interfaces[i]
		names := slices.SortedFunc(maps.Keys(wanted.methods), func(a, b string) int {
			return cmp.Or(len(having[a])-len(having[b]), strings.Compare(a, b))
		})
		if len(names) == 0 {
			return
		}
		for _, candidate := range having[names[0]] {
			if relevant(candidate.id.File, wanted.id.File) && !slices.ContainsFunc(names, func(name string) bool {
				method, ok := candidate.methods[name]
				theirs := wanted.methods[name]
				return !ok || !g.Symbol(method).Exported && g.dir(method.File) != g.dir(theirs.File) ||
					shape(method) != shape(theirs) && !strings.Contains(signature(wanted.id), "[") // Type parameters would differ by name.
			}) {
				found[i] = append(found[i], Inheritance{
					candidate.id, wanted.id, syntax.Implements, candidate.id.File, g.Symbol(candidate.id).Line,
				})
			}
		}
	})
	return slices.Concat(found...)
}

// gatherMethods adds a Go type's methods, and then those of the types that it embeds.
func (r *resolver) gatherMethods(id ID, own map[*module]map[string][]ID, into map[string]ID, depth int) {
	if r.units[id.File].family != syntax.Go || depth > 4 {
		return
	}
	for _, method := range own[r.scope(id.File)][r.Symbol(id).Name] {
		if _, hidden := into[r.Symbol(method).Name]; !hidden {
			into[r.Symbol(method).Name] = method
		}
	}
	for _, base := range r.bases(id) {
		if base.is == aSymbol {
			r.gatherMethods(base.id, own, into, depth+1)
		}
	}
}

// shapeOf reduces a Go method's signature to the types of its parameters and results.
func shapeOf(signature, name string) string {
	if strings.HasPrefix(signature, "func (") {
		_, signature, _ = strings.Cut(signature, ") ")
	}
	source := "func" + strings.TrimPrefix(signature, name)
	parsed, _ := parser.ParseExpr(source)
	function, ok := parsed.(*ast.FuncType)
	if !ok {
		return source
	}
	var shape strings.Builder
	var write func(node ast.Node) bool
	write = func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FieldList:
			shape.WriteString("(")
		case *ast.Field:
			for range max(1, len(n.Names)) {
				ast.Inspect(n.Type, write)
				shape.WriteString(",")
			}
			return false
		case *ast.SelectorExpr:
			shape.WriteString(n.Sel.Name)
			return false
		case *ast.InterfaceType:
			shape.WriteString("any")
			return false
		case *ast.Ident:
			shape.WriteString(n.Name)
		case *ast.StarExpr:
			shape.WriteString("*")
		case *ast.ArrayType, *ast.Ellipsis, *ast.MapType, *ast.ChanType:
			shape.WriteString("[]")
		}
		return true
	}
	ast.Inspect(function, write)
	return shape.String()
}

// Imported reports whether a file shares a package with another, or imports the other's.
func (g *Graph) Imported(file, other int) bool {
	scope := g.scope(other)
	return scope == g.scope(file) || slices.Contains(g.imports(file).imported, scope)
}
