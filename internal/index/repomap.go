package index

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/index/wire"
	"gatekeeper/internal/text"
)

// MapOptions says what a map shows.
type MapOptions struct {
	// Tokens is the budget.
	Tokens int
	// Focus is a text, such as a step, that the map is to serve. It needs an index that can search.
	Focus string
	// NamesOnly leaves out signatures, and Docs adds the start of each doc comment.
	NamesOnly, Docs bool
}

// Map is the most important symbols of a tree, by file.
type Map struct {
	Text   string
	Tokens int
	// shown is in the order of the text. A Symbol of -1 stands for a file's heading.
	shown []graph.ID
}

// MappedFile is a file's part of a map.
type MappedFile struct {
	File
	Shown []Symbol `json:"symbols"`
}

// Contents returns what a map of this index shows, as data.
func (ix *Index) Contents(m Map) []MappedFile {
	symbols := ix.describe(slices.DeleteFunc(slices.Clone(m.shown), func(id graph.ID) bool { return id.Symbol < 0 }))
	files := []MappedFile{}
	for _, id := range m.shown {
		if id.Symbol < 0 {
			files = append(files, MappedFile{ix.files[id.File].describe(), []Symbol{}})
		} else {
			last := &files[len(files)-1]
			last.Shown, symbols = append(last.Shown, symbols[0]), symbols[1:]
		}
	}
	return files
}

// Map returns a map that is never over its budget. The latest one with no focus is kept, since it
// is the same until the tree changes.
func (ix *Index) Map(o MapOptions) (Map, error) {
	o.Focus = strings.TrimSpace(o.Focus)
	path, key := filepath.Join(ix.own, mapFile), ix.derivedKey(o)
	if data, ok := cache.Load(path, key); ok {
		r := wire.NewReader(data)
		return Map{
			r.String(), r.Int(), wire.List(r, func() graph.ID { return graph.ID{File: r.Int(), Symbol: r.Int() - 1} }),
		}, nil
	}
	tokens.Prepare()
	ranked, err := ix.importance(o.Focus)
	if err != nil {
		return Map{}, err
	}
	d := drawing{MapOptions: o, outlines: ix.outlines()}
	m := d.fit(d.candidates(ranked))
	if o.Focus == "" {
		var w wire.Writer
		w.String(m.Text)
		w.Int(m.Tokens)
		wire.PutList(&w, m.shown, func(id *graph.ID) { w.Int(id.File, id.Symbol+1) })
		_ = cache.Save(path, key, w) // Failing only costs the next caller time.
	}
	return m, nil
}

const mapTitle = "# Repository map\n"

// drawing is the work on one map.
type drawing struct {
	MapOptions
	outlines
}

// candidates returns symbols, and files that have none, from the most important down.
func (d drawing) candidates(ranked importance) []graph.ID {
	const leastFileTokens = 12
	peaks := slices.Clone(ranked.start)
	for id, score := range ranked.symbols {
		peaks[id.File] = max(peaks[id.File], score)
	}
	type candidate struct {
		graph.ID
		score float64
	}
	byScore := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), a.File-b.File, a.Symbol-b.Symbol)
	}
	var all []candidate
	for _, file := range best(peaks, d.Tokens/leastFileTokens+20) {
		symbols := d.of(file)
		var own []candidate
		for i := range symbols {
			if s, id := &symbols[i], (graph.ID{File: file, Symbol: i}); !s.Nested {
				// What nothing uses, such as main, still has a share of its file's rank.
				own = append(own, candidate{id, ranked.symbols[id] + ranked.files[file]*kindWorth(s)/float64(10*len(symbols))})
			}
		}
		if own == nil {
			own = []candidate{{graph.ID{File: file, Symbol: -1}, ranked.start[file] / 10}}
		}
		// A file's first symbol has to pay for the heading, and after a few each tells the reader less.
		slices.SortFunc(own, byScore)
		own[0].score /= 2
		for i := 1; i < len(own); i++ {
			own[i].score = min(own[i-1].score, own[i].score/math.Sqrt(max(1, float64(i)/4)))
		}
		all = append(all, own...)
	}
	slices.SortFunc(all, byScore)
	ids := make([]graph.ID, len(all))
	for i, c := range all {
		ids[i] = c.ID
	}
	return ids
}

