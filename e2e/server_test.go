package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// heldAgent waits at each call that has a hold file beside the repository, such as ../hold2.1.
const heldAgent = `call=$GATEKEEPER_STEP.$GATEKEEPER_ATTEMPT
echo "working on $call"; echo $$ > $WORK/agent.pid; echo $call >> $WORK/calls; env > $WORK/agent.env
while [ -e $WORK/hold$call ]; do touch $WORK/holding$call; sleep 0.05; done
echo $$ >> step$GATEKEEPER_STEP.txt`

// server is a running `gatekeeper serve`.
type server struct {
	*project
	cmd              *exec.Cmd
	URL, Token, Link string
	repository       string
}

func newServer(t *testing.T, files map[string]string) *server {
	t.Parallel()
	if files == nil {
		files = map[string]string{}
	}
	if files[configFile] == "" {
		files[configFile] = commandAgent(heldAgent) + noWrongGate
	}
	return newProject(t, files).serve("serve")
}

func (p *project) serve(args ...string) *server {
	p.Helper()
	s := &server{
		project: p, cmd: exec.Command("gatekeeper", append([]string{args[0], "--listen", "127.0.0.1:0"}, args[1:]...)...),
	}
	var diagnostics strings.Builder
	s.cmd.Dir, s.cmd.Env, s.cmd.Stderr = p.dir, p.env, &diagnostics
	out, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() {
		s.end(syscall.SIGTERM)
		if log := diagnostics.String(); strings.Contains(log, "level=") || strings.Contains(log, "DATA RACE") {
			p.Errorf("the server complained:\n%s", log)
		}
	})
	for lines := bufio.NewScanner(out); s.Link == "" && lines.Scan(); {
		if link, found := strings.CutPrefix(lines.Text(), "The dashboard is at "); found {
			s.Link = link
		}
	}
	if s.Link == "" {
		s.end(syscall.SIGKILL)
		p.Fatalf("the server printed no link:\n%s", diagnostics.String())
	}
	_, s.Token, _ = strings.Cut(s.Link, "?token=")
	s.URL = strings.Join(strings.SplitN(s.Link, "/", 4)[:3], "/")
	if known := answer[struct{ Repositories []struct{ ID string } }](s, "GET /api/repositories", nil).Repositories; len(known) > 0 {
		s.repository = known[0].ID
	}
	return s
}

func (s *server) end(signal os.Signal) int {
	_ = s.cmd.Process.Signal(signal)
	return codeOf(s.cmd.Wait())
}

type object = map[string]any

var plainClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
	return http.ErrUseLastResponse
}}

// open sends a request with the token. Headers come as names and values; an empty value removes one.
func (s *server) open(route string, body any, headers ...string) *http.Response {
	s.Helper()
	content, isReader := body.(io.Reader)
	if !isReader && body != nil {
		data, _ := json.Marshal(body)
		content = strings.NewReader(string(data))
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, s.URL+path, content)
	if err != nil {
		s.Fatal(err)
	}
	headers = append([]string{"Authorization", "Bearer " + s.Token, "Content-Type", "application/json"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			request.Header.Del(headers[i])
		}
	}
	request.Host = request.Header.Get("Host")
	response, err := plainClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	return response
}

func (s *server) expect(status int, route string, body any, headers ...string) (string, http.Header) {
	s.Helper()
	response := s.open(route, body, headers...)
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != status && response.Header.Get("Content-Type") == "text/event-stream" {
		s.Fatalf("%s %q: got a stream, want %d", route, headers, status)
	}
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.Fatalf("%s %q: got %d, want %d (%v)\n%s", route, headers, response.StatusCode, status, err, data)
	}
	return string(data), response.Header
}

func (s *server) says(status int, route string, body any, patterns ...string) {
	s.Helper()
	text, _ := s.expect(status, route, body)
	s.matches(text, patterns...)
}

func answer[T any](s *server, route string, body any) (value T) {
	s.Helper()
	text, _ := s.expect(http.StatusOK, route, body)
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		s.Fatalf("%s: %v\n%s", route, err, text)
	}
	return value
}

func (s *server) order(plan string) object {
	return object{"repositoryId": s.repository, "planFilePath": plan}
}

func (s *server) execute(plan string) (id string) {
	s.Helper()
	return answer[struct{ Execution summary.Status }](s, "POST /api/plans/execute", s.order(plan)).Execution.ID
}

func (s *server) run(id string) summary.Status {
	s.Helper()
	return answer[summary.Status](s, "GET /api/runs/"+id, nil)
}

func (s *server) await(id string, state record.RunState) (status summary.Status) {
	s.Helper()
	s.eventually(fmt.Sprintf("run %s is %s", id, state), func() bool {
		if status = s.run(id); status.State != state && status.State.Finished() {
			s.Fatalf("want %s, got %+v", state, status)
		}
		return status.State == state
	})
	return status
}

func (p *project) hold(calls ...string) {
	for _, call := range calls {
		p.write("../hold"+call, "")
	}
}

// held waits for the agent to reach a call that is on hold, afresh each time.
func (p *project) held(call string) {
	p.Helper()
	_ = os.Remove(filepath.Join(p.work, "holding"+call))
	p.eventually("the agent reaches "+call, func() bool { return p.has("../holding" + call) })
}

func (p *project) release(call string) { p.sh("rm ../hold" + call) }

// inTerminal starts gatekeeper, and returns a wait for its exit code.
func (p *project) inTerminal(args ...string) (exitCode func() int) {
	cmd := p.command("gatekeeper", args...)
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = cmd.Wait() })
	return func() int { return codeOf(cmd.Wait()) }
}

func (p *project) hasSubjects(subjects ...string) {
	p.Helper()
	p.matches(p.sh("git log --reverse --format=%s"), `\A`+strings.Join(subjects, "\n")+`\n\z`)
}
