package plan

import (
	"slices"
	"strings"
)

// infer returns the likeliest reading, and after it those that are as plausible. It goes from the
// surest sign of a step to the weakest.
func (d *document) infer() []reading {
	if elements := d.taskElements(); elements.found() {
		return []reading{elements}
	}
	phases, ids := d.labelledHeadings(groupLabel), d.numberedBoxes()
	marked := d.labelledHeadings(unitLabel)
	if d.merelyMentioned(marked, ids) {
		marked = ids
	}
	switch {
	case marked.found() && d.leavesPhaseOut(marked, phases):
		return []reading{marked, phases}
	case marked.found():
		return append([]reading{marked}, d.leftOutBy(marked)...)
	case !d.merelyMentioned(phases, d.workBoxes()):
		return slices.Concat(d.phasesOrBoxes(phases), d.restarts(phases), d.leftOutBy(phases))
	}
	return d.inferUnmarked()
}

// leftOutBy returns the readings that have work which some headings leave out: a "##" after the last of them
// whose title says nothing of its part, or other numbered headings that have far more of the plan's text.
func (d *document) leftOutBy(r reading) (others []reading) {
	first, last := r.steps[0], r.steps[len(r.steps)-1]
	if first.shape != headingBlock {
		return nil
	}
	sections := d.headingsAt(2)
	follows := func(h *block) bool { return h.line > last.line && h.kind == noLabel && h.topic == otherTopic }
	// In a plan that has other chapters, such a heading is taken for one more.
	following := count(sections.steps, follows)
	if first.level == 2 && following > 0 && following+len(r.steps) == len(sections.steps) {
		others = append(others, sections)
	}
	limit := 5 * linesIn(r.steps)
	for _, other := range d.numberedHeadings() {
		if linesIn(other.steps) > limit && d.placeOf(other.steps[0]) != inAside && len(within(r.steps, other.steps)) == 0 {
			others = append(others, other)
		}
	}
	return others
}

// merelyMentioned reports whether there are no such headings, or only in asides while the work is listed elsewhere.
func (d *document) merelyMentioned(headings, boxes reading) bool {
	inBody := count(headings.steps, func(h *block) bool { return !d.under(h, isAside) })
	return !headings.found() || inBody == 0 && len(within(boxes.steps, headings.steps)) < len(boxes.steps)/2
}

// leavesPhaseOut reports whether the steps are in some of the plan's phases, so that the others would not be done.
func (d *document) leavesPhaseOut(r, phases reading) bool {
	used := len(holders(r.steps, phases.steps))
	return used > 0 && used < len(phases.steps) && len(d.restarts(phases)) == 0
}

// phasesOrBoxes tells phases that group a checklist from phases that are steps, with boxes to meet.
func (d *document) phasesOrBoxes(phases reading) []reading {
	boxes := d.boxesUnder(phases)
	boxed := holders(boxes.steps, phases.steps)
	everywhere := len(boxed) == len(phases.steps)
	switch {
	case !boxes.found():
		return []reading{phases}
	case everywhere && (count(boxed, d.explained) == 0 || most(boxes.steps, isUnit)):
		return []reading{boxes}
	case most(boxed, d.explained) && most(boxed, d.labelsItsBoxes):
		return []reading{phases}
	case most(boxed, d.explained) || 2*len(boxed) <= len(phases.steps):
		return []reading{phases, boxes}
	}
	return []reading{boxes, phases}
}

// explained reports whether a heading that has boxes has other text before them.
func (d *document) explained(h *block) bool {
	before := d.lines[h.body:d.boxesIn(h)[0].line]
	return slices.ContainsFunc(before, func(line string) bool { return line != "" && opening(line)[0] != '#' })
}

