package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// dialects are small plans in the manner of other tools. In them ´ stands for a backtick.
var dialects = map[string]struct{ source, want string }{
	"an index decides": {
		"# T\n## Checklist\n- [x] Step 1: A\n- [ ] Step 2: Bee\n## Step 1: A\n- [ ] a\n## Step 2: B\n- [x] b\n## Notes\n- [ ] n\n", "T | 5:A ✓, 7:B"},
	"an index of unnumbered steps": {
		"# T\n- [x] Model\n- [ ] Login\n\n## Model\nm\n## Login\nl\n", "T | 5:Model ✓, 7:Login",
	},
	"tasks in chunks": {
		"# T\n## Chunk 1: C\n### Task 1: A\n- [x] **Step 1: Test**\n## Chunk 2: D\n### Task 2: B\n- [ ] **Step 1: Test**\n",
		"T | 3:A ✓, 6:B"},
	"nested fences": {
		"### Task 1: A\n´´´markdown\n´´´bash\nls\n´´´\n### Task 9: Quoted\n\n´´´\n### Task 8: Quoted\n´´´\n´´´\n### Task 2: B\n", "plan | 1:A, 12:B"},
	"odd numbers": {
		"## Step 0: A\n## Step 1b — B\n## Step 1b: C\n## Task 13-01-A: D\n## Step Two. E\n", "plan | 1:A, 2:B, 3:C, 4:D, 5:E",
	},
	"a task as a title": {"# Task 26: T\n## Step 1: A\n## Step 2: B\n", "Task 26: T | 2:A, 3:B"},
	"level-1 steps":     {"# Step 1: A\n## Detail\n# Step 2: B\n", "plan | 1:A, 3:B"},
	"one stray level": {
		"## Work\n### Task 1: A\n### Task 2: B\n## Task 3: C\n## Risks\n### Task 1: Risky\n", "plan | 2:A, 3:B, 4:C",
	},
	"steps in a design": {"## Architecture\n### Step 1: Request\n## Implementation\n### Task 1: A\n", "plan | 4:A"},
	"unnumbered among numbered": {
		"## Current state\n## Step 1: A\n## Error handling\n## Checkpoint\n## Step 2: B\n## Docs\n## Final verification\n",
		"plan | 2:A, 3:Error handling, 5:B, 6:Docs"},
	"an instruction at the end": {"## Step 1: A\n## Add the login\n## Commit strategy\n", "plan | 1:A, 2:Add the login"},
	"T ids": {
		"## Phase 1: Setup\n- [X] T001 [P] A\n- [ ] **T002** B\n  - [x] part\n## Success\n- [ ] **SC-001**: no\n## Notes\nT001 first\n", "plan | 2:[P] A ✓, 3:B"},
	"numbered leaves": {
		"- [ ] 1. Parent\n- [x] 1.1 A\n- [ ]* 1.2. B\n- [-] 2. C\n- [x] 3. Parent\n  - [ ] 3.1 D\n",
		"plan | 2:A ✓, 3:B, 4:C, 6:D"},
	"numbered sections of boxes": {"## 1. Core\n- [x] 1.1 A\n## 2. Verification\n- [ ] 2.1 B\n", "plan | 2:A ✓, 4:B"},
	"elements": {
		"---\nphase: 1\n---\n<tasks>\n<task type=\"auto\">\n  <name>Task 1: A &amp; a</name>\n  <action>\n## Step 1: no\n´´´xml\n<task>\n</task>\nx\n´´´\n  </action>\n</task>\n" +
			"<task type=\"checkpoint:human-verify\"><what-built>B</what-built></task>\n</tasks>\n- [ ] no\n",
		"plan | 5:A & a, 16:B"},
	"steps in phases": {
		"## Phase 1: P\n### Step 1.1: A\n### Phase 1 Verification\n## Phase 2: Q\n### Step 2.1: B\n", "plan | 2:A, 5:B",
	},
	"phases": {
		"## Context\n## Phase 1 — A\n**Success criteria:**\n- [ ] a\n## Phase 1 results\n## Phase II: B\n", "plan | 2:A, 6:B",
	},
	"boxes in phases": {
		"## Phase 1: P\n- [x] A\n- [ ] B\n## Phase 2: Q\n- [ ] C\n## Verification\n- [ ] no\n", "plan | 2:A ✓, 3:B, 5:C",
	},
	"numbered changes": {
		"## Options\n### 1. No\n## Changes\n### 1. A\n### 2. B\n## Verification\n- [ ] no\n", "plan | 4:A, 5:B"},
	"numbered chapters": {
		"## 1. Summary\n## 2. Design\n## 3. Implementation\n### Model\n### Login\n## 4. Risks\n", "plan | 4:Model, 5:Login",
	},
	"unnumbered changes": {"## Context\n## Changes\n### a.go\n### b.go\n## Verification\n", "plan | 3:a.go, 4:b.go"},
	"a numbered list":    {"## Context\n1. no\n## Steps\n1. A\n   more\n2. B\n", "plan | 4:A, 6:B"},
	"a checklist": {
		"# T\n## High priority\nNow.\n- [ ] 5 verbs\n  - [x] part\n- [ ] S3: upload\n## Testing\n1. [ ] C\n## Completed\n* [x] D <!-- id: 4 -->\n## Notes\n- [ ] no\n", "T | 4:5 verbs, 6:S3: upload, 8:C, 10:D ✓"},
	"milestones":             {"- [x] **M0 — A.** Rest\n- [ ] **M1 — B.**\n- [link](x)\n", "plan | 1:A. Rest ✓, 2:B."},
	"boxes to accept a step": {"## Model\nDo this.\n- [ ] a\n## Login\nDo that.\n- [x] b\n", "plan | 1:Model, 4:Login ✓"},
	"numbers that restart": {
		"## Add a\n- [ ] 1. x\n- [ ] 2. y\n## Add b\n- [ ] 1. x\n- [ ] 2. y\n", "plan | 1:Add a, 4:Add b",
	},
	"boxes in headings": {
		"## [x] Step 1: A\n## Step 2: [ ] B\n- [x] b\n## Step 3: C [x]\n", "plan | 1:A ✓, 2:B, 4:C ✓",
	},
	"Chinese":           {"## 一、背景\n### 步骤 1：甲\n### 步骤二：乙\n### 第三步 丙\n## 风险\n### 风险 1：丁\n", "plan | 2:甲, 3:乙, 4:丙"},
	"Russian":           {"## Этап 1. А\n### Шаг 1. Б\n### ШАГ 2: В\n", "plan | 2:Б, 3:В"},
	"Korean and French": {"## 1단계: 가\n## Étape 2 : B\n", "plan | 1:가, 2:B"},
	"a level from front matter": {
		"---\ntitle: \"T\"\nstep_level: 3\n---\n## Step 1: P\n### A\n### Notes\n### B\n", "T | 6:A, 8:B"},
	"level 1 from front matter": {"---\nstep_level: 1\n---\n# A\n## Detail\n# B\n", "plan | 4:A, 6:B"},
	"bold lines": {
		"# T\n**Step 1: A**\nStep 1 is short.\n\n**Step 2:** B\n## Notes\nStep 3: no\n", "T | 2:A, 5:B",
	},
	"lines in a section":       {"## Summary\n## Plan\n- Step 1: A\n- Step 2: B\n## Risks\n", "plan | 3:A, 4:B"},
	"only a list":              {"# T\n1. A\n   more\n2. B\n", "T | 2:A, 4:B"},
	"only level 3":             {"# T\n### A\n### B\n### Notes\n", "T | 2:A, 3:B"},
	"an unnumbered first step": {"## Overview\n## Schema\n## Step 2: B\n", "plan | 2:Schema, 3:B"},
	"boxes used as headings":   {boxesAsHeadings, "plan | 2:A, 9:B ✓"},
	"boxes from front matter":  {"---\nstep-level: boxes # why\n---\n## Step 1: P\n- [ ] A\n", "plan | 5:A"},
}

