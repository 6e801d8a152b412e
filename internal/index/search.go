package index

import (
	"cmp"
	"math"
	"slices"

	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
)

// Match is a chunk that a search found.
type Match struct {
	Excerpt
	Language syntax.Language `json:"language"`
	// Kind and Symbol say what the chunk is, or is a part of. Between declarations the kind is "block".
	Kind   string `json:"kind"`
	Symbol string `json:"symbol"`
	// Score is from 0 to 1, and rises with how much of the query the chunk answers.
	Score      float64     `json:"score"`
	Highlights []Highlight `json:"highlights"`
	// Before and After are the lines of context.
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

// Highlight is a word of a chunk that matches the query. Its column counts bytes from 1.
type Highlight struct {
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Text   string `json:"text"`
}

func rounded(score float64) float64 { return math.Ceil(score*1000) / 1000 }

// chunkRelevance scores each of a file's chunks from 0 to 1.
func (r *ranking) chunkRelevance(file int) []float64 {
	scores := r.chunkScores(file, nil)
	var cosines []float64
	if r.probe != nil {
		cosines = r.cosines(file, nil)
	}
	if len(scores) > 0 && len(r.hits[file]) == 0 && r.uses(ByPaths) &&
		r.signal(fileName)[file]+r.signal(namedPath)[file] > 0 {
		scores[0] = r.complete / 4 // Only its name matches, so its start stands for it.
	}
	for chunk := range scores {
		score := 1 - math.Exp(-(1+1.5*r.scores[file])*scores[chunk]/r.complete)
		if cosines != nil {
			score = either(score, r.needForMeaning*nearness(cosines[chunk], r.nearest))
		}
		scores[chunk] = score * math.Sqrt(r.priors[file])
	}
	return scores
}

// Search returns the chunks that best match a query, the best first.
func (ix *Index) Search(q Query) ([]Match, error) {
	r, err := ix.rank(q)
	if err != nil {
		return nil, err
	}
	type candidate struct {
		file, chunk int
		score       float64
	}
	// A chunk's score is bound up with its file's, so the best are all in the leading files.
	files := best(r.scores, max(200, 10*cmp.Or(min(q.Limit, len(ix.files)), len(ix.files))))
	found := make([][]candidate, len(files))
	parallel.Each(len(files), func(i int) {
		f, scores := ix.files[files[i]], r.chunkRelevance(files[i])
		for _, chunk := range best(scores, len(scores)) {
			c := f.table.Chunk(chunk)
			if rounded(scores[chunk]) >= q.Threshold &&
				(q.Like == nil || q.Like.Path != f.Path || c.Last < q.Like.Line || c.First > q.Like.EndLine) {
				found[i] = append(found[i], candidate{files[i], chunk, scores[chunk]})
			}
		}
	})
	candidates := slices.Concat(found...)
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	matches, outlines, texts := []Match{}, ix.outlines(), map[int][]string{}
	for _, c := range candidates[:min(len(candidates), cmp.Or(q.Limit, len(candidates)))] {
		if texts[c.file] == nil {
			texts[c.file], _ = ix.lines(c.file)
		}
		f, lines := ix.files[c.file], texts[c.file]
		chunk := f.table.Chunk(c.chunk)
		m := Match{
			Excerpt:  excerpt(f.Path, lines, chunk.First, chunk.Last),
			Language: f.language(),
			Kind:     "block",
			Score:    rounded(c.score),
		}
		if chunk.Symbol >= 0 {
			s := &outlines.of(c.file)[chunk.Symbol]
			m.Kind, m.Symbol = string(s.Kind), qualified(s)
		}
		context := min(q.Context, len(lines))
		m.Before, m.After = lines[max(0, m.Line-1-context):m.Line-1], lines[m.EndLine:min(len(lines), m.EndLine+context)]
		m.Highlights = r.highlights(lines[m.Line-1:m.EndLine], m.Line)
		matches = append(matches, m)
	}
	return matches, nil
}

func (r *ranking) highlights(lines []string, first int) []Highlight {
	wanted := map[lexical.Term]bool{}
	for _, t := range r.query.terms {
		wanted[t.Term] = t.field == lexical.Body
	}
	highlights := []Highlight{}
	for i, line := range lines {
		for at, word := range lexical.Words(line) {
			if slices.ContainsFunc(r.query.analyzer.Terms(word), func(t lexical.Term) bool { return wanted[t] }) {
				highlights = append(highlights, Highlight{first + i, at + 1, word})
			}
		}
	}
	return highlights
}
