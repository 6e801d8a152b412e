package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

// Symbol is one declaration.
type Symbol struct {
	// ID is the path, the qualified name and the line. Symbols accepts it.
	ID     string      `json:"id"`
	Name   string      `json:"name"`
	Kind   syntax.Kind `json:"kind"`
	Parent string      `json:"parent"`
	Path   string      `json:"path"`
	// Line and Column are those of the name. FirstLine takes in the comment and annotations above it.
	Line       int    `json:"line"`
	Column     int    `json:"column"`
	FirstLine  int    `json:"first_line"`
	EndLine    int    `json:"end_line"`
	Signature  string `json:"signature"`
	Doc        string `json:"doc"`
	Exported   bool   `json:"exported"`
	References int    `json:"references"`

	id graph.ID
}

// Qualified is the name after its parent's.
func (s Symbol) Qualified() string { return strings.TrimPrefix(s.Parent+"."+s.Name, ".") }

func qualified(s *syntax.Symbol) string { return Symbol{Name: s.Name, Parent: s.Parent}.Qualified() }

// describe returns symbols in the order given.
func (ix *Index) describe(ids []graph.ID) []Symbol {
	symbols := make([]Symbol, len(ids))
	if len(ids) == 0 {
		return symbols
	}
	wanted := make([]bool, len(ix.files))
	for _, id := range ids {
		wanted[id.File] = true
	}
	counts, outlines := ix.references(func(file int) bool { return wanted[file] }), ix.outlines()
	for i, id := range ids {
		symbols[i] = ix.symbolOf(id, outlines.symbol(id))
		symbols[i].References = counts[id]
	}
	return symbols
}

func (ix *Index) symbolOf(id graph.ID, s *syntax.Symbol) Symbol {
	path := ix.files[id.File].Path
	return Symbol{
		ID: fmt.Sprintf("%s:%s:%d", path, qualified(s), s.Line), Name: s.Name, Kind: s.Kind, Parent: s.Parent, Path: path,
		Line: s.Line, Column: s.Column, FirstLine: s.FirstLine, EndLine: s.EndLine,
		Signature: s.Signature, Doc: s.Doc, Exported: s.Exported, id: id,
	}
}

// Outline returns the symbols of some files, in the order of the source.
func (ix *Index) Outline(paths ...string) ([]Symbol, error) {
	var ids []graph.ID
	for _, path := range paths {
		file, err := ix.find(path)
		if err != nil {
			return nil, err
		}
		for symbol := range ix.files[file].symbols() {
			ids = append(ids, graph.ID{File: file, Symbol: symbol})
		}
	}
	return ix.describe(ids), nil
}

// Declarations is Outline for one file, without the counts of references, which need every name resolved.
func (ix *Index) Declarations(path string) []Symbol {
	file, found := ix.position(path)
	if !found {
		return nil
	}
	var symbols []Symbol
	for i, s := range ix.files[file].outline().Symbols {
		symbols = append(symbols, ix.symbolOf(graph.ID{File: file, Symbol: i}, &s))
	}
	return symbols
}

