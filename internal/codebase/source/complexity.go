package source

import (
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Branches counts the decisions from one line to another: conditions, loops, cases, handlers and
// short-circuit operators. A function's cyclomatic complexity is one more.
func (f *File) Branches(first, last int) int {
	code, count := f.Code[f.Offset(first):f.Offset(max(first, last+1))], 0
	for at := 0; at < len(code); at++ {
		if start := at; isWord(code[at]) {
			for at+1 < len(code) && isWord(code[at+1]) {
				at++
			}
			if start == 0 || code[start-1] != '.' && code[start-1] != '#' {
				count += f.decides(code[start:at+1], code[at+1:])
			}
			continue
		}
		switch rest := code[at:]; {
		case code[at] == ' ' || code[at] == '\t':
			if strings.HasPrefix(rest[1:], "? ") && f.Language != syntax.Rust {
				count++
			}
		case strings.HasPrefix(rest, "&&"), strings.HasPrefix(rest, "||"), strings.HasPrefix(rest, "??"):
			// In Rust these also begin a closure and a reference.
			if f.Language != syntax.Rust || followsValue([]byte(code[max(0, at-80):at])) {
				count++
			}
			at++
		case f.Language == syntax.Rust && strings.HasPrefix(rest, "=>"), f.Language == syntax.Kotlin && strings.HasPrefix(rest, "?:"):
			count++
		}
	}
	return max(count, 0)
}

func (f *File) decides(word, after string) int {
	var branch bool
	switch word {
	case "if", "for":
		branch = true
	case "while", "catch":
		branch = f.Language != syntax.Go
	case "case":
		branch = f.Language != syntax.Ruby && f.Language != syntax.Rust &&
			(f.Language != syntax.Python || strings.HasPrefix(after, " ") && !strings.HasPrefix(after, " ="))
	case "elif", "except":
		branch = f.Language == syntax.Python
	case "and", "or":
		branch = f.Language == syntax.Python || f.Language == syntax.Ruby
	case "elsif", "unless", "until", "when", "rescue":
		branch = f.Language == syntax.Ruby
	case "foreach", "elseif":
		branch = f.Language == syntax.PHP || f.Language == syntax.CSharp
	case "match":
		if f.Language == syntax.Rust {
			return -1 // One of its arms is no decision.
		}
	}
	if branch {
		return 1
	}
	return 0
}
