package check

import (
	"context"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// maxRounds bounds how often the gates run again on what hooks and gates have rewritten.
const maxRounds = 4

// commands runs the pre-commit hook and then the gates, until a round leaves the tree as it found it.
type commands struct{}

func (commands) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if err := (sifter{e}).dropGatesOutput(ctx, c); err != nil {
		return nil, err
	}
	if err := (fixer{e}).autofix(ctx, c); err != nil {
		return nil, err
	}
	results, err := e.settle(ctx, c)
	if err != nil {
		return results, err
	}
	return hider{e}.blameStrays(ctx, c, results)
}

func (e *Env) settle(ctx context.Context, c *Change) ([]record.GateResult, error) {
	for round := 1; ; round++ {
		offered := c.Tree
		results, err := e.preCommit(ctx, c)
		if err != nil {
			return nil, err
		}
		// A formatting hook commonly fixes the files and fails, expecting a second try.
		if c.Tree != offered && len(record.RedGates(results)) > 0 && round < maxRounds {
			continue
		}
		gated := c.Tree
		gateResults, _, err := e.gateRound(ctx, c)
		results = append(results, gateResults...)
		if err != nil || c.Tree == gated {
			return results, err
		}
		rewritten, err := e.Workspace.Changes(ctx, gated, c.Tree)
		if err != nil {
			return results, err
		}
		if round == maxRounds {
			return append(results, Unstable(git.Paths(rewritten))), nil
		}
		c.Log.Add(record.Notice("The gates changed %s, so they run again on the result.", text.Paths(git.Paths(rewritten))))
	}
}

// Unstable fails a tree that the gates will not leave alone.
func Unstable(paths []string) record.GateResult {
	return record.GateResult{
		Name:   "stable tree",
		Run:    "git status",
		Kind:   record.GateGuard,
		Status: record.GateFailed,
		Output: "The gates rewrite these tracked files, so the tree that they passed is not the one that would be committed: " +
			text.Paths(paths) + ". Make what they write the same each time, or stop tracking it.",
	}
}

// gateRound runs the gates once, and returns the files that they left behind.
func (e *Env) gateRound(ctx context.Context, c *Change) (results []record.GateResult, leftovers []string, err error) {
	if c.Gates, err = e.Extend(ctx, c.Gates, c.Step.Key, c.Log); err != nil {
		return nil, nil, err
	}
	t := &Trial{Gates: c.gates(e), Log: c.Log, step: c.Step, lastRed: c.lastVerdict()}
	if t.change, err = e.readChange(ctx, c.Base, c.Tree); err != nil {
		return nil, nil, err
	}
	if !c.Step.Last {
		t.Debt, t.redFirst = t.change.Follow(c.Debt), c.Report.Is(record.ReportRedFirst)
	}
	if err := e.Workspace.Git.Stage(); err != nil {
		return nil, nil, err
	}
	if results, err = e.runGates(ctx, t); err != nil {
		return results, nil, err
	}
	c.Verdict.Debt = guard.Outstanding(t.Debt, results)
	gated := c.Tree
	leftovers, err = e.absorb(ctx, c, nil)
	if err == nil && len(leftovers) == 0 && c.Tree == gated {
		e.keepPasses(t.Gates, results)
	}
	return results, leftovers, err
}
