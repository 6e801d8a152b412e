package policy

import (
	"fmt"
	"slices"

	"gatekeeper/internal/record"
)

// Current returns the step to work on: the first that is open and has all that it needs, or nil. A
// step after a parked one needs it, unless it declares its dependencies. A change that the user has
// asked for in a finished step comes before the steps that would build on it.
func Current(steps []*record.Step) *record.Step {
	for _, step := range steps {
		if step.Added == record.AddedRedo && step.Earlier == nil && !step.Settled() && step.Phase != record.PhaseParked {
			return step
		}
	}
	behindParked := false
	for _, step := range steps {
		behindParked = behindParked || step.Phase == record.PhaseParked
		if !step.Settled() && step.Phase != record.PhaseParked && (step.Declared || !behindParked) && IsReady(steps, step) {
			return step
		}
	}
	return nil
}

// IsReady reports whether the steps that one names in its fields are all settled.
func IsReady(steps []*record.Step, step *record.Step) bool {
	open := func(position int) bool { return position > 0 && !steps[position-1].Settled() }
	return !open(step.When) && !slices.ContainsFunc(step.DependsOn, open)
}

// NotTaken says why an open step will never run, or returns "" if it still may.
func NotTaken(steps []*record.Step, step *record.Step) string {
	if step.When > 0 {
		named, wanted, word := steps[step.When-1], record.StepCompleted, "succeeded"
		if step.WhenFailed {
			wanted, word = record.StepFailed, "failed"
		}
		// A manual step's work has passed its gates.
		if named.Settled() && named.State != wanted && (step.WhenFailed || named.State != record.StepManual) {
			return fmt.Sprintf("it runs only if step %d %s, and that step is %s", step.When, word, named.State)
		}
	}
	if len(step.DependsOn) > 0 && !slices.ContainsFunc(step.DependsOn, func(position int) bool {
		needed := steps[position-1]
		return needed.State != record.StepSkipped || needed.Reason == ""
	}) {
		return "it depends only on a branch that was not taken"
	}
	for _, position := range step.DependsOn {
		if needed := steps[position-1]; needed.Phase == record.PhaseBranched && position != step.When {
			return fmt.Sprintf("it depends on step %d, which failed", position)
		}
	}
	return ""
}

// HasFallback reports whether the plan says what to do if a step fails.
func HasFallback(steps []*record.Step, step *record.Step) bool {
	return slices.ContainsFunc(steps, func(other *record.Step) bool {
		return other.When == step.Position && other.WhenFailed && other.State != record.StepSkipped
	})
}

// IsLast reports whether no agent will work on another step once this one has passed.
func IsLast(steps []*record.Step, step *record.Step) bool {
	return !slices.ContainsFunc(steps, func(other *record.Step) bool {
		return other.Key != step.Key && !other.Settled() && !other.Human && (other.When != step.Position || !other.WhenFailed)
	})
}
