package index

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gatekeeper/internal/index/lexical"
)

// RankTexts searches texts that are not files of a tree, by their words and their meaning as Search
// does. It returns the indexes of those that match at all, the best first.
func (m Meaning) RankTexts(query string, texts []string) []int {
	byWords, complete := wordScores(query, texts)
	scores := m.cosines(query, texts)
	nearest := slices.Max(append([]float64{0}, scores...))
	for i := range scores {
		// The order of a sum must not decide a tie.
		scores[i] = math.Round(1e6 * either(1-math.Exp(-2*byWords[i]/complete), nearness(scores[i], nearest)))
	}
	return best(scores, len(scores))
}

// wordScores returns each text's BM25 score, and the most that a score could be.
func wordScores(query string, texts []string) (scores []float64, complete float64) {
	analyzer := lexical.NewAnalyzer()
	termsOf := func(s string) (counts map[lexical.Term]float64, length float64) {
		counts = map[lexical.Term]float64{}
		for _, word := range lexical.Words(s) {
			if !stopWords()[strings.ToLower(word)] {
				for _, term := range analyzer.Terms(word) {
					counts[term]++
				}
				length++
			}
		}
		return counts, length
	}
	wanted, _ := termsOf(query)
	counts, lengths := make([]map[lexical.Term]float64, len(texts)), make([]float64, len(texts))
	having, total := map[lexical.Term]int{}, 0.0
	for i, s := range texts {
		counts[i], lengths[i] = termsOf(s)
		total += lengths[i]
		for term := range counts[i] {
			having[term]++
		}
	}
	scores = make([]float64, len(texts))
	for term := range wanted {
		worth := rarity(max(1, having[term]), len(texts))
		complete += worth
		for i := range texts {
			if count := counts[i][term]; count > 0 {
				scores[i] += worth * saturate(count, 1.2, 0.75, lengths[i]*float64(len(texts))/total)
			}
		}
	}
	return scores, cmp.Or(complete, 1)
}