const boxesAsHeadings = "## Units\n- [ ] **Unit 1: A**\n\n**Files:** a.go\n\n**Verification:**\n- It works\n\n- [x] **Unit 2: B**\n\n**Dependencies:** Unit 1\n## Risks\n"

func TestABoxUsedAsAHeadingHasTheTextBelowIt(t *testing.T) {
	p := mustParse(t, boxesAsHeadings)
	if got := fmt.Sprint(p.Steps[0].Files, p.Steps[0].Criteria, p.Steps[1].DependsOn); got != "[a.go] [It works] [1]" ||
		p.Context != "## Units\n## Risks" {
		t.Errorf("got %s, and the context %q", got, p.Context)
	}
}

func markdown(s string) string { return strings.ReplaceAll(s, "´", "`") }

func TestParseFindsTheStepsOfOtherTools(t *testing.T) {
	for name, c := range dialects {
		if got := outlineText(mustParse(t, markdown(c.source))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestContextGoesToTheStepsThatItIsAbout(t *testing.T) {
	p := mustParse(t, "# T\nIntro.\n## Phase 1: P\nFor P.\n- [ ] T001 A\n  - detail\n\nAlso P.\n## Phase 2: Q\n- [ ] T002 B\n## Notes\nFor all.\n")
	a := p.Steps[0]
	if p.Context != "Intro.\n## Notes\nFor all." || a.Body != "- detail" || len(a.Groups) != 1 ||
		a.Groups[0].Text != "## Phase 1: P\nFor P.\nAlso P." {
		t.Errorf("got the context %q and %+v under %+v", p.Context, a, a.Groups[0])
	}
	var sections []string
	for _, s := range p.Sections {
		sections = append(sections, fmt.Sprintf("%s %d-%d", s.Title, s.First, s.Last))
	}
	if want := []string{"(preamble) 1-2", "Phase 1: P 1-1", "Phase 2: Q 2-2", "Notes 1-2"}; !slices.Equal(sections, want) {
		t.Errorf("got %q", sections)
	}
}

func TestRemarksNameTheirLines(t *testing.T) {
	for source, want := range map[string]string{
		"## A\na\n\n´´´go\nx\n´´´":                                "",
		"## A\n\n´´´go\n## B\n":                                   "3 unclosed",
		"## A\n´´´go\n## B\n´´´go\n´´´\n":                         "2 unclosed",
		"## A\na\n<!--\n## B\n":                                   "3 unclosed",
		"## A\n\n---\n## B\nb\n":                                  "1 empty",
		"- [ ] A\n- [ ]\n":                                        "2 empty",
		"## Step 1\nDepends on: Step 2\n## Step 2\nDepends on: 2": "4 dependency",
		"## Step 1\nRequires: bcrypt 5.1, Go\nDepends on: Task 9": "3 dependency",
		"- [ ] T001 A (depends on T007)\n":                        "1 dependency",
		"## Design\n## Step 1: A\na\n## Polish\nb\n":              "4 ambiguous",
		"- [ ] 1. A\n- [ ] 2. B\n- [ ] C\n":                       "3 ambiguous",
		"## A\nGate: all tests pass\n":                            "2 ambiguous",
	} {
		var got []string
		for _, r := range mustParse(t, markdown(source)).Remarks {
			got = append(got, fmt.Sprint(r.Line, " ", r.Kind))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestTheManualListsEveryContextTitle(t *testing.T) {
	manual, err := os.ReadFile("../../docs/plans.md")
	if list := strings.Join(strings.Fields(contextTitleList), " "); err != nil ||
		!strings.Contains(strings.Join(strings.Fields(string(manual)), " "), list) {
		t.Errorf("docs/plans.md should list: %s (%v)", list, err)
	}
}

func TestDiscoverFindsEachToolsPlans(t *testing.T) {
	want := []string{
		".gatekeeper/plans/a.md", "docs/plans/sub/b.MD", "docs/superpowers/plans/c.md",
		".claude/plans/d.md", ".cursor/plans/i.plan.md", "specs/001-e/tasks.md",
		".kiro/specs/f/tasks.md", "openspec/changes/g/tasks.md", ".planning/phases/01-h/01-02-PLAN.md", ".ralph/fix_plan.md",
		"prd.json", ".taskmaster/tasks/tasks.json", "IMPLEMENTATION_PLAN.md", "TODO.md",
	}
	root := t.TempDir()
	for _, name := range append([]string{
		"docs/plans/completed/x.md", "docs/plans/README.md", "specs/001-e/plan.md",
		".kiro/specs/f/design.md", "openspec/changes/archive/x/tasks.md",
		".planning/phases/01-h/01-01-PLAN.md", ".planning/phases/01-h/01-01-SUMMARY.md", "planet.md",
	}, want...) {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil || os.WriteFile(file, nil, 0o600) != nil {
			t.Fatal("cannot write", file)
		}
	}
	if got := Discover(root); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
