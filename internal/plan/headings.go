package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// headingsAt reads every heading of one level as a step, bar those with a context title or under one.
func (d *document) headingsAt(level int) reading {
	isContext := func(h *block) bool {
		return h.topic == contextTopic || h.kind == noLabel && headingField(h) == commandsField
	}
	return reading{
		key: strconv.Itoa(level), how: fmt.Sprintf(`each "%s" heading`, hashes(level)), boxesAreCriteria: true,
		steps: filter(d.headings, func(h *block) bool {
			return h.level == level && h != d.title && !isContext(h) && (level <= 2 || isUnit(h) || !d.under(h, isContext))
		}),
	}
}

// labelledHeadings reads the outermost headings that are numbered with a word of one kind.
func (d *document) labelledHeadings(kind labelKind) reading {
	labelled := func(h *block) bool {
		return h != d.title && (h.kind == kind || kind == unitLabel && h.kind == codeLabel && h.word == "t")
	}
	all := d.withoutEchoes(filter(d.headings, func(h *block) bool { return labelled(h) && !d.under(h, labelled) }))
	if len(all) == 0 {
		return reading{}
	}
	// At another level, only what continues the numbering is a step.
	first, taken := all[0], map[string]bool{}
	for _, h := range all {
		taken[h.key()] = taken[h.key()] || h.level == first.level
	}
	steps := filter(all, func(h *block) bool { return h.level == first.level || h.word == first.word && !taken[h.key()] })
	return reading{
		key: map[labelKind]string{unitLabel: "tasks", groupLabel: "phases"}[kind],
		how: "each heading such as " + example(steps), steps: d.withUnnumbered(steps), boxesAreCriteria: first.level == 2,
	}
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
	countedIn := isUnit(first) && first.number == strconv.Itoa(count(d.headings, opens)+1)
	extra := filter(d.headings, func(h *block) bool {
		if h.level != 2 || h.kind != noLabel && h.kind != bareLabel || holderOf(h.line, steps) != nil ||
			holderOf(h.end-1, steps) != nil ||
			h.topic == contextTopic || d.under(h, isAside) {
			return false
		}
		var isStep bool
		switch {
		case isAction(h), countedIn && opens(h):
			isStep = true
		case h.line > last.line:
			isStep = h.topic == otherTopic && (mixed || h.number == strconv.Itoa(lastNumber+1))
		case h.line > first.line:
			isStep = h.section == first.section && !isInterlude(h)
		}
		mixed = mixed || isStep
		return isStep
	})
	return slices.SortedFunc(slices.Values(append(extra, steps...)), byLine)
}

// counted matches a word of any language with a number after it, as in "Welle 2".
var counted = text.Pattern(`^([\pL\pMー]+) ?(\d{1,3})\b`)

// seriesOf returns what a heading has in common with those that are numbered like it, or "" if it has no number.
func seriesOf(h *block) string {
	if h.kind == bareLabel {
		return hashes(h.level) + " 1"
	}
	if m := counted().FindStringSubmatch(opening(h.whole)); m != nil {
		return hashes(h.level) + " " + m[1] + " 1"
	}
	return ""
}

func numberOf(h *block) string {
	if m := counted().FindStringSubmatch(opening(h.whole)); m != nil && h.number == "" {
		return m[2]
	}
	return h.number
}

// place says what kind of chapter a block is in. The likeliest to hold steps comes first.
type place int

const (
	inWork place = iota
	elsewhere
	inAside
)

func (d *document) placeOf(b *block) place {
	switch {
	case d.under(b, isAside), d.under(b, isAction):
		return inAside
	case d.under(b, holdsWork):
		return inWork
	}
	return elsewhere
}

// numberedHeadings reads each series of headings that are numbered alike, the likeliest to be the steps first.
func (d *document) numberedHeadings() (all []reading) {
	type kind struct {
		series string
		place  place
	}
	var kinds []kind
	members, previous := map[kind][]*block{}, map[string]*block{}
	placeOfRun := map[string]place{}
	for _, h := range d.headings {
		series := seriesOf(h)
		if series == "" || h == d.title || h.topic == contextTopic {
			continue
		}
		if !countsOn(previous[series], h) {
			placeOfRun[series] = d.placeOf(h)
		}
		k := kind{series, placeOfRun[series]}
		if members[k] == nil {
			kinds = append(kinds, k)
		}
		members[k], previous[series] = append(members[k], h), h
	}
	slices.SortStableFunc(kinds, func(a, b kind) int {
		return cmp.Or(cmp.Compare(a.place, b.place), members[a][0].level-members[b][0].level)
	})
	for _, k := range kinds {
		steps := members[k]
		if len(steps) == 1 {
			continue
		}
		r := reading{
			key: k.series + d.where(steps[0], "from"), how: "each numbered heading such as " + example(steps),
			steps: d.withUnnumbered(steps), boxesAreCriteria: true,
		}
		all = append(all, r)
	}
	return all
}

// countsOn reports whether a heading continues the numbering of the one before it.
func countsOn(previous, h *block) bool {
	if previous == nil {
		return false
	}
	before, _ := strconv.Atoi(numberOf(previous))
	number, err := strconv.Atoi(numberOf(h))
	if err != nil {
		return h.section == previous.section
	}
	return number > before || number > 1 && h.section == previous.section
}

// restarts splits a series of headings whose numbering starts again. It returns nothing for one that does not.
func (d *document) restarts(r reading) (parts []reading) {
	var previous *block
	for _, h := range filter(r.steps, func(h *block) bool { return numberOf(h) != "" }) {
		if previous == nil || numberOf(h) == numberOf(parts[0].steps[0]) && h.word == parts[0].steps[0].word {
			parts = append(parts, reading{
				key:              fmt.Sprintf("%s, part %d", r.key, len(parts)+1),
				how:              r.how + d.where(h, "under"),
				boxesAreCriteria: r.boxesAreCriteria,
			})
		}
		part := &parts[len(parts)-1]
		part.steps, previous = append(part.steps, h), h
	}
	if len(parts) < 2 {
		return nil
	}
	return parts
}

// where names the chapter that a block is in, if it is in one.
func (d *document) where(b *block, preposition string) string {
	if b.section == nil || b.section == d.title {
		return ""
	}
	return " " + preposition + " " + strings.Join(wordsOf(b.section.whole), " ")
}
