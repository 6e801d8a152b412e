package plan

import (
	"slices"
	"strings"
)

func titleKey(title string) string { return strings.Join(wordsOf(title), " ") }

// numberedBoxes reads the boxes that have an id and no numbered children.
func (d *document) numberedBoxes() reading {
	boxes := d.withoutIndex(d.boxes)
	for _, inFamily := range []func(*block) bool{
		func(b *block) bool { return b.kind == codeLabel && b.word == "t" },
		func(b *block) bool { return b.kind == unitLabel && b.number != "" },
		func(b *block) bool { return b.kind == bareLabel },
	} {
		family := d.withoutEchoes(filter(boxes, inFamily))
		if d.numbersThePlan(family, boxes) {
			steps := leaves(family)
			if steps[0].kind == unitLabel {
				d.takeLooseText(steps)
			}
			return reading{key: "boxes", how: "each box with an id such as " + example(steps), steps: steps}
		}
	}
	return reading{}
}

// numbersThePlan reports whether the ids of some boxes run through the plan. They do not if they
// are a few among many boxes, start again in each section, or only number conditions.
func (d *document) numbersThePlan(family, boxes []*block) bool {
	numbers := map[string]bool{}
	for _, b := range family {
		numbers[b.number] = true
	}
	unnumbered := count(boxes, func(b *block) bool { return b.kind == noLabel && b.parent == nil && d.isWork(b) })
	outnumbered := len(family) < unnumbered && (len(family) < 3 || family[0].kind == bareLabel)
	return count(family, d.isWork) > 0 && !outnumbered && 3*len(numbers) > 2*len(family)
}

// leaves returns the boxes that no other is numbered or nested under, and sets each one's parent to
// the box that its number puts it under, since children are often not indented.
func leaves(family []*block) []*block {
	latest, isParent := map[string]*block{}, map[*block]bool{}
	for _, b := range family {
		if i := strings.LastIndexByte(b.number, '.'); i > 0 && latest[b.number[:i]] != nil {
			b.parent = latest[b.number[:i]]
		}
		for above := b.parent; above != nil && !isParent[above]; above = above.parent {
			isParent[above] = true
		}
		latest[b.number] = b
	}
	return filter(family, func(b *block) bool { return !isParent[b] })
}

// isWork reports whether a box is something to do, as far as its place in the plan can tell.
func (d *document) isWork(b *block) bool {
	if b.criterion {
		return false
	}
	for h := b.section; h != nil && h != d.title && h.kind != unitLabel && h.kind != groupLabel; h = h.section {
		if h.topic == contextTopic && !slices.Contains([]string{"checklist", "progress"}, titleKey(h.title)) {
			return false
		}
	}
	return true
}

// workBoxes reads each outermost box as a step, bar conditions, context and an index.
func (d *document) workBoxes() reading {
	steps := filter(d.withoutIndex(d.boxes), func(b *block) bool { return b.parent == nil && d.isWork(b) })
	return reading{key: "boxes", how: "each box", steps: steps}
}

// boxesUnder is workBoxes, for those within some phases.
func (d *document) boxesUnder(phases reading) reading {
	steps := within(d.workBoxes().steps, phases.steps)
	if len(steps) == 0 {
		return reading{}
	}
	return reading{
		key: "boxes under phases", how: "each box under a heading such as " + example(phases.steps), steps: steps,
	}
}

// anyBoxes reads the boxes that have ids, or else those that are work, or else every outermost one.
func (d *document) anyBoxes() reading {
	if numbered := d.numberedBoxes(); numbered.found() {
		return numbered
	}
	r := d.workBoxes()
	if !r.found() {
		r.steps = filter(d.boxes, func(b *block) bool { return b.parent == nil })
	}
	return r
}

// repeater finds the heading that a box repeats, by title or else by number.
type repeater struct{ byTitle, byNumber map[string][]*block }

func newRepeater(headings []*block) repeater {
	r := repeater{map[string][]*block{}, map[string][]*block{}}
	for _, h := range headings {
		if key := titleKey(h.title); key != "" {
			r.byTitle[key] = append(r.byTitle[key], h)
		}
		if h.word != "" && h.number != "" {
			r.byNumber[h.key()] = append(r.byNumber[h.key()], h)
		}
	}
	return r
}

// take returns the heading that a box repeats, if any. Where several read alike, they go in order.
func (r repeater) take(b *block) *block {
	l := b.label
	if link, _, ok := strings.Cut(l.whole, "]("); ok && strings.HasPrefix(link, "[") {
		l = parseLabel(link[1:])
	}
	from, key := r.byTitle, titleKey(l.title)
	if len(from[key]) != 1 && l.separated && len(r.byNumber[l.key()]) > 0 {
		from, key = r.byNumber, l.key()
	}
	if len(from[key]) == 0 {
		return nil
	}
	h := from[key][0]
	from[key] = from[key][1:]
	return h
}

// withoutIndex drops the boxes of any section in which most only repeat the plan's headings.
func (d *document) withoutIndex(boxes []*block) []*block {
	headings := newRepeater(filter(d.headings, func(h *block) bool { return h != d.title }))
	repeats, total := map[*block]int{}, map[*block]int{}
	for _, b := range boxes {
		if b.parent != nil {
			continue
		}
		total[b.section]++
		if h := headings.take(b); h != nil && h != b.section {
			repeats[b.section]++
		}
	}
	return filter(boxes, func(b *block) bool { return repeats[b.section] < 2 || 2*repeats[b.section] <= total[b.section] })
}

// indexBoxes returns, for each heading that is a step, the box or the todo outside the steps that repeats it.
func (d *document) indexBoxes(steps []*block) map[*block]*box {
	headings, index := newRepeater(filter(steps, func(b *block) bool { return b.shape == headingBlock })), map[*block]*box{}
	for _, b := range d.boxes {
		if !b.criterion && holderOf(b.line, steps) == nil {
			if h := headings.take(b); h != nil && index[h] == nil {
				index[h] = b.box
			}
		}
	}
	for step, todo := range d.todoIndex(steps) {
		if step != todo && todo.box != nil {
			index[step] = todo.box
		}
	}
	return index
}
