package plan

import (
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// Form is a step as an editor shows it. Steps are named by position.
type Form struct {
	Title string `json:"title"`
	// Text has every line of the step that the other parts do not show in full.
	Text      string   `json:"text"`
	Files     []string `json:"files,omitempty"`
	Criteria  []string `json:"criteria,omitempty"`
	Gates     []string `json:"gates,omitempty"`
	Estimate  string   `json:"estimate,omitempty"`
	DependsOn []int    `json:"depends_on,omitempty"`
	// Independent says that, with no DependsOn, the step states that it needs no other.
	Independent bool `json:"independent,omitempty"`
	Flow        Flow `json:"flow,omitzero"`
}

// The parts of a step, besides its text and those of its flow that take one word.
const (
	filesPart    = "Files"
	estimatePart = "Estimate"
	dependsPart  = "Depends on"
	whenPart     = "When"
	criteriaPart = "Acceptance criteria"
	gatePart     = "Gate"
)

// formValue is one value of a part, and the lines that it is written on.
type formValue struct {
	text      string
	line, end int
	// label is the line that names its part, or -1 for a box that has no such line.
	label int
}

// formSource is a step's form, with the place of each of its values.
type formSource struct {
	Form
	values map[string][]formValue
	// taken has the lines that are left out of Text, and textLines the line of each that is in it.
	taken     map[int]bool
	textLines []int
}

// Forms parses a plan, and returns it with the form of each step.
func Forms(source, name string) (*Plan, []Form, error) {
	l, err := layoutOf(source, name)
	if err != nil {
		return nil, nil, err
	}
	forms := make([]Form, len(l.steps))
	for i := range forms {
		forms[i] = l.form(i).Form
	}
	return l.Plan, forms, nil
}

// TextOnly reports whether a plan's steps are elements. Their forms have all of their source as text,
// and nothing else can be set.
func (p *Plan) TextOnly() bool {
	lines := strings.SplitN(p.Text, "\n", p.Steps[0].Line+1)
	return taskStart().MatchString(lines[p.Steps[0].Line-1])
}

// Numbering returns what the plan itself calls the step at a position, such as "Task 4", if anything.
func (p *Plan) Numbering(position int) string { return p.Steps[position-1].label.name }

func (l *layout) form(i int) *formSource {
	b := l.steps[i]
	f := &formSource{Form: Form{Title: l.Steps[i].Title}, values: map[string][]formValue{}, taken: map[int]bool{}}
	if b.shape != elementBlock {
		reader := formReader{layout: l, form: f, block: b, step: l.Steps[i]}
		reader.readFlow()
		reader.readFields()
		reader.readBoxes()
	}
	var prose []string
	for line := b.body; line < l.textEnd(b); line++ {
		// Of the blank lines around a part that is left out, one stays.
		doubled := l.isBlank(line) && (len(prose) == 0 || f.taken[line-1] && l.isBlank(f.textLines[len(prose)-1]))
		if doubled {
			f.taken[line] = f.taken[line-1]
		} else if !f.taken[line] {
			prose = append(prose, l.written[line])
			f.textLines = append(f.textLines, line)
		}
	}
	for len(prose) > 0 && l.isBlank(f.textLines[len(prose)-1]) {
		prose = prose[:len(prose)-1]
	}
	indent, _ := l.bodyIndent(b)
	f.Text, f.textLines = strings.Join(dedent(prose, indent), "\n"), f.textLines[:len(prose)]
	return f
}

func (l *layout) isBlank(line int) bool { return l.lines[line] == "" && !l.hidden[line] }

// source returns the lines that a value is written on.
func (l *layout) source(v formValue) string { return strings.Join(l.written[v.line:v.end], "\n") }

// formReader finds where the parts of one step are written.
type formReader struct {
	*layout
	form  *formSource
	block *block
	step  Step
}

// add records a value. With whole, its part shows all that its lines say, so Text leaves them out.
func (r formReader) add(part string, v formValue, whole bool) {
	r.form.values[part] = append(r.form.values[part], v)
	if !whole {
		return
	}
	if v.label >= 0 {
		r.form.taken[v.label] = true
	}
	for line := v.line; line < v.end; line++ {
		r.form.taken[line] = true
	}
}

// readFlow takes the lines that set the step's flow. The same labels in prose set nothing.
func (r formReader) readFlow() {
	flow := r.step.Flow
	flow.Declared = false
	r.form.Flow, r.form.DependsOn = flow, r.step.DependsOn
	for line := r.block.body; line < r.textEnd(r.block); line++ {
		m := flowField().FindStringSubmatch(narrow(r.lines[line]))
		if m == nil || r.hidden[line] {
			continue
		}
		name, value := capitalised(strings.ToLower(m[1])), strings.Trim(m[2], "`*_\" ")
		isSet := func(p part) bool {
			return p.name == name && p.markdown != "" && (name == "Approval" || strings.EqualFold(p.markdown, value))
		}
		if name == whenPart && r.isCondition(value) || slices.ContainsFunc(flow.words(), isSet) {
			r.add(name, formValue{text: value, line: line, end: line + 1, label: line}, true)
		}
	}
}

func (r formReader) isCondition(value string) bool {
	named := r.conditionOn(value)
	return named > 0 && named == r.step.Flow.When.Step
}

func (r formReader) readFields() {
	end := r.textEnd(r.block)
	first, _ := slices.BinarySearchFunc(r.fields, r.block.body, func(f field, line int) int { return f.line - line })
	for _, f := range r.fields[first:] {
		if f.line >= end {
			break
		}
		values := r.valuesOf(f, min(f.end, end))
		switch f.name {
		case filesField:
			r.readFiles(values)
		case criteriaField:
			r.readCriteria(values)
		case dependsField:
			r.readDependencies(values)
		case estimateField:
			r.readEstimate(values)
		case gateField:
			r.readGates(f, values)
		}
	}
}

// valuesOf returns a field's entries that start before a line. One of code has no text.
func (r formReader) valuesOf(f field, end int) (values []formValue) {
	for i, e := range f.entries {
		if e.line >= end || r.form.taken[e.line] {
			continue
		}
		v := formValue{text: e.text, line: e.line, end: e.line + 1, label: f.line}
		limit := end
		if i+1 < len(f.entries) {
			limit = min(end, f.entries[i+1].line)
		}
		for e.line != f.line && v.end < limit && r.continuesEntry(v.end) {
			v.end++
		}
		if e.code {
			v.end = min(r.fences[e.line].end, end)
		}
		values = append(values, v)
	}
	return values
}

func (r formReader) continuesEntry(line int) bool {
	words := strings.TrimSpace(r.lines[line])
	return words != "" && !r.hidden[line] && words[0] != '#' && !tableRule().MatchString(words)
}

// readFiles stops at a box, which starts the work that follows the list.
func (r formReader) readFiles(values []formValue) {
	if work := slices.IndexFunc(values, func(v formValue) bool { return r.hasBox(v.line) }); work >= 0 {
		values = values[:work]
	}
	values = slices.DeleteFunc(values, func(v formValue) bool { return len(filesNamed(v.text)) == 0 })
	whole := !slices.ContainsFunc(values, func(v formValue) bool { return !isOnlyFiles(v.text) })
	for _, v := range values {
		r.add(filesPart, v, whole)
		for _, file := range filesNamed(v.text) {
			if !slices.Contains(r.form.Files, file) {
				r.form.Files = append(r.form.Files, file)
			}
		}
	}
}

// filesNamed is filesIn, except that a list of nothing but code spans names a file with each, whatever it looks like.
func filesNamed(value string) (files []string) {
	if strings.Trim(codeSpan().ReplaceAllString(value, ""), ", ") != "" {
		return filesIn(value)
	}
	for _, m := range codeSpan().FindAllStringSubmatch(value, -1) {
		files = append(files, lineRange().ReplaceAllString(strings.TrimSpace(m[1]+m[2]), ""))
	}
	return files
}

func isOnlyFiles(value string) bool {
	for _, file := range filesNamed(value) {
		value = strings.Replace(value, file, "", 1)
	}
	return strings.Trim(value, "`, ") == ""
}

func (r formReader) readCriteria(values []formValue) {
	for _, v := range values {
		isTableRow := v.line != v.label && strings.HasPrefix(v.text, "|")
		if v.text != "" && !isTableRow {
			r.add(criteriaPart, v, true)
			r.form.Criteria = append(r.form.Criteria, v.text)
		}
	}
}

func (r formReader) readDependencies(values []formValue) {
	whole := true
	var aboutSteps []formValue
	for _, v := range values {
		needs := r.needsIn(v.text)
		whole = whole && needs.others == nil && needs.asides == "" && v.text != ""
		if needs.none || needs.steps != nil {
			aboutSteps = append(aboutSteps, v)
		}
		r.form.Independent = r.form.Independent || needs.none && len(r.step.DependsOn) == 0
	}
	for _, v := range aboutSteps {
		r.add(dependsPart, v, whole)
	}
}

func (r formReader) readEstimate(values []formValue) {
	if len(values) == 0 || values[0].text == "" || r.form.Estimate != "" {
		return
	}
	v := values[0]
	v.text, _, _ = strings.Cut(v.text, " | ")
	r.form.Estimate = v.text
	r.add(estimatePart, v, len(values) == 1 && !strings.Contains(r.lines[v.line], "|"))
}

// readGates takes a field only if each of its entries is one command, and nothing more.
func (r formReader) readGates(f field, values []formValue) {
	commands, unchecked := r.commandsOf(f)
	if len(unchecked) > 0 || len(commands) != len(values) {
		return
	}
	for i, v := range values {
		written := strings.Trim(v.text, "`")
		if v.text == "" {
			code := r.lines[v.line+1 : max(v.line+1, v.end-1)]
			written = strings.Join(dedent(code, indentOf(r.lines[v.line])), "\n")
		}
		if written != strings.TrimPrefix(commands[i].Run, stopAtError) {
			return
		}
	}
	for i, v := range values {
		r.add(gatePart, v, true)
		r.form.Gates = append(r.form.Gates, commands[i].Run)
	}
}

// stopAtError starts the command that is made of a block of code.
const stopAtError = "set -e\n"

// readBoxes takes the boxes that are the step's criteria, unless they have more below them.
func (r formReader) readBoxes() {
	if r.form.Criteria != nil {
		return
	}
	for _, inner := range r.boxesIn(r.block) {
		_, words := r.afterMarker(inner.line)
		v := formValue{text: words, line: inner.line, end: inner.body, label: -1}
		if !r.form.taken[v.line] && slices.Contains(r.step.Criteria, inner.whole) && r.endOf(r.block, v) == v.end &&
			words != "" {
			r.add(criteriaPart, v, true)
			r.form.Criteria = append(r.form.Criteria, words)
		}
	}
}

// afterMarker splits a list item into its box, if it has one, and its words.
func (l *layout) afterMarker(line int) (*box, string) {
	return cutBox(after(l.lines[line], l.markerAt(line)), line)
}

func (l *layout) markerAt(line int) string { return listMarker().FindString(opening(l.lines[line])) }

func (l *layout) hasBox(line int) bool {
	found, _ := l.afterMarker(line)
	return found != nil
}

// bodyIndent returns how far the text of a step that is a list item is set in, and how far new text
// must be. They differ where it starts with code or a comment, which belong to it wherever they stand.
func (l *layout) bodyIndent(b *block) (present, needed int) {
	if b.shape != itemBlock {
		return 0, 0
	}
	marker := l.markerAt(b.line)
	needed = indentOf(marker) + len(strings.TrimLeft(marker, " \t"))
	i := slices.IndexFunc(l.lines[b.body:l.textEnd(b)], func(line string) bool { return line != "" })
	if i < 0 {
		return needed, needed
	}
	present = indentOf(l.lines[b.body+i])
	if l.hidden[b.body+i] {
		return present, max(present, needed)
	}
	return present, present
}

// part is one of a step's parts in markdown, or nothing if the step lacks it.
type part struct{ name, markdown string }

// words returns the parts of a flow that take one word, with nothing for those that it lacks.
func (f Flow) words() []part {
	parts := []part{{"Approval", ""}, {"Model", f.Model}, {"Agent", f.Agent}, {"Attempts", ""}}
	if f.Approval {
		parts[0].markdown = "required"
	}
	if f.Attempts != 0 {
		parts[3].markdown = strconv.Itoa(f.Attempts)
	}
	return parts
}

// maxValue is the length of the longest title.
const maxValue = 4000

// oneLine makes a typed value fit on a line, and cuts nothing off.
func oneLine(value string) string { return text.Line(value, maxBytes) }

// writeField writes a field with one value on its line, or several in a list.
func writeField(name string, values ...string) string {
	var lines []string
	for _, value := range values {
		if line := oneLine(value); line != "" {
			lines = append(lines, line)
		}
	}
	switch {
	case len(lines) == 0:
		return ""
	case len(lines) == 1 && name != criteriaPart:
		return "**" + name + ":** " + lines[0]
	}
	return "**" + name + ":**\n- " + strings.Join(lines, "\n- ")
}
