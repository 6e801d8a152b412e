package run

import (
	"slices"

	"gatekeeper/internal/git"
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
	return s.finishRestoring(a, func(string) bool { return false })
}

// finishRestoring carries out the restore that the journal names, but for the user's own files.
func (s *session) finishRestoring(a *record.Attempt, usersOwn func(path string) bool) error {
	// Only an attempt's own starting tree has the user's uncommitted plan and config in it.
	spare := func(path string) bool { return usersOwn(path) || a == nil && s.exempt(path) }
	if gated := s.run.Journal.Gating; gated != "" && a == nil {
		// A merge may have brought files that this branch ignores, which Restore would not see.
		laid, err := s.ws.Changes(s.ctx, s.run.Journal.Restoring, gated)
		if err == nil {
			_, err = s.ws.Discard(s.ctx, s.run.Journal.Restoring, slices.DeleteFunc(git.Paths(laid), spare), s.refName(a, "merge"), s.run.Head)
		}
		if err != nil {
			return err
		}
	}
	ref, err := s.ws.Restore(s.ctx, s.run.Journal.Restoring, spare, s.refName(a, "restored"), s.run.Head)
	if err != nil {
		return err
	}
	if ref != "" {
		s.notice("Restored the checkout's files; what they held is kept as %s.", ref)
	}
	if err := s.ws.Stage(s.ctx, s.run.Journal.Restoring); err != nil {
		return err
	}
	s.run.Journal.Restoring = ""
	s.returnToFormerPlan()
	return nil
}
