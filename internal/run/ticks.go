package run

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// A tick counts as done in a later run, so the plan keeps only those of the user and of accepted
// steps. One that joins a commit is made before the gates, and taken back if they fail.

// editPlan rewrites a copy of the plan, and reports whether that changed it. Ticks decide nothing
// within a run, so a file that cannot be written does not stop one.
func (s *session) editPlan(root string, edit func(file []byte) []byte) bool {
	path := plan.File(root, s.run.Plan)
	if _, err := plan.ReadText(path, s.run.Plan); err != nil {
		return false
	}
	before, _ := os.ReadFile(path)
	after := edit(before)
	if bytes.Equal(before, after) {
		return false
	}
	err := text.WriteFile(path, after)
	if err != nil {
		s.warnOnce("The boxes in %s could not be kept up to date: %v.", s.run.Plan, err)
	}
	return err == nil
}

// earnsTick reports whether finishing a step finishes one in the file that has boxes.
func (s *session) earnsTick(step *record.Step) bool {
	return s.revised.Closes(step.Position) && s.revised.Source(step.Position).HasBoxes()
}

// tick ticks a step's boxes on disk.
func (s *session) tick(step *record.Step) {
	if !s.earnsTick(step) {
		return
	}
	s.editPlan(s.run.Checkout, func(file []byte) []byte {
		// The user's own copy has changes that this one lacks, and a tick here would block the merge.
		if s.run.InWorktree() && !sameMeaning(frozenPlan, text.Decode(file), s.plan.Text) {
			return file
		}
		return plan.Tick(file, s.run.Plan, s.revised.Source(step.Position).ID)
	})
}

// acceptedIDs returns the steps that gatekeeper has ticked.
func (s *session) acceptedIDs() (ids []string) {
	for _, step := range s.revised.AsWritten(s.steps) {
		if step.State == record.StepCompleted && step.Basis == "" {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

// takeBackTicks removes the ticks that were made during the run on open steps for which keep is false.
func (s *session) takeBackTicks(keep func(*record.Step) bool) bool {
	return s.editPlan(s.run.Checkout, func(file []byte) []byte {
		written := s.revised.AsWritten(s.steps)
		return plan.TakeBackTicks(file, s.run.Plan, s.revised.Written, func(position int) bool {
			step := written[position-1]
			return step.State == record.StepCompleted || keep(step)
		})
	})
}

func (s *session) takeBackAgentsTicks() {
	if s.takeBackTicks(func(*record.Step) bool { return false }) {
		s.warnOnce("Boxes were ticked in %s during an attempt. That completes nothing, so the ticks were taken back.", s.run.Plan)
	}
}

// offerTick puts a step's tick into its attempt's tree, if git tracks the plan and the user has
// not changed it.
func (s *session) offerTick(step *record.Step, a *record.Attempt) error {
	name := s.run.Plan
	if !s.earnsTick(step) || !filepath.IsLocal(name) {
		return nil
	}
	held, err := s.ws.Repo.Contents(s.ctx, a.Tree+":"+name, ":0:"+name)
	committed, staged := held[0], held[1]
	if err != nil || committed == nil {
		return err
	}
	s.tick(step)
	tree, err := s.ws.WriteTree(s.ctx, a.Tree, []string{name})
	if err != nil || tree == a.Tree || !s.exempt(name) { // A plan that the step moved is in its commit anyway.
		a.Tree = cmp.Or(tree, a.Tree)
		return err
	}
	ticked, err := s.ws.Repo.Contents(s.ctx, tree+":"+name)
	if err != nil || ticked[0] == nil || staged == nil {
		return err
	}
	ids := append(s.acceptedIDs(), s.revised.Source(step.Position).ID)
	if sameMeaning(frozenPlan, text.Decode(committed), text.Decode(staged)) &&
		bytes.Equal(plan.Tick(committed, name, ids...), plan.Tick(ticked[0], name, ids...)) {
		a.Tree, a.Ticked = tree, name
	}
	return nil
}

// treeBeforeTick returns an attempt's tree with the plan as the last commit has it.
func (s *session) treeBeforeTick(a *record.Attempt) (string, error) {
	base, err := s.headTree()
	if err != nil || a.Ticked == "" {
		return a.Tree, err
	}
	return s.ws.Graft(s.ctx, a.Tree, base, func(path string) bool { return path == a.Ticked })
}

// withdrawTick undoes offerTick, for an attempt that will not be committed.
func (s *session) withdrawTick(step *record.Step, a *record.Attempt) error {
	s.takeBackTicks(func(other *record.Step) bool { return other.Key != step.Key })
	if a.Outcome == record.OutcomeHeld {
		return nil // Its tree is what approval commits.
	}
	tree, err := s.treeBeforeTick(a)
	if err == nil {
		a.Tree, a.Ticked = tree, ""
	}
	return err
}
