package plan

import (
	"fmt"
	"slices"
	"strconv"
)

// headingsAt reads every heading of one level as a step, bar those with a context title or under one.
func (d *document) headingsAt(level int) reading {
	isContext := func(h *block) bool {
		return h.topic == contextTopic || h.kind == noLabel && headingField(h) == commandsField
	}
	return reading{
		how: fmt.Sprintf(`each "%s" heading`, hashes(level)), boxesAreCriteria: true,
		steps: filter(d.headings, func(h *block) bool {
			return h.level == level && h != d.title && !isContext(h) && (level <= 2 || h.kind == unitLabel || !d.under(h, isContext))
		}),
	}
}

// labelledHeadings reads the outermost headings that are numbered with a word of one kind.
func (d *document) labelledHeadings(kind labelKind) reading {
	labelled := func(h *block) bool {
		return h != d.title && (h.kind == kind || kind == unitLabel && h.kind == codeLabel && h.word == "t")
	}
	all := filter(d.headings, func(h *block) bool { return labelled(h) && !d.under(h, labelled) })
	all = d.withoutEchoes(all)
	if len(all) == 0 {
		return reading{}
	}
	// At another level, only what continues the numbering is a step.
	first, taken := all[0], map[string]bool{}
	for _, h := range all {
		taken[h.key()] = taken[h.key()] || h.level == first.level
	}
	steps := filter(all, func(h *block) bool { return h.level == first.level || h.word == first.word && !taken[h.key()] })
	return reading{how: "each heading such as " + example(steps), steps: d.withUnnumbered(steps), boxesAreCriteria: first.level == 2}
}

// withoutEchoes drops what only refers to a step: "Phase 1 verification" beside "Phase 1: Set up",
// and numbering in an aside that repeats the plan's own or is unlike it.
func (d *document) withoutEchoes(all []*block) []*block {
	separated, inBody, bodyWords := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, b := range all {
		separated[b.key()] = separated[b.key()] || b.separated
		if !d.under(b, isAside) {
			inBody[b.key()], bodyWords[b.word] = true, true
		}
	}
	return filter(all, func(b *block) bool {
		if b.shape == headingBlock && !b.separated && separated[b.key()] {
			return false
		}
		return !d.under(b, isAside) || len(inBody) == 0 || bodyWords[b.word] && !inBody[b.key()]
	})
}

// withUnnumbered adds the "##" headings that stand among numbered ones: those between two steps,
// those that read as instructions or go on counting, and once the plan is seen to mix the two
// kinds, those after the last step that are not asides.
func (d *document) withUnnumbered(steps []*block) []*block {
	first, last := steps[0], steps[len(steps)-1]
	if first.level != 2 {
		return steps
	}
	mixed := false
	lastNumber, _ := strconv.Atoi(last.number)
	// Before "Step 2", a single heading that could be a step is the first.
	opens := func(h *block) bool {
		return h.level == 2 && h.line < first.line && h.kind == noLabel && h.topic == otherTopic
	}
	countedIn := first.kind == unitLabel && first.number == strconv.Itoa(count(d.headings, opens)+1)
	extra := filter(d.headings, func(h *block) bool {
		if h.level != 2 || h.kind != noLabel && h.kind != bareLabel || holderOf(h.line, steps) != nil || holderOf(h.end-1, steps) != nil ||
			h.topic == contextTopic || d.under(h, isAside) {
			return false
		}
		var isStep bool
		switch {
		case h.topic == actionTopic, countedIn && opens(h):
			isStep = true
		case h.line > last.line:
			isStep = h.topic == otherTopic && (mixed || h.number == strconv.Itoa(lastNumber+1))
		case h.line > first.line:
			isStep = h.section == first.section && looksLikeWork(h)
		}
		mixed = mixed || isStep
		return isStep
	})
	return slices.SortedFunc(slices.Values(append(extra, steps...)), byLine)
}

// looksLikeWork spares "Testing" or "Error log", which between two steps are more likely steps than
// "Checkpoint" or "Design decisions" are.
func looksLikeWork(h *block) bool {
	return h.topic != asideTopic || !slices.ContainsFunc(topicOf(h.title), func(word string) bool { return interludes[word] })
}

var interludes = vocabularyOf("checkpoint, notes, note, summary, decisions, considerations, reference, overview, criteria, commands")

// numberedHeadings reads headings that have a number and no word. Chapters and lists of options
// have those too, so it prefers the ones in a section that says it holds the work.
func (d *document) numberedHeadings() reading {
	numbered := func(h *block) bool { return h != d.title && (h.kind == bareLabel || h.kind == codeLabel) }
	isWork := func(h *block) bool { return h.topic == workTopic }
	candidates := filter(d.headings, func(h *block) bool { return numbered(h) && d.under(h, isWork) && !d.under(h, isAside) })
	if len(candidates) == 0 {
		candidates = filter(d.headings, func(h *block) bool {
			return numbered(h) && !d.under(h, func(above *block) bool { return isAside(above) || above.topic == actionTopic })
		})
	}
	if len(candidates) == 0 {
		return reading{}
	}
	level := slices.MinFunc(candidates, func(a, b *block) int { return a.level - b.level }).level
	all := filter(candidates, func(h *block) bool { return h.level == level })
	if most(all, func(h *block) bool { return isAside(h) || isWork(h) }) && slices.ContainsFunc(all, isWork) {
		return d.contentsOf(filter(all, isWork))
	}
	steps := filter(all, func(h *block) bool { return h.topic != contextTopic })
	if len(steps) == 0 {
		return reading{}
	}
	return reading{how: "each numbered heading such as " + example(steps), steps: d.withUnnumbered(steps), boxesAreCriteria: true}
}

// unmarkedSteps reads a plan in which no heading is numbered.
func (d *document) unmarkedSteps() reading {
	headings := d.headingsAt(2)
	// Where all the other sections only describe the work, the steps are inside the one that holds it.
	if rest := filter(headings.steps, func(h *block) bool { return !isAside(h) }); len(rest) == 1 && rest[0].topic == workTopic {
		return d.contentsOf(rest)
	}
	return headings
}

// contentsOf reads the sub-headings of some sections as steps, or else their numbered lines or
// items, or else the sections themselves.
func (d *document) contentsOf(sections []*block) reading {
	where := fmt.Sprintf(` under "%s"`, sections[0].whole)
	directly := func(b *block) bool { return b.section != nil && holderOf(b.line, sections) == b.section }
	if steps := filter(d.headings, func(h *block) bool { return directly(h) && h.topic != contextTopic }); len(steps) > 1 {
		return reading{how: "each heading" + where, steps: steps, boxesAreCriteria: true}
	}
	if lines := d.labelledLines(); count(lines.steps, directly) > 1 {
		return reading{how: lines.how + where, steps: filter(lines.steps, directly)}
	}
	if steps := filter(d.numbered, directly); len(steps) > 1 {
		return reading{how: "each numbered item" + where, steps: steps}
	}
	return reading{how: fmt.Sprintf(`the section "%s"`, sections[0].whole), steps: sections}
}
