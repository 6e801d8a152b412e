package view

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/record"
	"gatekeeper/internal/symbol"
	"gatekeeper/internal/text"
)

// Codebase draws the index's answers, with paths that work from the user's folder.
type Codebase struct {
	Out Output
	// Top is the tree's root, and Dir where the user is.
	Top, Dir string
}

func (c Codebase) path(fromRoot string) string {
	relative, err := filepath.Rel(c.Dir, filepath.Join(c.Top, fromRoot))
	if err != nil {
		return fromRoot
	}
	return relative
}

func (c Codebase) place(path string, first, last int) string {
	if last <= first {
		return fmt.Sprintf("%s:%d", c.path(path), first)
	}
	return fmt.Sprintf("%s:%d-%d", c.path(path), first, last)
}

// ShowSummary says what an index holds.
func (c Codebase) ShowSummary(s index.Summary, took time.Duration) {
	c.Out.Heading(fmt.Sprintf("%s, %s and %s in %s", text.Count(s.Files, "file"), text.Count(s.Symbols, "symbol"),
		text.Count(s.Chunks, "chunk"), s.Root))
	rows := [][]string{{"Parsed", fmt.Sprintf("%s, in %s", text.Count(s.Parsed, "file"), took.Round(time.Millisecond))}}
	for _, row := range [][]string{{"Languages", tally(s.Languages)}, {"Skipped", tally(s.Skipped)}, {"Model", s.Model}} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	c.Out.Table(rows)
}

func tally[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
	}
	return strings.Join(parts, ", ")
}

// Symbols is the answer about one name.
type Symbols struct {
	Declarations []Declaration `json:"symbols"`
	// Possible has the uses that could be of any of them, or of none.
	Possible []index.Usage `json:"possible_usages,omitzero"`
}

// Declaration has nil for what was not asked.
type Declaration struct {
	symbol.Found
	Implementations []index.Symbol `json:"implementations,omitzero"`
}

// ShowSymbols shows each declaration of a name.
func (c Codebase) ShowSymbols(found Symbols) {
	o := c.Out
	for i, d := range found.Declarations {
		if i > 0 {
			o.Line("")
		}
		facts := text.Count(d.References, "reference")
		if d.Exported {
			facts = "exported, " + facts
		}
		o.write(o.paint(cyan, c.place(d.Path, d.Line, d.EndLine)) + "  " + o.paint(bold,
			string(d.Kind)+" "+d.Qualified()) + "  " + o.paint(faint, facts))
		if o.Indented(d.Signature); d.Doc != "" {
			o.write(o.indent(faint, "  ", d.Doc)...)
		}
		if d.AddsType() {
			o.write(o.indent(faint, "  ", "Type: "+text.Line(d.Type, 300))...)
		}
		if d.Usages != nil {
			o.Indented(listHeading(len(d.Usages), "usage"))
			c.usages(d.Usages, true)
		}
		if d.Implementations != nil && (d.Kind.IsType() || d.Kind == syntax.Method) || len(d.Implementations) > 0 {
			o.Indented(listHeading(len(d.Implementations), "implementation"))
			for _, s := range d.Implementations {
				o.write("    " + o.paint(cyan, c.place(s.Path, s.Line, 0)) + "  " + o.paint(plain, string(s.Kind)+" "+s.Qualified()))
			}
		}
	}
	if len(found.Possible) > 0 {
		o.Line("\n" + text.Count(len(found.Possible), "possible usage") + ", by the name alone:")
		c.usages(found.Possible, false)
	}
	var origins []string
	for _, d := range found.Declarations {
		if origin := d.Provenance(); !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	o.Line("")
	o.write(o.paint(faint, strings.Join(origins, " ")))
}

// ShowMemories lists those that a search found beside the code.
func (c Codebase) ShowMemories(memories []*record.Memory) {
	if len(memories) > 0 {
		c.Out.Line("\nMemories:")
	}
	for _, m := range memories {
		c.Out.Indented(m.ID + "  " + text.Line(m.Text, 1000))
	}
}

func listHeading(n int, noun string) string {
	if n == 0 {
		return "No " + noun + "s"
	}
	return text.Count(n, noun) + ":"
}

func (c Codebase) usages(usages []index.Usage, markGuesses bool) {
	for _, u := range usages {
		kind := string(u.Kind)
		if markGuesses && !u.Certain {
			kind = "likely " + kind
		}
		if u.Other != "" {
			kind += ", more likely of " + u.Other
		}
		c.Out.write("    " + c.Out.paint(cyan, c.place(u.Path, u.Line, 0)) + "  " + c.Out.paint(faint,
			kind) + "  " + c.Out.paint(plain, u.Context))
	}
}

// Deps is the answer about one file's dependencies or dependents.
type Deps struct {
	Path     string           `json:"path"`
	Reverse  bool             `json:"reverse"`
	Edges    []index.Edge     `json:"edges"`
	External []index.External `json:"external"`
	Cycles   []index.Cycle    `json:"cycles"`
}

// ShowDeps shows a line for each other file, with all the ways in which it is depended on.
func (c Codebase) ShowDeps(d Deps) {
	const mostSymbols = 6
	var rows [][]string
	for _, e := range d.Edges {
		other, what := e.To, string(e.Kind)
		if d.Reverse {
			other = e.From
		}
		if len(e.Symbols) > 0 {
			what += " " + strings.Join(e.Symbols[:min(len(e.Symbols), mostSymbols)], ", ")
		}
		if more := len(e.Symbols) - mostSymbols; more > 0 {
			what += fmt.Sprintf(" and %d more", more)
		}
		if last := len(rows) - 1; last >= 0 && rows[last][0] == c.path(other) {
			rows[last][1] += "; " + what
		} else {
			rows = append(rows, []string{c.path(other), what})
		}
	}
	switch {
	case len(rows) > 0:
		c.Out.Table(rows)
	case d.Reverse:
		c.Out.Line("No other file depends on it.")
	default:
		c.Out.Line("It depends on no other file here.")
	}
	if len(d.External) > 0 {
		var modules []string
		for _, e := range d.External {
			modules = append(modules, e.Module)
		}
		c.Out.Line("\nFrom outside: " + strings.Join(modules, ", "))
	}
	if len(d.Cycles) > 0 {
		c.Out.Line("")
		c.ShowCycles(d.Cycles)
	}
}

// ShowCycles shows one loop of each cycle.
func (c Codebase) ShowCycles(cycles []index.Cycle) {
	if len(cycles) == 0 {
		c.Out.Line("No import cycles.")
	}
	for _, cycle := range cycles {
		var loop []string
		for _, path := range cycle.Loop {
			loop = append(loop, c.path(path))
		}
		c.Out.Line(fmt.Sprintf("Import cycle among %s: %s", text.Count(len(cycle.Files), "file"), strings.Join(loop, " -> ")))
	}
}
