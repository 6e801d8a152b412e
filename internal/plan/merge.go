package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// Keep says which side of a conflict to keep.
type Keep string

// The choices.
const (
	KeepMine   Keep = "mine"
	KeepTheirs Keep = "theirs"
	KeepBoth   Keep = "both"
)

// Conflict is a place that two versions of a plan have changed in ways that cannot both stand.
type Conflict struct {
	// ID stays the same for as long as the place does, in all three versions.
	ID string
	// Where names the place. Mine or Theirs is empty if that side has removed it.
	Where, Mine, Theirs string
	// Choice is empty until one has been made.
	Choice Keep
}

// Merge makes in theirs the changes that mine has made to base. A step is merged with itself wherever
// either side has moved it. The result counts only if each of the conflicts has a choice, by its id.
//
// It merges first the outline, in which a step is one line, and then each step's text. `git merge-file` would take a
// move for a deletion and changes on neighbouring lines for a conflict, and a running plan's ticks make both common.
func Merge(base, mine, theirs []byte, name string, choices map[string]Keep) ([]byte, []Conflict) {
	m := &merger{base: newSide(base, name), mine: newSide(mine, name), theirs: newSide(theirs, name), choices: choices}
	m.identifySteps()
	outline := versions{
		m.base.outline(nil), m.mine.outline(m.keptAgainst(m.mine, m.theirs)),
		m.theirs.outline(m.keptAgainst(m.theirs, m.mine)),
	}
	merged := m.expand(mergeLines(outline, m.settleOutline))

	e := &editor{file: splitFile(theirs), name: name}
	if !strings.HasSuffix(e.file.text(), "\n") {
		merged = strings.TrimSuffix(merged, "\n")
	}
	e.file.become(merged)
	if e.reread() == nil {
		m.mendNames(e, m.mine, m.theirs)
		m.mendNames(e, m.theirs, m.mine)
	}
	return e.file.bytes(), m.conflicts
}

// become gives a file another text, and keeps the bytes of the lines that both have.
func (f *rawFile) become(source string) {
	old, lines := strings.Split(f.text(), "\n"), strings.Split(source, "\n")
	result := make([][]byte, len(lines))
	for i, place := range align(old, lines) {
		switch {
		case i == len(lines)-1:
			result[i] = f.encode(lines[i])
		case place >= 0:
			result[i] = f.reworded(place, lines[i])
		default:
			result[i] = f.fresh(lines[i])[0]
		}
	}
	f.lines = result
}

// side is one version of a plan. One that cannot be read has no steps.
type side struct {
	*layout
	// keys identify its steps across the versions.
	keys []string
}

func newSide(file []byte, name string) *side {
	source := text.Decode(file)
	l, err := layoutOf(source, name)
	if err != nil {
		l = &layout{Plan: &Plan{}, document: &document{written: strings.Split(source, "\n")}}
	}
	return &side{layout: l, keys: make([]string, len(l.steps))}
}

// A stand-in is a line that takes the place of a step in an outline. No plan has its first character.
const (
	standInMark = "\x00"
	// keptMark ends the stand-in of a step that must not go unnoticed, although the other side has deleted it.
	keptMark = "!"
)

// outline returns the text with a stand-in for each step.
func (s *side) outline(kept []string) string {
	var lines []string
	at := 0
	for i, b := range s.steps {
		standIn := standInMark + s.keys[i]
		if slices.Contains(kept, s.keys[i]) {
			standIn += keptMark
		}
		lines = append(append(lines, s.written[at:b.line]...), standIn)
		at = s.textEnd(b)
	}
	return strings.TrimSuffix(strings.Join(append(lines, s.written[at:]...), "\n"), "\n") + "\n"
}

// stepText returns nothing for a step that the side lacks.
func (s *side) stepText(key string) string {
	i := slices.Index(s.keys, key)
	if i < 0 {
		return ""
	}
	return strings.Join(s.written[s.steps[i].line:s.textEnd(s.steps[i])], "\n") + "\n"
}

func keyIn(line string) (key string, isStandIn bool) {
	return strings.CutPrefix(strings.TrimRight(line, keptMark+"\n"), standInMark)
}

// spelledOut returns a part of the side's outline with its steps written out.
func (s *side) spelledOut(outline string) (source string) {
	for line := range strings.Lines(outline) {
		if key, isStandIn := keyIn(line); isStandIn {
			line = s.stepText(key)
		}
		source += line
	}
	return source
}

// neededBy returns the keys of the steps that need the one with a key.
func (s *side) neededBy(key string) (keys []string) {
	position := slices.Index(s.keys, key) + 1
	for i, step := range s.Steps {
		if slices.Contains(step.Needs(), position) {
			keys = append(keys, s.keys[i])
		}
	}
	return keys
}

// settings returns the parts of a step that can have only one value.
func (s *side) settings(key string) []part {
	step := Step{}
	if i := slices.Index(s.keys, key); i >= 0 {
		step = s.Steps[i]
	}
	when := ""
	if c := step.Flow.When; c.Step > 0 {
		when = fmt.Sprint(s.keys[c.Step-1], c.Failed)
	}
	return append(step.Flow.words(), part{estimatePart, step.Estimate}, part{whenPart, when})
}

