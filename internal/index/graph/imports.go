package graph

import (
	"slices"
	"strings"

	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
)

// Import is one of a file's imports, with the files that it loads.
type Import struct {
	syntax.Import
	// Files is empty for an import from outside the tree.
	Files []int
}

// Imports returns a file's imports.
func (g *Graph) Imports(file int) []Import {
	r := g.resolver()
	var imports []Import
	for i, imp := range g.head(file).Imports {
		if imp.Module != "" {
			imports = append(imports, Import{imp, r.filesBehind(file, i)})
		}
	}
	return imports
}

func (r *resolver) filesBehind(file, index int) []int {
	imp, f := r.head(file).Imports[index], r.units[file].family
	if imp.Module == "" {
		return nil
	}
	t := r.source(file, index)
	if imp.Name != "" && imp.Name != "*" && f != syntax.TypeScript {
		// The name may be a module itself. A namespace is in many files, and the name in one of them.
		if named := r.binding(file, index, aType); named.is == aModule || t.is == aModule && t.module.shared {
			t = named
		}
	}
	switch {
	case t.is == aSymbol:
		return []int{t.id.File}
	case t.is != aModule:
		return nil
	case f == syntax.Go:
		return slices.DeleteFunc(slices.Clone(t.module.files), func(file int) bool {
			return strings.HasSuffix(r.Paths[file], "_test.go")
		})
	}
	return t.module.files
}

// Cycle is a set of files that all import each other, directly or not.
type Cycle struct {
	Files []int
	// Loop is one shortest way from one of them back to itself.
	Loop []int
}

// Cycles returns the import cycles, the largest first. The loop of the one that has a certain file starts there.
func (g *Graph) Cycles(from int) []Cycle {
	next := make([][]int, len(g.Paths))
	parallel.Each(len(next), func(file int) {
		for _, imp := range g.Imports(file) {
			// Opening a namespace loads nothing, and a Rust module is not something that its parent needs.
			f := g.units[file].family
			if !imp.Submodule && (imp.Name != "*" || f != syntax.Java && f != syntax.CSharp) {
				next[file] = append(next[file], imp.Files...)
			}
		}
		slices.Sort(next[file])
		next[file] = slices.DeleteFunc(slices.Compact(next[file]), func(other int) bool { return other == file })
	})
	var cycles []Cycle
	for _, files := range components(next) {
		slices.Sort(files)
		cycles = append(cycles, Cycle{files, shortestLoop(next, files[max(0, slices.Index(files, from))])})
	}
	slices.SortStableFunc(cycles, func(a, b Cycle) int { return len(b.Files) - len(a.Files) })
	return cycles
}

// components is Tarjan's algorithm. It leaves out the components of one node.
func components(next [][]int) [][]int {
	const finished = 1 << 30
	var found [][]int
	var stack []int
	low := make([]int, len(next))
	var visit func(node int)
	visit = func(node int) {
		stack = append(stack, node)
		depth := len(stack)
		low[node] = depth
		for _, other := range next[node] {
			if low[other] == 0 {
				visit(other)
			}
			low[node] = min(low[node], low[other])
		}
		if low[node] < depth {
			return
		}
		members := stack[depth-1:]
		for _, member := range members {
			low[member] = finished
		}
		if stack = stack[:depth-1]; len(members) > 1 {
			found = append(found, slices.Clone(members))
		}
	}
	for node := range next {
		if low[node] == 0 {
			visit(node)
		}
	}
	return found
}

func shortestLoop(next [][]int, start int) []int {
	before := map[int]int{}
	for queue := []int{start}; ; queue = queue[1:] {
		for _, other := range next[queue[0]] {
			if _, seen := before[other]; !seen {
				before[other], queue = queue[0], append(queue, other)
			}
		}
		if last, closed := before[start]; closed {
			loop := []int{start}
			for node := last; node != start; node = before[node] {
				loop = append(loop, node)
			}
			slices.Reverse(loop[1:])
			return append(loop, start)
		}
	}
}
