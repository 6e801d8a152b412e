package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gatekeeper/internal/text"
)

const design = "# Exports\n## Problem Frame\nA restart loses it.\n## Decisions so far\nBy page.\n## Implementation Map\n- a.py\n"

// doubts have the steps that are taken, and the value of each reading that is offered.
var doubts = map[string]struct{ source, steps, offered string }{
	"plain steps": {
		"## Model\nm\n## API changes\n1. a\n2. b\n## Testing\nt\n", "1:Model, 3:API changes, 6:Testing", "",
	},
	"plain steps with notes": {"## Overview\n## Modell\nm\n## Anmeldung\na\n## Notes\n", "2:Modell, 4:Anmeldung", ""},
	"steps with like parts":  {"## Model\n### Code\n### Docs\n## Login\n### Code\n### Docs\n", "1:Model, 4:Login", ""},
	"steps with numbered parts": {
		"## Model\n### 1. Code\n### 2. Docs\n## Login\n### 1. Code\n### 2. Docs\n", "1:Model, 4:Login", "",
	},
	"instructions with parts": {"## Add a\n### 1. x\n### 2. y\n## Add b\n", "1:Add a, 4:Add b", ""},
	"steps in one chapter": {
		"## Architecture\n## Implementation Order\n### 1. A\n### 2. B\n## Files to Create\n", "3:A, 4:B", ""},
	"criteria in any language": {
		"## Contexto\n## Orden\n### 1. A\n- [ ] uno\n### 2. B\nHazlo.\n**Se cumple si:**\n- [x] dos\n", "3:A, 5:B ✓", ""},
	"numbering that goes on": {"## Changes\n### 1. A\n### 2. B\n## Testing\n### 3. C\n", "2:A, 3:B, 5:C", ""},
	"a word that is in no list": {
		"## Contexto\n## Cronograma\n### Semana 1: A\n### Semana 2: B\n", "3:Semana 1: A, 4:Semana 2: B", ""},
	"verbs in no list": {
		"## Recognise prefixes\nDo.\n- [ ] a\n## Measure a cookie\n- [ ] b\n## Peek at the jar\n- [ ] c\n",
		"1:Recognise prefixes, 4:Measure a cookie, 6:Peek at the jar", ""},
	"boxes that may be criteria": {
		"## Model\n- [ ] Emails differ\n## Login\n- [ ] It is quick\n", "2:Emails differ, 4:It is quick", "boxes | 2"},
	"boxes that are instructions": {
		"## Before the launch\n- [ ] Add a\n## After the launch\n- [ ] Tidy the log\n", "2:Add a, 4:Tidy the log", ""},
	"phases of boxes":   {"## Phase 1: P\n- [ ] A\n## Phase 2: Q\n- [ ] B\n", "2:A, 4:B", ""},
	"bold numbers":      {"## Context\n## Plan\n**1. A**\na\n\n**2. B**\n", "3:A, 6:B", ""},
	"design chapters":   {design, "2:Problem Frame, 4:Decisions so far, 6:Implementation Map", "2 | whole"},
	"numbered chapters": {"## 1. 概要\n## 2. 甲\n## 3. 乙\n", "2:甲, 3:乙", "## 1 | whole"},
	"unknown chapters":  {"## Tausta\n## Työ\n### 1. A\n### 2. B\n## Muuta\n", "3:A, 4:B", "### 1 from työ | 2"},
	"phases with prose": {
		"## Phase 1: P\nDo.\n- [ ] a\n## Phase 2: Q\nDo.\n- [ ] b\n", "1:P, 4:Q", "phases | boxes under phases",
	},
	"phases with criteria": {
		"## Faza 1: P\nZrób.\n**Kryteria:**\n- [ ] a\n## Faza 2: Q\nZrób.\n**Kryteria:**\n- [x] b\n", "1:P, 5:Q ✓", "",
	},
	"a phase left out": {
		"## Phase 1: P\n### Step 1: A\n### Step 2: B\n## Phase 2: Q\nMore.\n", "2:A, 3:B", "tasks | phases",
	},
	"a heading at the end": {"## Step 1: A\n## Step 2: B\n## Polish\n", "1:A, 2:B", "tasks | 2"},
	"phases told twice": {
		"## Phase 1: A\n## Phase 2: B\n## Phase 1: C\n", "1:A, 2:B, 3:C", "phases | phases, part 1 | phases, part 2",
	},
	"two lists of work":  {"## Plan\n1. A\n2. B\n## Tasks\n- [ ] C\n", "5:C", "boxes | numbered items under plan | 2"},
	"a title says done":  {"## Step 1: A (done)\na\n## Step 2: B\nb\n", "1:A (done), 3:B", "false | true"},
	"the plan says done": {"---\nstatus: completed\n---\n## Step 1: A\na\n", "4:A", "false | true"},
	"a status table": {
		"| Шаг | Статус |\n|---|---|\n| 1 | ✅ |\n| 2 | в работе |\n\n## Шаг 1: А\n## Шаг 2: Б\n", "6:А ✓, 7:Б", ""},
	"a table of titles": {
		"| # | What | How far |\n|---|---|---|\n| 1 | Model | Not done |\n| 2 | Login | Done (May) |\n\n## Model\n## Login\n",
		"6:Model, 7:Login ✓", ""},
	"a table of phases": {
		"| Phase | Status |\n|---|---|\n| Phase 1 | Complete |\n\n## Phase 1: P\n### Task 1: A\n## Phase 2: Q\n### Task 2: B\n", "6:A ✓, 8:B", ""},
	"a table of something else": {
		"| # | Bug | Status |\n|---|---|---|\n| 1 | Crash | Done |\n\n## Step 1: A\n## Step 2: B\n",
		"5:A, 6:B", "false | true"},
	"a tick that is no status": {"| Step | Risky |\n|---|---|\n| 1 | ✅ |\n\n## Step 1: A\n", "5:A", "false | true"},
	"status lines": {
		"## Step 1: A\n**Status**: Complete\n## Step 2: B\n**Status**: Not started\n", "1:A ✓, 3:B", "",
	},
	"todos that track steps": {
		cursor + "### Step 1: Queue\n### Step 2: Add the sender\n", "11:Queue ✓, 12:Add the sender", "",
	},
	"todos and chapters":    {cursor + "# T\n## Design\n## Data\n", "5:Add the queue ✓, 8:Add the sender", ""},
	"todos and other steps": {cursor + "## Step 1: A\n", "5:Add the queue ✓, 8:Add the sender", "todos | tasks"},
}

