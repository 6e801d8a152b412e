package claude

import (
	"context"
	"errors"
	"fmt"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
)

// Check implements agent.Agent. Only a clear "not logged in" is refused: a wrapper named in
// agent.command need not answer these questions.
func (a Agent) Check(ctx context.Context, dir string) (agent.Profile, error) {
	if _, err := proc.Find(a.program()[0], dir); err != nil {
		return agent.Profile{}, fmt.Errorf("the agent is missing: %w; install Claude Code with `npm install -g @anthropic-ai/claude-code`, choose another with --agent, or set agent.command in the config", err)
	}
	login := a.chooseLogin(ctx, dir)
	if login.LoggedIn != nil && !*login.LoggedIn {
		return agent.Profile{}, errors.New("the agent is not logged in; log in to Claude Code with `claude auth login`, set ANTHROPIC_API_KEY, or choose another agent with --agent")
	}
	profile := login.profile(a.Settings)
	profile.Version = agent.Version(ctx, dir, a.program("--version"))
	return profile, checkVersion(profile.Version)
}
