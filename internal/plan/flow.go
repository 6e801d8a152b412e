package plan

import (
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// Flow is what a step's fields say about when and how it runs.
type Flow struct {
	// Declared says that the step states what it depends on, even if that is nothing.
	Declared bool      `json:"-"`
	When     Condition `json:"when,omitzero"`
	Approval bool      `json:"approval,omitempty"`
	Model    string    `json:"model,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	Attempts int       `json:"attempts,omitempty"`
}

// Condition holds if the step at a position succeeded, or with Failed if it failed. The zero value always holds.
type Condition struct {
	Step   int  `json:"step"`
	Failed bool `json:"failed"`
}

// Plans use these labels for other things too: "When: the user logs in", "Model: User has a name".
// A value that cannot be meant for gatekeeper is left as prose.
var (
	flowField = text.Pattern(`(?i)^[\s>|]*(?:[-*+]\s+)?[*_]*(when|approval|model|agent|attempts)[*_]*\s*[:|][*_]*\s*(.*?)[\s|.]*$`)
	condition = text.Pattern(`(?i)^(.+?)\s+(?:has\s+)?(?:(succeeded|succeeds|passed|passes|worked|works)|failed|fails)$`)
	modelName = text.Pattern(`^(?:(?i:opus|sonnet|haiku)\S*|(?:[a-z]|[A-Z][\w.:/@-]*\d)[\w.:/@\[\]-]*)$`)
)

// Agents are the words that a step's Agent field may have.
var Agents = []string{"claude", "codex", "gemini", "opencode", "acp", "command"}

func (d *document) readFlow(p *Plan, steps []*block) {
	for i, b := range steps {
		for line := b.line + 1; line < b.end; line++ {
			if d.hidden[line] || !strings.ContainsAny(opening(d.lines[line]), ":|") {
				continue
			}
			if m := flowField().FindStringSubmatch(narrow(d.lines[line])); m != nil {
				d.setFlow(p, i+1, line, strings.ToLower(m[1]), strings.Trim(m[2], "`*_\" "))
			}
		}
	}
	d.remarkOnCycles(p)
}

func (d *document) setFlow(p *Plan, position, line int, name, value string) {
	flow, word := &p.Steps[position-1].Flow, strings.ToLower(value)
	switch name {
	case "when":
		d.setCondition(p, position, line, value)
	case "approval":
		if flow.Approval = slices.Contains([]string{"required", "yes", "true", "needed"}, word); !flow.Approval &&
			!noDependency[word] && word != "not required" {
			d.remark(RemarkDoubt, line, `this does not hold the step for approval; "Approval: required" does`)
		}
	case "model":
		if modelName().MatchString(value) && !sourceFile().MatchString(value) {
			flow.Model = value
		}
	case "agent":
		if slices.Contains(Agents, word) {
			flow.Agent = word
		} else if value != "" && !strings.Contains(value, " ") {
			d.remark(RemarkDoubt, line, "%q is not an agent that gatekeeper runs (%s), so the step gets the usual one",
				value, strings.Join(Agents, ", "))
		}
	case "attempts":
		if n, err := strconv.Atoi(value); err == nil && n > 0 {
			flow.Attempts = n
		} else if value != "" && !strings.Contains(value, " ") {
			d.remark(RemarkDependency, line, "step %d has %q for its attempts; give a whole number, 1 or more", position, value)
		}
	}
}

var sourceFile = text.Pattern(`\.(?:go|py|rb|[jt]sx?|java|kt|rs|php|cs|sql|prisma|json|ya?ml|md)$`)

func (d *document) setCondition(p *Plan, position, line int, value string) {
	m := condition().FindStringSubmatch(value)
	if m == nil {
		if ref, isReference := parseReference(value); isReference && ref.word != "" && p.directory.namesStep(ref.word) {
			d.remark(RemarkDependency, line, `step %d has a condition that cannot be read; write one such as "When: Step 2 failed" or "When: Step 2 succeeded"`, position)
		}
		return
	}
	name := strings.Trim(m[1], "`*_\"“” ")
	ref, isReference := parseReference(name)
	switch found := p.Find(name); {
	case len(found) == 1 && found[0] != position:
		p.Steps[position-1].Flow.When = Condition{Step: found[0], Failed: m[2] == ""}
	case len(found) > 0:
		d.remark(RemarkDependency, line, "the condition of step %d must name one other step, and %q does not", position, name)
	case isReference && p.directory.namesStep(ref.word):
		d.remark(RemarkDependency, line, "the condition of step %d names %q, which is not in the plan", position, name)
	default:
		d.remark(RemarkDoubt, line, "%q is not a step of the plan, so this is read as prose and the step always runs", name)
	}
}

// Needs returns the positions of the steps that must be settled before this one.
func (s Step) Needs() []int {
	if s.Flow.When.Step == 0 {
		return s.DependsOn
	}
	return append(slices.Clone(s.DependsOn), s.Flow.When.Step)
}

func (d *document) remarkOnCycles(p *Plan) {
	const onPath, finished = 1, 2
	state := make([]int, len(p.Steps)+1)
	var path []int
	var visit func(position int)
	visit = func(position int) {
		state[position], path = onPath, append(path, position)
		reported := false
		for _, needed := range p.Steps[position-1].Needs() {
			if state[needed] == 0 {
				visit(needed)
			} else if state[needed] == onPath && !reported {
				var cycle []string
				for _, member := range path[slices.Index(path, needed):] {
					cycle = append(cycle, strconv.Itoa(member))
				}
				d.remark(RemarkDependency, p.Steps[position-1].Line-1,
					"these steps need each other, so none can run: %s, and back to %d; take one dependency out",
					strings.Join(cycle[:min(len(cycle), 20)], ", "), needed)
				reported = true
			}
		}
		state[position], path = finished, path[:len(path)-1]
	}
	for position := 1; position <= len(p.Steps); position++ {
		if state[position] == 0 {
			visit(position)
		}
	}
}
