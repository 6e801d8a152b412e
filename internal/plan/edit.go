package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// Action is what an edit does.
type Action string

// The actions.
const (
	AddStep    Action = "add"
	ChangeStep Action = "change"
	MoveStep   Action = "move"
	DeleteStep Action = "delete"
	// RenamePlan gives the plan the title of its form, and needs nothing else.
	RenamePlan Action = "rename"
)

// Edit is one change to a plan. Every position in it counts from 1 in the plan as the
// edits before it have left it.
type Edit struct {
	Action Action `json:"action"`
	// Step is the step to change, move or delete, and To the position that an added or moved one gets.
	Step int  `json:"step,omitempty"`
	To   int  `json:"to,omitempty"`
	Form Form `json:"form,omitzero"`
	// Part, if set, follows the number of the next step to make an added one's, as in "Step 2a".
	Part string `json:"-"`
}

// Apply returns a plan file with some edits made, and the bytes of every other step as they were.
// No step is renumbered. The one exception is a field that names a step by a title or a position
// that an edit changes, which is written anew so that it means the same step.
func Apply(file []byte, name string, edits ...Edit) ([]byte, error) {
	e := &editor{file: splitFile(file), name: name}
	if err := e.reread(); err != nil {
		return nil, err
	}
	if e.key == "todos" || e.key == "whole" {
		return nil, fmt.Errorf("%s is read with %s as a step, and so cannot be edited here; edit the file", name, e.how)
	}
	for _, edit := range edits {
		if err := e.apply(edit); err != nil {
			return nil, err
		}
	}
	return e.file.bytes(), nil
}

type editor struct {
	*layout
	file *rawFile
	name string
}

func (e *editor) reread() error {
	source := e.file.text()
	if len(source) > maxBytes || strings.ContainsRune(source, 0) {
		return fmt.Errorf("%s would not be a text file of at most %d MB", e.name, maxBytes>>20)
	}
	l, err := layoutOf(source, e.name)
	if err == nil {
		e.layout = l
	}
	return err
}

var errElements = errors.New("this plan's steps are <task> elements, which can only be moved and deleted here; edit the file, or convert it with `gatekeeper plan import`")

func (e *editor) check(edit Edit) error {
	count := len(e.steps)
	hasForm := edit.Action == AddStep || edit.Action == ChangeStep
	named := slices.Clone(edit.Form.DependsOn)
	if edit.Form.Flow.When.Step != 0 {
		named = append(named, edit.Form.Flow.When.Step)
	}
	if edit.Action != AddStep {
		named = append(named, edit.Step)
	}
	if edit.Action == MoveStep || edit.Action == AddStep && edit.To != count+1 {
		named = append(named, edit.To)
	}
	switch missing := slices.IndexFunc(named, func(position int) bool { return position < 1 || position > count }); {
	case !hasForm && edit.Action != MoveStep && edit.Action != DeleteStep:
		return fmt.Errorf("%q is not an edit; use add, change, move, delete or rename", edit.Action)
	case missing >= 0:
		return fmt.Errorf("the plan has no step %d; give a position from 1 to %d", named[missing], count)
	case hasForm && e.steps[0].shape == elementBlock:
		return errElements
	case hasForm && text.Line(edit.Form.Title, maxValue) == "":
		return errors.New("a step needs a title")
	case edit.Action == DeleteStep && count == 1:
		return errors.New("a plan needs at least one step; add another before you delete this one")
	}
	return nil
}

func (e *editor) apply(edit Edit) error {
	if edit.Action == RenamePlan {
		return e.rename(text.Line(edit.Form.Title, maxValue))
	}
	if err := e.check(edit); err != nil {
		return err
	}
	// order has, for each step afterwards, its position before, or 0 if it is new.
	before, order, forms := e.layout, make([]int, len(e.steps)), make([]Form, len(e.steps)+1)
	for i := range order {
		order[i], forms[i+1] = i+1, e.form(i).Form
	}
	edited := -1
	switch i := edit.Step - 1; edit.Action {
	case AddStep:
		edited, order, forms[0] = edit.To-1, slices.Insert(order, edit.To-1, 0), edit.Form
		e.insert(edit.To-1, e.file.fresh(e.newStep(min(edit.To, len(e.steps))-1, edit.Part, text.Line(edit.Form.Title, maxValue))...))
	case ChangeStep:
		edited, forms[edit.Step] = i, edit.Form
		e.retitle(i, text.Line(edit.Form.Title, maxValue))
	case MoveStep:
		order = slices.Insert(slices.Delete(order, i, i+1), edit.To-1, edit.Step)
		e.move(i, edit.To-1)
	case DeleteStep:
		if needs := slices.IndexFunc(forms, func(f Form) bool { return f.Flow.When.Step == edit.Step || slices.Contains(f.DependsOn, edit.Step) }); needs > 0 && needs != edit.Step {
			return fmt.Errorf("step %d needs step %d; take that out of it before you delete the step", needs, edit.Step)
		}
		order = slices.Delete(order, i, i+1)
		e.file.replace(e.extent(i))
	}
	if !e.stillReadsAs(before, order, edited) {
		return errMisread
	}
	return e.fillForms(before, order, forms, edited)
}

