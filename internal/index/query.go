package index

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"gatekeeper/internal/index/lexical"
)

// mostTerms bounds the time that a whole document, given as a query, can take.
const mostTerms = 600

// query is a text, as the terms to look for.
type query struct {
	text     string
	terms    []term
	analyzer *lexical.Analyzer
	// subject is the first line, which says what the rest is about.
	subject string
}

type term struct {
	lexical.Term
	field  lexical.Field
	weight float64
	// word is one of the query's that gave the term.
	word  string
	count int
	// joined marks a term that was put together or taken apart here, and may well be nowhere.
	joined bool
}

var stopWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`a about after again all also an and any are as at be because been before being both but by can cannot could
		did do does doesn doing don each e etc for from further g had has have having he her here him his how however i if in into is isn it its
		itself just ll may me might more most must my no nor not now of on once only or other our out over s same shall she should since so some such
		t than that the their them then there these they this those though through thus to too under until up us ve very via was we were what when where
		whether which while who why will with within without would you your`) {
		words[word] = true
	}
	return words
})

// chores are the words of a change's description that say nothing about where it is made.
var chores = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`fix fixes fixed fixing feat chore add adds added adding bug issue ensure allow allows support improve make makes
		use uses used using change changes changed update updated implement refactor instead previously correctly properly avoid also
		test tests commit regression caused`) {
		words[word] = true
	}
	return words
})

// What a term is worth, next to a plain word in the first line.
const (
	laterLine = 0.5
	codeWord  = 1.3
	choreWord = 0.3
	// wordPart is for the parts of an identifier, and wordPair and phrase for two words taken as one.
	wordPart = 0.6
	wordPair = 0.7
	phrase   = 0.5
	// A word of prose may be a declared name too, and is more likely to be if it has a capital.
	plainName   = 0.15
	capitalName = 0.6
	// repetition scales the logarithm of how often a term comes.
	repetition = 0.3
)

// parseQuery reads a text whose first line says what the rest is about, unless it is a piece of code.
func parseQuery(text string, isCode bool) *query {
	q := &query{text: strings.TrimSpace(strings.ToValidUTF8(text, " ")), analyzer: lexical.NewAnalyzer()}
	if q.subject, _, _ = strings.Cut(q.text, "\n"); isCode {
		q.subject = q.text
	}
	if q.gather(stopWords()); len(q.terms) == 0 {
		q.gather(nil)
	}
	for i := range q.terms {
		q.terms[i].weight *= 1 + repetition*math.Log(float64(q.terms[i].count))
	}
	slices.SortStableFunc(q.terms, func(a, b term) int { return cmp.Compare(b.weight, a.weight) })
	q.terms = q.terms[:min(len(q.terms), mostTerms)]
	return q
}

func (q *query) gather(stop map[string]bool) {
	positions := map[lexical.Term]int{}
	add := func(t term) {
		i, seen := positions[t.Term]
		if !seen {
			i, positions[t.Term] = len(q.terms), len(q.terms)
			q.terms = append(q.terms, t)
		}
		known := &q.terms[i]
		known.weight, known.count, known.joined = max(known.weight, t.weight), known.count+1, known.joined && t.joined
	}
	addWord := func(t lexical.Term, weight float64, word string, joined bool) {
		add(term{Term: t, weight: weight, word: word, joined: joined})
		add(term{Term: t.In(lexical.Name), field: lexical.Name, weight: weight, word: word})
	}
	previous, previousEnd, quoted := "", 0, false
	for at, word := range lexical.Words(q.text) {
		gap, lower := q.text[previousEnd:at], strings.ToLower(word)
		if tick := strings.LastIndexByte(gap, '`'); tick >= 0 {
			// A backtick that touches the word opens a quote, and any other closes one.
			quoted = !strings.ContainsAny(gap[tick:], " \n") && (!quoted || strings.Contains(gap, " "))
		}
		dotted := previous != "" && (gap == "." || gap == "::" || gap == "#")
		weight, asName := 1.0, capitalName
		if at > len(q.subject) {
			weight = laterLine
		}
		isCode := quoted || dotted || looksLikeCode(word, q.text[at+len(word):])
		switch {
		case isCode:
			weight, asName = weight*codeWord, 1
		case chores()[lower]:
			weight, asName = weight*choreWord, plainName
		case word == q.text:
			asName = 1
		case word == lower:
			asName = plainName
		}
		isDigit := len(word) == 1 && '0' <= word[0] && word[0] <= '9' && word != q.text
		if !isDigit && (isCode || !stop[lower]) {
			whole := q.analyzer.Whole(word)
			for _, t := range q.analyzer.Terms(word) {
				if t == whole {
					addWord(t, weight, word, false)
				} else {
					addWord(t, weight*wordPart, word, true)
				}
			}
			add(term{Term: lexical.Definition(word), field: lexical.Defined, weight: weight * asName, word: word})
		}
		if dotted {
			add(term{
				Term:   lexical.Definition(previous + "." + word),
				field:  lexical.Defined,
				weight: weight,
				word:   previous + "." + word,
			})
		}
		if dotted || previous != "" && (gap == " " || gap == "-") && (!stop[lower] || !stop[strings.ToLower(previous)]) {
			both := previous + gap + word
			addWord(q.analyzer.Stem(strings.ReplaceAll(previous+word, "_", "")), weight*wordPair, both, true)
			add(term{
				Term:   lexical.Phrase(q.analyzer.Whole(previous), q.analyzer.Whole(word)),
				weight: weight * phrase,
				word:   both,
				joined: true,
			})
		}
		previous, previousEnd = word, at+len(word)
	}
}

func looksLikeCode(word, after string) bool {
	return len(lexical.Parts(word)) > 1 || strings.HasPrefix(after, "(") || strings.HasPrefix(after, "::") ||
		len(after) > 1 && after[0] == '.' && unicode.IsLetter(rune(after[1]))
}

// scope returns the terms of a prefix such as "net/http: " or "fix(parser): ", which names a place.
func (q *query) scope() []lexical.Term {
	var terms []lexical.Term
	if prefix, _, ok := strings.Cut(q.subject, ": "); ok && !strings.Contains(prefix, " ") {
		for _, word := range lexical.Words(prefix) {
			if !chores()[strings.ToLower(word)] {
				terms = append(terms, q.analyzer.Whole(word))
			}
		}
	}
	return terms
}

// mentions reports whether the query's first line has any of some words.
func (q *query) mentions(words ...string) bool {
	for _, word := range lexical.Words(q.subject) {
		for _, part := range lexical.Parts(word) {
			if slices.Contains(words, strings.ToLower(part)) {
				return true
			}
		}
	}
	return false
}

// paths returns the parts of the query that could be a file's path or name.
func (q *query) paths() []string {
	var paths []string
	for field := range strings.FieldsFuncSeq(q.text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`'\",;:<>*", r) }) {
		for _, p := range []string{strings.TrimRight(field, ".?!"), strings.Trim(field, "()[]{}.?!")} {
			if strings.ContainsAny(p, "./") || strings.HasSuffix(p, "file") && p[0] < 'a' {
				paths = append(paths, strings.TrimPrefix(p, "./"))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// names reports whether the query has a name as code, and not only as a word of prose.
func (q *query) names(name string) bool {
	return slices.ContainsFunc(q.terms, func(t term) bool {
		return t.field == lexical.Defined && t.word == name && t.weight > 2*plainName
	})
}
