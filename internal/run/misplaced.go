package run

import (
	"fmt"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// checkPlanCommands pauses a run, before any agent has started, whose plan has a command that belongs
// in another folder. No attempt could make such a command pass.
func (j judge) checkPlanCommands() error {
	state, p := j.state(), j.inputs.plan.Plan
	commands := slices.Clone(p.Commands)
	for _, step := range state.Steps {
		if !step.Settled() {
			commands = append(commands, j.inputs.step(step).Commands...)
		}
	}
	if len(commands) == 0 || len(state.Attempts) > 0 {
		return nil
	}
	files, err := j.desk.ws.Repo.Files(j.ctx, "--cached", "--others")
	if err != nil {
		return err
	}
	for _, command := range commands {
		if dirs := gate.Misplaced(command.Run, p.Text, j.desk.ws.Root, files); len(dirs) > 0 {
			reason := fmt.Sprintf("the plan's command `%s` cannot start in the checkout's root, where it is run, but could in %s; write it as `%s`",
				text.Line(command.Run, 200), text.Paths(dirs), gate.Command(record.Gate{
					Dir: dirs[0], Run: text.Line(command.Run, 200),
				}))
			return pause(record.CauseGate, reason, j.resumeRemedy("continue, once you have corrected the plan"))
		}
	}
	return nil
}
