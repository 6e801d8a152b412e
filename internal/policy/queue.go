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
		refusal.Next = []record.Remedy{{
			Command: "gatekeeper resume " + runID, Purpose: "queue it again, once that is put right",
		}}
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
