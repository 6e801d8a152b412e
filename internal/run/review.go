package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// reviewTries is how often a reviewer is asked before the run pauses for want of a verdict.
const reviewTries = 2

// review has a read-only agent judge a tree that has passed every other gate. Its verdict joins
// the attempt's gates; without one, the attempt gets an outcome that does not count against the step.
func (s *session) review(ctx context.Context, step *record.Step, a *record.Attempt) error {
	request := advisor.Review{Plan: s.plan, Step: s.plan.Steps[step.Position-1], Report: a.Report, VerdictTool: s.reviewer.Traits().ReportTool}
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
	began := time.Now()
	for try := 1; try <= reviewTries; try++ {
		verdict, complaint, err := s.askReviewer(ctx, step, a, request, fmt.Sprint("review-", try))
		if err != nil || a.Outcome != "" {
			return err
		}
		if request.Complaint = complaint; complaint == "" {
			verdict.Duration, a.AwaitsReview = time.Since(began), false
			s.reportGate(a, &verdict)
			a.Gates = append(a.Gates, verdict)
			return nil
		}
	}
	a.Outcome, a.Reason = record.OutcomeUnreviewed, "its review gave no usable verdict: "+request.Complaint
	return nil
}

// askReviewer returns a verdict, or a complaint that says why there is none.
func (s *session) askReviewer(ctx context.Context, step *record.Step, a *record.Attempt, request advisor.Review, name string) (verdict record.GateResult, complaint string, err error) {
	if left, cause := s.caps(step).Tightest(); cause != "" && left <= 0 {
		a.Fault = &record.Fault{Kind: record.FaultBudget, Message: "the cost cap leaves nothing for its review"}
		a.Outcome, a.Reason = record.OutcomeUnavailable, a.Fault.Message
		return verdict, "", nil
	}
	prompt, err := request.Prompt()
	if err != nil {
		return verdict, "", err
	}
	files := callFiles{prompt: name + ".md", log: name + ".log", answer: name + ".json"}
	result, callErr := s.callAgent(ctx, s.reviewer, agent.RoleReview, step, a, prompt, files)
	rewrote, err := s.undoReviewer(a)
	switch err = cmp.Or(callErr, err); {
	case err != nil:
		return verdict, "", err
	case result.Interrupted:
		return verdict, "", errInterrupted
	case result.Fault != nil:
		a.Fault, a.Outcome, a.Reason = result.Fault, record.OutcomeUnavailable, result.Fault.Message
		return verdict, "", nil
	case result.Failure != "":
		return verdict, result.Failure, nil
	case len(rewrote) > 0:
		return verdict, "the reviewer changed " + text.Paths(rewrote), nil
	}
	verdict, unusable := advisor.ReadVerdict(s.logFile(a, files.answer))
	if unusable != nil {
		complaint = unusable.Error()
	}
	return verdict, complaint, nil
}

// undoReviewer puts the branch and the files back as the gates passed them, and returns the
// tracked files that the reviewer had changed.
func (s *session) undoReviewer(a *record.Attempt) ([]string, error) {
	s.clearLocks(a)
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil {
		return nil, err
	}
	if !drift.None() {
		ref, err := s.ws.KeepHistory(s.ctx, drift, s.refName(a, "review-history"))
		if err != nil {
			return nil, err
		}
		s.warn("The branch was changed during a review, and has been put back; what was done to it is kept as %s.", ref)
		if err := s.ws.Rewind(s.ctx, drift); err != nil {
			return nil, err
		}
	}
	changes, err := s.ws.Compare(s.ctx, a.Tree)
	if err != nil {
		return nil, err
	}
	ref, err := s.ws.Restore(s.ctx, a.Tree, s.exempt, s.refName(a, "review"), s.run.Head)
	if ref != "" {
		s.warn("The reviewer changed %s. That is undone, and kept as %s.", text.Paths(changes.Paths()), ref)
	}
	return changes.Tracked, cmp.Or(err, s.guardExempt(a, changes))
}

// needsOnlyReview reports whether a step's work is done but for its review: the verdict never
// came, or review has been turned off since it blocked.
func (s *session) needsOnlyReview(step *record.Step, tree string) bool {
	earlier := s.attemptsAt(step, 0)
	if len(earlier) == 0 {
		return false
	}
	last := earlier[len(earlier)-1]
	waived := !s.config.Review.Enabled && len(last.ReviewFindings()) > 0
	return tree == last.Tree && (last.AwaitsReview || waived)
}

// checkAgain judges the last attempt's work anew, without calling the agent that did it.
func (s *session) checkAgain(ctx context.Context, step *record.Step, a *record.Attempt) error {
	earlier := s.attemptsAt(step, 0)
	last := earlier[len(earlier)-1]
	if !last.Outcome.Spent() && !last.ByHand {
		step.Attempts++ // This check takes the place of the attempt that was given back.
	}
	a.Recheck, a.AwaitsReview, a.ByHand, a.Number, a.Report = true, true, last.ByHand, step.Attempts, last.Report
	if err := s.beginAttempt(step, a, "checking the last attempt again"); err != nil {
		return err
	}
	return s.judge(ctx, step, a, agent.Result{})
}
