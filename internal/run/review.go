package run

import (
	"context"
	"time"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// review has a read-only agent judge a tree that has passed every other gate. Its verdict joins
// the attempt's gates; without one, the attempt gets an outcome that does not count against the step.
func (s *session) review(ctx context.Context, step *record.Step, a *record.Attempt) error {
	if err := s.takeNotes(); err != nil {
		return err
	}
	request := advisor.Review{Plan: s.plan, Step: s.plan.Steps[step.Position-1], Report: a.Report, Notes: s.notesFor(step), VerdictTool: s.reviewer.Traits().ReportTool}
	since := step.StartTree
	for _, earlier := range s.attemptsAt(step, 0) {
		if blocking := earlier.ReviewFindings(); len(blocking) > 0 {
			request.Earlier, since = blocking, earlier.Tree
		}
	}
	work, err := s.treeBeforeTick(a)
	if err != nil {
		return err
	}
	if request.Diff, err = s.ws.Diff(s.ctx, since, work, advisor.DiffLimit); err != nil {
		return err
	}
	a.AwaitsReview = true
	if err := s.saveAttempt(a, s.event(record.EventGateStarted, a, "review")); err != nil {
		return err
	}
	var verdict record.GateResult
	began := time.Now()
	complaint, err := s.ask(ctx, step, a, question{
		who: s.reviewer, role: agent.RoleReview,
		prompt: func(complaint string) (string, error) {
			request.Complaint = complaint
			return request.Prompt()
		},
		read: func(file string) (err error) {
			verdict, err = advisor.ReadVerdict(file)
			return err
		},
	})
	switch {
	case err != nil, a.Outcome != "":
	case complaint != "":
		a.Outcome, a.Reason = record.OutcomeUnreviewed, "its review gave no usable verdict: "+complaint
	default:
		verdict.Duration, a.AwaitsReview = time.Since(began), false
		s.reportGate(a, &verdict)
		a.Gates = append(a.Gates, verdict)
	}
	return err
}

// needsOnlyChecking reports whether a step's work is done but must be judged again: its review's
// verdict never came, review has been turned off since it blocked, or it is held under gates that have changed.
func (s *session) needsOnlyChecking(step *record.Step, tree string) (bool, error) {
	last := s.lastAttempt(step)
	if last == nil || last.Tree == "" {
		return false, nil
	}
	waived := !s.config.Review.Enabled && len(last.ReviewFindings()) > 0
	if !last.AwaitsReview && !waived && last.Outcome != record.OutcomeHeld {
		return false, nil
	}
	changed, err := s.ws.Differ(s.ctx, last.Tree, tree)
	return !changed, err
}

// checkAgain judges the last attempt's work anew, without calling the agent that did it.
func (s *session) checkAgain(ctx context.Context, step *record.Step, a *record.Attempt) error {
	last := s.lastAttempt(step)
	if !last.Outcome.Spent() && !last.ByHand {
		step.Attempts++ // This check takes the place of the attempt that was given back.
	}
	a.Recheck, a.AwaitsReview, a.ByHand, a.Number, a.Report = true, true, last.ByHand, step.Attempts, last.Report
	if err := s.beginAttempt(step, a, "checking the last attempt again"); err != nil {
		return err
	}
	return s.judge(ctx, step, a, agent.Result{})
}
