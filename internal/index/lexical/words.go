// Package lexical cuts files into chunks, and finds the terms of a query in them.
//
// There is no inverted index. Each file has its own sorted table of terms, which depends on its
// content alone, and a query looks in every table. So nothing is merged when a file changes.
package lexical

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Term is the hash of a word's stem, in one field.
type Term uint32

// Field is where in a file a term stands.
type Field uint32

// The fields. A term of Defined is a whole name as it is written, not a stem.
const (
	Body    Field = 0
	Name    Field = 0x9e3779b9
	Defined Field = 0x7f4a7c15
)

// In returns a term of the body as it is in another field.
func (t Term) In(field Field) Term { return t ^ Term(field) }

func hash(s string) Term {
	h := uint32(2166136261)
	for i := range len(s) {
		h = (h ^ uint32(s[i])) * 16777619
	}
	return Term((h ^ h>>15) * 0x85ebca6b) // Spread evenly, which Table.Find relies on for speed.
}

// Definition returns the term of the files that declare a name, or Parent.name.
func Definition(name string) Term { return hash(name).In(Defined) }

// longestWord keeps out hashes and encoded data.
const longestWord = 80

// unspaced reports whether r is of a script that puts no spaces between its words.
func unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Words yields the identifiers and words of a text, each with its offset. In a script without
// spaces, each character is a word.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		flush := func(end int) bool {
			from := start
			start = -1
			return from < 0 || end-from > longestWord || yield(from, text[from:end])
		}
		for i, r := range text {
			switch {
			case unspaced(r):
				if !flush(i) || !yield(i, text[i:i+utf8.RuneLen(r)]) {
					return
				}
			case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r):
				if start < 0 {
					start = i
				}
			case !flush(i):
				return
			}
		}
		flush(len(text))
	}
}

// Parts splits an identifier: parseHTTPRequest2 has the parts parse, HTTP, Request and 2.
func Parts(word string) []string {
	var parts []string
	start, previous := 0, '_'
	for i, r := range word {
		after := word[i+utf8.RuneLen(r):]
		next, _ := utf8.DecodeRuneInString(after)
		// The last capital of a run starts the next word, unless all that follows is a plural's s.
		startsWord := unicode.IsUpper(r) && (!unicode.IsUpper(previous) || unicode.IsLower(next) && after != "s")
		if r == '_' || previous == '_' || startsWord || unicode.IsDigit(r) != unicode.IsDigit(previous) {
			if previous != '_' {
				parts = append(parts, word[start:i])
			}
			start = i
		}
		previous = r
	}
	if previous != '_' {
		parts = append(parts, word[start:])
	}
	return parts
}

// Analyzer turns words into terms. It remembers them, so each goroutine needs its own.
type Analyzer struct {
	stemmer *snowballstem.Env
	stems   map[string]Term
	words   map[string][]Term
}

// NewAnalyzer returns an Analyzer.
func NewAnalyzer() *Analyzer {
	return &Analyzer{snowballstem.NewEnv(""), map[string]Term{}, map[string][]Term{}}
}

// Stem returns the term of a word that is taken whole.
func (a *Analyzer) Stem(word string) Term {
	term, ok := a.stems[word]
	if !ok {
		a.stemmer.SetCurrent(strings.ToLower(word))
		english.Stem(a.stemmer)
		term = hash(a.stemmer.Current())
		a.stems[strings.Clone(word)] = term
	}
	return term
}

// Terms returns those of a word: its parts, each two neighbouring parts joined, and all of them
// joined. So cache_key, CacheKey and the words "cache keys" in a query all meet.
func (a *Analyzer) Terms(word string) []Term {
	const remembered = 100_000
	terms, ok := a.words[word]
	if ok {
		return terms
	}
	if len(a.words) > remembered {
		clear(a.words)
		clear(a.stems)
	}
	parts := Parts(word)
	for i, part := range parts {
		if len(part) > 1 || len(parts) == 1 {
			terms = append(terms, a.Stem(part))
		}
		if i > 0 {
			terms = append(terms, a.Stem(parts[i-1]+part))
		}
	}
	if len(parts) > 2 {
		terms = append(terms, a.Stem(strings.Join(parts, "")))
	}
	a.words[strings.Clone(word)] = terms
	return terms
}

// Whole returns the term of all of a word's parts joined.
func (a *Analyzer) Whole(word string) Term {
	if terms := a.Terms(word); len(terms) > 0 {
		return terms[len(terms)-1]
	}
	return 0
}

// Phrase returns the term of two words that a dot or the like joins, as in os.Exit.
func Phrase(first, second Term) Term { return first*0x2545f491 + second }
