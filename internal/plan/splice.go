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
	return i > 0 && i < len(e.steps) && !slices.ContainsFunc(e.lines[e.textEnd(e.steps[i-1]):e.steps[i].line], func(line string) bool { return line != "" && line != "---" })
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
	if _, rest, found := strings.Cut(like.whole, like.name); found && like.title != "" && strings.HasSuffix(rest, like.title) {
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

func (e *editor) retitle(i int, title string) {
	b, old := e.steps[i], e.Steps[i].Title
	if title == old {
		return
	}
	line := e.written[b.line]
	if at := strings.LastIndex(line, old); at >= 0 && b.title != "" {
		line = line[:at] + title + line[at+len(old):]
	} else {
		if b.name != "" {
			title = b.name + map[bool]string{false: ": ", true: ". "}[b.kind == bareLabel] + title
		}
		line = e.firstLines(b, b.box != nil && b.box.ticked, title)[0]
	}
	e.file.replace(b.line, b.line+1, e.file.fresh(line)...)
}

// fill writes the parts of a step that a form changes. Each takes the place of its old lines; new
// text goes first, and any other new part last.
func (e *editor) fill(i int, old filledForm, form Form) {
	b := e.steps[i]
	parts := e.changedParts(b, old, form)
	if len(parts) == 0 {
		return
	}
	_, indent := e.bodyIndent(b)
	body := bodyWriter{file: e.file, indent: strings.Repeat(" ", indent)}
	changed, pending := map[string]bool{}, map[string]string{}
	for _, p := range parts {
		changed[p.name], pending[p.name] = true, p.markdown
	}
	write := func(name string) {
		body.write(pending[name])
		delete(pending, name)
	}
	end := e.textEnd(b)
	if old.Text == "" {
		write(textPart)
	}
	for line := b.body; line < end; line++ {
		if owner := old.owners[line]; changed[owner] {
			write(owner)
			body.parted = body.parted || len(body.lines) > 0
		} else {
			body.keep(e.file.lines[line], owner == "")
		}
	}
	for _, p := range parts {
		write(p.name)
	}
	if body.endsBlank {
		body.lines = body.lines[:len(body.lines)-1]
	}
	// Without a blank line, a rule would make a heading of the last part.
	if len(body.lines) > 0 && end < len(e.lines) && isUnderline(e.lines[end]) {
		body.lines = append(body.lines, e.file.fresh("")...)
	}
	e.file.replace(b.body, end, body.lines...)
}

// bodyWriter joins old lines and new parts, with one blank line around each new part.
type bodyWriter struct {
	file   *rawFile
	indent string
	lines  [][]byte
	// parted says that the next line must not run on from the last.
	parted, endsBlank bool
}

func (w *bodyWriter) keep(line []byte, blank bool) {
	if w.parted && blank && w.endsBlank {
		return
	}
	if w.parted && !blank && !w.endsBlank {
		w.lines = append(w.lines, w.file.fresh("")...)
	}
	w.lines, w.parted, w.endsBlank = append(w.lines, line), w.parted && blank, blank
}

func (w *bodyWriter) write(markdown string) {
	if markdown == "" {
		return
	}
	// Under a list item too, or it would read as the rest of the item's first sentence.
	if !w.endsBlank && (len(w.lines) > 0 || w.indent != "") {
		w.lines = append(w.lines, w.file.fresh("")...)
	}
	for line := range strings.SplitSeq(markdown, "\n") {
		if line != "" {
			line = w.indent + line
		}
		w.lines = append(w.lines, w.file.fresh(line)...)
	}
	w.parted, w.endsBlank = true, false
}
