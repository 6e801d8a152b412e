package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

// server is one running language server.
type server struct {
	language *language
	root     string
	conn     jsonrpc2.Conn
	files    *documents
	// life ends with the process, or to end it. Its cause is errStopped unless the process ended by itself.
	life   context.Context
	end    context.CancelCauseFunc
	expiry *time.Timer
	// loaded is closed once the server has read the project.
	loaded     chan struct{}
	markLoaded func()
	initialize func() error
}

var errStopped = errors.New("it was stopped")

// pipes are this side of a server's standard input and output.
type pipes struct {
	*io.PipeReader
	*io.PipeWriter
}

func (p pipes) Close() error { return errors.Join(p.PipeWriter.Close(), p.PipeReader.Close()) }

func start(pool *Pool, l *language, program string, versions map[string]string) *server {
	s := &server{language: l, root: pool.Root, loaded: make(chan struct{})}
	s.files = newDocuments(s, versions)
	s.life, s.end = context.WithCancelCause(context.Background())
	s.expiry = time.AfterFunc(idleLimit, s.stop)
	s.markLoaded = sync.OnceFunc(func() { close(s.loaded) })
	s.initialize = sync.OnceValue(s.shakeHands)

	input, toServer := io.Pipe()
	fromServer, output := io.Pipe()
	ours := pipes{fromServer, toServer}
	// A server ends at the end of its input, even if this process is killed.
	context.AfterFunc(s.life, func() { _ = ours.Close() })
	s.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(ours))
	s.conn.Go(s.life, s.handle)
	go func() {
		<-s.conn.Done()
		s.end(fmt.Errorf("%s wrote something that is not of the protocol", l.name()))
	}()
	pool.running.Go(func() {
		complaints := proc.NewExcerpt(2000)
		result, err := pool.Run(s.life, proc.Spec{
			Argv: slices.Concat([]string{program}, l.argv[1:]), Dir: pool.Root, Env: slices.Concat(pool.Env, offline),
			Stdin: input, Stdout: output, Stderr: complaints,
		})
		if err != nil {
			s.end(fmt.Errorf("%s cannot start: %w", l.name(), err))
			return
		}
		why, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n")
		ending := fmt.Sprintf("%s ended with exit code %d: %s", l.name(), result.ExitCode, text.Line(why, 200))
		s.end(errors.New(strings.TrimSuffix(ending, ": ")))
	})
	return s
}

func (s *server) stop() { s.end(errStopped) }

// crash says why the server ended by itself, or is nil if it has not.
func (s *server) crash() error {
	if cause := context.Cause(s.life); !errors.Is(cause, errStopped) {
		return cause
	}
	return nil
}

// explain words the failure of a question.
func (s *server) explain(err error) error {
	if crash := s.crash(); crash != nil {
		return crash
	}
	return fmt.Errorf("%s failed: %s", s.language.name(), text.Line(err.Error(), 200))
}

func (s *server) shakeHands() error {
	root := uri.File(s.root)
	params := &protocol.InitializeParams{RootURI: &root}
	params.WorkspaceFolders = protocol.NewNullable([]protocol.WorkspaceFolder{{URI: root, Name: "project"}})
	if s.language.options != "" {
		params.InitializationOptions = protocol.LSPAny(s.language.options)
	}
	capabilities := fmt.Sprintf(`{
		"workspace": {"configuration": %t},
		"textDocument": {"hover": {"contentFormat": ["markdown"]}},
		"experimental": {"serverStatusNotification": true}
	}`, s.language.settings != nil)
	if err := protocol.Unmarshal([]byte(capabilities), &params.Capabilities); err != nil {
		return err
	}
	if err := s.call(protocol.MethodInitialize, params, new(protocol.LSPAny)); err != nil {
		return err
	}
	if err := s.notify(protocol.MethodInitialized, &protocol.InitializedParams{}); err != nil {
		return err
	}
	if !s.language.reportsStatus {
		return nil
	}
	select {
	case <-s.loaded:
		return nil
	case <-s.life.Done():
		return context.Cause(s.life)
	}
}

