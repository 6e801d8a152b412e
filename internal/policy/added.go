package policy

import (
	"cmp"
	"errors"

	"gatekeeper/internal/record"
)

// StepsAdded has all of a run's added steps, the new ones last, and the plan's outline with them.
type StepsAdded struct {
	Added   []record.Added
	Outline Outline
	// Note is the user's, for each of the new steps.
	Note string
}

func (e StepsAdded) apply(d *draft) error {
	action, _, err := d.end(PlanRedo, Deliver, Watch)
	if err != nil {
		return err
	}
	if action.Kind == Watch {
		d.endWatch()
		d.countRound()
	}
	count := len(e.Added) - len(d.Run.Added)
	d.Run.Added = e.Added
	d.adopt(e.Outline)
	for _, step := range d.Steps[len(d.Steps)-count:] {
		step.Advice.Notes = withNote(nil, e.Note)
		if merge := d.Run.MergeOf(step); merge != nil {
			step.Work = new(merge.Work)
		}
		d.tellOf(step, record.EventNotice, "is added: "+step.Title)
	}
	// Whether the branch has moved meanwhile is still to be seen.
	d.Session.followed = false
	d.reopenMerged()
	d.reopenCompleted()
	return nil
}

// reopenCompleted lets a complete run that has more to do be resumed, even if this process dies now.
func (d *draft) reopenCompleted() {
	if d.Run.State == record.RunCompleted {
		d.Run.State, d.Run.Stop = record.RunPaused, crashedStop(&d.Run)
	}
}

// isMergeOutdated reports whether an open step no longer builds on the merge that it was added for.
func (s State) isMergeOutdated(step *record.Step) bool {
	if step.Added != record.AddedMerge {
		return false
	}
	work, merge := step.Work, s.Run.MergeOf(step)
	return work == nil || work.Base != s.Run.Head || work.Start != merge.Work.Start
}

// BaseMoved says that the branch which a step was to merge has a new tip.
type BaseMoved struct{ Step int }

func (e BaseMoved) apply(d *draft) error {
	step := d.Step(e.Step)
	if step == nil || step.Added != record.AddedMerge || step.Settled() || d.Session.Active != nil {
		return errors.New("that step has no merge to give up")
	}
	d.dropMerge(d.edit(step))
	return nil
}

func (d *draft) dropMerge(step *record.Step) {
	step.Reason = "the branches have moved since, so they are merged anew"
	d.skip(step)
}

// HasDeclinedMerge reports whether the user has skipped the step that was to merge a commit.
func (s State) HasDeclinedMerge(commit record.CommitID) bool {
	return find(s.Steps, func(step *record.Step) bool {
		isThatMerge := step.Added == record.AddedMerge && s.Run.MergeOf(step).Commit == commit
		return isThatMerge && step.State == record.StepSkipped && step.Reason == ""
	}) != nil
}

func saysWhyNot(report *record.Report) bool {
	return report.Is(record.ReportUnchanged) || report.Is(record.ReportManual)
}

// decline settles a step for which its agent has made no change. An empty commit would only set CI off again.
func (d *draft) decline(step *record.Step, a *record.Attempt) {
	step.Reason = cmp.Or(a.Report.Summary, a.LastWords, "the agent found nothing to change")
	a.Outcome, a.Reason, a.EndedAt = record.OutcomeNoChange, step.Reason, d.now
	step.Elapsed += max(0, d.now.Sub(a.StartedAt))
	d.skip(step)
}
