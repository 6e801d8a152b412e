package check

import (
	"context"
	"maps"
	"slices"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
)

// guards run after the gates, since the tests that ran are the best evidence of which were lost.
type guards struct{}

func (guards) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	read, err := e.readChange(ctx, c.Base, c.Tree)
	if err != nil {
		return nil, err
	}
	lost, accepted := read.CheckTests(testEvidence(e, c))
	c.Verdict.RemovedTests = accepted

	// No tree has a file that is refused for its size, so the guard is told of it apart.
	withOversized := *read
	withOversized.Files = slices.Clone(read.Files)
	for _, file := range c.oversized {
		withOversized.Files = append(withOversized.Files, guard.File{Path: file.Path, Exists: true, Size: file.Size})
	}
	results := append(withOversized.CheckFiles(), lost...)
	for _, result := range results {
		report(c.Log, result)
	}
	return results, nil
}

func testEvidence(e *Env, c *Change) guard.TestEvidence {
	evidence := guard.TestEvidence{}
	if c.Report != nil {
		evidence.Excuses = c.Report.RemovedTests
	}
	for _, f := range c.failedEarlier() {
		evidence.Failed = append(evidence.Failed, f.Test)
	}
	for _, result := range c.Verdict.Results {
		inventory := guard.Inventory{After: result.Tests}
		if e.Memory.Tree == c.Base && result.ListsEveryTest() {
			inventory.Before = e.Memory.Gates[result.Name].Tests
		}
		evidence.Inventories = append(evidence.Inventories, inventory)
	}
	return evidence
}

// readChange is the last change that was read, since an attempt asks for it several times.
type readChange struct {
	base, tree record.Tree
	files      []git.Change
	change     *guard.Change
}

// readChange returns the text of the files in which a tree differs from the last commit's.
func (e *Env) readChange(ctx context.Context, base, tree record.Tree) (*guard.Change, error) {
	if e.read.base == base && e.read.tree == tree {
		return e.read.change, nil
	}
	changes, err := e.Workspace.Changes(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	// The step's tick is not its work.
	changes = slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return e.Workspace.IsExempt(c.Path) })
	if e.read.base == base && slices.Equal(e.read.files, changes) {
		e.read.tree = tree
		return e.read.change, nil
	}
	change, err := e.loadChange(ctx, base, changes)
	if err != nil {
		return nil, err
	}
	e.read = readChange{base: base, tree: tree, files: changes, change: change}
	return change, e.FoundSecrets(change.Secrets())
}

// loadChange reads some changed files, ready to be asked for their secrets.
func (e *Env) loadChange(ctx context.Context, base record.Tree, changes []git.Change) (*guard.Change, error) {
	change, err := guard.Load(ctx, e.Workspace.Repo, e.Config.Guards, base, changes)
	if err != nil {
		return nil, err
	}
	if change.Own, err = e.OwnSecrets(); err != nil {
		return nil, err
	}
	return change, change.SearchLarge(ctx, e.Workspace.Repo)
}

// Secrets returns those that a tree adds to the last commit's, and tells FoundSecrets of them.
func (e *Env) Secrets(ctx context.Context, base, tree record.Tree) ([]secret.Secret, error) {
	change, err := e.readChange(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	return change.Secrets(), nil
}

// WithoutSecrets returns the files of a tree that have such a secret, each with that masked.
func (e *Env) WithoutSecrets(ctx context.Context, base, tree record.Tree) (map[string][]byte, error) {
	change, err := e.readChange(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	files := change.WithoutSecrets()

	// The guards do not read the plan or the config, but a snapshot can have an agent's changes to those too.
	exempt, err := e.Workspace.Changes(ctx, base, tree)
	exempt = slices.DeleteFunc(slices.Clone(exempt), func(c git.Change) bool { return !e.Workspace.IsExempt(c.Path) })
	if err != nil || len(exempt) == 0 {
		return files, err
	}
	rest, err := e.loadChange(ctx, base, exempt)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, rest.WithoutSecrets())
	return files, nil
}
