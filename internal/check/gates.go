package check

import (
	"context"
	"fmt"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

// Step says which gates bind a step.
type Step struct {
	Key int
	// Commands are those that the plan gives it.
	Commands []plan.Command
	// Creates are the files that it is told to make.
	Creates []string
	// LastAttempt says that no attempt is left after this one.
	LastAttempt bool
	// Last says that no other step is left to pay a debt.
	Last bool
	// Tolerant says that the run's gates forgive some failures: owed ones, or old ones.
	Tolerant bool
	// Text is what the plan says of it, and OldTestsDue that it is asked to fix the tests that failed before the run.
	Text        string
	OldTestsDue bool
}

// Gates returns those that bind the step, given the run's and the root of its files.
func (s Step) Gates(runs []record.Gate, root string) []record.Gate {
	gates := slices.DeleteFunc(slices.Clone(runs), func(g record.Gate) bool { return g.LastOnly && !s.Last || g.Unusable })
	for _, command := range s.Commands {
		g := gate.FromPlan(command.Run, root)
		g.StepsOwn = true
		if !s.Tolerant {
			gates = gate.Add(gates, g)
			continue
		}
		// The same command as another gate's is still stricter, where that one tolerates something.
		g.Name += " (this step)"
		gates = append(gates, g)
	}
	return gates
}

// WithPlanGates adds the commands that check a whole plan to a project's gates.
func WithPlanGates(gates []record.Gate, p *plan.Plan, root string) []record.Gate {
	for _, command := range p.Commands {
		gates = gate.Add(gates, gate.FromPlan(command.Run, root))
	}
	return gates
}

// Identity is the same for two gates that run the same command.
func Identity(g record.Gate) string { return fmt.Sprint(g.FromPlan, " ", gate.Command(g)) }

// Detect returns the gates that the workspace's CI and manifests call for.
func (e *Env) Detect(ctx context.Context) ([]record.Gate, error) {
	choice, err := e.choose(ctx)
	return choice.Detected(), err
}

// Extend returns some gates with those that the workspace's files have brought, unless the config
// names the gates. The new ones are credited to a step.
func (e *Env) Extend(ctx context.Context, gates []record.Gate, stepKey int, log Log) ([]record.Gate, error) {
	if !e.Config.DetectsGates() {
		return gates, nil
	}
	detected, err := e.Detect(ctx)
	if err != nil {
		return gates, err
	}
	all, added := gate.Extend(gates, detected, stepKey)
	for _, g := range added {
		log.Add(record.Notice("New gate: %s", gate.Command(g)))
	}
	return all, nil
}
