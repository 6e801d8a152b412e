package plan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// patch collects changes to some lines of a file, and makes them together. Until then every line keeps its number.
//
// An edit is a patch, and is never rendered from a model of the step, so that the rest of the file stays as it was
// written.
type patch struct {
	file *rawFile
	// added has the lines that go before a line, and changed those that take its place.
	added, changed map[int][][]byte
}

func newPatch(file *rawFile) *patch {
	return &patch{file: file, added: map[int][][]byte{}, changed: map[int][][]byte{}}
}

func (p *patch) insert(before int, lines ...string) {
	p.added[before] = append(p.added[before], p.file.fresh(lines...)...)
}

func (p *patch) remove(from, to int) {
	for line := from; line < to; line++ {
		p.changed[line] = nil
	}
}

// rewrite gives a range of lines new text, and keeps every byte that still fits.
func (p *patch) rewrite(from, to int, text string) {
	lines := strings.Split(text, "\n")
	p.remove(from, to)
	for i, line := range lines {
		if from+i < to {
			p.changed[from+i] = [][]byte{p.file.reworded(from+i, line)}
		} else {
			p.changed[to-1] = append(p.changed[to-1], p.file.fresh(line)...)
		}
	}
}

func (p *patch) removes(line int) bool {
	lines, isChanged := p.changed[line]
	return isChanged && lines == nil
}

func (p *patch) apply() {
	var lines [][]byte
	for i, line := range p.file.lines {
		lines = append(lines, p.added[i]...)
		if replacement, isChanged := p.changed[i]; isChanged {
			lines = append(lines, replacement...)
		} else {
			lines = append(lines, line)
		}
	}
	p.file.lines = slices.Concat(lines, p.added[len(p.file.lines)])
}

// reworded returns a line with other text. It keeps its ending, and any invalid bytes outside the change.
func (f *rawFile) reworded(line int, text string) []byte {
	ending := f.ending(f.lines[line])
	if f.order != nil {
		return slices.Concat(f.encode(text), ending)
	}
	old := string(f.lines[line][:len(f.lines[line])-len(ending)])
	runes := []rune(text)
	head, tail := sharedEnds([]rune(old), runes)
	from, to := 0, len(old)
	for range head {
		_, size := utf8.DecodeRuneInString(old[from:])
		from += size
	}
	for range tail {
		_, size := utf8.DecodeLastRuneInString(old[from:to])
		to -= size
	}
	return append([]byte(old[:from]+string(runes[head:len(runes)-tail])+old[to:]), ending...)
}

// sharedEnds counts the characters that two texts start with, and those after them that both end with.
func sharedEnds(a, b []rune) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// respell changes a value in the source that it was read from. The source may have more between the
// value's characters, such as emphasis or a line break, and that stays. It reports false if the value is not there.
func respell(source, old, value string) (string, bool) {
	runes, was, now := []rune(source), []rune(old), []rune(value)
	places := locate(source, old)
	if len(places) == 0 {
		return source, false
	}
	head, tail := sharedEnds(was, now)
	from := places[len(places)-1] + 1
	if head < len(was) {
		from = places[head]
	}
	to, markup := from, ""
	for _, place := range places[head : len(was)-tail] {
		markup += strings.TrimSpace(string(runes[to:place]))
		to = place + 1
	}
	return string(runes[:from]) + string(now[head:len(now)-tail]) + markup + string(runes[to:]), true
}

// locate returns the index of each of a value's characters among those of its source, or nothing.
func locate(source, value string) []int {
	blank := func(s string) string { return strings.Repeat("\x00", utf8.RuneCountInString(s)) }
	if !strings.Contains(value, "<!--") {
		source = inlineComment().ReplaceAllStringFunc(source, blank)
	}
	if !anyBox().MatchString(value) {
		source = anyBox().ReplaceAllStringFunc(source, blank)
	}
	if at := strings.LastIndex(source, value); at >= 0 {
		source = source[:at+len(value)]
	}
	runes, wanted := []rune(source), []rune(value)
	places := make([]int, len(wanted))
	at := len(runes) - 1
	for i, r := range slices.Backward(wanted) {
		for at >= 0 && runes[at] != r && (r != ' ' || !unicode.IsSpace(runes[at])) {
			at--
		}
		if at < 0 {
			return nil
		}
		places[i] = at
		at--
	}
	return places
}

// align returns, for each of the new values, the index of the old one whose place it has, or -1. A value
// keeps the place of its equal, and otherwise takes that of one which went from the same spot.
func align(old, values []string) []int {
	places := make([]int, 0, len(values))
	next := 0
	for _, change := range lcs.DiffLines(old, values) {
		for ; next < change.Start; next++ {
			places = append(places, next)
		}
		places = append(places, pairChanged(old, values, change)...)
		next = change.End
	}
	for ; next < len(old); next++ {
		places = append(places, next)
	}
	return places
}

// pairChanged is align for one run of changed values. Where some came or went, each old one goes to the
// new one that is most like it.
func pairChanged(old, values []string, change lcs.Diff) []int {
	gone, come := old[change.Start:change.End], values[change.ReplStart:change.ReplEnd]
	places := slices.Repeat([]int{-1}, len(come))
	i, j := 0, 0
	for i < len(gone) && j < len(come) {
		spare := (len(come) - j) - (len(gone) - i)
		if spare > 0 {
			j += mostLike(gone[i], come[j:j+spare+1])
		} else {
			i += mostLike(come[j], gone[i:i-spare+1])
		}
		places[j] = change.Start + i
		i++
		j++
	}
	return places
}

// mostLike returns the index of the first candidate that shares the most with a value, at its two ends.
func mostLike(value string, candidates []string) (best int) {
	most := 0
	for i, candidate := range candidates {
		head, tail := sharedEnds([]rune(value), []rune(candidate))
		if head+tail > most {
			best, most = i, head+tail
		}
	}
	return best
}
