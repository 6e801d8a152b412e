package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
)

// When it runs headless, the CLI prefers a key to a subscription that is also logged in. These hide
// the key, whether the environment has it or the CLI's settings do.
var (
	noKeySettings = object{"apiKeyHelper": "", "env": object{"ANTHROPIC_API_KEY": ""}}
	noKeyArgs     = []string{"--settings", encode(noKeySettings)}
	noKeyEnv      = []string{"ANTHROPIC_API_KEY="}
)

// login is the answer of `claude auth status`.
type login struct {
	LoggedIn         *bool  `json:"loggedIn"`
	AuthMethod       string `json:"authMethod"`
	APIProvider      string `json:"apiProvider"`
	APIKeySource     string `json:"apiKeySource"`
	Email            string `json:"email"`
	SubscriptionType string `json:"subscriptionType"`

	// gateway says that the CLI has a token for some other service, which it reports as a subscription's.
	gateway bool
	// keyHidden says that this is the login only for as long as a key is hidden.
	keyHidden bool
}

// chooseLogin returns the login that attempts use: a subscription, unless the settings choose a key.
func (a Agent) chooseLogin(ctx context.Context, dir string) login {
	usual := a.askLogin(ctx, dir, nil, nil)
	if !usual.usesKey() || !a.mayHideKey(dir) {
		return usual
	}
	other := a.askLogin(ctx, dir, noKeyArgs, noKeyEnv)
	if !other.isSubscription() {
		return usual
	}
	other.keyHidden = true
	return other
}

// hidesKey reports whether an attempt must not see a key. A run that began on a subscription does
// not fall back on a key when it is logged out.
func (a Agent) hidesKey(ctx context.Context, task agent.Task) bool {
	return task.Prepaid || a.chooseLogin(ctx, task.Dir).keyHidden
}

func (a Agent) askLogin(ctx context.Context, dir string, args, env []string) login {
	var l login
	args = slices.Concat(args, agent.Option(a.Settings.Args, "--settings"), []string{"auth", "status"})
	status, _ := agent.Ask(ctx, dir, a.program(args...), env...)
	_ = json.Unmarshal([]byte(status), &l) // A wrapper need not answer.
	l.gateway = variable("ANTHROPIC_AUTH_TOKEN", dir) != ""
	return l
}

// mayHideKey is false for a key to some other service, which would be sent the subscription's token.
func (a Agent) mayHideKey(dir string) bool {
	address, err := url.Parse(variable("ANTHROPIC_BASE_URL", dir))
	if err != nil || a.Settings.Billing == config.BillingKey {
		return false
	}
	host := address.Hostname()
	return host == "" || host == "api.anthropic.com" || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// variable returns a variable as the CLI sees it in dir. Its settings override the environment.
func variable(name, dir string) string {
	home, _ := os.UserHomeDir()
	for _, path := range []string{
		filepath.Join(dir, ".claude", "settings.local.json"),
		filepath.Join(dir, ".claude", "settings.json"),
		filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json"),
	} {
		var settings struct{ Env map[string]string }
		data, _ := os.ReadFile(path)
		agent.DecodeEvent(data, &settings)
		if value, set := settings.Env[name]; set {
			return value
		}
	}
	return os.Getenv(name)
}

func (l login) usesCloud() bool { return l.APIProvider != "" && l.APIProvider != "firstParty" }

func (l login) usesKey() bool {
	return l.APIKeySource != "" && l.APIKeySource != "none" || strings.HasPrefix(l.AuthMethod, "api_key")
}

func (l login) isSubscription() bool {
	subscribed := l.AuthMethod == "claude.ai" || l.AuthMethod == "oauth_token"
	return subscribed && !l.usesCloud() && !l.usesKey() && !l.gateway
}

func (l login) profile(settings config.Agent) agent.Profile {
	const billed = ", billed for each token"
	switch {
	case l.LoggedIn == nil:
		return agent.Profile{}
	case l.usesCloud():
		return agent.Profile{Account: "your " + l.APIProvider + " account" + billed, Metered: true}
	case l.usesKey():
		source := cmp.Or(l.APIKeySource, "Claude Code's settings")
		return agent.Profile{Account: "the API key from " + source + billed + " and not to a subscription", Metered: true}
	case l.gateway:
		return agent.Profile{Account: "the account of the token in ANTHROPIC_AUTH_TOKEN"}
	case !l.isSubscription():
		return agent.Profile{Account: "the account that Claude Code is logged in to"}
	}
	account := strings.Join(strings.Fields("the Claude "+l.SubscriptionType+" subscription "+l.Email), " ")
	if l.AuthMethod == "oauth_token" {
		account = "the subscription of the token in CLAUDE_CODE_OAUTH_TOKEN"
	}
	if l.keyHidden {
		account += ", and not the API key"
	}
	return agent.Subscription(account, settings)
}
