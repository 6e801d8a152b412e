package plan

import (
	"strings"
	"testing"
)

const mergeBase = "# Notes\n\n## Add a\nFirst.\n\n- [ ] One\n- [ ] Two\n\n## Add b\nSecond.\n\n## Add c\nThird.\n"

// swapping returns the base with some texts replaced, given in pairs.
func swapping(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(mergeBase) }

func TestMergeKeepsBothSidesChanges(t *testing.T) {
	const (
		a, b     = "## Add a\nFirst.\n\n- [ ] One\n- [ ] Two\n\n", "## Add b\nSecond.\n\n"
		estimate = "Second.\n\n**Estimate:** 5 min\n"
	)
	ticked := swapping("[ ]", "[x]")
	for name, c := range map[string]struct{ mine, theirs, want string }{
		"ticks above a new part": {swapping("Two\n", "Two\n\nModel: opus\n"), ticked, swapping("[ ]", "[x]", "Two\n", "Two\n\nModel: opus\n")},
		"a tick on a new word":   {swapping("One", "Uno"), ticked, swapping("[ ]", "[x]", "One", "Uno")},
		"ticks in a moved step":  {swapping(a+b, b+a), ticked, strings.ReplaceAll(swapping(a+b, b+a), "[ ]", "[x]")},
		"two ends of a step":     {swapping("Second.\n", estimate), swapping("Second.\n", "Second.\nMore.\n"), swapping("Second.\n", "Second.\nMore.\n\n**Estimate:** 5 min\n")},
		"a step after my part":   {mergeBase + "\nMine.\n", mergeBase + "\n## Add d\nd\n", mergeBase + "\nMine.\n\n## Add d\nd\n"},
		"two new steps":          {mergeBase + "\n## Add e\ne\n", mergeBase + "\n## Add d\nd\n", mergeBase + "\n## Add d\nd\n\n## Add e\ne\n"},
		"the same new step":      {mergeBase + "\n## Add d\nd\n", ticked + "\n## Add d\nd\n", ticked + "\n## Add d\nd\n"},
		"a deletion":             {swapping(b, ""), ticked, swapping(b, "", "[ ]", "[x]")},
		"my name for their step": {mergeBase + "When: Add b failed\n", swapping("Add b", "Add z"), swapping("Add b", "Add z") + "When: Add z failed\n"},
		"their name for my step": {swapping("Add b", "Add z"), mergeBase + "Requires: Add b\n", swapping("Add b", "Add z") + "Requires: Add z\n"},
		"other line endings":     {swapping("Third", "Last"), swapping("\n", "\r\n"), swapping("Third", "Last", "\n", "\r\n")},
		"no last line ending":    {swapping("First", "1st"), swapping("Third.\n", "Third."), swapping("First", "1st", "Third.\n", "Third.")},
	} {
		got, conflicts := Merge([]byte(mergeBase), []byte(c.mine), []byte(c.theirs), "plan.md", nil)
		if string(got) != c.want || conflicts != nil {
			t.Errorf("%s: %+v\n got %q\nwant %q", name, conflicts, got, c.want)
		}
	}
}

func TestMergeAsksAboutATrueConflict(t *testing.T) {
	const b = "## Add b\nSecond.\n\n"
	for name, c := range map[string]struct{ mine, theirs, shownMine, shownTheirs string }{
		"the title":        {swapping("Notes", "Mine"), swapping("Notes", "Theirs"), "# Mine", "# Theirs"},
		"a line":           {swapping("Second", "Mine"), swapping("Second", "Theirs"), "Mine.", "Theirs."},
		"a deleted step":   {swapping(b, ""), swapping("Second.\n", "Second.\nMore.\n"), "", "More."},
		"a step I changed": {swapping("Second", "Mine"), swapping(b, ""), "Mine.", ""},
		"two estimates":    {swapping("Second.", "Effort: S\nSecond."), swapping("Second.", "Second.\nEffort: L"), "Effort: S", "Effort: L"},
	} {
		merge := func(choices map[string]Keep) (string, []Conflict) {
			got, conflicts := Merge([]byte(mergeBase), []byte(c.mine), []byte(c.theirs), "plan.md", choices)
			return string(got), conflicts
		}
		_, conflicts := merge(nil)
		if len(conflicts) != 1 || conflicts[0].Choice != "" ||
			!strings.Contains(conflicts[0].Mine, c.shownMine) || !strings.Contains(conflicts[0].Theirs, c.shownTheirs) {
			t.Errorf("%s: got %+v", name, conflicts)
			continue
		}
		for choice, want := range map[Keep]string{KeepMine: c.mine, KeepTheirs: c.theirs} {
			if got, settled := merge(map[string]Keep{conflicts[0].ID: choice}); got != want || settled[0].Choice != choice {
				t.Errorf("%s, keeping %s: got %q", name, choice, got)
			}
		}
	}
}

func TestMergeDoesNotDropAStepThatHasComeToBeNeeded(t *testing.T) {
	mine, theirs := []byte(mergeBase+"When: Add b failed\n"), []byte(swapping("## Add b\nSecond.\n\n", ""))
	_, conflicts := Merge([]byte(mergeBase), mine, theirs, "plan.md", nil)
	if len(conflicts) != 1 || !strings.Contains(conflicts[0].Mine, "Add b") {
		t.Fatalf("got %+v", conflicts)
	}
	if got, _ := Merge([]byte(mergeBase), mine, theirs, "plan.md", map[string]Keep{conflicts[0].ID: KeepMine}); string(got) != string(mine) {
		t.Errorf("got %q", got)
	}
}
