package codex

import (
	"context"
	"errors"
	"fmt"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
)

const loginRemedy = "log in with `codex login`, or correct CODEX_API_KEY or the key of the provider in Codex's config"

// Check implements agent.Agent.
func (a Agent) Check(ctx context.Context, dir string) (agent.Profile, error) {
	if _, err := proc.Find(a.program()[0], dir); err != nil {
		return agent.Profile{}, fmt.Errorf("the agent is missing: %w; install Codex with `npm install -g @openai/codex`, or set agent.command in the config", err)
	}
	login := a.chooseLogin(ctx, dir)
	if login == loginNone {
		return agent.Profile{}, errors.New("the agent is not logged in; log in to Codex with `codex login`, or set CODEX_API_KEY")
	}
	profile := login.profile(a.Settings)
	profile.Version = agent.Version(ctx, dir, a.program("--version"))
	return profile, nil
}
