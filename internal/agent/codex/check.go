package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
)

const loginRemedy = "log in with `codex login`, or correct CODEX_API_KEY or the key of the provider in Codex's config"

// Check implements agent.Agent.
func (a Agent) Check(ctx context.Context, dir string) (agent.Profile, error) {
	if _, err := proc.Find(a.program()[0], dir); err != nil {
		return agent.Profile{}, fmt.Errorf("the agent is missing: %w; install Codex with `npm install -g @openai/codex`, or set agent.command in the config", err)
	}
	profile := agent.Profile{Version: agent.Version(ctx, dir, a.program("--version"))}
	if a.mayUseAnotherProvider(dir) {
		return profile, nil
	}
	stdout, stderr := agent.Ask(ctx, dir, a.program("login", "status"))
	switch status := stdout + stderr; {
	case os.Getenv("CODEX_API_KEY") != "":
		profile.Account, profile.Metered = "the API key from CODEX_API_KEY, billed for each token", true
	case strings.Contains(status, "Logged in using an API key"):
		profile.Account, profile.Metered = "the API key that Codex is logged in with, billed for each token", true
	case strings.Contains(status, "Logged in using ChatGPT"):
		profile.Account = "the ChatGPT plan that Codex is logged in to"
	case strings.Contains(status, "Not logged in"):
		return agent.Profile{}, errors.New("the agent is not logged in; log in to Codex with `codex login`, or set CODEX_API_KEY")
	}
	return profile, nil
}

// mayUseAnotherProvider says that the login may not matter: `codex login status` knows only OpenAI's.
func (a Agent) mayUseAnotherProvider(dir string) bool {
	home, _ := os.UserHomeDir()
	for _, folder := range []string{cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), filepath.Join(dir, ".codex"), "/etc/codex"} {
		if settings, _ := os.ReadFile(filepath.Join(folder, "config.toml")); strings.Contains(string(settings), "model_provider") {
			return true
		}
	}
	return len(a.Settings.Args) > 0 || len(a.Settings.Command) > 1
}
