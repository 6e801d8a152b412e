package plan

import (
	"slices"
	"strings"
)

// lists reads what each chapter enumerates: its sub-headings, its labelled lines or its numbered items.
func (d *document) lists() (all []reading) {
	parts := filter(d.headings, func(h *block) bool {
		return h.level > 2 && h.topic != contextTopic && headingField(h) == noField
	})
	for _, list := range []struct {
		name    string
		members []*block
	}{{"heading", parts}, {"labelled line", d.labelledLines()}, {"numbered item", d.numbered}} {
		byChapter := map[*block][]*block{}
		for _, b := range list.members {
			byChapter[b.section] = append(byChapter[b.section], b)
		}
		for _, b := range list.members {
			if steps := byChapter[b.section]; b == steps[0] && len(steps) > 1 && !d.under(b, isAside) {
				where := d.where(b, "under")
				all = append(all, reading{
					key: list.name + "s" + where, how: "each " + list.name + where,
					steps: steps, boxesAreCriteria: b.shape == headingBlock,
				})
			}
		}
	}
	return all
}

// labelledLines reads lines such as "**Step 1: Add the model**" and "**1. Model**", which stand in for headings.
func (d *document) labelledLines() (steps []*block) {
	var section *block
	headings := d.headings
	for i, line := range d.lines {
		if len(headings) > 0 && headings[0].line == i {
			section, headings = headings[0], headings[1:]
			continue
		}
		if d.hidden[i] || line == "" || indentOf(line) > 0 {
			continue
		}
		line = strings.TrimPrefix(line, "- ")
		word, _, _ := strings.Cut(strings.TrimLeft(opening(line), "*_"), " ")
		boldNumber := strings.HasPrefix(d.lines[i], "**") && bareNumber().MatchString(word)
		if isPlainASCII(word) && !unitWords[strings.ToLower(word)] && !boldNumber {
			continue
		}
		b := &block{label: parseLabel(line), shape: itemBlock, line: i, body: i + 1, section: section}
		if (isUnit(b) || boldNumber) && b.separated && b.number != "" && !d.under(b, isAside) {
			if steps = append(steps, b); len(steps) > maxBlocks {
				break
			}
		}
	}
	for i, step := range steps {
		step.end = d.boundaryAfter(steps, i)
	}
	return steps
}

// boundaryAfter returns the line of the next step or heading, whichever comes first.
func (d *document) boundaryAfter(steps []*block, i int) int {
	end := len(d.lines)
	if next, _ := slices.BinarySearchFunc(d.headings, steps[i], byLine); next < len(d.headings) {
		end = d.headings[next].line
	}
	if i+1 < len(steps) {
		end = min(end, steps[i+1].line)
	}
	return end
}

// takeLooseText gives boxes that are used as headings the text below them. To CommonMark that is
// outside the list, since it is not indented.
func (d *document) takeLooseText(steps []*block) {
	followed := 0
	for i, step := range steps {
		end := d.boundaryAfter(steps, i)
		if step.parent == nil && step.end < end && !isUnderline(d.lines[step.end]) &&
			!listMarker().MatchString(opening(d.lines[step.end])) {
			followed++
		}
	}
	if followed < 2 || 2*followed <= len(steps) {
		return
	}
	for i, step := range steps {
		step.end = max(step.end, d.boundaryAfter(steps, i))
	}
}
