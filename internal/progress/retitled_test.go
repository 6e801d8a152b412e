package progress

import (
	"testing"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
)

func TestANewTitleKeepsAStepDoneOnlyIfItsTextLeavesNoDoubt(t *testing.T) {
	parse := func(source string) *plan.Plan {
		p, err := plan.Parse(source, ".gatekeeper/plans/p.md")
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	done := parse("## Add tags\nStore them.\n").Steps[0]
	message := Message("Add tags", "", Trailers{Plan: "p.md", StepID: done.ID, Text: done.TextDigest()})
	history := historyOf([]git.Commit{{ID: "c1", Message: message}})
	for source, want := range map[string]int{
		"## Tag notes\nStore them.\n":                            1,
		"## Tag notes\nStore them twice.\n":                      0,
		"## Tag notes\nStore them.\n## Add links\nStore them.\n": 0,
		"## Add tags\nStore more.\n## Add links\nStore them.\n":  1,
	} {
		if got := history.Steps(Query{Name: "p.md", Plan: parse(source)}); len(got) != want {
			t.Errorf("%q: got %+v", source, got)
		}
	}
}
