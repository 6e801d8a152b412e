package check

import (
	"context"
	"errors"
	"slices"
	"time"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/variant"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// prober runs gates on variants of a change's tree. They take the tree's place in the workspace, which has the
// dependencies and warm caches, until close.
//
// A second workspace would need its own dependencies. Each switch gives the files new times, so no build is stale.
type prober struct {
	*Env
	change *Change
	// title is what the log calls all of its runs together.
	title string

	// began is when the workspace first left the change's tree, and hasRun says that a gate has run since.
	began  time.Time
	hasRun bool
	// rebuild are the gates whose output now comes of a variant.
	rebuild []record.Gate
}

// treeOf builds a variant.
func (p *prober) treeOf(ctx context.Context, v variant.Variant) (record.Tree, error) {
	repo := p.Workspace.Repo
	changes, err := p.Workspace.Changes(ctx, p.change.Base, p.change.Tree)
	if err != nil {
		return "", err
	}
	var edits []git.Change
	for _, change := range git.Reversed(changes) {
		if content, isWritten := v.Written[change.Path]; isWritten {
			if change.From.Exists() {
				change.To.Mode = change.From.Mode
			}
			if change.To.ID, err = repo.Feed(ctx, content, "hash-object", "-w", "--stdin"); err != nil {
				return "", err
			}
			edits = append(edits, change)
		} else if slices.Contains(v.Reverted, change.Path) && !slices.Contains(p.change.untracked, change.Path) {
			edits = append(edits, change)
		}
	}
	return repo.Draft(ctx, p.change.Tree, func(index *git.Repo) error { return index.Stage(ctx, edits) })
}

// run gives a gate's result on a tree, with nothing tolerated.
func (p *prober) run(ctx context.Context, tree record.Tree, g record.Gate, logName string) (record.GateResult, error) {
	if !p.hasRun {
		p.hasRun = true
		p.change.Log.Add(record.Event{Kind: record.EventGateStarted, Text: p.title})
		if err := p.change.Log.Flush(); err != nil {
			return record.GateResult{}, err
		}
	}
	if err := p.show(ctx, tree); err != nil {
		return record.GateResult{}, err
	}
	if gate.Prepares(g, p.Workspace.Root) && !slices.Contains(p.rebuild, g) {
		p.rebuild = append(p.rebuild, g)
	}
	output, err := proc.CreateLog(p.change.Log.File("gate-" + plan.Slug(g.Name) + "-" + logName + ".log"))
	if err != nil {
		return record.GateResult{}, err
	}
	result, err := p.runner().Run(ctx, g, output)
	return result, errors.Join(err, output.Close())
}

func (p *prober) show(ctx context.Context, tree record.Tree) error {
	if p.began.IsZero() {
		p.began = time.Now()
	}
	if err := p.Workspace.Switch(ctx, tree); err != nil {
		return err
	}
	return p.Workspace.Git.Stage()
}

// builders returns the gates that may build what another one tests.
func (p *prober) builders(tests record.Gate) []record.Gate {
	return slices.DeleteFunc(slices.Clone(p.change.Gates), func(g record.Gate) bool {
		return g.Name == tests.Name || tests.Kind == record.GateBuild || g.Ecosystem != tests.Ecosystem ||
			!gate.Prepares(g, p.Workspace.Root)
	})
}

// runWhole runs all of a gate, after those that build what it tests.
func (p *prober) runWhole(ctx context.Context, tree record.Tree, g record.Gate, logName string) (record.GateResult, error) {
	for _, builder := range p.builders(g) {
		if _, err := p.run(ctx, tree, builder, logName); err != nil {
			return record.GateResult{}, err
		}
	}
	return p.run(ctx, tree, g, logName)
}

// narrow returns a gate for only the tests in a scope, if there can be one. The workspace must hold the tree
// that it is for.
func (p *prober) narrow(g record.Gate, scope variant.Scope) (record.Gate, bool) {
	isGoFixture := len(scope.Files) > 0 && g.Ecosystem == "go"
	if scope.Whole && !isGoFixture {
		return g, false
	}
	return gate.Narrow(g, p.Workspace.Root, scope.Selection)
}

// close gives the workspace the change's own tree again, and ends the log's entry with a verdict.
func (p *prober) close(ctx context.Context, result record.GateResult, verdict string) error {
	if p.began.IsZero() {
		return nil
	}
	for _, g := range slices.Clone(p.rebuild) {
		if _, err := p.run(ctx, p.change.Tree, g, "rebuilt"); err != nil {
			return err
		}
	}
	if err := p.show(ctx, p.change.Tree); err != nil || !p.hasRun {
		return err
	}
	if err := p.reinstall(ctx); err != nil {
		return err
	}
	e := record.Event{Kind: record.EventGateFinished, Status: string(result.Status)}
	e.Text = p.title + " " + verdict + " (" + text.Duration(time.Since(p.began)) + ")"
	if result.Status.Red() {
		e.Details = result.Highlights(6)
	}
	p.change.Log.Add(e)
	return nil
}

// reinstall spares the next agent a Python that has a variant's code, and clears up what that leaves in the tree.
func (p *prober) reinstall(ctx context.Context) error {
	installed, err := p.reinstaller().refresh(ctx)
	if err != nil || !installed {
		return err
	}
	return p.show(ctx, p.change.Tree)
}
