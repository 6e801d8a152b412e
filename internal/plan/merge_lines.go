package plan

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// versions are one text as it was, as the editor has it, and as it is on disk. Each line has its ending.
type versions struct{ base, mine, theirs string }

// mergeLines makes both sides' changes to a text. Where they change the same lines in ways that cannot
// both stand, it takes what settle returns for those.
func mergeLines(v versions, settle func(versions) string) string {
	mine, theirs := udiff.Lines(v.base, v.mine), udiff.Lines(v.base, v.theirs)
	var settled []udiff.Edit
	for {
		region, found := firstOverlap(mine, theirs)
		if !found {
			break
		}
		contested := versions{base: v.base[region.Start:region.End]}
		contested.mine, mine = takeRegion(v.base, mine, region)
		contested.theirs, theirs = takeRegion(v.base, theirs, region)
		region.New, found = reconcile(contested)
		if !found {
			region.New = settle(contested)
		}
		settled = append(settled, region)
	}
	edits, merged := udiff.Merge(theirs, mine)
	result, err := udiff.Apply(v.base, append(edits, settled...))
	if !merged || err != nil {
		return settle(v)
	}
	return result
}

// overlap reports whether two edits change the same line, or add lines at the same place.
func overlap(a, b udiff.Edit) bool {
	return a.Start < b.End && b.Start < a.End || a.Start == b.Start && a.End == b.End
}

// firstOverlap returns the first stretch that both sides edit, wide enough to hold each of its edits whole.
func firstOverlap(mine, theirs []udiff.Edit) (region udiff.Edit, found bool) {
	i := slices.IndexFunc(mine, func(a udiff.Edit) bool {
		return slices.ContainsFunc(theirs, func(b udiff.Edit) bool { return overlap(a, b) })
	})
	if i < 0 {
		return region, false
	}
	region = udiff.Edit{Start: mine[i].Start, End: mine[i].End}
	for grown := true; grown; {
		before := region
		for _, edit := range slices.Concat(mine, theirs) {
			if overlap(region, edit) {
				region.Start, region.End = min(region.Start, edit.Start), max(region.End, edit.End)
			}
		}
		grown = region != before
	}
	return region, true
}

// takeRegion returns a stretch of the base as one side's edits leave it, and that side's other edits.
func takeRegion(base string, edits []udiff.Edit, region udiff.Edit) (text string, rest []udiff.Edit) {
	at := region.Start
	for _, edit := range edits {
		if overlap(region, edit) {
			text += base[at:edit.Start] + edit.New
			at = edit.End
		} else {
			rest = append(rest, edit)
		}
	}
	return text + base[at:region.End], rest
}

// reconcile joins two changes to the same lines that do not contradict each other.
func reconcile(v versions) (string, bool) {
	switch {
	case v.mine == v.theirs:
		return v.mine, true
	case v.base == "":
		return joinAdditions(v.mine, v.theirs)
	case emptyBoxes(v.theirs) == emptyBoxes(v.base):
		return withTicksOf(v.base, v.theirs, v.mine), true
	case emptyBoxes(v.mine) == emptyBoxes(v.base):
		return withTicksOf(v.base, v.mine, v.theirs), true
	}
	return "", false
}

func emptyBoxes(s string) string { return anyBox().ReplaceAllString(s, "[ ]") }

// joinAdditions keeps both, unless they look like two versions of the same addition.
func joinAdditions(mine, theirs string) (string, bool) {
	if strings.HasPrefix(mine, theirs) {
		return mine, true
	}
	if strings.HasPrefix(theirs, mine) {
		return theirs, true
	}
	theirLines := strings.Split(theirs, "\n")
	for line := range strings.SplitSeq(mine, "\n") {
		if strings.Trim(line, "-` \t") != "" && slices.Contains(theirLines, line) {
			return "", false
		}
	}
	// One that goes on from the line above must stay next to that.
	if strings.HasPrefix(theirs, "\n") && !strings.HasPrefix(mine, "\n") {
		return mine + theirs, true
	}
	return theirs + mine, true
}

// withTicksOf gives a reworded text the boxes that another version has ticked or unticked.
func withTicksOf(base, ticked, reworded string) string {
	old, boxes, lines := strings.Split(base, "\n"), strings.Split(ticked, "\n"), strings.Split(reworded, "\n")
	for i, place := range align(old, lines) {
		if moved := slices.Index(old, lines[i]); moved >= 0 && (place < 0 || old[place] != lines[i]) {
			place = moved
		}
		if place >= 0 && boxes[place] != old[place] {
			lines[i] = strings.Replace(lines[i], anyBox().FindString(old[place]), anyBox().FindString(boxes[place]), 1)
		}
	}
	return strings.Join(lines, "\n")
}
