// Package command runs any program as the agent: the brief on its standard input, and exit 0 for
// finished.
package command

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// Agent is a program named in the config.
type Agent struct {
	Settings config.Agent
}

func (a Agent) argv() []string { return slices.Concat(a.Settings.Command, a.Settings.Args) }

// Traits implements agent.Agent.
func (a Agent) Traits() agent.Traits {
	return agent.Traits{Name: "command " + shellquote.Join(a.argv()...)}
}

// Check implements agent.Agent.
func (a Agent) Check(_ context.Context, dir string) (agent.Profile, error) {
	if _, err := proc.Find(a.Settings.Command[0], dir); err != nil {
		return agent.Profile{}, fmt.Errorf("the agent is missing: %w; install it, make it executable, or correct agent.command in the config", err)
	}
	return agent.Profile{}, nil
}

// Attempt implements agent.Agent.
func (a Agent) Attempt(ctx context.Context, task agent.Task) (agent.Result, error) {
	task = task.Confined(a.Settings)
	excerpt := proc.NewExcerpt(4 << 10)
	lines := &proc.Lines{Limit: 4 << 10, Tail: 64 << 10, Emit: func(line []byte) bool {
		return task.Emit(record.EventAgentText, string(line))
	}}
	spec := task.Spec(a.Settings, a.argv())
	spec.Stdout = io.MultiWriter(task.Log, excerpt, lines)
	spec.Stderr = spec.Stdout
	if a.Settings.Model != "" {
		spec.Env = append(spec.Env, "GATEKEEPER_MODEL="+a.Settings.Model)
	}
	end, err := task.Runner.Run(ctx, spec)
	if err != nil {
		return agent.NotStarted(err)
	}
	lines.Flush()
	lines.EmitTail()
	result := agent.Ended(a.Settings, end)
	if result.Failure != "" {
		result.Output = excerpt.String()
	}
	return result, nil
}