// handle answers what a server asks. It needs no more than an empty answer to most things.
func (s *server) handle(_ context.Context, request *jsonrpc2.Request) (any, error) {
	switch request.Method() {
	case protocol.MethodWorkspaceConfiguration:
		var asked struct{ Items []struct{ Section string } }
		err := json.Unmarshal(request.Params(), &asked)
		sections := make([]string, len(asked.Items))
		for i, item := range asked.Items {
			sections[i] = s.language.settings[item.Section]
			if sections[i] == "" {
				sections[i] = "null"
			}
		}
		return jsonrpc2.RawMessage("[" + strings.Join(sections, ",") + "]"), err
	case "experimental/serverStatus":
		var status struct{ Quiescent bool }
		if json.Unmarshal(request.Params(), &status) == nil && status.Quiescent {
			s.markLoaded()
		}
	}
	return nil, nil
}

// call asks again while the server says that it was still taking in a change.
func (s *server) call(method string, params, result any) error {
	encoded, err := protocol.Marshal(params)
	if err != nil {
		return err
	}
	for {
		var answer jsonrpc2.RawMessage
		_, err := s.conn.Call(s.life, method, jsonrpc2.RawMessage(encoded), &answer)
		refusal, isRefusal := errors.AsType[*jsonrpc2.Error](err)
		if isRefusal && int(refusal.Code) == int(protocol.LSPErrorCodesContentModified) {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		if err != nil || len(answer) == 0 || string(answer) == "null" {
			return err
		}
		return protocol.Unmarshal(answer, result)
	}
}

func (s *server) notify(method string, params any) error {
	encoded, err := protocol.Marshal(params)
	if err != nil {
		return err
	}
	return s.conn.Notify(s.life, method, jsonrpc2.RawMessage(encoded))
}

func (s *server) ask(q Question) (Reply, error) {
	if err := s.initialize(); err != nil {
		return Reply{}, err
	}
	if err := s.files.update(q); err != nil {
		return Reply{}, err
	}
	positions := newPositions(s.root)
	at := positions.encode(q.At)
	var hover protocol.Hover
	if err := s.call(protocol.MethodTextDocumentHover, &protocol.HoverParams{TextDocumentPositionParams: at}, &hover); err != nil {
		return Reply{}, err
	}
	var definition protocol.DefinitionResult
	err := s.call(protocol.MethodTextDocumentDefinition, &protocol.DefinitionParams{TextDocumentPositionParams: at}, &definition)
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Server: s.language.name(), Type: typeIn(hover), Definitions: positions.decode(locationsIn(definition))}
	if reply.Type == "" && reply.Definitions == nil {
		return Reply{}, errors.New("it does not know this name")
	}
	if !q.References {
		return reply, nil
	}
	var references []protocol.Location
	err = s.call(protocol.MethodTextDocumentReferences, &protocol.ReferenceParams{TextDocumentPositionParams: at}, &references)
	reply.References = positions.decode(references)
	return reply, err
}

func locationsIn(definition protocol.DefinitionResult) []protocol.Location {
	switch found := definition.(type) {
	case *protocol.Location:
		return []protocol.Location{*found}
	case protocol.LocationSlice:
		return found
	}
	return nil
}

// typeIn returns the last block of code at the start of a hover. rust-analyzer has the module's name in
// one before it, and the documentation follows.
func typeIn(hover protocol.Hover) (declaration string) {
	content, isMarkup := hover.Contents.(*protocol.MarkupContent)
	if !isMarkup {
		return ""
	}
	rest := strings.TrimSpace(content.Value)
	for blocks := 0; blocks < 2 && strings.HasPrefix(rest, "```"); blocks++ {
		isRust := strings.HasPrefix(rest, "```rust")
		_, rest, _ = strings.Cut(rest, "\n")
		declaration, rest, _ = strings.Cut(rest, "\n```")
		if !isRust {
			break
		}
		rest = strings.TrimSpace(rest)
	}
	return text.Truncate(strings.TrimSpace(declaration), 2000)
}
