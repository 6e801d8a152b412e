// Package model is a scripted stand-in for Anthropic's Messages API, so that tests can drive a real
// agent CLI with no account.
//
//	server := model.Start(t)
//	server.Script("Your step: One", model.Write("one.txt", "1"), model.Report("done", "Wrote it."))
//
// Each agent process takes the first unused script whose marker is in its prompt, and gets one turn
// of it for each request. After the last turn the model says "Done."
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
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
}

type script struct {
	marker string
	turns  []Turn
}

// Server is a running model.
type Server struct {
	// URL is the value for ANTHROPIC_BASE_URL.
	URL string

	t        testing.TB
	mu       sync.Mutex
	unused   []script
	sessions map[string][]Turn
	requests []Request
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

// ClaudeEnv returns the variables that point Claude Code at the server, with a dummy key and with
// its own traffic turned off.
func (s *Server) ClaudeEnv() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1",
	}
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

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	request, err := parseRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.turnFor(request).answer(w, request)
}

func (s *Server) turnFor(request Request) Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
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
		return turns[request.Turn]
	}
	return Say("Done.")
}

func parseRequest(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	var payload struct {
		Model    string
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return Request{}, fmt.Errorf("parse the request: %w", err)
	}
	request := Request{Session: r.Header.Get("X-Claude-Code-Session-Id"), Model: payload.Model, Body: string(body)}
	for _, tool := range payload.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range payload.Messages {
		if message.Role == "assistant" {
			request.Turn++
		} else if message.Role == "user" && request.Prompt == "" {
			request.Prompt = textOf(message.Content)
		}
	}
	return request, nil
}

// textOf reads content that is either a string or a list of blocks.
func textOf(content json.RawMessage) (text string) {
	var blocks []struct{ Text string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text + "\n"
		}
	}
	return text
}
