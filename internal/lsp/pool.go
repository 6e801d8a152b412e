// Package lsp asks a project's language servers about a place in a file. A server starts when it is
// first asked. One that is missing, slow or has crashed gives an error, and the caller does without.
//
// In a run, the servers are children of the agent's MCP server, so they are in its sandbox, see its edits and end with
// it. Servers that the run owned would stay warm between attempts, but would need a socket through the sandbox.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gatekeeper/internal/proc"
)

const (
	// A server ends once it has been asked nothing for idleLimit, or has spent hangLimit on one question.
	idleLimit, hangLimit = 10 * time.Minute, 5 * time.Minute
	// mostCrashes is how often a server may end by itself before it is left alone.
	mostCrashes = 3
)

// ErrNoServer is the answer about a file in a language that has no server here.
var ErrNoServer = errors.New("gatekeeper drives no server for this language")

// Place is where a name starts. Its path is from the root, or absolute if it lies outside. Its line
// and its column, which is in bytes, count from 1.
type Place struct {
	Path         string
	Line, Column int
}

// Question is about the name at a place.
type Question struct {
	At Place
	// Versions has every file of the tree, with a value that changes when its content does.
	Versions map[string]string
	// Mentions are the files whose text has the name.
	Mentions []string
	// References asks for those, as well as for the definition and the type.
	References bool
}

// Reply is what a server said.
type Reply struct {
	Server string
	// Type is the declaration as the compiler sees it, with what it has inferred.
	Type                    string
	Definitions, References []Place
}

// Pool has one tree's servers. Any number of goroutines may use it.
type Pool struct {
	Root string
	// Run runs a server to its end, in a sandbox unless this process is in one.
	Run func(context.Context, proc.Spec) (proc.Result, error)
	// Env has NAME=value pairs for the servers. Its PATH, or else this process's, finds them.
	Env []string

	mu      sync.Mutex
	slots   map[*language]*slot
	closed  bool
	running sync.WaitGroup
}

// slot is the place of one language's server, which answers one question at a time.
type slot struct {
	// turn is held while a question is open.
	turn chan struct{}
	// The pool's lock guards the rest. overdue says that whoever put the open question has given up.
	server  *server
	crashes int
	overdue bool
}

// Ask waits for an answer until ctx ends. The server then carries on, so that a later question finds it ready.
func (p *Pool) Ask(ctx context.Context, q Question) (Reply, error) {
	l := languageOf(q.At.Path)
	if l == nil {
		return Reply{}, ErrNoServer
	}
	s, isOverdue := p.slotFor(l)
	slow := fmt.Errorf("%s did not answer in time", l.name())
	if isOverdue || ctx.Err() != nil {
		return Reply{}, slow
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return Reply{}, slow
	}
	var reply Reply
	var err error
	answered := make(chan struct{})
	go func() {
		reply, err = p.answer(l, s, q)
		p.mu.Lock()
		defer p.mu.Unlock()
		s.overdue = false
		close(answered)
		<-s.turn
	}()
	select {
	case <-answered:
		return reply, err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-answered:
		return reply, err
	default:
		s.overdue = true
		return Reply{}, slow
	}
}

func (p *Pool) slotFor(l *language) (s *slot, isOverdue bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[*language]*slot{}
	}
	if p.slots[l] == nil {
		p.slots[l] = &slot{turn: make(chan struct{}, 1)}
	}
	return p.slots[l], p.slots[l].overdue
}

func (p *Pool) answer(l *language, s *slot, q Question) (Reply, error) {
	server, err := p.serverFor(l, s, q.Versions)
	if err != nil {
		return Reply{}, err
	}
	server.expiry.Reset(hangLimit)
	defer server.expiry.Reset(idleLimit)
	reply, err := server.ask(q)
	if err != nil {
		return Reply{}, server.explain(err)
	}
	return reply, nil
}

// serverFor returns the slot's server, or a new one if that has ended or cannot follow the tree's changes.
func (p *Pool) serverFor(l *language, s *slot, versions map[string]string) (*server, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fmt.Errorf("%s has been stopped", l.name())
	}
	if old := s.server; old != nil {
		if old.life.Err() == nil && old.files.canFollow(versions) {
			return old, nil
		}
		if crash := old.crash(); crash != nil {
			s.crashes++
			if s.crashes >= mostCrashes {
				return nil, crash
			}
		}
		old.stop()
	}
	program, found := proc.FindIn(p.Env, l.name())
	if !found {
		return nil, fmt.Errorf("%s is not installed", l.name())
	}
	s.server = start(p, l, program, versions)
	return s.server, nil
}

// Close ends the servers, and waits until they have gone. A nil pool has none.
func (p *Pool) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	p.closed = true
	for _, s := range p.slots {
		if s.server != nil {
			s.server.stop()
		}
	}
	p.mu.Unlock()
	p.running.Wait()
}
