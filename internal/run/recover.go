package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// recover finishes, or takes back, whatever the run's last process was in the middle of, and leaves
// the run stopped as cleanly as if it had been interrupted. It is safe to crash in and repeat.
func (s *session) recover() error {
	crashed := s.run.State.Active()
	death := s.run.UpdatedAt
	if died := s.lock.Death(s.run.ID); crashed && died.After(death) {
		death = died
	}
	var a *record.Attempt
	if len(s.attempts) > 0 {
		a = s.attempts[len(s.attempts)-1]
	}
	inAttempt := a != nil && a.EndedAt.IsZero()
	if !crashed && !inAttempt && s.run.Journal == (record.Journal{}) {
		return nil
	}
	if crashed {
		s.notice("The run's last process died; recovering.")
		s.recoverClaims(a, inAttempt, death)
		s.watchFrozen(inAttempt)
	}
	var err error
	s.removeScratchFiles()
	switch {
	case s.run.Journal.RollingBack:
		s.notice("Recovering from an interrupted rollback.")
		err = s.finishRollback()
	case inAttempt:
		err = s.recoverAttempt(a, death)
	case s.run.Journal.Landing != "":
		err = s.recoverLanding(a)
	default:
		err = s.recoverFiles(nil, death)
	}
	if err != nil {
		return err
	}
	s.run.Journal = record.Journal{}
	if crashed {
		Halt(s.run, s.steps, record.RunPaused, Crashed(s.run))
	}
	return s.saveAll()
}

// removeScratchFiles takes away what a half-written plan or checkpoint has left.
func (s *session) removeScratchFiles() {
	for _, file := range []string{plan.File(s.run.Checkout, s.run.Plan), filepath.Join(s.run.Origin, checkpoint.File)} {
		beside, _ := os.ReadDir(filepath.Dir(file))
		for _, entry := range beside {
			if strings.HasPrefix(entry.Name(), filepath.Base(file)+".") && strings.HasSuffix(entry.Name(), text.ScratchSuffix) {
				_ = os.Remove(filepath.Join(filepath.Dir(file), entry.Name()))
			}
		}
	}
}

// recoverClaims takes back the ticks and checkpoint entries of a dead attempt. A file that has been
// written since may hold the user's too, so its claims stay there, and only do not count.
func (s *session) recoverClaims(a *record.Attempt, inAttempt bool, death time.Time) {
	writtenSince := func(path string) bool { return workspace.ChangedAt(path).After(death) }
	edited := writtenSince(plan.File(s.run.Checkout, s.run.Plan))
	if inAttempt {
		s.takeBackTicks(func(step *record.Step) bool { return edited && step.Key != a.StepKey })
	}
	if inAttempt && !writtenSince(filepath.Join(s.run.Origin, checkpoint.File)) {
		s.keepCheckpoint()
	}
	if s.watchCheckpoint() && inAttempt || edited {
		s.warn("Steps that were ticked or checkpointed since the run died count only with `%s --reload`.", s.run.Command("resume"))
	}
}

// recoverLanding settles a commit that passed its gates and may or may not have reached the branch.
func (s *session) recoverLanding(a *record.Attempt) error {
	step, commit := s.stepByKey(a.StepKey), s.run.Journal.Landing
	tip, err := s.ws.Repo.Resolve(s.ctx, s.head().Ref())
	if err != nil {
		return err
	}
	records, err := s.recordsAt(tip)
	if err != nil {
		return err
	}
	if r := records[step.ID]; r.RunID == s.run.ID && r.Commit != "" && tip != s.run.Head {
		return s.complete(step, a, r.Commit) // By its trailers, since it may have been rebased.
	}
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil {
		return err
	}
	if drift.None() {
		base, err := s.headTree()
		if err != nil {
			return err
		}
		tree, _, err := s.ws.Snapshot(s.ctx, base)
		if err != nil {
			return err
		}
		changed, err := s.ws.Differ(s.ctx, tree, a.Tree)
		if err != nil {
			return err
		}
		// git may have pruned a commit that no ref reached.
		if known, _ := s.ws.Repo.Resolve(s.ctx, commit+"^{commit}"); known != "" && !changed {
			if err := s.land(s.ctx, step, a); a.Unpushed == nil {
				return err
			}
			return nil // The loop tries the push again, and says why if it fails.
		}
	}
	return s.withdraw(step, a, "the run's process died just before its commit")
}

func (s *session) recoverAttempt(a *record.Attempt, death time.Time) error {
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil {
		return err
	}
	if !drift.None() && (s.ws.CausedBy(s.ctx, drift, s.reflogTag(a), death) || s.wasBeingUndone(a, drift)) {
		if err := s.undoDrift(a, drift); err != nil {
			return err
		}
		drift = workspace.Drift{}
	}
	if drift.Damage == "" {
		s.staged = s.staged || s.run.Journal.Gating != "" && drift.None()
		if err := s.recoverFiles(a, death); err != nil {
			return err
		}
		if !drift.None() {
			s.run.Head = drift.Now.Commit
		}
		if _, err := s.snapshot(a); err != nil {
			return err
		}
	}
	if a.Outcome != record.OutcomeRejected {
		a.Outcome, a.Reason = record.OutcomeInterrupted, "it was interrupted when the run's process died"
	}
	return s.endAttempt(s.stepByKey(a.StepKey), a, death)
}

// wasBeingUndone reports whether the dead process had already kept this drift, and so had seen it
// happen during the attempt.
func (s *session) wasBeingUndone(a *record.Attempt, drift workspace.Drift) bool {
	if len(a.HistoryRefs) == 0 || drift.Damage != "" && s.run.Journal.Restoring == "" {
		return false
	}
	kept := a.HistoryRefs[len(a.HistoryRefs)-1]
	return !slices.ContainsFunc([]string{drift.Now.Commit, drift.Tip}, func(commit string) bool {
		contained, _ := s.ws.Repo.Contains(s.ctx, kept, commit)
		return !contained && commit != drift.From.Commit
	})
}

// recoverFiles finishes a restore, or takes away what gates left. Files written after death are
// the user's, and stay.
func (s *session) recoverFiles(a *record.Attempt, death time.Time) error {
	head, err := s.ws.Repo.Head(s.ctx)
	if err != nil || head.Branch != s.run.Branch {
		return err
	}
	writtenSince := func(path string) bool { return s.ws.ChangedAt(path).After(death) }
	if s.run.Journal.Restoring != "" && head == s.head() {
		return s.finishRestoring(a, writtenSince)
	}
	if s.run.Journal.Gating == "" {
		return nil
	}
	changes, err := s.ws.Compare(s.ctx, s.run.Journal.Gating)
	if err != nil {
		return err
	}
	before, beforeErr := s.headTree()
	now, nowErr := s.ws.Tree(s.ctx, head.Commit)
	committed, err := s.ws.Changes(s.ctx, before, now)
	if err := cmp.Or(beforeErr, nowErr, err); err != nil {
		return err
	}
	usersOwn := func(path string) bool {
		return writtenSince(path) || s.ws.ChangedAt(path).IsZero() || slices.ContainsFunc(committed, func(c git.Change) bool { return c.Path == path })
	}
	changes.Added, changes.Nested = slices.DeleteFunc(changes.Added, usersOwn), nil
	var rewritten []string
	if a == nil {
		rewritten = slices.DeleteFunc(changes.Tracked, usersOwn)
	}
	return s.discardLeftovers(a, changes, rewritten)
}
