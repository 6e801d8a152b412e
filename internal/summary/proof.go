package summary

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// IsDoubtful reports whether a step has a flag that is a reason to look at it.
func (s Step) IsDoubtful() bool {
	return s.Commit != "" && slices.ContainsFunc(s.Flags, record.Flag.IsDoubt)
}

// ProofPhrase words a proof that is no flag, as the end of a sentence about the step.
func (s Step) ProofPhrase() string {
	switch s.Proof {
	case record.Proven:
		return strings.TrimSuffix("is proven by "+text.Paths(s.ProvenBy), " by ")
	case record.NotNeeded:
		return "needs no proof"
	}
	return ""
}

// ProofTally counts the committed steps, each once: "Proof: 10 proven, 1 doubtful (step 4)." It is empty if
// there is nothing to say.
func (s Status) ProofTally() string {
	counts := map[record.Proof]int{}
	var doubtful, parts []string
	for _, step := range s.Steps {
		if step.IsDoubtful() {
			doubtful = append(doubtful, fmt.Sprint(step.Position))
		} else if step.Commit != "" {
			counts[step.Proof]++
		}
	}
	if n := counts[record.Proven]; n > 0 {
		parts = append(parts, fmt.Sprint(n, " proven"))
	}
	if n := counts[record.NotNeeded]; n > 0 {
		parts = append(parts, fmt.Sprint(n, " with none needed"))
	}
	switch len(doubtful) {
	case 0:
	case 1:
		parts = append(parts, "1 doubtful (step "+doubtful[0]+")")
	default:
		parts = append(parts, fmt.Sprintf("%d doubtful (steps %s)", len(doubtful), text.Paths(doubtful)))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Proof: " + strings.Join(parts, ", ") + "."
}

// DoubtLines has a sentence for each doubt about a committed step.
func (s Status) DoubtLines() (lines []string) {
	for _, step := range s.Steps {
		for _, flag := range step.Flags {
			if step.IsDoubtful() && flag.IsDoubt() {
				lines = append(lines, fmt.Sprintf("Step %d %s.", step.Position, step.Explain(flag)))
			}
		}
	}
	return lines
}

// Changes to what judges a step head the summary, and the other signs of a false green follow them.
var (
	changeFlags = []record.Flag{record.FlagChangedTests, record.FlagChangedChecks}
	signFlags   = []record.Flag{
		record.FlagSpecialCase, record.FlagDetectsTests, record.FlagEmptyTest,
		record.FlagMissingFile, record.FlagStub, record.FlagSuppression,
		record.FlagOneSided,
	}
)

// addDoubts lists the committed steps that have some flags among what needs a person.
func (s *Summary) addDoubts(flags []record.Flag) {
	for _, step := range s.Steps {
		for _, flag := range step.Flags {
			if step.Commit == "" || !slices.Contains(flags, flag) {
				continue
			}
			s.NeedsYou = append(s.NeedsYou, Item{
				Text: fmt.Sprintf("step %d (%s) %s", step.Position, step.Title, flag.Phrase()), Details: step.Details(flag),
				Next: []record.Remedy{{Command: "git show " + text.ShortCommit(step.Commit), Purpose: "check that you agree"}},
			})
			s.told = append(s.told, fmt.Sprintf("Step %d %s.", step.Position, step.Explain(flag)))
		}
	}
}
