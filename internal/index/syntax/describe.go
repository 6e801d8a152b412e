package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gatekeeper/internal/text"
)

const (
	signatureLimit = 300
	docLimit       = 1000
)

// describe fills in a symbol's lines, signature and doc comment.
func (f *file) describe(s *Symbol, d *declaration) {
	s.Position = f.position(d.name.start)
	s.EndLine = max(s.Line, f.position(max(d.start, d.end-1)).Line)
	start := f.headStart(d)
	s.Signature = tidy(f.withoutComments(span{start, f.headEnd(d, s.Kind)}))

	s.FirstLine = f.position(min(d.start, start)).Line
	if start-f.lineStarts[f.position(start).Line-1] > indentation(f.line(f.position(start).Line)) {
		return // What is above the line describes whatever starts it.
	}
	for s.FirstLine > 1 && f.isAnnotation(f.line(s.FirstLine-1)) {
		s.FirstLine--
	}
	end := f.lineStarts[s.FirstLine-1]
	for s.FirstLine > 1 {
		above := f.line(s.FirstLine - 1)
		comment, ok := covering(f.comments, f.lineStarts[s.FirstLine-2]+indentation(above))
		at := f.position(comment.start)
		if !ok || at.Column-1 > indentation(f.line(at.Line)) ||
			strings.TrimSpace(f.source[min(comment.end, end):end]) != "" && end == f.lineStarts[s.FirstLine-1] {
			break
		}
		s.FirstLine = at.Line
	}
	s.Doc = uncomment(f.source[f.lineStarts[s.FirstLine-1]:end])
	if f.Language == Python && d.body != (span{}) {
		if doc := docstring(f.text(d.body)); doc != "" {
			s.Doc = doc
		}
	}
}

func (f *file) isAnnotation(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "@") && f.Language != Ruby || strings.HasPrefix(line, "#[") ||
		strings.HasPrefix(line, "[") && f.Language == CSharp ||
		strings.HasPrefix(line, "template") && strings.HasSuffix(line, ">")
}

// headStart returns where a signature starts: after annotations, and at keywords such as `export const`.
func (f *file) headStart(d *declaration) int {
	line, nameLine := f.position(d.start).Line, f.position(d.name.start).Line
	if line < nameLine && f.isAnnotation(f.line(line)) {
		return f.lineStarts[nameLine-1] + indentation(f.line(nameLine))
	}
	start := d.start
	for start > f.lineStarts[line-1] && (isWordByte(f.source[start-1]) || f.source[start-1] == ' ') {
		start--
	}
	return start + indentation(f.source[start:d.start])
}

// headEnd returns where a signature ends: at the body, or else where the first line or a block does.
func (f *file) headEnd(d *declaration, kind Kind) int {
	if d.body.start > d.start {
		return d.body.start
	}
	depth, end := 0, min(d.end, d.name.end+4*signatureLimit)
	for i := d.name.end; i < end; i++ {
		switch b := f.source[i]; {
		case b == '(' && (kind.IsCallable() || kind.IsType()):
			depth++
		case b == ')':
			depth--
		case depth <= 0 && (b == '\n' || b == '{' && !strings.HasPrefix(f.source[i:], "{}")):
			return i
		}
	}
	return end
}

func (f *file) withoutComments(s span) string {
	first, _ := slices.BinarySearchFunc(f.comments, s.start, func(c span, offset int) int { return c.start - offset })
	var kept strings.Builder
	for _, comment := range f.comments[first:] {
		if comment.start >= s.end {
			break
		}
		kept.WriteString(f.source[s.start:max(s.start, comment.start)])
		s.start = min(comment.end, s.end)
	}
	return kept.String() + f.source[s.start:max(s.start, s.end)]
}

var brackets = strings.NewReplacer("( ", "(", ", )", ")", " )", ")")

func tidy(signature string) string {
	if strings.ContainsAny(signature, "\n\t") || strings.Contains(signature, "  ") {
		signature = brackets.Replace(strings.Join(strings.Fields(signature), " "))
	}
	signature = strings.TrimSpace(signature)
	return text.Truncate(strings.ToValidUTF8(strings.TrimRight(signature, " :;=,([\\"), ""), signatureLimit)
}

func uncomment(comment string) string {
	var lines []string
	for line := range strings.Lines(comment) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "//go:") && !strings.HasPrefix(line, "#!") {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "*/"), "</summary>")
			line = strings.TrimSpace(strings.TrimLeft(line, "/*#!"))
			lines = append(lines, strings.TrimSpace(strings.TrimPrefix(line, "<summary>")))
		}
	}
	return text.Truncate(strings.TrimSpace(strings.Join(lines, "\n")), docLimit)
}

