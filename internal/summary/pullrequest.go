package summary

import (
	"cmp"
	"fmt"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// PullRequestBody describes a run to those who review it. Gates has a line for each.
func PullRequestBody(run *record.Run, steps []*record.Step, gates []string) string {
	var body strings.Builder
	s := Of(run, steps, nil, nil)
	fmt.Fprintf(&body, "gatekeeper ran the plan %s.", forForge(run.Plan))
	if tally := s.ProofTally(); tally != "" {
		fmt.Fprintf(&body, " **%s**", tally)
	}
	// The doubts come first, since a forge limits the length.
	if doubtful := s.ForReview(); len(doubtful) > 0 && doubtful[0].IsDoubtful() {
		body.WriteString("\n\nLook at these first:\n")
		for _, step := range doubtful {
			writeDoubts(&body, step)
		}
	}
	body.WriteString("\n\nSteps:\n\n")
	for _, step := range s.Steps {
		standing := strings.TrimSpace(step.StateWithFlags() + " " + text.ShortCommit(step.Commit))
		fmt.Fprintf(&body, "%d. %s (%s)", step.Position, forForge(step.Title), standing)
		if phrase := step.ProofPhrase(); phrase != "" {
			fmt.Fprintf(&body, " It %s.", forForge(phrase))
		}
		fmt.Fprintf(&body, " %s\n", forForge(text.Line(cmp.Or(step.Summary, step.Reason), 400)))
	}
	if len(s.Unchecked) > 0 {
		body.WriteString("\nNothing checked these criteria:\n\n")
		for _, criterion := range s.Unchecked {
			body.WriteString("- " + forForge(criterion.String()) + "\n")
		}
	}
	body.WriteString("\nGates:\n\n")
	for _, line := range gates {
		body.WriteString("- " + forForge(line) + "\n")
	}
	return body.String()
}

// writeDoubts gives every reason, so that each removed or changed test is named.
func writeDoubts(body *strings.Builder, step Step) {
	for _, flag := range step.Flags {
		if !step.IsDoubtful() || !flag.IsDoubt() {
			continue
		}
		fmt.Fprintf(body, "\n- **Step %d %s.**", step.Position, flag.Phrase())
		for _, detail := range step.Details(flag) {
			body.WriteString("\n  - " + forForge(detail))
		}
	}
}

// Answer is the reply to the thread that a settled step was added for.
func Answer(step *record.Step) string {
	if !step.HasCommit() {
		return "No commit was made for this. " + forForge(cmp.Or(step.Reason, "The step for it was skipped."))
	}
	answer := fmt.Sprintf("Changed in %s. %s", step.Commit, forForge(step.Summary))
	if phrase := (Step{Evidence: step.Evidence}).ProofPhrase(); phrase != "" {
		answer += "\n\nIt " + forForge(phrase) + "."
	}
	for _, flag := range step.Flags {
		answer += "\n\nIt " + forForge(step.Explain(flag)) + "."
	}
	return answer
}

// forgeSyntax matches what a forge acts on although markdown has escaped it: a mention, or a reference such as
// "Closes #1".
var forgeSyntax = text.Pattern(`\\[@#!]`)

// forForge makes a line of text read as itself in a pull request. The caller must not start a line with it,
// since GitLab takes one that starts with a slash for a command.
func forForge(s string) string {
	const wordJoiner = "&#8288;"
	return forgeSyntax().ReplaceAllStringFunc(text.Markdown(s), func(sign string) string { return sign + wordJoiner })
}
