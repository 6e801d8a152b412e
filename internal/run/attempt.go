package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// nextAttempt makes a step's next attempt and judges it.
func (s *session) nextAttempt(ctx context.Context, step *record.Step) (*record.Attempt, error) {
	base, err := s.headTree()
	if err != nil {
		return nil, err
	}
	tree, changes, err := s.ws.Snapshot(s.ctx, base)
	if err != nil {
		return nil, err
	}
	if step.StartTree == "" {
		if err := s.checkClean(changes); err != nil {
			return nil, err
		}
		step.StartTree = base
	}
	a := &record.Attempt{Seq: len(s.attempts) + 1, StepKey: step.Key, Number: step.Attempts + 1, Base: s.run.Head, StartedAt: time.Now()}
	if a.Before, err = s.ws.WriteTree(s.ctx, base, changes.Exempt()); err != nil {
		return nil, err
	}
	if step.Attempts >= step.Allowance {
		step.Allowance = step.Attempts + s.config.Run.Attempts
	}
	if fixed, err := s.mayBeFixedByHand(step, tree); err != nil {
		return nil, err
	} else if fixed {
		return a, s.checkByHand(ctx, step, a)
	}
	if left, cause := s.caps(step).Tightest(); cause != "" && left <= 0 {
		return nil, s.pauseForCost(cause, step)
	}
	if err := s.takeOverTree(step, a, base, tree); err != nil {
		return nil, err
	}
	return a, s.runAgent(ctx, step, a, tree)
}

// mayBeFixedByHand reports whether the user has changed a tree that failed a gate, and has not
// merely thrown the attempt's changes away.
func (s *session) mayBeFixedByHand(step *record.Step, tree string) (bool, error) {
	earlier := s.attemptsAt(step, 0)
	if len(earlier) == 0 || len(s.attempts) > s.resumedAt {
		return false, nil
	}
	last := earlier[len(earlier)-1]
	interruptedCheck := last.ByHand && !last.Outcome.Spent()
	if last.Outcome != record.OutcomeGateFailed && !interruptedCheck {
		return false, nil
	}
	changed, err := s.ws.Differ(s.ctx, last.Tree, tree)
	if err != nil || !changed && !interruptedCheck {
		return false, err
	}
	return s.ws.Differ(s.ctx, step.StartTree, tree)
}

func (s *session) checkByHand(ctx context.Context, step *record.Step, a *record.Attempt) error {
	earlier := s.attemptsAt(step, 0)
	last := earlier[len(earlier)-1]
	a.ByHand, a.Number, a.Report, a.Tree = true, step.Attempts, last.Report, last.Tree
	if err := s.beginAttempt(step, a, "checking your changes"); err != nil {
		return err
	}
	return s.judge(ctx, step, a, agent.Result{})
}

// takeOverTree accounts for what the user did to a step's files while the run was stopped.
func (s *session) takeOverTree(step *record.Step, a *record.Attempt, base, tree string) error {
	earlier := s.attemptsAt(step, 0)
	if len(earlier) == 0 {
		return nil
	}
	if tree == base && len(s.attempts) == s.resumedAt {
		s.dropGatesAddedBy(step.Key)
		if err := s.detectGates(step.Key); err != nil {
			return err
		}
	}
	if tree != base && tree != earlier[len(earlier)-1].Tree {
		if _, err := s.ws.Keep(s.ctx, s.refName(a, "before"), tree, a.Base); err != nil {
			return err
		}
	}
	if base == step.StartTree {
		return nil
	}
	// Commits that touch none of the files the attempts did are not this step's work, and must
	// not let an attempt that does nothing pass for one that did something.
	committed, err := s.ws.Changes(s.ctx, step.StartTree, base)
	if err != nil {
		return err
	}
	for _, previous := range slices.Backward(earlier) {
		if previous.ByHand || previous.Tree == "" {
			continue
		}
		worked, err := s.ws.Changes(s.ctx, step.StartTree, previous.Tree)
		if err != nil || overlap(committed, worked) {
			return err
		}
	}
	step.StartTree = base
	return nil
}

func overlap(a, b []git.Change) bool {
	paths := map[string]bool{}
	for _, c := range a {
		paths[c.Path] = true
	}
	return slices.ContainsFunc(b, func(c git.Change) bool { return paths[c.Path] })
}

