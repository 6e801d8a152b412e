package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// Form is a step as an editor shows it, with no markdown of its own. Steps are named by position.
type Form struct {
	Title string `json:"title"`
	// Text is all of the step that is in no other part.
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

// The parts of a step, besides those of its flow that take one word.
const (
	textPart     = "Text"
	filesPart    = "Files"
	estimatePart = "Estimate"
	dependsPart  = "Depends on"
	whenPart     = "When"
	criteriaPart = "Acceptance criteria"
	gatePart     = "Gate"
)

// filledForm is a step's form, with what is needed to write one of its parts anew.
type filledForm struct {
	Form
	// owners has the part that each line of the step's body belongs to, and nothing for a blank one.
	owners map[int]string
	// entries are the items of a part as they were written, and ticked the criteria with a tick.
	entries map[string][]string
	ticked  map[string]bool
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

func (l *layout) form(i int) filledForm {
	b, step := l.steps[i], l.Steps[i]
	f := filledForm{
		Form:   Form{Title: step.Title, DependsOn: step.DependsOn, Flow: step.Flow},
		owners: map[int]string{}, entries: map[string][]string{}, ticked: map[string]bool{},
	}
	f.Flow.Declared, f.Independent = false, step.Flow.Declared && len(step.DependsOn) == 0
	end := l.textEnd(b)
	own := func(part string, from, to int) {
		for line := from; line < min(to, end); line++ {
			f.owners[line] = cmp.Or(f.owners[line], part)
		}
	}
	for line := b.body; line < end; line++ {
		f.owners[line] = l.flowPartAt(line, f.Flow)
	}
	first, _ := slices.BinarySearchFunc(l.fields, b.body, func(f field, line int) int { return f.line - line })
	for _, field := range l.fields[first:] {
		if field.line >= end {
			break
		}
		field.entries = slices.DeleteFunc(slices.Clone(field.entries), func(e entry) bool { return e.line >= end || f.owners[e.line] != "" })
		own(l.readField(field, &f), field.line, field.end)
	}
	boxesAreCriteria := l.boxesAreCriteria && f.Criteria == nil
	for _, inner := range l.boxesIn(b) {
		if boxesAreCriteria && f.owners[inner.line] == "" && slices.Contains(step.Criteria, inner.whole) && l.textEnd(inner) == inner.body {
			f.Criteria = append(f.Criteria, inner.whole)
			own(criteriaPart, inner.line, inner.body)
		}
		_, written := cutBox(after(l.lines[inner.line], listMarker().FindString(opening(l.lines[inner.line]))), inner.line)
		f.ticked[inner.whole], f.ticked[written] = inner.box.ticked, inner.box.ticked
	}
	own(textPart, b.body, end)

	var prose []string
	for line := b.body; line < end; line++ {
		blank := l.lines[line] == "" && !l.hidden[line]
		if blank {
			delete(f.owners, line)
		}
		if f.owners[line] == textPart || blank && len(prose) > 0 && prose[len(prose)-1] != "" {
			prose = append(prose, l.written[line])
		}
	}
	indent, _ := l.bodyIndent(b)
	f.Text = joinTrimmed(dedent(prose, indent))
	return f
}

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

// flowPartAt returns the part of a step's flow that a line sets. The same labels in prose set none.
func (l *layout) flowPartAt(line int, flow Flow) string {
	m := flowField().FindStringSubmatch(narrow(l.lines[line]))
	if m == nil || l.hidden[line] {
		return ""
	}
	name, value := capitalised(strings.ToLower(m[1])), strings.Trim(m[2], "`*_\" ")
	isSet := func(p part) bool {
		return p.name == name && p.markdown != "" && (name == "Approval" || strings.EqualFold(p.markdown, value))
	}
	if name == whenPart && flow.When.Step > 0 && condition().MatchString(value) || slices.ContainsFunc(flow.words(), isSet) {
		return name
	}
	return ""
}

// readField returns the part that a field belongs to. One that a form could not give back whole is text.
func (l *layout) readField(field field, f *filledForm) (part string) {
	hasCode := slices.ContainsFunc(field.entries, func(e entry) bool { return e.code })
	switch {
	case field.name == gateField:
		commands, unchecked := l.commandsOf(field)
		if len(unchecked) > 0 || len(commands) == 0 {
			return textPart
		}
		for _, command := range commands {
			f.Gates = append(f.Gates, command.Run)
		}
		return gatePart
	case hasCode, field.end > field.line+1 && len(field.entries) == 0:
		return textPart
	case field.name == estimateField && len(field.entries) == 1 && f.Estimate == "" && !strings.Contains(l.lines[field.line], "|"):
		f.Estimate = field.entries[0].text
		return estimatePart
	}
	part = cmp.Or(map[fieldName]string{filesField: filesPart, criteriaField: criteriaPart, dependsField: dependsPart}[field.name], textPart)
	for _, e := range field.entries {
		f.entries[part] = append(f.entries[part], e.text)
		switch part {
		case filesPart:
			f.Files = append(f.Files, filesIn(e.text)...)
		case criteriaPart:
			f.Criteria = append(f.Criteria, e.text)
		}
	}
	return part
}

// bodyIndent returns how far the text of a step that is a list item is set in, and how far new text
// must be. They differ where it starts with code or a comment, which belong to it wherever they stand.
func (l *layout) bodyIndent(b *block) (present, needed int) {
	if b.shape != itemBlock {
		return 0, 0
	}
	marker := listMarker().FindString(opening(l.lines[b.line]))
	needed = indentOf(marker) + len(strings.TrimLeft(marker, " \t"))
	i := slices.IndexFunc(l.lines[b.body:l.textEnd(b)], func(line string) bool { return line != "" })
	if i < 0 {
		return needed, needed
	}
	if present = indentOf(l.lines[b.body+i]); l.hidden[b.body+i] {
		return present, max(present, needed)
	}
	return present, present
}

// part is one of a step's parts in markdown, or nothing if the step lacks it.
type part struct{ name, markdown string }

// changedParts writes the parts of a step that a form changes, in the order that a new step has them.
func (l *layout) changedParts(b *block, old filledForm, form Form) (parts []part) {
	add := func(changed bool, name string, write func() string) {
		if changed {
			parts = append(parts, part{name, write()})
		}
	}
	prose := joinTrimmed(strings.Split(text.Decode([]byte(form.Text)), "\n"))
	add(prose != old.Text, textPart, func() string { return headingsBelow(b.level, prose) })
	add(!slices.Equal(form.Files, old.Files), filesPart, func() string { return old.files(form.Files) })
	add(form.Estimate != old.Estimate, estimatePart, func() string { return writeField(estimatePart, form.Estimate) })
	add(!slices.Equal(form.DependsOn, old.DependsOn) || form.Independent != old.Independent, dependsPart, func() string { return l.dependencies(old, form) })
	add(form.Flow.When != old.Flow.When, whenPart, func() string {
		if form.Flow.When.Step == 0 {
			return ""
		}
		return writeField(whenPart, l.shortName(form.Flow.When.Step)+map[bool]string{false: " succeeded", true: " failed"}[form.Flow.When.Failed])
	})
	for i, word := range form.Flow.words() {
		add(word != old.Flow.words()[i], word.name, func() string { return writeField(word.name, word.markdown) })
	}
	add(!slices.Equal(form.Criteria, old.Criteria), criteriaPart, func() string { return old.criteria(form.Criteria, len(l.boxesIn(b)) > 0 || l.boxesAreCriteria) })
	add(!slices.Equal(form.Gates, old.Gates), gatePart, func() string { return writeGates(form.Gates) })
	return parts
}

const maxValue = 4000

// writeField writes a field with one value on its line, or several in a list.
func writeField(name string, values ...string) string {
	var lines []string
	for _, value := range values {
		if value = text.Line(value, maxValue); value != "" {
			lines = append(lines, value)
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

// files keeps what the author wrote about each file that stays.
func (f filledForm) files(files []string) string {
	var values []string
	left := slices.Clone(files)
	for _, written := range f.entries[filesPart] {
		if named := filesIn(written); !slices.ContainsFunc(named, func(file string) bool { return !slices.Contains(files, file) }) {
			values, left = append(values, written), slices.DeleteFunc(left, func(file string) bool { return slices.Contains(named, file) })
		}
	}
	for _, file := range left {
		if file = strings.TrimSpace(file); file != "" {
			values = append(values, "`"+file+"`")
		}
	}
	return writeField(filesPart, values...)
}

func (f filledForm) criteria(criteria []string, boxed bool) string {
	var values []string
	for _, criterion := range criteria {
		if boxed && strings.TrimSpace(criterion) != "" {
			criterion = map[bool]string{false: "[ ] ", true: "[x] "}[f.ticked[criterion]] + criterion
		}
		values = append(values, criterion)
	}
	return writeField(criteriaPart, values...)
}

// dependencies keeps what the author wrote that is not a step, such as a library.
func (l *layout) dependencies(old filledForm, form Form) string {
	var values []string
	if form.Independent && len(form.DependsOn) == 0 {
		values = []string{"none"}
	}
	for _, position := range form.DependsOn {
		values = append(values, l.shortName(position))
	}
	return writeField(dependsPart, append(values, l.otherNeeds(old.entries[dependsPart])...)...)
}

// otherNeeds returns the members of some dependencies that are not about steps.
func (l *layout) otherNeeds(entries []string) (others []string) {
	for _, written := range entries {
		if noDependency[titleKey(written)] || len(l.directory.byTitle[titleKey(written)]) > 0 {
			continue
		}
		var rest []string
		namesStep := false
		l.directory.eachListed(markup.Replace(aside().ReplaceAllString(written, "")), false, func(name string, found span) {
			if ref, isReference := parseReference(name); found.first > 0 || isReference && l.directory.namesStep(ref.word) {
				namesStep = true
			} else {
				rest = append(rest, name)
			}
		})
		if !namesStep {
			rest = []string{written}
		}
		others = append(others, rest...)
	}
	return others
}

func writeGates(commands []string) string {
	var fields []string
	for _, command := range commands {
		switch command = strings.TrimSpace(text.Clean(command)); {
		case strings.ContainsAny(command, "`\n"):
			fields = append(fields, "**Gate:**\n"+text.Fenced(strings.TrimPrefix(command, "set -e\n")))
		case command != "":
			fields = append(fields, "**Gate:** `"+command+"`")
		}
	}
	return paragraphs(fields...)
}
