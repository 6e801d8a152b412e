package plan

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// stepPatch is a patch to one step, as that is written now. Each of its methods changes only the lines
// of the part that it is about.
type stepPatch struct {
	*patch
	*layout
	block *block
	old   *formSource
	done  bool
}

// change makes one patch to a step, and reads the plan again. If that has other steps, it takes the patch back.
func (e *editor) change(i int, write func(stepPatch)) error {
	before, lines := e.layout, e.file.lines
	s := stepPatch{patch: newPatch(e.file), layout: e.layout, block: e.steps[i], old: e.form(i), done: e.Steps[i].Done}
	write(s)
	if len(s.added)+len(s.changed) == 0 {
		return nil
	}
	s.closeGaps()
	s.apply()
	if e.reread() != nil || len(e.steps) != len(before.steps) || e.steps[i].line != s.block.line {
		e.layout, e.file.lines = before, lines
		return errMisread
	}
	return nil
}

// fill writes the parts in which a form differs from a step's.
func (e *editor) fill(i int, want Form) error {
	old := e.form(i).Form
	if err := e.change(i, func(s stepPatch) { s.setBody(old, want) }); err != nil {
		return err
	}
	// The text may have brought files or dependencies of its own, and those stay.
	now := e.form(i).Form
	files := slices.Concat(tidied(want.Files, old.Files), without(now.Files, old.Files))
	needed := slices.Concat(want.DependsOn, without(now.DependsOn, old.DependsOn))
	writes := []func(stepPatch){
		func(s stepPatch) { s.dropFiles(files) },
		func(s stepPatch) { s.addFiles(without(files, s.old.Files)) },
	}
	set := func(name, was, value string) {
		if value != was {
			writes = append(writes, func(s stepPatch) { s.setValue(name, oneLine(value)) })
		}
	}
	set(estimatePart, old.Estimate, want.Estimate)
	if !slices.Equal(needed, now.DependsOn) || want.Independent != old.Independent {
		writes = append(writes, func(s stepPatch) { s.dropDependencies(needed, want.Independent) })
		for _, position := range needed {
			writes = append(writes, func(s stepPatch) { s.addDependency(position) })
		}
	}
	set(whenPart, e.writeCondition(old.Flow.When), e.writeCondition(want.Flow.When))
	for k, word := range want.Flow.words() {
		set(word.name, old.Flow.words()[k].markdown, word.markdown)
	}
	for _, write := range writes {
		if err := e.change(i, write); err != nil {
			return err
		}
	}
	return e.addLists(i, old, want)
}

// addLists gives a step its first criteria and gates.
func (e *editor) addLists(i int, old, want Form) (err error) {
	if old.Criteria == nil {
		err = e.change(i, func(s stepPatch) { s.addCriteria(tidied(want.Criteria, nil)) })
	}
	if err != nil { // In some plans, a first box would be read as the only step.
		err = e.change(i, func(s stepPatch) { s.addPart(writeField(criteriaPart, want.Criteria...)) })
	}
	if err == nil && old.Gates == nil {
		err = e.change(i, func(s stepPatch) { s.addGates(want.Gates) })
	}
	return err
}

// setBody changes the text, and the criteria and gates that the step already has. They share no line.
func (s stepPatch) setBody(old, want Form) {
	if want.Text != old.Text {
		s.setText(text.Decode([]byte(want.Text)))
	}
	if old.Criteria != nil && !slices.Equal(want.Criteria, old.Criteria) {
		s.setCriteria(tidied(want.Criteria, old.Criteria))
	}
	if old.Gates != nil && !slices.Equal(want.Gates, old.Gates) {
		s.setGates(want.Gates)
	}
}

// without returns the values that are not among some others.
func without[T comparable](values, others []T) (rest []T) {
	for _, value := range values {
		if !slices.Contains(others, value) && !slices.Contains(rest, value) {
			rest = append(rest, value)
		}
	}
	return rest
}

// tidied makes one line of each typed value that is new, and drops those that are empty.
func tidied(values, old []string) (lines []string) {
	for _, value := range values {
		if !slices.Contains(old, value) {
			value = oneLine(value)
		}
		if value != "" {
			lines = append(lines, value)
		}
	}
	return lines
}

