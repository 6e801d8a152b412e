package run

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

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
	s.takeBackAgentsTicks()
	s.keepCheckpoint()
	// Whatever the outcome, the change's secrets must be known before anything more is saved.
	if _, err := s.changeIn(a.Tree); err != nil {
		return err
	}
	s.noteIgnoredSources(a, changes.Ignored)
	files, err := s.workIn(step, a.Tree)
	if a.Files = files[:min(len(files), 300)]; err != nil {
		return err
	}
	if a.Outcome == "" {
		a.Outcome, a.Reason = s.judgeAgent(a, result, changes)
	}
	// Its words go into a commit and later briefs, and may quote a file that git ignores.
	if words := append(cmp.Or(a.Report, &record.Report{}).Texts(), &result.FinalText); s.config.Guards.Secrets {
		if err := s.learnSecrets(secret.Likely(words...)); err != nil {
			return err
		}
	}
	if a.Outcome == "" {
		if err := s.judgeTree(ctx, step, a); errors.Is(err, errInterrupted) {
			a.Outcome, a.Reason = record.OutcomeInterrupted, "it was interrupted"
		} else if err != nil {
			return err
		}
	}
	if a.Outcome.Green() && result.FinalText != "" && (a.Report == nil || a.Report.Summary == "") {
		a.Report = cmp.Or(a.Report, &record.Report{Status: record.ReportDone})
		a.Report.Summary = text.Truncate(result.FinalText, 2000)
	}
	if s.maskAttempt(a); a.Outcome == record.OutcomePassed {
		if err := s.prepareCommit(ctx, step, a); err != nil {
			return err
		}
	}
	s.watchFrozen(true)
	if err := s.maskLogs(a); err != nil {
		return err
	}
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
	if !a.ByHand && !a.Recheck {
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
		return record.OutcomeReplan, "the agent asks for the plan to be changed: " + cmp.Or(a.Report.Summary, a.Report.Question, "it did not say how")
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
	return changes, cmp.Or(s.keepTree(a, tree), s.guardExempt(a, changes))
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
		// Keeping waits on the disk, and the guards can read the change meanwhile.
		var keeping sync.WaitGroup
		var ref string
		name, head := s.refName(a, what), s.run.Head
		keeping.Go(func() { ref, err = s.ws.Keep(s.ctx, name, tree, head) })
		_, readErr := s.changeIn(tree)
		keeping.Wait()
		a.Snapshot, err = ref, cmp.Or(err, readErr)
	}
	return err
}

func (s *session) clearLocks(a *record.Attempt) {
	if locks := s.ws.ClearLocks(a.StartedAt); len(locks) > 0 {
		s.notice("Removed a git lock that the attempt had left: %s.", text.Paths(locks))
	}
}
