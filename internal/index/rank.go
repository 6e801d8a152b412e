package index

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
)

// Evidence is a kind of reason to rank a file.
type Evidence string

// The kinds of evidence, besides the words in a file.
const (
	ByChunks      Evidence = "chunks"
	ByDefinitions Evidence = "definitions"
	ByPaths       Evidence = "paths"
	ByRoles       Evidence = "roles"
	ByGraph       Evidence = "graph"
	ByMeaning     Evidence = "meaning"
	ByHistory     Evidence = "history"
	ByEarlier     Evidence = "earlier steps"
)

// signal is one score that every file gets. Each is scaled so that the best file has 1.
type signal int

const (
	wholeText signal = iota
	bestChunk
	declaredWords
	definitions
	fileName
	folderNames
	namedPath
	importedByBest
	importsBest
	namesake
	meaning
	pastCommits
	earlierSteps
	besideEarlier
	// These two only order files that another signal has found.
	largeFile
	changesOften
	signalCount
)

// signals has the weights, which bench/retrieval measures.
var signals = [signalCount]struct {
	weight float64
	kind   Evidence
}{
	wholeText:      {1, ""},
	bestChunk:      {0.7, ByChunks},
	declaredWords:  {0.3, ByDefinitions},
	definitions:    {0.35, ByDefinitions},
	fileName:       {0.4, ByPaths},
	folderNames:    {0.25, ByPaths},
	namedPath:      {3, ByPaths},
	importedByBest: {0.12, ByGraph},
	importsBest:    {0.08, ByGraph},
	namesake:       {0.1, ByPaths},
	meaning:        {0.2, ByMeaning},
	pastCommits:    {0.4, ByHistory},
	earlierSteps:   {0.6, ByEarlier},
	besideEarlier:  {0.15, ByEarlier},
	largeFile:      {0.2, ByRoles},
	changesOften:   {0.2, ByHistory},
}

// Query is what to look for. Any text is valid.
type Query struct {
	// Text's first line counts for more than the rest.
	Text string
	// Like, if set, replaces Text with a piece of code. Its own lines are not found.
	Like *Excerpt
	// Earlier has the files that each of the steps before this one changed, the latest step first.
	Earlier [][]string
	// Limit is the most results, or 0 for all. Threshold is the lowest score.
	Limit     int
	Threshold float64
	// Globs and Languages, where given, are those that a file must have one of.
	Globs     []string
	Languages []syntax.Language
	// Context is how many lines to return on each side of a chunk.
	Context int
	// Without leaves evidence out, to measure what it adds.
	Without []Evidence
}

// ranking is the work on one query.
type ranking struct {
	ix      *Index
	query   *query
	without []Evidence
	// hits is by file. having and worth are by term: the number of files with it, and what a match scores.
	hits   [][]hit
	having []int
	worth  []float64
	// complete is the worth of all of the query's words.
	complete float64
	// These are the means over the tree.
	fileWords, chunkWords, fileSymbols float64

	probe *embed.Probe
	// nearest is the highest cosine of any chunk to the query.
	nearest float64
	// needForMeaning falls from 1 as some chunk has more of the query's words, which are the surer guide.
	needForMeaning float64
	signals        [signalCount][]float64
	// floors is what a signal must reach to count in full, so that a weak best is not taken for a strong one.
	floors [signalCount]float64
	// scales turns each signal into its part of a score, and priors is what a file's role leaves of that.
	scales         [signalCount]float64
	priors, scores []float64
	// causes has, for a signal and a file, the better file that passed the signal on.
	causes map[[2]int]int
}

func (r *ranking) signal(s signal) []float64 {
	if r.signals[s] == nil {
		r.signals[s] = make([]float64, len(r.ix.files))
	}
	return r.signals[s]
}

func (r *ranking) uses(kind Evidence) bool { return !slices.Contains(r.without, kind) }

func (ix *Index) rank(q Query) (*ranking, error) {
	if ix.tables == nil {
		return nil, errors.New("the index was opened with NoSearch")
	}
	if q.Like != nil {
		q.Text, q.Without = q.Like.Text, append(slices.Clone(q.Without), ByPaths, ByGraph, ByHistory, ByDefinitions)
	}
	r := &ranking{ix: ix, query: parseQuery(q.Text, q.Like != nil), without: q.Without, causes: map[[2]int]int{}}
	for _, s := range []signal{declaredWords, definitions, fileName, folderNames} {
		r.floors[s] = 0.35 * rarity(1, len(ix.files))
	}
	r.floors[namedPath] = 1
	r.scan()
	r.scoreContent()
	r.scorePaths()
	r.scoreNamed()
	r.scoreHistory()
	r.scoreEarlier(q.Earlier)
	if ix.model != nil && r.uses(ByMeaning) {
		r.scoreMeaning()
	}
	r.weighRoles(q)
	r.combine()
	r.scoreNeighbours()
	r.combine()
	return r, nil
}

