package syntax

import "strings"

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func wordEnd(s string, from int) int {
	for from < len(s) && isWordByte(s[from]) {
		from++
	}
	return from
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// dotted writes a path the same way for every language.
func dotted(path string) string {
	for _, separator := range []string{"::", "->", `\`} {
		path = strings.ReplaceAll(path, separator, ".")
	}
	return strings.Trim(path, ".")
}

// LastName returns the last part of a dotted name.
func LastName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// typeName reduces a type, or an expression that makes a value, to the dotted name that it starts
// with: *pkg.T, new pkg.T(1) and Optional[pkg.T] are all pkg.T. A collection has no such name.
func typeName(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\n*&:?(=\\")
		end := 0
		for end < len(text) && (isWordByte(text[end]) || strings.IndexByte(`.:\`, text[end]) >= 0) {
			end++
		}
		path, rest := text[:end], text[end:]
		switch path {
		case "new", "await", "mut", "const", "struct", "dyn", "impl", "readonly":
			if strings.HasPrefix(rest, " ") {
				text = rest
				continue
			}
		case "Optional", "Option", "Box", "Arc", "Rc", "Result", "Promise", "std::unique_ptr", "std::shared_ptr":
			if rest != "" && (rest[0] == '<' || rest[0] == '[') {
				text = rest[1:]
				continue
			}
		case "", "var", "auto", "func", "map", "function", "async", "lambda", "nil", "null", "None", "true", "false", "void",
			"any", "Any", "unknown", "dynamic", "TypeVar", "Union", "cast", "typing.cast", "getattr", "next":
			return ""
		}
		if '0' <= path[0] && path[0] <= '9' || strings.HasPrefix(rest, "[]") || continuesAfterCall(rest) {
			return ""
		}
		return dotted(strings.TrimSuffix(path, ".new"))
	}
}

// continuesAfterCall reports whether a call is only the start of a chain, as in a().b().
func continuesAfterCall(rest string) bool {
	if !strings.HasPrefix(rest, "(") {
		return false
	}
	depth := 0
	for i := range min(len(rest), 400) {
		switch rest[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				after := strings.TrimSpace(rest[i+1:])
				return strings.HasPrefix(after, ".") && after != ".await" && after != ".await?" && after != ".unwrap()"
			}
		}
	}
	return false
}
