package plan

import (
	"errors"
	"fmt"
	"reflect"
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

// Apply returns a plan file with some edits spliced in, and every other byte as it was. No step is
// renumbered. The one exception is a field that names a step by a title or a position that an edit
// changes, which gets the new name so that it means the same step.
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

var (
	errElements = errors.New("this plan's steps are <task> elements; change a step in its text, and add one in the file")
	errMisread  = errors.New("that edit would change how the rest of the plan is read; close any code fence in the step, " +
		"word its title as an instruction, or pin the reading with `step_level` in front matter")
)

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
	case hasForm && e.TextOnly() && !e.changesOnlyText(edit):
		return errElements
	case hasForm && oneLine(edit.Form.Title) == "":
		return errors.New("a step needs a title")
	case edit.Action == DeleteStep && count == 1:
		return errors.New("a plan needs at least one step; add another before you delete this one")
	}
	return nil
}

func (e *editor) changesOnlyText(edit Edit) bool {
	if edit.Action != ChangeStep {
		return false
	}
	f := edit.Form
	others := len(f.Files) + len(f.Criteria) + len(f.Gates) + len(f.Estimate) + len(f.DependsOn)
	return f.Title == e.Steps[edit.Step-1].Title && others == 0 && !f.Independent && f.Flow == Flow{}
}

func (e *editor) apply(edit Edit) error {
	if edit.Action == RenamePlan {
		return e.rename(text.Line(edit.Form.Title, maxValue))
	}
	if err := e.check(edit); err != nil {
		return err
	}
	before := e.layout
	origins, edited, err := e.rearrange(edit)
	if err != nil {
		return err
	}
	if !e.stillReadsAs(before, origins, edited) {
		return errMisread
	}
	m := mender{editor: e, earlier: before, origins: origins}
	if err := m.mend(); err != nil {
		return err
	}
	if err := m.checkNeeds(edited); err != nil {
		return err
	}
	retyped := edit.Action == ChangeStep && edit.Form.Text != before.form(edited).Text
	if edited >= 0 {
		if err := e.fillChecked(edited, m.repointed(edit.Form)); err != nil {
			return err
		}
	}
	for i, origin := range origins {
		// Boxes that are typed in the text say what their author means them to.
		if origin >= 0 && e.Steps[i].Done != before.Steps[origin].Done && (i != edited || !retyped) {
			return fmt.Errorf("that edit would change whether step %d counts as done, which its ticks decide; "+
				"reword its box, and do not remove it", i+1)
		}
	}
	return nil
}

// rearrange adds, retitles, moves or deletes a step. It returns each step's earlier index, or -1 for a
// new one, and the index of the step that has a form to be filled, or -1.
func (e *editor) rearrange(edit Edit) (origins []int, edited int, err error) {
	for i := range e.steps {
		origins = append(origins, i)
	}
	i, to := edit.Step-1, edit.To-1
	switch edit.Action {
	case AddStep:
		e.insert(to, e.file.fresh(e.newStep(min(to, len(e.steps)-1), edit.Part, oneLine(edit.Form.Title))...))
		return slices.Insert(origins, to, -1), to, nil
	case ChangeStep:
		if edit.Form.Title != e.Steps[i].Title {
			e.retitle(i, oneLine(edit.Form.Title))
		}
		return origins, i, nil
	case MoveStep:
		e.move(i, to)
		return slices.Insert(slices.Delete(origins, i, i+1), to, i), -1, nil
	}
	for other, step := range e.Steps {
		if other != i && slices.Contains(step.Needs(), edit.Step) {
			return nil, -1, fmt.Errorf("step %d needs step %d; take that out of it before you delete the step",
				other+1, edit.Step)
		}
	}
	e.file.replace(e.extent(i))
	return slices.Delete(origins, i, i+1), -1, nil
}

// stillReadsAs reports whether the file has the steps that it should, and all but one are untouched.
func (e *editor) stillReadsAs(before *layout, origins []int, edited int) bool {
	if e.reread() != nil || len(e.steps) != len(origins) {
		return false
	}
	content := func(step Step) string { return step.Title + "\n" + strings.TrimRight(step.Body, "- \n") }
	for i, origin := range origins {
		if i != edited && content(e.Steps[i]) != content(before.Steps[origin]) {
			return false
		}
	}
	return true
}

// fillChecked fills a step's form, and says so if the plan would not be read as the form means.
func (e *editor) fillChecked(i int, want Form) error {
	before, old := e.layout, e.form(i).Form
	if reflect.DeepEqual(old, want) {
		return nil
	}
	if err := e.fill(i, want); err != nil {
		return err
	}
	for k, step := range e.Steps {
		if step.Title != before.Steps[k].Title && (k != i || !e.TextOnly()) {
			return errMisread
		}
	}
	if e.linesOutsideSteps() != before.linesOutsideSteps() {
		return errMisread
	}
	return checkFilled(i+1, old, want, e.form(i).Form, e.Steps[i].Commands)
}

// checkFilled compares the parts that a form changed with how they are now read.
func checkFilled(position int, old, want, got Form, commands []Command) error {
	dropped := without(old.DependsOn, want.DependsOn)
	if without(want.DependsOn, got.DependsOn) != nil || !slices.Equal(without(dropped, got.DependsOn), dropped) {
		return errNeeds(position)
	}
	misread := want.Flow.When != old.Flow.When && got.Flow.When != want.Flow.When
	for k, word := range want.Flow.words() {
		misread = misread || word != old.Flow.words()[k] && word != got.Flow.words()[k]
	}
	if misread {
		return fmt.Errorf("step %d would not run as its form says; name another step in its condition, a model in one word, "+
			"an agent among %s, and 1 or more attempts", position, strings.Join(Agents, ", "))
	}
	for _, gate := range tidiedCommands(want.Gates) {
		if !strings.Contains(gate, "\n") && !slices.ContainsFunc(commands, func(c Command) bool { return c.Run == gate }) {
			return fmt.Errorf("the gate %q would be read as prose, and never run; give a command with no placeholder", gate)
		}
	}
	return nil
}

func errNeeds(position int) error {
	return fmt.Errorf("step %d would not depend on the steps that it should; a step cannot depend on itself, "+
		"and a dependency in a title must be changed there", position)
}
