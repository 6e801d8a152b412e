package policy

import (
	"fmt"
	"slices"

	"gatekeeper/internal/record"
)

// Retreat is what a rollback takes off the branch.
type Retreat struct {
	// Head is the commit to go back to, and Tree its tree.
	Head record.CommitID
	Tree record.Tree
	// Commits are those after it, and Marks the ones that they carried.
	Commits []record.CommitID
	Marks   []record.Mark
	// Subjects are their first lines.
	Subjects map[record.CommitID]string
}

// PositionOf returns where a run stands.
func PositionOf(s State) record.Position {
	return record.Position{Head: s.Run.Head, Steps: s.Steps, Marks: s.Run.Marks}
}

// PositionBefore returns where a run stands once it has gone back to before a step. Given one of the
// step's attempts, the step starts from that attempt's files.
func PositionBefore(s State, step *record.Step, back Retreat, attempt *record.Attempt) record.Position {
	to := record.Position{Head: back.Head, Steps: slices.Clone(s.Steps), Marks: s.Run.Marks}
	nextKey := s.newKey()
	for i, other := range to.Steps {
		skippedForIt := isSkippedAfter(other, step)
		if other.Key == step.Key || slices.Contains(back.Commits, other.Commit) || skippedForIt || other.InProgress() ||
			other.Earlier != nil {
			to.Steps[i] = new(other.Reopened(nextKey))
			to.Marks = without(to.Marks, func(m record.Mark) bool { return m.StepID == other.ID })
			nextKey++
		}
	}
	to.Marks = with(to.Marks, marksOfSettled(back.Marks, to.Steps)...)
	if attempt != nil {
		again := to.Steps[step.Position-1]
		again.Key, again.Attempts, again.Allowance = step.Key, step.Attempts, step.Attempts
		again.Usage, again.Elapsed = step.Usage, step.Elapsed
		again.Restored, again.Advice.AnsweredAt = attempt.Seq, len(s.Attempts)
		again.Work = &record.Work{Base: back.Head, Tree: attempt.Tree, Ref: attempt.Snapshot, Start: back.Tree}
	}
	return to
}

// isSkippedAfter reports whether the run itself passed over a later step of the plan, as it may not once a step
// is done again.
func isSkippedAfter(other, step *record.Step) bool {
	return other.Position > step.Position && other.Reason != "" && other.Added == ""
}

// marksOfSettled returns those of some marks that still hold.
func marksOfSettled(marks []record.Mark, steps []*record.Step) []record.Mark {
	return without(marks, func(mark record.Mark) bool {
		return !slices.ContainsFunc(steps, func(step *record.Step) bool { return step.ID == mark.StepID && step.Settled() })
	})
}

// RollbackPlanned says that a rollback's two positions have been saved, so that it can be finished after a crash.
type RollbackPlanned struct{}

func (RollbackPlanned) apply(d *draft) error {
	if _, _, err := d.end(PlanRollback, PlanRedo); err != nil {
		return err
	}
	d.Run.Rewinding = true
	d.Run.State = record.RunPaused
	d.Run.Stop = &record.Stop{
		Cause: record.CauseInterrupted, Reason: "a rollback was interrupted",
		Next: []record.Remedy{{Command: d.Run.Command("resume"), Purpose: "finish it, and continue"}},
	}
	return nil
}

// Rewound says that the branch is at a rollback's end. With no To, it could not be moved, and the run is
// again in the State and the Stop that it had.
type Rewound struct {
	To    *record.Position
	Aside record.Ref
	State record.RunState
	Stop  *record.Stop
}

func (e Rewound) apply(d *draft) error {
	if _, _, err := d.end(Rewind); err != nil {
		return err
	}
	d.Run.Rewinding = false
	d.Session.followed = false
	if e.To == nil {
		d.Run.State, d.Run.Stop = e.State, e.Stop
		return nil
	}
	if len(e.To.Steps) != len(d.Steps) {
		return fmt.Errorf("the rollback has %d steps, and the run %d", len(e.To.Steps), len(d.Steps))
	}
	for _, step := range d.Steps {
		if step.Key != e.To.Steps[step.Position-1].Key {
			d.dropGatesAddedBy(step)
		}
	}
	if e.To.Head != d.Run.Head {
		d.forgetSurvey(e.To.Redo)
	}
	d.Run.Head, d.Run.Aside, d.Run.Marks = e.To.Head, e.Aside, e.To.Marks
	d.Steps = slices.Clone(e.To.Steps)
	d.Run.RolledBack = &record.Rollback{Head: e.To.Head, Attempts: len(d.Attempts), Redo: e.To.Redo}
	return nil
}

// forgetSurvey keeps what later steps have made pass from binding the earlier ones: the plan's commands,
// or with all every gate.
func (d *draft) forgetSurvey(all bool) {
	d.Run.Gates = slices.Clone(d.Run.Gates)
	for i, g := range d.Run.Gates {
		if g.FromPlan {
			d.Run.Gates[i].FirstRun = 0
		}
	}
	d.Run.Surveyed = d.Run.Surveyed && !all
}