// labelsItsBoxes reports whether a heading's boxes follow its other text under a label of their own, in any
// language. That makes them its criteria, unless the label calls them tasks.
func (d *document) labelsItsBoxes(h *block) bool {
	before := slices.Clone(d.lines[h.body:d.boxesIn(h)[0].line])
	before = slices.DeleteFunc(before, func(line string) bool { return line == "" })
	if len(before) < 2 {
		return false
	}
	label := opening(before[len(before)-1])
	isLabel := strings.HasSuffix(strings.TrimRight(label, "*_"), ":") || strings.HasSuffix(label, "**") || label[0] == '#'
	return isLabel && !workWords.hasAny(wordsOf(label)) && !unitWords.hasAny(wordsOf(label))
}

// inferUnmarked decides whether the outermost headings are the steps, or chapters of which one holds the steps.
func (d *document) inferUnmarked() []reading {
	outer := d.outermost()
	if most(outer.steps, isAction) {
		return []reading{outer}
	}
	inner := d.workInside(outer)
	if len(inner) == 0 {
		return d.outerOrChapters(outer)
	}
	chosen := inner[0]
	ofBoxes := chosen.steps[0].box != nil
	if ofBoxes && most(outer.steps, soundsLikeAction) {
		return []reading{outer}
	}
	rivals := slices.DeleteFunc(inner[1:], func(r reading) bool {
		// What lies inside the steps is their detail, and what is in an aside is context.
		return holderOf(r.steps[0].line, chosen.steps) != r.steps[0] && most(r.steps, func(b *block) bool {
			return holderOf(b.line, chosen.steps) != nil || d.under(b, isAside)
		})
	})
	if !d.restIsContext(outer, chosen) || ofBoxes && mayBeCriteria(chosen, outer) {
		rivals = append(rivals, outer)
	}
	return append([]reading{chosen}, rivals...)
}

// mayBeCriteria reports whether nothing shows some boxes to be a checklist, and not the criteria of their headings.
// A checklist has boxes that are instructions, or a heading such as "High priority".
func mayBeCriteria(boxes, outer reading) bool {
	boxed := holders(boxes.steps, outer.steps)
	if len(boxed) < 2 || count(boxed, holdsWork) > 0 {
		return false
	}
	isTask := func(b *block) bool { return b.kind != noLabel || isInstruction(b.title) }
	return count(boxed, soundsLikeAction) > 0 || !most(boxes.steps, isTask)
}

// outermost reads the headings that divide the whole plan.
func (d *document) outermost() reading {
	for _, r := range d.numberedHeadings() {
		if r.steps[0].level <= 2 {
			return r
		}
	}
	sections := d.headingsAt(2)
	if lower := d.headingsAt(3); len(lower.steps) > 1 &&
		count(d.headings, func(h *block) bool { return h.level == 2 }) == 0 {
		return lower
	}
	return sections
}

// workInside returns the series within the outer headings that look like the plan's work, the likeliest first.
func (d *document) workInside(outer reading) (series []reading) {
	numbered, isOuter := isNumbered(outer), map[*block]bool{}
	for _, h := range outer.steps {
		isOuter[h] = true
	}
	for _, r := range d.numberedHeadings() {
		first := r.steps[0]
		// What recurs under several headings, or takes its numbers from one, is a part of them.
		isPart := len(holders(r.steps, outer.steps)) > 1 && len(d.restarts(r)) > 0 || numbered && first.kind == bareLabel
		if place := d.placeOf(first); !isOuter[first] && (place == inWork || place == elsewhere && !isPart) {
			series = append(append(series, r), d.restarts(r)...)
		}
	}
	boxes := d.workBoxes()
	boxed := holders(boxes.steps, outer.steps)
	areCriteria := len(outer.steps) > 1 && count(boxed, holdsWork) == 0 && most(boxed, d.explained)
	if boxes.found() && !areCriteria {
		series = append(series, boxes)
	}
	for _, r := range d.lists() {
		first := r.steps[0]
		inWorkChapter := first.section != nil && first.section != d.title && isTheWork(first.section)
		if (inWorkChapter || !outer.found()) && (first.shape != headingBlock || seriesOf(first) == "") {
			series = append(series, r)
		}
	}
	return series
}

