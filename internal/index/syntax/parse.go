package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// span is a range of bytes. The zero span is none.
type span struct{ start, end int }

// capture is a node that a query marked, under one of the names in queries/README.md.
type capture struct {
	name string
	span
}

// declaration is a symbol, a scope or an anonymous function, as the query found it.
type declaration struct {
	span
	kind               Kind
	name, body, parent span
	of                 string
	pattern            int
}

// Kinds of declaration that are not symbols.
const (
	scope Kind = "scope"
	block Kind = "block"
)

// name is a name in the source, with the capture that marked it.
type name struct {
	capture
	of string
}

// file is the work on one source file.
type file struct {
	*Grammar
	source string
	// lineStarts holds the offset of each line.
	lineStarts []int
	broken     bool

	declarations               []*declaration
	declared                   map[int]*declaration
	names                      []name
	bases                      []capture
	comments, imports, exports []span
	namespace                  span

	outline Outline
}

// Parse reads source, whose lines end in "\n". A file with syntax errors yields what can be read of it.
func (g *Grammar) Parse(source string) (*Outline, []Reference, error) {
	if g.Language == Text {
		return &Outline{}, nil, nil
	}
	if g.Language.IsComponent() {
		g, source = scriptsOf(source)
	}
	f := &file{Grammar: g, source: source, lineStarts: []int{0}, declared: map[int]*declaration{}}
	for i := range len(source) {
		if source[i] == '\n' {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	prepared := []byte(source)
	if g.prepare != nil {
		g.prepare(prepared)
	}
	var err error
	if f.broken, err = g.match(prepared, f); err != nil {
		return nil, nil, err
	}
	byStart := func(a, b span) int { return cmp.Compare(a.start, b.start) }
	slices.SortFunc(f.comments, byStart)
	slices.SortFunc(f.imports, byStart)
	// Of several captures of one name, the most telling comes first.
	slices.SortFunc(f.names, func(a, b name) int {
		if a.start != b.start {
			return a.start - b.start
		}
		return cmp.Or(precedence(a.name)-precedence(b.name), len(b.of)-len(a.of))
	})
	if f.broken {
		f.recoverDeclarations()
	}
	slices.SortStableFunc(f.declarations, func(a, b *declaration) int {
		return cmp.Or(a.start-b.start, b.end-a.end, b.name.end-b.name.start-(a.name.end-a.name.start))
	})
	f.outline.Package = dotted(f.text(f.namespace))
	f.readImports()
	references := f.walk()
	f.applyExportLists()
	return &f.outline, references, nil
}

func precedence(captureName string) int {
	return slices.Index([]string{"local", "skip", "key", "typeid", "id", "member"}, captureName)
}

func (f *file) collect(pattern int, captures []capture) {
	d := declaration{pattern: pattern}
	var local span
	for _, c := range captures {
		switch c.name {
		case "id", "typeid", "member", "key", "skip":
			f.names = append(f.names, name{c, d.of})
		case "comment":
			f.comments = append(f.comments, c.span)
		case "import":
			f.imports = append(f.imports, c.span)
		case "export":
			f.exports = append(f.exports, c.span)
		case "package":
			f.namespace = cmp.Or(f.namespace, c.span)
		case "extends", "implements":
			f.bases = append(f.bases, c)
		case "local":
			local = c.span
		case "name":
			d.name = c.span
		case "body":
			d.body = c.span
		case "parent":
			d.parent = c.span
		case "of":
			if d.of == "" {
				d.of = typeName(f.text(c.span))
			}
		default:
			d.kind, d.span = Kind(c.name), c.span
		}
	}
	if f.Language == PlainC || f.Language == CPP {
		local, _ = f.declarator(local)
		d.name, d.parent = f.declarator(d.name)
	}
	switch {
	case local != span{}:
		f.names = append(f.names, name{capture{"local", local}, d.of})
	case d.kind == block, d.kind != "" && d.name.end > d.name.start:
		f.declare(d)
	}
}

func (f *file) declare(d declaration) {
	if d.kind != block && d.kind != scope {
		if same := f.declared[d.name.start]; same != nil {
			d.of, d.body = cmp.Or(same.of, d.of), cmp.Or(same.body, d.body)
			if same.of, same.body = d.of, d.body; d.pattern < same.pattern {
				*same = d
			}
			return
		}
		f.declared[d.name.start] = &d
	}
	f.declarations = append(f.declarations, &d)
}

// declarator finds the name in a C or C++ declarator, such as *Parser::next(int n), and the class before it.
func (f *file) declarator(s span) (name, parent span) {
	for i := s.start; i < s.end; {
		if !isWordByte(f.source[i]) && f.source[i] != '~' {
			i++
			continue
		}
		word := span{i, wordEnd(f.source, i+1)}
		i = word.end
		if f.text(word) == "operator" {
			word.end += max(0, strings.Index(f.source[min(i+1, s.end):s.end], "(")+1)
			return word, parent
		}
		if i < s.end && f.source[i] == '<' {
			i += strings.IndexByte(f.source[i:s.end], '>') + 1
		}
		switch {
		case strings.HasPrefix(f.source[i:], "::"):
			parent = word
		case !slices.Contains([]string{"const", "volatile", "restrict", "__restrict"}, f.text(word)):
			return word, parent
		}
	}
	return span{}, span{}
}

func (f *file) text(s span) string { return f.source[s.start:s.end] }

func (f *file) position(offset int) Position {
	line, exact := slices.BinarySearch(f.lineStarts, offset)
	if exact {
		line++
	}
	return Position{Line: line, Column: offset - f.lineStarts[line-1] + 1}
}

// line returns a line, counted from 1, without its ending.
func (f *file) line(number int) string {
	if number == len(f.lineStarts) {
		return f.source[f.lineStarts[number-1]:]
	}
	return f.source[f.lineStarts[number-1] : f.lineStarts[number]-1]
}

// covering returns the span that holds an offset, of some that are in order.
func covering(spans []span, offset int) (span, bool) {
	i, found := slices.BinarySearchFunc(spans, offset, func(s span, offset int) int {
		switch {
		case s.end <= offset:
			return -1
		case s.start > offset:
			return 1
		}
		return 0
	})
	if !found {
		return span{}, false
	}
	return spans[i], true
}
