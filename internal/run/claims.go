package run

import (
	"slices"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// The user can finish a step outside any run, and say so by ticking it or in a checkpoint. Such
// claims count when a run starts, and when they are made while it is cleanly stopped.

const checkpointDocument = "checkpoint.seen"

// claimFiles are the texts of the plan and the checkpoint at one moment.
type claimFiles struct{ plan, checkpoint string }

func (s *session) seenClaimFiles() claimFiles {
	return claimFiles{plan: s.frozen[frozenPlan].seen, checkpoint: s.checkpointSeen}
}

// watchCheckpoint notes the checkpoint as it is now, and reports whether it has changed.
func (s *session) watchCheckpoint() (changed bool) {
	onDisk, _, _ := checkpoint.ReadText(s.run.Origin, checkpoint.File) // keepCheckpoint names a file that cannot be read.
	if onDisk == s.checkpointSeen || s.run.HasStarted() && s.originIsAway() {
		return false
	}
	s.checkpointSeen = onDisk
	s.setDocument(checkpointDocument, onDisk)
	return true
}

// claimsIn returns what some files claim of the run's steps, and warnings about what does not count.
func (s *session) claimsIn(files claimFiles) (progress.Claims, []string, error) {
	origin, err := s.origin()
	if err != nil {
		return nil, nil, err
	}
	var ticked progress.Claims
	if reading, err := plan.Parse(files.plan, s.run.Plan); err == nil {
		ticked = progress.Ticked(s.revised.Written, reading)
	}
	c, _ := checkpoint.Parse(files.checkpoint, checkpoint.File) // keepCheckpoint names a damaged one.
	written, warnings, err := progress.Claimed(s.ctx, origin, queryFor(s.run, s.revised.Written), s.revised.AsWritten(s.steps), ticked, c)
	claims := progress.Claims{}
	for _, step := range s.steps {
		claims[step.ID] = written[s.revised.Source(step.Position).ID]
	}
	return claims, warnings, err
}

// origin returns the checkout that the run was started from, which has the checkpoint.
func (s *session) origin() (*git.Repo, error) {
	if !s.run.InWorktree() {
		return s.ws.Repo, nil
	}
	return git.Open(s.ctx, s.run.Origin)
}

// adoptClaims takes over what the files on disk claim. Given the files as they were when the run
// stopped, it takes only what has changed since.
func (s *session) adoptClaims(atStop *claimFiles) error {
	if s.watchCheckpoint(); s.run.Again && atStop == nil {
		return nil
	}
	claims, warnings, err := s.claimsIn(s.seenClaimFiles())
	if err != nil {
		return err
	}
	if atStop != nil {
		earlier, _, err := s.claimsIn(*atStop)
		if err != nil {
			return err
		}
		for _, step := range s.steps {
			if step.Basis != "" && earlier[step.ID] == "" && claims[step.ID] == "" {
				claims[step.ID] = step.Basis // It was an attempt that took the claim away.
			} else if step.Basis == "" && earlier[step.ID] != "" {
				delete(claims, step.ID)
			}
		}
	}
	claims.Apply(s.steps)
	for _, basis := range []record.Basis{record.BasisTicked, record.BasisCheckpoint} {
		var positions []int
		for _, step := range s.steps {
			if step.Basis == basis {
				positions = append(positions, step.Position)
			}
		}
		if len(positions) > 0 {
			s.notice("Skipping %s that %s (%s).", text.Count(len(positions), "step"), basis.Phrase(), text.Ranges(positions))
		}
	}
	for _, warning := range warnings {
		s.warn("%s", warning)
	}
	return nil
}

// keepCheckpoint brings an existing checkpoint for the plan up to date, which also takes out
// whatever an attempt has claimed in it.
func (s *session) keepCheckpoint() {
	if _, present, _ := checkpoint.ReadText(s.run.Origin, checkpoint.File); !present || s.originIsAway() {
		return
	}
	origin, err := s.origin()
	if err == nil {
		_, err = progress.UpdateCheckpoint(s.ctx, origin, queryFor(s.run, s.revised.Written), s.revised.AsWritten(s.steps))
	}
	if s.watchCheckpoint(); err != nil {
		s.warnOnce("The checkpoint is left as it is, and nothing in it counts: %v.", err)
	}
}

// checkpointEdited reports whether the checkpoint holds a change that the run has not looked at.
func (s *session) checkpointEdited() bool {
	onDisk, _, _ := checkpoint.ReadText(s.run.Origin, checkpoint.File)
	return onDisk != s.checkpointSeen
}

// markUnjudged is called before an agent starts, or a tick is offered to the gates.
func (s *session) markUnjudged() error {
	unjudged := progress.Unjudged{Plan: s.run.Plan}
	for _, step := range s.revised.AsWritten(s.steps) {
		if step.State == record.StepCompleted {
			unjudged.Done = append(unjudged.Done, step.ID)
		}
	}
	return unjudged.Save(s.ws.Repo)
}

// disownUnjudged takes out the ticks of an attempt whose run has been lost, before a new run freezes them.
func (s *session) disownUnjudged() error {
	unjudged, found := progress.ReadUnjudged(s.ws.Repo, s.run.Plan)
	if !found {
		return nil
	}
	open := slices.DeleteFunc(s.revised.Written.IDs(), func(id string) bool { return slices.Contains(unjudged.Done, id) })
	for _, step := range s.revised.AsWritten(s.steps) {
		if step.State == record.StepCompleted {
			open = slices.DeleteFunc(open, func(id string) bool { return id == step.ID })
		}
	}
	if !s.editPlan(s.run.Checkout, func(file []byte) []byte { return plan.Untick(file, s.run.Plan, open...) }) {
		return nil
	}
	s.warn("The last run of %s died during an attempt, so the ticks of the steps that were open then have been taken back.", s.run.Plan)
	onDisk, err := s.readFrozen(frozenPlan)
	if err != nil {
		return err
	}
	s.setFrozen(frozenPlan, frozenFile{text: onDisk, seen: onDisk})
	return s.parseFrozen()
}