const cursor = "---\noverview: Not: YAML\ntodos:\n  - id: queue\n    content: Add the queue\n    status: completed\n" +
	"  - id: sender\n    content: \"Add the sender\"\n    status: pending # pending\n---\n"

func TestAPlanIsReadOrDoubted(t *testing.T) {
	for name, c := range doubts {
		p := mustParse(t, c.source)
		var offered []string
		for _, choice := range p.Readings {
			offered = append(offered, choice.Value)
		}
		_, steps, _ := strings.Cut(outlineText(p), " | ")
		if got := strings.Join(offered, " | "); steps != c.steps || got != c.offered {
			t.Errorf("%s: got %q and the readings %q", name, steps, got)
		}
	}
}

func TestEveryReadingCanBeChosen(t *testing.T) {
	for name, c := range doubts {
		for i, choice := range mustParse(t, c.source).Readings {
			file := "\ufeff" + strings.ReplaceAll(c.source, "\n", "\r\n")
			chosen, err := Choose([]byte(file), "plan.md", strconv.Itoa(i+1))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			p := mustParse(t, text.Decode(chosen))
			added := strings.Count(string(chosen), "\r\n") - strings.Count(file, "\r\n")
			markedDone := choice.Value == "true" && p.Steps[0].Done || choice.Value == "false" && !p.Steps[0].Done
			if len(p.Steps) != choice.Steps || p.Readings != nil || choice.Setting == "marked_done" && !markedDone ||
				added != 1 && added != 3 {
				t.Errorf("%s: %+v gave %s, from %q", name, choice, outlineText(p), chosen)
			}
		}
	}
}

func TestDesignChaptersAreDoubtedInTheBaseFolderToo(t *testing.T) {
	if parseAs(t, baseName, design).Doubt(baseName) == nil {
		t.Error("there is no doubt")
	}
}

func TestChooseRefusesWhatIsNoReading(t *testing.T) {
	for answer, want := range map[string]string{"3": "from 1 to 2", "boxes": "no such steps", "a\nb: c": "cannot be set"} {
		if _, err := Choose([]byte(design), "plan.md", answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", answer, err)
		}
	}
}

func TestReadingOfFindsAnEarlierReading(t *testing.T) {
	value, p := ReadingOf(doubts["steps in one chapter"].source, "plan.md", func(p *Plan) bool {
		return p.Steps[0].Title == "Architecture"
	})
	if value != "h2" || len(p.Steps) != 3 {
		t.Errorf("got %q", value)
	}
}

func TestATodosStatusIsItsTick(t *testing.T) {
	for _, body := range []string{"# T\n", "### Step 1: Queue\n### Step 2: Add the sender\n"} {
		source := cursor + body
		id := mustParse(t, source).Steps[1].ID
		ticked := string(Tick([]byte(source), "plan.md", id))
		if ticked != strings.Replace(source, "pending #", "completed #", 1) || WithoutTicks(ticked) != WithoutTicks(source) {
			t.Errorf("got %q", ticked)
		}
		if back := string(Untick([]byte(ticked), "plan.md", id)); back != source {
			t.Errorf("got %q", back)
		}
	}
}

func TestATasksOwnCheckIsItsGate(t *testing.T) {
	for check, want := range map[string][]string{
		"<automated>test -f a &amp;&amp; grep -q '<b>' a</automated>":   {"test -f a && grep -q '<b>' a"},
		"\n  <automated>\n    cd web\n    npm test\n  </automated>\n":   {"set -e\ncd web\nnpm test"},
		"<automated>`make`</automated>\n<automated>true</automated>":    {"make", "true"},
		"<automated>MISSING - an earlier task writes it</automated>":    nil,
		"<automated>cd /Users/ann/shop && npm test</automated>":         nil,
		"Run `make`, as `<automated>rm x</automated>` would elsewhere.": nil,
	} {
		source := fmt.Sprintf("<task type=\"auto\">\n<name>A</name>\n<verify>%s</verify>\n</task>\n", check)
		p := mustParse(t, source)
		if got := p.AllCommands(); !slices.Equal(got, want) || want != nil && len(p.Steps[0].Criteria) > 0 {
			t.Errorf("%q: got %q, and the criteria %q", check, got, p.Steps[0].Criteria)
		}
		if _, err := Export(source, "plan.md"); err != nil {
			t.Errorf("%q: %v", check, err)
		}
	}
}
