package sandbox

import (
	"net"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// environment is a list of NAME=value pairs, of which the last for a name counts.
type environment []string

func (e environment) get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// folderVariables are where some folders lie when their variables are not set.
var folderVariables = map[string]string{
	"XDG_CONFIG_HOME":   "~/.config",
	"XDG_CACHE_HOME":    "~/.cache",
	"XDG_DATA_HOME":     "~/.local/share",
	"XDG_STATE_HOME":    "~/.local/state",
	"CARGO_HOME":        "~/.cargo",
	"CODEX_HOME":        "~/.codex",
	"CLAUDE_CONFIG_DIR": "~/.claude",
	"GRADLE_USER_HOME":  "~/.gradle",
}

// expand replaces the "~" or "$NAME" that a path starts with. It returns nothing if that has no value.
func (e environment) expand(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	name, isVariable := strings.CutPrefix(first, "$")
	if first == "~" {
		name, isVariable = "HOME", true
	}
	if !isVariable {
		return path
	}
	folder := e.get(name)
	if folder == "" {
		folder = e.expand(folderVariables[name])
	}
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, rest)
}

// abbreviate writes a path as a config file would.
func (e environment) abbreviate(path string) string {
	home, err := filepath.EvalSymlinks(e.get("HOME"))
	if err != nil || home == "/" || !within(path, home) {
		return path
	}
	return "~" + strings.TrimPrefix(path, home)
}

// split returns the pairs that a process gets, and the names of those that it does not.
func (e environment) split(allowed []string) (kept environment, withheld []string) {
	kept = environment{}
	for _, pair := range e {
		name, value, _ := strings.Cut(pair, "=")
		if isCredential(name, value) && !matchesAny(allowed, name) {
			withheld = append(withheld, name)
		} else {
			kept = append(kept, pair)
		}
	}
	return kept, withheld
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// keyHolders lead to a program that hands out credentials.
var keyHolders = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "SUDO_ASKPASS", "VSCODE_GIT_*",
	"GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "OP_SESSION_*", "BW_SESSION", "AWS_CONTAINER_*",
}

// harmless are names that only look like a credential's. Git refuses to run if it loses one of its own.
var harmless = []string{"PWD", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "GATEKEEPER_MARK_*"}

// downloadSettings hold addresses without which no dependency can be added, so they keep their passwords.
var downloadSettings = []string{
	"*PROXY", "PIP_*INDEX_URL", "UV_*INDEX", "UV_*INDEX_URL", "*_REGISTRY", "*_REGISTRY_SERVER",
}

var (
	secretWords   = []string{"KEY", "PASS", "PWD", "PAT", "AUTH", "JWT", "DSN", "COOKIE", "WEBHOOK", "CREDS"}
	secretEndings = []string{
		"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHKEY",
	}
	switches = []string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}
)

func isCredential(name, value string) bool {
	name = strings.ToUpper(name)
	switch {
	case matchesAny(harmless, name), slices.Contains(switches, strings.ToLower(value)):
		return false
	case matchesAny(keyHolders, name), namesSecret(name, value):
		return true
	}
	return holdsSecret(value) && !matchesAny(downloadSettings, name)
}

func namesSecret(name, value string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	if _, err := strconv.ParseInt(value, 10, 32); err == nil && len(words) > 0 {
		words = words[len(words)-1:] // TOKEN_LIMIT=4000 is a setting, and DB_PASSWORD=4000 is not.
	}
	return slices.ContainsFunc(words, func(word string) bool {
		endsWith := func(ending string) bool { return strings.HasSuffix(word, ending) }
		return slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, endsWith)
	})
}

var secretValue = regexp.MustCompile(`^(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abp]-|AKIA)[\w-]{16}|` +
	`PRIVATE KEY-----|(?i:(^|[;?& ])(password|accountkey)=\S)`)

// holdsSecret recognises well-known tokens, and addresses with a password for another machine.
func holdsSecret(value string) bool {
	address, err := url.Parse(value)
	if err != nil || address.User == nil {
		return secretValue.MatchString(value)
	}
	_, hasPassword := address.User.Password()
	isLocal := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	return hasPassword && !isLocal
}
