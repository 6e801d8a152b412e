package memory

import "gatekeeper/internal/record"

var againstBlocker = map[record.BlockerType]string{
	record.BlockerTechnical:  "make such steps smaller, and name the test that must pass",
	record.BlockerDependency: "add what such steps depend on in an earlier step",
	record.BlockerUnclear:    "give such steps acceptance criteria, and settle open questions in the plan",
	record.BlockerExternal:   "have the services and accounts that such steps need ready before the run",
	record.BlockerKnowledge:  "name the files to read, and an example to follow",
}

// recommend draws an approach from some steps of one kind, given the latest first. An alternative that has
// rescued a step comes before advice that only follows from the figures.
func recommend(in Insight, steps []*record.StepOutcome) string {
	for _, o := range steps {
		if o.Success && o.Approach != "" {
			return "what got \"" + o.Title + "\" through: " + o.Approach
		}
	}
	switch {
	case len(in.Blockers) > 0 && 4*in.Blockers[0].Steps >= in.Steps:
		return againstBlocker[in.Blockers[0].Type]
	case in.SuccessRate < 0.75 || in.Attempts >= 2:
		return againstBlocker[record.BlockerTechnical]
	}
	return "keep writing such steps as you do"
}
