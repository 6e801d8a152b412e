package codebase

import (
	"fmt"
	"strings"

	"gatekeeper/internal/text"
)

// part is one section of a document. With no body it is left out, heading and all.
type part struct {
	heading string
	// lead says how to read the body.
	lead, body string
}

func (p part) block() block {
	name := strings.ToLower(strings.Join(strings.Fields(p.heading), "-"))
	return block{name: name, text: paragraphs("## "+p.heading, p.lead, p.body)}
}

func paragraphs(texts ...string) string {
	return strings.Join(only(texts, func(s string) bool { return s != "" }), "\n\n")
}

// place is a line of a file.
type place struct {
	path string
	line int
}

func (p place) String() string { return code(fmt.Sprintf("%s:%d", p.path, p.line)) }

// code quotes any text as code, on one line.
func code(s string) string {
	if s = text.Line(s, 300); s == "" {
		return ""
	}
	ticks := text.Backticks(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// prose quotes someone's words, and keeps what they quoted as code.
func prose(s string, limit int) string {
	pieces := strings.Split(strings.ReplaceAll(text.Line(s, limit), "``", "`"), "`")
	for i, piece := range pieces {
		if i%2 == 1 && i < len(pieces)-1 {
			pieces[i] = code(piece)
		} else if trimmed := strings.TrimSpace(piece); trimmed != "" {
			pieces[i] = strings.Replace(piece, trimmed, text.Markdown(trimmed), 1)
		}
	}
	return strings.Join(pieces, "")
}

// docLink is a link as rustdoc, Sphinx and JSDoc write one.
var docLink = text.Pattern(`\[([^\]]+)\](?:\[[^\]]*\]|\([^)]*\))|\[(\x60[^\]]+)\]|:\w+:(\x60)[~.]*|\{@(?:link|code) ([^}]*)\}`)

// firstSentence is that of a comment's first paragraph, with its links as plain words.
func firstSentence(comment string) string {
	comment, _, _ = strings.Cut(strings.TrimSpace(comment), "\n\n")
	comment = docLink().ReplaceAllString(strings.Join(strings.Fields(comment), " "), "$1$2$3$4")
	for at := 0; ; at += 2 {
		found := strings.Index(comment[at:], ". ")
		if found < 0 {
			return comment
		}
		if at += found; !strings.HasSuffix(comment[:at], "e.g") && !strings.HasSuffix(comment[:at], "i.e") {
			return comment[:at+1]
		}
	}
}

// table shows up to limit rows, and no column that is empty in all of them.
func table(header string, rows [][]string, limit int) string {
	if len(rows) == 0 {
		return ""
	}
	shown := first(rows, limit)
	lines := make([]string, len(shown)+2)
	for column, title := range strings.Split(header, "|") {
		if len(only(shown, func(row []string) bool { return row[column] != "" })) == 0 {
			continue
		}
		lines[0], lines[1] = lines[0]+"| "+title+" ", lines[1]+"| --- "
		for i, row := range shown {
			lines[i+2] += "| " + strings.ReplaceAll(strings.ReplaceAll(row[column], `\|`, "|"), "|", `\|`) + " "
		}
	}
	return paragraphs(strings.Join(lines, "|\n")+"|", more(len(rows)-limit))
}

func bullets(items []string, limit int) string {
	return paragraphs(strings.Join(each(first(items, limit), func(item string) string { return "- " + item }), "\n"),
		more(len(items)-limit))
}

func more(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("And %d more.", n)
}

// series lists up to limit items on a line.
func series(items []string, limit int) string {
	line := strings.Join(first(items, limit), ", ")
	if len(items) > limit {
		line += fmt.Sprintf(" and %d more", len(items)-limit)
	}
	return line
}
