package check

import (
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
)

// inheritance returns what a trial may forgive a gate that was red before the run.
func (t *Trial) inheritance(before record.GateMemory, root string) gate.Inheritance {
	in := gate.Inheritance{Before: before, Root: root, Text: t.step.Text, Due: t.step.OldTestsDue}
	if t.change != nil {
		for _, file := range t.change.Files {
			in.Changed = append(in.Changed, file.Path)
		}
	}
	return in
}

// FailsAsBefore reports whether a gate was red before the run, and still is on the last commit.
func (e *Env) FailsAsBefore(g record.Gate) bool {
	return g.WasRed && e.Memory.Gates[g.Name].Failed && !e.hasBaseline(g)
}

// Forgives reports whether a step that changed nothing could leave a gate as its first result found it.
func (e *Env) Forgives(g record.Gate, first record.GateResult) bool {
	before := gate.Remember(first)
	first.Findings = slices.Clone(first.Findings)
	gate.Inheritance{Before: before, Root: e.Workspace.Root}.Mark(g, &first)
	gate.Tolerance{Before: before, Root: e.Workspace.Root}.Apply(&first)
	return !first.Status.Red()
}
