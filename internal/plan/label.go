package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"gatekeeper/internal/text"
)

type labelKind uint8

const (
	noLabel labelKind = iota
	// unitLabel is "Step 3" or "Task 1b".
	unitLabel
	// groupLabel is "Phase 2".
	groupLabel
	// codeLabel is "T001" or "M0".
	codeLabel
	// bareLabel is "2." or "1.1".
	bareLabel
)

// label is the text of a heading or list item, split into its numbering and its title.
type label struct {
	kind labelKind
	// separated says that punctuation, or the end of the text, follows the number.
	separated bool
	// word and number are in a standard form: "Task 03-A" has "task" and "3.a".
	word, number string
	// name is the numbering as it was written, and whole the text with the numbering left in.
	name, title, whole string
}

func (l label) key() string { return l.word + " " + l.number }

func unlabelled(whole string) label { return label{title: whole, whole: whole} }

const (
	separator = `(\s*[:、。–—―·|→]+\s*|\s*[.)\]](?:\s+|$)|\s+-+\s+|\s*-+\s+|$)`
	numeral   = `[一二三四五六七八九十]{1,3}`
	number    = `\d+[a-z]?(?:[._-](?:\d+[a-z]?|[a-z]\d*)\b)*`
)

var (
	wordThenNumber = text.Pattern(`(?i)^([\pL\pM]+?)([\s#№_-]*)(` + number + `\b|` + numeral + `)(?:` + separator + `|[.-]?\s*)`)
	wordThenName   = text.Pattern(`(?i)^([\pL\pM]+)(\s+)([a-z]{1,4}-?` + number + `|[a-z]|[ivx]{2,4}|` + strings.Join(spelledNumbers, "|") + `)` + separator)
	wordThenColon  = text.Pattern(`^([\pL\pM]+)()()(\s*:\s*)`)
	numberThenWord = text.Pattern(`^第?\s*(\d+|` + numeral + `)\s*(步骤|步|阶段|階段|段階|部分|단계)(?:` + separator + `|\s+)`)
	bareNumber     = text.Pattern(`(?i)^(\d{1,4}(?:\.\d{1,3})*[a-z]?|` + numeral + `)(?:([.):](?:\s+|$)|、\s*|\s+[–—-]\s+)|\s+|(\.)[^\x00-\x7f])`)
	inlineComment  = text.Pattern(`\s*<!--.*?-->`)

	spelledNumbers = []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
)

// withoutLeadingEmphasis unwraps "**Step 1:** Title", and leaves emphasis further on alone.
func withoutLeadingEmphasis(s string) string {
	for _, marker := range []string{"~~", "**", "__", "*"} {
		if rest, ok := strings.CutPrefix(s, marker); ok && !strings.HasPrefix(rest, " ") {
			if inside, tail, closed := strings.Cut(rest, marker); closed && inside != "" &&
				(marker != "__" || !strings.HasPrefix(tail, ".")) {
				s = inside + tail
			}
		}
	}
	return s
}

func isOrnament(r rune) bool {
	return r == ' ' || r > unicode.MaxASCII &&
		unicode.In(r, unicode.So, unicode.Sk, unicode.Variation_Selector, unicode.Join_Control)
}

func parseLabel(s string) label {
	if strings.Contains(s, "<!--") {
		s = inlineComment().ReplaceAllString(s, "")
	}
	whole := withoutLeadingEmphasis(strings.Join(strings.Fields(norm.NFC.String(s)), " "))
	l := numberingOf(withoutLeadingEmphasis(strings.TrimLeftFunc(whole, isOrnament)))
	if l.kind == bareLabel {
		// A chapter's number may stand before the step's own.
		if inner := numberingOf(withoutLeadingEmphasis(l.title)); inner.number != "" && inner.separated &&
			(inner.kind == unitLabel || inner.kind == groupLabel) {
			l = inner
		}
	}
	if l.kind == noLabel {
		return unlabelled(whole)
	}
	l.title, l.whole = withoutLeadingEmphasis(l.title), whole
	return l
}

func numberingOf(s string) label {
	start := opening(s)
	cut := func(l label, matched string) label {
		l.title = after(s, matched)
		l.name = strings.TrimRight(matched, " :、。–—―·|→.)]-")
		l.separated = l.separated || l.title == ""
		return l
	}
	if rest, bracketed := strings.CutPrefix(start, "["); bracketed && !strings.HasPrefix(rest, "[") {
		if l := numberingOf(after(s, "[")); strings.HasPrefix(rest, l.name+"]") && (l.kind == unitLabel || l.word == "t") {
			return l
		}
	}
	if !mayBeNumbered(start) {
		return label{}
	}
	if m := numberThenWord().FindStringSubmatch(start); m != nil {
		return cut(label{kind: kindOfWord(m[2]), word: m[2], number: standardNumber(m[1]), separated: true}, m[0])
	}
	if m := bareNumber().FindStringSubmatch(start); m != nil && (m[2]+m[3] != "" || strings.Contains(m[1], ".")) {
		if m[3] != "" {
			m[0] = m[1] + m[3]
		}
		return cut(label{kind: bareLabel, number: standardNumber(m[1]), separated: m[2]+m[3] != ""}, m[0])
	}
	for _, form := range []*regexp.Regexp{wordThenNumber(), wordThenName(), wordThenColon()} {
		m := form.FindStringSubmatch(start)
		if m == nil {
			continue
		}
		l := label{word: fold(m[1]), number: standardNumber(m[3]), separated: m[4] != ""}
		l.kind = kindOfWord(l.word)
		isCode := form == wordThenNumber() && len(l.word) <= 4 && isPlainASCII(l.word+m[3]) && !strings.Contains(m[2], " ")
		if l.kind == noLabel && isCode && (l.separated || l.word == "t") {
			l.kind = codeLabel
		}
		// "Unit:" heads a kind of test.
		if l.kind != noLabel && (l.word != "unit" || form == wordThenNumber()) {
			return cut(l, m[0])
		}
	}
	return label{}
}

// mayBeNumbered spares most titles the patterns: those that start with an ordinary word.
func mayBeNumbered(s string) bool {
	word, _, _ := strings.Cut(s, " ")
	return strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) ||
		kindOfWord(strings.ToLower(word)) != noLabel
}

func kindOfWord(word string) labelKind {
	switch {
	case unitWords[word]:
		return unitLabel
	case groupWords[word]:
		return groupLabel
	}
	return noLabel
}

// standardNumber writes a number so that the ways of typing it compare equal.
func standardNumber(s string) string {
	s = strings.ToLower(s)
	if i := slices.Index(spelledNumbers, s); i >= 0 {
		return strconv.Itoa(i)
	}
	if !isPlainASCII(s) {
		return strconv.Itoa(hanValue(s))
	}
	if len(s) > 1 && s[0] == 't' && unicode.IsDigit(rune(s[1])) {
		s = s[1:]
	}
	parts := strings.FieldsFunc(s, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	for i, part := range parts {
		for len(part) > 1 && part[0] == '0' && unicode.IsDigit(rune(part[1])) {
			part = part[1:]
		}
		parts[i] = part
	}
	return strings.Join(parts, ".")
}

func hanValue(s string) (value int) {
	for _, r := range s {
		if r == '十' {
			value = cmp.Or(value, 1) * 10
		} else {
			value += slices.Index([]rune("一二三四五六七八九"), r) + 1
		}
	}
	return value
}
