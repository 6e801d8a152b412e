package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/text"
)

// Choice is one of the ways in which a plan can be read.
type Choice struct {
	Description string `json:"description"`
	// Steps is how many that gives, and Line where the first one that it concerns starts.
	Steps int `json:"steps"`
	Line  int `json:"line"`
	// Setting and Value are what the file has once it is chosen.
	Setting string `json:"setting"`
	Value   string `json:"value"`
}

func (r reading) choice() Choice {
	var titles []string
	for _, b := range r.steps[:min(len(r.steps), 3)] {
		titles = append(titles, text.Line(b.whole, 32))
	}
	if len(r.steps) > len(titles) {
		titles = append(titles, "...")
	}
	description := fmt.Sprintf("%s is a step, which gives %d: %s", r.how, len(r.steps), strings.Join(titles, "; "))
	if r.key == "whole" {
		description = "the whole plan is one step"
	}
	return Choice{
		Description: description, Steps: len(r.steps), Line: r.steps[0].line + 1, Setting: "step_level", Value: r.key,
	}
}

func choicesAmong(readings []reading) (choices []Choice) {
	if len(readings) < 2 {
		return nil
	}
	for _, r := range readings {
		choices = append(choices, r.choice())
	}
	return choices
}

// DoubtError means that a plan can be read in several ways, and nobody has chosen one.
type DoubtError struct {
	Name     string
	Readings []Choice
}

// Doubt returns a *DoubtError if the plan, which has the given name, can be read in several ways.
func (p *Plan) Doubt(name string) error {
	if len(p.Readings) == 0 {
		return nil
	}
	return &DoubtError{Name: name, Readings: p.Readings}
}

func (e *DoubtError) Error() string {
	lines := []string{fmt.Sprintf("%s can be read in %d ways, of which the first is the likeliest:",
		e.Name, len(e.Readings))}
	for i, choice := range e.Readings {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, choice.Description))
	}
	command := shellquote.Join("gatekeeper", "plan", "choose", e.Name)
	remedy := fmt.Sprintf("Choose with `%s NUMBER`, which writes your answer into the file.", command)
	return strings.Join(append(lines, remedy), "\n")
}

// Choose returns a plan file that says how it is to be read, with every other byte as it was. The answer
// is the number of one of its Readings, or if it has none, a value for the setting that chooses its steps.
//
// The choice goes into the plan because a flag would be lost with the store, and every worker and later run would need
// it.
func Choose(file []byte, name, answer string) ([]byte, error) {
	source := text.Decode(file)
	choice := Choice{Setting: "step_level", Value: answer}
	p, err := Parse(source, name) // A setting that no longer fits the plan can be replaced.
	if n, notNumber := strconv.Atoi(answer); err == nil && notNumber == nil {
		if len(p.Readings) == 0 {
			return nil, fmt.Errorf("%s is not in doubt, so it has no reading %d; `gatekeeper plan show` says how it is read",
				name, n)
		}
		if n < 1 || n > len(p.Readings) {
			return nil, fmt.Errorf("%s has no reading %d; give a number from 1 to %d", name, n, len(p.Readings))
		}
		choice = p.Readings[n-1]
	}
	f := splitFile(file)
	if isJSON(source, name) {
		err = chooseTag(f, name, choice.Value)
	} else {
		err = f.set(choice.Setting, choice.Value)
	}
	if err != nil {
		return nil, err
	}
	if _, err := Parse(f.text(), name); err != nil {
		return nil, err
	}
	return f.bytes(), nil
}

var plainValue = text.Pattern(`^\w+$`)

// set gives a key of the front matter a value.
func (f *rawFile) set(key, value string) error {
	d, err := newDocument(f.text())
	if err != nil || strings.ContainsAny(value, "\"\\\n") {
		return fmt.Errorf("%s cannot be set to %q; `gatekeeper plan show` lists the readings", key, value)
	}
	line := key + ": " + value
	if d.frontMatter > 0 && d.lines[d.frontMatter-1] == "+++" {
		line = key + ` = "` + value + `"`
	} else if !plainValue().MatchString(value) {
		line = key + `: "` + value + `"`
	}
	switch old, has := d.settings[strings.ReplaceAll(key, "_", "")]; {
	case has:
		f.replace(old.line, old.line+1, f.fresh(line)...)
	case d.frontMatter > 0:
		f.replace(d.frontMatter-1, d.frontMatter-1, f.fresh(line)...)
	default:
		f.replace(0, 0, f.fresh("---", line, "---")...)
	}
	return nil
}

// ReadingOf finds the value of step_level under which a plan has the steps that fit a test, and
// returns the plan as it then is.
func ReadingOf(source, name string, fits func(*Plan) bool) (value string, p *Plan) {
	d, err := newDocument(source)
	if err != nil {
		return "", nil
	}
	// Each try is a whole parse, so a file of thousands of lists gets only its first ones and its last.
	const tries = 50
	readings := d.readings()
	if len(readings) > tries {
		readings = slices.Delete(readings, tries/2, len(readings)-tries/2)
	}
	for _, r := range readings {
		value = r.key
		if _, err := strconv.Atoi(value); err == nil {
			value = "h" + value // To Choose, a number is that of a reading.
		}
		f := splitFile([]byte(source))
		if f.set("step_level", value) != nil {
			continue
		}
		if p, err := Parse(f.text(), name); err == nil && fits(p) {
			return value, p
		}
	}
	return "", nil
}
