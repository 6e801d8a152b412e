package source

import (
	"slices"
	"sort"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// decision is a place that adds to a function's complexity, or takes from it.
type decision struct{ offset, weight int }

var (
	branchWords = strings.Fields("if elif elsif elseif unless for foreach while until case when catch except rescue")
	logicWords  = strings.Fields("&& || ?? ?: and or")
	choiceNodes = strings.Fields("ternary_expression conditional match_arm when_entry")
)

func decisionsIn(root *syntax.Node) []decision {
	var decisions []decision
	for n := range root.All() {
		if weight := weightOf(n); weight != 0 {
			decisions = append(decisions, decision{n.Start, weight})
		}
	}
	return decisions
}

func weightOf(n *syntax.Node) int {
	switch {
	case n.Is("match_expression"):
		return -1 // One of its arms is no decision.
	case n.Is("conditional_expression"):
		// Python's has an `if`, which is counted.
		if n.OfType("?") != nil {
			return 1
		}
	case n.Named:
		if slices.Contains(choiceNodes, n.Type) {
			return 1
		}
	case slices.Contains(logicWords, n.Type):
		if n.Parent.Children[0] != n && !n.Parent.Is("reference_declarator") {
			return 1
		}
	case slices.Contains(branchWords, n.Type):
		// In these the word only opens a list of branches, or is no branch at all.
		if !n.Parent.Is("case", "when_expression", "impl_item", "higher_ranked_trait_bound") {
			return 1
		}
	}
	return 0
}

// Branches counts the decisions from one line to another: conditions, loops, cases, handlers and
// short-circuit operators. A function's cyclomatic complexity is one more.
func (f *File) Branches(first, last int) int {
	start, end := f.Offset(first), f.Offset(max(first, last+1))
	count := 0
	from := sort.Search(len(f.decisions), func(i int) bool { return f.decisions[i].offset >= start })
	for _, d := range f.decisions[from:] {
		if d.offset >= end {
			break
		}
		count += d.weight
	}
	return max(count, 0)
}
