package plan

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// reading is one way to divide a document into steps.
type reading struct {
	// how completes the sentence "A step is ...".
	how   string
	steps []*block
	// boxesAreCriteria says that the steps are bare headings, whose boxes are conditions to meet.
	boxesAreCriteria bool
}

func (r reading) found() bool { return len(r.steps) > 0 }

const overrideHint = "; `step_level` in front matter chooses"

func hashes(level int) string { return strings.Repeat("#", level) }

func filter(blocks []*block, keep func(*block) bool) []*block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b *block) bool { return !keep(b) })
}

func count(blocks []*block, test func(*block) bool) (n int) {
	for _, b := range blocks {
		if test(b) {
			n++
		}
	}
	return n
}

func most(blocks []*block, test func(*block) bool) bool { return 2*count(blocks, test) > len(blocks) }

func byLine(a, b *block) int { return a.line - b.line }

var levelValue = text.Pattern(`^(?:h?([1-6])|(#{1,6}))$`)

// read chooses the steps: as front matter says, as the base format has them, or as the text suggests.
func (d *document) read(baseFormat bool) (reading, error) {
	if s, ok := d.settings["steplevel"]; ok {
		return d.readAsTold(s)
	}
	inferred, base := d.infer(), d.headingsAt(2)
	if !baseFormat || !base.found() || !inferred.found() {
		return inferred, nil
	}
	first := inferred.steps[0]
	marked := first.level != 2 && (first.shape == elementBlock || first.kind == unitLabel || first.shape == itemBlock && first.kind != noLabel)
	if !marked {
		return base, nil
	}
	// Another tool's plan may be saved here too. Its steps are then not under headings that could be steps.
	holder := first
	for holder.section != nil && holder.level != 2 {
		holder = holder.section
	}
	foreign := first.shape == elementBlock || first.shape == headingBlock && (holder.level != 2 || holder.topic == contextTopic || holder.topic == workTopic)
	if foreign && count(base.steps, func(h *block) bool { return h.kind == unitLabel }) == 0 {
		d.otherReading(base)
		return inferred, nil
	}
	d.otherReading(inferred)
	return base, nil
}

func (d *document) readAsTold(s setting) (reading, error) {
	var r reading
	value := strings.ToLower(s.value)
	if slices.Contains([]string{"1", "h1", "#"}, value) {
		d.title = nil
	}
	switch m := levelValue().FindStringSubmatch(value); {
	case m != nil && m[1] != "":
		r = d.headingsAt(int(m[1][0] - '0'))
	case m != nil:
		r = d.headingsAt(len(m[2]))
	case value == "boxes":
		if r = d.numberedBoxes(); !r.found() {
			r = d.anyBoxes()
		}
	default:
		return r, fmt.Errorf("%d: step_level is %q; give a heading level from 1 to 6, or \"boxes\"", s.line+1, s.value)
	}
	if !r.found() {
		return r, fmt.Errorf("%d: step_level is %s, but the plan has no such steps; change it, or take it out", s.line+1, s.value)
	}
	r.how += ", as the front matter says"
	return r, nil
}

// infer takes the first reading that finds steps, from the surest sign of one to the weakest.
func (d *document) infer() reading {
	if elements := d.taskElements(); elements.found() {
		return elements
	}
	units, numbered := d.labelledHeadings(unitLabel), d.numberedBoxes()
	if units.found() && !d.merelyMentioned(units, numbered) {
		return units
	}
	if numbered.found() {
		return numbered
	}
	if groups := d.labelledHeadings(groupLabel); groups.found() && !d.merelyMentioned(groups, d.workBoxes()) {
		return d.groupsOrTheirBoxes(groups)
	}
	headings := d.numberedHeadings()
	if !headings.found() {
		headings = d.unmarkedSteps()
	}
	if boxes := d.workBoxes(); boxes.found() {
		return d.headingsOrBoxes(headings, boxes)
	}
	if headings.found() {
		return headings
	}
	if boxes := d.anyBoxes(); boxes.found() {
		return boxes
	}
	return d.lastResort()
}

// merelyMentioned reports whether some headings are all in asides, while the work is listed elsewhere.
func (d *document) merelyMentioned(headings, boxes reading) bool {
	return count(headings.steps, func(h *block) bool { return !d.under(h, isAside) }) == 0 &&
		len(within(boxes.steps, headings.steps)) < len(boxes.steps)/2
}

// within returns the blocks that lie inside any of the outer ones. Both are in the order of the file.
func within(blocks, outer []*block) (inside []*block) {
	for _, b := range blocks {
		if holderOf(b.line, outer) != nil {
			inside = append(inside, b)
		}
	}
	return inside
}

// holderOf returns the block that a line is in, among some that are in order and do not overlap.
func holderOf(line int, blocks []*block) *block {
	i, exact := slices.BinarySearchFunc(blocks, line, func(b *block, line int) int { return b.line - line })
	if !exact {
		i--
	}
	if i < 0 || line >= blocks[i].end {
		return nil
	}
	return blocks[i]
}

// holders returns those of the outer blocks that have any of the others inside.
func holders(blocks, outer []*block) (found []*block) {
	for _, b := range blocks {
		if h := holderOf(b.line, outer); h != nil && (len(found) == 0 || found[len(found)-1] != h) {
			found = append(found, h)
		}
	}
	return found
}

func (d *document) groupsOrTheirBoxes(groups reading) reading {
	boxes := reading{how: "each box under a heading such as " + example(groups.steps), steps: within(d.workBoxes().steps, groups.steps)}
	if !boxes.found() {
		return groups
	}
	if 2*len(holders(boxes.steps, groups.steps)) <= len(groups.steps) {
		d.otherReading(boxes)
		return groups
	}
	d.otherReading(groups)
	return boxes
}

// headingsOrBoxes tells a checklist in sections from steps that have boxes to meet. The headings
// are the steps if they read as instructions, or explain themselves before their boxes.
func (d *document) headingsOrBoxes(headings, boxes reading) reading {
	if !headings.found() {
		return boxes
	}
	boxed := holders(boxes.steps, headings.steps)
	isList := func(h *block) bool { return h.topic == workTopic || listTitles[strings.Join(topicOf(h.title), " ")] }
	instructive := most(headings.steps, func(h *block) bool { return h.topic == actionTopic })
	explained := count(boxed, isList) == 0 && most(boxed, func(h *block) bool { return h.introduced })
	elsewhere := len(boxed) == 0 && most(headings.steps, func(h *block) bool { return h.kind == bareLabel && h.shape == headingBlock })
	if instructive || explained || elsewhere {
		if !instructive {
			d.otherReading(boxes)
		}
		return headings
	}
	if len(boxed) > 0 && count(boxed, isList) == 0 {
		d.otherReading(headings)
	}
	return boxes
}

// listTitles head the parts of a checklist.
var listTitles = vocabularyOf("to do, in progress, doing, done, completed, now, next, later, pending, blocked, discovered, remaining")

func (d *document) otherReading(other reading) {
	d.remark(RemarkDoubt, other.steps[0].line, "the plan could also be read with %s as a step, which gives %d%s", other.how, len(other.steps), overrideHint)
}

// example shows how the first numbered step is marked.
func example(steps []*block) string {
	b := steps[max(0, slices.IndexFunc(steps, func(b *block) bool { return b.kind != noLabel }))]
	if b.shape == headingBlock {
		return fmt.Sprintf(`"%s %s"`, hashes(b.level), b.name)
	}
	return `"` + b.name + `"`
}
