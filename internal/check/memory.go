package check

import (
	"maps"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
)

// Memory is what the gates found on a committed tree. Each commit replaces it, which is why a finding
// that has been fixed may not come back.
type Memory struct {
	Tree record.Tree `json:"tree"`
	// Gates are by name.
	Gates map[string]record.GateMemory `json:"gates"`
}

// MemoryOf returns what some results say of a tree.
func MemoryOf(tree record.Tree, results []record.GateResult) Memory {
	m := Memory{Tree: tree, Gates: map[string]record.GateMemory{}}
	for _, result := range results {
		if !result.Kind.BuiltIn() {
			m.Gates[result.Name] = gate.Remember(result)
		}
	}
	return m
}

// MemoryAfter returns the memory that a change which has just passed leaves, if it is committed. Tests that
// an owed failure hides stay in it, so that they must come back.
func (e *Env) MemoryAfter(c *Change) Memory {
	after := MemoryOf(c.Tree, c.Verdict.Results)
	for _, result := range c.Verdict.Results {
		if !result.Owes() {
			continue
		}
		tests := record.Tests{}
		for id, status := range e.Memory.Gates[result.Name].Tests {
			if _, name := id.Split(); !e.read.change.Replaces(name) {
				tests[id] = status
			}
		}
		maps.Copy(tests, result.Tests)
		memory := after.Gates[result.Name]
		memory.Tests = tests
		after.Gates[result.Name] = memory
	}
	return after
}

func (e *Env) hasBaseline(g record.Gate) bool { return g.Baseline || e.Baseline }

// IsUnsurveyed reports whether a gate is a plan's command that has yet to have its first run.
func IsUnsurveyed(g record.Gate) bool { return g.FromPlan && g.FirstRun == 0 }

// NeedsSurvey reports whether a step cannot be measured against the memory, since the tree or the gates
// are no longer those that it is of.
func (e *Env) NeedsSurvey(gates []record.Gate, tree record.Tree) bool {
	return slices.ContainsFunc(gates, func(g record.Gate) bool {
		memory, known := e.Memory.Gates[g.Name]
		relied := !g.LastOnly && !g.Unusable && (e.hasBaseline(g) || len(memory.Tests) > 0 || e.failsAsBefore(g))
		return IsUnsurveyed(g) || relied && (!known || e.Memory.Tree != tree)
	})
}

// ToleratesOld reports whether a gate has old findings that do not block a step.
func (e *Env) ToleratesOld(g record.Gate) bool {
	return e.hasBaseline(g) && len(e.Memory.Gates[g.Name].Findings) > 0
}
