package embed

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// settings is what a tokenizer needs besides its vocabulary.
type settings struct {
	Clean, SpaceChinese, StripAccents, Lowercase bool
	// Prefix marks a piece that continues a word.
	Prefix string
	// Unknown is the id of the token that is left out.
	Unknown int
	// LongestWord and MostCharacters count characters.
	LongestWord, MostCharacters, MostTokens int
	Added                                   []addedToken
}

// addedToken is taken whole wherever it stands, before the text is split into words.
type addedToken struct {
	ID         int    `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	Normalized bool   `json:"normalized"`
}

// Tokens returns the ids of a text's tokens: BERT's normaliser and WordPiece, with no special
// tokens added and unknown ones left out.
func (m *Model) Tokens(text string) []int {
	characters := 0
	for i := range text {
		if characters++; characters > m.MostCharacters {
			text = text[:i]
			break
		}
	}
	var ids []int
	m.aroundAdded(text, false, &ids, func(raw string) {
		m.aroundAdded(m.normalize(raw), true, &ids, func(normal string) { ids = m.appendWords(ids, normal) })
	})
	known := ids[:0]
	for _, id := range ids[:min(len(ids), m.MostTokens)] {
		if id != m.Unknown {
			known = append(known, id)
		}
	}
	return known
}

// aroundAdded appends the added tokens in text, and hands over what lies between them.
func (m *Model) aroundAdded(text string, normalized bool, ids *[]int, between func(string)) {
	for {
		at, found := len(text), addedToken{}
		for _, token := range m.Added {
			if token.Normalized != normalized {
				continue
			}
			if i := token.index(text); i >= 0 && (i < at || i == at && len(token.Content) > len(found.Content)) {
				at, found = i, token
			}
		}
		if between(text[:at]); at == len(text) {
			return
		}
		*ids, text = append(*ids, found.ID), text[at+len(found.Content):]
	}
}

func (t addedToken) index(text string) int {
	inWord := func(r rune, _ int) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; ; from += len(t.Content) {
		i := strings.Index(text[from:], t.Content)
		if i < 0 {
			return -1
		}
		from += i
		if !t.SingleWord || !inWord(utf8.DecodeLastRuneInString(text[:from])) &&
			!inWord(utf8.DecodeRuneInString(text[from+len(t.Content):])) {
			return from
		}
	}
}

func (s *settings) normalize(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	ascii := true
	for _, r := range text {
		switch {
		case ' ' <= r && r <= '~', r == '\t', r == '\n', r == '\r':
			out.WriteByte(byte(r))
		case s.Clean && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)):
		case s.SpaceChinese && isChinese(r):
			out.WriteString(" " + string(r) + " ")
			ascii = false
		default:
			out.WriteRune(r)
			ascii = false
		}
	}
	text = out.String()
	if s.StripAccents && !ascii {
		text = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Mn, r) {
				return -1
			}
			return r
		}, norm.NFD.String(text))
	}
	if s.Lowercase {
		text = strings.ToLower(text)
	}
	return text
}

// isChinese has the ranges that BERT has, which are fewer than Unicode's.
func isChinese(r rune) bool {
	return 0x4e00 <= r && r <= 0x9fff || 0x3400 <= r && r <= 0x4dbf || 0xf900 <= r && r <= 0xfaff ||
		0x20000 <= r && r <= 0x2a6df || 0x2a700 <= r && r <= 0x2b81f || 0x2b920 <= r && r <= 0x2ceaf ||
		0x2f800 <= r && r <= 0x2fa1f
}

func (m *Model) appendWords(ids []int, text string) []int {
	start := 0
	for i, r := range text {
		if 'a' <= r && r <= 'z' {
			continue
		}
		space := unicode.IsSpace(r)
		if !space && !unicode.IsPunct(r) && (r >= utf8.RuneSelf || !unicode.IsSymbol(r)) {
			continue
		}
		ids = m.appendPieces(ids, text[start:i])
		if start = i + utf8.RuneLen(r); !space {
			ids = m.appendPieces(ids, text[i:start])
		}
	}
	return m.appendPieces(ids, text[start:])
}

// appendPieces takes the longest known piece each time. A word with any unknown piece is unknown.
func (m *Model) appendPieces(ids []int, word string) []int {
	if len(word) > m.LongestWord && utf8.RuneCountInString(word) > m.LongestWord {
		return append(ids, m.Unknown)
	}
	before, pieces := len(ids), m.starts
	for word != "" {
		end := len(word)
		id, ok := pieces[word]
		for !ok && end > 1 {
			end--
			id, ok = pieces[word[:end]]
		}
		if !ok {
			return append(ids[:before], m.Unknown)
		}
		ids, word, pieces = append(ids, int(id)), word[end:], m.continuations
	}
	return ids
}
