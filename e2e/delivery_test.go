package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gatekeeper/internal/record"
)

const writeStepFile = "touch step$GATEKEEPER_STEP.txt"

// recorder is a loopback server that keeps the bodies it is sent.
type recorder struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

func newRecorder(t *testing.T, answer func(w http.ResponseWriter, body string)) *recorder {
	r := &recorder{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.bodies = append(r.bodies, string(body))
		r.mu.Unlock()
		answer(w, string(body))
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *recorder) received() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.bodies, "\n")
}

func TestNotificationsReachAWebhookAndNeverFailTheRun(t *testing.T) {
	t.Parallel()
	good := newRecorder(t, func(http.ResponseWriter, string) {})
	broken := newRecorder(t, func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusInternalServerError) })
	urls, _ := json.Marshal([]string{
		"generic+" + broken.URL + "/hooks/very-secret-token", "generic+" + good.URL + "/hook",
	})
	p := newProject(t, map[string]string{configFile: commandAgent(writeStepFile) + "[notify]\nurls = " + string(urls) + "\n"})

	out := p.exits(0, "run", "plan.md")
	p.matches(good.received(), "gatekeeper completed: Three files", "3/3 steps completed")
	p.matches(out, "notification was not delivered: the generic.http URL")
	if all := out + p.exits(0, "log"); strings.Contains(all, "very-secret-token") {
		t.Errorf("the URL's token was shown:\n%s", all)
	}
}

// gh speaks plain HTTP to github.localhost, so a loopback proxy can stand in for GitHub.
func TestPullRequestIsOpenedThroughGh(t *testing.T) {
	need(t, "gh")
	t.Parallel()
	var down atomic.Bool
	github := newRecorder(t, func(w http.ResponseWriter, query string) {
		data := `{}`
		switch {
		case down.Load():
			w.WriteHeader(http.StatusBadGateway)
			return
		case strings.Contains(query, "mutation PullRequestCreate"):
			data = `{"createPullRequest": {"pullRequest": {"id": "1", "url": "http://github.localhost/team/app/pull/7"}}}`
		case strings.Contains(query, "query RepositoryInfo"):
			data = `{"repository": {"id": "1", "name": "app", "owner": {"login": "team"}, "defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"data": %s}`, data)
	})
	p := newProject(t, map[string]string{configFile: commandAgent(writeStepFile) + noWrongGate})
	p.env = append(p.env, "HTTP_PROXY="+github.URL, "HTTPS_PROXY="+github.URL, "GH_HOST=github.localhost",
		"GH_REPO=github.localhost/team/app",
		"GH_TOKEN=dummy", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1")
	p.matches(p.exits(1, "run", "plan.md", "--pr"), "needs a remote")

	p.sh("git init --quiet --bare ../remote; git remote add origin ../remote; git push --quiet origin main")
	down.Store(true)
	p.matches(p.exits(3, "run", "plan.md", "--worktree", "--pr"), "is pushed, but gh could not open")
	down.Store(false)
	p.matches(p.exits(0, "resume"), "Opened the pull request http://github.localhost/team/app/pull/7")
	p.matches(github.received(), `"baseRefName":"main"`, `"headRefName":"gatekeeper/plan"`, `"title":"Three files"`,
		`3\. Three \(completed`)
	p.matches(p.sh("git -C ../remote for-each-ref --format='%(refname) %(subject)'"),
		`\Arefs/heads/gatekeeper/plan Three\nrefs/heads/main Start\n\z`)

	m := &team{project: p, workerProgram: "gatekeeper"}
	m.worker("one")
	status := m.await(m.submit("--pr"), record.RunCompleted)
	p.matches(status.PullRequest+github.received(), `\Ahttp://github.localhost/team/app/pull/7`, `"headRefName":"`+status.Branch)
}