// fit takes candidates while there is room, each with its file's heading and its parents.
func (d drawing) fit(candidates []graph.ID) Map {
	const mostMisses = 30
	var chosen []graph.ID
	taken := map[graph.ID]bool{}
	left, misses := d.Tokens-tokens.Count(mapTitle), 0
	for _, id := range candidates {
		needed := slices.DeleteFunc(append([]graph.ID{{File: id.File, Symbol: -1}}, d.lineage(id)...),
			func(id graph.ID) bool { return taken[id] })
		cost := 0
		for _, id := range needed {
			cost += tokens.Count(d.line(id))
		}
		if cost > left {
			if misses++; misses > mostMisses {
				break
			}
			continue
		}
		for _, id := range needed {
			taken[id] = true
		}
		chosen, left = append(chosen, needed...), left-cost
	}
	// Tokens can span lines, so only a count of the whole is sure.
	for ; len(chosen) > 0; chosen = chosen[:len(chosen)-1] {
		if m := d.draw(chosen); m.Tokens <= d.Tokens {
			return m
		}
	}
	return Map{}
}

// lineage returns a symbol after those of its parents that are in the same file.
func (d drawing) lineage(id graph.ID) []graph.ID {
	if id.Symbol < 0 {
		return nil
	}
	symbols := d.of(id.File)
	s, parent := &symbols[id.Symbol], -1
	for i := 0; s.Parent != "" && i < len(symbols); i++ {
		switch p := &symbols[i]; {
		case p.Name != s.Parent || p.Nested:
		case i < id.Symbol && s.EndLine <= p.EndLine, parent < 0 && p.Parent == "" && p.Kind.IsType():
			parent = i
		}
	}
	return append(d.lineage(graph.ID{File: id.File, Symbol: parent}), id)
}

func (d drawing) line(id graph.ID) string {
	const longestSignature, longestDoc = 160, 120
	if id.Symbol < 0 {
		return "\n## " + text.Clean(d.ix.files[id.File].Path) + "\n"
	}
	s, depth := d.symbol(id), len(d.lineage(id))-1
	line := text.Line(s.Signature, longestSignature)
	if d.NamesOnly || !strings.Contains(line, s.Name) {
		if line = s.Name; depth == 0 {
			line = qualified(s)
		}
		if s.Kind.IsCallable() {
			line += "()"
		} else if s.Kind != syntax.Property {
			line = string(s.Kind) + " " + line
		}
	}
	if d.Docs && s.Doc != "" {
		doc, _, _ := strings.Cut(s.Doc, "\n\n")
		doc, _, _ = strings.Cut(text.Line(doc, longestDoc), ". ")
		line += " // " + doc
	}
	return strings.Repeat("  ", depth) + "- " + text.Clean(line) + "\n"
}

// draw puts files in the order in which they were chosen, and symbols in that of the source.
func (d drawing) draw(chosen []graph.ID) Map {
	files, places := map[int]int{}, map[graph.ID][]int{}
	for i, id := range chosen {
		if id.Symbol < 0 {
			files[id.File] = i
		}
		places[id] = []int{files[id.File]}
		for _, step := range d.lineage(id) {
			places[id] = append(places[id], step.Symbol)
		}
	}
	m := Map{shown: slices.SortedFunc(maps.Keys(places), func(a, b graph.ID) int {
		return slices.Compare(places[a], places[b])
	})}
	var drawn strings.Builder
	drawn.WriteString(mapTitle)
	for _, id := range m.shown {
		drawn.WriteString(d.line(id))
	}
	m.Text = drawn.String()
	m.Tokens = tokens.Count(m.Text)
	return m
}