// Symbols returns the declarations of a name, the most important first. A parent, package or module may
// come before the name (Store.Get, store.Open, Store::get), and a path and a colon before that.
func (ix *Index) Symbols(name string) []Symbol {
	name = strings.NewReplacer("::", ".", "->", ".", `\`, ".").Replace(strings.TrimSuffix(strings.TrimSpace(name), "()"))
	fields := strings.Split(name, ":")
	path, line := "", ""
	if name = fields[0]; len(fields) > 1 {
		path, name, line = fields[0], fields[1], strings.Join(fields[2:], ":")
	}
	own := syntax.LastName(name)
	qualifier := strings.TrimSuffix(strings.TrimSuffix(name, own), ".")
	var ids []graph.ID
	for file, f := range ix.files {
		if !f.mayMention(symbolsPart, own) || path != "" && !strings.HasSuffix("/"+f.Path, "/"+path) {
			continue
		}
		outline := f.outline()
		for i, s := range outline.Symbols {
			if s.Name == own && (line == "" || line == fmt.Sprint(s.Line)) &&
				isQualifiedBy(qualifier, f.Path, outline.Package, s.Parent) {
				ids = append(ids, graph.ID{File: file, Symbol: i})
			}
		}
	}
	symbols := ix.describe(ids)
	weight := func(s Symbol) float64 {
		return float64(s.References+1) * standing(ix.files[s.id.File].role) * kindWorth(&syntax.Symbol{Kind: s.Kind, Exported: s.Exported})
	}
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return cmp.Compare(weight(b), weight(a)) })
	return symbols
}

func isQualifiedBy(qualifier, path, pkg, parent string) bool {
	module := strings.ReplaceAll(path[:max(0, strings.LastIndexByte(path, '.'))], "/", ".")
	return qualifier == "" || slices.ContainsFunc([]string{pkg, module}, func(outer string) bool {
		return strings.HasSuffix(strings.TrimSuffix("."+outer+"."+parent, "."), "."+qualifier)
	})
}

// SimilarNames returns up to five declared names that one which was not found may have meant.
func (ix *Index) SimilarNames(name string) []string {
	wanted := strings.ToLower(syntax.LastName(name[strings.LastIndexByte(name, ':')+1:]))
	distances := map[string]int{}
	var mu sync.Mutex
	parallel.Each(len(ix.files), func(file int) {
		for _, s := range ix.files[file].names() {
			lower, distance := strings.ToLower(s.Name), len(wanted)
			if len(wanted) > 3 && strings.Contains(lower, wanted) {
				distance = min(len(lower)-len(wanted), len(wanted)/3)
			} else if gap := len(lower) - len(wanted); max(gap, -gap) <= 2 {
				distance = levenshtein.ComputeDistance(lower, wanted)
			}
			if distance <= len(wanted)/3 && wanted != "" {
				mu.Lock()
				distances[qualified(&s)] = distance
				mu.Unlock()
			}
		}
	})
	var names []string
	for name := range distances {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], len(a)-len(b), strings.Compare(a, b))
	})
	return names[:min(len(names), 5)]
}

// Usage is one place where a symbol is used.
type Usage struct {
	Path   string     `json:"path"`
	Line   int        `json:"line"`
	Column int        `json:"column"`
	Kind   syntax.Use `json:"kind"`
	// Context is the line.
	Context string `json:"context"`
	// Certain is false where the receiver's type could not be read, and the name alone decided.
	Certain bool `json:"certain"`
	// Source is what found it: a language server, "index" or "text".
	Source string `json:"source,omitempty"`
	// Other is, for a possible usage, the id of the declaration that it more likely belongs to.
	Other string `json:"other,omitempty"`
}

// Usages returns where a symbol that this index returned is used, in order of path and line.
func (ix *Index) Usages(s Symbol) []Usage {
	return ix.usagesIn(ix.users(func(id graph.ID) bool { return id == s.id }), func(use graph.Use) bool {
		return use.Certainty != graph.Possible && use.Target == s.id
	})
}

// PossibleUsages returns where a member of some name is used, on a receiver whose type could not
// be read. Any symbol of that name may be meant, or none.
func (ix *Index) PossibleUsages(name string) []Usage {
	var files []int
	for file, f := range ix.files {
		if f.mayMention(referencesPart, name) {
			files = append(files, file)
		}
	}
	return ix.usagesIn(files, func(use graph.Use) bool { return use.Certainty == graph.Possible && use.Name == name })
}

func (ix *Index) usagesIn(files []int, wanted func(graph.Use) bool) []Usage {
	found := make([][]Usage, len(files))
	parallel.Each(len(files), func(i int) {
		uses := slices.DeleteFunc(ix.graph().Uses(files[i]), func(use graph.Use) bool { return !wanted(use) })
		if len(uses) == 0 {
			return
		}
		lines, _ := ix.lines(files[i])
		bases := ix.graph().Bases(files[i])
		for _, use := range uses {
			for _, site := range use.Sites {
				line := excerpt("", lines, site.Line, site.Line).Text
				u := Usage{
					Path: ix.files[files[i]].Path, Line: site.Line, Column: site.Column, Kind: use.Use,
					Context: text.Line(line, 200), Certain: use.Certainty == graph.Certain,
				}
				u.Column = cmp.Or(u.Column, max(0, strings.Index(line, use.Name))+1)
				if at := slices.IndexFunc(bases, func(b graph.Inheritance) bool { return b.Line == site.Line && b.Base == use.Target }); at >= 0 {
					u.Kind = bases[at].Use
				}
				found[i] = append(found[i], u)
			}
		}
		slices.SortFunc(found[i], func(a, b Usage) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	})
	return append([]Usage{}, slices.Concat(found...)...)
}

// Implementations returns the types that extend or implement a type, directly or not. For a method,
// it returns their methods of the same name.
func (ix *Index) Implementations(s Symbol) []Symbol {
	g, owner := ix.graph(), s.id
	if s.Kind == syntax.Method {
		var ok bool
		if owner, ok = g.Owner(s.id); !ok {
			return []Symbol{}
		}
	}
	below := map[graph.ID][]graph.ID{}
	for _, i := range ix.inheritance() {
		if i.Type.Symbol >= 0 {
			below[i.Base] = append(below[i.Base], i.Type)
		}
	}
	var ids []graph.ID
	seen := map[graph.ID]bool{owner: true, s.id: true}
	for queue := slices.Clone(below[owner]); len(queue) > 0; queue = queue[1:] {
		id, ok := queue[0], true
		if seen[id] {
			continue
		}
		seen[id], queue = true, append(queue, below[id]...)
		if s.Kind == syntax.Method {
			id, ok = g.Member(id, s.Name)
			ok = ok && !seen[id]
		}
		if ok {
			seen[id], ids = true, append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b graph.ID) int { return cmp.Or(a.File-b.File, a.Symbol-b.Symbol) })
	return ix.describe(ids)
}

// findInheritance returns every pair of a type and its base.
func (ix *Index) findInheritance() []graph.Inheritance {
	found := make([][]graph.Inheritance, len(ix.files))
	parallel.Each(len(found), func(file int) { found[file] = ix.graph().Bases(file) })
	return slices.Concat(append(found, ix.impliedBases(func(_, _ int) bool { return true }))...)
}

func (ix *Index) impliedBases(relevant func(typeFile, interfaceFile int) bool) []graph.Inheritance {
	var mu sync.Mutex
	outlines := ix.outlines()
	return ix.graph().ImpliedBases(func(id graph.ID) string {
		mu.Lock()
		defer mu.Unlock()
		return outlines.symbol(id).Signature
	}, relevant)
}
