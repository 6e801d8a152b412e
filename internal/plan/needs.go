package plan

import (
	"slices"
	"strconv"
	"strings"
)

// needs is what one entry of a step's dependencies says.
type needs struct {
	steps []int
	// none says that the entry is a word such as "none".
	none bool
	// others are its members that are no steps, such as a library, and asides what it has in brackets.
	others []string
	asides string
}

func (l *layout) needsIn(entry string) needs {
	n := needs{asides: strings.Join(aside().FindAllString(entry, -1), "")}
	value := strings.TrimSpace(markup.Replace(aside().ReplaceAllString(entry, "")))
	if noDependency[titleKey(value)] {
		n.none = true
		return n
	}
	if titled := l.directory.byTitle[titleKey(value)]; len(titled) == 1 {
		n.steps = slices.Clone(titled)
		return n
	}
	var spans []span
	l.directory.eachListed(value, false, func(name string, found span) {
		if found.first == 0 {
			n.others = append(n.others, name)
			return
		}
		spans = append(spans, found)
		// Words after a number are the author's own, unless they are the step's title.
		ref, _ := parseReference(name)
		if found.first == found.last && ref.rest != "" &&
			!strings.Contains(titleKey(name), titleKey(l.Steps[found.first-1].Title)) {
			n.asides += " (" + ref.rest + ")"
		}
	})
	n.steps = positionsOf(spans)
	return n
}

// writeNeeds words an entry anew. It is empty if the entry has no member left.
func (l *layout) writeNeeds(n needs) string {
	var members []string
	for _, position := range n.steps {
		members = append(members, l.dependencyName(position, len(n.steps)+len(n.others) > 1))
	}
	members = append(members, n.others...)
	if len(members) == 0 {
		return ""
	}
	return strings.Join(members, ", ") + n.asides
}

// dependencyName returns words that name a step among dependencies: alone in an entry, or listed with others.
func (l *layout) dependencyName(position int, listed bool) string {
	name := l.shortName(position)
	// What a dependency has in brackets is not read.
	unbracketed := strings.NewReplacer(" (", " - ", ")", "").Replace(name)
	for _, candidate := range []string{name, unbracketed, "Step " + strconv.Itoa(position)} {
		if slices.Equal(l.needsIn(candidate).steps, []int{position}) && (!listed || !listJoint().MatchString(candidate)) {
			return candidate
		}
	}
	return l.Steps[position-1].ID
}

// conditionOn returns the position of the step that a condition's words name, or 0.
func (l *layout) conditionOn(value string) int {
	m := condition().FindStringSubmatch(value)
	if m == nil {
		return 0
	}
	return only(l.Find(strings.Trim(m[1], "`*_\"“” "))).first
}

func (l *layout) writeCondition(c Condition) string {
	switch {
	case c.Step == 0:
		return ""
	case c.Failed:
		return l.shortName(c.Step) + " failed"
	}
	return l.shortName(c.Step) + " succeeded"
}

// mender keeps a step's dependencies and condition pointing at the same steps, when those have got other
// titles or positions. It changes only the words that no longer fit.
type mender struct {
	*editor
	// earlier is the version in which the names were right, and origins has each step's index there, or -1.
	earlier *layout
	origins []int
	// spares, if it is set, says which lines of a step to leave as they are.
	spares func(step int, line string) bool
}

func (m mender) mend() error {
	p := newPatch(m.file)
	for i, origin := range m.origins {
		if origin < 0 || len(m.earlier.Steps[origin].Needs()) == 0 {
			continue
		}
		values := m.earlier.form(origin).values
		for _, v := range values[dependsPart] {
			m.reword(p, i, v, m.dependency(v.text))
		}
		for _, v := range values[whenPart] {
			m.reword(p, i, v, m.condition(v.text))
		}
	}
	if len(p.changed) == 0 {
		return nil
	}
	p.apply()
	return m.reread()
}

// reword finds an earlier value's lines in a step, and gives it other words.
func (m mender) reword(p *patch, step int, v formValue, words string) {
	source, length := m.earlier.source(v), v.end-v.line
	if words == v.text || m.spares != nil && m.spares(step, m.earlier.written[v.line]) {
		return
	}
	for line := m.steps[step].body; line+length <= m.steps[step].end; line++ {
		if !m.hidden[line] && m.source(formValue{line: line, end: line + length}) == source {
			respelt, _ := respell(source, v.text, words)
			p.rewrite(line, line+length, respelt)
		}
	}
}

// positionNow returns 0 for a step that is gone.
func (m mender) positionNow(earlier int) int {
	if earlier == 0 {
		return 0
	}
	return slices.Index(m.origins, earlier-1) + 1
}

func (m mender) dependency(entry string) string {
	meant := m.earlier.needsIn(entry)
	for i, position := range meant.steps {
		meant.steps[i] = m.positionNow(position)
	}
	slices.Sort(meant.steps)
	// A step that joins a range or a phase is needed with the rest of it.
	read := slices.DeleteFunc(m.needsIn(entry).steps, func(position int) bool { return m.origins[position-1] < 0 })
	if slices.Equal(read, meant.steps) || slices.Contains(meant.steps, 0) {
		return entry
	}
	return m.writeNeeds(meant)
}

func (m mender) condition(value string) string {
	meant := m.positionNow(m.earlier.conditionOn(value))
	if meant == 0 || meant == m.conditionOn(value) {
		return value
	}
	name := condition().FindStringSubmatch(value)[1]
	return m.shortName(meant) + value[len(name):]
}

// checkNeeds says so if a step, other than the one of an index, has lost a step that it needed.
func (m mender) checkNeeds(except int) error {
	for i, origin := range m.origins {
		if origin < 0 || i == except {
			continue
		}
		for _, needed := range m.earlier.Steps[origin].Needs() {
			if !slices.Contains(m.Steps[i].Needs(), m.positionNow(needed)) {
				return errNeeds(i + 1)
			}
		}
	}
	return nil
}

// repointed returns a form that was filled in the earlier version, with the positions that its steps have now.
func (m mender) repointed(f Form) Form {
	var positions []int
	for _, position := range f.DependsOn {
		positions = append(positions, m.positionNow(position))
	}
	slices.Sort(positions)
	f.DependsOn = slices.Compact(positions)
	if f.Flow.When.Step > 0 {
		f.Flow.When.Step = m.positionNow(f.Flow.When.Step)
	}
	return f
}
