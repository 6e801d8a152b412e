package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const rollbackDocument = "rollback"

// rewinder takes a run back to an earlier position, and forward again.
type rewinder struct{ *session }

// rollback is the position before the last rollback, the one after it, and the ref that keeps the first.
type rollback struct {
	Before record.Position `json:"before"`
	After  record.Position `json:"after"`
	Ref    git.Ref         `json:"ref"`
	// From is where the branch is moved from, if not from Before.
	From git.CommitID `json:"from,omitempty"`
	// Where says in words where After is.
	Where string `json:"where,omitempty"`
	// State and Stop are the run's before it, for if the branch cannot be moved.
	State record.RunState `json:"state,omitempty"`
	Stop  *record.Stop    `json:"stop,omitempty"`
}

func (r rewinder) last() (last rollback, err error) {
	documents, err := r.Store.Documents(r.ctx, r.line.RunID)
	if err == nil && json.Unmarshal([]byte(documents[rollbackDocument]), &last) != nil {
		err = errors.New("this run has no rollback to undo")
	}
	return last, err
}

// plan works out where a rollback or its undoing leads, and keeps what is there now.
func (r rewinder) plan(_ context.Context, action policy.Action, _ *record.Step) (policy.Event, error) {
	state := r.state()
	next := rollbackFrom(state)
	var err error
	if action.Request.Kind == record.RequestUndoRollback {
		next.Where = "where the run stood before its last rollback"
		next.After, err = r.undoing(state)
	} else {
		next.After, next.Where, err = r.before(state, state.Step(action.Request.Steps[0]), action.Request.Attempt)
	}
	if err != nil {
		return nil, err
	}
	return r.save(next)
}

func rollbackFrom(state policy.State) rollback {
	return rollback{Before: policy.PositionOf(state), State: state.Run.State, Stop: state.Run.Stop}
}

// save keeps what is there now, and has the next save store a rollback.
func (r rewinder) save(next rollback) (policy.Event, error) {
	state := r.state()
	work, err := r.desk.workOf(policy.Current(state.Steps))
	if err != nil {
		return nil, err
	}
	if next.Ref, err = r.line.Keep(r.ctx, r.refName(nil, "rollback"), work.Tree, state.Run.Head, work.Base, next.Before.Head); err != nil {
		return nil, err
	}
	data, _ := json.Marshal(next)
	body := string(data)
	r.evidence.mask.Hide(&body)
	r.journal.SetDocument(rollbackDocument, body)
	return policy.RollbackPlanned{}, nil
}

func (r rewinder) undoing(state policy.State) (record.Position, error) {
	last, err := r.last()
	if err != nil {
		return record.Position{}, err
	}
	sameSteps := slices.EqualFunc(last.Before.Steps, state.Steps, func(a, b *record.Step) bool { return a.ID == b.ID })
	if !state.Run.CanUndo(len(state.Attempts)) || !sameSteps {
		return record.Position{}, fmt.Errorf("the run has gone on since its last rollback, so that cannot be undone; all that it took back is kept as %s", last.Ref)
	}
	if state.Run.IsJustRolledBack(len(state.Attempts)) {
		return last.Before, nil
	}
	// The steps have been done again since a redo.
	if _, err := r.retreatTo(state, last.After.Head); err != nil {
		return record.Position{}, fmt.Errorf("the redo cannot be undone: %w; all that it took back is kept as %s",
			err, last.Ref)
	}
	return last.Before, nil
}

