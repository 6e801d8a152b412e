package policy

import (
	"time"

	"gatekeeper/internal/record"
)

// The changes to a run that has not started. Each is saved together with the run's job.

// Draft makes a new run pending.
func Draft(r *record.Run) { r.State = record.RunPending }

// Queue makes a new run pending, or puts one that has not started back into the queue.
func Queue(r *record.Run, now time.Time) {
	r.State, r.Stop, r.Unstarted = record.RunPending, nil, true
	r.CreatedAt, r.UpdatedAt = now, now
}

// Withdrawal returns the state in which a request leaves what it takes out of the queue. It reports
// false for a request that takes nothing out.
func Withdrawal(kind record.RequestKind) (record.RunState, bool) {
	switch kind {
	case record.RequestPause, record.RequestPauseAfterStep:
		return record.RunPaused, true
	case record.RequestCancel:
		return record.RunCancelled, true
	}
	return "", false
}

// Withdraw pauses or cancels a run that has not started. It reports false, and changes nothing, for
// any other request.
func Withdraw(r *record.Run, kind record.RequestKind, now time.Time) bool {
	state, withdraws := Withdrawal(kind)
	if !withdraws {
		return false
	}
	r.State, r.UpdatedAt = state, now
	r.Stop = &record.Stop{Cause: record.CauseRequested, Reason: string(state) + " on request, before it started"}
	return true
}

// RefuseStart fails a run that its worker could not start.
func RefuseStart(r *record.Run, refusal record.Stop, now time.Time) {
	r.State, r.Stop, r.UpdatedAt = record.RunFailed, CouldNotStart(r.ID, refusal), now
}

// CouldNotStart words a worker's refusal as the stop of a run.
func CouldNotStart(runID string, refusal record.Stop) *record.Stop {
	refusal.Reason = "it could not start: " + refusal.Reason
	if len(refusal.Next) == 0 {
		refusal.Next = []record.Remedy{{Command: "gatekeeper resume " + runID, Purpose: "queue it again, once that is put right"}}
	}
	return &refusal
}

// CompleteUnstarted ends a run whose plan had nothing left to do when its turn came.
func CompleteUnstarted(r *record.Run, reason string, now time.Time) {
	r.State, r.UpdatedAt = record.RunCompleted, now
	r.Stop = &record.Stop{Cause: record.CauseRequested, Reason: reason}
}

// PendingStep returns a step on which no work has been done.
func PendingStep(position int, id, title string) *record.Step {
	return &record.Step{Key: position, ID: id, Position: position, Title: title, State: record.StepPending}
}

// The corrections to what is shown of a run or a plan. None of them is saved.

// ShowCrashed pauses a run that was saved as active, and that no process is working on.
func ShowCrashed(r *record.Run, steps []*record.Step) {
	r.State, r.Wait = record.RunPaused, nil
	r.Stop = &record.Stop{
		Cause: record.CauseCrashed, Reason: "the run was interrupted: its process died",
		Next: []record.Remedy{{Command: r.Command("resume"), Purpose: "continue; nothing was lost"}},
	}
	for _, step := range steps {
		if step.State == record.StepRunning {
			step.State = record.StepPending
		}
	}
}

// ShowQueued makes a run that the queue will take up pending.
func ShowQueued(r *record.Run, now time.Time) {
	r.State, r.Stop, r.UpdatedAt = record.RunPending, nil, now
}

// ShowRecalled gives a state to a run that is known only from git.
func ShowRecalled(r *record.Run, finished bool) {
	if finished {
		r.State = record.RunCompleted
		return
	}
	r.State = record.RunPaused
	r.Stop = &record.Stop{
		Cause:  record.CauseInterrupted,
		Reason: "the store has no record of this run, so its progress was read from git",
		Next:   []record.Remedy{{Command: "gatekeeper resume", Purpose: "continue"}},
	}
}

// ShowAsInRun gives a plan's step the state that it has in a run.
func ShowAsInRun(step, inRun *record.Step) {
	step.State, step.Commit, step.Basis = inRun.State, inRun.Commit, inRun.Basis
}

// ShowMarked settles a plan's step that a person has skipped or confirmed.
func ShowMarked(step *record.Step, kind record.MarkKind) {
	switch kind {
	case record.MarkSkipped:
		step.State = record.StepSkipped
	case record.MarkConfirmed:
		step.State = record.StepCompleted
	default:
		step.State = record.StepPending
	}
}

// ShowDone completes a plan's step that the user, or a commit's subject, says is done.
func ShowDone(step *record.Step) {
	if step.State != record.StepCompleted {
		step.State, step.Commit = record.StepCompleted, ""
	}
}
