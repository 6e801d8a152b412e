package author

import (
	"errors"
	"os"
	"strings"
	"testing"

	"gatekeeper/internal/plan"
)

const twoSteps = "# T\n\n## Step 1: A\na\n\n## Step 2: B\nb\n"

// sitting is a session on a plan that the test can also change behind its back.
type sitting struct {
	*testing.T
	Session
	editor Editor
	file   string
}

func newSitting(t *testing.T) *sitting {
	s := &sitting{T: t}
	s.editor, s.file = folderProject(t, twoSteps)
	s.begin()
	return s
}

func (s *sitting) begin() {
	var err error
	s.Session, _, err = s.editor.Begin("plan.md")
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sitting) onDisk(source string) {
	if err := os.WriteFile(s.file, []byte(source), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *sitting) saves(choices map[string]plan.Keep, want string) {
	s.Helper()
	_, err := s.editor.Save(s.Session, choices)
	if got, _ := os.ReadFile(s.file); err != nil || string(got) != want {
		s.Fatalf("%v: the file has %q, want %q", err, got, want)
	}
}

func (s *sitting) conflicts(choices map[string]plan.Keep) ConflictsError {
	s.Helper()
	_, err := s.editor.Save(s.Session, choices)
	conflicts, found := errors.AsType[ConflictsError](err)
	if !found {
		s.Fatalf("got %v, want conflicts", err)
	}
	return conflicts
}

func TestASaveThatIsSentAgainAppliesOnce(t *testing.T) {
	s := newSitting(t)
	s.Edits = []plan.Edit{{Action: plan.AddStep, To: 3, Form: plan.Form{Title: "C", Text: "c"}}}
	s.saves(nil, twoSteps+"\n## Step 3: C\nc\n")
	s.saves(nil, twoSteps+"\n## Step 3: C\nc\n")

	s.Edits[0].Form = plan.Form{Title: "See", Text: "typed on"}
	s.saves(nil, twoSteps+"\n## Step 3: See\ntyped on\n")

	// What is undone on disk is not done again by a repeat, but is by a new session.
	s.onDisk(twoSteps)
	s.saves(nil, twoSteps)
	edits := s.Edits
	s.begin()
	s.Edits = edits
	s.saves(nil, twoSteps+"\n## Step 3: See\ntyped on\n")
}

func TestAChoiceHoldsOnlyForTheConflictThatWasShown(t *testing.T) {
	s := newSitting(t)
	s.Edits = []plan.Edit{{Action: plan.ChangeStep, Step: 2, Form: plan.Form{Title: "B", Text: "mine"}}}
	s.onDisk(strings.Replace(twoSteps, "b\n", "theirs\n", 1))
	choices := map[string]plan.Keep{s.conflicts(nil)[0].ID: plan.KeepMine}

	s.onDisk(strings.Replace(twoSteps, "b\n", "theirs again\n", 1))
	again := s.conflicts(choices)
	if again[0].Theirs != "theirs again\n" {
		t.Errorf("got %+v", again)
	}
	s.onDisk("# Other\n\n## Step 1: A\na\n\n## Step 2: B\ntheirs again\n")
	s.saves(map[string]plan.Keep{again[0].ID: plan.KeepBoth}, "# Other\n\n## Step 1: A\na\n\n## Step 2: B\ntheirs again\nmine\n")
}

func TestANewPlanKeepsItsGoalAndGoesWhereItIsListed(t *testing.T) {
	editor, _ := folderProject(t, twoSteps)
	editor.Served = true
	w := NewWriter(editor.Project)
	const goal = "Two things:\n- one\n- two\n\n```sh\n  make\n```"
	name, err := w.CreateOutline("Tidy", strings.ReplaceAll(goal, "\n", "\r\n"), "Sweep")
	if got, _ := os.ReadFile(plan.File(w.Repo.Root, name)); err != nil ||
		string(got) != "# Tidy\n\n"+goal+"\n\n## Step 1: Sweep\n" {
		t.Errorf("%v: got %q", err, got)
	}
	if _, err := w.CreateOutline("Other", "## Step 1: Hidden\nIt.", "Sweep"); err == nil {
		t.Error("a goal with a step in it was accepted")
	}
	made, err := w.FromTemplate(TemplateRequest{Name: "CI/CD cleanup", Template: "feature"})
	if err != nil || made.Name != ".gatekeeper/plans/ci-cd-cleanup.md" || made.Plan.Title != "CI/CD cleanup" {
		t.Errorf("%v: got %s, titled %+v", err, made.Name, made.Plan)
	}
}
