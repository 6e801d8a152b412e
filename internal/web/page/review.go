package page

import (
	"gatekeeper/internal/control"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// Review shows each of a run's commits, the doubtful ones first, and then all of them together.
func Review(v Run, stats map[record.CommitID]record.Diffstat) Screen {
	return v.screen(viewReview, review(v, v.summary.WithDiffstats(stats).ForReview()), nil)
}

// mayComment reports whether a step can be sent back now, or once its run has stopped.
func (v Run) mayComment(step *record.Step) bool {
	return v.Accepts(record.RequestRedo, step) ||
		v.Run.State.Active() && policy.CheckRequest(record.RequestRedo, step) == nil
}

func (v Run) sendBackConsequence() string {
	if v.Run.IsDelivered() {
		return "An agent changes its work in a new commit. Nothing that was pushed or merged is rewritten."
	}
	return "An agent gets its work and your note, and later steps are replayed. A commit that was pushed is never rewritten."
}

func (v Run) mayFollow() bool {
	stopped := v.isResumable() || policy.Reopens(v.Run, record.RequestFollow)
	return stopped && v.Unreachable == nil && v.Run.Delivery.URL != ""
}

func (v Run) mayUndoRedo() bool {
	return !v.Run.State.Active() && v.Run.State != record.RunCancelled && v.Run.CanUndo(len(v.Attempts)) &&
		v.Run.RolledBack.Redo
}

// offTheBranch returns the steps whose commits a redo has taken back.
func (v Run) offTheBranch() (steps []*record.Step) {
	for _, step := range v.Steps {
		if step.Earlier != nil {
			steps = append(steps, step)
		}
	}
	return steps
}

// morningURL leads to the review of a run that has finished, and to what any other is doing or waits for.
func morningURL(s control.Standing) string {
	if s.Run.State == record.RunCompleted {
		return RunURL(s.Run.ID) + "/review"
	}
	return RunURL(s.Run.ID)
}

func proofTally(s control.Standing) string { return summary.StatusOf(s.Run, s.Steps).ProofTally() }
