package plan

import (
	"fmt"
	"slices"
	"testing"
)

func TestFieldsAreReadAsAuthorsWriteThem(t *testing.T) {
	const want = `["a/b.go" "Makefile"] ["It works" "It is fast"] "25 min" [1]`
	for _, source := range []string{
		"## Task 1-A: X\n| ID | ´task_1-A´ |\n## Task 1-B: Y\n| Field | Value |\n|--|--|\n| **Files** | ´a/b.go´ (new), ´Makefile´ |\n| **Estimated Time** | 25 min |\n| **Dependencies** | ´task_1-A´ |\n\n**Acceptance Criteria:**\n- [ ] It works\n- [ ] It is\n  fast\n\n**Test Spec:**\n- no\n",
		"### Task 1: X\n### Task 2: Y\n**Files:**\n- Create: ´a/b.go:10-20´ (add ´New´)\n- Modify: ´Makefile´\n\n**Estimate**: 25 min\n**Depends on:** Task 1 (the model)\n#### Done when\n1. It works\n2. It is fast\n",
		"- [ ] 1.1 X\n- [ ] 2.1 Y\n  - Files: a/b.go, Makefile\n  - Acceptance:\n    - It works\n    - It is fast\n  - Not a criterion\n  - _Depends:_ 1\n  Priority: High | Effort: 25 min\n",
		"<task id=\"1\"><name>X</name></task>\n<task>\n<name>Y</name>\n<files>a/b.go, Makefile</files>\n<estimate>25 min</estimate>\n<depends_on>1</depends_on>\n<verify>It works</verify>\n<done>\n  It is fast\n</done>\n</task>\n",
		"## X\nx\n## Y\nFILES： a/b.go Makefile\nEstimate: 25 min\nBlocked by: X\n\n- [ ] It works\n- [ ] It is fast\n",
	} {
		s := mustParse(t, markdown(source)).Steps[1]
		if got := fmt.Sprintf("%q %q %q %v", s.Files, s.Criteria, s.Estimate, s.DependsOn); got != want {
			t.Errorf("got %s from:\n%s", got, source)
		}
	}
}

func TestDependenciesMayBeRangesAndGroups(t *testing.T) {
	for stated, want := range map[string][]int{
		"Task 1 through Task 3": {1, 2, 3}, "Tasks 1-2": {1, 2}, "tasks 1 and 3": {1, 3},
		"Phase 1 complete": {1, 2}, "None": nil, "PostgreSQL 16": nil,
	} {
		p := mustParse(t, "## Phase 1: P\n### Task 1: A\na\n### Task 2: B\nb\n## Phase 2: Q\n### Task 3: C\nc\n### Task 4: D\nDependencies: "+stated)
		if got := p.Steps[3].DependsOn; !slices.Equal(got, want) || len(p.Remarks) > 0 {
			t.Errorf("%q: got %v, %v", stated, got, p.Remarks)
		}
	}
}

func runs(commands []Command) (lines []string) {
	for _, c := range commands {
		lines = append(lines, c.Run)
	}
	return lines
}

