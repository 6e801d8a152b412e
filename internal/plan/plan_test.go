package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

const baseName = ".gatekeeper/plans/plan.md"

func parseAs(t rapid.TB, name, source string) *Plan {
	t.Helper()
	p, err := Parse(source, name)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, source)
	}
	return p
}

func mustParse(t rapid.TB, source string) *Plan {
	t.Helper()
	return parseAs(t, "plan.md", source)
}

func outlineText(p *Plan) string {
	var parts []string
	for _, step := range p.Steps {
		parts = append(parts, fmt.Sprintf("%d:%s%s", step.Line, step.Title, map[bool]string{true: " ✓"}[step.Done]))
	}
	return p.Title + " | " + strings.Join(parts, ", ")
}

func TestParseFindsTheStepsOfTheBaseFormat(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"numbered and not":       {"# T\n\n## Step 1: A\n## B\n## step 3 - C\n## 4. D\n", "T | 3:A, 4:B, 5:C, 6:D"},
		"acceptance boxes":       {"## A\n- [x] a\n## B\n- [x] 1. b\n- [ ] 2. c\n", "plan | 1:A ✓, 3:B"},
		"context titles":         {"## 🎯 Overview\n## Testing\n## Step 2: Notes\n## NOTES (later):\n## Risks & Mitigations\n", "plan | 2:Testing, 3:Notes"},
		"tasks inside steps":     {"## Backend\n### Task 1: A\n## Frontend\n### Task 2: B\n", "plan | 1:Backend, 3:Frontend"},
		"another tool's plan":    {"## Design\n## Implementation Steps\n### Task 1: A\n### Task 2: B\n", "plan | 3:A, 4:B"},
		"no title":               {"## A\n", "plan | 1:A"},
		"only a number":          {"## Step 1\n## Step 2:\n", "plan | 1:Step 1, 2:Step 2:"},
		"numbers in a title":     {"## 2FA login\n## 3.5 mm jack\n## Steps ahead\n", "plan | 1:2FA login, 2:3.5 mm jack, 3:Steps ahead"},
		"closing hashes, bold":   {"## **Step 1:** A ##\n## C#\n", "plan | 1:A, 2:C#"},
		"fences":                 {"## A\n```\n## no\n```\n~~~\n## no\n```\n~~~\n````\n```\n## no\n````\n## B\n", "plan | 1:A, 13:B"},
		"quotes and code":        {"## A\n> ## no\n\n    ## no\n\n### no\n##no\n", "plan | 1:A"},
		"comments":               {"## A\n<!--\n## no\n-->\n## B\n", "plan | 1:A, 5:B"},
		"after a tag":            {"## A\n<details>\n</details>\n## B\n", "plan | 1:A, 4:B"},
		"front matter":           {"---\nkey: v\n## no\n---\n# T\n## A\n", "T | 6:A"},
		"opening rule":           {"---\n# T\n## A\nDo it: now\n\n---\n## B\n", "T | 3:A, 7:B"},
		"text above a rule":      {"## A\ntext\n---\n## B\n", "plan | 1:A, 4:B"},
		"underlined":             {"T\n===\n\nStep 1: A\n---\nbody\n\nB\n---\n", "T | 4:A, 8:B"},
		"other spaces":           {"##\u00a0Step\u00a01:\u00a0A\n##\u3000B\n", "plan | 1:A, 2:B"},
		"empty heading":          {"## A\n##\n", "plan | 1:A, 2:Untitled step"},
		"no newline at the end":  {"## A", "plan | 1:A"},
		"a second level-1 title": {"# T\n## A\n# Appendix\n## B\n", "T | 2:A, 4:B"},
	} {
		if got := outlineText(parseAs(t, baseName, c.source)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestParseKeepsEveryLineOfText(t *testing.T) {
	p := mustParse(t, "Before.\n\n# T\nAfter.\n\n## A\n\n    code\n### Detail\nMore.\n\n## B\n")
	if p.Context != "Before.\n\nAfter." || p.Steps[0].Body != "    code\n### Detail\nMore." || p.Steps[1].Body != "" {
		t.Errorf("got %+v", p)
	}
}

func TestReadAcceptsFilesAsEditorsSaveThem(t *testing.T) {
	const source = "# Café\n\n## Step 1: A\n- [ ] é\n\n## B\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(source)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := mustParse(t, source)
	for name, data := range map[string]string{
		"CRLF":   strings.ReplaceAll(source, "\n", "\r\n"),
		"CR":     strings.ReplaceAll(source, "\n", "\r"),
		"BOM":    "\ufeff" + source,
		"UTF-16": string(wide),
	} {
		if got, err := readBytes(t, data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func readBytes(t *testing.T, data string) (*Plan, error) {
	path := filepath.Join(t.TempDir(), "plan.md")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path, "plan.md")
}

func TestReadRefusesWhatIsNotAPlan(t *testing.T) {
	for want, data := range map[string]string{
		"not a text file":              "## A\n\x00",
		"larger than 5 MB":             strings.Repeat("x", maxBytes+1),
		"the limit is 2000":            strings.Repeat("## A\n", maxSteps+1),
		"has no steps":                 "",
		"over 100000 headings":         strings.Repeat("#\n", 2*maxBlocks),
		`plan.md:2: step_level is "x"`: "---\nstep_level: x\n---\n## A\n",
		"no such steps":                "---\nstep_level: 3\n---\n## A\n",
		"plan.md:1: this code fence":   "```\n## A\n",
	} {
		if _, err := readBytes(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestIDsSurviveEverythingButTheStepsOwnText(t *testing.T) {
	type step struct{ Title, Body string }
	steps := rapid.Custom(func(t *rapid.T) step {
		return step{
			rapid.SampledFrom([]string{"Add tests", "添加测试", "!!!", strings.Repeat("long ", 20)}).Draw(t, "title"),
			rapid.StringMatching(`[a-z]{1,6}`).Draw(t, "body"),
		}
	})
	render := func(all []step, first int, box string) string {
		var source strings.Builder
		for i, s := range all {
			fmt.Fprintf(&source, "## Step %d: %s\n- [%s] %s, after step %d\n\n", first+i, s.Title, box, s.Body, first)
		}
		return source.String()
	}
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfNDistinct(steps, 2, 8, rapid.ID).Draw(t, "steps")
		before := mustParse(t, render(all[:len(all)/2], 1, " ")).IDs()
		shuffled := rapid.Permutation(all).Draw(t, "order")
		after := mustParse(t, render(shuffled, 5, "x")).IDs()
		for i, id := range before {
			if got := after[slices.Index(shuffled, all[i])]; got != id {
				t.Fatalf("%+v had the id %s, and now has %s", all[i], id, got)
			}
		}
	})
}

func TestMatchPairsAnEditedStepOnlyWhenThereIsNoDoubt(t *testing.T) {
	got := Match([]string{"same-1", "edited-1", "twin-1", "twin-2", "gone-1"}, []string{
		"same-1", "same-2", "edited-2", "twin-3", "new-1",
	})
	if want := map[string]string{"same-1": "same-1", "edited-2": "edited-1"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