func docstring(body string) string {
	body = strings.TrimPrefix(body, "r")
	for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
		if rest, ok := strings.CutPrefix(body, quote); ok {
			doc, _, _ := strings.Cut(rest, quote)
			var lines []string
			for line := range strings.Lines(text.Truncate(strings.TrimSpace(doc), docLimit)) {
				lines = append(lines, strings.TrimSpace(line))
			}
			return strings.Join(lines, "\n")
		}
	}
	return ""
}

// isExported reports whether code outside the symbol's file, package or class may use it.
func (f *file) isExported(s *Symbol, d *declaration, outer *frame) bool {
	modifiers := strings.Fields(f.source[min(f.headStart(d), d.name.start):d.name.start])
	has := func(words ...string) bool {
		return slices.ContainsFunc(modifiers, func(m string) bool { return slices.Contains(words, m) })
	}
	inherits := outer.kind == Interface || outer.kind == Enum && s.Kind == Constant
	switch f.Language {
	case Go:
		first, _ := utf8.DecodeRuneInString(s.Name)
		return unicode.IsUpper(first)
	case Python:
		return outer.exported && (!strings.HasPrefix(s.Name, "_") || strings.HasSuffix(s.Name, "__"))
	case JavaScript, TypeScript:
		if s.Parent != "" && outer.kind != Module {
			return outer.exported && !has("private", "protected") && !strings.HasPrefix(s.Name, "#")
		}
		return has("export", "exports.", "module.exports.")
	case Rust:
		ofTrait := outer.kind == scope && strings.Contains(f.source[outer.start:outer.declaration.name.start], " for ")
		return has("pub") || ofTrait || inherits && outer.exported ||
			s.Kind == Macro && strings.Contains(f.source[f.lineStarts[s.FirstLine-1]:d.start], "#[macro_export")
	case Java, CSharp:
		return outer.exported && (has("public", "protected") || inherits && !has("private"))
	case PlainC, CPP:
		if outer.kind == Class || outer.kind == Struct {
			label := f.lastLabel(outer, d, "public:", "protected:", "private:")
			return label == "public:" || label == "" && outer.kind == Struct
		}
		return !has("static")
	case Ruby:
		label := f.lastLabel(outer, d, "public", "protected", "private")
		return !has("private", "protected") && (s.Kind != Method || label == "" || label == "public")
	default:
		return outer.exported && !has("private", "internal")
	}
}

// lastLabel returns the nearest of some lines that stands above a member in its class. Members come
// in order, so it goes on from where it stopped.
func (f *file) lastLabel(class *frame, member *declaration, labels ...string) string {
	for last := f.position(member.start).Line; class.labelLine < last; {
		class.labelLine = max(class.labelLine+1, f.position(class.start).Line)
		line := strings.TrimSpace(f.line(class.labelLine))
		if first, _, _ := strings.Cut(line, " "); strings.HasSuffix(first, ":") {
			line = first
		}
		if slices.Contains(labels, line) {
			class.label = line
		}
	}
	return class.label
}

// applyExportLists follows the statements that export names declared elsewhere in the file.
func (f *file) applyExportLists() {
	listed := map[string]bool{}
	export := func(name, as string, line int) {
		if listed[name] = true; name != as {
			f.outline.Imports = append(f.outline.Imports, Import{Name: name, As: as, Line: line})
		}
	}
	for _, s := range f.exports {
		for _, i := range scriptBindings(strings.TrimPrefix(f.withoutComments(s), "export")) {
			if i.Name == "default" && !strings.Contains(f.text(s), "{") {
				i.Name, i.As = i.As, "default"
			}
			export(i.Name, i.As, f.position(s.start).Line)
		}
	}
	if _, value, ok := strings.Cut(f.source, "\nmodule.exports = "); ok && f.isScript() {
		if names, isObject := strings.CutPrefix(value, "{"); isObject {
			names, _, _ = strings.Cut(names, "}")
			for name := range strings.SplitSeq(names, ",") {
				listed[strings.TrimSpace(name[strings.LastIndexByte(name, ':')+1:])] = true
			}
		} else {
			export(value[:wordEnd(value, 0)], "default", f.position(len(f.source)-len(value)).Line)
		}
	}
	for i := range f.outline.Symbols {
		switch s := &f.outline.Symbols[i]; {
		case !f.isScript() || s.Nested:
		case strings.HasPrefix(s.Signature, "export default "):
			f.outline.Imports = append(f.outline.Imports, Import{Name: s.Name, As: "default", Line: s.Line})
		case s.Parent == "" && listed[s.Name]:
			s.Exported = true
		case listed[s.Parent]:
			s.Exported = !strings.HasPrefix(s.Signature, "private ") && !strings.HasPrefix(s.Signature, "protected ") &&
				s.Name[0] != '#'
		}
	}
}
