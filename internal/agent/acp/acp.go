// Package acp drives any agent that speaks the Agent Client Protocol, with presets for Gemini CLI
// and opencode.
package acp

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// checkTimeout bounds the start of an agent that is only asked whether it can work.
const checkTimeout = time.Minute

// Agent is a preset's program or the one that the settings name, with the user's own settings and login.
type Agent struct {
	Settings config.Agent
}

// Traits implements agent.Agent. The protocol lets an agent keep its usage to itself until its turn
// ends, so only a preset is known to keep a cap.
func (a Agent) Traits() agent.Traits {
	preset := a.preset()
	return agent.Traits{
		Name: agent.WithModel(preset.name, a.Settings), ReportTool: true,
		ReportsCost: preset.polled, ReportsTokens: preset.polled || preset.tokensPerResponse,
		MayLackPrice: !preset.tokensPerResponse,
	}
}

func (a Agent) preset() preset {
	if known, ok := presets[a.Settings.Preset]; ok {
		return known
	}
	return preset{
		name:    "ACP agent " + shellquote.Join(a.Settings.Command...),
		install: "install it, or correct agent.command in the config", login: "start the agent yourself and log in to it",
	}
}

// Check implements agent.Agent. It opens a session, which is when an agent asks for a login, and
// sends no prompt.
func (a Agent) Check(ctx context.Context, dir string) (agent.Profile, error) {
	if _, err := proc.Find(agent.Argv(a.Settings, a.preset().program)[0], dir); err != nil {
		return agent.Profile{}, fmt.Errorf("the agent is missing: %w; %s", err, a.preset().install)
	}
	a.Settings.Timeout.Duration = checkTimeout
	task := agent.Task{
		Role:   agent.RoleReview,
		Dir:    dir,
		Runner: proc.NewScope(),
		Log:    io.Discard,
		Emit:   func(record.EventKind, string) bool { return true },
	}
	s := a.newSession(task, nil)
	result, err := a.drive(ctx, s, s.open)
	switch {
	case err != nil:
		return agent.Profile{}, err
	case result.Interrupted:
		return agent.Profile{}, ctx.Err()
	case result.Fault != nil && result.Fault.Kind == record.FaultSetup:
		return agent.Profile{}, fmt.Errorf("the agent cannot work: %s; %s", result.Fault.Message, result.Fault.Remedy)
	}
	// An outage now is for the run to wait out.
	var profile agent.Profile
	if s.preset.profile != nil {
		profile = s.preset.profile(dir)
	}
	profile.Version = s.version
	return profile, nil
}

// Attempt implements agent.Agent.
func (a Agent) Attempt(ctx context.Context, task agent.Task) (agent.Result, error) {
	task = task.Confined(a.Settings)
	servers, err := task.Servers()
	if err != nil {
		return agent.Result{}, err
	}
	s := a.newSession(task, servers)
	return a.drive(ctx, s, s.work)
}

// drive runs the agent's process for as long as a conversation with it takes.
func (a Agent) drive(ctx context.Context, s *session, converse func(context.Context) error) (agent.Result, error) {
	if ctx.Err() != nil {
		return agent.Result{Interrupted: true}, nil
	}
	ctx, s.watch = agent.NewWatch(ctx, s.task)
	defer s.watch.Close()
	s.meter = &meter{watch: s.watch, perResponse: s.preset.tokensPerResponse}
	scratch, err := s.task.Runner.TempDir("acp")
	if err != nil {
		return agent.Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var start launch
	if s.preset.launch != nil {
		if start, err = s.preset.launch(s, scratch); err != nil {
			return agent.Result{}, err
		}
	}
	if s.preset.serversOff != nil {
		off := s.preset.serversOff(ctx, s)
		start.args, start.env = append(start.args, off.args...), append(start.env, off.env...)
	}
	if s.preset.polled {
		if s.api, err = newOpencodeAPI(); err != nil {
			return agent.Result{}, err
		}
		s.api.addTo(&start)
	}
	spec := s.task.Spec(a.Settings, append(agent.Argv(a.Settings, s.preset.program, start.args...), a.Settings.Args...))
	spec.Env = append(spec.Env, start.env...)
	if a.Settings.Preset != "" { // These end a command that hangs by themselves.
		spec.Busy = s.runsCommand
	}
	ending, err := s.run(ctx, spec, converse)
	if err != nil {
		return agent.NotStarted(err)
	}
	if finished := s.answeredFreely && ending.err == nil; ctx.Err() != nil && !finished {
		ending.process.Ending = proc.Cancelled
	}
	return s.watch.Conclude(s.conclude(ending)), nil
}
