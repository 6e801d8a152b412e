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