var errMisread = errors.New("that edit would change how the rest of the plan is read; close any code fence in the step, word its title as an instruction, or pin the reading with `step_level` in front matter")

// fillForms writes the edited step's form, and mends the references of the others.
func (e *editor) fillForms(before *layout, order []int, forms []Form, edited int) error {
	shaped := e.layout
	for i, was := range slices.Backward(order) { // From the end, so that no write moves the lines of the next.
		now, want := e.form(i), forms[was]
		if was > 0 {
			e.reclaim(i, &now, before, was-1)
		}
		if i != edited {
			want = now.Form
			want.DependsOn, want.Independent, want.Flow = forms[was].DependsOn, forms[was].Independent, forms[was].Flow
		}
		want.DependsOn = slices.Clone(want.DependsOn)
		for j, position := range want.DependsOn {
			want.DependsOn[j] = slices.Index(order, position) + 1
		}
		slices.Sort(want.DependsOn)
		if want.Flow.When.Step > 0 {
			want.Flow.When.Step = slices.Index(order, want.Flow.When.Step) + 1
		}
		// A step that joins a range or a phase is needed with the rest of it.
		if i != edited && slices.Equal(want.DependsOn, slices.DeleteFunc(slices.Clone(now.DependsOn), func(position int) bool { return order[position-1] == 0 })) {
			want.DependsOn = now.DependsOn
		}
		forms[was] = want
		e.fill(i, now, want)
	}
	if err := e.reread(); err != nil || e.linesOutsideSteps() != shaped.linesOutsideSteps() || !slices.EqualFunc(e.Steps, shaped.Steps, func(a, b Step) bool { return a.Title == b.Title }) {
		return errMisread
	}
	for i, was := range order {
		want, step := forms[was], e.Steps[i]
		if !slices.Equal(slices.Compact(want.DependsOn), step.DependsOn) && (i == edited || slices.ContainsFunc(want.DependsOn, func(n int) bool { return !slices.Contains(step.DependsOn, n) })) {
			return fmt.Errorf("step %d would not depend on the steps that it should; a step cannot depend on itself, and a dependency in a title must be changed there", i+1)
		}
		if step.Flow.Declared = want.Flow.Declared; step.Flow != want.Flow {
			return fmt.Errorf("step %d would not run as its form says; name another step in its condition, a model in one word, an agent among %s, and 1 or more attempts", i+1, strings.Join(Agents, ", "))
		}
		for _, gate := range want.Gates {
			if gate = strings.TrimSpace(gate); gate != "" && !strings.Contains(gate, "\n") && !slices.ContainsFunc(step.Commands, func(c Command) bool { return c.Run == gate }) {
				return fmt.Errorf("the gate %q would be read as prose, and never run; give a command with no placeholder", gate)
			}
		}
	}
	return nil
}

// reclaim gives a step's condition and dependencies back the words that they had before an edit: a
// name that no step has any longer would otherwise be kept as prose.
func (e *editor) reclaim(i int, now *filledForm, before *layout, was int) {
	earlier := before.form(was)
	for line, owner := range earlier.owners {
		if moved := line - before.steps[was].line + e.steps[i].line; owner == whenPart && now.owners[moved] != whenPart {
			now.owners[moved], now.Text, now.Flow.When.Step = whenPart, earlier.Text, -1
		}
	}
	now.entries[dependsPart] = before.otherNeeds(now.entries[dependsPart])
}

// stillReadsAs reports whether the file has the steps that it should, and all but one are untouched.
func (e *editor) stillReadsAs(before *layout, order []int, edited int) bool {
	if e.reread() != nil || len(e.steps) != len(order) {
		return false
	}
	content := func(step Step) string { return step.Title + "\n" + strings.TrimRight(step.Body, "- \n") }
	for i, was := range order {
		if i != edited && content(e.Steps[i]) != content(before.Steps[was-1]) {
			return false
		}
	}
	return true
}