// pairSteps returns, for each step of a later version, its index in an earlier one, or -1.
func pairSteps(earlier, later []Step) []int {
	origins := slices.Repeat([]int{-1}, len(later))
	paired := map[int]bool{}
	for _, mark := range []func(Step) string{
		func(s Step) string { return s.ID },
		func(s Step) string { return s.Title },
		func(s Step) string { return WithoutTicks(s.Body) },
	} {
		free := map[string][]int{}
		for i, step := range earlier {
			if !paired[i] && mark(step) != "" {
				free[mark(step)] = append(free[mark(step)], i)
			}
		}
		for i, step := range later {
			if candidates := free[mark(step)]; origins[i] < 0 && len(candidates) > 0 {
				origins[i], free[mark(step)] = candidates[0], candidates[1:]
				paired[origins[i]] = true
			}
		}
	}
	// What is left is the same step if it has the same place and number.
	for i := range later {
		place := 0
		if i > 0 {
			place = origins[i-1] + 1
		}
		if origins[i] < 0 && place < len(earlier) && !paired[place] && earlier[place].label.name == later[i].label.name {
			origins[i], paired[place] = place, true
		}
	}
	return origins
}

type merger struct {
	base, mine, theirs *side
	choices            map[string]Keep
	conflicts          []Conflict
}

// identifySteps gives a step the same key in each version. One that both sides have added is known by its id.
func (m *merger) identifySteps() {
	for i := range m.base.keys {
		m.base.keys[i] = fmt.Sprint(i)
	}
	for _, s := range []*side{m.mine, m.theirs} {
		for i, origin := range pairSteps(m.base.Steps, s.Steps) {
			s.keys[i] = "new " + s.Steps[i].ID
			if origin >= 0 {
				s.keys[i] = m.base.keys[origin]
			}
		}
	}
}

// keptAgainst returns the steps that the other side has deleted, and this one has changed or come to need.
func (m *merger) keptAgainst(s, other *side) (keys []string) {
	for _, key := range without(m.base.keys, other.keys) {
		if !slices.Contains(s.keys, key) {
			continue
		}
		if s.stepText(key) != m.base.stepText(key) || without(s.neededBy(key), m.base.neededBy(key)) != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// settle records a conflict as it is shown, and returns the side of v that was chosen.
func (m *merger) settle(where string, shown, v versions) string {
	digest := sha256.Sum256([]byte(where + "\x00" + shown.base + "\x00" + shown.mine + "\x00" + shown.theirs))
	c := Conflict{ID: fmt.Sprintf("%x", digest[:8]), Where: where, Mine: shown.mine, Theirs: shown.theirs}
	result, chosen := map[Keep]string{KeepMine: v.mine, KeepTheirs: v.theirs, KeepBoth: v.theirs + v.mine}[m.choices[c.ID]]
	if chosen {
		c.Choice = m.choices[c.ID]
	}
	if !slices.Contains(m.conflicts, c) {
		m.conflicts = append(m.conflicts, c)
	}
	return result
}

func (m *merger) settleOutline(v versions) string {
	where := "The plan's own text, or the order of its steps"
	if strings.Contains(v.mine+v.theirs, keptMark+"\n") && strings.Contains(v.base, standInMark) {
		where = "A step that one side has deleted, and the other has changed or now needs"
	}
	return m.settle(where, versions{
		m.base.spelledOut(v.base), m.mine.spelledOut(v.mine), m.theirs.spelledOut(v.theirs),
	}, v)
}

// expand writes out the steps of the merged outline. Each that both sides have is there exactly once,
// whatever became of two moves of it.
func (m *merger) expand(outline string) string {
	var merged strings.Builder
	var written []string
	for line := range strings.Lines(m.withEveryStep(outline)) {
		key, isStandIn := keyIn(line)
		if !isStandIn {
			merged.WriteString(line)
		} else if !slices.Contains(written, key) {
			merged.WriteString(m.mergeStep(key))
			written = append(written, key)
		}
	}
	return merged.String()
}

// withEveryStep puts back a step that both sides have, after the one that it follows in mine.
func (m *merger) withEveryStep(outline string) string {
	at := max(0, strings.Index(outline, standInMark))
	for _, key := range m.mine.keys {
		standIn := standInMark + key + "\n"
		if i := strings.Index(outline, standIn); i >= 0 {
			at = i + len(standIn)
		} else if slices.Contains(m.theirs.keys, key) {
			outline = outline[:at] + "\n" + standIn + outline[at:]
			at += 1 + len(standIn)
		}
	}
	return outline
}

func (m *merger) mergeStep(key string) string {
	v := versions{m.base.stepText(key), m.mine.stepText(key), m.theirs.stepText(key)}
	switch {
	case v.mine == "" || v.mine == v.base && v.theirs != "":
		return v.theirs
	case v.theirs == "" || v.theirs == v.base || v.base == "":
		return v.mine
	}
	where := fmt.Sprintf("The step %q", m.mine.Steps[slices.Index(m.mine.keys, key)].Title)
	mine, theirs := m.mine.settings(key), m.theirs.settings(key)
	for i, was := range m.base.settings(key) {
		if mine[i] != was && theirs[i] != was && mine[i] != theirs[i] && was.markdown == "" {
			return m.settle(where, v, v) // Two new lines would set it, and only one would count.
		}
	}
	return mergeLines(v, func(contested versions) string { return m.settle(where, contested, contested) })
}

// mendNames keeps the dependencies and conditions that one side wrote on the steps that it meant, where
// the other has retitled or moved those.
func (m *merger) mendNames(e *editor, writer, other *side) {
	inOther := pairSteps(other.Steps, e.Steps)
	spares := func(step int, line string) bool {
		return inOther[step] >= 0 && slices.Contains(strings.Split(other.stepText(other.keys[inOther[step]]), "\n"), line)
	}
	// The caller reads the result, and finds out if that cannot be done.
	_ = mender{editor: e, earlier: writer.layout, origins: pairSteps(writer.Steps, e.Steps), spares: spares}.mend()
}
