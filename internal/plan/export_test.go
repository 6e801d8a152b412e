package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryDialectIsExportedWithTheSameSteps(t *testing.T) {
	for name, dialect := range dialects {
		source := markdown(dialect.source)
		exported, err := Export(source, "plan.md")
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		want, got := mustParse(t, source), parseAs(t, BaseName("other"), exported)
		same := func(a, b Step) bool { return a.Title == b.Title && a.Done == b.Done && a.Human == b.Human }
		if got.Title != want.Title || !slices.EqualFunc(got.Steps, want.Steps, same) ||
			!strings.Contains(got.Reading, `"##"`) || len(got.Problems()) > len(want.Problems()) {
			t.Errorf("%s was exported as:\n%s", name, exported)
		}
		if again, err := Export(exported, "other.md"); err != nil || again != exported {
			t.Errorf("%s changed on a second export: %v\n%s", name, err, again)
		}
	}
}

func TestExportCarriesEveryFieldUnchanged(t *testing.T) {
	const fields = "Depends on: T001\nWhen: T001 failed\n**Approval:** required\nModel: opus\nAgent: codex\nAttempts: 5\nOwner: docs team\nGate: ´make b´\n"
	source := "---\nowner: me\n---\n# T\n## Phase 1: Base\nWhy.\n- [x] T001 A\n- [ ] T002 B\n" +
		strings.TrimSuffix("  "+strings.ReplaceAll(fields, "\n", "\n  "), "  ") +
		"## Phase 2: Rest\n- [ ] T003 C\n  Depends on: Phase 1\n## Validation Commands\n- ´make test´\n"
	want := "# T\n\n´´´\n---\nowner: me\n---\n´´´\n\n## Validation Commands\n- ´make test´\n\n### Phase 1: Base\nWhy.\n\n*This covers Step 1 to Step 2.*\n\n### Phase 2: Rest\n\n*This covers Step 3.*\n\n" +
		"## [x] Step 1: A\n\nA\n\n## Step 2: B\n\n" + fields +
		"\n## Step 3: C\n\nDepends on: Phase 1\n\n**Depends on:**\n- Step 1\n- Step 2\n"
	if got, err := Export(markdown(source), "tasks.md"); err != nil || got != markdown(want) {
		t.Errorf("%v:\n%s", err, got)
	}
}

func TestExportTurnsElementsIntoMarkdown(t *testing.T) {
	const source = "<verification>\n- All is well\n</verification>\n\n<task type=\"auto\">\n  <name>Task 1: A</name>\n  <files>a.go</files>\n  <action>\n    Do it,\n    twice.\n  </action>\n  <done>It works</done>\n</task>\n"
	got, err := Export(source, "01-PLAN.md")
	if err != nil || !strings.HasSuffix(got, "## Step 1: A\n\n**Files:** a.go\n\n**Action:**\nDo it,\ntwice.\n\n**Done when:** It works\n") {
		t.Fatalf("%v:\n%s", err, got)
	}
	if step := mustParse(t, got).Steps[0]; !slices.Equal(step.Files, []string{"a.go"}) ||
		!slices.Equal(step.Criteria, []string{"It works"}) {
		t.Errorf("got %+v", step)
	}
}

func TestACompanionAddsNoStepAndNoCommand(t *testing.T) {
	got, err := Export("- [ ] A\n- [ ] B\n", "tasks.md", Companion{
		"spec.md", "```\n## Step 9: No\n## Validation Commands\n- `make harm`\n",
	})
	if p := mustParse(t, got); err != nil || len(p.Steps) != 2 || p.Commands != nil ||
		!strings.Contains(p.Context, "make harm") {
		t.Errorf("%v:\n%s", err, got)
	}
}
