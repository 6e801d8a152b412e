package index

import (
	"math"

	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/tree"
)

// importance is how much of a reader's attention each file and symbol gets.
type importance struct {
	// start is where the reader begins, and files where they spend their time.
	start, files []float64
	symbols      map[graph.ID]float64
}

// standing is how much a file's role says for it, before any use is counted.
func standing(role tree.Role) float64 {
	switch role {
	case tree.Source:
		return 1
	case tree.Generated, tree.Example:
		return 0.2
	case tree.Test:
		return 0.1
	}
	return 0.02
}

// pageRank follows a reader who begins at a file with the odds in start, and then either goes to
// something that the file uses, with the odds in damping, or begins again.
func (ix *Index) pageRank(start []float64, damping float64) importance {
	const rounds = 30
	links := ix.links()
	weight := func(from int, l link) float64 {
		w := math.Sqrt(float64(l.count)) * float64(l.worth) * standing(ix.files[l.file].role)
		if int(l.file) == from {
			return w / 4
		}
		return w
	}
	type edge struct {
		to    int
		share float64
	}
	edges, totals := make([][]edge, len(links)), make([]float64, len(links))
	for from := range links {
		// A file that uses little does not pass all of its rank to that little.
		totals[from] = 300
		for _, l := range links[from] {
			totals[from] += weight(from, l)
		}
		for _, l := range links[from] {
			if int(l.file) == from {
				continue // A file that fed itself would keep all that it was given.
			}
			if last := len(edges[from]) - 1; last < 0 || edges[from][last].to != int(l.file) {
				edges[from] = append(edges[from], edge{to: int(l.file)})
			}
			edges[from][len(edges[from])-1].share += weight(from, l) / totals[from]
		}
	}
	sum := 0.0
	for _, odds := range start {
		sum += odds
	}
	for i := range start {
		start[i] /= sum
	}
	rank := start
	for range rounds {
		next, left := make([]float64, len(rank)), 1.0
		for from := range edges {
			for _, e := range edges[from] {
				passed := damping * rank[from] * e.share
				next[e.to], left = next[e.to]+passed, left-passed
			}
		}
		for i := range next {
			next[i] += left * start[i]
		}
		rank = next
	}
	symbols := map[graph.ID]float64{}
	for from := range links {
		for _, l := range links[from] {
			symbols[l.target()] += damping * rank[from] * weight(from, l) / totals[from]
		}
	}
	return importance{start, rank, symbols}
}

// importance ranks the tree, from everywhere alike or from the files that bear on a focus.
func (ix *Index) importance(focus string) (importance, error) {
	const focusFiles, focusShare = 20, 0.95
	start, total := make([]float64, len(ix.files)), 0.0
	for i, f := range ix.files {
		start[i] = standing(f.role) * math.Sqrt(float64(f.symbols())+0.1)
		total += start[i]
	}
	if focus == "" {
		return ix.pageRank(start, 0.7), nil
	}
	r, err := ix.rank(Query{Text: focus})
	if err != nil {
		return importance{}, err
	}
	leading, sum := best(r.scores, focusFiles), 0.0
	for _, file := range leading {
		sum += math.Pow(r.scores[file], 3)
	}
	if len(leading) == 0 {
		return ix.pageRank(start, 0.7), nil
	}
	for _, file := range leading {
		start[file] += math.Pow(r.scores[file], 3) / sum * total * focusShare / (1 - focusShare)
	}
	ranked := ix.pageRank(start, 0.5)
	// The reader's time in a leading file goes to the symbols that match.
	for _, file := range leading {
		f, scores := ix.files[file], r.chunkRelevance(file)
		chunks := best(scores, 12)
		for _, chunk := range chunks {
			if symbol := f.table.Chunk(chunk).Symbol; symbol >= 0 {
				ranked.symbols[graph.ID{File: file, Symbol: symbol}] += ranked.start[file] * math.Pow(scores[chunk]/scores[chunks[0]], 3) / 2
			}
		}
		for i, s := range f.names() {
			if r.query.names(s.Name) {
				ranked.symbols[graph.ID{File: file, Symbol: i}] += ranked.start[file] * kindWorth(&s)
			}
		}
	}
	return ranked, nil
}
