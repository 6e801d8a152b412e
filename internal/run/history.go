package run

import (
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// settleHistory puts the branch back where the attempt began, keeping whatever was done to it.
func (s *session) settleHistory(a *record.Attempt) error {
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil || drift.None() {
		return err
	}
	return s.undoDrift(a, drift)
}

// undoDrift folds plain commits into the work tree. After anything worse it also restores the
// step's starting tree, and rejects the attempt.
func (s *session) undoDrift(a *record.Attempt, drift workspace.Drift) error {
	ref, err := s.ws.KeepHistory(s.ctx, drift, s.refName(a, "history"))
	if err != nil {
		return err
	}
	a.HistoryRefs = append(a.HistoryRefs, ref)
	if drift.Damage == "" {
		a.Folded = slices.Concat(drift.Commits, a.Folded)
		s.notice("Folding %s made during the attempt into the step's own; the originals are kept as %s.", text.Count(len(drift.Commits), "commit"), ref)
	} else {
		a.Outcome = record.OutcomeRejected
		a.Reason = "it " + drift.Damage + ", so the branch and the step's starting files were restored; what it did is kept as " + ref
		s.run.Journal.Restoring = a.Before
	}
	if err := s.saveAttempt(a); err != nil {
		return err
	}
	if err := s.ws.Rewind(s.ctx, drift); err != nil {
		return err
	}
	s.staged = true
	if drift.Damage == "" {
		return nil
	}
	s.dropGatesAddedBy(a.StepKey)
	return s.finishRestoring(a)
}

// finishRestoring carries out the restore that the journal names.
func (s *session) finishRestoring(a *record.Attempt) error {
	// Only an attempt's own starting tree has the user's uncommitted plan and config in it.
	if _, err := s.ws.Restore(s.ctx, s.run.Journal.Restoring, a != nil, s.refName(a, "restored"), s.run.Head); err != nil {
		return err
	}
	if err := s.ws.Stage(s.ctx, s.run.Journal.Restoring); err != nil {
		return err
	}
	s.run.Journal.Restoring = ""
	s.returnToFormerPlan()
	return nil
}
