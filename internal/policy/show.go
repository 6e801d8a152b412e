package policy

import (
	"time"

	"gatekeeper/internal/record"
)

// The corrections to what is shown of a run or a plan. None of them is saved.

// ShowCrashed pauses a run that was saved as active, and that no process is working on.
func ShowCrashed(r *record.Run, steps []*record.Step) {
	r.State, r.Stop, r.Wait = record.RunPaused, crashedStop(r), nil
	for _, step := range steps {
		if step.State == record.StepRunning {
			step.State = record.StepPending
		}
	}
}

// ShowHistory corrects a stopped run's steps by what git records of them, by id.
func ShowHistory(r *record.Run, steps []*record.Step, history map[string]record.Progress) {
	d := inPlace(*r, steps)
	d.reconcile(history)
	r.Marks = d.Run.Marks
}

// ShowLostCommits says of a complete run that a branch no longer has all of its commits, and which command says more.
func ShowLostCommits(r *record.Run, branch, command string) {
	r.Stop = &record.Stop{
		Cause: record.CauseLostCommit, Reason: "since the run ended, " + branch + " has lost some of its commits",
		Next: []record.Remedy{{Command: command, Purpose: "see which, and choose what to do"}},
	}
}

// ShowClaims completes the steps, by id, that the user's ticks and checkpoint say are done.
func ShowClaims(steps []*record.Step, claims map[string]record.Basis) {
	inPlace(record.Run{}, steps).claim(claims)
}

// inPlace returns a draft that changes the given steps themselves.
func inPlace(r record.Run, steps []*record.Step) *draft {
	d := &draft{State: State{Run: r, Steps: steps}, copied: map[any]bool{}}
	for _, step := range steps {
		d.copied[step] = true
	}
	return d
}

// ShowQueued makes a run that the queue will take up pending.
func ShowQueued(r *record.Run, now time.Time) {
	r.State, r.Stop, r.UpdatedAt = record.RunPending, nil, now
}

// ShowRecalled gives a state to a run that is known only from git.
func ShowRecalled(r *record.Run, finished, live bool) {
	if live {
		r.State = record.RunRunning
		return
	}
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
