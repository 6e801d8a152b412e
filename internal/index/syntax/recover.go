package syntax

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

var keywordKinds = map[string]Kind{
	"func": Function, "function": Function, "def": Function, "fn": Function, "fun": Function,
	"class": Class, "record": Class, "struct": Struct, "interface": Interface, "trait": Interface, "enum": Enum,
	"type": Type, "module": Module, "namespace": Module, "const": Constant, "var": Variable,
}

var (
	// byKeyword has the groups keyword, Go receiver and name.
	byKeyword = text.Pattern(`^\s*(?:(?:export|default|declare|async|pub(?:\(\w+\))?|unsafe|public|private|protected|internal|static|abstract|final|sealed|partial|open|data|override|suspend)\s+)*` +
		`(func|function|def|fn|fun|class|record|struct|interface|trait|enum|type|module|namespace|const|var)\*?\s+(?:\((?:\w+ )?([^)]*)\)\s*|self\.)?([\pL_$][\pL\d_$]*)`)
	// implLine has the groups trait and type.
	implLine = text.Pattern(`^\s*(?:unsafe )?impl(?:<(?:[^<>]|<[^<>]*>)*>)? (?:(.+) for )?([\w:]+)`)
	// byShape finds a function in the languages that have no keyword for one.
	byShape = text.Pattern(`^\s*(?:[\w<>\[\],.:]+[\s*&]+)+(?:(\w+)::)?(\w+)\s*\([^;]*$`)
)

// recoverDeclarations makes up for syntax errors. It reads declarations from the lines that the
// grammar gave up on, and ends by indentation those that a missing bracket made too long.
func (f *file) recoverDeclarations() {
	taken := map[int]bool{}
	for _, d := range f.declarations {
		if d.kind != block {
			taken[f.position(d.name.start).Line] = true
		}
	}
	for line := 1; line <= len(f.lineStarts); line++ {
		if taken[line] {
			continue
		}
		if f.Language == Rust {
			f.recoverImpl(line)
		}
		if d, ok := f.declarationOn(line); ok && f.isCode(d.name.start) {
			d.end = f.endByIndentation(line)
			f.declare(d)
		}
	}
	for _, d := range f.declarations {
		if at := f.position(d.start); d.kind != Module && at.Line < f.position(d.end).Line {
			d.end = min(d.end, f.nextSibling(d))
		}
	}
}

// recoverImpl reads the first line of a Rust impl block, without which its methods would be loose functions.
func (f *file) recoverImpl(line int) {
	m := implLine().FindStringSubmatchIndex(f.line(line))
	offset := f.lineStarts[line-1]
	if m == nil || !f.isCode(offset+m[4]) {
		return
	}
	f.declare(declaration{
		span: span{offset + indentation(f.line(line)), f.endByIndentation(line)},
		kind: scope,
		name: span{offset + m[4], offset + m[5]},
	})
	if m[2] >= 0 {
		f.bases = append(f.bases, capture{string(Implements), span{offset + m[2], offset + m[3]}})
	}
}

// isCode tells a name from a word in a comment or a string.
func (f *file) isCode(offset int) bool {
	_, found := slices.BinarySearchFunc(f.names, offset, func(n name, offset int) int { return n.start - offset })
	return found || len(f.names) == 0
}

func (f *file) declarationOn(number int) (declaration, bool) {
	line, offset := f.line(number), f.lineStarts[number-1]
	var m []int
	group := func(i int) span {
		if m[2*i] < 0 {
			return span{}
		}
		return span{offset + m[2*i], offset + m[2*i+1]}
	}
	d := declaration{span: span{start: offset + indentation(line)}}
	isC := f.Language == PlainC || f.Language == CPP
	if m = byKeyword().FindStringSubmatchIndex(line); m != nil {
		d.kind, d.parent, d.name = keywordKinds[f.text(group(1))], group(2), group(3)
		rest := strings.TrimSpace(line[m[1]:])
		if f.Language == Go && d.kind == Type {
			if kind := keywordKinds[rest[:wordEnd(rest, 0)]]; kind.IsType() {
				d.kind = kind
			}
		}
		if !isC || d.kind.IsType() && (rest == "" || rest[0] == '{' || rest[0] == ':') {
			return d, d.kind != Constant && d.kind != Variable || indentation(line) == 0
		}
	}
	if !isC && f.Language != Java && f.Language != CSharp || isC && indentation(line) > 0 {
		return d, false
	}
	first := line[indentation(line):wordEnd(line, indentation(line))]
	if m = byShape().FindStringSubmatchIndex(line); m == nil ||
		slices.Contains([]string{"return", "new", "else", "throw", "await"}, first) {
		return d, false
	}
	d.kind, d.parent, d.name = Function, group(1), group(2)
	return d, true
}

// endByIndentation returns the end of the block that starts on a line.
func (f *file) endByIndentation(first int) int {
	depth, last := indentation(f.line(first)), first
	for number := first + 1; number <= len(f.lineStarts); number++ {
		line := f.line(number)
		code := strings.TrimSpace(line)
		if code == "" {
			continue
		}
		if indentation(line) < depth || indentation(line) == depth && strings.IndexByte("{})]>", code[0]) < 0 &&
			code != "end" && code != "where" {
			break
		}
		last = number
	}
	return f.lineStarts[last-1] + len(f.line(last))
}

// nextSibling returns the end of the last line before a function or type that starts inside d, but
// is indented no further than it.
func (f *file) nextSibling(d *declaration) int {
	first, last := f.position(max(d.start, d.name.start)).Line, f.position(d.end).Line
	depth := indentation(f.line(first))
	for number := first + 1; number <= last; number++ {
		line := f.line(number)
		if indentation(line) > depth {
			continue
		}
		if sibling, ok := f.declarationOn(number); ok && f.declared[sibling.name.start] != nil &&
			f.declared[sibling.name.start] != d {
			return max(d.name.end, f.endByIndentation(first))
		}
	}
	return d.end
}