func TestOnlyExplicitCommandsThatShouldPassAreRun(t *testing.T) {
	for field, want := range map[string][]string{
		"Gate: ´make a´":                              {"make a"},
		"- **Gate**: test -f a.txt | cat":             {"test -f a.txt | cat"},
		"**Gate:** run ´make a´ and ´./b´ (fast)":     {"make a", "./b"},
		"Gate: ´make a´ must not fail":                {"make a"},
		"Gate: ´own-tool --fail-fast´":                {"own-tool --fail-fast"},
		"Gates:\n- ´make a´\n- Lint: ´make b´":        {"make a", "make b"},
		"Gate:\n´´´sh\n# a\nmake a\nmake \\\n b\n´´´": {"make a", "make \\\n b"},
		"Gate:\n´´´\ncd a\nmake\n´´´":                 {"set -e\ncd a\nmake"},
		"Gate:\n´´´console\n$ make a\nok\n´´´":        {"make a"},
		"Gate:\n´´´sh\nmake a # should fail\n´´´":     nil,
		"Gate:\n´´´go\nmain()\n´´´":                   nil,
		"Gate: ´make a´ (expected to fail)":           nil,
		"Gate: ´make a´\nExpected: FAIL":              nil,
		"Gate: make sure that it works":               nil,
		"Gate: check that ´rm -rf x´ is documented":   nil,
		"Gate: ´README.md´ names the flag":            nil,
		"Gate: ´curl <your-host>´":                    nil,
		"Run: ´make a´":                               nil,
		"Verify: ´make a´":                            nil,
		"´´´\nGate: ´make a´\n´´´":                    nil,
	} {
		if got := runs(mustParse(t, "## A\n"+markdown(field)+"\n").Steps[0].Commands); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", field, got, want)
		}
	}
}

func TestValidationCommandsBelongToThePlan(t *testing.T) {
	p := mustParse(t, markdown("## Success criteria\n- Fast\n## Validation Commands\n- ´make a´ - all of it\n- Open the page\n- ´make b´ fails until later\n### Task 1: A\n- ´make c´\n"))
	if !slices.Equal(p.Commands, []Command{{"make a", 4}}) ||
		!slices.Equal(p.Criteria, []string{"Fast", "Open the page", "`make b` fails until later"}) {
		t.Errorf("got %v and %q", p.Commands, p.Criteria)
	}
}

func TestFindMatchesOnlyWhatIsCertain(t *testing.T) {
	for source, cases := range map[string]map[string][]int{
		"## Task 0: Set up\n## Task 1: Create the user model\n## Task 2: Add login\n## Task 2: Add logout\n": {
			"1": {2}, "task #1": {2}, "Task 1 (done, abc1234)": {2},
			"Task 1: user model": {2}, "ADD LOGIN": {3}, "Task 7: Add login": {3},
			"Tasks 0-1": {1, 2}, "0, 1": {1, 2}, "2": nil, "9": nil, "Task 1: partially done": nil, "Task 1: billing page": nil,
			"some of the login work": nil, "1 and more": nil, "Issue 1": nil,
		},
		"## A\n## B\n":                        {"2": {2}, "Task 1": {1}, "3": nil},
		"## Step 1: A\n## B\n## Step 2: C\n":  {"2": nil, "Step 2": {3}, "1": {1}},
		"- [ ] T001 A\n- [ ] T002 B\n":        {"T2": {2}, "1": {1}, "T001-T002": {1, 2}},
		"- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 2.1": {"1.2": {2}, "Task 1": {1, 2}, "2": nil},
	} {
		p := mustParse(t, source)
		for words, want := range cases {
			if got := p.Find(words); !slices.Equal(got, want) {
				t.Errorf("%q in %q: got %v, want %v", words, source, got, want)
			}
		}
	}
}

func TestMentionsReadsCommitSubjects(t *testing.T) {
	p := mustParse(t, "## Task 1: Create the model\n## Task 2: Start the server\n## Task 3: C\n")
	for subject, want := range map[string][]int{
		"feat: model (Task 1)": {1}, "feat(task-3): c": {3},
		"Complete tasks 1 and 3": {1, 3}, "Tasks 1-3": {1, 2, 3}, "feat: create the model": {1},
		"Task 2: start the server": {2}, "WIP task 1": nil, "Task 12": nil,
		"Fix issue 1": nil, "Bump to 3": nil, "subtask 1": nil, `Revert "Task 1"`: nil,
		"Add Step 3 to the guide (task 1)": {1}, "Task 2, step 1: test": nil,
		"WIP: create the model": nil, `Revert "Task 1: Create the model"`: nil,
	} {
		if got := p.Mentions(subject); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", subject, got, want)
		}
	}
}
