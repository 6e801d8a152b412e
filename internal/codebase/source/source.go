// Package source tells a file's code from its comments and strings, so that a search of one is not
// misled by the others.
package source

import (
	"iter"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Span is a range of bytes.
type Span = syntax.Span

// File is a text, taken apart.
type File struct {
	Language syntax.Language
	// Code is Text with spaces in place of comments and of what is inside quotes.
	Text, Code string
	// Comments include their markers, and Strings leave out their quotes.
	Comments, Strings []Span
	lineStarts        []int
	decisions         []decision
}

// Scan takes apart the text of the file with a name. One in a language that is not parsed is all code.
func Scan(name, text string) *File {
	grammar := syntax.For(name)
	root := grammar.Tree(text)
	f := &File{Language: grammar.Language, Text: text, decisions: decisionsIn(root)}
	at := 0
	for line := range strings.Lines(text) {
		f.lineStarts = append(f.lineStarts, at)
		at += len(line)
	}
	prose := root.Prose()
	f.Code, f.Strings = prose.Blank(text), prose.Strings
	for _, comment := range prose.Comments {
		f.addComment(comment)
	}
	return f
}

// addComment joins comments that fill lines one after another.
func (f *File) addComment(comment Span) {
	isBlock := func(s Span) bool { return strings.HasPrefix(f.Text[s.Start:], "/*") }
	last := len(f.Comments) - 1
	if last >= 0 && !isBlock(comment) && !isBlock(f.Comments[last]) &&
		strings.Trim(f.Text[f.Comments[last].End:comment.Start], " \t") == "\n" {
		f.Comments[last].End = comment.End
		return
	}
	f.Comments = append(f.Comments, comment)
}

// Lines is how many lines there are.
func (f *File) Lines() int { return len(f.lineStarts) }

// LineAt returns the line, from 1, that holds a byte.
func (f *File) LineAt(offset int) int {
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return max(line, 1)
}

// Offset returns where a line starts, or the text's length for one past the end.
func (f *File) Offset(line int) int {
	if line > len(f.lineStarts) {
		return len(f.Text)
	}
	return f.lineStarts[max(line, 1)-1]
}

// Line returns the text of one line.
func (f *File) Line(line int) string {
	return strings.TrimSuffix(f.Text[f.Offset(line):f.Offset(line+1)], "\n")
}

// Find yields each place where the code has a needle that is not a piece of a longer name.
func (f *File) Find(needle string) iter.Seq[int] { return Words(f.Code, needle) }

// Words yields each place where a text has a needle that is not a piece of a longer name.
func Words(text, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for end := 0; needle != ""; {
			found := strings.Index(text[end:], needle)
			if found < 0 {
				return
			}
			at := end + found
			end = at + len(needle)
			joinedBefore := at > 0 && isWord(needle[0]) && isWord(text[at-1])
			joinedAfter := end < len(text) && isWord(text[end-1]) && isWord(text[end])
			if !joinedBefore && !joinedAfter && !yield(at) {
				return
			}
		}
	}
}

// HasWord reports whether Words would find anything.
func HasWord(text, needle string) bool {
	for range Words(text, needle) {
		return true
	}
	return false
}

// BlockEnd returns the place after the brace that closes the first one from an offset on.
func (f *File) BlockEnd(from int) int {
	depth := 0
	for at := from; at < len(f.Code); at++ {
		switch f.Code[at] {
		case '{':
			depth++
		case '}':
			if depth--; depth <= 0 {
				return at + 1
			}
		}
	}
	return len(f.Code)
}

// Prose yields each line of a comment without its markers, by its number.
func (f *File) Prose(comment Span) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		line := f.LineAt(comment.Start)
		for words := range strings.SplitSeq(strings.TrimSuffix(f.Text[comment.Start:comment.End], "*/"), "\n") {
			if !yield(line, strings.TrimSpace(strings.TrimLeft(words, " \t/*#!"))) {
				return
			}
			line++
		}
	}
}

func isWord(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
