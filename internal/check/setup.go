package check

import (
	"context"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

const originVariable = "GATEKEEPER_ORIGIN"

// FetchSubmodules checks out those that the workspace lacks, with the user's credentials. Relative
// addresses start from that of the origin remote.
func (e *Env) FetchSubmodules(ctx context.Context, originURL string, log Log) (record.GateResult, error) {
	line := shellquote.Join("git", "-c", "remote.origin.url="+originURL, "submodule", "update", "--init", "--recursive")
	return e.setUp(ctx, line, nil, proc.Needs{Credentials: true}, log)
}

// SetUp runs a command that prepares the workspace, which was made from the checkout at origin. Its
// new files stay, and out of every snapshot. Its changes to tracked files are undone.
func (e *Env) SetUp(ctx context.Context, line, origin string, log Log) (record.GateResult, error) {
	var needs proc.Needs
	if strings.Contains(line, originVariable) { // The user's own line asks for the checkout.
		needs.Read = []string{origin}
	}
	return e.setUp(ctx, line, []string{originVariable + "=" + origin}, needs, log)
}

func (e *Env) setUp(ctx context.Context, line string, env []string, needs proc.Needs, log Log) (record.GateResult, error) {
	g := record.Gate{Name: "worktree set-up", Run: line, Timeout: e.Config.Worktree.Timeout.Duration}
	runner := gate.Runner{
		Root: e.Workspace.Root, Processes: e.Workspace, Env: slices.Concat(env, []string{"CI=true"}), Needs: needs,
	}
	result, err := e.mustPass(ctx, runner, g, log)
	if err != nil || result.Status.Red() {
		return result, err
	}
	changes, err := e.Workspace.Look(ctx)
	if err != nil {
		return result, err
	}
	made := slices.Concat(changes.Added, changes.Ignored)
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
