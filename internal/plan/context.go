package plan

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// Section is a part of the plan that is not a step.
type Section struct {
	Title string
	// Line counts from 1.
	Line int
	// First and Last are the positions of the steps that it is context for.
	First, Last int
	// Text is set for a section that only some steps are given. The rest make up Plan.Context.
	Text string
}

// ancestors returns the boxes and headings that a block is under, outermost first.
func (d *document) ancestors(b *block) (chain []*block) {
	for above := b.parent; above != nil; above = above.parent {
		chain = append(chain, above)
	}
	for above := b.section; above != nil && above != d.title; above = above.section {
		chain = append(chain, above)
	}
	slices.Reverse(chain)
	return chain
}

var sectionTag = text.Pattern(`^<([\w-]+)>`)

// divideContext gives each line outside the steps to the steps that it groups, or else to them all.
func (d *document) divideContext(p *Plan, steps []*block) {
	groups := map[*block]*Section{}
	for i, step := range steps {
		for _, above := range d.ancestors(step) {
			if groups[above] == nil {
				groups[above] = &Section{Title: above.whole, Line: above.line + 1, First: i + 1}
			}
			groups[above].Last = i + 1
			p.Steps[i].Groups = append(p.Steps[i].Groups, groups[above])
		}
	}
	starts, isShared := map[int]*block{}, map[*Section]bool{}
	for _, h := range d.headings {
		starts[h.line] = h
	}
	for b, group := range groups {
		starts[b.line] = b
		isShared[group] = b.shape == headingBlock && (b.topic == contextTopic || group.Last-group.First+1 == len(steps))
	}
	for i := range p.Steps {
		p.Steps[i].Groups = slices.DeleteFunc(p.Steps[i].Groups, func(s *Section) bool { return isShared[s] })
	}

	texts := map[*Section][]string{}
	shared := d.frontMatterContext(p)
	var open []*block
	for i := d.frontMatter; i < len(d.lines); i++ {
		if step := holderOf(i, steps); step != nil {
			i = step.end - 1
			continue
		}
		for len(open) > 0 && open[len(open)-1].end <= i {
			open = open[:len(open)-1]
		}
		b := starts[i]
		if b != nil && b == d.title {
			i = b.body - 1
			open = nil
			continue
		}
		if b != nil {
			open = append(open, b)
			p.Sections = append(p.Sections, cmp.Or(groups[b], &Section{Title: b.whole, Line: i + 1, First: 1, Last: len(steps)}))
		} else if len(open) == 0 {
			d.nameLooseText(p, i)
		}
		if len(open) > 0 && groups[open[len(open)-1]] != nil && !isShared[groups[open[len(open)-1]]] {
			group := groups[open[len(open)-1]]
			texts[group] = append(texts[group], d.written[i])
		} else if d.lines[i] != "" || d.hidden[i] || len(shared) > 0 && strings.TrimSpace(shared[len(shared)-1]) != "" {
			shared = append(shared, d.written[i])
		}
	}
	for group, lines := range texts {
		group.Text = joinTrimmed(lines)
	}
	for group := range isShared {
		if isShared[group] {
			group.First, group.Last = 1, len(steps)
		}
	}
	p.Context = joinTrimmed(shared)
}

// frontMatterContext passes on front matter that holds more than gatekeeper's own settings.
func (d *document) frontMatterContext(p *Plan) []string {
	for name := range d.settings {
		if name != "steplevel" && name != "markeddone" && name != "title" {
			p.Sections = append(p.Sections, &Section{Title: "(front matter)", Line: 1, First: 1, Last: len(p.Steps)})
			return slices.Clone(d.written[:d.frontMatter])
		}
	}
	return nil
}

// nameLooseText lists text that is under no heading: an element such as <objective>, or the preamble.
func (d *document) nameLooseText(p *Plan, i int) {
	title := sectionTag().FindString(d.lines[i])
	preambleListed := len(p.Sections) > 0 && p.Sections[len(p.Sections)-1].Line > d.frontMatter
	switch {
	case d.hidden[i] || d.lines[i] == "" || title == "<tasks>" || isUnderline(d.lines[i]):
	case title != "" || !preambleListed:
		p.Sections = append(p.Sections, &Section{
			Title: cmp.Or(title, "(preamble)"), Line: i + 1, First: 1, Last: len(p.Steps),
		})
	}
}

// remarkOnStrays points out what was read as context but might have been meant as work.
func (d *document) remarkOnStrays(steps []*block) {
	first, last := steps[0], steps[len(steps)-1]
	holdsSteps := map[*block]bool{}
	for _, step := range steps {
		for _, above := range d.ancestors(step) {
			holdsSteps[above] = true
		}
	}
	for _, h := range d.headings {
		if h == d.title || holdsSteps[h] || holderOf(h.line, steps) != nil || d.under(h, isAside) || isAside(h) {
			continue
		}
		between := h.level == first.level && h.line > first.line && h.kind == noLabel && (h.line < last.line || h.level == 2)
		numbered := (h.kind == unitLabel || h.kind == groupLabel) && h.separated
		if between || numbered || h.topic == actionTopic && h.level <= max(2, first.level) {
			d.remark(RemarkDoubt, h.line, "%q is read as context, and not as a step; if it is one, mark it as the other steps are", h.whole)
		}
	}
	index, told := map[*box]bool{}, map[*block]bool{}
	for _, b := range d.indexBoxes(steps) {
		index[b] = true
	}
	for _, b := range d.boxes {
		stray := !b.box.ticked && !holdsSteps[b] && !index[b.box] && holderOf(b.line, steps) == nil && d.isWork(b) &&
			!d.under(b, isAside)
		if stray && !told[b.section] && first.shape != elementBlock {
			told[b.section] = true
			d.remark(RemarkDoubt, b.line, "this box is outside every step, so it is read as context and nothing will do it")
		}
	}
}
