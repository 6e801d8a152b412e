package index

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/parallel"
)

// hit is one of the query's terms in one file.
type hit struct {
	term     int
	postings lexical.Postings
}

// rarity is BM25's inverse document frequency.
func rarity(having, all int) float64 {
	return math.Log(1 + (float64(all-having)+0.5)/(float64(having)+0.5))
}

// saturate is BM25's term frequency, from 0 to 1, in a text of some length relative to the mean.
func saturate(count, k1, b, length float64) float64 { return count / (count + k1*(1-b+b*length)) }

// best returns the positions of the n highest scores above zero.
func best(scores []float64, n int) []int {
	var found []int
	for i, score := range scores {
		if score > 0 {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:min(n, len(found))]
}

// scan finds the query's terms in every file, and what each is worth.
func (r *ranking) scan() {
	files, terms := r.ix.files, r.query.terms
	r.hits = make([][]hit, len(files))
	parallel.With(len(files), func() *[]hit { return new([]hit) }, func(found *[]hit, file int) {
		*found = (*found)[:0]
		for i := range terms {
			if postings := files[file].table.Find(terms[i].Term); postings != nil {
				*found = append(*found, hit{i, postings})
			}
		}
		r.hits[file] = slices.Clone(*found)
	})
	r.having, r.worth = make([]int, len(terms)), make([]float64, len(terms))
	var words, chunks, symbols int
	for file, hits := range r.hits {
		for _, h := range hits {
			r.having[h.term]++
		}
		table := files[file].table
		words, chunks, symbols = words+table.Words(), chunks+table.Chunks(), symbols+table.Symbols()
	}
	mean := func(total, n int) float64 { return float64(max(1, total)) / float64(max(1, n)) }
	r.fileWords, r.chunkWords, r.fileSymbols = mean(words, len(files)), mean(words, chunks), mean(symbols, len(files))
	for i, t := range terms {
		r.worth[i] = t.weight * rarity(max(1, r.having[i]), len(files))
		if t.field == lexical.Body && (!t.joined || r.having[i] > 0) {
			r.complete += r.worth[i]
		}
	}
	r.complete = cmp.Or(r.complete, 1)
}

// chunkScores returns how well each of a file's chunks matches the query's words. It reuses scores.
func (r *ranking) chunkScores(file int, scores []float64) []float64 {
	table := r.ix.files[file].table
	scores = append(scores[:0], make([]float64, table.Chunks())...)
	for _, h := range r.hits[file] {
		field, worth := r.query.terms[h.term].field, r.worth[h.term]
		for chunk, count := range h.postings.All() {
			if field == lexical.Body {
				scores[chunk] += worth * saturate(float64(count), 1.2, 0.5, float64(table.Chunk(chunk).Words)/r.chunkWords)
			} else if r.uses(ByDefinitions) {
				scores[chunk] += worth / 2 * saturate(float64(count), 1, 0, 0)
			}
		}
	}
	return scores
}

func (r *ranking) scoreContent() {
	whole, passage, names, defines, size := r.signal(wholeText), r.signal(bestChunk), r.signal(declaredWords), r.signal(definitions), r.signal(largeFile)
	parallel.With(len(r.hits), func() *[]float64 { return new([]float64) }, func(scratch *[]float64, file int) {
		table := r.ix.files[file].table
		size[file] = math.Log1p(float64(table.Words()) / 100)
		for _, h := range r.hits[file] {
			total, most := 0, 0
			for _, count := range h.postings.All() {
				total, most = total+count, max(most, count)
			}
			switch r.query.terms[h.term].field {
			case lexical.Body:
				whole[file] += r.worth[h.term] * saturate(float64(total), 1.2, 0.75, float64(table.Words())/r.fileWords)
			case lexical.Name:
				names[file] += r.worth[h.term] * saturate(float64(total), 1.2, 0.5, float64(table.Symbols())/r.fileSymbols)
			default:
				defines[file] += r.worth[h.term] * float64(min(most, lexical.MostProminent)) / math.Sqrt(float64(r.having[h.term]))
			}
		}
		if len(r.hits[file]) == 0 {
			return
		}
		*scratch = r.chunkScores(file, *scratch)
		var top [3]float64
		for _, score := range *scratch {
			for i := range top {
				top[i], score = max(top[i], score), min(top[i], score)
			}
		}
		passage[file] = top[0] + 0.3*(top[1]+top[2])
	})
}

// cosines returns how near each of a file's chunks is to the query in meaning. It reuses scores.
func (r *ranking) cosines(file int, scores []float64) []float64 {
	scores = scores[:0]
	packed, _ := r.ix.vectors.Get(r.ix.files[file].key)
	for size := r.ix.model.PackedSize(); len(packed) > 0; packed = packed[size:] {
		scores = append(scores, r.probe.Cosine(packed[:size]))
	}
	return scores
}

func (r *ranking) scoreMeaning() {
	probe := embed.NewProbe(r.ix.Meaning().vector(r.query.text))
	r.probe = &probe
	near := r.signal(meaning)
	parallel.With(len(near), func() *[]float64 { return new([]float64) }, func(scratch *[]float64, file int) {
		if *scratch = r.cosines(file, *scratch); len(*scratch) > 0 {
			near[file] = slices.Max(*scratch)
		}
	})
	answered := 0.0
	for file, cosine := range near {
		r.nearest, answered = max(r.nearest, cosine), max(answered, r.signal(bestChunk)[file]/r.complete)
	}
	const little, most, leastNeed = 0.5, 0.8, 0.3
	r.needForMeaning = min(1, max(leastNeed, (most-answered)/(most-little)))
	for file, cosine := range near {
		near[file] = nearness(cosine, r.nearest)
	}
}

// scoreNeighbours passes some of the best files' scores along their imports, and to files of the
// same name. It reads only the imports of the leading files, so no edit makes a search wait for the
// whole graph.
func (r *ranking) scoreNeighbours() {
	const sources, candidates = 5, 40
	leading := best(r.scores, candidates)
	shares := map[int]float64{}
	for _, file := range leading[:min(sources, len(leading))] {
		share := r.scores[file] / r.scores[leading[0]]
		shares[file] = share * share
	}
	pass := func(s signal, from, to int, amount float64) {
		if amount *= shares[from]; amount > 0 && from != to {
			if r.signal(s)[to] == 0 {
				r.causes[[2]int{int(s), to}] = from
			}
			r.signal(s)[to] += amount
		}
	}
	imported := make([][]int, len(leading))
	parallel.Each(len(leading), func(i int) {
		for _, imp := range r.ix.graph().Imports(leading[i]) {
			imported[i] = append(imported[i], imp.Files...)
		}
		slices.Sort(imported[i])
		imported[i] = slices.Compact(imported[i])
	})
	for i, file := range leading {
		share := 1 / math.Sqrt(float64(len(imported[i]))+4)
		for _, other := range imported[i] {
			pass(importedByBest, file, other, share)
			pass(importsBest, other, file, share)
		}
		for _, source := range leading[:len(shares)] {
			if strings.EqualFold(ownName(r.ix.files[file].Path), ownName(r.ix.files[source].Path)) {
				pass(namesake, source, file, 1)
			}
		}
	}
}