// restIsContext reports whether the outer headings that hold none of some steps clearly only describe the work.
func (d *document) restIsContext(outer, inner reading) bool {
	used := holders(inner.steps, outer.steps)
	rest := filter(outer.steps, func(h *block) bool { return holderOf(h.line, used) == nil })
	switch {
	case isNumbered(outer) && count(used, holdsWork) == 0, count(rest, isAction) > 0:
		return false
	case inner.steps[0].box != nil && (len(used) > len(rest) || len(used) > 1 && len(used) == len(rest)):
		return true // The headings group a checklist.
	case inner.steps[0].box != nil && len(used) == 0 && len(inner.steps) > 2*len(rest):
		return true // They follow one.
	}
	return count(rest, isAside) == len(rest) || count(used, isTheWork) > 0 && count(d.headings, isAside) > 0
}

// outerOrChapters reads the outer headings as steps, and doubts that if they look like the chapters of a design.
func (d *document) outerOrChapters(outer reading) []reading {
	if !outer.found() {
		return []reading{d.anyBoxes()}
	}
	boxes := d.workBoxes()
	inner := append(d.numberedHeadings(), d.lists()...)
	inner = slices.DeleteFunc(inner, func(r reading) bool { return len(within(r.steps, outer.steps)) < 2 })
	// Steps are alike, and chapters are not: one has a checklist, and another has sections of its own.
	uneven := len(boxes.steps) > 2 && 2*len(holders(boxes.steps, outer.steps)) < len(outer.steps)
	hasAsides := count(d.headings, func(h *block) bool { return isAside(h) && !isCheck(h) }) > 0
	numbered, titled := isNumbered(outer), map[string]int{}
	for _, h := range d.headings {
		titled[h.title]++
	}
	for _, r := range inner {
		first := r.steps[0]
		if first.shape == headingBlock {
			uneven = uneven || titled[first.title] == 1 && (first.kind == noLabel || !numbered)
		} else {
			uneven = uneven || hasAsides && !numbered && 2*len(inner) < len(outer.steps)
		}
	}
	if !uneven && !d.titledAsChapters(outer) {
		return []reading{outer}
	}
	return append([]reading{outer, d.whole(), boxes}, inner...)
}

// titledAsChapters reports whether several titles describe work, or context is numbered along with the steps.
func (d *document) titledAsChapters(r reading) bool {
	described := count(r.steps, func(h *block) bool { return isAside(h) && !isCheck(h) })
	numberedContext := slices.ContainsFunc(d.headings, func(h *block) bool {
		return h.kind == bareLabel && h.level == r.steps[0].level && h.topic == contextTopic
	})
	const many = 6
	amongChapters := count(r.steps, holdsWork) > 0 || len(r.steps) >= many && count(r.steps, isAction) == 0
	return !most(r.steps, isAction) && (numberedContext || described > 1 || described > 0 && amongChapters)
}

// preferBaseFormat takes each "##" for a step, unless the file is plainly another tool's.
func (d *document) preferBaseFormat(inferred []reading) []reading {
	base, other := d.headingsAt(2), inferred[0]
	if !base.found() || !other.found() {
		return inferred
	}
	first := other.steps[0]
	if first.level == 2 || first.shape != elementBlock && !isUnit(first) && (first.box == nil || first.kind == noLabel) {
		if count(base.steps, isUnit) == 0 && d.titledAsChapters(base) {
			return append([]reading{base}, inferred...)
		}
		return []reading{base}
	}
	holder := holderOf(first.line, base.steps)
	foreign := first.shape == elementBlock || first.shape == headingBlock && (holder == nil || holdsWork(holder))
	if foreign && count(base.steps, isUnit) == 0 {
		base, other = other, base
	}
	d.remark(RemarkDoubt, other.steps[0].line, "the plan could also be read with %s as a step, which gives %d; "+
		"`step_level: %s` in front matter chooses that", other.how, len(other.steps), other.key)
	return []reading{base}
}

func isNumbered(r reading) bool {
	return most(r.steps, func(h *block) bool { return seriesOf(h) != "" })
}
