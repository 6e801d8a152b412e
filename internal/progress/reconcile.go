package progress

import (
	"slices"

	"gatekeeper/internal/record"
)

// Reconcile corrects a run's steps by what git records, and drops the marks that git already has.
func Reconcile(run *record.Run, steps []*record.Step, records map[string]Record) {
	run.Marks = slices.DeleteFunc(run.Marks, func(m record.Mark) bool {
		state := records[m.StepID].State
		return m.Kind == record.MarkSkipped && state == record.StepSkipped || m.Kind == record.MarkFailed && state == record.StepFailed ||
			m.Kind == record.MarkConfirmed && state == record.StepCompleted
	})
	for _, step := range steps {
		if !slices.ContainsFunc(run.Marks, func(m record.Mark) bool { return m.StepID == step.ID }) {
			reconcileStep(run.ID, step, records[step.ID])
		}
	}
}

func reconcileStep(runID string, step *record.Step, r Record) {
	if (step.Basis != "" || step.AwaitsPerson()) && !r.State.Settled() {
		return // It never had a commit to lose.
	}
	wasDone := step.State == record.StepCompleted || step.State == record.StepManual || step.Loss != ""
	// A run knows what it committed and what it is working on. A commit that says otherwise in
	// its name was made by someone else.
	credible := wasDone || step.State == record.StepPending && step.StartTree == "" && r.RunID != runID
	switch {
	case !credible:
	case r.State == record.StepFailed:
		step.State, step.Branched, step.Inherited = r.State, true, true
	case r.State.Settled():
		step.Inherited = step.Inherited || !wasDone
		step.State, step.Loss, step.Basis, step.Commit, step.Flags = r.State, "", "", r.Commit, r.Flags
		if step.Summary == "" {
			step.Summary = r.Summary
		}
	case r.Loss != "":
		step.State, step.Loss, step.Commit = record.StepPending, r.Loss, r.Commit
	case wasDone:
		step.State, step.Loss = record.StepPending, record.LossDropped
	}
}
