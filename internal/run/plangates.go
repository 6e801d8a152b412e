package run

import (
	"slices"
	"time"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

// WithPlanGates adds the commands that check a whole plan to a project's gates.
func WithPlanGates(gates []record.Gate, p *plan.Plan, root string) []record.Gate {
	for _, command := range p.Commands {
		gates = gate.Add(gates, gate.FromPlan(command.Run, root))
	}
	return gates
}

// gatesOf returns the gates that bind a step.
func (s *session) gatesOf(step *record.Step) []record.Gate {
	gates := slices.DeleteFunc(slices.Clone(s.run.Gates), func(g record.Gate) bool { return g.LastOnly && !s.isLast(step) })
	for _, command := range s.plan.Steps[step.Position-1].Commands {
		g := gate.FromPlan(command.Run, s.run.Checkout)
		// The same command as another gate's is still stricter, where that one tolerates something.
		if g.StepsOwn = true; s.run.Debt.Empty() && !s.run.Options.Baseline {
			gates = gate.Add(gates, g)
		} else {
			g.Name += " (this step)"
			gates = append(gates, g)
		}
	}
	return gates
}

func unsurveyed(g record.Gate) bool { return g.FromPlan && g.FirstRun == 0 }

// bindPlanGates settles which steps each of the plan's commands binds, by its first result.
func (s *session) bindPlanGates(results []record.GateResult) {
	for i, result := range results {
		if g := &s.run.Gates[i]; unsurveyed(*g) {
			if g.FirstRun, g.LastOnly = max(result.Duration, time.Millisecond), result.Status.Red(); g.LastOnly {
				s.notice("The plan's command `%s` is red at the start, so only the last step must pass it.", g.Run)
			}
		}
	}
}
