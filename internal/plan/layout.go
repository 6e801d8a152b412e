package plan

import (
	"slices"
	"strings"
)

// layout is a plan with the lines that each of its steps takes up, for code that rewrites it.
type layout struct {
	*Plan
	*document
	reading
}

// textEnd returns the line after a step's own text, which leaves out the blank lines and the rule
// that part it from what follows.
func (l *layout) textEnd(b *block) int {
	end := b.end
	for end > max(b.body, b.line+1) && (l.lines[end-1] == "" || !l.hidden[end-1] && l.lines[end-1] == "---") {
		end--
	}
	return end
}

// headingsBelow returns some markdown with its headings pushed down, if need be, to below a level.
func headingsBelow(level int, markdown string) string {
	// A first line keeps a rule at the top from being read as front matter.
	d, err := newDocument("text\n\n" + markdown)
	if err != nil || len(d.headings) == 0 {
		return markdown
	}
	shift := level + 1 - slices.MinFunc(d.headings, func(a, b *block) int { return a.level - b.level }).level
	if shift <= 0 {
		return markdown
	}
	lines := d.written
	for _, h := range slices.Backward(d.headings) {
		title := after(d.lines[h.line], hashHeading().FindString(opening(d.lines[h.line])))
		lines = slices.Replace(lines, h.line, h.body, hashes(min(h.level+shift, 6))+" "+title)
	}
	return strings.Join(lines[2:], "\n")
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// shortName returns the plainest words that a field can use for the step at a position.
func (p *Plan) shortName(position int) string {
	step := p.Steps[position-1]
	name := step.label.name
	if step.label.kind == bareLabel {
		name = "Step " + name
	}
	for _, candidate := range []string{name, step.Title} {
		if candidate != "" && slices.Equal(p.Find(candidate), []int{position}) {
			return candidate
		}
	}
	return step.ID
}

func capitalised(s string) string {
	for i := range s {
		if i > 0 {
			return strings.ToUpper(s[:i]) + s[i:]
		}
	}
	return strings.ToUpper(s)
}

// linesOutsideSteps counts those that have any text.
func (l *layout) linesOutsideSteps() (count int) {
	for i, line := range l.lines {
		if line != "" && holderOf(i, l.steps) == nil {
			count++
		}
	}
	return count
}
