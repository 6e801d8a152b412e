package index

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gatekeeper/internal/index/lexical"
)

// RankTexts searches texts that are not files of a tree, with the same words and stems as Search.
// It returns the indexes of those that match at all, the best first.
func RankTexts(query string, texts []string) (ranked []int) {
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
	having, total := map[lexical.Term]float64{}, 0.0
	for i, s := range texts {
		counts[i], lengths[i] = termsOf(s)
		total += lengths[i]
		for term := range counts[i] {
			having[term]++
		}
	}
	const saturation, lengthWeight = 1.2, 0.75 // BM25's usual values.
	n, scores := float64(len(texts)), make([]float64, len(texts))
	for i := range texts {
		for term, count := range counts[i] {
			if wanted[term] > 0 {
				rarity := math.Log(1 + (n-having[term]+0.5)/(having[term]+0.5))
				scores[i] += rarity * count / (count + saturation*(1-lengthWeight+lengthWeight*lengths[i]*n/total))
			}
		}
		if scores[i] = math.Round(scores[i] * 1e6); scores[i] > 0 { // The order of a sum must not decide a tie.
			ranked = append(ranked, i)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked
}
