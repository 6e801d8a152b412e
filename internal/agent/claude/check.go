package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
)

// Check implements agent.Agent. Only a clear "not logged in" is refused: a wrapper named in
// agent.command need not answer these questions.
func (a Agent) Check(ctx context.Context, dir string) (agent.Profile, error) {
	if _, err := proc.Find(a.program()[0], dir); err != nil {
		return agent.Profile{}, fmt.Errorf("the agent is missing: %w; install Claude Code with `npm install -g @anthropic-ai/claude-code`, choose another with --agent, or set agent.command in the config", err)
	}
	if a.Settings.Sandbox && runtime.GOOS == "linux" {
		for _, program := range []string{"bwrap", "socat"} {
			if _, err := proc.Find(program, dir); err != nil {
				return agent.Profile{}, fmt.Errorf("agent.sandbox is on, but the sandbox cannot start: %w; %s", err, sandboxRemedy)
			}
		}
	}
	var login login
	status, _ := agent.Ask(ctx, dir, a.program("auth", "status"))
	_ = json.Unmarshal([]byte(status), &login)
	if login.LoggedIn != nil && !*login.LoggedIn {
		return agent.Profile{}, errors.New("the agent is not logged in; log in to Claude Code with `claude auth login`, set ANTHROPIC_API_KEY, or choose another agent with --agent")
	}
	profile := login.profile()
	profile.Version = agent.Version(ctx, dir, a.program("--version"))
	return profile, nil
}

// login is the answer of `claude auth status`.
type login struct {
	LoggedIn         *bool  `json:"loggedIn"`
	AuthMethod       string `json:"authMethod"`
	APIProvider      string `json:"apiProvider"`
	APIKeySource     string `json:"apiKeySource"`
	Email            string `json:"email"`
	SubscriptionType string `json:"subscriptionType"`
}

func (l login) profile() agent.Profile {
	switch {
	case l.LoggedIn == nil:
		return agent.Profile{}
	case l.APIProvider != "" && l.APIProvider != "firstParty":
		return agent.Profile{Account: "your " + l.APIProvider + " account, billed for each token", Metered: true}
	// When it runs headless, the CLI prefers a key to a subscription that is also logged in.
	case l.APIKeySource != "" && l.APIKeySource != "none", l.AuthMethod == "api_key":
		source := cmp.Or(l.APIKeySource, "Claude Code's settings")
		return agent.Profile{Account: "the API key from " + source + ", billed for each token and not to a subscription", Metered: true}
	case l.AuthMethod == "oauth_token":
		return agent.Profile{Account: "the account of the token in CLAUDE_CODE_OAUTH_TOKEN or ANTHROPIC_AUTH_TOKEN"}
	}
	return agent.Profile{Account: strings.Join(strings.Fields("the Claude "+l.SubscriptionType+" subscription "+l.Email), " ")}
}
