package syntax

import (
	"slices"
	"strings"
)

// Prose is the part of a file that is not code.
type Prose struct {
	// Comments include their markers. Strings leave out their quotes, and any code that is put into them.
	Comments, Strings []Span
	// patterns are regular expressions.
	patterns []Span
}

var (
	stringTypes = strings.Fields(`string string_literal interpreted_string_literal raw_string_literal template_string
		char_literal rune_literal character_literal verbatim_string_literal interpolated_string_expression encapsed_string`)
	insertionTypes = strings.Fields("interpolation template_substitution interpolated_expression")
)

// IsComment reports whether the node is a whole comment.
func (n *Node) IsComment() bool {
	return n.Is("comment", "line_comment", "block_comment", "multiline_comment")
}

// IsString reports whether the node is a string or a character, with its quotes.
func (n *Node) IsString() bool { return n.Is(stringTypes...) && n.Named }

// Unquoted returns the text between a string's quotes.
func (n *Node) Unquoted() string {
	inside := n.insideQuotes()
	return n.text[inside.Start-n.Start : inside.End-n.Start]
}

func (n *Node) insideQuotes() Span {
	open := strings.IndexAny(n.text, "\"'`")
	if open < 0 {
		return n.Span
	}
	quote := n.text[open : open+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(n.text[open:], triple) && len(n.text)-open >= 2*len(triple) {
		quote = triple
	}
	start := open + len(quote)
	return Span{n.Start + start, n.Start + max(start, strings.LastIndex(n.text, quote))}
}

// Prose returns the comments and strings at and below the node, each in the order of the source.
func (n *Node) Prose() Prose {
	var p Prose
	n.Walk(p.add)
	return p
}

func (p *Prose) add(n *Node) (goBelow bool) {
	switch {
	case n.IsComment():
		p.Comments = append(p.Comments, Span{n.Start, n.Start + len(strings.TrimRight(n.text, "\n"))})
	case n.IsString():
		rest := n.insideQuotes()
		for _, child := range n.Children {
			if child.Is(insertionTypes...) && rest.Holds(child.Span) {
				p.Strings = append(p.Strings, Span{rest.Start, child.Start})
				child.Walk(p.add)
				rest.Start = child.End
			}
		}
		p.Strings = append(p.Strings, rest)
	case n.Is("regex_pattern"):
		p.patterns = append(p.patterns, n.Span)
	default:
		return true
	}
	return false
}

// Blank returns a source with spaces in place of its prose, so that offsets and lines stay true.
func (p Prose) Blank(source string) string {
	code := []byte(source)
	for _, span := range slices.Concat(p.Comments, p.Strings, p.patterns) {
		for at := span.Start; at < span.End; at++ {
			if code[at] != '\n' {
				code[at] = ' '
			}
		}
	}
	return string(code)
}
