package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/control"
)

// Phases keeps a checkout's stack of phases.
type Phases struct{ *control.Project }

// NewPhases returns a checkout's.
func NewPhases(p *control.Project) Phases { return Phases{p} }

// PhaseChange is what one action did to a phase.
type PhaseChange struct {
	// Action is "started", "suspended", "resumed", "ended", or "active" if there was nothing to do.
	Action string            `json:"action"`
	Phase  *checkpoint.Phase `json:"phase"`
	Moves  []checkpoint.Move `json:"moved,omitempty"`
}

// ActivePhaseError means that another phase must first be suspended or ended.
type ActivePhaseError struct{ Name string }

func (e *ActivePhaseError) Error() string {
	return fmt.Sprintf("the phase %q is active; add --suspend to set it aside, or finish it with `gatekeeper phase end`",
		e.Name)
}

// load returns the phase stack as its file has it.
func (ph Phases) load() (*checkpoint.Stack, error) {
	stack, err := checkpoint.LoadStack(ph.Repo.Root)
	if isDamaged(err) {
		err = fmt.Errorf("%w; repair it, or move it away to start an empty one", err)
	}
	return stack, err
}

// Stack returns the phase stack, with the current phase's progress as it is now.
func (ph Phases) Stack(ctx context.Context) (*checkpoint.Stack, error) {
	stack, err := ph.load()
	if err == nil && stack.Current() != nil {
		stack.Current().Progress = cmp.Or(ph.percentDone(ctx, stack.CheckpointOf(stack.Current())), stack.Current().Progress, "0%")
	}
	return stack, err
}

// percentDone words the progress of a checkpoint's plan, and is empty if that cannot be told.
func (ph Phases) percentDone(ctx context.Context, file string) string {
	if file == "" {
		return ""
	}
	r, err := NewCheckpoints(ph.Project).restore(ctx, file)
	if err != nil || len(r.Progress.Steps) == 0 {
		return ""
	}
	return checkpoint.Percent(r.Progress.Completed(), len(r.Progress.Steps))
}

// stackToChange refuses while a run is live, since that keeps the checkpoint itself.
func (ph Phases) stackToChange(ctx context.Context) (*checkpoint.Stack, error) {
	if owner, held := branch.CheckoutLane(ph.Repo).Holder(); held {
		return nil, &branch.BusyError{Owner: owner}
	}
	return ph.Stack(ctx)
}

// Start starts a phase, or resumes a suspended one of that name. With suspend, it first sets
// the current one aside.
func (ph Phases) Start(ctx context.Context, name string, suspend bool) ([]PhaseChange, error) {
	stack, err := ph.stackToChange(ctx)
	if err != nil {
		return nil, err
	}
	if active, _ := checkpoint.Named(stack.Active, name); active != nil {
		return []PhaseChange{{Action: "active", Phase: active}}, nil
	}
	if suspended, _ := checkpoint.Named(stack.Suspended, name); suspended != nil {
		return ph.Resume(ctx, name, suspend)
	}
	changes, err := suspendCurrent(stack, name, suspend)
	if err != nil {
		return changes, err
	}
	phase, err := stack.Start(name, cmp.Or(ph.percentDone(ctx, checkpoint.File), "0%"), time.Now())
	return append(changes, PhaseChange{Action: "started", Phase: phase}), err
}

func suspendCurrent(stack *checkpoint.Stack, successor string, suspend bool) ([]PhaseChange, error) {
	current := stack.Current()
	switch {
	case current == nil:
		return nil, nil
	case !suspend:
		return nil, &ActivePhaseError{current.Name}
	}
	moves, err := stack.Suspend(current, "Switched to "+successor, time.Now())
	return []PhaseChange{{"suspended", current, moves}}, err
}

// Resume makes a suspended phase the current one: the named one, or the last to be suspended.
func (ph Phases) Resume(ctx context.Context, name string, suspend bool) ([]PhaseChange, error) {
	stack, err := ph.stackToChange(ctx)
	if err != nil {
		return nil, err
	}
	phase, err := namedPhase(stack.Suspended, name, "suspended ")
	if err != nil {
		return nil, err
	}
	changes, err := suspendCurrent(stack, phase.Name, suspend)
	if err != nil {
		return changes, err
	}
	moves, err := stack.Resume(phase)
	return append(changes, PhaseChange{"resumed", phase, moves}), err
}

// Suspend sets the named phase aside, or the current one.
func (ph Phases) Suspend(ctx context.Context, name, reason string) ([]PhaseChange, error) {
	stack, err := ph.stackToChange(ctx)
	if err != nil {
		return nil, err
	}
	phase, err := namedPhase(stack.Active, name, "active ")
	if err != nil {
		return nil, err
	}
	moves, err := stack.Suspend(phase, reason, time.Now())
	return []PhaseChange{{"suspended", phase, moves}}, err
}

// End ends the current phase, or a named one that may be suspended.
func (ph Phases) End(ctx context.Context, name string) ([]PhaseChange, error) {
	stack, err := ph.stackToChange(ctx)
	if err != nil {
		return nil, err
	}
	candidates, kind := stack.Active, "active "
	if name != "" {
		candidates, kind = append(append([]*checkpoint.Phase{}, stack.Suspended...), stack.Active...), ""
	}
	phase, err := namedPhase(candidates, name, kind)
	if err != nil {
		return nil, err
	}
	moves, err := stack.End(phase)
	return []PhaseChange{{"ended", phase, moves}}, err
}

func namedPhase(phases []*checkpoint.Phase, name, kind string) (*checkpoint.Phase, error) {
	phase, err := checkpoint.Named(phases, name)
	if !errors.Is(err, checkpoint.ErrNoPhase) {
		return phase, err
	}
	if name != "" {
		name = fmt.Sprintf(" %q", name)
	}
	return nil, fmt.Errorf("there is no %sphase%s; `gatekeeper phase list` shows them all, and `gatekeeper phase start NAME` starts one", kind, name)
}
