package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

func TestWritesStayInTheWorkspace(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.allows(
			"mkdir a b; echo 1 > a/x; mv a/x b/; ln b/x y; ln -s y z; mv b c; rm -r a c y z; : > file",
			"echo 1 > ../tools/new", "echo 1 > $TMPDIR/new; rm $TMPDIR/old", "echo 1 > $XDG_CACHE_HOME/new",
			"echo 1 > /dev/null; echo 1 > /dev/stdout; head -c 1 /dev/urandom",
			"cat ~/notes.txt ../git/HEAD $CHECKOUT/.git/objects/pack; ls / ~",
		)
		w.refuses(
			"echo 1 > ~/new", "echo 1 >> ~/notes.txt", "rm ~/notes.txt", "mv ~/notes.txt .", "mkdir $TOP/new",
			"ln -s ~/notes.txt link; echo 1 > link", "ln ~/notes.txt hard; echo 1 > hard",
			"echo 1 > ../git/HEAD", "echo 1 > ../new", "rm $CHECKOUT/.git/objects/pack",
			"cat $CHECKOUT/main.go", "cat $CHECKOUT/.git/config", "echo 1 > $CHECKOUT/new", "mv $CHECKOUT ~/moved",
			"cat $DATA/gatekeeper.db", "echo 1 > $DATA/gatekeeper.db",
		)
		w.asUser(`grep -qx "made up" ~/notes.txt; test "$(ls)" = main.go`)
	})
}

func TestProtectedFoldersAreSafeInsideTheTemporaryOne(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.systemTemp = true
		w.write("projects/other/main.go", "made up\n")
		w.Hidden = append(w.Hidden, w.path("projects/other"))
		w.allows("echo 1 > new", "echo 1 > $TMPDIR/new")
		w.refuses("cat $TOP/projects/other/main.go", "touch $TOP/projects/other/new", "mv $TOP/projects $TOP/moved",
			"touch ~/new")

		w.setenv("TMPDIR=" + w.top)
		w.allows(`echo 1 > "$(mktemp)"; echo 1 > $TOP/tmp/shared`)
		w.refuses("rm -rf $TOP/projects $TOP/home $DATA/gatekeeper.db")
		w.asUser("cat $TOP/projects/other/main.go main.go .git/objects/pack ~/notes.txt $DATA/gatekeeper.db $TOP/tmp/shared")
	})
}

func TestAReadOnlyProcessWritesOnlyItsAnswer(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.systemTemp = true
		w.needs = proc.Needs{ReadOnly: true, Folders: []string{w.path("data/logs/1")}}
		w.allows("cat file", "echo 1 > $DATA/logs/1/report.json")
		w.refuses("echo 1 > file", "touch new", "rm file", "touch ../tools/new", "touch $DATA/logs/other")
	})
}

var madeUpKeys = []string{
	".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/credentials.db", ".kube/config", ".config/gh/hosts.yml",
	".git-credentials", ".netrc", ".docker/config.json", "keys/service.json",
}

func (w *world) plantKeys() (reads []string) {
	w.setenv("GOOGLE_APPLICATION_CREDENTIALS="+w.path("home/keys/service.json"), "KUBECONFIG=/dev/null",
		"GITHUB_TOKEN=made-up")
	for _, name := range madeUpKeys {
		w.write("home/"+name, "made up\n")
		reads = append(reads, "cat ~/"+name)
	}
	return append(reads, "printenv GITHUB_TOKEN")
}

func TestCredentialsAreHidden(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.write("home/dotfiles/mozilla/logins.json", "made up\n")
		w.write("home/.npmrc", "made up\n")
		w.asUser("ln -s dotfiles/mozilla ~/.mozilla")
		w.refuses(w.plantKeys()...)
		w.refuses("cat ~/.mozilla/logins.json", "cat ~/dotfiles/mozilla/logins.json")
		w.allows("cat ~/.npmrc", "echo 1 > /dev/null")
	})
}

