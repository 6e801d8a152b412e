package codex

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
)

// noKeyEnv hides the key that `codex exec` prefers to a ChatGPT plan.
var noKeyEnv = []string{"CODEX_API_KEY="}

// login is what pays for Codex's attempts.
type login int

const (
	loginUnknown login = iota
	loginNone
	loginPlan
	loginVariableKey
	loginSavedKey
)

// chooseLogin returns the login that attempts use: a ChatGPT plan, unless the settings choose a key.
func (a Agent) chooseLogin(ctx context.Context, dir string) login {
	if a.mayUseAnotherProvider(dir) {
		return loginUnknown
	}
	stdout, stderr := agent.Ask(ctx, dir, a.program("login", "status"))
	status := stdout + stderr
	hasPlan := strings.Contains(status, "Logged in using ChatGPT")
	hasKey := os.Getenv("CODEX_API_KEY") != ""
	switch {
	case hasKey && (!hasPlan || a.Settings.Billing == config.BillingKey):
		return loginVariableKey
	case hasPlan:
		return loginPlan
	case strings.Contains(status, "Logged in using an API key"):
		return loginSavedKey
	// A wrapper's own arguments may choose a provider that needs no login.
	case strings.Contains(status, "Not logged in") && len(a.Settings.Command) <= 1:
		return loginNone
	}
	return loginUnknown
}

func (l login) profile(settings config.Agent) agent.Profile {
	switch l {
	case loginPlan:
		return agent.Subscription("the ChatGPT plan that Codex is logged in to", settings)
	case loginVariableKey:
		return agent.Profile{Account: "the API key from CODEX_API_KEY, billed for each token", Metered: true}
	case loginSavedKey:
		return agent.Profile{Account: "the API key that Codex is logged in with, billed for each token", Metered: true}
	}
	return agent.Profile{}
}

// mayUseAnotherProvider says that the login may not matter: `codex login status` knows only OpenAI's.
func (a Agent) mayUseAnotherProvider(dir string) bool {
	userHome, _ := os.UserHomeDir()
	home := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(userHome, ".codex"))
	files := []string{
		filepath.Join(home, "config.toml"), filepath.Join(dir, ".codex", "config.toml"), "/etc/codex/config.toml",
	}
	args := slices.Concat(a.Settings.Command, a.Settings.Args)
	if option := profileArgs(args); option != nil {
		name := strings.TrimPrefix(option[len(option)-1], "--profile=")
		files = append(files, filepath.Join(home, name+".config.toml"))
	}
	return slices.ContainsFunc(files, namesAnotherProvider) || slices.ContainsFunc(args, func(arg string) bool {
		return arg == "--oss" || strings.Contains(arg, "provider")
	})
}

func namesAnotherProvider(file string) bool {
	var settings struct {
		Provider string `toml:"model_provider"`
	}
	_, _ = toml.DecodeFile(file, &settings) // Codex itself reports a file that is not valid.
	return settings.Provider != "" && settings.Provider != "openai"
}
