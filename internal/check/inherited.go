package check

import (
	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
)

// markInherited marks the failures that a step has inherited from before the run. A gate with a baseline
// has no need of that, since it tolerates all of its old findings.
func (e *Env) markInherited(t *Trial, g record.Gate, before record.GateMemory, result *record.GateResult) {
	if e.hasBaseline(g) || g.FromPlan || t.change == nil && !t.Unchanged {
		return
	}
	in := gate.Inheritance{Before: before, Root: e.Workspace.Root, Text: t.step.Text, Due: t.step.OldTestsDue}
	if t.change != nil {
		for _, file := range t.change.Files {
			in.Changed = append(in.Changed, file.Path)
		}
	}
	isFirstRun := t.Survey && g.FirstRun == 0
	if g.WasRed || isFirstRun {
		in.Mark(g, result)
	}
}

// failsAsBefore reports whether a gate was red before the run, and still is on the last commit.
func (e *Env) failsAsBefore(g record.Gate) bool { return g.WasRed && e.Memory.Gates[g.Name].Failed }
