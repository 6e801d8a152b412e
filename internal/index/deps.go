package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
)

// EdgeKind is how one file depends on another.
type EdgeKind string

// The kinds of edge. Uses is any other mention of a symbol, such as of a type or a constant.
const (
	Imports    EdgeKind = "import"
	Extends    EdgeKind = "extends"
	Implements EdgeKind = "implements"
	Calls      EdgeKind = "calls"
	Uses       EdgeKind = "uses"
)

var edgeKinds = []EdgeKind{Imports, Extends, Implements, Calls, Uses}

// Edge says that one file depends on another. Importing a Go package imports each of its files.
type Edge struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Kind EdgeKind `json:"kind"`
	// Symbols names what is imported or used, and Line is the first place in From where it is.
	Symbols []string `json:"symbols"`
	Line    int      `json:"line"`
}

// Dependencies returns the edges from a file, in order of path.
func (ix *Index) Dependencies(path string) ([]Edge, error) {
	file, err := ix.find(path)
	if err != nil {
		return nil, err
	}
	return ix.edges([]int{file}, ix.files[file].language(), func(int) bool { return true }), nil
}

// Dependents returns the edges to a file, in order of path.
func (ix *Index) Dependents(path string) ([]Edge, error) {
	target, err := ix.find(path)
	if err != nil {
		return nil, err
	}
	depends := make([]bool, len(ix.files))
	parallel.Each(len(depends), func(file int) {
		depends[file] = slices.ContainsFunc(ix.graph().Imports(file), func(i graph.Import) bool {
			return slices.Contains(i.Files, target)
		})
	})
	files := ix.users(func(id graph.ID) bool { return id.File == target })
	for _, i := range ix.implied(ix.files[target].language(), func(_, to int) bool { return to == target }) {
		depends[i.File] = true
	}
	for file := range depends {
		if depends[file] {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return ix.edges(slices.Compact(files), ix.files[target].language(), func(to int) bool { return to == target }), nil
}

// Edges returns every edge of the tree.
func (ix *Index) Edges() []Edge {
	files := make([]int, len(ix.files))
	for i := range files {
		files[i] = i
	}
	return ix.edges(files, syntax.Go, func(int) bool { return true })
}

// implied returns the Go types that satisfy an interface of their own package, or of one that they
// import. Any other pair may be a coincidence, and is no dependency.
func (ix *Index) implied(language syntax.Language, wanted func(from, to int) bool) []graph.Inheritance {
	if language != syntax.Go {
		return nil
	}
	return ix.impliedBases(func(from, to int) bool { return wanted(from, to) && ix.graph().Imported(from, to) })
}

// edges returns those from some files, which are in order, to the wanted ones.
func (ix *Index) edges(files []int, language syntax.Language, wanted func(to int) bool) []Edge {
	implied := map[int][]graph.Inheritance{}
	for _, i := range ix.implied(language, func(from, to int) bool {
		_, listed := slices.BinarySearch(files, from)
		return listed && wanted(to)
	}) {
		implied[i.File] = append(implied[i.File], i)
	}
	found := make([][]Edge, len(files))
	parallel.Each(len(files), func(i int) {
		found[i] = ix.edgesFrom(files[i], ix.graph().Uses(files[i]), implied[files[i]], wanted)
	})
	return append([]Edge{}, slices.Concat(found...)...)
}

func (ix *Index) edgesFrom(file int, uses []graph.Use, implied []graph.Inheritance, wanted func(to int) bool) []Edge {
	g, edges := ix.graph(), map[[2]int]*Edge{}
	add := func(to int, kind EdgeKind, symbol string, line int) {
		if to == file || !wanted(to) {
			return
		}
		key := [2]int{to, slices.Index(edgeKinds, kind)}
		if edges[key] == nil {
			edges[key] = &Edge{ix.files[file].Path, ix.files[to].Path, kind, []string{}, line}
		}
		e := edges[key]
		if e.Line = min(e.Line, line); symbol != "" && !slices.Contains(e.Symbols, symbol) {
			e.Symbols = append(e.Symbols, symbol)
		}
	}
	for _, i := range g.Imports(file) {
		for _, to := range i.Files {
			add(to, Imports, i.Name, i.Line)
		}
	}
	bases := append(g.Bases(file), implied...)
	for _, b := range bases {
		add(b.Base.File, EdgeKind(b.Use), g.Symbol(b.Base).Name, b.Line)
	}
	for _, use := range uses {
		line := use.Sites[0].Line
		switch {
		case use.Certainty == graph.Possible, use.Use == syntax.Imported:
		case use.Use == syntax.Call:
			add(use.Target.File, Calls, qualified(g.Symbol(use.Target)), line)
		case !slices.ContainsFunc(bases, func(b graph.Inheritance) bool { return b.Base == use.Target }):
			add(use.Target.File, Uses, qualified(g.Symbol(use.Target)), line)
		}
	}
	var sorted []Edge
	for _, key := range slices.SortedFunc(maps.Keys(edges), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		slices.Sort(edges[key].Symbols)
		sorted = append(sorted, *edges[key])
	}
	return sorted
}

// External is a module that a file imports from outside the tree.
type External struct {
	Module string `json:"module"`
	Line   int    `json:"line"`
}

// Externals returns the imports of a file that lead to no indexed file, in the order of the source.
func (ix *Index) Externals(path string) ([]External, error) {
	file, err := ix.find(path)
	if err != nil {
		return nil, err
	}
	externals := []External{}
	for _, i := range ix.graph().Imports(file) {
		if i.Files == nil && !slices.ContainsFunc(externals, func(e External) bool { return e.Module == i.Module }) {
			externals = append(externals, External{i.Module, i.Line})
		}
	}
	return externals, nil
}

// Cycle is a set of files that all import each other, directly or not.
type Cycle struct {
	Files []string `json:"files"`
	// Loop is one shortest way from one of them back to itself.
	Loop []string `json:"loop"`
}

// Cycles returns the import cycles, the largest first. Given a path, it returns only the one that
// the file is in, with a loop that starts there.
func (ix *Index) Cycles(through string) []Cycle {
	file, ok := ix.position(through)
	if !ok {
		file = -1
	}
	cycles := []Cycle{}
	for _, c := range ix.graph().Cycles(file) {
		if through == "" || slices.Contains(c.Files, file) {
			cycles = append(cycles, Cycle{ix.paths(c.Files), ix.paths(c.Loop)})
		}
	}
	return cycles
}

func (ix *Index) paths(files []int) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = ix.files[file].Path
	}
	return paths
}