// before returns the position before a step, or with a number that of the files of one attempt at it.
func (r rewinder) before(state policy.State, step *record.Step, number int) (to record.Position, where string, err error) {
	back := policy.Retreat{Head: state.Run.Head}
	if step.Added == record.AddedMerge {
		return to, "", fmt.Errorf("step %d is a merge, which cannot be rolled back; `%s` goes on without one that is unfinished",
			step.Position, state.Run.Command("skip"))
	}
	if step.Commit != "" {
		back, err = r.retreatFrom(state, step)
		if fixed, ok := errors.AsType[*fixedError](err); ok {
			return to, "", fmt.Errorf("step %d cannot be rolled back: %w. `git revert %s` undoes it with a new commit, and `%s --note \"...\"` changes it with one",
				step.Position, fixed, text.ShortCommit(step.Commit), state.Run.Command(fmt.Sprint("redo ", step.Position)))
		} else if err != nil {
			return to, "", err
		}
	}
	if back.Tree, err = r.line.Tree(r.ctx, back.Head); err != nil {
		return to, "", err
	}
	if number == 0 {
		return policy.PositionBefore(state, step, back, nil), fmt.Sprint("before step ", step.Position), nil
	}
	a, err := r.attemptNumbered(state, step, number, back)
	if err != nil {
		return to, "", err
	}
	return policy.PositionBefore(state, step, back, a), fmt.Sprintf("attempt %d of step %d", number, step.Position), nil
}

// attemptNumbered returns a copy of an attempt whose tree has no tick, and is kept anew.
func (r rewinder) attemptNumbered(
	state policy.State, step *record.Step, number int, back policy.Retreat,
) (*record.Attempt, error) {
	attempts := slices.DeleteFunc(state.AttemptsAt(step), func(a *record.Attempt) bool {
		return a.Number != number || a.Tree == ""
	})
	if len(attempts) == 0 {
		return nil, fmt.Errorf("step %d has no attempt %d; `%s` lists those it has",
			step.Position, number, state.Run.Command(fmt.Sprint("attempts ", step.Position)))
	}
	a := *attempts[len(attempts)-1]
	if a.Base != back.Head {
		restore := shellquote.Join("git", "restore", "--source", cmp.Or(string(a.Snapshot), string(a.Base)), "--", "PATH")
		return nil, fmt.Errorf("there have been commits since attempt %d, and going back to its files would undo them; take what you need with `%s`", number, restore)
	}
	var err error
	if a.Tree, err = r.line.Repo.Graft(r.ctx, a.Tree, back.Tree, func(path string) bool { return Exempt(state.Run.Plan, path) }); err != nil {
		return nil, err
	}
	a.Snapshot = ""
	if a.Tree != back.Tree {
		a.Snapshot, err = r.line.Keep(r.ctx, r.refName(&a, "restored"), a.Tree, a.Base)
	}
	return &a, err
}

// retreatFrom takes back a finished step's commit and those after it.
func (r rewinder) retreatFrom(state policy.State, step *record.Step) (policy.Retreat, error) {
	parent, err := r.line.Repo.Parent(r.ctx, step.Commit)
	if err != nil {
		return policy.Retreat{}, err
	}
	if parent == "" {
		return policy.Retreat{}, &fixedError{"it is the repository's first commit, so there is nothing to go back to"}
	}
	return r.retreatTo(state, parent)
}

// fixedError says why some commits are not gatekeeper's to take back.
type fixedError struct{ why string }

func (e *fixedError) Error() string { return e.why }

// retreatTo takes back the commits after one, or returns a fixedError.
func (r rewinder) retreatTo(state policy.State, head git.CommitID) (policy.Retreat, error) {
	back := policy.Retreat{Head: head, Subjects: map[git.CommitID]string{}}
	commits, err := r.line.Repo.Log(r.ctx, string(head)+".."+string(state.Run.Head))
	if err != nil || len(commits) == 0 {
		return back, err
	}
	oldest := commits[len(commits)-1].ID
	remote, err := r.line.Repo.Run(r.ctx, "for-each-ref", "--count=1", "--format=%(refname:short)", "--contains",
		string(oldest), "refs/remotes/")
	if err != nil {
		return back, err
	}
	// The remote-tracking branch goes once a pull request is merged.
	pushed, err := r.line.Repo.Contains(r.ctx, state.Run.Delivery.Pushed, oldest)
	if err != nil {
		return back, err
	}
	if remote != "" || pushed {
		return back, &fixedError{"its commit has been pushed to " + cmp.Or(remote, "the pull request")}
	}
	for _, c := range commits {
		own, err := r.isOwnCommit(state, c)
		if err != nil {
			return back, err
		}
		if !own {
			return back, &fixedError{fmt.Sprintf("the commit %s (%s) is yours, or has been changed since it was made",
				text.ShortCommit(c.ID), text.Line(c.Subject(), 80))}
		}
		back.Commits, back.Subjects[c.ID] = append(back.Commits, c.ID), c.Subject()
	}
	back.Marks = progress.MarksIn(commits)
	return back, nil
}

