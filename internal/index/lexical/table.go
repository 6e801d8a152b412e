package lexical

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"

	"gatekeeper/internal/index/syntax"
)

// Table is a file's chunks and terms, in a form that is searched without being decoded. It holds
// 32-bit numbers: a header, four for each chunk, the terms in order, and where each term's postings
// end. The postings follow, as varints: a step to the next chunk, and a count.
type Table []byte

const (
	chunksAt = iota
	termsAt
	wordsAt
	symbolsAt
	headerWords
	chunkWords = 4
)

// Table indexes a file's lines.
func (a *Analyzer) Table(lines []string, symbols []syntax.Symbol) Table {
	chunks := Cut(lines, symbols)
	var uses []uint64 // A term above, and a chunk below.
	add := func(chunk int, field Field, terms ...Term) {
		for _, t := range terms {
			uses = append(uses, uint64(t.In(field))<<32|uint64(chunk))
		}
	}
	words := 0
	for i := range chunks {
		for _, line := range lines[chunks[i].First-1 : chunks[i].Last] {
			previous, end := "", 0
			for at, word := range Words(line) {
				chunks[i].Words++
				add(i, Body, a.Terms(word)...)
				if gap := line[end:at]; previous != "" && (gap == "." || gap == "::" || gap == "-") {
					add(i, Body, Phrase(a.Whole(previous), a.Whole(word)))
				}
				previous, end = word, at+len(word)
			}
		}
		words += chunks[i].Words
	}
	for _, s := range symbols {
		i := sort.Search(len(chunks), func(i int) bool { return chunks[i].Last >= s.Line })
		if i == len(chunks) {
			continue
		}
		for range prominence(s) {
			add(i, Body, Definition(s.Name))
		}
		if s.Parent != "" {
			add(i, Body, Definition(s.Parent+"."+s.Name))
		}
		for _, word := range Words(s.Name) {
			add(i, Name, a.Terms(word)...)
		}
	}
	slices.Sort(uses)
	return encode(chunks, uses, words, len(symbols))
}

// MostProminent is the count that Definition has in a chunk for a type or a top-level function.
const MostProminent = 3

func prominence(s syntax.Symbol) int {
	switch {
	case s.Nested || s.Kind == syntax.Property:
		return 1
	case s.Kind == syntax.Method:
		return 2
	}
	return MostProminent
}

func encode(chunks []Chunk, uses []uint64, words, symbols int) Table {
	var terms, ends []uint32
	var postings []byte
	for i := 0; i < len(uses); {
		term, previous := uint32(uses[i]>>32), uint32(0)
		for i < len(uses) && uint32(uses[i]>>32) == term {
			first := i
			for i < len(uses) && uses[i] == uses[first] {
				i++
			}
			chunk := uint32(uses[first])
			postings = binary.AppendUvarint(binary.AppendUvarint(postings, uint64(chunk-previous)), uint64(i-first))
			previous = chunk
		}
		terms, ends = append(terms, term), append(ends, uint32(len(postings)))
	}
	numbers := []uint32{uint32(len(chunks)), uint32(len(terms)), uint32(words), uint32(symbols)}
	for _, c := range chunks {
		numbers = append(numbers, uint32(c.First), uint32(c.Last), uint32(c.Symbol+1), uint32(c.Words))
	}
	table, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(numbers, terms, ends))
	return append(table, postings...)
}

func (t Table) number(i int) int { return int(binary.LittleEndian.Uint32(t[4*i:])) }

// Chunks counts the file's chunks.
func (t Table) Chunks() int { return t.number(chunksAt) }

// Words counts its words.
func (t Table) Words() int { return t.number(wordsAt) }

// Symbols counts its symbols.
func (t Table) Symbols() int { return t.number(symbolsAt) }

// Chunk returns one of its chunks, which are in the order of the source.
func (t Table) Chunk(i int) Chunk {
	at := headerWords + chunkWords*i
	return Chunk{First: t.number(at), Last: t.number(at + 1), Symbol: t.number(at+2) - 1, Words: t.number(at + 3)}
}

// Find returns where a term is in the file, or nil.
func (t Table) Find(term Term) Postings {
	first, n := headerWords+chunkWords*t.Chunks(), t.number(termsAt)
	// Hashes are evenly spread, so a term's value says about where it is.
	i := int(uint64(term) * uint64(n) >> 32)
	for i > 0 && t.number(first+i-1) >= int(term) {
		i--
	}
	for i < n && t.number(first+i) < int(term) {
		i++
	}
	if i == n || t.number(first+i) != int(term) {
		return nil
	}
	postings, start := t[4*(first+2*n):], 0
	if i > 0 {
		start = t.number(first + n + i - 1)
	}
	return Postings(postings[start:t.number(first+n+i)])
}

// Postings is where one term is in one file.
type Postings []byte

// All yields each chunk that has the term, and how often it has it.
func (p Postings) All() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for chunk := 0; len(p) > 0; {
			step, n := binary.Uvarint(p)
			count, m := binary.Uvarint(p[n:])
			if p, chunk = p[n+m:], chunk+int(step); !yield(chunk, int(count)) {
				return
			}
		}
	}
}
