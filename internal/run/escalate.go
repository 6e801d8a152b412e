package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// escalate hands a step to a person before its attempts have run out.
func (s *session) escalate(step *record.Step, why string) error {
	step.State, step.Allowance = record.StepFailed, step.Attempts
	return s.giveUp(step, s.stuckPage(record.CauseEscalated, step, fmt.Sprintf("step %d (%s) needs you: %s", step.Position, step.Title, why)))
}

// stuckPage is a pause with all that a person needs in order to choose a way on.
func (s *session) stuckPage(cause record.Cause, step *record.Step, reason string) *halt {
	const triesShown = 5
	attempts, last := s.attemptsAt(step, 0), s.lastAttempt(step)
	assessment := policy.Assess(step, attempts)
	again := "try again"
	if last.Outcome == record.OutcomeGateFailed {
		again += "; if you fix the files first, it checks and commits them"
	}
	h := s.pause(cause, reason, s.resumeRemedy(again), s.remedy(`note "..."`, "first give the agent guidance"))
	if best := assessment.Best; best > 0 && best != last.Number && step.Restored == 0 {
		h.Next = append(h.Next, s.remedy(fmt.Sprintf("rollback %d --attempt %d", step.Position, best), "first go back to the best attempt"))
	}
	h.Next = append(h.Next, s.remedy("replan", "have it split into smaller steps"), s.skipRemedy(), s.remedy(fmt.Sprint("attempts ", step.Position), "see what each attempt did"))
	if s.hasOutlivedGates() {
		h.Next = append(h.Next, record.Remedy{Command: "gatekeeper init", Purpose: "keep only the gates that are still detected, if the step meant to remove the others"})
	}
	section := func(heading string, lines ...string) {
		if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) == 1 {
			h = h.with(heading + " " + lines[0])
		} else if len(lines) > 1 {
			h = h.with(heading)
			for _, line := range lines {
				h = h.with("  " + line)
			}
		}
	}
	tried := brief.Tried(attempts)
	section("Asked:", text.Line(cmp.Or(s.plan.Steps[step.Position-1].Body, step.Title), 240))
	section("Tried:", tried[max(0, len(tried)-triesShown):]...)
	section("Still fails:", append(assessment.Remaining[:min(len(assessment.Remaining), 10)], text.LastLines(last.Detail, 8)...)...)
	section("Likely cause:", likelyCause(step, assessment))
	if last.Report != nil {
		section("The agent suggests:", text.Line(last.Report.Suggestion, 600))
	}
	if last.Snapshot != "" {
		h = h.with("The attempt's changes are in the working tree, and kept as " + last.Snapshot + ".")
	}
	return h
}

func (s *session) skipRemedy() record.Remedy {
	return s.remedy("skip", "set the step's changes aside, and go on without it")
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
		sentences = append(sentences, fmt.Sprintf("it has a blocker (%s): %s; %s", b.Type, text.Line(b.Description, 300), b.Remedy))
	}
	return cmp.Or(strings.Join(sentences, "; "), "its attempts do not show one; `gatekeeper assess` asks an agent")
}

// giveUp takes a pause for a step, and goes on without the step instead where the plan or the user has said to.
func (s *session) giveUp(step *record.Step, pause error) error {
	h, _ := errors.AsType[*halt](pause)
	failed := slices.Contains([]record.Cause{record.CauseAttempts, record.CauseEscalated}, h.Cause) ||
		h.Cause == record.CauseReview && s.lastAttempt(step).Outcome.Spent()
	if !failed && h.Cause != record.CauseBlocked && h.Cause != record.CauseReplan {
		return h
	}
	s.learnFrom(step)
	if failed && policy.HasFallback(s.steps, step) {
		return s.branchAway(step)
	}
	if parked, err := s.park(step, h); parked || err != nil {
		return err
	}
	if failed && (s.config.Assess.Enabled || s.config.Replan.Enabled) {
		s.startCheckpoint()
	}
	return h
}

// startCheckpoint writes a checkpoint for a person who takes the plan over, unless there is one already.
func (s *session) startCheckpoint() {
	if _, present, _ := checkpoint.ReadText(s.run.Origin, checkpoint.File); present || s.originIsAway() {
		return
	}
	c := &checkpoint.Checkpoint{PlanFile: s.run.Plan, PhaseName: s.run.Title, Notes: "A run of this plan stopped for a person; `gatekeeper summary` says why."}
	c.Touch(time.Now())
	if err := checkpoint.WriteText(s.run.Origin, checkpoint.File, c.Text()); err != nil {
		s.warn("No checkpoint was saved: %v.", err)
	}
	s.keepCheckpoint()
}
