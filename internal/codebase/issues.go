package codebase

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

const (
	churnCommits = 1000
	// tooComplex is the cyclomatic complexity from which a function is a hotspot.
	tooComplex = 15
)

// readChurn passes over commits of gatekeeper's own files, or committing the documents would change them.
func readChurn(ctx context.Context, repo *git.Repo) (map[string]int, error) {
	churn := map[string]int{}
	if repo == nil {
		return churn, nil
	}
	if head, err := repo.Head(ctx); err != nil || head.Commit == "" {
		return churn, err
	}
	ids, err := repo.Run(ctx, "rev-list", "--no-merges", "--full-history", "--max-count="+strconv.Itoa(churnCommits),
		"HEAD", "--", ".", ":(exclude).gatekeeper")
	if err != nil {
		return nil, err
	}
	names, err := repo.Feed(ctx, ids+"\n", "diff-tree", "--stdin", "--root", "-r", "-z", "--name-only", "--no-renames",
		"--no-commit-id")
	for name := range strings.SplitSeq(names, "\x00") {
		churn[name]++
	}
	return churn, err
}

// debt is a kind of remark, the most urgent first.
type debt int

const (
	broken debt = iota
	workaround
	unfinished
)

type remark struct {
	debt  debt
	words string
	at    place
}

func (r remark) String() string { return fmt.Sprintf("%s: %s", r.at, prose(r.words, 200)) }

var (
	// A marker begins its line or has a colon after it. Any other is only being talked about.
	debtMarker  = text.Pattern(`^@?(FIXME|BUG|HACK|XXX|TODO)\b(?:[^s/,]|$)|\s(FIXME|BUG|HACK|XXX|TODO)(?:\([^)]*\))?:|^@?((?i:todo|fixme|hack))(?:\([^)]*\))?:`)
	workedRound = text.Pattern(`(?i)\b(?:work[- ]?around|kludge)\b`)
)

func debtOf(line string) (debt, bool) {
	lower := strings.ToLower(line)
	if !slices.ContainsFunc([]string{"todo", "fixme", "bug", "hack", "xxx", "around", "kludge"}, func(word string) bool { return strings.Contains(lower, word) }) {
		return 0, false
	}
	groups := debtMarker().FindStringSubmatch(line)
	if groups == nil {
		return workaround, workedRound().MatchString(line)
	}
	switch strings.ToUpper(strings.Join(groups[1:], "")) {
	case "FIXME", "BUG":
		return broken, true
	case "HACK", "XXX":
		return workaround, true
	}
	return unfinished, true
}

// remarks returns what comments say is wrong, each with the rest of its paragraph.
func (f *file) remarks() []remark {
	var found []remark
	for _, comment := range f.text.Comments {
		open, sentence := false, ""
		for line, words := range f.text.Prose(comment) {
			kind, marked := debtOf(words)
			isTagged := marked && debtMarker().MatchString(words)
			switch {
			case isTagged:
				found, open = append(found, remark{kind, words, place{f.Path, line}}), true
			case open && words != "":
				found[len(found)-1].words += " " + words
			case marked:
				found, open = append(found, remark{kind, sentence + words, place{f.Path, line}}), true
			default:
				open = false
			}
			if sentence += words + " "; words == "" {
				sentence = ""
			} else if end := strings.LastIndex(sentence, ". "); end >= 0 {
				sentence = sentence[end+2:]
			}
		}
	}
	return found
}

type hotspot struct {
	index.Symbol
	complexity int
}

// hotspots counts a function's closures as its own, but not the named functions inside it.
func (f *file) hotspots() []hotspot {
	var found []hotspot
	functions := only(f.symbols, func(d index.Symbol) bool { return d.Kind.IsCallable() && d.Kind != syntax.Macro })
	for i, d := range functions {
		complexity, counted := 1+f.text.Branches(d.Line, d.EndLine), d.Line
		for _, inner := range functions[i+1:] {
			if inner.Line > d.EndLine {
				break
			} else if inner.Line > counted && inner.EndLine <= d.EndLine {
				complexity, counted = complexity-f.text.Branches(inner.Line, inner.EndLine), inner.EndLine
			}
		}
		if complexity >= tooComplex {
			found = append(found, hotspot{d, complexity})
		}
	}
	return found
}

func (s *survey) knownIssues() []part {
	var hotspots []hotspot
	var remarks []remark
	for _, f := range s.sources {
		hotspots, remarks = append(hotspots, f.hotspots()...), append(remarks, f.remarks()...)
	}
	for _, f := range s.tests {
		if f.Role == tree.Test {
			remarks = append(remarks, f.remarks()...)
		}
	}
	score := func(h hotspot) int { return h.complexity * max(1, s.churn[h.Path]) }
	slices.SortStableFunc(hotspots, func(a, b hotspot) int { return score(b) - score(a) })
	slices.SortStableFunc(remarks, func(a, b remark) int {
		// Source sorts before test.
		return cmp.Or(cmp.Compare(s.byPath[a.at.path].Role, s.byPath[b.at.path].Role), s.churn[b.at.path]-s.churn[a.at.path])
	})
	list := func(kind debt, limit int) string {
		return bullets(each(only(remarks, func(r remark) bool { return r.debt == kind }), remark.String), limit)
	}
	order := "The most complex come first."
	if len(s.churn) > 0 {
		order = fmt.Sprintf("They are in order of complexity times changes, which is how many of the last %d commits touched the file.", churnCommits)
	}
	return []part{
		{heading: "Marked as broken", body: list(broken, 30)},
		{"Hotspots", fmt.Sprintf("Functions with a cyclomatic complexity of %d or more. %s", tooComplex, order),
			table("Function|Where|Complexity|Changes", each(hotspots, func(h hotspot) []string {
				changes := ""
				if len(s.churn) > 0 {
					changes = strconv.Itoa(s.churn[h.Path])
				}
				return []string{code(h.Qualified()), place{h.Path, h.Line}.String(), strconv.Itoa(h.complexity), changes}
			}), 20)},
		{heading: "Workarounds", body: list(workaround, 30)},
		{
			"Import cycles", "An import counts even if it is only of types, or is made inside a function.",
			bullets(s.cycles(), 5),
		},
		{heading: "To do", body: list(unfinished, 50)},
	}
}

func (s *survey) cycles() []string {
	var cycles []string
	for _, c := range s.ix.Cycles("") {
		at := slices.IndexFunc(s.edges, func(e index.Edge) bool {
			return e.From == c.Loop[0] && e.To == c.Loop[1] && e.Kind == index.Imports
		})
		// The modules of a Rust crate, like the classes of a Java package, are expected to need each other.
		if f := s.byPath[c.Loop[0]]; at >= 0 && f != nil && f.Role == tree.Source &&
			!slices.Contains([]syntax.Language{syntax.Rust, syntax.Java, syntax.Kotlin, syntax.CSharp}, f.Language) {
			cycles = append(cycles, fmt.Sprintf("%s import each other, as in %s (%s)",
				text.Count(len(c.Files), "file"), strings.Join(each(c.Loop, code), " → "), place{c.Loop[0], s.edges[at].Line}))
		}
	}
	return cycles
}
