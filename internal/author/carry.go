package author

import (
	"encoding/json"
	"slices"

	"gatekeeper/internal/plan"
)

// StepMark is enough to find a step in a later version of its plan, and to tell whether it has changed.
type StepMark struct{ ID, Digest string }

// Marks returns the mark of each step.
func (e Editable) Marks() []StepMark {
	marks := make([]StepMark, len(e.Steps))
	for i, step := range e.Steps {
		// Positions shift when other steps come and go, so the steps that it names go by their titles.
		form, named := step.Form, []string{}
		for _, position := range append(slices.Clone(form.DependsOn), form.Flow.When.Step) {
			if position > 0 {
				named = append(named, e.Steps[position-1].Title)
			}
		}
		form.DependsOn, form.Flow.When.Step = nil, 0
		data, _ := json.Marshal([]any{form, named}) // Plain data.
		marks[i] = StepMark{step.ID, versionOf(data)[:16]}
	}
	return marks
}

// CarryOver rewrites edits that were made to an earlier version, given by its marks, for this one.
// A changed step that has since gone is added at the end, so no text is lost. It also returns the
// titles of the steps in which the edits would undo someone else's change.
func (e Editable) CarryOver(earlier []StepMark, edits []plan.Edit) (carried []plan.Edit, contested []string) {
	now := e.Marks()
	ids := func(marks []StepMark) (all []string) {
		for _, mark := range marks {
			all = append(all, mark.ID)
		}
		return all
	}
	// Each list has its plan's steps as the edits so far have left them. A step has one number in both.
	var c carrier
	for i := range earlier {
		c.mine = append(c.mine, i)
	}
	partners, changed := plan.Match(ids(earlier), ids(now)), map[int]string{}
	for i, mark := range now {
		was := slices.Index(ids(earlier), partners[mark.ID])
		if was < 0 {
			was = len(earlier) + i
		} else if earlier[was].Digest != mark.Digest {
			changed[was] = e.Steps[i].Title
		}
		c.theirs = append(c.theirs, was)
	}
	for n, edit := range edits {
		if edit.Step >= 1 && edit.Step <= len(c.mine) && edit.Action != plan.MoveStep {
			if title, is := changed[c.mine[edit.Step-1]]; is && !slices.Contains(contested, title) {
				contested = append(contested, title)
			}
		}
		if moved, needed := c.carry(edit, -1-n); needed {
			carried = append(carried, moved)
		}
	}
	return carried, contested
}

type carrier struct{ mine, theirs []int }

// position returns where a step of mine is among theirs, or 0.
func (c *carrier) position(mine int) int {
	if mine < 1 || mine > len(c.mine) {
		return 0
	}
	return slices.Index(c.theirs, c.mine[mine-1]) + 1
}

// place puts a step at a position of mine, and among theirs after the nearest step that it follows.
func (c *carrier) place(step, to int) int {
	to = min(max(to, 1), len(c.mine)+1)
	after := 0
	for before := to - 1; before > 0 && after == 0; before-- {
		after = c.position(before)
	}
	c.mine, c.theirs = slices.Insert(c.mine, to-1, step), slices.Insert(c.theirs, after, step)
	return after + 1
}

// carry takes one edit, and the number for any step that it adds.
func (c *carrier) carry(edit plan.Edit, fresh int) (carried plan.Edit, needed bool) {
	if edit.Action == plan.RenamePlan {
		return edit, true
	}
	carried = plan.Edit{Action: edit.Action, Step: c.position(edit.Step), Form: edit.Form}
	carried.Form.DependsOn = nil
	for _, position := range edit.Form.DependsOn {
		if now := c.position(position); now > 0 {
			carried.Form.DependsOn = append(carried.Form.DependsOn, now)
		}
	}
	carried.Form.Flow.When.Step = c.position(edit.Form.Flow.When.Step)
	if carried.Form.Flow.When.Step == 0 {
		carried.Form.Flow.When = plan.Condition{}
	}
	if edit.Action == plan.AddStep {
		carried.To = c.place(fresh, edit.To)
		return carried, true
	}
	if edit.Step < 1 || edit.Step > len(c.mine) {
		return carried, false
	}
	step, present := c.mine[edit.Step-1], carried.Step > 0
	if edit.Action == plan.ChangeStep {
		if !present {
			c.theirs = append(c.theirs, step)
			carried.Action, carried.To = plan.AddStep, len(c.theirs)
		}
		return carried, true
	}
	isIt := func(other int) bool { return other == step }
	c.mine, c.theirs = slices.DeleteFunc(c.mine, isIt), slices.DeleteFunc(c.theirs, isIt)
	if edit.Action == plan.MoveStep {
		carried.To = c.place(step, edit.To)
		if !present {
			c.theirs = slices.DeleteFunc(c.theirs, isIt)
		}
	}
	return carried, present
}
