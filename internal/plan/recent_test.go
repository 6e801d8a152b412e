package plan

import (
	"reflect"
	"testing"
)

func TestBoxesThatAreRememberedAreThoseOfAFreshParse(t *testing.T) {
	for _, source := range []string{
		"## Step 1: A [ ]\n- [ ] One\n- [x] Two\n## [ ] Step 2: B\r\n- [~] Three\n",
		"# Plan\n- [ ] Add A\n  - [ ] Inner\n- [ ] Add B\n- [ ] Add B\n",
		"- [ ] Task 1: A\n- [ ] Task 2: B\n## Task 1: A\nDo it.\n## Task 2: B\nDo it.\n",
	} {
		p, err := Parse(source, "plan.md")
		if err != nil {
			t.Fatal(err)
		}
		file := []byte(source)
		for _, id := range p.IDs() {
			file = Tick(file, "plan.md", id)
			remembered, _ := boxesIn(string(file), "plan.md")
			fresh, _ := Parse(string(file), "plan.md")
			for i, step := range fresh.Steps {
				if remembered[i].ID != step.ID || !reflect.DeepEqual(remembered[i].boxes, step.boxes) {
					t.Errorf("in %q, step %d is %+v, want %+v", file, i+1, remembered[i].boxes, step.boxes)
				}
			}
		}
	}
}
