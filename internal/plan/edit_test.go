package plan

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatekeeper/internal/text"
)

// changing returns the edit that a user makes by altering a step's form.
func changing(t rapid.TB, source string, position int, alter func(*Form)) Edit {
	_, forms, err := Forms(source, "plan.md")
	if err != nil {
		t.Fatal(err)
	}
	alter(&forms[position-1])
	return Edit{Action: ChangeStep, Step: position, Form: forms[position-1]}
}

func TestEditsAreWrittenAsThePlanIs(t *testing.T) {
	const (
		numbered  = "# T\n\n## Step 1: A\na\n\n---\n\n## Step 2: B\nb\n\n## Notes\nn\n"
		fields    = "## Task 1 — A  \nProse.\n\nFiles:\n- Modify: ´a.go´ (add New)\n- ´b.go´\n\n*Effort:* S\nModel: User has a name\n- [x] One\n- [ ] Two\n## Task 2 — B\nb"
		byPlace   = "## Add a\na\n## Add b\nb\n## Add c\nDepends on: Step 1, libfoo\nWhen: Add b failed\nc\n"
		checklist = "# T\n- [x] T001 A\n- [ ] T002 B\n  detail\n"
	)
	add := func(to int, form Form) Edit { return Edit{Action: AddStep, To: to, Form: form} }
	for name, c := range map[string]struct {
		source string
		edit   Edit
		want   string
	}{
		"add between": {numbered, add(2, Form{Title: "New\nstep", Text: "## Inner\nx"}),
			"# T\n\n## Step 1: A\na\n\n---\n\n## Step 3: New step\n### Inner\nx\n\n---\n\n## Step 2: B\nb\n\n## Notes\nn\n"},
		"add with every part": {"## Step 1: A\na", add(2, Form{
			Title: "B", Text: "b", Files: []string{"b.go"}, Estimate: "5 min",
			DependsOn: []int{1}, Criteria: []string{"It works"}, Gates: []string{"make b"},
			Flow: Flow{When: Condition{Step: 1}, Approval: true, Model: "opus", Agent: "codex", Attempts: 5},
		}),
			"## Step 1: A\na\n\n## Step 2: B\nb\n\n**Files:** ´b.go´\n\n**Estimate:** 5 min\n\n**Depends on:** Step 1\n\n**When:** Step 1 succeeded\n\n**Approval:** required\n\n" +
				"**Model:** opus\n\n**Agent:** codex\n\n**Attempts:** 5\n\n**Acceptance criteria:**\n- [ ] It works\n\n**Gate:** ´make b´\n"},
		"add to a checklist": {checklist, add(3, Form{Title: "C", Text: "c"}), checklist + "- [ ] T003 C\n\n  c\n"},
		"move down":          {numbered, Edit{Action: MoveStep, Step: 1, To: 2}, "# T\n\n## Step 2: B\nb\n\n---\n\n## Step 1: A\na\n\n## Notes\nn\n"},
		"move up":            {checklist, Edit{Action: MoveStep, Step: 2, To: 1}, "# T\n- [ ] T002 B\n  detail\n- [x] T001 A\n"},
		"delete the last":    {numbered, Edit{Action: DeleteStep, Step: 2}, "# T\n\n## Step 1: A\na\n\n## Notes\nn\n"},
		"retitle":            {fields, changing(t, markdown(fields), 1, func(f *Form) { f.Title = "Z" }), strings.Replace(fields, "— A", "— Z", 1)},
		"one part of many": {fields, changing(t, markdown(fields), 1, func(f *Form) { f.Files = []string{"a.go", "c.go"} }),
			strings.Replace(fields, "b.go", "c.go", 1)},
		"criteria keep their ticks": {fields, changing(t, markdown(fields), 1, func(f *Form) { f.Criteria[1] = "Three" }),
			strings.Replace(fields, "Two", "Three", 1)},
		"a position follows its step": {byPlace, Edit{Action: MoveStep, Step: 1, To: 2},
			"## Add b\nb\n## Add a\na\n## Add c\nDepends on: Add a, libfoo\nWhen: Add b failed\nc\n"},
		"a title follows its step": {byPlace, changing(t, byPlace, 2, func(f *Form) { f.Title = "Add z" }),
			"## Add a\na\n## Add z\nb\n## Add c\nDepends on: Step 1, libfoo\nWhen: Add z failed\nc\n"},
	} {
		want := markdown(c.want)
		if got, err := Apply([]byte(markdown(c.source)), "plan.md", c.edit); err != nil || string(got) != want {
			t.Errorf("%s: %v\n got %q\nwant %q", name, err, got, want)
		}
	}
}

