package summary

import (
	"fmt"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// WithDiffstats returns the summary with the sizes of its steps' commits.
func (s Summary) WithDiffstats(byCommit map[record.CommitID]record.Diffstat) Summary {
	s.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		if stat, known := byCommit[record.CommitID(step.Commit)]; known {
			s.Steps[i].Diffstat = &stat
		}
	}
	return s
}

// ForReview returns the steps that have commits, the doubtful ones first.
func (s Status) ForReview() []Step {
	var doubtful, others []Step
	for _, step := range s.Steps {
		if step.IsDoubtful() {
			doubtful = append(doubtful, step)
		} else if step.Commit != "" {
			others = append(others, step)
		}
	}
	return append(doubtful, others...)
}

// DiffstatPhrase words the size of a step's commit: "2 files, +30 −4". It is empty if that is not known.
func (s Step) DiffstatPhrase() string {
	if s.Diffstat == nil {
		return ""
	}
	return fmt.Sprintf("%s, +%d −%d", text.Count(s.Diffstat.Files, "file"), s.Diffstat.Added, s.Diffstat.Removed)
}

// Verdicts has a sentence for a committed step's proof, and one for each of its flags.
func (s Step) Verdicts() (sentences []string) {
	if phrase := s.ProofPhrase(); phrase != "" {
		sentences = append(sentences, "It "+phrase+".")
	}
	for _, flag := range s.Flags {
		sentences = append(sentences, "It "+s.Explain(flag)+".")
	}
	return sentences
}

// Review has an item for each step that has a commit, the doubtful ones first.
func (s Summary) Review() (items []Item) {
	for _, step := range s.ForReview() {
		item := Item{Text: fmt.Sprintf("%d. %s (%s)", step.Position, step.Title, text.ShortCommit(step.Commit))}
		if size := step.DiffstatPhrase(); size != "" {
			item.Text += ": " + size
		}
		if step.Summary != "" {
			item.Details = append(item.Details, text.Line(step.Summary, 600))
		}
		for _, verdict := range step.Verdicts() {
			item.Details = append(item.Details, text.Line(verdict, 600))
		}
		items = append(items, item)
	}
	return items
}
