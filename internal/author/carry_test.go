package author

import (
	"fmt"
	"strings"
	"testing"

	"gatekeeper/internal/plan"
)

func TestEditsAreCarriedOverToAChangedPlan(t *testing.T) {
	// A step is written as its title, with any text after a colon.
	open := func(steps string) (Editable, []byte) {
		source := "# Plan\n"
		for step := range strings.FieldsSeq(steps) {
			title, body, _ := strings.Cut(step, ":")
			source += fmt.Sprintf("\n## Build %s\n%s\n", title, body)
		}
		e, err := editable("plan.md", "", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		return e, []byte(source)
	}
	change := func(step int, title string, needs ...int) plan.Edit {
		return plan.Edit{Action: plan.ChangeStep, Step: step, Form: plan.Form{Title: "Build " + title, Text: "mine", DependsOn: needs}}
	}
	add := plan.Edit{Action: plan.AddStep, To: 4, Form: plan.Form{Title: "Build n"}}
	move := func(step, to int) plan.Edit { return plan.Edit{Action: plan.MoveStep, Step: step, To: to} }
	remove := plan.Edit{Action: plan.DeleteStep, Step: 2}
	for _, c := range []struct {
		name, theirs    string
		edits           []plan.Edit
		want, contested string
	}{
		{"a step came first", "x a b c", []plan.Edit{change(2, "b", 1)}, "x a b:mine[2] c", ""},
		{"another step changed", "a:theirs b c", []plan.Edit{change(2, "b")}, "a:theirs b:mine c", ""},
		{"the same step changed", "a b:theirs c", []plan.Edit{change(2, "b")}, "a b:mine c", "Build b"},
		{"the changed step went", "a c", []plan.Edit{change(2, "b"), change(2, "z")}, "a c z:mine", ""},
		{"a needed step went", "b c", []plan.Edit{change(3, "c", 1, 2)}, "b c:mine[1]", ""},
		{"the deleted step went", "a c", []plan.Edit{remove, change(2, "c")}, "a c:mine", ""},
		{"the deleted step changed", "a b:theirs c", []plan.Edit{remove}, "a c", "Build b"},
		{"the moved step went", "a c", []plan.Edit{move(2, 1), change(2, "a")}, "a:mine c", ""},
		{"a new step is moved", "x a b c y", []plan.Edit{add, move(4, 2), change(2, "n")}, "x a n:mine b c y", ""},
	} {
		earlier, _ := open("a b c")
		now, source := open(c.theirs)
		carried, contested := now.CarryOver(earlier.Marks(), c.edits)
		edited, err := plan.Apply(source, "plan.md", carried...)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		result, _ := editable("plan.md", "", edited)
		var got []string
		for _, step := range result.Steps {
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(step.Title, "Build ")+":"+step.Text, ":")+strings.TrimPrefix(fmt.Sprint(step.DependsOn), "[]"))
		}
		if strings.Join(got, " ") != c.want || strings.Join(contested, " ") != c.contested {
			t.Errorf("%s: got %q contesting %q, want %q contesting %q", c.name, got, contested, c.want, c.contested)
		}
	}
}
