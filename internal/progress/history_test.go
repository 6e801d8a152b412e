package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

func TestStepsFromHistory(t *testing.T) {
	const name = "odd \"name\"\n.md"
	p, err := plan.Parse("# T\n## A\n## B\n", name)
	if err != nil {
		t.Fatal(err)
	}
	commit := func(step int, edit func(*Trailers)) string {
		trailers := Trailers{Plan: name, Title: "T", RunID: "first", StepID: p.Steps[step].ID}
		if edit != nil {
			edit(&trailers)
		}
		return Message(p.Steps[step].Title, "Summary.", trailers)
	}
	a, b := commit(0, nil), commit(1, nil)
	revert := func(subject string, index int) string {
		return fmt.Sprintf("%s\n\nThis reverts commit %07d.\n", subject, index)
	}

	for name, c := range map[string]struct {
		oldestFirst []string
		want        string
	}{
		"both":                   {[]string{a, b}, "completed completed"},
		"another plan":           {[]string{commit(0, func(t *Trailers) { t.Plan = "other.md" })}, "- -"},
		"amended with a note":    {[]string{a + "\nA note below.\n"}, "completed -"},
		"squashed":               {[]string{a + "\n" + b}, "squashed completed"},
		"reverted":               {[]string{a, b, revert("Undo", 0)}, "reverted completed"},
		"reverted, then rebased": {[]string{a, b, revert(`Revert "B"`, 99)}, "completed reverted"},
		"a revert reverted":      {[]string{a, revert("Undo", 0), revert("Redo", 1)}, "completed -"},
		"reverted and redone":    {[]string{a, revert("Undo", 0), a}, "completed -"},
		"started again":          {[]string{a, b, commit(0, func(t *Trailers) { t.RunID, t.Again = "second", true })}, "completed -"},
		"continued after that":   {[]string{b, commit(0, func(t *Trailers) { t.RunID, t.Again = "second", true }), commit(1, func(t *Trailers) { t.RunID = "third" })}, "completed completed"},
		"moved here":             {[]string{commit(0, func(t *Trailers) { t.Plan = "old.md" }), commit(1, func(t *Trailers) { t.MovedFrom = "old.md" })}, "completed completed"},
		"moved away":             {[]string{a, commit(1, func(t *Trailers) { t.Plan, t.MovedFrom = "new.md", t.Plan })}, "- -"},
		"retitled":               {[]string{commit(0, func(t *Trailers) { t.Title = "Old" })}, "completed -"},
		"a predecessor": {
			[]string{commit(0, func(t *Trailers) { t.Title = "Old" }), commit(1, func(t *Trailers) { t.Title, t.StepID = "Old", "other-123456" })}, "- -",
		},
		"forged in a summary": {[]string{Message("x", b+revert("Undo", 0), Trailers{Plan: name, RunID: "first", StepID: p.Steps[0].ID})}, "completed -"},
		"a skip": {
			[]string{commit(1, func(t *Trailers) { t.Marks = []record.Mark{{Kind: record.MarkSkipped, StepID: p.Steps[0].ID}} })}, "skipped completed",
		},
	} {
		var commits []git.Commit
		for i, message := range slices.Backward(c.oldestFirst) {
			commits = append(commits, git.Commit{ID: git.CommitID(fmt.Sprintf("%07d", i)), Message: message})
		}
		records := historyOf(commits).Steps(Query{Name: "odd \"name\"\n.md", Plan: p})
		var got []string
		for _, id := range p.IDs() {
			got = append(got, cmp.Or(string(records[id].Loss), string(records[id].State), "-"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestResealSurvivesWhatHooksDo(t *testing.T) {
	trailers := Trailers{Plan: "plan.md", StepID: "a-1", RunID: "r"}
	const sealed = "Gatekeeper-Plan: plan.md\nGatekeeper-Step: a-1\nGatekeeper-Run: r\n"
	original := Message("Subject", "Note: a body.", trailers)
	for edited, want := range map[string]string{
		original:                      original,
		"T-1: " + original:            "T-1: " + original,
		original + "\nChange-Id: I\n": original + "Change-Id: I\n",
		"":                            "Subject\n\n" + sealed,
		"Other\n\nGatekeeper-Step: b": "Other\n\n" + sealed,
	} {
		if got := Reseal(original, edited, trailers); got != want {
			t.Errorf("%q: got %q, want %q", edited, got, want)
		}
	}
}
