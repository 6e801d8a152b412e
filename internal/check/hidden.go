package check

import (
	"context"
	"slices"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
)

// hiddenTests looks for the old tests that a tolerated failure has kept from running. Where owed tests do not
// compile, it runs the others without them.
type hiddenTests struct{}

func (hiddenTests) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if c.isRed() {
		return nil, nil
	}
	p := &prober{Env: e, change: c, title: "hidden tests"}
	verdict := record.GateResult{Status: record.GatePassed}
	for _, g := range c.gates(e) {
		i := slices.IndexFunc(c.Verdict.Results, func(r record.GateResult) bool {
			return r.Name == g.Name && r.Status == record.GateTolerated
		})
		if i < 0 {
			continue
		}
		hidden := hiddenBy(e, c.Verdict.Results[i])
		if len(hidden) > 0 && len(c.Verdict.Debt.Files) > 0 {
			result, err := p.runWithout(ctx, g, c.Verdict.Debt.Files)
			if err != nil {
				return nil, err
			}
			broken := slices.DeleteFunc(result.Findings, func(f record.Finding) bool {
				return !slices.Contains(hidden, f.TestID())
			})
			if len(broken) > 0 {
				verdict = record.FailedWith(p.title, record.GateGuard,
					"make them pass again; they ran without the owed tests, which do not compile yet", broken)
				break
			}
			hidden = slices.DeleteFunc(hidden, func(id record.TestID) bool { return result.Tests[id] != "" })
		}
		c.Verdict.Results[i].Partial = c.Verdict.Results[i].Partial || len(hidden) > 0
	}
	if err := p.close(ctx, verdict, verdict.Status.Phrase()); err != nil || !verdict.Status.Red() {
		return nil, err
	}
	return []record.GateResult{verdict}, nil
}

// hiddenBy returns the tests that passed before, and that a result has no word of.
func hiddenBy(e *Env, result record.GateResult) (hidden []record.TestID) {
	for id, status := range e.Memory.Gates[result.Name].Tests {
		if _, name := id.Split(); status == record.TestPassed && result.Tests[id] == "" && !e.read.change.Replaces(name) {
			hidden = append(hidden, id)
		}
	}
	return hidden
}

// runWithout runs a gate with some files of tests as they were before the step, or else taken away.
func (p *prober) runWithout(ctx context.Context, g record.Gate, files []string) (record.GateResult, error) {
	c, repo := p.change, p.Workspace.Repo
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return code.RoleOf(file) != code.TestFile })
	tree, err := repo.Graft(ctx, c.Tree, c.Base, func(file string) bool { return slices.Contains(files, file) })
	if err != nil {
		return record.GateResult{}, err
	}
	tree, err = repo.Draft(ctx, tree, func(index *git.Repo) error {
		return index.Remove(ctx, slices.DeleteFunc(files, func(file string) bool {
			return !slices.Contains(c.Debt.Files, file)
		}))
	})
	if err != nil {
		return record.GateResult{}, err
	}
	return p.run(ctx, tree, g, "without-owed")
}
