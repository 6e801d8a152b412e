package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

type planJSON struct {
	Path        string         `json:"path"`
	Title       string         `json:"title"`
	Description string         `json:"description"`
	Reading     string         `json:"reading,omitempty"`
	Readings    []plan.Choice  `json:"readings,omitempty"`
	Completed   int            `json:"completed"`
	Steps       []stepJSON     `json:"steps"`
	Context     []sectionJSON  `json:"context,omitempty"`
	Commands    []plan.Command `json:"commands,omitempty"`
	Criteria    []string       `json:"criteria,omitempty"`
	Warnings    []string       `json:"warnings,omitempty"`
	Error       string         `json:"error,omitempty"`
}

type stepJSON struct {
	ID           string           `json:"id"`
	Line         int              `json:"line"`
	Title        string           `json:"title"`
	Done         bool             `json:"done"`
	State        record.StepState `json:"state"`
	Human        bool             `json:"human,omitempty"`
	Files        []string         `json:"files,omitempty"`
	Estimate     string           `json:"estimate,omitempty"`
	Dependencies []string         `json:"dependencies,omitempty"`
	DependsOn    []int            `json:"depends_on,omitempty"`
	Criteria     []string         `json:"criteria,omitempty"`
	Commands     []plan.Command   `json:"commands,omitempty"`
	plan.Flow
}

type sectionJSON struct {
	Title     string `json:"title"`
	Line      int    `json:"line"`
	FirstStep int    `json:"first_step"`
	LastStep  int    `json:"last_step"`
}

func planToJSON(pp control.PlanProgress) planJSON {
	out := planJSON{Path: pp.Name, Steps: []stepJSON{}}
	if pp.Err != nil {
		out.Error = pp.Err.Error()
		return out
	}
	p := pp.Plan
	out.Title, out.Description, out.Reading, out.Completed = p.Title, p.Context, p.Reading, pp.Completed()
	out.Commands, out.Criteria = p.Commands, p.Criteria
	out.Readings = p.Readings
	if doubt := p.Doubt(pp.Name); doubt != nil {
		out.Warnings = append(out.Warnings, doubt.Error())
	}
	for _, remark := range p.Remarks {
		out.Warnings = append(out.Warnings, remark.At(pp.Name))
	}
	out.Warnings = slices.Concat(out.Warnings, pp.Uncounted, pp.Edited)
	for _, section := range p.Sections {
		out.Context = append(out.Context, sectionJSON{section.Title, section.Line, section.First, section.Last})
	}
	for i, step := range p.Steps {
		state := pp.Steps[i].State
		out.Steps = append(out.Steps, stepJSON{
			ID: step.ID, Line: step.Line, Title: step.Title,
			Done: state == record.StepCompleted, State: state, Human: step.Human,
			Files: step.Files, Estimate: step.Estimate, Dependencies: step.Dependencies,
			DependsOn: step.DependsOn, Criteria: step.Criteria, Commands: step.Commands, Flow: step.Flow,
		})
	}
	return out
}

func (a *app) showPlan(pp control.PlanProgress) {
	p := pp.Plan
	a.out.Heading(fmt.Sprintf("%s (%s): %s", p.Title, pp.Name, pp.Describe()))
	a.out.Line("Read with " + p.Reading + " as a step.")
	if opening := text.Line(firstParagraph(p.Context), 400); opening != "" {
		a.out.Line("\n" + opening)
	}
	a.out.Line("")
	var rows [][]string
	for i, step := range p.Steps {
		rows = append(rows, []string{
			fmt.Sprintf("%s %d.", view.Symbol(pp.Steps[i].State), i+1), text.Truncate(step.Title, 72),
			string(pp.Steps[i].State), fmt.Sprint("line ", step.Line), step.ID,
		})
	}
	a.out.Table(rows)
	a.showFields(p)
	if len(p.Sections) > 0 {
		a.out.Heading("\nContext, not steps")
		rows = nil
		for _, section := range p.Sections {
			audience := "every step"
			if section.Last-section.First+1 < len(p.Steps) {
				audience = describeRange(section.First, section.Last)
			}
			rows = append(rows, []string{text.Truncate(section.Title, 72), fmt.Sprint("line ", section.Line), "for " + audience})
		}
		a.out.Table(rows)
	}
	var recorded []int
	for _, step := range pp.Steps {
		if step.Basis == record.BasisCheckpoint {
			recorded = append(recorded, step.Position)
		}
	}
	if len(recorded) > 0 {
		a.out.Line("\nThe checkpoint records these steps as done: " + text.Ranges(recorded) + ".")
	}
	for _, warning := range slices.Concat(pp.Uncounted, pp.Edited) {
		a.err.Warning(warning)
	}
	for _, remark := range p.Remarks {
		if remark.Kind != plan.RemarkEmpty {
			a.err.Warning(remark.At(pp.Name))
		}
	}
	if doubt := p.Doubt(pp.Name); doubt != nil {
		a.out.Line("\n" + doubt.Error())
	}
}

// firstParagraph returns the first prose in some markdown.
func firstParagraph(markdown string) string {
	if rest, ok := strings.CutPrefix(markdown, "---\n"); ok {
		_, markdown, _ = strings.Cut(rest, "\n---\n")
	}
	for paragraph := range strings.SplitSeq(markdown, "\n\n") {
		if paragraph != "" && !strings.ContainsAny(paragraph[:1], "#-<>|`+ \n") {
			return paragraph
		}
	}
	return ""
}

func describeRange(first, last int) string {
	if first == last {
		return fmt.Sprint("step ", first)
	}
	return fmt.Sprintf("steps %d-%d", first, last)
}

func (a *app) showFields(p *plan.Plan) {
	var rows [][]string
	add := func(owner *string, name, value string) {
		if value != "" {
			rows, *owner = append(rows, []string{*owner, name, value}), ""
		}
	}
	addChecks := func(owner *string, criteria []string, commands []plan.Command) {
		if len(criteria) > 0 {
			add(owner, "criteria", strconv.Itoa(len(criteria)))
		}
		for _, command := range commands {
			add(owner, "gate", command.Run)
		}
	}
	addChecks(new("Plan"), p.Criteria, p.Commands)
	for i, step := range p.Steps {
		owner := fmt.Sprint("Step ", i+1)
		if step.Human {
			add(&owner, "stop", "the run waits here for a person")
		}
		add(&owner, "files", text.Paths(step.Files))
		add(&owner, "estimate", step.Estimate)
		if len(step.DependsOn) > 0 {
			add(&owner, "after", text.Ranges(step.DependsOn))
		} else {
			add(&owner, "needs", strings.Join(step.Dependencies, ", "))
		}
		if when := step.Flow.When; when.Step > 0 {
			add(&owner, "when", fmt.Sprintf("step %d %s", when.Step, map[bool]string{true: "failed", false: "succeeded"}[when.Failed]))
		}
		if step.Flow.Approval {
			add(&owner, "approval", "required")
		}
		add(&owner, "agent", step.Flow.Agent)
		add(&owner, "model", step.Flow.Model)
		if step.Flow.Attempts > 0 {
			add(&owner, "attempts", strconv.Itoa(step.Flow.Attempts))
		}
		addChecks(&owner, step.Criteria, step.Commands)
	}
	if len(rows) > 0 {
		a.out.Heading("\nFields")
		a.out.Table(rows)
	}
}
