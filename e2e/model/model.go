// Package model is a scripted stand-in for the model APIs of Anthropic, OpenAI and Google, so that
// tests can drive a real agent CLI with no account.
//
//	server := model.Start(t)
//	server.Script("Your step: One", model.Write("one.txt", "1"), model.Report("done", "Wrote it."))
//
// Each agent process takes the first unused script whose marker is in its prompt, and gets one turn
// of it for each request. After the last turn the model says "Done."
package model

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Request is one call that an agent made.
type Request struct {
	// Session tells one agent process from another.
	Session string
	Model   string
	// Turn counts the model's earlier answers in the conversation.
	Turn int
	// Prompt is the text of the first user message, and Body the whole request.
	Prompt, Body string
	Tools        []string
	// Credential is the key or token that pays for it.
	Credential string
}

type script struct {
	marker string
	turns  []Turn
}

// Server is a running model.
type Server struct {
	// URL is the root of all three APIs.
	URL string

	t        testing.TB
	mu       sync.Mutex
	unused   []script
	sessions map[string][]Turn
	requests []Request
	// unnamed counts the sessions of agents that give theirs no name.
	unnamed int
	// planResets is when a ChatGPT plan that is used up resets, and zero for one that is not.
	planResets time.Time
}

// Start serves on loopback until the test ends, and fails the test if a script is left unused.
func Start(t testing.TB) *Server {
	s := &Server{t: t, sessions: map[string][]Turn{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for _, unused := range s.unused {
			t.Errorf("no agent asked for the script %q", unused.marker)
		}
	})
	return s
}

// Script adds the answers for one agent process.
func (s *Server) Script(marker string, turns ...Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unused = append(s.unused, script{marker, turns})
}

// Sessions returns the requests so far, grouped by agent process, in the order that they began.
func (s *Server) Sessions() [][]Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var groups [][]Request
	for _, r := range s.requests {
		if i := slices.IndexFunc(groups, func(g []Request) bool { return g[0].Session == r.Session }); i >= 0 {
			groups[i] = append(groups[i], r)
		} else {
			groups = append(groups, []Request{r})
		}
	}
	return groups
}

// dialect is one service's API.
type dialect struct {
	parse  func(r *http.Request, body []byte) (Request, error)
	answer func(w http.ResponseWriter, t Turn, request Request)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var api dialect
	switch {
	case r.URL.Path == "/api/codex/usage":
		s.answerPlanUsage(w)
		return
	case r.Header.Get("Upgrade") == "websocket": // Codex then falls back on HTTP at once.
		w.WriteHeader(http.StatusUpgradeRequired)
		return
	case r.URL.Path == "/v1/messages":
		api = dialect{parseAnthropic, answerAnthropic}
	case r.URL.Path == "/v1/responses":
		api = dialect{parseOpenAI, answerOpenAI}
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		api = dialect{parseGoogle, answerGoogle}
	}
	body, err := io.ReadAll(r.Body)
	if r.Method != http.MethodPost || api.parse == nil || err != nil {
		http.NotFound(w, r)
		return
	}
	request, err := api.parse(r, body)
	if err != nil {
		http.Error(w, "parse the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	request.Body = string(body)
	request.Credential = cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	turn := Say("A title") // A request with no tools is a CLI's own, and no part of a script.
	if len(request.Tools) > 0 {
		turn = s.turnFor(request)
	}
	for name, value := range turn.headers {
		w.Header().Set(name, value)
	}
	if turn.status != 0 {
		turn.fail(w)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	api.answer(w, turn, request)
}

func (s *Server) turnFor(request Request) Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.Session == "" {
		// Such agents must run one at a time, and a retry of the first turn looks like a new one.
		if request.Turn == 0 {
			s.unnamed++
		}
		request.Session = fmt.Sprint("unnamed-", s.unnamed)
	}
	s.requests = append(s.requests, request)
	turns, known := s.sessions[request.Session]
	if !known {
		i := slices.IndexFunc(s.unused, func(sc script) bool { return strings.Contains(request.Prompt, sc.marker) })
		if i < 0 {
			s.t.Errorf("no script matches this prompt:\n%s", request.Prompt)
			return Fail(http.StatusBadRequest, "invalid_request_error", "no script")
		}
		turns = s.unused[i].turns
		s.sessions[request.Session], s.unused = turns, slices.Delete(s.unused, i, i+1)
	}
	if request.Turn < len(turns) {
		return turns[request.Turn].forPrompt(request.Prompt)
	}
	return Say("Done.")
}
