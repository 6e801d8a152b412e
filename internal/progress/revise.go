package progress

import (
	"cmp"
	"fmt"
	"slices"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

// Revised is a plan as replanning has left it.
//
// A replan lies over the frozen text, and does not edit it. It then works for any dialect, and an agent's words never
// pass through the parser, where they could name a command.
type Revised struct {
	*plan.Plan
	// Written is the plan as its file has it.
	Written *plan.Plan
	// Sources has, for each step, the position of the written step that it is or comes from, and
	// Depths how many revisions lie between the two. The steps that a run has added are in neither.
	Sources, Depths []int
	Added           []record.Added
}

// Revise applies revisions, oldest first. One whose step has left the plan is passed over.
func Revise(written *plan.Plan, revisions []record.Revision) Revised {
	r := Revised{Plan: new(*written), Written: written, Depths: make([]int, len(written.Steps))}
	for i := range written.Steps {
		r.Sources = append(r.Sources, i+1)
	}
	for _, revision := range revisions {
		if i := indexOfID(r.Plan, revision.Replaces); i >= 0 {
			r.replace(i, revision)
		}
	}
	return r
}

// indexOfID finds the step that had some id, although its text may have been edited since.
func indexOfID(p *plan.Plan, id string) int {
	partners := plan.Match([]string{id}, p.IDs())
	return slices.IndexFunc(p.Steps, func(step plan.Step) bool { return partners[step.ID] != "" })
}

// Closes reports whether finishing the step at a position finishes the written step that it comes from.
func (r Revised) Closes(position int) bool {
	if position >= len(r.Sources) {
		return position == len(r.Sources)
	}
	return r.Sources[position] != r.Sources[position-1]
}

// Source returns the written step that the step at a position is, or comes from. An added step is its own.
func (r Revised) Source(position int) plan.Step {
	if position > len(r.Sources) {
		return r.Steps[position-1]
	}
	return r.Written.Steps[r.Sources[position-1]-1]
}

// With returns the plan with a run's added steps after its own.
func (r Revised) With(added []record.Added) Revised {
	r.Plan, r.Added = new(*r.Plan), added
	r.Steps = slices.Clip(r.Steps[:len(r.Sources)])
	for _, a := range added {
		step := plan.Step{ID: a.ID, Title: a.Title, Body: a.Body}
		if i := indexOfID(r.Plan, a.Source); a.Kind == record.AddedRedo && i >= 0 {
			// It is held to all that the step which was sent back is.
			original := r.Steps[i]
			step.Body += "\n\nThat step is:\n\n" + cmp.Or(original.Body, original.Title)
			step.Line, step.Groups, step.Files = original.Line, original.Groups, original.Files
			step.Criteria, step.Commands, step.Flow = original.Criteria, original.Commands, original.Flow
			step.Flow.When = plan.Condition{}
		}
		r.Steps = append(r.Steps, step)
	}
	return r
}

// AsWritten returns a run's steps as the plan's file has them: each stands as the step that closes it does.
func (r Revised) AsWritten(steps []*record.Step) (written []*record.Step) {
	for i, step := range steps {
		if r.Closes(i + 1) {
			copied := *step
			copied.ID, copied.Position = r.Source(i+1).ID, r.Sources[i]
			written = append(written, &copied)
		}
	}
	return written
}

func (r *Revised) replace(i int, revision record.Revision) {
	old, n := r.Steps[i], len(revision.Steps)
	added := make([]plan.Step, n)
	for j, step := range revision.Steps {
		added[j] = plan.Step{
			ID: step.ID, Title: step.Title, Line: old.Line, Groups: old.Groups, Flow: old.Flow,
			Body: step.Text(), Files: step.Files, Criteria: step.Criteria, DependsOn: old.DependsOn,
		}
		if step.Minutes > 0 {
			added[j].Estimate = fmt.Sprint(step.Minutes, " min")
		}
		if revision.Kept != "" {
			added[j].Body += fmt.Sprintf("\n\nEarlier attempts at this work are kept as `%s`, which `git show` can read.",
				revision.Kept)
		}
		if j < n-1 {
			added[j].Body += fmt.Sprintf("\n\nThis is part %d of %d of the step %q.", j+1, n, old.Title)
		}
	}
	last := &added[n-1]
	last.Body += fmt.Sprintf("\n\nThis step completes the step %q, and all of that must hold when it is done:\n\n%s",
		old.Title, cmp.Or(old.Body, old.Title))
	last.Criteria, last.Commands = slices.Concat(last.Criteria, old.Criteria), old.Commands
	r.Steps = slices.Concat(r.Steps[:i], added, r.Steps[i+1:])
	r.Sources = slices.Insert(r.Sources, i, slices.Repeat(r.Sources[i:i+1], n-1)...)
	r.Depths = slices.Replace(r.Depths, i, i+1, slices.Repeat([]int{r.Depths[i] + 1}, n)...)

	// What needed the old step now needs the last new one, and each new one needs the one before it.
	moved := func(position int) int {
		if position > i {
			return position + n - 1
		}
		return position
	}
	for j := range r.Steps {
		step := &r.Steps[j]
		step.DependsOn, step.Flow.When.Step = slices.Clone(step.DependsOn), moved(step.Flow.When.Step)
		for k, position := range step.DependsOn {
			step.DependsOn[k] = moved(position)
		}
		if i < j && j < i+n {
			step.DependsOn = append(step.DependsOn, j)
		}
	}
}

// Revisions returns those that a plan's commits carry, oldest first.
func (h History) Revisions(q Query) (revisions []record.Revision) {
	for _, e := range slices.Backward(h.entriesFor(q)) {
		for _, mark := range e.Marks {
			if mark.Revision != nil && !HasRevision(revisions, *mark.Revision) {
				revisions = append(revisions, *mark.Revision)
			}
		}
	}
	return revisions
}

// HasRevision reports whether one of some revisions replaces the same step as another does.
func HasRevision(revisions []record.Revision, r record.Revision) bool {
	return slices.ContainsFunc(revisions, func(other record.Revision) bool { return other.Replaces == r.Replaces })
}
