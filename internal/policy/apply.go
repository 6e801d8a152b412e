package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// Event is something that has happened to a run: an action began or ended, or a person asked for something.
type Event interface {
	apply(d *draft) error
}

// ErrNotYet means that a request has to wait for what the run is doing.
var ErrNotYet = errors.New("the run is busy")

// Apply returns the state that follows an event. An error means that the event is not allowed now.
func Apply(s State, e Event, now time.Time) (State, error) {
	d := &draft{State: s, now: now, copied: map[any]bool{}}
	d.Steps, d.Attempts, d.News = slices.Clone(s.Steps), slices.Clone(s.Attempts), nil
	if err := e.apply(d); err != nil {
		return s, err
	}
	if s.Session.Mode == Working {
		d.Run.Elapsed += max(0, now.Sub(s.Run.UpdatedAt))
	}
	if s.Session.Mode != Closed || d.Session.Mode != Closed {
		d.Run.UpdatedAt = now
	}
	return d.State, nil
}

// draft is the next state, while an event is applied. The old state shares its steps and attempts,
// so each is copied before it is changed. The slices and pointers inside them are only ever replaced.
type draft struct {
	State
	now    time.Time
	copied map[any]bool
}

// edit returns a step that may be changed.
func (d *draft) edit(step *record.Step) *record.Step {
	i := step.Position - 1
	if !d.copied[d.Steps[i]] {
		d.Steps[i] = new(*d.Steps[i])
		d.copied[d.Steps[i]] = true
	}
	return d.Steps[i]
}

// editAttempt returns an attempt that may be changed.
func (d *draft) editAttempt(a *record.Attempt) *record.Attempt {
	i := a.Seq - 1
	if !d.copied[d.Attempts[i]] {
		d.Attempts[i] = new(*d.Attempts[i])
		d.copied[d.Attempts[i]] = true
	}
	return d.Attempts[i]
}

// end ends the action in progress, which must be of one of some kinds. It returns the action, and
// its step ready to be changed.
func (d *draft) end(kinds ...ActionKind) (Action, *record.Step, error) {
	active := d.Session.Active
	if active == nil || len(kinds) > 0 && !slices.Contains(kinds, active.Kind) {
		return Action{}, nil, fmt.Errorf("the run is not in the middle of any of %q", kinds)
	}
	d.Session.Active = nil
	if step := d.Step(active.Step); step != nil {
		return *active, d.edit(step), nil
	}
	return *active, nil, nil
}

// halt decides a stop. An earlier one stands, unless the run is now cancelled or broken.
func (d *draft) halt(stop Action) {
	if d.Session.Halt == nil || stop.State == record.RunCancelled || stop.Cause == record.CauseError {
		d.Session.Halt = &stop
	}
}

func (d *draft) tell(events ...record.Event) { d.News = append(d.News, events...) }

// tellOf adds a line about a step, which starts "Step 2/5".
func (d *draft) tellOf(step *record.Step, kind record.EventKind, what string) {
	d.tell(record.Event{
		Kind: kind, Step: step.Position, Status: string(step.State),
		Text: fmt.Sprintf("Step %d/%d %s", step.Position, len(d.Steps), what),
	})
}

// mark has the next commit record something about a step, in place of any earlier mark for it.
func (d *draft) mark(kind record.MarkKind, step *record.Step) {
	if step.Added != "" {
		return // No later run would have the step.
	}
	others := without(d.Run.Marks, func(m record.Mark) bool { return m.StepID == step.ID })
	d.Run.Marks = with(others, record.Mark{Kind: kind, StepID: step.ID})
	d.Session.triedMarks = false
}

// dropGatesAddedBy forgets the gates of changes that were thrown away before they were committed.
func (d *draft) dropGatesAddedBy(step *record.Step) {
	d.Run.Gates = without(d.Run.Gates, func(g record.Gate) bool { return g.AddedBy == step.Key })
}

// with and without return new slices, since the old state may share the ones that they are given.
func with[T any](items []T, more ...T) []T { return slices.Concat(items, more) }

func without[T any](items []T, unwanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), unwanted)
}
