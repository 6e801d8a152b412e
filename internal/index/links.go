package index

import (
	"cmp"
	"path/filepath"
	"slices"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/wire"
)

// link is all of one file's uses of one symbol.
type link struct {
	file, symbol, count int32
	// worth is how much each use says about the symbol's importance, out of 100.
	worth int32
}

func (l link) target() graph.ID { return graph.ID{File: int(l.file), Symbol: int(l.symbol)} }

func byTarget(a, b link) int { return int(cmp.Or(a.file-b.file, a.symbol-b.symbol, b.worth-a.worth)) }

// loadLinks returns the links from each file. Resolving every name is the slow part of a map, so
// the answer is kept until the tree changes.
func (ix *Index) loadLinks() [][]link {
	path, key := filepath.Join(ix.own, linksFile), ix.derivedKey(nil)
	if data, ok := cache.Load(path, key); ok {
		r := wire.NewReader(data)
		readLink := func() link { return link{int32(r.Int()), int32(r.Int()), int32(r.Int()), int32(r.Int())} }
		return wire.List(r, func() []link { return wire.List(r, readLink) })
	}
	links := make([][]link, len(ix.files))
	parallel.Each(len(links), func(file int) { links[file] = ix.linksFrom(file) })
	var w wire.Writer
	wire.PutList(&w, links, func(from *[]link) {
		wire.PutList(&w, *from, func(l *link) { w.Int(int(l.file), int(l.symbol), int(l.count), int(l.worth)) })
	})
	_ = cache.Save(path, key, w) // Failing only costs the next caller time.
	return links
}

func (ix *Index) linksFrom(file int) []link {
	var links []link
	for _, use := range ix.graph().Uses(file) {
		if use.Certainty != graph.Possible {
			links = append(links, link{
				int32(use.Target.File), int32(use.Target.Symbol), int32(len(use.Sites)), worth(ix.graph().Symbol(use.Target), use),
			})
		}
	}
	slices.SortFunc(links, byTarget)
	merged := links[:0]
	for _, l := range links {
		if last := len(merged) - 1; last >= 0 && merged[last].target() == l.target() {
			merged[last].count += l.count
		} else {
			merged = append(merged, l)
		}
	}
	return merged
}

// worth favours what a newcomer needs to be told about: exported types and functions.
func worth(s *syntax.Symbol, use graph.Use) int32 {
	w := kindWorth(s)
	if use.Certainty == graph.Likely || use.Use == syntax.Imported {
		w *= 0.4
	}
	return max(1, int32(100*w))
}

func kindWorth(s *syntax.Symbol) float64 {
	w := 1.0
	switch {
	case s.Kind == syntax.Property || s.Nested:
		w = 0.1
	case s.Kind == syntax.Constant || s.Kind == syntax.Variable || s.Kind == syntax.Module || s.Kind == syntax.Type:
		w = 0.3
	case s.Kind.IsType():
		w = 0.6 // A type is named wherever it is passed around, and its first line says little.
	}
	if !s.Exported {
		w *= 0.5
	}
	return w
}

// references counts the uses of each of some files' symbols.
func (ix *Index) references(wanted func(file int) bool) map[graph.ID]int {
	counts := map[graph.ID]int{}
	for _, links := range ix.links() {
		for _, l := range links {
			if wanted(int(l.file)) {
				counts[l.target()] += int(l.count)
			}
		}
	}
	return counts
}

// users returns the files that use any of some symbols.
func (ix *Index) users(wanted func(graph.ID) bool) []int {
	var files []int
	for file, links := range ix.links() {
		if slices.ContainsFunc(links, func(l link) bool { return wanted(l.target()) }) {
			files = append(files, file)
		}
	}
	return files
}