// Statistics describes a whole tree.
type Statistics struct {
	Files   int `json:"total_files"`
	Symbols int `json:"total_symbols"`
	// Dependencies counts the pairs of files of which one imports or uses the other.
	Dependencies   int                     `json:"total_dependencies"`
	Languages      map[syntax.Language]int `json:"language_breakdown"`
	LargestFiles   []string                `json:"largest_files"`
	MostReferenced []Symbol                `json:"most_referenced_symbols"`
	Cycles         []Cycle                 `json:"cycles"`
}

// Statistics works them out.
func (ix *Index) Statistics() Statistics {
	const listed = 10
	summary := ix.Summary()
	s := Statistics{
		Files: summary.Files, Symbols: summary.Symbols,
		Languages: summary.Languages, LargestFiles: []string{}, Cycles: ix.Cycles(""),
	}
	for file, links := range ix.links() {
		needed := map[int]bool{file: true}
		for _, l := range links {
			needed[int(l.file)] = true
		}
		for _, i := range ix.graph().Imports(file) {
			for _, to := range i.Files {
				needed[to] = true
			}
		}
		s.Dependencies += len(needed) - 1
	}
	bySize := slices.SortedFunc(slices.Values(ix.files), func(a, b file) int {
		return cmp.Or(b.Size-a.Size, strings.Compare(a.Path, b.Path))
	})
	for _, f := range bySize[:min(listed, len(bySize))] {
		s.LargestFiles = append(s.LargestFiles, f.Path)
	}
	counts := ix.references(func(int) bool { return true })
	ids := slices.SortedFunc(maps.Keys(counts), func(a, b graph.ID) int {
		return cmp.Or(counts[b]-counts[a], a.File-b.File, a.Symbol-b.Symbol)
	})
	s.MostReferenced = ix.describe(ids[:min(listed, len(ids))])
	return s
}
