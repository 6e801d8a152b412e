package check

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/workspace"
)

// Loan runs gates outside any run, in a workspace. Their output is in their results alone.
type Loan struct {
	Workspace *workspace.Workspace
	Config    config.Config
	// Origin is the checkout that the workspace copies.
	Origin string
}

// Prepare readies the workspace as a run would: it gets the checkout's ignored files, and is set up.
func (l Loan) Prepare(ctx context.Context) error {
	if _, err := l.Workspace.Furnish(ctx, l.Config); err != nil {
		return err
	}
	if l.Config.Worktree.Setup != "" {
		env := &Env{Workspace: l.Workspace, Config: l.Config}
		result, err := env.SetUp(ctx, l.Config.Worktree.Setup, l.Origin, noLog{})
		if err != nil {
			return err
		}
		if result.Denied {
			return fmt.Errorf("worktree.setup %s; %s", result.Status.Phrase(), result.Fix)
		}
		if result.Status.Red() {
			return fmt.Errorf("worktree.setup %s:\n  %s", result.Status.Phrase(), strings.Join(result.Highlights(8), "\n  "))
		}
	}
	// A gate that lacks what failed to install says so itself.
	env := &Env{Workspace: l.Workspace, Config: l.Config}
	if _, err := env.Install(ctx, noLog{}); err != nil {
		return err
	}
	if err := l.Workspace.Serve(ctx, l.Config.Services, noLog{}.File); err != nil {
		return err
	}
	return l.Workspace.Git.Stage()
}

// Run runs one gate.
func (l Loan) Run(ctx context.Context, g record.Gate) (record.GateResult, error) {
	result, err := gate.NewRunner(l.Workspace.Root, l.Workspace).Run(ctx, g, io.Discard)
	blameSandbox(l.Workspace, g, &result)
	return result, err
}

type noLog struct{}

func (noLog) Add(...record.Event)                                              {}
func (noLog) Flush() error                                                     { return nil }
func (noLog) File(string) string                                               { return os.DevNull }
func (noLog) Leftovers(context.Context, record.Tree, []string, []string) error { return nil }

// RunToEnd takes a failure that is to be tolerated, and runs what it kept from running.
func (l Loan) RunToEnd(ctx context.Context, g record.Gate, first record.GateResult) (record.GateResult, error) {
	return gate.NewRunner(l.Workspace.Root, l.Workspace).RunToEnd(ctx, g, first, io.Discard)
}

// Examine repeats on a commit what a run does after its gates: it finds its undeclared imports and, if asked,
// its proof. The workspace must hold the change's tree, and its verdict the results of its gates.
func (l Loan) Examine(ctx context.Context, c *Change, wantsProof bool) (undeclared []record.Finding, err error) {
	// Only a commit that was proven is asked for proof, so its gates passed on the commit before it.
	memory := Memory{Gates: map[string]record.GateMemory{}}
	for _, g := range c.gates(&Env{Workspace: l.Workspace}) {
		memory.Gates[g.Name] = record.GateMemory{Passed: true}
	}
	env := &Env{
		Workspace: l.Workspace, Config: l.Config, Memory: memory,
		OwnSecrets:   func() ([]secret.Own, error) { return nil, nil },
		FoundSecrets: func([]secret.Secret) error { return nil },
	}
	c.Log = noLog{}
	undeclared, err = importReader{env}.undeclared(ctx, c)
	if err != nil || !wantsProof {
		return undeclared, err
	}
	return undeclared, prove(ctx, env, c)
}
