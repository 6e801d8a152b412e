package verify

import (
	"context"
	"path/filepath"
	"slices"

	"gatekeeper/internal/check"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (w *replayer) replay(ctx context.Context, c stepCommit) (Commit, error) {
	outcome := Commit{ID: string(c.ID), Subject: c.Subject(), Step: c.trailers.StepID, Gates: []Gate{}}
	before, err := w.findingsBefore(ctx, c)
	if err != nil {
		return outcome, err
	}
	gates, err := w.checkOut(ctx, c.ID)
	if err != nil {
		return outcome, err
	}
	recorded := slices.Concat(c.trailers.Passed, c.trailers.Tolerated)
	gates = slices.DeleteFunc(gates, func(g record.Gate) bool { return !slices.Contains(recorded, g.Name) })
	var own []record.Gate
	own, outcome.NotReplayed = w.planGates(c)
	change := &check.Change{Gates: append(gates, own...)}

	w.found = map[string]record.GateMemory{}
	for _, g := range change.Gates {
		compared := Gate{Name: g.Name, Recorded: record.GatePassed}
		var tolerance *gate.Tolerance
		if slices.Contains(c.trailers.Tolerated, g.Name) {
			compared.Recorded = record.GateTolerated
			tolerance = &gate.Tolerance{Before: before[g.Name], Baseline: true, Debt: c.trailers.Debt, Root: w.Workspace.Root}
		}
		result, err := w.run(ctx, g, tolerance != nil)
		if err != nil {
			return outcome, err
		}
		if tolerance != nil {
			gate.Inheritance{Before: tolerance.Before, Root: tolerance.Root}.Mark(g, &result)
			tolerance.Apply(&result)
		}
		w.found[g.Name] = gate.Remember(result)
		change.Verdict.Results = append(change.Verdict.Results, result)
		outcome.Gates = append(outcome.Gates, compared.with(result))
	}
	outcome.Gates = append(outcome.Gates, w.unknownGates(c)...)
	// What a merge adds to its first parent is other people's work, and it claims no proof.
	if second, err := w.origin.Resolve(ctx, string(c.ID)+"^2"); err != nil || second != "" || outcome.gatesDiffer() {
		return outcome, err
	}
	err = w.examine(ctx, c, change, &outcome)
	return outcome, err
}

func (g Gate) with(result record.GateResult) Gate {
	g.Now, g.Same = result.Status, !result.Status.Red()
	if !g.Same {
		g.Details = result.Highlights(8)
	}
	if result.Status == record.GateCouldNotStart {
		g.Details = append(g.Details, "If it needs dependencies that git does not hold, install them with worktree.setup in the config.")
	}
	return g
}

// unknownGates returns those that a commit records, and that did not run.
func (w *replayer) unknownGates(c stepCommit) (gates []Gate) {
	for i, name := range slices.Concat(c.trailers.Passed, c.trailers.Tolerated) {
		if _, ran := w.found[name]; ran {
			continue
		}
		missing := Gate{
			Name: name, Recorded: record.GatePassed, Now: record.GateCouldNotStart,
			Details: []string{"Your config has no gate of that name; add it to check this commit."},
		}
		if i >= len(c.trailers.Passed) {
			missing.Recorded = record.GateTolerated
		}
		gates = append(gates, missing)
	}
	return gates
}

// planGates returns the plan's commands that a commit records as passed. They come from the plan as the commit or the
// checkout has it. Any that neither has is unknown.
func (w *replayer) planGates(c stepCommit) (gates []record.Gate, unknown []string) {
	var commands []plan.Command
	if name := c.trailers.Plan; len(c.trailers.Checked) > 0 && filepath.IsLocal(name) {
		for _, root := range []string{w.Workspace.Root, w.origin.Root} {
			if p, err := plan.Read(filepath.Join(root, name), name); err == nil {
				commands = append(commands, p.Commands...)
				for _, step := range p.Steps {
					commands = append(commands, step.Commands...)
				}
			}
		}
	}
	for _, recorded := range slices.Compact(slices.Clone(c.trailers.Checked)) {
		i := slices.IndexFunc(commands, func(command plan.Command) bool { return text.Line(command.Run, 200) == recorded })
		if i < 0 {
			unknown = append(unknown, recorded)
		} else {
			gates = append(gates, gate.FromPlan(commands[i].Run, w.Workspace.Root))
		}
	}
	return gates, unknown
}

// examine looks at a commit whose gates have passed for undeclared packages, and for the proof that it records.
func (w *replayer) examine(ctx context.Context, c stepCommit, change *check.Change, outcome *Commit) error {
	parent, err := w.origin.Parent(ctx, c.ID)
	if err != nil {
		return err
	}
	if change.Base, err = w.origin.Tree(ctx, parent); err != nil {
		return err
	}
	change.Tree, change.Debt = w.Workspace.Tree(), w.debtOf(ctx, parent)
	recorded := c.trailers.Proof
	undeclared, err := w.Examine(ctx, change, recorded == record.Proven || recorded == record.NotNeeded)
	for _, f := range undeclared {
		outcome.Undeclared = append(outcome.Undeclared, f.String())
	}
	if now := change.Verdict.Proof; now != "" {
		outcome.Proof = &Proof{
			Recorded: recorded, Now: now, Same: now != record.Unproven, Details: change.Verdict.Details(record.FlagUnproven),
		}
	} else if recorded != "" { // It claims nothing that could have ceased to hold.
		outcome.Proof = &Proof{Recorded: recorded, Now: recorded, Same: true}
	}
	return err
}

// debtOf returns what the last step at or before a commit left owing.
func (w *replayer) debtOf(ctx context.Context, commit git.CommitID) record.Debt {
	if commit == "" {
		return record.Debt{}
	}
	last, _ := w.origin.Log(ctx, "-1", "--fixed-strings", "--grep=Gatekeeper-Step: ", string(commit)) // With none, nothing is owed.
	if len(last) == 0 {
		return record.Debt{}
	}
	trailers, _ := progress.TrailersIn(last[0])
	return trailers.Debt
}

// findingsBefore returns what a commit's tolerated gates find on its parent.
func (w *replayer) findingsBefore(ctx context.Context, c stepCommit) (map[string]record.GateMemory, error) {
	unknown := func(name string) bool { _, ran := w.found[name]; return !ran }
	parent, err := w.origin.Parent(ctx, c.ID)
	if err != nil || parent == "" || len(c.trailers.Tolerated) == 0 {
		return nil, err
	}
	if parent == w.at && !slices.ContainsFunc(c.trailers.Tolerated, unknown) {
		return w.found, nil
	}
	gates, err := w.checkOut(ctx, parent)
	before := map[string]record.GateMemory{}
	for _, g := range gates {
		if err == nil && slices.Contains(c.trailers.Tolerated, g.Name) {
			var result record.GateResult
			result, err = w.run(ctx, g, true)
			before[g.Name] = gate.Remember(result)
		}
	}
	return before, err
}

func (w *replayer) run(ctx context.Context, g record.Gate, tolerant bool) (record.GateResult, error) {
	g.HasChecked = true // The commit says that it had something to check.
	result, err := w.Run(ctx, g)
	if err != nil || !tolerant || result.Status != record.GateFailed || len(result.Findings) == 0 {
		return result, err
	}
	return w.RunToEnd(ctx, g, result)
}
