package index

import (
	"slices"
	"strings"

	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/tree"
)

// testsTried is how many tests of each degree of closeness to a file have their names resolved.
const testsTried = 8

// Ties are the files that most surely go with one. They are found without the graph of the whole tree, so
// they lack the uses that only a guess from a name would find.
type Ties struct {
	// Test is the closest test that uses its symbols, or is empty.
	Test string
	// Dependencies are the edges from it.
	Dependencies []Edge
}

// TiesOf needs an index that can search.
func (ix *Index) TiesOf(path string) (Ties, error) {
	target, err := ix.find(path)
	if err != nil {
		return Ties{}, err
	}
	sureEdges := func(from int, wanted func(to int) bool) []Edge {
		return ix.edgesFrom(from, ix.graph().SureUses(from), nil, wanted)
	}
	ties := Ties{Dependencies: sureEdges(target, func(int) bool { return true })}
	for _, test := range ix.testsLikelyOf(target) {
		edges := sureEdges(test, func(to int) bool { return to == target })
		if slices.ContainsFunc(edges, func(e Edge) bool { return len(e.Symbols) > 0 }) {
			ties.Test = ix.files[test].Path
			break
		}
	}
	return ties, nil
}

// testsLikelyOf returns tests that have some of a file's names among their words: first those that are named
// after it, then those beside it, then those that have the rarest of the names.
func (ix *Index) testsLikelyOf(target int) []int {
	var tests []int
	for i, f := range ix.files {
		if f.role == tree.Test && i != target {
			tests = append(tests, i)
		}
	}
	scores := make([]float64, len(ix.files))
	for _, term := range ix.files[target].nameTerms() {
		having := slices.DeleteFunc(slices.Clone(tests), func(test int) bool {
			return ix.files[test].table.Find(term) == nil
		})
		for _, test := range having {
			scores[test] += rarity(len(having), len(tests))
		}
	}
	path := ix.files[target].Path
	var namedAndBeside, named, beside, others []int
	for _, test := range best(scores, len(tests)) {
		other := ix.files[test].Path
		isNamed := strings.Contains(strings.ToLower(ownName(other)), strings.ToLower(ownName(path)))
		isBeside := folderOf(other) == folderOf(path)
		switch {
		case isNamed && isBeside:
			namedAndBeside = append(namedAndBeside, test)
		case isNamed:
			named = append(named, test)
		case isBeside:
			beside = append(beside, test)
		default:
			others = append(others, test)
		}
	}
	var likely []int
	for _, group := range [][]int{namedAndBeside, named, beside, others} {
		likely = append(likely, group[:min(len(group), testsTried)]...)
	}
	return likely
}

// nameTerms returns the terms of the first few names that a file declares, and of its own name.
func (f file) nameTerms() []lexical.Term {
	const most = 60
	analyzer := lexical.NewAnalyzer()
	terms := []lexical.Term{analyzer.Whole(ownName(f.Path))}
	for _, s := range f.names() {
		if term := analyzer.Whole(s.Name); !s.Nested && len(terms) < most && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}
