package check

import (
	"context"
	"slices"

	"gatekeeper/internal/gate/variant"
	"gatekeeper/internal/record"
)

// study returns the change, sorted into code, tests and definitions.
func (c *Change) study(ctx context.Context, e *Env) (*variant.Study, error) {
	if c.studied == nil {
		read, err := e.readChange(ctx, c.Base, c.Tree)
		if err != nil {
			return nil, err
		}
		c.studied = variant.New(read, c.gates(e), e.Workspace.Root)
		for _, f := range read.Files {
			if !f.Exists && e.Workspace.Repo.HoldsEntry(f.Path) {
				c.untracked = append(c.untracked, f.Path)
			}
		}
	}
	return c.studied, nil
}

// gates returns those that bind the change.
func (c *Change) gates(e *Env) []record.Gate { return c.Step.Gates(c.Gates, e.Workspace.Root) }

// resultOf returns what a gate found on the change's own tree.
func (c *Change) resultOf(g record.Gate) record.GateResult {
	i := slices.IndexFunc(c.Verdict.Results, func(r record.GateResult) bool {
		return r.Name == g.Name && !r.Kind.BuiltIn()
	})
	if i < 0 {
		return record.GateResult{Status: record.GateSkipped}
	}
	return c.Verdict.Results[i]
}

func (c *Change) isRed() bool { return len(record.RedGates(c.Verdict.Results)) > 0 }
