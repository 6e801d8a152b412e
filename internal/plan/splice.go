package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// adjoins reports whether only blank lines and a rule stand between a step and the one before.
func (e *editor) adjoins(i int) bool {
	return i > 0 && i < len(e.steps) && !slices.ContainsFunc(e.lines[e.textEnd(e.steps[i-1]):e.steps[i].line],
		func(line string) bool { return line != "" && line != "---" })
}

// gap returns the lines that this plan puts between two steps.
func (e *editor) gap() [][]byte {
	for i := range e.steps {
		if e.adjoins(i) {
			return e.file.fresh(e.lines[e.textEnd(e.steps[i-1]):e.steps[i].line]...)
		}
	}
	if e.steps[0].shape == itemBlock {
		return nil
	}
	return e.file.fresh("")
}

// extent returns the lines that go when a step does: its own, and one gap.
func (e *editor) extent(i int) (from, to int) {
	switch b := e.steps[i]; {
	case e.adjoins(i + 1):
		return b.line, e.steps[i+1].line
	case e.adjoins(i):
		return e.textEnd(e.steps[i-1]), e.textEnd(b)
	default:
		return b.line, e.textEnd(b)
	}
}

// insert puts a step before the one at an index, or after the last.
func (e *editor) insert(i int, lines [][]byte) {
	if i == len(e.steps) {
		e.insertAfter(i-1, lines)
		return
	}
	e.file.replace(e.steps[i].line, e.steps[i].line, slices.Concat(lines, e.gap())...)
}

func (e *editor) insertAfter(i int, lines [][]byte) {
	end := e.textEnd(e.steps[i])
	e.file.replace(end, end, slices.Concat(e.gap(), lines)...)
}

// move makes the later of its two changes first, so that the lines of the other stay where they are.
func (e *editor) move(i, to int) {
	lines := e.file.lines[e.steps[i].line:e.textEnd(e.steps[i])]
	if to > i {
		e.insertAfter(to, lines)
		e.file.replace(e.extent(i))
	} else if to < i {
		e.file.replace(e.extent(i))
		e.insert(to, lines)
	}
}

var trailingNumber = text.Pattern(`^(.*?)(\d+)$`)

// nextNumbering returns numbering in the manner of a step's, such as "Task 7: ", with a number that
// no step has: the next, or its own with a part after it.
func (e *editor) nextNumbering(like label, part string) string {
	m := trailingNumber().FindStringSubmatch(like.name)
	if m == nil {
		if like.kind == noLabel {
			return ""
		}
		return like.word + " " + strconv.Itoa(len(e.steps)+1) + ": "
	}
	highest := 0
	for _, b := range e.steps {
		if other := trailingNumber().FindStringSubmatch(b.name); other != nil && strings.EqualFold(other[1], m[1]) {
			n, _ := strconv.Atoi(other[2])
			highest = max(highest, n)
		}
	}
	separator := ": "
	if _, rest, found := strings.Cut(like.whole, like.name); found && like.title != "" &&
		strings.HasSuffix(rest, like.title) {
		if separator = strings.TrimSuffix(rest, like.title); strings.ContainsAny(separator, "[]*") {
			separator = ": "
		}
	}
	if part != "" && like.kind != bareLabel {
		return like.name + part + separator
	}
	width := 0
	if m[2][0] == '0' {
		width = len(m[2])
	}
	return fmt.Sprintf("%s%0*d%s", m[1], width, highest+1, separator)
}

// newStep returns the first lines of a step, written as its neighbour's are.
func (e *editor) newStep(neighbour int, part, title string) []string {
	b := e.steps[neighbour]
	return e.firstLines(b, false, e.nextNumbering(b.label, part)+title)
}

func (e *editor) firstLines(like *block, ticked bool, words string) []string {
	box := ""
	if like.box != nil {
		box = map[bool]string{false: "[ ] ", true: "[x] "}[ticked]
	}
	marker := listMarker().FindString(opening(e.lines[like.line]))
	switch {
	case like.shape == headingBlock && like.body > like.line+1:
		return []string{box + words, e.written[like.line+1]}
	case like.shape == headingBlock:
		return []string{hashes(like.level) + " " + box + words}
	case like.box == nil && strings.ContainsAny(marker, ".)"): // The list's numbers are the steps'.
		return []string{words}
	}
	return []string{marker + box + words}
}

// retitle changes the words of a step's title, and nothing else on its line.
func (e *editor) retitle(i int, title string) {
	b, old := e.steps[i], e.Steps[i].Title
	line, found := respell(e.written[b.line], old, title)
	switch {
	case b.title == "" && b.name != "":
		line, _ = respell(e.written[b.line], b.name, b.name+": "+title)
	case !found:
		line = e.firstLines(b, b.box != nil && b.box.ticked, strings.TrimPrefix(b.name+": "+title, ": "))[0]
	}
	p := newPatch(e.file)
	p.rewrite(b.line, b.line+1, line)
	// A list of the steps may have the step's tick, and know it only by its title.
	for _, listed := range e.Steps[i].boxes {
		if b.name == "" && (listed.line < b.line || listed.line >= b.end) {
			entry, _ := respell(e.written[listed.line], old, title)
			p.rewrite(listed.line, listed.line+1, entry)
		}
	}
	p.apply()
}
