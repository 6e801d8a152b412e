package source

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gatekeeper/internal/index/syntax"
)

type scanner struct {
	*File
	code []byte
}

func (s *scanner) is(languages ...syntax.Language) bool {
	return slices.Contains(languages, s.Language)
}

// scan reads to the end or, inside a template's ${}, to the closing brace.
func (s *scanner) scan(at int, inTemplate bool) int {
	hashes, script := s.is(syntax.Python, syntax.Ruby), s.is(syntax.JavaScript, syntax.TypeScript)
	for depth := 0; at < len(s.Text); {
		c, rest, next := s.Text[at], s.Text[at:], at+1
		switch c {
		case '{':
			depth++
		case '}':
			if depth--; inTemplate && depth < 0 {
				return at
			}
		case '#':
			if hashes || s.is(syntax.PHP) && !strings.HasPrefix(rest, "#[") {
				next = s.comment(at, s.until(at, "\n"))
			}
		case '/':
			switch {
			case !hashes && strings.HasPrefix(rest, "//"):
				next = s.comment(at, s.until(at, "\n"))
			case !hashes && strings.HasPrefix(rest, "/*"):
				next = s.comment(at, min(len(s.Text), s.until(at+2, "*/")+2))
			case (script || s.is(syntax.Ruby)) && !followsValue(s.code[:at]):
				next = s.pattern(at)
			}
		case '`':
			if script {
				next = s.template(at)
			} else if s.is(syntax.Go) {
				next = s.literal(at+1, s.until(at+1, "`")) + 1
			}
		case '"', '\'':
			next = s.quoted(at)
		}
		at = next
	}
	return len(s.Text)
}

func (s *scanner) until(from int, end string) int {
	if found := strings.Index(s.Text[from:], end); found >= 0 {
		return from + found
	}
	return len(s.Text)
}

func (s *scanner) blank(start, end int) int {
	for at := start; at < end; at++ {
		if s.code[at] != '\n' {
			s.code[at] = ' '
		}
	}
	return end
}

// comment joins comments that fill lines one after another.
func (s *scanner) comment(start, end int) int {
	if last := len(s.Comments) - 1; last >= 0 && !s.isBlock(start) && !s.isBlock(s.Comments[last].Start) {
		if gap := s.Text[s.Comments[last].End:start]; strings.Trim(gap, " \t") == "\n" {
			s.Comments[last].End = end
			return s.blank(start, end)
		}
	}
	s.Comments = append(s.Comments, Span{start, end})
	return s.blank(start, end)
}

func (s *scanner) isBlock(comment int) bool { return strings.HasPrefix(s.Text[comment:], "/*") }

func (s *scanner) literal(start, end int) int {
	s.Strings = append(s.Strings, Span{start, end})
	return s.blank(start, end)
}

func (s *scanner) quoted(at int) int {
	quote, before := s.Text[at:at+1], s.Text[:at]
	if s.is(syntax.Rust) {
		if bare := strings.TrimRight(before, "#"); quote == `"` && strings.HasSuffix(bare, "r") {
			closing := quote + before[len(bare):]
			return s.literal(at+1, s.until(at+1, closing)) + len(closing)
		}
		after := s.Text[at+1:]
		if _, size := utf8.DecodeRuneInString(after); quote == "'" && !strings.HasPrefix(after, `\`) && !strings.HasPrefix(after[size:], "'") {
			return at + 1 // A lifetime.
		}
	}
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.Text[at:], triple) && s.is(syntax.Python, syntax.Java, syntax.Kotlin, syntax.CSharp) {
		quote = triple
	}
	verbatim := s.is(syntax.CSharp) && strings.HasSuffix(before, "@")
	manyLines := len(quote) == 3 || verbatim || s.is(syntax.Rust)
	for end := at + len(quote); end < len(s.Text) && (manyLines || s.Text[end] != '\n'); end++ {
		if s.Text[end] == '\\' && !verbatim {
			end++
		} else if strings.HasPrefix(s.Text[end:], quote) {
			return s.literal(at+len(quote), end) + len(quote)
		}
	}
	return at + 1 // An apostrophe in markup, perhaps.
}

func (s *scanner) template(at int) int {
	start := at + 1
	for end := start; end < len(s.Text); end++ {
		switch {
		case s.Text[end] == '\\':
			end++
		case s.Text[end] == '`':
			return s.literal(start, end) + 1
		case strings.HasPrefix(s.Text[end:], "${"):
			end = s.scan(s.literal(start, end)+2, true)
			start = end + 1
		}
	}
	return len(s.Text)
}

// pattern skips a regular expression, which may hold quotes.
func (s *scanner) pattern(at int) int {
	inClass := false
	for end := at + 1; end < len(s.Text) && s.Text[end] != '\n'; end++ {
		switch c := s.Text[end]; {
		case c == '\\':
			end++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return s.blank(at+1, end) + 1
		}
	}
	return at + 1
}

// followsValue reports whether an operator after some code would have a left side.
func followsValue(code []byte) bool {
	end := len(code)
	for end > 0 && code[end-1] <= ' ' {
		end--
	}
	start := end
	for start > 0 && isWord(code[start-1]) {
		start--
	}
	if word := string(code[start:end]); word != "" {
		return word != "return" && word != "move"
	}
	return end > 0 && strings.IndexByte(")]}\"'`<?", code[end-1]) >= 0
}
