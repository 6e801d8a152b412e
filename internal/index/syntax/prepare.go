package syntax

import (
	"bytes"
	"slices"
	"strings"
)

func blank(b []byte) {
	for i := range b {
		b[i] = ' '
	}
}

func hasAnyPrefix(b []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(b, []byte(p)) })
}

// unwrapItemMacros blanks the first and last line of a Rust macro call that only wraps items, as in
// `cfg_unix! { pub mod signal; }`. To the grammar its body would be a heap of tokens.
func unwrapItemMacros(source []byte) {
	lines := bytes.Split(source, []byte("\n"))
	for i, line := range lines {
		code := bytes.TrimLeft(line, " \t")
		if bytes.HasPrefix(code, []byte("impl<> ")) {
			blank(code[len("impl"):len("impl<>")])
		}
		macro, ok := bytes.CutSuffix(code, []byte("! {"))
		if !ok || bytes.ContainsAny(macro, " (/") {
			continue
		}
		body := lines[i+1:]
		first := slices.IndexFunc(body, func(l []byte) bool {
			return len(bytes.TrimSpace(l)) > 0 && !hasAnyPrefix(bytes.TrimSpace(l), "//", "#")
		})
		if first < 0 || !hasAnyPrefix(bytes.TrimSpace(body[first]),
			"pub ", "pub(", "use ", "mod ", "fn ", "impl ", "impl<", "struct ", "enum ", "trait ", "type ", "const ", "async fn ", "unsafe impl", "unsafe fn ") {
			continue
		}
		closing := string(line[:len(line)-len(code)]) + "}"
		if last := slices.IndexFunc(body, func(l []byte) bool { return string(l) == closing }); last >= 0 {
			blank(line)
			blank(body[last])
		}
	}
}

// prepareTypeScript rewrites three things that are newer than the grammar or beyond it: variance
// annotations, `export type *`, and generic call signatures that only a line break separates.
func prepareTypeScript(source []byte) {
	var previous []byte
	for line := range bytes.Lines(source) {
		code := bytes.TrimSpace(line)
		if len(code) == 0 || hasAnyPrefix(code, "//", "/*", "*") {
			continue
		}
		if bytes.HasPrefix(code, []byte("export type *")) {
			blank(code[len("export "):len("export type")])
		}
		if code[0] == '<' && line[0] != '<' && endsType(previous) {
			line[0] = ';'
		}
		for i := range code {
			if (code[i] == 'i' || code[i] == 'o') &&
				(i == 0 || code[i-1] == '<' || i > 1 && code[i-1] == ' ' && code[i-2] == ',') {
				blankVariance(code[i:])
			}
		}
		previous = code
	}
}

func endsType(line []byte) bool {
	if len(line) == 0 || bytes.HasSuffix(line, []byte("=>")) {
		return false
	}
	last := line[len(line)-1]
	return isWordByte(last) || bytes.IndexByte([]byte(">)]}"), last) >= 0
}

func blankVariance(code []byte) {
	for _, annotation := range []string{"in out ", "in ", "out "} {
		if rest, ok := bytes.CutPrefix(code, []byte(annotation)); ok && len(rest) > 0 &&
			(rest[0] == '_' || 'A' <= rest[0] && rest[0] <= 'Z') {
			blank(code[:len(annotation)])
			return
		}
	}
}

// The scanners for Kotlin, C# and Ruby keep their state in a kilobyte, and abort the process when
// it overflows. These two keep from them the texts that would do it.

// limitInterpolation blanks the dollar signs of strings that are nested absurdly deep.
func limitInterpolation(source []byte) {
	const deepest = 100
	depth := 0
	for i, b := range source {
		switch {
		case b == '}':
			depth = max(0, depth-1)
		case b == '{':
			depth++
		case b == '$' && depth > deepest:
			source[i] = ' '
		}
	}
}

// limitHeredocs blanks a << that could start a heredoc with a long name, or one of too many on a line.
func limitHeredocs(source []byte) {
	const longest, most = 100, 6
	onLine := 0
	for i, b := range source {
		if b == '\n' {
			onLine = 0
		}
		if b != '<' || !bytes.HasPrefix(source[i:], []byte("<<")) {
			continue
		}
		name := string(bytes.TrimLeft(source[i+2:min(len(source), i+2*longest)], "-~"))
		length := wordEnd(name, 0)
		if name != "" && strings.IndexByte("'\"`", name[0]) >= 0 {
			before, _, _ := strings.Cut(name[1:], name[:1])
			length = len(before)
		}
		if onLine++; length > longest || onLine > most {
			blank(source[i : i+2])
		}
	}
}
