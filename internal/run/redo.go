package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// redoer sends finished steps back to an agent.
type redoer struct{ *session }

// plan takes the steps' commits off the branch if nobody else can have them, and otherwise adds steps that
// change their work.
func (r redoer) plan(_ context.Context, action policy.Action, _ *record.Step) (policy.Event, error) {
	state := r.state()
	var steps []*record.Step
	for _, key := range action.Request.Steps {
		steps = append(steps, state.Step(key))
	}
	back, first, err := r.retreat(state, steps)
	if fixed, ok := errors.AsType[*fixedError](err); ok {
		r.notice("The change will be a new commit, since %s.", fixed.why)
		return r.addSteps(steps, action.Request.Text)
	} else if err != nil {
		return nil, err
	}
	next := rollbackFrom(state)
	next.After, next.Where = policy.PositionForRedo(state, action.Request, back), fmt.Sprint("before step ", first.Position)
	// Steps that are sent back one after another are one redo, with one way back.
	if last, err := rewinder(r).last(); err == nil && last.After.Redo && state.Run.IsJustRolledBack(len(state.Attempts)) {
		next.Before, next.From = last.Before, state.Run.Head
	}
	return rewinder(r).save(next)
}

// retreat goes back to before the step whose commit came first, and returns that step too.
func (r redoer) retreat(state policy.State, steps []*record.Step) (back policy.Retreat, first *record.Step, err error) {
	switch {
	case state.Run.Delivery.Merged != "":
		return back, nil, &fixedError{"the run has been merged"}
	case state.Run.IsDelivered():
		return back, nil, &fixedError{"the run's commits have been pushed"}
	}
	for _, step := range steps {
		if slices.Contains(back.Commits, step.Commit) {
			continue
		}
		if back, err = rewinder(r).retreatFrom(state, step); err != nil {
			return back, nil, err
		}
		first = step
	}
	shared, err := r.line.SharedWith(r.ctx, first.Commit)
	if shared != "" {
		return back, nil, &fixedError{fmt.Sprintf("%s has step %d's commit too", shared, first.Position)}
	}
	return back, first, err
}

func (r redoer) addSteps(steps []*record.Step, note string) (policy.Event, error) {
	var added []record.Added
	for _, step := range steps {
		rework, err := brief.ForRework(step)
		if err != nil {
			return nil, err
		}
		added = append(added, rework)
	}
	event := r.inputs.add(added...)
	event.Note = note
	return event, nil
}

// replay makes the changes of a step's earlier commit again, on top of the last commit.
func (r redoer) replay(_ context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	run, commit := r.run(), step.Earlier.Commit
	parent, err := r.line.Repo.Parent(r.ctx, commit)
	if err != nil {
		return nil, err
	}
	if parent == "" {
		r.warn("git no longer has step %d's earlier commit, so the step starts afresh.", step.Position)
		return policy.Replayed{}, nil
	}
	var trees [3]git.Tree
	for i, id := range []git.CommitID{parent, run.Head, commit} {
		if trees[i], err = r.line.Tree(r.ctx, id); err != nil {
			return nil, err
		}
	}
	base, onto := trees[0], trees[1]
	// The step gets its tick when it passes again.
	unticked, err := r.line.Repo.Graft(r.ctx, trees[2], base, func(path string) bool { return Exempt(run.Plan, path) })
	if err != nil {
		return nil, err
	}
	work := record.Work{Base: run.Head, Start: onto}
	if work.Tree, work.Conflicts, err = r.line.Merge(r.ctx, base, onto, unticked); err != nil {
		return nil, err
	}
	if len(work.Conflicts) > 0 {
		r.notice("Step %d's earlier changes to %s conflict with what was redone, so an agent makes them again.",
			step.Position, text.Paths(work.Conflicts))
	}
	if work.Tree != onto {
		work.Ref, err = r.line.Keep(r.ctx, fmt.Sprintf("%s/step-%d/attempt-0", run.ID, step.Key), work.Tree, run.Head)
	}
	return policy.Replayed{Work: &work}, err
}