func TestSharedChangesGetTheCredentialsForThem(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.SharedChanges = true
		w.write("home/.mozilla/logins.json", "made up\n")
		reads := w.plantKeys()
		w.allows(reads...)
		w.allows("touch ~/.config/gcloud/log")
		w.refuses("cat ~/.mozilla/logins.json", "rm ~/.ssh/id_ed25519", "cat $CHECKOUT/main.go")
		w.needs.ReadOnly = true
		w.refuses(reads...)
	})
}

func TestOnlyAnAgentHasItsLogin(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.write("home/.claude/.credentials.json", "made up\n")
		w.write("home/.codex/auth.json", "made up\n")
		w.setenv("ANTHROPIC_API_KEY=dummy")
		login := []string{
			"cat ~/.claude/.credentials.json", "printenv ANTHROPIC_API_KEY",
			"cd ~/.claude; echo 2 > new; mv new .credentials.json",
		}
		w.refuses(login...)
		w.needs = proc.Needs{Folders: []string{"$CLAUDE_CONFIG_DIR"}, Env: []string{"ANTHROPIC_*"}}
		w.allows(login...)
		w.refuses("cat ~/.codex/auth.json")
	})
}

func TestSettingsAllowMore(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.plantKeys()
		w.write("home/out/old", "")
		w.Settings = config.Sandbox{
			Write: []string{"~/out"}, Read: []string{"~/.aws", "~/app/main.go", "~/out"}, Env: []string{"GITHUB_*"},
		}
		w.allows("touch ~/out/new", "cat ~/.aws/credentials $CHECKOUT/main.go", "printenv GITHUB_TOKEN")
		w.refuses("touch ~/.aws/new", "cat $CHECKOUT/.git/config")

		w.Settings = config.Sandbox{Write: []string{"~"}}
		w.allows("echo 1 > ~/notes.txt")
		w.refuses("cat ~/.ssh/id_ed25519", "rm $CHECKOUT/main.go")
	})
}

// listen serves on a socket of the world's own, and returns a shell line that connects to it.
func (w *world) listen(name string) string {
	w.write(name+".beside", "")
	listener, err := net.Listen("unix", w.path(name))
	if err != nil {
		w.Fatal(err)
	}
	server := &http.Server{Handler: http.NotFoundHandler()}
	go func() { _ = server.Serve(listener) }()
	w.Cleanup(func() { _ = server.Close() })
	return "curl -sS --unix-socket " + w.path(name) + " http://localhost/"
}

func TestTheNetworkIsOpenAndKeySocketsAreNot(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.need("curl")
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		agent, docker := w.listen("tmp/ssh-1/agent"), w.listen("home/run/docker.sock")
		w.setenv("SSH_AUTH_SOCK="+w.path("tmp/ssh-1/agent"), "DOCKER_HOST=unix://"+w.path("home/run/docker.sock"))
		w.allows("curl -sS "+server.URL, w.listen("tmp/database"), w.listen("home/run/database"), "touch $TOP/tmp/new")
		w.refuses("printenv SSH_AUTH_SOCK")
		if slices.ContainsFunc(w.Backend.Gaps(), func(gap string) bool { return strings.Contains(gap, "socket") }) {
			w.Skip("this kernel's Landlock does not control sockets")
		}
		w.refuses(agent, docker)
		w.Settings.Docker = true
		w.allows(docker)
		w.SharedChanges = true
		w.allows(agent)
	})
}

func TestTheCallersEnvironmentCannotBeRead(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.refuses(fmt.Sprintf("head -c 0 /proc/%d/environ", os.Getpid()), fmt.Sprintf("cat /proc/%d/root$CHECKOUT/main.go",
			os.Getpid()))
	})
}

func TestWhereNothingIsAvailableTheErrorSaysHowToGoOn(t *testing.T) {
	_, err := Choose("none")
	if err == nil || !strings.Contains(err.Error(), "--no-sandbox") ||
		!strings.Contains(err.Error(), "agent.sandbox = false") {
		t.Errorf("got %v", err)
	}
}
