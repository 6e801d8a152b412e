package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Parse reads a plan's decoded text. Its name says whether it is in the base format's folder, and
// stands in for a missing title.
func Parse(source, name string) (*Plan, error) {
	if isJSON(source, name) {
		return parseJSON(source, name)
	}
	l, err := layoutOf(source, name)
	if err != nil {
		return nil, err
	}
	return l.Plan, nil
}

// layoutOf parses a markdown plan.
func layoutOf(source, name string) (*layout, error) {
	if isJSON(source, name) {
		return nil, fmt.Errorf("%s is JSON, which cannot be edited here; change it with the tool that wrote it, "+
			"or convert it with `gatekeeper plan import`", name)
	}
	d, err := newDocument(source)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	readings, err := d.read(name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s:%w", name, err)
	case len(readings) == 0:
		return nil, d.noSteps(name)
	case len(readings[0].steps) > maxSteps:
		return nil, tooManySteps(name, len(readings[0].steps))
	}
	return &layout{d.plan(source, name, readings), d, readings[0]}, nil
}

func tooManySteps(name string, steps int) error {
	return fmt.Errorf("%s has %d steps, and the limit is %d; split it into several plans", name, steps, maxSteps)
}

// plan makes a plan by the first of some plausible readings.
func (d *document) plan(source, name string, readings []reading) *Plan {
	r := readings[0]
	for i, step := range r.steps[1:] {
		r.steps[i].end = min(r.steps[i].end, step.line)
	}
	p := &Plan{Text: source, Reading: r.how, Readings: choicesAmong(readings), Title: d.settings["title"].value}
	if d.title != nil && (d.title.line < r.steps[0].line || r.key == "todos" || r.key == "whole") {
		p.Title = d.title.whole
	}
	p.Title = cmp.Or(p.Title, Stem(name))
	index := d.indexBoxes(r.steps)
	for _, b := range r.steps {
		p.Steps = append(p.Steps, d.stepOf(b, index[b]))
	}
	assignIDs(p.Steps)
	d.divideContext(p, r.steps)
	dependencies := d.applyFields(p, r)
	p.directory = newDirectory(p)
	d.resolveDependencies(p, dependencies)
	d.readFlow(p, r.steps)
	d.readStatuses(p, r)
	if _, told := d.settings["steplevel"]; !told && len(readings) == 1 && r.key != "todos" {
		d.remarkOnStrays(r.steps)
	}
	p.addRemarks(d.remarks, name)
	return p
}

func (p *Plan) addRemarks(remarks []Remark, name string) {
	slices.SortStableFunc(remarks, func(a, b Remark) int { return a.Line - b.Line })
	p.Remarks = slices.Compact(remarks)
	for _, remark := range p.Remarks {
		if remark.Kind == RemarkFence || remark.Kind == RemarkDependency {
			p.Warnings = append(p.Warnings, remark.At(name))
		}
	}
}

// Stem returns a file's name with no folder and no extension.
func Stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func (d *document) noSteps(name string) error {
	advice := []string{`start each step with a heading such as "## Step 1: Add the model", or with a box such as "- [ ] Add the model"`}
	for _, remark := range d.remarks {
		if remark.Kind == RemarkFence {
			advice = append(advice, remark.At(name))
			break
		}
	}
	return fmt.Errorf("%s %w; %s", name, ErrNoSteps, strings.Join(advice, "; "))
}

func (d *document) remark(kind RemarkKind, line int, format string, args ...any) {
	d.remarks = append(d.remarks, Remark{Kind: kind, Line: line + 1, Message: fmt.Sprintf(format, args...)})
}

// boxesIn returns the boxes below a block's first line.
func (d *document) boxesIn(b *block) []*block {
	find := func(line int) int {
		i, _ := slices.BinarySearchFunc(d.boxes, line, func(b *block, line int) int { return b.line - line })
		return i
	}
	return d.boxes[find(b.line+1):find(b.end)]
}