// weighRoles favours the code that a change would edit, unless the query asks for something else.
func (r *ranking) weighRoles(q Query) {
	const aside, askedFor = 0.35, 0.85
	priors := map[tree.Role]float64{tree.Source: 1, tree.Generated: 0.6, tree.Fixture: 0.25}
	for role, words := range map[tree.Role][]string{
		tree.Test:    {"test", "tests"},
		tree.Example: {"example", "examples", "benchmark", "benchmarks"},
		tree.Docs:    {"readme", "changelog", "documentation", "docs", "manual"},
		tree.Data:    {"ci", "workflow", "dependencies", "dockerfile", "makefile"},
	} {
		if priors[role] = aside; q.Like != nil || r.query.mentions(words...) {
			priors[role] = askedFor
		}
	}
	r.priors = make([]float64, len(r.ix.files))
	named, usesRoles := r.signal(namedPath), r.uses(ByRoles)
	for i, f := range r.ix.files {
		switch {
		case len(q.Globs) > 0 && !tree.Matches(q.Globs, f.Path),
			len(q.Languages) > 0 && !slices.Contains(q.Languages, f.language()):
		case !usesRoles:
			r.priors[i] = 1
		default:
			r.priors[i] = max(priors[f.role], named[i])
		}
	}
}

func (r *ranking) combine() {
	r.scores = make([]float64, len(r.ix.files))
	possible := 0.0
	for s := range signalCount {
		top := 0.0
		for file, v := range r.signals[s] {
			top = max(top, v*r.priors[file])
		}
		if r.scales[s] = 0; top == 0 || !r.uses(signals[s].kind) {
			continue
		}
		r.scales[s], possible = signals[s].weight/max(top, r.floors[s]), possible+signals[s].weight
		for file, v := range r.signals[s] {
			if s < largeFile || r.scores[file] > 0 {
				r.scores[file] += r.scales[s] * v * r.priors[file]
			}
		}
	}
	for file := range r.scores {
		r.scores[file] /= max(possible, 1)
	}
}

// RankedFile is one that bears on a query.
type RankedFile struct {
	Path string    `json:"path"`
	Role tree.Role `json:"role"`
	// Score would be 1 for a file that led on every signal.
	Score float64 `json:"score"`
	// Reasons are for people and agents to read, the weightiest first.
	Reasons []string `json:"reasons"`
	// Places are its chunks that match the query, the best first.
	Places []Place `json:"-"`
}

// Place is a chunk of a file.
type Place struct {
	First, Last int
	// Symbol is the position in Declarations of the one that it is a part of, or else -1.
	Symbol int
}

const mostPlaces = 12

// RankFiles returns the files that a change with this description would most likely edit, the best first.
func (ix *Index) RankFiles(q Query) ([]RankedFile, error) {
	r, err := ix.rank(q)
	if err != nil {
		return nil, err
	}
	ranked := []RankedFile{}
	for _, file := range best(r.scores, len(r.scores)) {
		if len(ranked) == q.Limit && q.Limit > 0 || rounded(r.scores[file]) < q.Threshold {
			break
		}
		f := RankedFile{
			Path: ix.files[file].Path, Role: ix.files[file].role, Score: rounded(r.scores[file]), Reasons: r.reasons(file),
		}
		if q.Like != nil && q.Like.Path == f.Path {
			continue
		}
		for _, chunk := range best(r.chunkRelevance(file), mostPlaces) {
			c := ix.files[file].table.Chunk(chunk)
			f.Places = append(f.Places, Place{c.First, c.Last, c.Symbol})
		}
		ranked = append(ranked, f)
	}
	return ranked, nil
}

func (r *ranking) reasons(file int) []string {
	const most, slight = 3, 0.04
	parts := map[string]float64{}
	for s := range largeFile {
		if r.scales[s] > 0 && r.signals[s][file] > 0 {
			parts[r.reason(s, file)] += r.scales[s] * r.signals[s][file]
		}
	}
	delete(parts, "")
	reasons := slices.SortedFunc(maps.Keys(parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(parts[b], parts[a]), strings.Compare(a, b))
	})
	for len(reasons) > most || len(reasons) > 1 && parts[reasons[len(reasons)-1]] < slight {
		reasons = reasons[:len(reasons)-1]
	}
	return append([]string{}, reasons...)
}

func (r *ranking) reason(s signal, file int) string {
	cause := r.ix.files[r.causes[[2]int{int(s), file}]].Path
	switch s {
	case wholeText, bestChunk, declaredWords:
		return r.listWords("has ", file, lexical.Body)
	case definitions:
		return r.listWords("declares ", file, lexical.Defined)
	case fileName, folderNames:
		return "its path matches"
	case namedPath:
		return "named in the text"
	case importedByBest:
		return "imported by " + cause
	case importsBest:
		return "imports " + cause
	case namesake:
		return "named like " + cause
	case meaning:
		return "close in meaning"
	case earlierSteps:
		return "changed by an earlier step"
	case besideEarlier:
		return "beside a file that an earlier step changed"
	}
	return "changed by similar commits"
}

// listWords names the query's most telling words that a file has in a field.
func (r *ranking) listWords(prefix string, file int, field lexical.Field) string {
	hits := slices.DeleteFunc(slices.Clone(r.hits[file]), func(h hit) bool { return r.query.terms[h.term].field != field })
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(r.worth[b.term], r.worth[a.term]) })
	var words []string
	for _, h := range hits {
		if t := r.query.terms[h.term]; len(words) < 4 && !t.joined && !slices.Contains(words, t.word) {
			words = append(words, t.word)
		}
	}
	switch {
	case len(words) > 0:
		return prefix + strings.Join(words, ", ")
	case len(hits) > 0:
		return prefix + "words like " + r.query.terms[hits[0].term].word
	}
	return ""
}