func (s *session) beginAttempt(step *record.Step, a *record.Attempt, what string) error {
	step.State = record.StepRunning
	s.attempts = append(s.attempts, a)
	return s.saveAttempt(a, s.event(record.EventAttemptStarted, a, fmt.Sprintf("Step %d/%d: %s (%s)", step.Position, len(s.steps), step.Title, what)))
}

// reflogTag signs the git commands of one attempt's agent.
func (s *session) reflogTag(a *record.Attempt) string {
	return fmt.Sprintf("gatekeeper-agent-%s-%d", s.run.ID, a.Seq)
}

func (s *session) runAgent(ctx context.Context, step *record.Step, a *record.Attempt, tree string) error {
	diff, err := s.ws.Diff(s.ctx, step.StartTree, tree, brief.DiffLimit)
	if err != nil {
		return err
	}
	step.Attempts++
	prompt, err := brief.Write(brief.Input{
		Plan: s.plan, PlanName: s.run.Plan, Steps: s.steps, Step: step, Gates: s.run.Gates, Earlier: s.attemptsAt(step, 0), Diff: diff,
		ReportTool: s.agent.Traits().ReportTool, AllowSharedChanges: s.config.Agent.AllowSharedChanges,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(writeLog(s.logFile(a, "brief.md"), prompt), os.RemoveAll(s.logFile(a, reportFile))); err != nil {
		return err
	}
	if err := s.beginAttempt(step, a, fmt.Sprintf("attempt %d/%d", a.Number, step.Allowance)); err != nil {
		return err
	}
	log, err := proc.CreateLog(s.logFile(a, AgentLog))
	if err != nil {
		return err
	}
	budget, _ := s.caps(step).Tightest()
	transcript := s.newTranscript(a)
	result, err := s.agent.Attempt(ctx, agent.Task{
		Brief: prompt, Dir: s.run.Checkout, Step: step.Position, Attempt: a.Number, ReportFile: s.logFile(a, reportFile), Budget: budget,
		Env: []string{workspace.ReflogTag(s.reflogTag(a))}, Scope: s.ws.Repo.Scope, Log: log, Emit: transcript.add,
	})
	recordErr := cmp.Or(err, transcript.close(), log.Close())

	a.Usage, a.Refused = result.Usage, result.Refused
	step.Usage, s.run.Usage = step.Usage.Plus(a.Usage), s.run.Usage.Plus(a.Usage)
	if a.Usage != (record.Usage{}) {
		recordErr = cmp.Or(recordErr, s.saveAttempt(a))
	}
	if recordErr != nil {
		return recordErr
	}
	return s.judge(ctx, step, a, result)
}

// AgentLog is the name of the agent's raw output among an attempt's files.
const AgentLog = "agent.log"

const reportFile = "report.json"

// judge keeps what an attempt left, decides its outcome, and saves it.
func (s *session) judge(ctx context.Context, step *record.Step, a *record.Attempt, result agent.Result) error {
	s.clearLocks(a)
	if err := s.settleHistory(a); err != nil {
		return err
	}
	changes, err := s.snapshot(a)
	if err != nil {
		return err
	}
	if a.Outcome == "" {
		a.Outcome, a.Reason = s.judgeAgent(a, result, changes)
	}
	if a.Outcome == "" {
		if err := s.judgeTree(ctx, step, a); errors.Is(err, errInterrupted) {
			a.Outcome, a.Reason = record.OutcomeInterrupted, "it was interrupted"
		} else if err != nil {
			return err
		}
	}
	if a.Outcome == record.OutcomePassed && result.FinalText != "" && (a.Report == nil || a.Report.Summary == "") {
		a.Report = cmp.Or(a.Report, &record.Report{Status: record.ReportDone})
		a.Report.Summary = text.Truncate(result.FinalText, 2000)
	}
	if a.Outcome == record.OutcomePassed {
		if err := s.prepareCommit(ctx, step, a); err != nil {
			return err
		}
	}
	s.watchFrozen(true)
	return s.endAttempt(step, a, time.Now())
}

// judgeAgent returns the outcome of an attempt whose tree does not deserve a gate run, or none.
func (s *session) judgeAgent(a *record.Attempt, result agent.Result, changes workspace.Changes) (record.Outcome, string) {
	switch {
	case result.Interrupted:
		return record.OutcomeInterrupted, "it was interrupted"
	case result.Fault != nil:
		a.Fault = result.Fault
		return record.OutcomeUnavailable, result.Fault.Message
	case result.Failure != "":
		a.Detail = text.Clean(result.Output)
		return record.OutcomeAgentFailed, result.Failure
	}
	if !a.ByHand {
		var err error
		if a.Report, err = agent.ReadReport(s.logFile(a, reportFile)); err != nil {
			a.Report = nil
			return record.OutcomeAgentFailed, "its report cannot be used: " + err.Error()
		}
	}
	switch {
	case a.Report.Is(record.ReportBlocked):
		return record.OutcomeBlocked, cmp.Or(a.Report.Question, a.Report.Summary, "the agent did not say why")
	case a.Report.Is(record.ReportReplan):
		return record.OutcomeBlocked, "the agent asks for the plan to be changed: " + cmp.Or(a.Report.Summary, a.Report.Question, "it did not say how")
	case len(changes.Nested) > 0:
		return record.OutcomeRejected, "it left a nested git repository, which cannot be committed and has not been touched: " +
			text.Paths(changes.Nested) + "; remove its .git folder, or have git ignore it"
	case len(changes.DirtySubmodules) > 0:
		return record.OutcomeRejected, "it left uncommitted changes inside a submodule, which this repository's commit cannot hold: " + text.Paths(changes.DirtySubmodules)
	}
	return "", ""
}

// snapshot keeps the work tree as the attempt's.
func (s *session) snapshot(a *record.Attempt) (workspace.Changes, error) {
	base, err := s.headTree()
	if err != nil {
		return workspace.Changes{}, err
	}
	tree, changes, err := s.ws.Snapshot(s.ctx, base)
	if err == nil && s.followPlan(changes) {
		tree, changes, err = s.ws.Snapshot(s.ctx, base)
	}
	if err != nil {
		return changes, err
	}
	if len(changes.Withheld) > 0 {
		s.warnOnce("These were ignored when the run began, so they stay out of its commits: %s.", text.Paths(changes.Withheld))
	}
	return changes, s.keepTree(a, tree)
}

func (s *session) keepTree(a *record.Attempt, tree string) error {
	base, err := s.headTree()
	if err != nil || tree == a.Tree && a.Snapshot != "" {
		return err
	}
	if a.Tree, a.Snapshot = tree, ""; tree != base {
		what := "attempt"
		if a.ByHand {
			what = "by-hand"
		}
		a.Snapshot, err = s.ws.Keep(s.ctx, s.refName(a, what), tree, s.run.Head)
	}
	return err
}

func (s *session) clearLocks(a *record.Attempt) {
	if locks := s.ws.ClearLocks(a.StartedAt); len(locks) > 0 {
		s.notice("Removed a git lock that the attempt had left: %s.", text.Paths(locks))
	}
}

// endAttempt counts an attempt against its step, or gives it back, and saves both.
func (s *session) endAttempt(step *record.Step, a *record.Attempt, at time.Time) error {
	a.EndedAt = at
	step.Elapsed += max(0, at.Sub(a.StartedAt))
	switch {
	case a.ByHand:
	case !a.Outcome.Spent():
		step.Attempts--
	case a.Outcome == record.OutcomeBlocked:
		step.Allowance = step.Attempts
	case a.Outcome != record.OutcomePassed && step.Attempts >= step.Allowance:
		step.State = record.StepFailed
	}
	s.run.Journal.Gating = ""
	if a.Outcome == record.OutcomePassed {
		return s.saveAttempt(a)
	}
	base, err := s.headTree()
	if err != nil {
		return err
	}
	if s.staged {
		if err := s.ws.Unstage(s.ctx, base); err != nil {
			return err
		}
		s.staged = false
	}
	subject := fmt.Sprintf("Attempt %d/%d", a.Number, step.Allowance)
	if a.ByHand {
		subject = "The check of your changes"
	}
	verdict := " failed: "
	if !a.Outcome.Spent() {
		verdict = " does not count: "
	} else if a.Outcome == record.OutcomeBlocked {
		verdict = " is blocked: "
	}
	e := s.event(record.EventAttemptFinished, a, subject+verdict+a.Reason)
	e.Status = string(a.Outcome)
	return s.saveAttempt(a, e)
}
