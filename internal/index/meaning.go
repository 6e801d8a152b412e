package index

import (
	"errors"
	"io/fs"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/lexical"
)

// Meaning tells how near two texts are in meaning. The zero Meaning has no model, and cannot tell.
type Meaning struct{ model *embed.Model }

// OpenMeaning opens the installed model, if there is one and the settings allow it. The caller closes it.
func OpenMeaning(home config.Home, settings config.Index) (Meaning, error) {
	if !settings.Semantic {
		return Meaning{}, nil
	}
	model, err := embed.Open(home.ModelFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Meaning{}, nil
	}
	return Meaning{model}, err
}

// Close frees what OpenMeaning opened.
func (m Meaning) Close() {
	if m.model != nil {
		m.model.Close()
	}
}

// Meaning lends the model of an index, which may be nil, until the index is closed.
func (ix *Index) Meaning() Meaning {
	if ix == nil {
		return Meaning{}
	}
	return Meaning{ix.model}
}

// vector embeds a text with its identifiers taken apart, since the model reads lower case and
// could not tell where the words of parseHTTPRequest meet.
func (m Meaning) vector(s string) []float32 {
	var spaced strings.Builder
	spaced.Grow(len(s))
	for _, word := range lexical.Words(s) {
		for _, part := range lexical.Parts(word) {
			spaced.WriteString(part)
			spaced.WriteByte(' ')
		}
	}
	return m.model.Vector(spaced.String())
}

// cosines returns how near each text is to a query. With no model they are all zero.
func (m Meaning) cosines(query string, texts []string) []float64 {
	cosines := make([]float64, len(texts))
	if m.model == nil {
		return cosines
	}
	wanted := m.vector(query)
	for i, s := range texts {
		for dimension, value := range m.vector(s) {
			cosines[i] += float64(value * wanted[dimension])
		}
	}
	return cosines
}

// unrelated is a cosine that two texts reach with nothing in common.
const unrelated = 0.2

// nearness turns a cosine into a score from 0 to 1, given the highest that any text has to the query.
// A static model's cosines lie close together, so only those near the highest say much.
func nearness(cosine, nearest float64) float64 {
	if cosine <= unrelated {
		return 0
	}
	share := (cosine - unrelated) / (nearest - unrelated)
	return min(0.8, 2.5*(nearest-unrelated)) * share * share
}

// either joins a text's scores for words and for meaning. Either is enough, and the lesser adds a little.
func either(byWords, byMeaning float64) float64 {
	greater, lesser := max(byWords, byMeaning), min(byWords, byMeaning)
	return greater + lesser*(1-greater)/4
}
