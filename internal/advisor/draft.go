package advisor

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

// maxQuestions keeps an interview short.
const maxQuestions = 5

//go:embed draft.md
var draftSource string

// Draft is a request to interview the user about an idea, to plan it, or to revise a plan.
type Draft struct {
	// Idea and Document say what is wanted. Either may be empty.
	Idea     string `json:"idea,omitempty"`
	Document string `json:"document,omitempty"`
	// Interview lets the agent answer with questions. Answers are the user's to those.
	Interview bool     `json:"interview,omitempty"`
	Answers   []Answer `json:"answers,omitempty"`
	// Plan is the text to revise, and Change says how.
	Plan   string `json:"plan,omitempty"`
	Change string `json:"change,omitempty"`
}

// Question is one that an agent puts to the user.
type Question struct {
	Question    string   `json:"question"`
	Suggestions []string `json:"suggestions" jsonschema:"Two to four short answers, with the one that you would assume first."`
}

// Answer is the reply to a question. An assumed one is the agent's own suggestion, which the user did not see.
type Answer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
	Assumed  bool   `json:"assumed,omitempty"`
}

// Assume answers a question as the agent would.
func (q Question) Assume() Answer {
	return Answer{Question: q.Question, Answer: q.Suggestions[0], Assumed: true}
}

// DraftAnswer is a drafting agent's answer: questions, or a plan.
type DraftAnswer struct {
	Questions   []Question `json:"questions,omitempty" jsonschema:"Only in an interview: what you need to know from the user."`
	Plan        string     `json:"plan,omitempty" jsonschema:"The whole plan, in markdown."`
	Assumptions []string   `json:"assumptions,omitempty" jsonschema:"What you chose without being told, one sentence for each."`
}

// Prompt words the request. After an answer that could not be used, it has that and the complaint.
func (d Draft) Prompt(repoMap string, hasTool bool, rejected DraftAnswer, complaint string) (string, error) {
	line := func(s string) string { return text.Line(s, 4000) }
	layout := template.Must(template.New("draft").Funcs(template.FuncMap{"fenced": text.Fenced, "line": line}).Parse(draftSource))
	var out strings.Builder
	err := layout.Execute(&out, struct {
		Draft
		RepoMap, Rejected, Complaint string
		HasTool                      bool
		MaxQuestions                 int
	}{d, repoMap, rejected.Plan, complaint, hasTool, maxQuestions})
	if err != nil {
		return "", fmt.Errorf("write the draft's prompt: %w", err)
	}
	return out.String(), nil
}

func parseDraft(markdown string) (*plan.Plan, error) {
	return plan.Parse(strings.TrimSpace(text.Clean(markdown))+"\n", plan.BaseName("draft"))
}

// Check says why an answer cannot be used, whatever was asked. A plan must pass `plan check`.
func (a DraftAnswer) Check() error {
	isBlank := func(s string) bool { return text.Line(s, 2) == "" }
	switch {
	case len(a.Questions) > maxQuestions:
		return fmt.Errorf("it has %d questions, and the limit is %d", len(a.Questions), maxQuestions)
	case slices.ContainsFunc(a.Questions, func(q Question) bool {
		return isBlank(q.Question) || len(q.Suggestions) == 0 || slices.ContainsFunc(q.Suggestions, isBlank)
	}):
		return errors.New("one of its questions is empty, or has no suggested answer")
	case isBlank(a.Plan) && len(a.Questions) > 0:
		return nil
	case isBlank(a.Plan):
		return errors.New("it has neither questions nor a plan")
	}
	p, err := parseDraft(a.Plan)
	if err != nil {
		return err
	}
	var problems []string
	for _, remark := range p.Problems() {
		problems = append(problems, fmt.Sprintf("at line %d %s", remark.Line, remark.Message))
	}
	if problems != nil {
		return errors.New("its plan has problems: " + text.Line(strings.Join(problems, "; "), 2000))
	}
	return nil
}

// ReadAnswer returns the answer at path, with either questions or a plan that lists what was assumed.
// With an error, it returns as much of the answer as could be read.
func (d Draft) ReadAnswer(path string) (DraftAnswer, error) {
	a, err := read[DraftAnswer](path)
	switch {
	case err != nil:
		return a, err
	case d.Interview && len(a.Questions) > 0:
		return DraftAnswer{Questions: a.Questions}, nil
	case strings.TrimSpace(a.Plan) == "":
		return a, errors.New("it has questions, when a plan was asked for")
	}
	p, err := parseDraft(a.Plan)
	if err != nil {
		return a, err
	}
	if err := d.checkSteps(p); err != nil {
		return a, err
	}
	var assumptions []string
	for _, answer := range d.Answers {
		if answer.Assumed && d.Plan == "" {
			assumptions = append(assumptions, text.Line(answer.Question+" "+answer.Answer, 2000))
		}
	}
	for _, assumption := range a.Assumptions {
		if assumption = text.Line(assumption, 2000); assumption != "" &&
			!strings.Contains(p.Text, text.Markdown(assumption)) && !slices.Contains(assumptions, assumption) {
			assumptions = append(assumptions, assumption)
		}
	}
	listed := DraftAnswer{Plan: withAssumptions(p, assumptions), Assumptions: assumptions}
	return listed, listed.Check()
}

// checkSteps holds the steps that the agent wrote to more than `plan check` does. Those that it was
// given to revise may be as their author left them.
func (d Draft) checkSteps(p *plan.Plan) error {
	var given []string
	if earlier, err := parseDraft(d.Plan); err == nil {
		given = earlier.IDs()
	}
	partners := plan.Match(given, p.IDs())
	namesFiles := regexp.MustCompile(`(?im)^\W*files\W*:\W*\w`)
	var faults []string
	for i, step := range p.Steps {
		fault := func(holds bool, what string) {
			if holds && partners[step.ID] == "" {
				faults = append(faults, fmt.Sprintf("step %d %s", i+1, what))
			}
		}
		fault(len(step.Files) == 0 && !namesFiles.MatchString(step.Body), "names no files")
		fault(len(step.Criteria) == 0, "has no acceptance criteria")
		fault(step.Estimate == "", "has no estimate")
		fault(step.Done, "is ticked, and would never run")
	}
	if faults != nil {
		return errors.New(text.Line(strings.Join(faults, ", "), 2000))
	}
	return nil
}

// withAssumptions lists them in the plan's context, where the user and every step's agent will see them.
func withAssumptions(p *plan.Plan, assumptions []string) string {
	if len(assumptions) == 0 {
		return p.Text
	}
	var list string
	for _, assumption := range assumptions {
		list += "- Assumed: " + text.Markdown(assumption) + "\n"
	}
	lines := strings.SplitAfter(p.Text, "\n")
	at := p.Steps[0].Line - 1
	if i := slices.IndexFunc(p.Sections, func(s *plan.Section) bool { return s.Title == "Assumptions" && strings.HasPrefix(lines[s.Line-1], "#") }); i >= 0 {
		at = p.Sections[i].Line
	} else {
		list = "## Assumptions\n" + list + "\n"
	}
	return strings.Join(slices.Insert(lines, at, list), "")
}