func TestEditsThatWouldHarmThePlanAreRefused(t *testing.T) {
	const source = "## Step 1: A\na\n## Step 2: B\nDepends on: Step 1\n"
	alter := func(alter func(*Form)) []Edit { return []Edit{changing(t, source, 1, alter)} }
	for want, edits := range map[string][]Edit{
		"step 2 needs step 1":      {{Action: DeleteStep, Step: 1}},
		"at least one step":        {{Action: DeleteStep, Step: 2}, {Action: DeleteStep, Step: 1}},
		"has no step 3":            {{Action: MoveStep, Step: 1, To: 3}},
		"is not an edit":           {{Action: "polish", Step: 1}},
		"needs a title":            alter(func(f *Form) { f.Title = " " }),
		"has no step 9":            alter(func(f *Form) { f.DependsOn = []int{9} }),
		"cannot depend on itself":  alter(func(f *Form) { f.DependsOn = []int{1} }),
		"the rest of the plan":     alter(func(f *Form) { f.Text = "```\nnever closed" }),
		"would be read as prose":   alter(func(f *Form) { f.Gates = []string{"curl <host>"} }),
		"not run as its form says": alter(func(f *Form) { f.Flow.Agent = "robot" }),
	} {
		if _, err := Apply([]byte(source), "plan.md", edits...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnUntouchedFormChangesNoByte(t *testing.T) {
	for name, dialect := range dialects {
		source := markdown(dialect.source)
		for i := range mustParse(t, source).Steps {
			got, err := Apply([]byte(source), "plan.md", changing(t, source, i+1, func(*Form) {}))
			if err != nil || string(got) != source {
				t.Errorf("%s, step %d: %v\n%s", name, i+1, err, got)
			}
		}
	}
}

// outsideSteps returns the words of a plan that are in no step.
func outsideSteps(p *Plan) string {
	l, _ := layoutOf(p.Text, "plan.md")
	var words []string
	for i, line := range l.written {
		if b := holderOf(i, l.steps); b == nil {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " ")
}

func TestEditsKeepTheOtherStepsBytesHoweverAFileIsSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, save := plans.Draw(t, "plan"), drawFrom(t, savings)
		before := mustParse(t, source)
		position := rapid.IntRange(1, len(before.Steps))
		form := Form{Title: "Add 新 🎉", Text: "Two\n\nlines.", Files: []string{"z.go"}, Criteria: []string{"It works"}}
		edit := Edit{
			Action: rapid.SampledFrom([]Action{AddStep, ChangeStep, MoveStep, DeleteStep}).Draw(t, "action"),
			Step:   position.Draw(t, "step"),
			To:     position.Draw(t, "to"),
			Form:   form,
		}
		if edit.Action == DeleteStep && len(before.Steps) == 2 ||
			(edit.Action == DeleteStep || edit.Action == MoveStep) && strings.Contains(source, "1.1 ") {
			return // One step is too little to tell a dialect by, and a box that loses its only child is a step.
		}
		plain, err := Apply([]byte(source), "plan.md", edit)
		if err != nil {
			t.Fatal(err)
		}
		if saved, err := Apply([]byte(save(source)), "plan.md", edit); err != nil || string(saved) != save(string(plain)) {
			t.Fatalf("%v: got %q for %q", err, saved, plain)
		}
		after, forms, _ := Forms(text.Decode(plain), "plan.md")
		want := before.IDs()
		switch i := edit.Step - 1; edit.Action {
		case AddStep:
			edit.Step, want = edit.To, slices.Insert(want, edit.To-1, after.Steps[edit.To-1].ID)
		case ChangeStep:
			want[i] = after.Steps[i].ID
		case MoveStep:
			want = slices.Insert(slices.Delete(slices.Clone(want), i, i+1), edit.To-1, want[i])
		case DeleteStep:
			want = slices.Delete(want, i, i+1)
		}
		sameStep := func(a, b string) bool { return strings.Split(a, ".")[0] == strings.Split(b, ".")[0] } // Twins are told apart by their order.
		if !slices.EqualFunc(after.IDs(), want, sameStep) || outsideSteps(after) != outsideSteps(before) {
			t.Fatalf("got %q, want %q in:\n%s", after.IDs(), want, plain)
		}
		if (edit.Action == AddStep || edit.Action == ChangeStep) && !reflect.DeepEqual(forms[edit.Step-1], form) {
			t.Fatalf("the form came back as %+v from:\n%s", forms[edit.Step-1], plain)
		}
	})
}

func TestEditsKeepInvalidBytesAndMixedEndings(t *testing.T) {
	const rest = "## Step 2: B\n\xff\xfe b\r\rend"
	got, err := Apply([]byte("## Step 1: A\r\ncaf\xe9\n"+rest), "plan.md", Edit{
		Action: ChangeStep, Step: 1, Form: Form{Title: "Z", Text: "caf\uFFFD"},
	})
	if want := "## Step 1: Z\r\ncaf\xe9\n" + rest; err != nil || string(got) != want {
		t.Errorf("%v: got %q", err, got)
	}
}

func TestRenamingChangesOnlyTheTitle(t *testing.T) {
	const steps = "## One\nA.\n\n## Two\nB.\n"
	for before, want := range map[string]string{
		"#  Old  #\r\nWhy.\r\n":             "#  New name  #\r\nWhy.\r\n",
		"Old\n===\n\n":                      "New name\n===\n\n",
		"":                                  "# New name\n\n",
		"---\ntitle: Old\nby: x\n---\n":     "---\ntitle: \"New name\"\nby: x\n---\n",
		"---\nby: x\n---\nWhy.\n\n":         "---\nby: x\n---\n# New name\n\nWhy.\n\n",
		"\ufeff# Plan: Old\n\nOld words.\n": "\ufeff# New name\n\nOld words.\n",
	} {
		got, err := Apply([]byte(before+steps), "plan.md", Edit{Action: RenamePlan, Form: Form{Title: " New\nname "}})
		if err != nil || string(got) != want+steps {
			t.Errorf("%q became %q, %v", before, got, err)
		}
	}
	for source, title := range map[string]string{"# Old\n" + steps: " ", "# Step 1: One\nA.\n\n# Step 2: Two\nB.\n": "Step 3: Three"} {
		if got, err := Apply([]byte(source), "plan.md", Edit{Action: RenamePlan, Form: Form{Title: title}}); err == nil {
			t.Errorf("the title %q was accepted, as %q", title, got)
		}
	}
}
