package tokens

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// class is a set of the kinds that a character is of. Marks, and letters with no case, are both
// upper and lower.
type class uint8

const (
	upper class = 1 << iota
	lower
	digit
	space
	// sign is whatever is not a letter, a digit or a space.
	sign
)

// classAt returns the class and the width of the character at an offset, or zeros at the end.
func classAt(s string, at int) (class, int) {
	r, width := utf8.DecodeRuneInString(s[at:])
	switch {
	case width == 0:
		return 0, 0
	case unicode.IsLower(r):
		return lower, width
	case unicode.IsUpper(r), unicode.IsTitle(r):
		return upper, width
	case unicode.IsSpace(r):
		return space, width
	case unicode.IsLetter(r):
		return upper | lower, width
	case unicode.IsNumber(r):
		return digit, width
	case r >= utf8.RuneSelf && unicode.IsMark(r):
		return upper | lower | sign, width
	}
	return sign, width
}

// skip returns the end of the run of a class that starts at an offset.
func skip(s string, at int, wanted class) int {
	for {
		c, width := classAt(s, at)
		if c&wanted == 0 {
			return at
		}
		at += width
	}
}

// pieceLength returns the length of the piece that s starts with. No token crosses from one piece to
// the next. A piece is a word, up to three digits, some signs, or some spaces.
func pieceLength(s string) int {
	c, width := classAt(s, 0)
	lead := 0
	if c&(sign|space) != 0 && s[0] != '\r' && s[0] != '\n' {
		lead = width
	}
	if end := cmp.Or(lowerWord(s, lead), lowerWord(s, 0), upperWord(s, lead)); end > 0 {
		return end + contraction(s[end:])
	}
	end := 0
	if c == digit {
		for n := 0; n < 3 && c == digit; n++ {
			end += width
			c, width = classAt(s, end)
		}
		return end
	}
	if s[0] == ' ' {
		end = 1
	}
	if signs := skip(s, end, sign); signs > end {
		return len(s) - len(strings.TrimLeft(s[signs:], "\r\n/"))
	}
	end = skip(s, 0, space)
	if lineEnd := strings.LastIndexAny(s[:end], "\r\n"); lineEnd >= 0 {
		return lineEnd + 1
	}
	// The last space goes with what follows it.
	if _, last := utf8.DecodeLastRuneInString(s[:end]); end < len(s) && end > last {
		return end - last
	}
	return end
}

// lowerWord returns the end of any capitals and then some small letters, or zero if there are none.
func lowerWord(s string, at int) (end int) {
	for {
		c, width := classAt(s, at)
		switch {
		case c == lower:
			return skip(s, at, lower)
		case c&upper == 0:
			return end
		case c&lower != 0:
			end = at + width
		}
		at += width
	}
}

// upperWord returns the end of some capitals, or zero if there are none.
func upperWord(s string, at int) int {
	if end := skip(s, at, upper); end > at {
		return end
	}
	return 0
}

func contraction(s string) int {
	if !strings.HasPrefix(s, "'") {
		return 0
	}
	for _, ending := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if len(s) >= len(ending) && strings.EqualFold(s[:len(ending)], ending) {
			return len(ending)
		}
	}
	return 0
}
