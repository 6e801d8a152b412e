package check

import (
	"context"

	"gatekeeper/internal/record"
)

// SetUp runs a command that prepares the workspace, which was made from the checkout at origin. Its
// new files stay, and out of every snapshot. Its changes to tracked files are undone.
func (e *Env) SetUp(ctx context.Context, line, origin string, log Log) (record.GateResult, error) {
	g := record.Gate{Name: "worktree set-up", Run: line, Timeout: e.Config.Worktree.Timeout.Duration}
	result, err := e.RunCommand(ctx, g, []string{"CI=true", "GATEKEEPER_ORIGIN=" + origin}, log)
	if err != nil || result.Status.Red() {
		return result, err
	}
	changes, err := e.Workspace.Look(ctx)
	if err != nil {
		return result, err
	}
	made := append(changes.Added, changes.Ignored...)
	for _, file := range changes.Oversized {
		made = append(made, file.Path)
	}
	for _, dir := range changes.Nested {
		made = append(made, dir+"/")
	}
	if err := e.Workspace.Withhold(made...); err != nil {
		return result, err
	}
	_, err = e.Tidy(ctx, log)
	return result, err
}
