package run

import (
	"context"
	"errors"
	"slices"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/check"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// judge puts trees to the checks.
type judge struct{ *session }

// checkStep says which gates bind a step.
func checkStep(s *session, step *record.Step) check.Step {
	state, written := s.state(), s.inputs.step(step)
	last, lastAttempt := policy.IsLast(state.Steps, step), step.Attempts >= step.Allowance
	wasRed := slices.ContainsFunc(state.Run.Gates, func(g record.Gate) bool { return g.WasRed })
	return check.Step{
		Key:         step.Key,
		Commands:    written.Commands,
		Last:        last,
		Tolerant:    !state.Run.Debt.Empty() || state.Run.Options.Baseline || wasRed,
		Text:        written.Title + "\n" + written.Body,
		OldTestsDue: last && step.Added == "" && step.Earlier == nil && !lastAttempt && !wasSentBack(state.AttemptsAt(step)),
		Creates:     written.Creates(),
		LastAttempt: lastAttempt,
	}
}

// wasSentBack reports whether a gate has failed one of a step's attempts, or a person has taken it over.
func wasSentBack(attempts []*record.Attempt) bool {
	return slices.ContainsFunc(attempts, func(a *record.Attempt) bool {
		return len(record.RedGates(a.Gates)) > 0 || a.ByHand()
	})
}

// check judges a step's work, with its tick in it.
func (j judge) check(ctx context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	a, work := j.state().OpenAttempt(), *step.Work
	base, err := j.line.Tree(j.ctx, work.Base)
	if err != nil {
		return nil, err
	}
	merge, err := catcher(j).mergeToKeep(step)
	if err != nil {
		return nil, err
	}
	if merge != nil {
		base = work.Start
	}
	if step.Phase == record.PhaseFixedOnBranch {
		j.notice("Checking your commits alone, without the rest of the last attempt's changes.")
		work.Tree, work.Ref, work.MovedPlan = base, "", ""
	}
	if err := j.desk.open(work, step); err != nil {
		return nil, err
	}
	change := j.changeOf(step, a, work, base)
	change.Merge = merge
	if !a.Report.Is(record.ReportManual) {
		if change.Tree, err = j.planFile.tickInto(step); err != nil {
			return nil, err
		}
	}
	offered := change.Tree
	e, err := verdictOf(change, j.desk.env.Judge(ctx, change))
	if err != nil {
		return nil, err
	}
	for i := range e.Evidence.Doubts { // They quote lines of the work.
		j.evidence.mask.Hide(&e.Evidence.Doubts[i].Detail)
	}
	if change.Tree != offered {
		if work, err = j.keepRewrites(a, work, change.Tree); err != nil {
			return nil, err
		}
	}
	e.Work, e.Tree, e.Snapshot = work, work.Tree, work.Ref
	if e.Outcome != record.OutcomePassed {
		return e, nil
	}
	j.passed = j.desk.env.MemoryAfter(change)
	e.Tree = change.Tree
	return e, j.line.Receive(j.ctx, j.desk.ws.Repo, work.Tree, change.Tree)
}

func (j judge) changeOf(step *record.Step, a *record.Attempt, work record.Work, base git.Tree) *check.Change {
	state := j.state()
	c := &check.Change{
		Base: base, BaseCommit: work.Base, Tree: work.Tree, Start: work.Start, Report: a.Report,
		Log: gateLog{j.session, a, work.Base}, Step: checkStep(j.session, step), Gates: state.Run.Gates,
		Debt: state.Run.Debt, Leftovers: state.Run.Leftovers, Earlier: state.AttemptsAt(step), ByHand: isByHand(step, a),
	}
	if step.Earlier != nil {
		c.Earlier = slices.Insert(c.Earlier, 0, &record.Attempt{Report: &step.Earlier.Report})
	}
	for _, earlier := range state.Attempts {
		if slices.Contains(step.Forebears, earlier.StepKey) {
			c.Forebears = append(c.Forebears, earlier)
		}
	}
	if a.Kind == record.AttemptReplay {
		return c // No agent is asked about it.
	}
	settings := j.inputs.config
	if settings.Review.Enabled {
		c.Review = j.reviewOf(step, a, work, string(agent.RoleReview))
	}
	// A user's own command may not know how to review.
	if !a.ByHand() && (settings.Review.Enabled || settings.Reviewer().Kind != config.KindCommand) {
		c.Referee = j.reviewOf(step, a, work, "review-of-tests")
	}
	return c
}

// isByHand reports whether a person made the changes that an attempt judges.
func isByHand(step *record.Step, a *record.Attempt) bool {
	return a.ByHand() || a.Kind == record.AttemptReplay && step.Earlier.ByHand
}

// reviewOf returns a way to ask the reviewer, whose files in the log start with a name.
func (j judge) reviewOf(step *record.Step, a *record.Attempt, work record.Work, logName string) *check.Review {
	reviewer := adapters.New(j.inputs.config.Reviewer())
	inquiry := inquiryOf(j.session, step, a, work.Base, reviewer, agent.RoleReview, logName)
	call := inquiry.Call
	inquiry.Call = func(ctx context.Context, prompt string, try int) (agent.Result, string, error) {
		// Its requests for context are answered from this.
		if _, err := j.desk.source(work); err != nil {
			return agent.Result{}, "", err
		}
		if err := j.record(policy.Reviewing{}); err != nil {
			return agent.Result{}, "", err
		}
		result, answerFile, err := call(ctx, prompt, try)
		return result, answerFile, errors.Join(err, j.record(policy.Reviewing{Ended: true}))
	}
	return &check.Review{
		Inquiry: inquiry,
		Request: func() advisor.Review {
			return advisor.Review{
				Plan: j.inputs.plan.Plan, Step: j.inputs.step(step),
				Notes: notesFor(j.state(), step), VerdictTool: reviewer.Traits().ReportTool,
			}
		},
	}
}

// verdictOf takes a change that has been judged. A reviewer that gave no verdict is an outcome too.
func verdictOf(c *check.Change, failure error) (policy.Checked, error) {
	v := c.Verdict
	e := policy.Checked{
		Outcome: v.Outcome, Reason: v.Reason, Results: v.Results, Gates: c.Gates, Debt: v.Debt,
		RemovedTests: v.RemovedTests, Rewrites: v.Rewrites, Files: v.Work, Notices: v.Notices, Evidence: v.Evidence,
	}
	if down, ok := errors.AsType[*advisor.FaultError](failure); ok {
		e.Outcome, e.Reason, e.Fault = record.OutcomeUnavailable, down.Fault.Message, down.Fault
		return e, nil
	}
	if unusable, ok := errors.AsType[*advisor.UnusableError](failure); ok {
		e.Outcome, e.Reason = record.OutcomeUnreviewed, "its review gave no usable verdict: "+unusable.Complaint
		return e, nil
	}
	return e, failure
}

// keepRewrites moves some work on to what hooks and gates have made of it, less the step's tick.
func (j judge) keepRewrites(a *record.Attempt, work record.Work, checked git.Tree) (record.Work, error) {
	ws := j.desk.ws
	isPlan := func(path string) bool { return ws.IsExempt(path) || path == work.MovedPlan }
	tree, err := ws.Repo.Graft(j.ctx, checked, work.Tree, isPlan)
	if err != nil {
		return work, err
	}
	what := "attempt"
	if a.ByHand() {
		what = "by-hand"
	}
	work.Tree = tree
	work.Ref, err = j.desk.keep(j.refName(a, what), work.Base, tree)
	return work, err
}

// isOutdated reports whether the verdict on a step's work no longer stands: the run has checks that the
// work has not met, or its review has been waived.
func (j judge) isOutdated(step *record.Step) bool {
	state, reviews := j.state(), j.inputs.config.Review.Enabled
	last := state.LastAttempt(step)
	switch {
	case last == nil || step.Work == nil || last.Tree == "":
		return false
	case step.Phase == "":
		return !reviews && len(last.ReviewFindings()) > 0 && step.Restored == 0 && step.Work.Tree == last.Tree
	case step.Phase != record.PhaseHeld && step.Phase != record.PhasePassed:
		return false
	case len(last.Files) == 0 && last.Report.Is(record.ReportManual):
		return false
	}
	ran := func(matches func(record.GateResult) bool) bool { return slices.ContainsFunc(last.Gates, matches) }
	unmet := slices.ContainsFunc(checkStep(j.session, step).Gates(state.Run.Gates, j.desk.ws.Root), func(g record.Gate) bool {
		return !ran(func(r record.GateResult) bool { return r.Name == g.Name && r.Run == g.Run })
	})
	reviews = reviews && last.Kind != record.AttemptReplay
	lacksProof := last.Proof == "" && step.Added != record.AddedMerge && j.inputs.config.Guards.Proof != config.ProofOff
	return unmet || lacksProof || reviews && !ran(func(r record.GateResult) bool { return r.Kind == record.GateReview })
}
