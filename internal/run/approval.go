package run

import (
	"context"
	"fmt"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (s *session) needsApproval(step *record.Step) bool {
	return s.run.Options.Approve || s.plan.Steps[step.Position-1].Flow.Approval
}

func (s *session) pauseForApproval(step *record.Step, a *record.Attempt) *halt {
	h := s.pause(record.CauseApproval, fmt.Sprintf("step %d (%s) has passed its gates, and waits for your approval", step.Position, step.Title),
		s.remedy(fmt.Sprintf("attempts %d --diff", step.Position), "see its changes"), s.remedy("approve", "commit it"), s.remedy(`reject "why"`, "send it back"))
	if a.Report != nil && a.Report.Summary != "" {
		h = h.with(text.Line(a.Report.Summary, 600))
	}
	for _, removed := range a.RemovedTests {
		h = h.with(text.Line("It removes the test "+removed.Name+": "+removed.Reason, 400))
	}
	if len(a.Files) > 0 {
		h = h.with("It changes " + text.Paths(a.Files) + ".")
	}
	return h
}

// stillHeld reports whether a step waits for approval of exactly the files and the gates that there are now.
func (s *session) stillHeld(step *record.Step, tree string) (bool, error) {
	last := s.lastAttempt(step)
	if last == nil || last.Outcome != record.OutcomeHeld || last.Base != s.run.Head {
		return false, nil
	}
	ran := func(matches func(record.GateResult) bool) bool { return slices.ContainsFunc(last.Gates, matches) }
	unmet := slices.ContainsFunc(s.gatesOf(step), func(g record.Gate) bool {
		return !ran(func(r record.GateResult) bool { return r.Name == g.Name && r.Run == g.Run })
	}) || s.config.Review.Enabled && !ran(func(r record.GateResult) bool { return r.Kind == record.GateReview })
	if unmet && (len(last.Files) > 0 || !last.Report.Is(record.ReportManual)) {
		return false, nil
	}
	changed, err := s.ws.Differ(s.ctx, last.Tree, tree)
	return !changed, err
}

// approve commits a held step, or adopts the replan that was proposed for it.
func (s *session) approve(ctx context.Context, step *record.Step) error {
	if proposal := step.Advice.Proposal; proposal != nil {
		return s.adoptRevision(step, *proposal)
	}
	_, tree, _, err := s.draftAttempt(step)
	if err != nil {
		return err
	}
	if held, err := s.stillHeld(step, tree); err != nil {
		return err
	} else if !held {
		return fmt.Errorf("the files or the gates have changed since step %d passed its gates; `%s` checks them, and asks again", step.Position, s.run.Command("resume"))
	}
	a := s.lastAttempt(step)
	a.Outcome, step.Held = record.OutcomePassed, false
	if err := s.prepareCommit(ctx, step, a); err != nil {
		return err
	}
	if a.Outcome != record.OutcomePassed {
		s.warn("Step %d was not committed: %s.", step.Position, a.Reason)
		return s.reopenAttempt(step, a)
	}
	if err := s.saveAttempt(a); err != nil {
		return err
	}
	return s.land(ctx, step, a)
}

// reject sends a held step back, or drops the replan that was proposed for it.
func (s *session) reject(step *record.Step, why string) error {
	if step.Advice.Notes = append(step.Advice.Notes, why); step.Advice.Proposal != nil {
		step.Advice.Proposal = nil
		s.notice("The proposal for step %d is dropped, and your reason is kept as a note.", step.Position)
		return nil
	}
	a := s.lastAttempt(step)
	a.Outcome, a.Reason, step.Held = record.OutcomeDeclined, "it passed its gates, but the user rejected it: "+why, false
	step.Allowance = step.Attempts
	return s.reopenAttempt(step, a)
}

// reopenAttempt records a new outcome for an attempt that had ended.
func (s *session) reopenAttempt(step *record.Step, a *record.Attempt) error {
	step.Elapsed -= a.EndedAt.Sub(a.StartedAt)
	return s.endAttempt(step, a, a.EndedAt)
}
