package plan

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"gatekeeper/internal/text"
)

// document is a plan on its way from text to steps. Its lines count from 0.
type document struct {
	// written is the text as it was written, and lines the same with nothing invisible in it.
	written, lines []string
	// hidden marks front matter, comments and code, in which nothing is a step.
	hidden []bool
	// frontMatter is how many lines that takes up, and settings are its top-level keys.
	frontMatter int
	settings    map[string]setting
	fences      map[int]fence

	// title is the heading that names the plan, if one does.
	title *block
	// numbered are the items of top-level ordered lists that have no box.
	headings, boxes, numbered []*block
	// todos are the entries of a list in front matter.
	todos   []*block
	fields  []field
	remarks []Remark
}

// newDocument refuses text that is past a limit, with an error that goes on from the plan's name.
func newDocument(source string) (*document, error) {
	d := &document{written: strings.Split(source, "\n"), fences: map[int]fence{}, settings: map[string]setting{}}
	d.lines, d.hidden = make([]string, len(d.written)), make([]bool, len(d.written))
	for i, line := range d.written {
		d.lines[i] = visible(line)
	}
	if err := d.readFrontMatter(); err != nil {
		return nil, err
	}
	d.readTodos()
	d.hideCodeAndComments()
	if !d.readOutline() {
		return nil, fmt.Errorf("has over %d headings and boxes, and the limit is %d steps; split it into several plans",
			maxBlocks, maxSteps)
	}
	d.readFields()
	return d, nil
}

func isPlainASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= 0x7f || s[i] < ' ' && s[i] != '\t' {
			return false
		}
	}
	return true
}

// visible drops what takes up no room, and makes every kind of space an ordinary one.
func visible(line string) string {
	if !isPlainASCII(line) {
		line = strings.Map(func(r rune) rune {
			switch {
			case r == '\u200b', r == '\u2060', r == '\ufeff':
				return -1
			case isOddSpace(r):
				return ' '
			}
			return r
		}, text.Clean(line))
	}
	return strings.TrimRight(line, " \t")
}

func isOddSpace(r rune) bool {
	return r == '\u00a0' || r >= '\u2000' && r <= '\u200a' || r == '\u202f' || r == '\u3000'
}

// narrow turns full-width forms into ASCII one for one, so that what is recognised in the result
// can be cut from the original.
func narrow(s string) string {
	if isPlainASCII(s) {
		return s
	}
	return strings.Map(narrowRune, s)
}

func narrowRune(r rune) rune {
	switch {
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case isOddSpace(r):
		return ' '
	}
	return r
}

// after returns what follows a prefix that was matched in narrow(s).
func after(s, prefix string) string {
	for range utf8.RuneCountInString(prefix) {
		_, size := utf8.DecodeRuneInString(s)
		s = s[size:]
	}
	return s
}

// opening returns enough of a line, narrowed, to tell what kind of line it is.
func opening(s string) string {
	const enough = 160
	end := min(len(s), enough)
	for end < len(s) && !utf8.RuneStart(s[end]) {
		end++
	}
	return narrow(s[:end])
}

func indentOf(line string) (width int) {
	for _, r := range line {
		switch r {
		case ' ':
			width++
		case '\t':
			width += 4 - width%4
		default:
			return width
		}
	}
	return width
}

func (d *document) hide(from, to int) {
	for i := from; i < to; i++ {
		d.hidden[i] = true
	}
}

func joinTrimmed(lines []string) string {
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	return strings.TrimRight(strings.Join(lines, "\n"), " \t\n")
}
