package plan

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// reading is one way to divide a document into steps.
type reading struct {
	// key is the value of step_level that chooses it.
	key string
	// how completes the sentence "A step is ...".
	how   string
	steps []*block
	// boxesAreCriteria says that the steps are bare headings, whose boxes are conditions to meet.
	boxesAreCriteria bool
}

func (r reading) found() bool { return len(r.steps) > 0 }

func hashes(level int) string { return strings.Repeat("#", level) }

// readings returns every way in which the document can be read.
func (d *document) readings() []reading {
	phases := d.labelledHeadings(groupLabel)
	all := []reading{d.taskElements(), d.todoList(), d.labelledHeadings(unitLabel), d.boxesUnder(phases), d.anyBoxes()}
	for _, r := range append(d.numberedHeadings(), phases) {
		all = append(append(all, r), d.restarts(r)...)
	}
	all = slices.Concat(all, d.lists(), []reading{d.headingsAt(2), d.headingsAt(3), d.whole()})
	return slices.DeleteFunc(all, func(r reading) bool { return !r.found() })
}

// read returns the reading that front matter names, or else the likeliest, and after it any that
// are as plausible.
func (d *document) read(name string) ([]reading, error) {
	if s, told := d.settings["steplevel"]; told {
		r, err := d.readAsTold(s)
		return []reading{r}, err
	}
	inferred := d.infer()
	if strings.Contains("/"+name, "/"+baseFolder+"/") {
		inferred = d.preferBaseFormat(inferred)
	}
	return distinct(d.withTodos(inferred)), nil
}

var levelValue = text.Pattern(`^(?:h?([1-6])|(#{1,6}))$`)

func (d *document) readAsTold(s setting) (reading, error) {
	var r reading
	value := fold(s.value)
	if m := levelValue().FindStringSubmatch(value); m != nil {
		level := len(m[2])
		if m[1] != "" {
			level = int(m[1][0] - '0')
		}
		if level == 1 {
			d.title = nil
		}
		r = d.headingsAt(level)
	}
	for _, other := range d.readings() {
		if !r.found() && fold(other.key) == value {
			r = other
		}
	}
	if !r.found() {
		return r, fmt.Errorf("%d: step_level is %q, but the plan has no such steps; "+
			`give a heading level from 1 to 6, or "boxes", or take it out`, s.line+1, s.value)
	}
	r.how += " (as the front matter says)"
	return r, nil
}

// distinct drops the readings that find no steps, or the same ones as an earlier reading.
func distinct(all []reading) (kept []reading) {
	const enough = 6
	for _, r := range all {
		repeats := func(other reading) bool { return other.key == r.key || slices.Equal(other.steps, r.steps) }
		if r.found() && len(kept) < enough && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, r)
		}
	}
	return kept
}

// whole reads a document that only describes the work as a single step.
func (d *document) whole() reading {
	b := &block{shape: itemBlock, line: d.frontMatter, body: d.frontMatter, end: len(d.lines)}
	b.label = unlabelled("Carry out the plan")
	return reading{key: "whole", how: "the whole plan", steps: []*block{b}}
}

// example shows how the first numbered step is marked.
func example(steps []*block) string {
	b := steps[max(0, slices.IndexFunc(steps, func(b *block) bool { return b.kind != noLabel }))]
	name := b.name
	if name == "" {
		name = counted().FindString(narrow(b.whole))
	}
	if b.shape == headingBlock {
		name = hashes(b.level) + " " + name
	}
	return `"` + name + `"`
}
