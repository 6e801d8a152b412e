package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// stuckPage has all that a person needs in order to choose a way on for a step that does not pass.
func (s Stopping) stuckPage(step *record.Step, reason string) record.Stop {
	const triesShown, findingsShown = 5, 10
	last := s.LastAttempt(step)
	assessment := policy.Assess(step, s.AttemptsAt(step))
	remaining := assessment.Remaining[:min(len(assessment.Remaining), findingsShown)]
	details := slices.Concat(
		section("Asked:", text.Line(cmp.Or(s.Body, step.Title), 240)),
		section("Tried:", s.Tried[max(0, len(s.Tried)-triesShown):]...),
		section("Still fails:", slices.Concat(remaining, text.LastLines(last.Detail, 8))...),
		section("Likely cause:", likelyCause(step, assessment)),
		section("The agent suggests:", text.Line(cmp.Or(last.Report, &record.Report{}).Suggestion, 600)),
		s.whereTheWorkIs(step),
	)
	return record.Stop{Reason: reason, Details: details, Next: s.waysOn(step, last, assessment.Best)}
}

func (s Stopping) waysOn(step *record.Step, last *record.Attempt, best int) []record.Remedy {
	again := "try again"
	if last.Outcome == record.OutcomeGateFailed {
		again += "; if you fix the files in the workspace first, it checks and commits them"
	}
	ways := []record.Remedy{s.remedy("resume", again), s.remedy(`note "..."`, "first give the agent guidance")}
	if step.Added != record.AddedMerge && best > 0 && best != last.Number && step.Restored == 0 {
		ways = append(ways, s.remedy(fmt.Sprintf("rollback %d --attempt %d", step.Position, best), "first go back to the best attempt"))
	}
	if step.Added == "" {
		ways = append(ways, s.remedy("replan", "have it split into smaller steps"))
	}
	ways = append(ways, s.skipRemedy(), s.remedy(fmt.Sprint("attempts ", step.Position), "see what each attempt did"))
	if s.OutlivedGates {
		ways = append(ways, record.Remedy{
			Command: "gatekeeper init",
			Purpose: "keep only the gates that are still detected, if the step meant to remove the others",
		})
	}
	return ways
}

// section puts one line beside its heading, and several under it.
func section(heading string, lines ...string) []string {
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" })
	switch len(lines) {
	case 0:
		return nil
	case 1:
		return []string{heading + " " + lines[0]}
	}
	indented := []string{heading}
	for _, line := range lines {
		indented = append(indented, "  "+line)
	}
	return indented
}

func likelyCause(step *record.Step, assessment record.Assessment) string {
	if diagnosis := step.Advice.Diagnosis; diagnosis != nil {
		return diagnosis.Cause
	}
	var sentences []string
	if assessment.Approach != record.ApproachWorking {
		sentences = append(sentences, fmt.Sprintf("the step is %s, since %s", assessment.Approach.Phrase(), assessment.Reason))
	} else if assessment.Progress > 0 {
		sentences = append(sentences, "it was getting nearer, and ran out of attempts")
	}
	// That a gate failed is on the page already.
	if i := slices.IndexFunc(assessment.Blockers, func(b record.Blocker) bool { return b.Type != record.BlockerTechnical }); i >= 0 {
		b := assessment.Blockers[i]
		sentences = append(sentences, fmt.Sprintf("it has a blocker (%s): %s; %s",
			b.Type, text.Line(b.Description, 300), b.Remedy))
	}
	return cmp.Or(strings.Join(sentences, "; "), "its attempts do not show one; `gatekeeper assess` asks an agent")
}

// LeftBehind describes what a run has only in its present checkout, and would do without in another.
func LeftBehind(steps []*record.Step) (lines []string) {
	for _, step := range steps {
		switch {
		case step.Held():
			lines = append(lines, "the changes of "+named(step)+", which wait for approval")
		case step.SetAside != "":
			lines = append(lines, "the changes that were set aside from "+named(step))
		case step.InProgress():
			lines = append(lines, "the uncommitted changes of "+named(step))
		}
	}
	return lines
}
