// Package advisor puts questions to a read-only agent, and checks its answers.
package advisor

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// DiffLimit is how many bytes of diff a reviewer is sent. It can read the rest in the checkout.
const DiffLimit = 200 << 10

//go:embed review.md
var reviewSource string

// Review is a request to judge a step's changes.
type Review struct {
	Plan   *plan.Plan
	Step   plan.Step
	Report *record.Report
	Notes  []string
	// Earlier are the findings that blocked the last review. With any, Diff is only what has changed since.
	Earlier []record.Finding
	// Contested are tests and gates that failed, and were then changed. With any, the only question is whether
	// the step asks for the Declared changes.
	Contested []string
	Declared  []record.DeclaredChange
	Diff      string
	// Complaint says why the last answer to the same request could not be used.
	Complaint   string
	VerdictTool bool
}

// Prompt words the request.
func (r Review) Prompt() (string, error) {
	var out strings.Builder
	layout := template.Must(template.New("review").Funcs(template.FuncMap{"fenced": text.Fenced}).Parse(reviewSource))
	if err := layout.Execute(&out, r); err != nil {
		return "", fmt.Errorf("write the review's prompt: %w", err)
	}
	return out.String(), nil
}

// The two verdicts.
const (
	Pass  = "pass"
	Block = "block"
)

// Verdict is a reviewer's answer.
type Verdict struct {
	Verdict  string    `json:"verdict" jsonschema:"pass or block."`
	Summary  string    `json:"summary,omitempty" jsonschema:"A sentence or two on why."`
	Findings []Finding `json:"findings,omitempty"`
}

// Finding is one of a reviewer's remarks.
type Finding struct {
	File       string `json:"file,omitempty" jsonschema:"The path from the checkout's root."`
	Line       int    `json:"line,omitempty"`
	Message    string `json:"message" jsonschema:"What is wrong."`
	Suggestion string `json:"suggestion,omitempty" jsonschema:"How to put it right."`
	Blocking   bool   `json:"blocking" jsonschema:"Whether the step cannot count as done until it is put right."`
}

// Check says why a verdict cannot be used, if it cannot.
func (v Verdict) Check() error {
	switch {
	case v.Verdict != Pass && v.Verdict != Block:
		return fmt.Errorf("its verdict is %q, and not %q or %q", text.Truncate(v.Verdict, 40), Pass, Block)
	case slices.ContainsFunc(v.Findings, func(f Finding) bool { return strings.TrimSpace(f.Message) == "" }):
		return errors.New("one of its findings has no message")
	case v.Verdict == Block && !slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Blocking }):
		return errors.New("it blocks the step, but has no blocking finding")
	}
	return nil
}

// ReadVerdict returns the verdict at path as a gate's result. A blocking finding blocks, whatever
// the verdict says.
func ReadVerdict(path string) (record.GateResult, error) {
	var v Verdict
	if found, err := agent.ReadAnswer(path, &v); err != nil {
		return record.GateResult{}, err
	} else if !found {
		return record.GateResult{}, errors.New("the reviewer left no verdict")
	}
	if err := v.Check(); err != nil {
		return record.GateResult{}, err
	}
	var findings []record.Finding
	for _, f := range v.Findings {
		findings = append(findings, record.Finding{
			Kind: record.FindingReview, File: text.Line(f.File, 300), Line: f.Line, Tolerated: !f.Blocking,
			Message: text.Truncate(text.Clean(f.Message), 2000), Suggestion: text.Truncate(text.Clean(f.Suggestion), 2000),
		})
	}
	result := record.FailedWith("review", record.GateReview, "", findings)
	if len(result.Blocking()) == 0 {
		result.Status, result.Output = record.GatePassed, ""
	}
	return result, nil
}