func (d *document) stepOf(b *block, indexed *box) Step {
	body := d.written[min(b.body, b.end):b.end]
	if b.shape == itemBlock {
		if i := slices.IndexFunc(body, func(line string) bool { return strings.TrimSpace(line) != "" }); i >= 0 {
			body = dedent(body, indentOf(body[i]))
		}
	}
	step := Step{
		Title: cmp.Or(b.title, b.whole, "Untitled step"),
		Line:  b.line + 1,
		Body:  joinTrimmed(body),
		Human: b.human || holdsStop(body),
		label: b.label,
	}
	content := step.Body
	if b.shape == elementBlock {
		content = anyTag().ReplaceAllString(content, "")
	}
	if strings.Contains(content, "<!--") {
		content = inlineComment().ReplaceAllString(content, "")
	}
	if strings.Trim(content, " \t\n-*_") == "" && (b.shape != itemBlock || b.title == "") {
		d.remark(RemarkEmpty, b.line, "the step %q is empty; say what it should do, or take it out", step.Title)
	}
	if b.shape == elementBlock {
		return step
	}
	for _, own := range []*box{indexed, b.box} {
		if own != nil {
			step.boxes = append(step.boxes, *own)
		}
	}
	decider := cmp.Or(indexed, b.box)
	for _, inner := range d.boxesIn(b) {
		step.boxes = append(step.boxes, *inner.box)
	}
	if decider != nil {
		step.Done = decider.ticked
	} else {
		step.Done = len(step.boxes) > 0 && !slices.ContainsFunc(step.boxes, func(b box) bool { return !b.ticked })
	}
	return step
}

// applyFields gives each field to the step that it is in, or to the plan. It returns what each step
// says that it depends on, which can only be resolved once all are known.
func (d *document) applyFields(p *Plan, r reading) [][]entry {
	dependencies := make([][]entry, len(r.steps))
	for _, f := range d.fields {
		holder := holderOf(f.line, r.steps)
		f.entries = slices.DeleteFunc(f.entries, func(e entry) bool { return holderOf(e.line, r.steps) != holder })
		if holder == nil {
			d.applyPlanField(p, f)
			continue
		}
		i, _ := slices.BinarySearchFunc(r.steps, holder, byLine)
		if f.name == dependsField && f.line != holder.line {
			dependencies[i] = append(dependencies[i], f.entries...)
		} else if f.line != holder.line || holder.shape == itemBlock {
			d.applyStepField(&p.Steps[i], f)
		}
	}
	for i, b := range r.steps {
		d.readAutomated(&p.Steps[i], b)
		if step := &p.Steps[i]; r.boxesAreCriteria && step.Criteria == nil {
			for _, inner := range d.boxesIn(b) {
				if name, _, _ := d.labelAt(inner.line); inner.kind != unitLabel && name == noField {
					step.Criteria = append(step.Criteria, inner.whole)
				}
			}
		}
	}
	return dependencies
}

func (d *document) applyPlanField(p *Plan, f field) {
	switch f.name {
	case criteriaField:
		p.Criteria = append(p.Criteria, d.criteriaOf(f)...)
	case commandsField:
		commands, unchecked := d.commandsOf(f)
		p.Commands, p.Criteria = append(p.Commands, commands...), append(p.Criteria, unchecked...)
	case gateField:
		if len(f.entries) > 0 && commandsInText(f.entries[0].text) != nil {
			d.remark(RemarkDoubt, f.line, `this gate is outside every step, so it is not run; commands for the whole plan go under "## Validation Commands"`)
		}
	}
}

func (d *document) applyStepField(step *Step, f field) {
	switch {
	case f.name == criteriaField:
		step.Criteria = append(step.Criteria, d.criteriaOf(f)...)
	case f.name == gateField, f.name == commandsField:
		commands, unchecked := d.commandsOf(f)
		step.Commands, step.Criteria = append(step.Commands, commands...), append(step.Criteria, unchecked...)
	case f.name == filesField:
		for _, e := range f.entries {
			step.Files = append(step.Files, filesIn(e.text)...)
		}
	case len(f.entries) == 0:
	case f.name == estimateField && step.Estimate == "":
		step.Estimate, _, _ = strings.Cut(f.entries[0].text, " | ")
	case f.name == idField && step.alias == "":
		step.alias = markup.Replace(f.entries[0].text)
	}
}

// criteriaOf lists a field's conditions. Commands among them are listed too, but never run.
func (d *document) criteriaOf(f field) (criteria []string) {
	for _, e := range f.entries {
		if e.code {
			commands, others := d.commandsInCode(e.line)
			for _, command := range append(commands, others...) {
				criteria = append(criteria, "`"+command+"`")
			}
		} else if !strings.HasSuffix(strings.TrimRight(e.text, "*"), ":") {
			criteria = append(criteria, e.text)
		}
	}
	return criteria
}
