package page

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// doubt is a reason to look at a step before trusting it. Its words end a sentence about the step.
type doubt struct {
	step  *record.Step
	words string
}

func (d doubt) sentence() string {
	return fmt.Sprintf("Step %d %s.", d.step.Position, strings.TrimSuffix(d.words, "."))
}

// doubts returns those of the steps that are committed, or wait to be.
func (v Run) doubts() (all []doubt) {
	for _, step := range v.Steps {
		if step.Commit == "" && !step.Held() || step.Loss != "" {
			continue
		}
		for _, words := range doubtsOf(step, step.Own(v.Attempts)) {
			all = append(all, doubt{step, words})
		}
	}
	return all
}

func doubtsOf(step *record.Step, attempts []*record.Attempt) (phrases []string) {
	last := &record.Attempt{} // An earlier run may have done the step.
	if len(attempts) > 0 {
		last = attempts[len(attempts)-1]
	}
	flags, evidence := step.Flags, step.Evidence
	if step.Held() {
		flags, evidence = last.Doubted(), last.Evidence
	}
	for _, flag := range flags {
		namedBelow := flag == record.FlagRemovedTests && len(last.RemovedTests) > 0
		if flag.IsDoubt() && !namedBelow {
			phrases = append(phrases, evidence.Explain(flag))
		}
	}
	phrases = append(phrases, last.Notices...)
	for _, removed := range last.RemovedTests {
		phrases = append(phrases, fmt.Sprintf("removes the test %s: %s", removed.Name, removed.Reason))
	}
	for _, result := range last.Gates {
		if len(result.Flaky) > 0 {
			flaky := text.Count(len(result.Flaky), "flaky test")
			phrases = append(phrases, fmt.Sprintf("passed %s only on a second try, with %s", result.Name, flaky))
		}
	}
	return phrases
}

// otherNotes are those that the doubts have not said already.
func (v Run) otherNotes() []summary.Item {
	said := map[string]bool{}
	for _, d := range v.doubts() {
		said[d.sentence()] = true
	}
	return slices.DeleteFunc(slices.Clone(v.summary.Notes), func(item summary.Item) bool { return said[item.Text] })
}

// doubtURL leads to the changes that a doubt is about.
func (v Run) doubtURL(d doubt) string {
	if d.step.Commit == "" {
		return v.url("steps", d.step.Position)
	}
	return v.url("steps", d.step.Position, "commit")
}
