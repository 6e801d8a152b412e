package advisor

import (
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

//go:embed assess.md replan.md evidence.md
var stuckSources embed.FS

// Stuck is what an agent is told of a step that is not passing.
type Stuck struct {
	Plan     *plan.Plan
	Position int
	// Gates are commands, and Tried has a line for each approach so far.
	Gates, Tried, Notes []string
	Triggers            []record.Trigger
	Assessment          record.Assessment
	// Diagnosis is the last one, and Suggestion the working agent's own idea for a replan.
	Diagnosis  *record.Diagnosis
	Suggestion string
	Diff       string
	// Room is how many new steps a replan may have.
	Room int
}

// Prompt words the question for a role: assess or replan.
func (s Stuck) Prompt(role agent.Role, hasTool bool, complaint string) (string, error) {
	layout := template.Must(template.New("").Funcs(template.FuncMap{"fenced": text.Fenced}).ParseFS(stuckSources, "*.md"))
	var out strings.Builder
	err := layout.ExecuteTemplate(&out, string(role)+".md", struct {
		Stuck
		Step      plan.Step
		Later     []plan.Step
		HasTool   bool
		Complaint string
	}{s, s.Plan.Steps[s.Position-1], s.Plan.Steps[s.Position:min(len(s.Plan.Steps), s.Position+30)], hasTool, complaint})
	if err != nil {
		return "", fmt.Errorf("write the prompt to %s: %w", role, err)
	}
	return out.String(), nil
}

func read[T interface{ Check() error }](path string) (answer T, err error) {
	if found, err := agent.ReadAnswer(path, &answer); err != nil {
		return answer, err
	} else if !found {
		return answer, errors.New("the agent left no answer")
	}
	return answer, answer.Check()
}

// Diagnosis is the answer of an agent that assesses.
type Diagnosis record.Diagnosis

var recommendations = []record.Recommendation{
	record.RecommendContinue, record.RecommendAlternative,
	record.RecommendHelp, record.RecommendSplit, record.RecommendAbort,
}

// Check says why a diagnosis cannot be used, if it cannot.
func (d Diagnosis) Check() error {
	switch {
	case !slices.Contains(recommendations, d.Recommendation):
		return fmt.Errorf("its recommendation is %q, which is not one of %v",
			text.Truncate(string(d.Recommendation), 40), recommendations)
	case strings.TrimSpace(d.Cause) == "":
		return errors.New("it gives no cause")
	case d.Recommendation == record.RecommendAlternative && len(d.Alternatives) == 0:
		return errors.New("it recommends an alternative, and gives none")
	case slices.ContainsFunc(d.Alternatives, func(a record.Alternative) bool { return strings.TrimSpace(a.Description) == "" }):
		return errors.New("one of its alternatives has no description")
	}
	return nil
}

// ReadDiagnosis returns the diagnosis at path.
func ReadDiagnosis(path string) (*record.Diagnosis, error) {
	d, err := read[Diagnosis](path)
	d.Cause, d.Reason, d.Alternatives = text.Line(d.Cause, 2000), text.Line(d.Reason,
		2000), d.Alternatives[:min(len(d.Alternatives), 5)]
	d.Confidence = confidenceOf(d.Confidence)
	for i, alternative := range d.Alternatives {
		d.Alternatives[i].Description = text.Truncate(text.Clean(alternative.Description), 4000)
		d.Alternatives[i].Confidence = confidenceOf(alternative.Confidence)
	}
	return new(record.Diagnosis(d)), err
}

// confidenceOf is empty for anything but low, medium or high.
func confidenceOf(written string) string {
	word := strings.ToLower(written)
	if !slices.Contains([]string{"low", "medium", "high"}, word) {
		return ""
	}
	return word
}

// Proposal is the answer of an agent that replans.
type Proposal struct {
	Outcome    record.ReplanOutcome `json:"outcome" jsonschema:"continue, split, rescope or escalate."`
	Reason     string               `json:"reason" jsonschema:"Why, in a sentence or two."`
	Confidence string               `json:"confidence,omitempty" jsonschema:"How sure you are of the outcome: low, medium or high."`
	Steps      []record.NewStep     `json:"steps,omitempty" jsonschema:"In order: two or more for a split, and one for a rescope."`
	Discard    []string             `json:"discard,omitempty" jsonschema:"Changed files whose partial work is of no use to the first new step."`
}

const maxStepBytes = 8000

// Check says why a proposal cannot be used, if it cannot.
func (p Proposal) Check() error {
	switch n := len(p.Steps); {
	case !slices.Contains([]record.ReplanOutcome{record.ReplanContinue, record.ReplanSplit, record.ReplanRescope, record.ReplanEscalate}, p.Outcome):
		return fmt.Errorf("its outcome is %q, and not continue, split, rescope or escalate",
			text.Truncate(string(p.Outcome), 40))
	case strings.TrimSpace(p.Reason) == "":
		return errors.New("it gives no reason")
	case p.Outcome == record.ReplanSplit && n < 2, p.Outcome == record.ReplanRescope && n != 1:
		return fmt.Errorf("it has %s, but a split needs two or more and a rescope exactly one", text.Count(n, "step"))
	}
	for i, step := range p.Steps {
		switch {
		case text.Line(step.Title, 200) == "" || strings.TrimSpace(step.Body) == "":
			return fmt.Errorf("its step %d lacks a title or a body", i+1)
		case len(fmt.Sprint(step)) > maxStepBytes:
			return fmt.Errorf("its step %d is longer than %d bytes", i+1, maxStepBytes)
		case slices.ContainsFunc(step.Files, func(file string) bool { return !filepath.IsLocal(file) }):
			return fmt.Errorf("its step %d names a file outside the checkout", i+1)
		}
	}
	return nil
}

// ReadProposal returns the proposal at path as a revision of the stuck step.
func (s Stuck) ReadProposal(path string) (*record.Revision, error) {
	p, err := read[Proposal](path)
	if err != nil {
		return nil, err
	}
	old := s.Plan.Steps[s.Position-1]
	revision := &record.Revision{Replaces: old.ID, Title: old.Title, Outcome: p.Outcome, Reason: text.Line(p.Reason, 1000)}
	revision.Confidence = confidenceOf(p.Confidence)
	if p.Outcome == record.ReplanContinue || p.Outcome == record.ReplanEscalate {
		return revision, nil
	}
	if len(p.Steps) > s.Room {
		return nil, fmt.Errorf("it has %d steps, and at most %d may be added", len(p.Steps), s.Room)
	}
	// An edited step is known by its title, so a new one must not be mistaken for any other.
	taken := map[string]bool{}
	for _, step := range s.Plan.Steps {
		taken[plan.Slug(step.Title)] = true
	}
	for _, step := range p.Steps {
		step.Title, step.Body, step.Minutes = text.Line(step.Title, 200), strings.TrimSpace(text.Clean(step.Body)), max(step.Minutes, 0)
		if taken[plan.Slug(step.Title)] {
			return nil, fmt.Errorf("the title %q is that of another step, or of the one that is being replaced", step.Title)
		}
		taken[plan.Slug(step.Title)], step.ID = true, plan.NewID(step.Title, old.ID+step.Body)
		revision.Steps = append(revision.Steps, step)
	}
	revision.Discard = p.Discard
	return revision, nil
}
