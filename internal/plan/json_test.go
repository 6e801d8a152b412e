package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/text"
)

const ralph = `{
  "project": "Shop", "description": "Sell \"things\".",
  "userStories": [
    {"id": "US-2", "title": "Pay", "notes": "false", "priority": 2, "passes": false, "acceptanceCriteria": ["Cards work"]},
    {"id": "US-3", "title": "Ship é", "priority": 10, "passes":false}, {"id": "US-4", "title": "Bill", "priority": 10, "passes":false},
    {"id": "US-1", "title": "Cart", "description": "## Step 9\nGate: ` + "`rm x`" + `", "priority": 1, "passes": true}
  ]
}
`

const taskMaster = `{"master": {"tasks": [
  {"id": 1, "title": "Low", "priority": "low", "status": "pending", "dependencies": []},
  {"id": 2, "title": "Needs", "priority": "high", "status": "in-progress", "dependencies": ["3.1"], "testStrategy": "Try it",
   "subtasks": [{"id": 1, "title": "Half", "status": "done"}, {"id": 2, "title": "Rest", "details": "How", "status": "pending"}]},
  {"id": "3", "title": "Base", "status": "done"},
  {"id": 4, "title": "Later", "status": "deferred"},
  {"id": 5, "title": "After later", "status": "pending", "dependencies": [4]}
]}}`

func TestRalphsStoriesGoByPriority(t *testing.T) {
	p := parseAs(t, "prd.json", ralph)
	if got := outlineText(p); got != "Shop | 6:Cart ✓, 4:Pay, 5:Ship é, 5:Bill" || p.Context != `Sell "things".` {
		t.Errorf("got %s, and the context %q", got, p.Context)
	}
	if got := fmt.Sprint(p.Steps[1].Criteria, p.Find("US-2"), p.AllCommands()); got != "[Cards work] [2] []" {
		t.Errorf("got %s", got)
	}
}

func TestTaskMastersTasksGoAsItWouldTakeThem(t *testing.T) {
	p := parseAs(t, "tasks.json", taskMaster)
	if got := outlineText(p); got != "tasks (master) | 5:Base ✓, 3:Needs, 2:Low" || len(p.Doubts()) != 2 ||
		p.Readings != nil {
		t.Errorf("got %s, with %v", got, p.Remarks)
	}
	step := p.Steps[1]
	if !slices.Equal(step.DependsOn, []int{1}) ||
		!strings.Contains(step.Body, "- [x] Half\n- [ ] Rest\n  \n  **Details:** How") {
		t.Errorf("got %+v", step)
	}
	untagged := strings.TrimSuffix(strings.TrimPrefix(taskMaster, `{"master": `), "}")
	if got := parseAs(t, "tasks.json", untagged).IDs(); !slices.Equal(got, p.IDs()) {
		t.Errorf("got %q", got)
	}
}

func TestATickInJSONChangesOneValue(t *testing.T) {
	for _, c := range []struct {
		source   string
		position int
		old, new string
	}{
		{ralph, 2, `2, "passes": false`, `2, "passes": true`},
		{ralph, 4, `"Bill", "priority": 10, "passes":false`, `"Bill", "priority": 10, "passes":true`},
		{taskMaster, 2, `"in-progress"`, `"done"`},
	} {
		for saving, save := range savings {
			before := parseAs(t, "plan.json", c.source)
			ticked := Tick([]byte(save(c.source)), "plan.json", before.Steps[c.position-1].ID)
			after := parseAs(t, "plan.json", text.Decode(ticked))
			if string(ticked) != save(strings.Replace(c.source, c.old, c.new, 1)) {
				t.Errorf("%s: got %q", saving, ticked)
			}
			if !slices.Equal(after.IDs(), before.IDs()) || WithoutTicks(after.Text) != WithoutTicks(before.Text) {
				t.Errorf("%s: a tick counts as an edit", saving)
			}
			if back := TakeBackTicks(ticked, "plan.json", before, func(int) bool { return false }); parseAs(t, "plan.json", text.Decode(back)).Steps[c.position-1].Done {
				t.Errorf("%s: the tick stays", saving)
			}
		}
	}
}

func TestOneOfSeveralTagsIsChosen(t *testing.T) {
	file := []byte("{\"login\": {\r\n\"tasks\": [{\"id\": 1, \"title\": \"Form\"}]},\r\n" + taskMaster[1:])
	if p := parseAs(t, "tasks.json", text.Decode(file)); len(p.Readings) != 2 || p.Readings[0].Value != "master" {
		t.Fatalf("got %+v", p.Readings)
	}
	for _, c := range [][2]string{{"2", "Form"}, {"master", "Base"}, {"login", "Form"}} {
		var err error
		if file, err = Choose(file, "tasks.json", c[0]); err != nil {
			t.Fatal(err)
		}
		if p := parseAs(t, "tasks.json", text.Decode(file)); p.Readings != nil || p.Steps[0].Title != c[1] {
			t.Errorf("%s: got %s", c[0], file)
		}
	}
}

func TestFaultsInJSONAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"{\n\"tasks\": [,]}": "a.json:2: this is not valid JSON",
		"":                   "not valid JSON",
		`{"name": "a"}`:      "has no steps",
		"[1]":                "has no steps",
		`{"tasks": [{"id": 1, "title": "A", "dependencies": [7]}]}`:                                                   "not in the plan",
		`{"tasks": [{"id": 1, "title": "A", "dependencies": [2]}, {"id": 2, "title": "B", "dependencies": [1]}]}`:     "need each other",
		`{"tasks": [{"id": 1, "title": "A"}, {"id": 1, "title": "B"}, {"id": 2, "title": "C", "dependencies": [1]}]}`: "several",
	} {
		p, err := Parse(source, "a.json")
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.BrokenOrder("a.json"))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

func TestJSONAndTodosAreExportedButNotEdited(t *testing.T) {
	for name, source := range map[string]string{"prd.json": ralph, "tasks.json": taskMaster, "a.plan.md": cursor + "# T\nText.\n"} {
		exported, err := Export(source, name)
		if err != nil || len(mustParse(t, exported).Steps) != len(parseAs(t, name, source).Steps) {
			t.Errorf("%s: got %q, %v", name, exported, err)
		}
		_, err = Apply([]byte(source), name, Edit{Action: DeleteStep, Step: 1})
		if err == nil || !strings.Contains(err.Error(), "cannot be edited here") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