// isOwnCommit reports whether a commit is one of this plan's, as gatekeeper made it.
func (r rewinder) isOwnCommit(state policy.State, c git.Commit) (bool, error) {
	trailers, _ := progress.TrailersIn(c)
	if trailers.Plan != progress.TrailersOf(&state.Run).Plan || trailers.MovedFrom != "" {
		return false, nil
	}
	tree, err := r.line.Tree(r.ctx, c.ID)
	if err != nil {
		return false, err
	}
	if trailers.StepID == "" {
		before, err := r.line.Tree(r.ctx, c.ID+"^")
		return before == tree, err
	}
	isStep := slices.ContainsFunc(state.Steps, func(step *record.Step) bool {
		return step.Commit == c.ID && step.Added != record.AddedMerge
	})
	gated := slices.ContainsFunc(state.Attempts, func(a *record.Attempt) bool {
		return a.Outcome == record.OutcomePassed && a.Tree == tree
	})
	return isStep && (gated || trailers.RunID != state.Run.ID), nil
}

// rewind moves the branch to the end of the planned rollback. It is safe to crash in and repeat.
func (r rewinder) rewind(context.Context, policy.Action, *record.Step) (policy.Event, error) {
	planned, err := r.last()
	if err != nil {
		return nil, err
	}
	to := planned.After
	place, err := r.line.Locate(r.ctx, r.run().Head)
	switch {
	case err != nil, place.Head == to.Head:
	case place.Head != cmp.Or(planned.From, planned.Before.Head):
		err = branch.ErrMoved
	default:
		landing := branch.Landing{
			To: to.Head, Subject: "go back to " + planned.Where, Replaceable: r.planFile.differsOnlyInTicks(to.Head),
		}
		place, err = r.line.Retreat(r.ctx, place, landing)
	}
	if _, blocked := errors.AsType[*branch.BlockedError](err); blocked || errors.Is(err, branch.ErrMoved) {
		return nil, r.callOff(planned, err)
	} else if err != nil {
		return nil, err
	}
	r.follower.read = false
	if to.Redo {
		r.notice("Went back to %s. `%s` has an agent change that work, and replays the steps after it; `%s` returns to %s, which is kept as %s.",
			planned.Where, r.run().Command("resume"), r.run().Command("rollback --undo"), text.ShortCommit(planned.Before.Head), planned.Ref)
		return policy.Rewound{To: &to, Aside: place.Aside}, nil
	}
	r.notice("Went back to %s. What was there is kept as %s, and `%s` brings it back.",
		cmp.Or(planned.Where, "where the rollback led"), planned.Ref, r.run().Command("rollback --undo"))
	return policy.Rewound{To: &to, Aside: place.Aside}, nil
}

func (r rewinder) callOff(planned rollback, cause error) error {
	run := r.run()
	if err := r.record(policy.Rewound{State: cmp.Or(planned.State, run.State), Stop: planned.Stop}); err != nil {
		return err
	}
	if err := r.journal.Save(); err != nil {
		return err
	}
	return fmt.Errorf("nothing was rolled back, since %w; commit or stash your changes, then try again", cause)
}
