package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"gatekeeper/internal/index"
)

// ShowPaths prints only paths.
func (c Codebase) ShowPaths(files []index.RankedFile) {
	for _, f := range files {
		c.Out.Line(c.path(f.Path))
	}
}

// ShowMatches shows each chunk whole, or else cuts a long one down to the lines that match best.
func (c Codebase) ShowMatches(matches []index.Match, whole bool) {
	const shortChunk, longestLine = 12, 240
	o := c.Out
	for i, m := range matches {
		if i > 0 {
			o.Line("")
		}
		heading := o.paint(cyan, c.place(m.Path, m.Line, m.EndLine)) + "  "
		if m.Symbol != "" {
			heading += o.paint(bold, m.Kind+" "+m.Symbol) + "  "
		}
		o.write(heading + o.paint(faint, fmt.Sprintf("%.2f", m.Score)))
		highlights := map[int][]index.Highlight{}
		for _, h := range m.Highlights {
			highlights[h.Line] = append(highlights[h.Line], h)
		}
		lines, first := slices.Concat(m.Before, strings.Split(m.Text, "\n"), m.After), m.Line-len(m.Before)
		wanted := bestLines(highlights, m.Line)
		for j, line := range lines {
			if number := first + j; whole || len(lines) <= shortChunk || slices.Contains(wanted, number) {
				mark := " "
				if highlights[number] != nil {
					mark = ":"
				}
				code := ansi.Truncate(o.highlight(line, highlights[number]), longestLine, "…")
				o.write(strings.TrimRight(o.paint(faint, fmt.Sprintf("%6d%s", number, mark))+" "+code, " "))
			}
		}
	}
}

// bestLines picks those with the most different matches, or with no match at all the first few.
func bestLines(highlights map[int][]index.Highlight, first int) []int {
	const most = 6
	if len(highlights) == 0 {
		return []int{first, first + 1, first + 2, first + 3}
	}
	matched := map[int]int{}
	for line, found := range highlights {
		seen := map[string]bool{}
		for _, h := range found {
			if !seen[h.Text] {
				seen[h.Text], matched[line] = true, matched[line]+len(h.Text)
			}
		}
	}
	lines := slices.Sorted(maps.Keys(matched))
	slices.SortStableFunc(lines, func(a, b int) int { return matched[b] - matched[a] })
	return lines[:min(most, len(lines))]
}

func (o Output) highlight(line string, highlights []index.Highlight) string {
	var painted strings.Builder
	done := 0
	for _, h := range highlights {
		painted.WriteString(o.paint(plain, line[done:h.Column-1]) + o.paint(yellow, h.Text))
		done = h.Column - 1 + len(h.Text)
	}
	return painted.String() + o.paint(plain, line[done:])
}
