package policy

import (
	"slices"

	"gatekeeper/internal/record"
)

// Followed says where the branch is. History is nil if it is where the run left it.
type Followed struct {
	Head    record.CommitID
	Aside   record.Ref
	History *History
}

// History is what the commits that lead to the run's head say of its plan.
type History struct {
	// Steps are by id.
	Steps     map[string]record.Progress
	Debt      record.Debt
	Revisions []record.Revision
}

func (e Followed) apply(d *draft) error {
	if _, _, err := d.end(Follow); err != nil {
		return err
	}
	d.Session.followed = true
	d.Run.Head, d.Run.Aside = e.Head, e.Aside
	if e.History == nil {
		return nil
	}
	d.reconcile(e.History.Steps)
	d.Run.Debt = e.History.Debt
	// The next commit carries every revision that the history lacks.
	d.Run.Marks = without(d.Run.Marks, func(m record.Mark) bool { return m.Revision != nil })
	for _, revision := range d.Run.Revisions {
		if !slices.ContainsFunc(e.History.Revisions, func(r record.Revision) bool { return r.Replaces == revision.Replaces }) {
			d.Run.Marks = with(d.Run.Marks, record.Mark{Kind: record.MarkRevised, Revision: &revision})
		}
	}
	return nil
}

// reconcile corrects the steps by what git records, and drops the marks that git already has.
func (d *draft) reconcile(history map[string]record.Progress) {
	recordedAs := map[record.MarkKind]record.StepState{
		record.MarkSkipped: record.StepSkipped, record.MarkFailed: record.StepFailed,
		record.MarkConfirmed: record.StepCompleted,
	}
	d.Run.Marks = without(d.Run.Marks, func(m record.Mark) bool {
		state, recordable := recordedAs[m.Kind]
		return recordable && history[m.StepID].State == state
	})
	for _, step := range d.Steps {
		if !slices.ContainsFunc(d.Run.Marks, func(m record.Mark) bool { return m.StepID == step.ID }) {
			d.reconcileStep(step, history[step.ID])
		}
	}
}

func (d *draft) reconcileStep(step *record.Step, p record.Progress) {
	if (step.Basis != "" || step.AwaitsPerson()) && !p.State.Settled() {
		return // It never had a commit to lose.
	}
	if step.Added != "" && (!step.HasCommit() || !p.State.Settled()) {
		return // The plan needs nothing of it, and a rebase drops a merge.
	}
	wasDone := step.State == record.StepCompleted || step.State == record.StepManual || step.Loss != ""
	// A run knows what it committed and what it is working on. A commit that says otherwise in its
	// name was made by someone else.
	untouched := step.State == record.StepPending && step.Work == nil && p.RunID != d.Run.ID
	if !wasDone && (!untouched || p.State == "") {
		return
	}
	step = d.edit(step)
	switch {
	case p.State == record.StepFailed:
		step.State, step.Phase, step.Inherited = p.State, record.PhaseBranched, true
	case p.State.Settled():
		step.Inherited = step.Inherited || !wasDone
		step.State, step.Commit, step.Flags = p.State, p.Commit, p.Flags
		step.Evidence = p.Evidence
		if step.Unchecked == nil {
			step.Unchecked = p.Unchecked
		}
		step.Loss, step.Basis = "", ""
		if step.Summary == "" {
			step.Summary = p.Summary
		}
	case p.Loss != "":
		step.State, step.Loss, step.Commit = record.StepPending, p.Loss, p.Commit
	case wasDone:
		step.State, step.Loss = record.StepPending, record.LossDropped
	}
}

// Claimed has the steps, by id, that the user's ticks and checkpoint say are done. It completes
// those that git says nothing of, and reopens those whose claim has gone.
type Claimed struct{ Steps map[string]record.Basis }

func (e Claimed) apply(d *draft) error {
	d.claim(e.Steps)
	return nil
}

func (d *draft) claim(claims map[string]record.Basis) {
	for _, step := range d.Steps {
		open := !step.Settled() && step.Loss == "" && step.Earlier == nil || step.AwaitsPerson()
		switch basis := claims[step.ID]; {
		case basis != "" && (open || step.Basis != ""):
			step = d.edit(step)
			step.State, step.Basis, step.Inherited, step.Phase = record.StepCompleted, basis, true, ""
		case step.Basis != "":
			step = d.edit(step)
			step.State, step.Basis, step.Inherited = record.StepPending, "", false
		}
	}
}

// Inherited has the commits, by step id, that the plan's last run made. With them, the next look at
// the history notices if they have gone.
type Inherited struct{ Commits map[string]record.CommitID }

func (e Inherited) apply(d *draft) error {
	for _, step := range d.Steps {
		if commit, finished := e.Commits[step.ID]; finished {
			step = d.edit(step)
			step.State, step.Commit, step.Inherited = record.StepCompleted, commit, true
		}
	}
	return nil
}

// Outline is a plan's steps, as far as the state machine needs them.
type Outline struct {
	Title    string
	Criteria []string
	// Steps have only the fields that come from the plan.
	Steps []record.Step
	// Formerly has, for each step that the run knew before, the id that it had then.
	Formerly map[string]string
	// Revisions are those that are in force.
	Revisions []record.Revision
}

// Planned makes the run's steps those of its plan, keeping what is known of each that was there before.
type Planned struct{ Outline Outline }

func (e Planned) apply(d *draft) error {
	d.adopt(e.Outline)
	return nil
}

func (d *draft) adopt(o Outline) {
	known := map[string]*record.Step{}
	for _, step := range d.Steps {
		known[step.ID] = step
	}
	nextKey := d.newKey()
	renamed := map[string]string{}
	d.Steps = nil
	for i, planned := range o.Steps {
		step := &record.Step{Key: nextKey, State: record.StepPending}
		if former := known[o.Formerly[planned.ID]]; former != nil {
			step = new(*former)
			renamed[former.ID] = planned.ID
			if step.Earlier != nil && former.ID != planned.ID {
				sendBack(step) // Its earlier work was for other words.
			}
		} else {
			nextKey++
		}
		step.ID, step.Title, step.Position, step.Human = planned.ID, planned.Title, i+1, planned.Human
		step.DependsOn, step.Declared = planned.DependsOn, planned.Declared
		step.When, step.WhenFailed = planned.When, planned.WhenFailed
		step.NeedsApproval, step.MaxAttempts = planned.NeedsApproval, planned.MaxAttempts
		step.Added = planned.Added
		step.Files, step.Estimate, step.Expected = planned.Files, planned.Estimate, planned.Expected
		d.Steps = append(d.Steps, step)
		d.copied[step] = true
	}
	d.Run.Title, d.Run.Criteria, d.Run.Revisions = o.Title, o.Criteria, o.Revisions
	d.Run.Marks = slices.Clone(d.Run.Marks)
	for i, mark := range d.Run.Marks {
		if id, found := renamed[mark.StepID]; found {
			d.Run.Marks[i].StepID = id
		}
	}
}
