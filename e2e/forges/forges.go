// Package forges stands in for GitHub and GitLab on loopback, with the parts of their APIs that gatekeeper
// uses. It is the HTTP proxy of the real gh, glab and git, and has one project with at most one pull request.
// It does not validate GraphQL.
package forges

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// The hosts. gh speaks plain HTTP only to this one.
const (
	GitHubHost = "github.localhost"
	GitLabHost = "gitlab.example.test"
)

// The project, and a fork of it.
const (
	Project = "team/app"
	Fork    = "me/app"
)

// The accounts: the one that is logged in, which cannot write to the project, and one that can.
const (
	Viewer     = "me"
	Maintainer = "maintainer"
)

// pageSize is small, so that every list has several pages.
const pageSize = 2

// Check is a job of CI. Its state is "pending", "passed", "failed" or "cancelled".
type Check struct{ Name, State, Log string }

// Comment is one in a thread.
type Comment struct{ Author, Body string }

// Thread is about a line of a file. With no file it is a review's own words.
type Thread struct {
	File     string
	Resolved bool
	Comments []Comment
}

// State is what the forge holds.
type State struct {
	// From is the repository that has the branch Head. Both are empty until the pull request is opened.
	From, Head, Base string
	Title, Body      string
	// Ended is "merged" or "closed", or empty while it is open.
	Ended     string
	Conflicts bool
	Threads   []Thread
	// Checks returns those of a commit, given its files' names.
	Checks func(files string) []Check
	// Writes has a word for each request that changed something.
	Writes []string
	// Intercept, if it returns true, has answered a request to the API.
	Intercept func(w http.ResponseWriter, r *http.Request) bool
	// AfterWrite is called once a change has been made, and before it is confirmed.
	AfterWrite func()
}

// Server is both forges.
type Server struct {
	*httptest.Server
	root  string
	mu    sync.Mutex
	state State
}

// Start serves the bare repositories under root, such as team/app.git.
func Start(root string) *Server {
	s := &Server{root: root}
	mux := http.NewServeMux()
	s.routeGitHub(mux)
	s.routeGitLab(mux)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case strings.Contains(r.URL.Path, ".git/"):
			s.serveGit(w, r)
		case s.state.Intercept != nil && s.state.Intercept(w, r):
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	return s
}

// With lets a test read or change the state.
func (s *Server) With(do func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do(&s.state)
}

// Env returns what leads gh, glab and git to the server. GlabConfig belongs in the folder that it is given.
func (s *Server) Env(glabFolder string) []string {
	return []string{
		"HTTP_PROXY=" + s.URL, "HTTPS_PROXY=" + s.URL, "http_proxy=" + s.URL,
		"GH_HOST=" + GitHubHost, "GH_TOKEN=dummy", "GH_TELEMETRY=false", "DO_NOT_TRACK=1",
		"GLAB_CONFIG_DIR=" + glabFolder, "GITLAB_TOKEN=dummy",
	}
}

// GlabConfig is glab's config.yml.
const GlabConfig = "telemetry: false\nhosts:\n  " + GitLabHost + ":\n    api_protocol: http\n"

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	program, _ := exec.LookPath("git")
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Viewer},
	}
	answer := httptest.NewRecorder()
	backend.ServeHTTP(answer, r)
	if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		s.wrote("push")
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (s *Server) wrote(what string) {
	s.state.Writes = append(s.state.Writes, what)
	if s.state.AfterWrite != nil {
		s.state.AfterWrite()
	}
}

func (s *Server) git(args ...string) string {
	out, _ := exec.Command("git", append([]string{"--git-dir", filepath.Join(s.root, s.state.From+".git")}, args...)...).Output()
	return strings.TrimSpace(string(out))
}

func (s *Server) head() string { return s.git("rev-parse", s.state.Head) }

func (s *Server) checks() []Check {
	if s.state.Checks == nil {
		return nil
	}
	return s.state.Checks(s.git("ls-tree", "--name-only", s.state.Head))
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func read[T any](r *http.Request) (body T) {
	_ = json.NewDecoder(r.Body).Decode(&body)
	return body
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

func window(items []object, from int) (page []object, more bool) {
	to := min(from+pageSize, len(items))
	return append([]object{}, items[min(from, to):to]...), to < len(items)
}

// pageOf returns the page that a request asks for, and links to the next.
func pageOf(w http.ResponseWriter, r *http.Request, items []object) []object {
	n, _ := strconv.Atoi(r.URL.Query().Get("page"))
	page, more := window(items, (max(n, 1)-1)*pageSize)
	if more {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.EscapedPath(), max(n, 1)+1))
	}
	return page
}

func (s *Server) answer(thread int, body string) {
	t := &s.state.Threads[thread]
	t.Comments = append(t.Comments, Comment{Viewer, body})
	s.wrote("answer")
}
