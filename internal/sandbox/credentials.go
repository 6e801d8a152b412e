package sandbox

import (
	"path/filepath"
	"strings"
)

// In these lists a path may start with "~" or with a variable.

// serviceCredentials let a process push, publish or deploy, so agent.allow_shared_changes reveals them.
// The files that name a private registry, such as .npmrc and Maven's settings.xml, are not among them.
var serviceCredentials = []string{
	"~/.ssh", "~/.gnupg", "$GNUPGHOME",

	"~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials", "~/.netrc", "$NETRC", "~/.gcm",
	"$XDG_CONFIG_HOME/gh", "$GH_CONFIG_DIR", "$XDG_CONFIG_HOME/hub", "$XDG_CONFIG_HOME/glab-cli",

	"~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE", "~/.boto", "~/.s3cfg",
	"~/.config/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS", "~/.azure", "$AZURE_CONFIG_DIR",
	"~/.kube", "/var/run/secrets", "~/.oci", "$XDG_CONFIG_HOME/doctl", "$XDG_CONFIG_HOME/hcloud",
	"~/.fly/config.yml", "$XDG_CONFIG_HOME/.wrangler", "~/.wrangler/config", "$XDG_CONFIG_HOME/netlify",
	"$XDG_DATA_HOME/com.vercel.cli", "$XDG_CONFIG_HOME/configstore/firebase-tools.json", "$XDG_CONFIG_HOME/rclone",
	"~/.terraform.d/credentials.tfrc.json", "~/.pulumi/credentials.json", "~/.vault-token", "$XDG_CONFIG_HOME/sops",

	"~/.docker/config.json", "$XDG_CONFIG_HOME/containers/auth.json", "~/.pypirc", "~/.gem/credentials",
	"$CARGO_HOME/credentials.toml", "$CARGO_HOME/credentials", "~/.pgpass", "~/.my.cnf",
	keychains,
}

const keychains = "~/Library/Keychains"

// serviceState is what the services' own programs must write to in order to work at all.
var serviceState = []string{
	"~/.config/gcloud", "$CLOUDSDK_CONFIG", "~/.azure", "$AZURE_CONFIG_DIR",
	"~/.aws/sso/cache", "~/.aws/cli/cache", "~/.kube/cache", "~/.ssh/known_hosts",
}

// keySockets answer for the SSH agent, GnuPG, git's cache of passwords and the desktop's keyring.
var keySockets = []string{
	"$SSH_AUTH_SOCK", "~/.1password", "~/.git-credential-cache", "$XDG_CACHE_HOME/git/credential",
	"$XDG_RUNTIME_DIR/ssh-agent.socket", "$XDG_RUNTIME_DIR/openssh_agent", "$XDG_RUNTIME_DIR/keyring",
	"$XDG_RUNTIME_DIR/gcr", "$XDG_RUNTIME_DIR/gnupg", "$XDG_RUNTIME_DIR/bus", "$XDG_RUNTIME_DIR/systemd",
}

// personalCredentials are of no use to a step, whatever it may change.
var personalCredentials = []string{
	"~/.mozilla", "$XDG_CONFIG_HOME/mozilla", "~/.thunderbird", "$XDG_CONFIG_HOME/google-chrome",
	"$XDG_CONFIG_HOME/google-chrome-beta", "$XDG_CONFIG_HOME/chromium", "$XDG_CONFIG_HOME/BraveSoftware",
	"$XDG_CONFIG_HOME/microsoft-edge", "$XDG_CONFIG_HOME/vivaldi", "$XDG_CONFIG_HOME/opera",
	"~/snap/firefox", "~/snap/chromium", "~/.var/app",
	"~/Library/Application Support/Google/Chrome", "~/Library/Application Support/Chromium",
	"~/Library/Application Support/Firefox", "~/Library/Application Support/BraveSoftware",
	"~/Library/Application Support/Microsoft Edge", "~/Library/Application Support/Arc",
	"~/Library/Safari", "~/Library/Cookies", "~/Library/Containers/com.apple.Safari",

	"$XDG_DATA_HOME/keyrings", "$XDG_DATA_HOME/kwalletd", "~/.password-store", "$XDG_CONFIG_HOME/op",
	"~/.bash_history", "~/.zsh_history",
}

// agentLogins are hidden from every process that cannot write to the folder that they are in.
var agentLogins = []string{
	"$CLAUDE_CONFIG_DIR/.credentials.json", "$CODEX_HOME/auth.json", "~/.gemini/oauth_creds.json",
	"~/.gemini/.env", "$XDG_DATA_HOME/opencode/auth.json",
}

// containerSockets lead to a daemon that does anything that it is asked to, outside the sandbox.
func containerSockets(env environment) []string {
	sockets := []string{
		"/var/run/docker.sock", "/run/podman", "/run/containerd", "$XDG_RUNTIME_DIR/docker.sock", "$XDG_RUNTIME_DIR/podman",
		"~/.docker/run", "~/.docker/desktop", "~/.colima", "~/.orbstack/run", "~/.rd/docker.sock",
	}
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST"} {
		if socket, found := strings.CutPrefix(env.get(name), "unix://"); found {
			sockets = append(sockets, socket)
		}
	}
	return sockets
}

// containerState is what Docker's and Podman's own programs use.
var containerState = []string{"~/.docker", "~/.docker/config.json", "$XDG_CONFIG_HOME/containers/auth.json"}

func (s *Sandbox) hideCredentials(book ruleBook, mayChangeShared bool) {
	book.set(hidden, personalCredentials...)
	if mayChangeShared {
		book.allow(writable, serviceState...)
	} else {
		book.set(hidden, serviceCredentials...)
		book.set(hidden, filepath.SplitList(s.env.get("KUBECONFIG"))...)
		book.set(unplugged, keySockets...)
	}
	if s.Settings.Docker {
		book.allow(writable, containerState...)
	} else {
		book.set(unplugged, containerSockets(s.env)...)
	}
}

// hideOtherLogins leaves an agent its own login, which it must be able to replace when it refreshes it.
func hideOtherLogins(book ruleBook, ownState []string) {
	own := map[string]bool{}
	for _, folder := range ownState {
		own[book.env.expand(folder)] = true
	}
	for _, login := range agentLogins {
		if !own[filepath.Dir(book.env.expand(login))] {
			book.set(hidden, login)
		}
	}
}
