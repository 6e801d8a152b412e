package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

var elementTag = regexp.MustCompile(`</?[a-z][\w-]*(?: [\w-]+="[^"]*")*>`)

// holdForPerson pauses at a step that the plan gives to a person, until it is confirmed or skipped.
func (s *session) holdForPerson() error {
	if step := s.nextStep(); step != nil && step.Human && !slices.ContainsFunc(s.steps, (*record.Step).AwaitsPerson) {
		step.State = record.StepManual
	}
	for _, step := range s.steps {
		if step.AwaitsPerson() {
			instructions := elementTag.ReplaceAllString(s.plan.Steps[step.Position-1].Body, "")
			return s.pause(record.CauseManual, fmt.Sprintf("step %d (%s) is a stop for a person", step.Position, step.Title),
				s.remedy(fmt.Sprint("done ", step.Position), "confirm it"), s.resumeRemedy("then continue")).with(text.LastLines(instructions, 30)...)
		}
	}
	return nil
}

// pauseForManual lists the manual steps that nobody has confirmed.
func (s *session) pauseForManual() *halt {
	var list []string
	var next []record.Remedy
	for _, step := range s.steps {
		if step.State == record.StepManual {
			list = append(list, strings.TrimSuffix(fmt.Sprintf("Step %d, %s: %s", step.Position, step.Title, text.Line(step.Summary, 400)), ": "))
			next = append(next, s.remedy(fmt.Sprint("done ", step.Position), "confirm "+text.Line(step.Title, 60)))
		}
	}
	if len(list) == 0 {
		return nil
	}
	return s.pause(record.CauseManual, "a person must confirm "+text.Count(len(list), "manual step"), next...).with(list...)
}
