package check

import (
	"context"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

func (e *Env) choose(ctx context.Context) (gate.Choice, error) {
	files, err := e.Workspace.Repo.Files(ctx, "--cached", "--others")
	return gate.Choose(e.Config, e.Workspace.Root, files), err
}

// Install runs the install steps of the project's CI, and reports whether there were some and all passed.
// One that fails is only a warning, since the gates may pass without it.
func (e *Env) Install(ctx context.Context, log Log) (installed bool, err error) {
	if !e.Config.DetectsGates() {
		return false, nil
	}
	choice, err := e.choose(ctx)
	if err != nil {
		return false, err
	}
	installed = len(choice.Installs) > 0
	for _, install := range choice.Installs {
		line := gate.Command(record.Gate{Dir: install.Dir, Run: install.Run})
		log.Add(record.Notice("Setting up the workspace as CI does: %s", line))
		// Where the workspace has no Python of its own, pip must not change the user's.
		result, err := e.setUp(ctx, line, []string{"PIP_REQUIRE_VIRTUALENV=1"}, proc.Needs{}, log)
		if err != nil {
			return false, err
		}
		if result.Status.Red() {
			installed, e.FailedInstall = false, line
			log.Add(record.Warning("That step (%s) %s.", install.Place, result.Status.Phrase()))
		}
	}
	return installed, nil
}
