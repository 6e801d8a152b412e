package index

import (
	"path"
	"slices"

	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
)

// carryOver fills in the links that still hold of those saved for an earlier tree, and returns the
// files whose names must be resolved again: the ones that have changed, that used a symbol which has
// gone or changed its type, or that mention a new symbol of a file which they import or lie beside.
// It misses what an edit changes at a further remove, such as through a re-export.
func (ix *Index) carryOver(saved []linkedFile, links [][]link) (stale []int) {
	// For each saved file: where it is now, or -1, and where its symbols are if they may have moved.
	places, moves := make([]int, len(saved)), make([][]int32, len(saved))
	kept, added := make([]bool, len(ix.files)), map[int][]string{}
	for i, old := range saved {
		now, found := ix.position(old.path)
		if places[i] = now; found && ix.files[now].key == old.key {
			kept[now] = true
		} else if record, known := ix.records.Get(old.key); found && known {
			moves[i], added[now] = matchSymbols(file{record: record}.names(), ix.files[now].names())
		} else {
			places[i] = -1
		}
	}
	for now, f := range ix.files {
		if _, matched := added[now]; !kept[now] && !matched {
			_, added[now] = matchSymbols(nil, f.names())
		}
	}
	for i, old := range saved {
		now := places[i]
		if now < 0 || !kept[now] {
			continue
		}
		for j := range old.links {
			l := &old.links[j]
			if moved := moves[l.file]; moved != nil {
				l.symbol = moved[l.symbol]
			}
			l.file = int32(places[l.file])
			kept[now] = kept[now] && l.file >= 0 && l.symbol >= 0
		}
		links[now] = old.links
		slices.SortFunc(links[now], byTarget)
	}
	ix.dropMentioners(kept, added)
	for now := range kept {
		if !kept[now] {
			stale = append(stale, now)
		}
	}
	return stale
}

// matchSymbols returns the position now of each earlier symbol, or -1, and the names of those that are new.
func matchSymbols(before, now []syntax.Symbol) (moves []int32, added []string) {
	identity := func(s syntax.Symbol) syntax.Symbol {
		s.Position, s.FirstLine, s.EndLine = syntax.Position{}, 0, 0
		return s
	}
	unmatched := map[syntax.Symbol][]int{}
	moves = make([]int32, len(before))
	for i, s := range before {
		unmatched[identity(s)], moves[i] = append(unmatched[identity(s)], i), -1
	}
	for i, s := range now {
		if earlier := unmatched[identity(s)]; len(earlier) > 0 {
			moves[earlier[0]], unmatched[identity(s)] = int32(i), earlier[1:]
		} else if !s.Nested {
			added = append(added, s.Name)
		}
	}
	return moves, added
}

// dropMentioners takes out of kept the files that may use a name which has been added to another.
func (ix *Index) dropMentioners(kept []bool, added map[int][]string) {
	inFolder := map[string][]string{}
	for file, names := range added {
		if folder := path.Dir(ix.files[file].Path); names != nil {
			inFolder[folder] = append(inFolder[folder], names...)
		}
	}
	if len(inFolder) == 0 {
		return
	}
	parallel.Each(len(kept), func(file int) {
		f := ix.files[file]
		mentioned := func(name string) bool { return f.mayMention(referencesPart, name) || f.mayMention(headPart, name) }
		kept[file] = kept[file] && !slices.ContainsFunc(inFolder[path.Dir(f.Path)], mentioned) &&
			!slices.ContainsFunc(ix.graph().Imports(file), func(i graph.Import) bool {
				return slices.ContainsFunc(i.Files, func(imported int) bool { return slices.ContainsFunc(added[imported], mentioned) })
			})
	})
}
