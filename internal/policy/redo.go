package policy

import (
	"fmt"
	"slices"

	"gatekeeper/internal/record"
)

// checkRedo says whether a step that has not lost its commit can be done again. Name describes it.
func checkRedo(step *record.Step, name string) error {
	switch {
	case step.Added == record.AddedMerge:
		return fmt.Errorf("%s, and is only a merge; name the step whose work should change", name)
	case step.HasCommit(), step.Earlier != nil, step.State == record.StepSkipped, step.Phase == record.PhaseBranched:
		return nil
	case step.Settled():
		return fmt.Errorf("%s, and has no commit to send back; `run --again` starts the whole plan afresh", name)
	}
	return fmt.Errorf("%s; `redo` is for a step that is finished or skipped, and `note` guides one that is open", name)
}

// CheckRedoWhileWorking refuses to take commits off the branch of a run that is at work on it.
func CheckRedoWhileWorking(run *record.Run, step *record.Step) error {
	if step.HasCommit() && !run.IsDelivered() {
		return fmt.Errorf("run %s is still running; stop it first with `%s`", run.ID, run.Command("pause"))
	}
	return nil
}

// CheckRedoNote refuses to send a finished step back with no word of why.
func CheckRedoNote(r record.Request, step *record.Step) error {
	if r.Kind == record.RequestRedo && r.Text == "" && (step.HasCommit() || step.Earlier != nil) {
		return fmt.Errorf(`step %d (%s) has been done; to send it back, say what should be different with --note "..."`,
			step.Position, step.Title)
	}
	return nil
}

// askRedo reopens the steps that have no commit. Those that have one are left to PlanRedo.
func (d *draft) askRedo(r record.Request) error {
	finished := r
	finished.Steps = without(r.Steps, func(key int) bool { return !d.Step(key).HasCommit() })
	if len(finished.Steps) > 0 && d.Session.Mode == Working {
		if err := CheckRedoWhileWorking(&d.Run, d.Step(finished.Steps[0])); err != nil {
			return err
		}
		if d.Session.Active != nil || d.Session.redo != nil {
			return ErrNotYet
		}
	}
	var others []*record.Step
	for _, key := range r.Steps {
		if !slices.Contains(finished.Steps, key) {
			others = append(others, d.edit(d.Step(key)))
		}
	}
	for _, step := range others {
		if step.Earlier == nil {
			d.reopen(step)
		}
		step.Advice.Notes = withNote(step.Advice.Notes, r.Text)
		d.markUnread(step)
	}
	if len(finished.Steps) > 0 {
		d.Session.redo = &finished
	}
	d.reopenMerged()
	return nil
}

// reopenMerged has a run that was merged go back to its own branch, and be merged again.
func (d *draft) reopenMerged() {
	if d.Run.Delivery.Merged != "" && Current(d.Steps) != nil {
		d.Run.Delivery.Merged, d.Run.Delivery.Prepared = "", false
	}
}

func withNote(notes []string, note string) []string {
	if note == "" {
		return notes
	}
	return with(notes, note)
}

// sendBack has an agent change a step's earlier work, which would otherwise only be replayed.
func sendBack(step *record.Step) {
	earlier := *step.Earlier
	earlier.SentBack = true
	step.Earlier = &earlier
	if step.Work != nil && step.Phase == record.PhaseUnchecked {
		work := *step.Work
		work.Incomplete, work.Approved = true, false
		step.Work, step.Phase = &work, ""
	}
}

// PositionForRedo returns where a run stands once it has gone back to before the steps of a request. Each
// step whose commit is taken off the branch keeps that as its earlier work, and one that is under way keeps its own.
func PositionForRedo(s State, r record.Request, back Retreat) record.Position {
	to := record.Position{Head: back.Head, Steps: slices.Clone(s.Steps), Marks: s.Run.Marks, Redo: true}
	nextKey := s.newKey()
	for i, step := range s.Steps {
		switch last := s.LastAttempt(step); {
		case slices.Contains(back.Commits, step.Commit):
			again := step.Reopened(nextKey)
			again.Earlier = s.earlierWork(step, back)
			again.Usage, again.Elapsed = step.Usage, step.Elapsed
			if slices.Contains(r.Steps, step.Key) {
				again.Advice.Notes = withNote(again.Advice.Notes, r.Text)
				sendBack(&again)
			}
			to.Steps[i] = &again
			to.Marks = without(to.Marks, func(m record.Mark) bool { return m.StepID == step.ID })
			nextKey++
		case step.InProgress() && last != nil:
			// The commits that it will be merged with are no fix by the user.
			to.Steps[i] = new(*step)
			to.Steps[i].Restored = last.Seq
		}
	}
	to.Marks = with(to.Marks, marksOfSettled(back.Marks, to.Steps)...)
	return to
}

func (s State) earlierWork(step *record.Step, back Retreat) *record.Earlier {
	attempts := s.AttemptsAt(step)
	report := Account(step, attempts)
	report.Summary = step.Summary
	if len(attempts) == 0 { // An earlier run did the step.
		report.Status, report.Subject = record.ReportDone, back.Subjects[step.Commit]
	}
	return &record.Earlier{
		Commit: step.Commit, Report: report, ByHand: slices.Contains(step.Flags, record.FlagByHand),
		Approved: step.NeedsApproval || s.Run.Options.Approve,
	}
}

// Replayed has the changes of a step's earlier commit, on top of the branch's tip. Work is nil if git no longer has it.
type Replayed struct{ Work *record.Work }

func (e Replayed) apply(d *draft) error {
	_, step, err := d.end(Replay)
	if err != nil {
		return err
	}
	if e.Work == nil {
		step.Earlier = nil
		return nil
	}
	work := *e.Work
	if step.Earlier.SentBack || len(work.Conflicts) > 0 {
		work.Incomplete = true
	} else {
		step.Phase, work.Approved = record.PhaseUnchecked, step.Earlier.Approved
	}
	step.Work = &work
	return nil
}