// linesOf splits a text, less the blank lines at its ends.
func linesOf(typed string) []string {
	lines := strings.Split(typed, "\n")
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// setText changes the lines of the text that differ, each where it stands among the step's other parts.
func (s stepPatch) setText(typed string) {
	old, lines := linesOf(s.old.Text), linesOf(typed)
	// A new heading must stay below the step's own.
	lowered := linesOf(headingsBelow(s.block.level, strings.Join(lines, "\n")))
	if len(old) == 0 {
		s.startText(lowered)
		return
	}
	if len(lowered) != len(lines) {
		lines = lowered
	}
	places := align(old, lines)
	for k, line := range s.old.textLines {
		if !slices.Contains(places, k) {
			s.remove(line, line+1)
		}
	}
	isCode := hiddenLines(lines)
	next := 0
	for k, place := range places {
		if place < 0 {
			s.insert(s.placeBefore(next), s.indented(lowered[k])...)
			continue
		}
		next = place + 1
		line := s.old.textLines[place]
		indent, found := strings.CutSuffix(s.written[line], old[place])
		switch {
		case lines[k] == old[place]:
		// Code may stand further out than the rest of a list item, and prose may not.
		case found && old[place] != "" && lines[k] != "" && (isCode[k] || !s.hidden[line]):
			s.rewrite(line, line+1, indent+lowered[k])
		default:
			s.rewrite(line, line+1, s.indented(lowered[k])[0])
		}
	}
}

// hiddenLines says which lines of a step's text are code or comments.
func hiddenLines(lines []string) []bool {
	// A first line keeps a rule at the top from being read as front matter.
	d, err := newDocument("text\n\n" + strings.Join(lines, "\n"))
	if err != nil {
		return make([]bool, len(lines))
	}
	return d.hidden[2:]
}

// placeBefore returns where a line goes that is typed before the text's line of an index. If another
// part stands there, the line stays with the paragraph that it touches.
func (s stepPatch) placeBefore(index int) int {
	lines := s.old.textLines
	if index == 0 || index < len(lines) && s.isBlank(lines[index-1]) {
		return lines[index]
	}
	return lines[index-1] + 1
}

// startText gives text to a step that has none, above its other parts.
func (s stepPatch) startText(lines []string) {
	if len(lines) == 0 {
		return
	}
	first := s.block.body
	for first < s.textEnd(s.block) && s.isBlank(first) {
		first++
	}
	s.insertParagraph(first, strings.Join(lines, "\n"))
}

func (s stepPatch) indented(markdown string) []string {
	_, width := s.bodyIndent(s.block)
	lines := strings.Split(markdown, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = strings.Repeat(" ", width) + line
		}
	}
	return lines
}

// insertParagraph puts some markdown before a line, with a blank line between it and the rest of the step.
func (s stepPatch) insertParagraph(before int, markdown string) {
	underHeading := before == s.block.body && s.block.shape == headingBlock
	if !underHeading && !s.isBlank(before-1) {
		s.insert(before, "")
	}
	s.insert(before, s.indented(markdown)...)
	// Without a blank line, a rule would make a heading of it.
	aboveRule := before < len(s.lines) && isUnderline(s.lines[before])
	if aboveRule || before < s.textEnd(s.block) && !s.isBlank(before) {
		s.insert(before, "")
	}
}

// addPart writes a part that the step lacks: at its end, but above any heading that would take the part for its own.
func (s stepPatch) addPart(markdown string) {
	if markdown == "" {
		return
	}
	end := s.textEnd(s.block)
	for _, f := range s.fields {
		if f.line >= s.block.body && f.line < end && f.end >= end && hashHeading().MatchString(s.lines[f.line]) {
			end = f.line
		}
	}
	s.insertParagraph(end, markdown)
}

// setValue sets, or with no value removes, a part that has one line.
func (s stepPatch) setValue(name, value string) {
	values := s.old.values[name]
	if len(values) == 0 {
		s.addPart(writeField(name, value))
	}
	for _, v := range values {
		if value == "" && s.old.taken[v.line] {
			s.drop(name, v)
		} else {
			s.reword(v, value)
		}
	}
}

// reword changes a value where it is written.
func (s stepPatch) reword(v formValue, value string) {
	source, found := respell(s.source(v), v.text, value)
	if !found { // It is written with characters that are read as others.
		source, _ = respell(strings.Join(s.lines[v.line:v.end], "\n"), v.text, value)
	}
	s.rewrite(v.line, v.end, source)
}

// drop removes some values of a part, and each label that is left with nothing.
func (s stepPatch) drop(name string, values ...formValue) {
	for _, v := range values {
		s.remove(v.line, v.end)
	}
	for _, v := range values {
		switch {
		case v.label < 0:
		case !s.labelsMore(name, v.label):
			s.remove(v.label, v.label+1)
		case v.line == v.label:
			s.reword(v, "")
		}
	}
}

// labelsMore reports whether anything of a field is left below its label.
func (s stepPatch) labelsMore(name string, label int) bool {
	i := slices.IndexFunc(s.fields, func(f field) bool { return f.line == label })
	if i < 0 {
		return false
	}
	for line := label + 1; line < min(s.fields[i].end, s.textEnd(s.block)); line++ {
		isWork := name == filesPart && s.hasBox(line)
		if isWork {
			return false
		}
		if !s.isBlank(line) && !s.removes(line) || len(s.added[line]) > 0 {
			return true
		}
	}
	return len(s.added[min(s.fields[i].end, s.textEnd(s.block))]) > 0
}

// closeGaps removes the blank line above a paragraph that has gone.
func (s stepPatch) closeGaps() {
	end := s.textEnd(s.block)
	for from := s.block.body + 1; from < end; from++ {
		if !s.removes(from) || s.removes(from-1) || !s.isBlank(from-1) {
			continue
		}
		to, replaced := from, len(s.added[from]) > 0
		for ; to < end && s.removes(to); to++ {
			replaced = replaced || len(s.added[to+1]) > 0
		}
		_, blankChanged := s.changed[from-1]
		if !replaced && !blankChanged && (to == end || s.isBlank(to)) {
			s.remove(from-1, from)
		}
	}
}
