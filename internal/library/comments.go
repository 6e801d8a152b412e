package library

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

// doc returns all of a declaration's comment or docstring, of which the outline has only the start.
func (d declaration) doc() string {
	if syntax.For(d.file.path).Language == syntax.Python {
		return cmp.Or(docstring(d.file.lines[d.headEnd():max(d.headEnd(), d.EndLine)]), d.Doc)
	}
	if syntax.For(d.file.path).Language == syntax.Rust {
		return withoutMarkers(rustDoc(d.file.lines[:d.Line-1]))
	}
	return cmp.Or(withoutMarkers(d.file.lines[min(d.FirstLine, d.Line)-1:d.Line-1]), d.Doc)
}

// rustDoc returns the doc comment at the end of some lines, without the attributes around it.
func rustDoc(above []string) (comment []string) {
	for _, line := range slices.Backward(above) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "///") {
			comment = append(comment, line)
		} else if line == "" || !strings.HasPrefix(line, "//") && hasEnding(line, []string{"{", "}", ";"}) ||
			comment != nil && line[0] != '#' {
			break
		}
	}
	slices.Reverse(comment)
	return comment
}

var commentMarker = text.Pattern(`^\s*(?://[/!]?|/\*[*!]?|\*/|\*) ?|\s*\*/\s*$`)

func withoutMarkers(comment []string) string {
	var lines []string
	for _, line := range comment {
		lines = append(lines, commentMarker().ReplaceAllString(line, ""))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// docstring returns the string that some lines of Python start with, after any comments.
func docstring(lines []string) string {
	start := slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && !strings.HasPrefix(line, "#")
	})
	if start < 0 {
		return ""
	}
	source := strings.TrimLeft(strings.TrimSpace(dedent(lines[start:])), "ru")
	for _, quotes := range []string{`"""`, `'''`} {
		if rest, found := strings.CutPrefix(source, quotes); found {
			inside, _, _ := strings.Cut(rest, quotes)
			return strings.TrimSpace(inside)
		}
	}
	return ""
}

// dedent joins some lines, less the indentation of the first.
func dedent(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	var out []string
	for _, line := range lines {
		out = append(out, strings.TrimPrefix(line, indent))
	}
	return strings.Join(out, "\n")
}

// packageComment returns what a file says of its whole package, in Go, Python or Rust.
func packageComment(path string, lines []string) string {
	switch syntax.For(path).Language {
	case syntax.Python:
		return docstring(lines)
	case syntax.Rust:
		return withoutMarkers(slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "//!") }))
	case syntax.Go:
		end := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "package ") })
		start := slices.IndexFunc(lines, func(line string) bool {
			return strings.HasPrefix(strings.TrimPrefix(line, "// "), "Package ")
		})
		if start >= 0 && start < end {
			return withoutMarkers(lines[start:end])
		}
	}
	return ""
}
