package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// farewell is how long an agent has to end by itself, once its turn is over or has been cancelled.
const farewell = 2 * time.Second

// session is the conversation with one process.
type session struct {
	settings config.Agent
	preset   preset
	task     agent.Task
	servers  []agent.Server

	// api is opencode's, and nil for any other agent.
	api *opencodeAPI

	conn    *sdk.Connection
	id      atomic.Pointer[sdk.SessionId]
	version string
	// prompted says that the agent got as far as being sent its brief.
	prompted bool
	answer   sdk.PromptResponse
	// cancelled says that the agent was asked to stop, and answeredFreely that its answer came before that.
	cancelled      atomic.Bool
	answeredFreely bool
	activity
}

func (a Agent) newSession(task agent.Task, servers []agent.Server) *session {
	return &session{
		settings: a.Settings, preset: a.preset(), task: task, servers: servers,
		activity: activity{emit: task.Emit, dir: task.Dir, hidesFailures: a.preset().hidesFailures},
	}
}

func (s *session) readOnly() bool { return s.task.Role != agent.RoleImplement }

// ending is how a process and the conversation with it ended.
type ending struct {
	process proc.Result
	stderr  string
	// err is what cut the conversation short, and hungUp says that it was the process's end.
	err    error
	hungUp bool
}

func (s *session) run(ctx context.Context, spec proc.Spec, converse func(context.Context) error) (ending, error) {
	stdin, toAgent := io.Pipe()
	fromAgent, stdout := io.Pipe()
	s.conn = sdk.NewConnection(s.handle, toAgent, fromAgent)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	// Updates are read here, as they come: the SDK queues them, and hangs up when its queue is full.
	lines, flush := agent.JSONLines(func(line []byte) {
		if !s.readUpdate(line) {
			_, _ = fmt.Fprintf(stdout, "%s\n", line)
		}
	})
	go func() {
		<-s.conn.Done()
		_ = fromAgent.Close()
	}()
	stderr := proc.NewExcerpt(4 << 10)
	spec.Stdin, spec.Stdout, spec.Stderr = stdin, io.MultiWriter(s.task.Log, lines), io.MultiWriter(s.task.Log, stderr)

	// An interrupted agent is first asked to stop, so that it can say what it has spent.
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		s.cancelled.Store(true)
		time.AfterFunc(farewell, stop)
		if id := s.id.Load(); id != nil {
			_ = s.conn.SendNotification(life, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: *id})
		} else {
			stop()
		}
	})()
	said := make(chan error, 1)
	go func() {
		said <- converse(life)
		_ = toAgent.Close()
		time.AfterFunc(farewell, stop)
	}()

	process, err := s.task.Runner.Run(life, spec)
	flush()
	_, _ = stdin.Close(), stdout.Close()
	end := ending{process: process, stderr: stderr.String(), err: <-said}
	s.flushText()
	if end.hungUp = isHangUp(end.err); !end.hungUp {
		end.process = proc.Result{} // Once it has answered, it does not matter how it went away.
	}
	return end, err
}

// open greets the agent, and starts a session with the right model and mode.
func (s *session) open(ctx context.Context) error {
	greeting, err := sdk.SendRequest[sdk.InitializeResponse](s.conn, ctx, sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if greeting.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the protocol, and gatekeeper version %d",
			greeting.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	if greeting.AgentInfo != nil {
		s.version = greeting.AgentInfo.Version
	}
	opened, err := sdk.SendRequest[sdk.NewSessionResponse](s.conn, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{
		Cwd: s.task.Dir, McpServers: mcpServers(s.servers),
	})
	if err != nil {
		return err
	}
	s.id.Store(&opened.SessionId)
	if err := s.chooseModel(ctx, opened); err != nil {
		return &modelError{s.settings.Model, err}
	}
	return s.chooseMode(ctx, opened)
}

func mcpServers(servers []agent.Server) []sdk.McpServer {
	list := []sdk.McpServer{}
	for _, server := range servers {
		stdio := &sdk.McpServerStdio{
			Name: server.Name, Command: server.Command, Args: append([]string{}, server.Args...), Env: []sdk.EnvVariable{},
		}
		for name, value := range server.Env {
			stdio.Env = append(stdio.Env, sdk.EnvVariable{Name: name, Value: value})
		}
		list = append(list, sdk.McpServer{Stdio: stdio})
	}
	return list
}

func (s *session) chooseModel(ctx context.Context, opened sdk.NewSessionResponse) error {
	if s.settings.Model == "" || s.preset.modelFlag {
		return nil
	}
	for _, option := range opened.ConfigOptions {
		if choice := option.Select; choice != nil &&
			(choice.Id == "model" || choice.Category != nil && *choice.Category == "model") {
			return s.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
				ValueId: &sdk.SetSessionConfigOptionValueId{
					SessionId: opened.SessionId, ConfigId: choice.Id, Value: sdk.SessionConfigValueId(s.settings.Model),
				},
			})
		}
	}
	return errNoModels
}

// chooseMode takes a read-only agent out of any mode in which it would write without asking.
func (s *session) chooseMode(ctx context.Context, opened sdk.NewSessionResponse) error {
	if !s.readOnly() || opened.Modes == nil {
		return nil
	}
	for _, id := range []sdk.SessionModeId{"read-only", "default"} {
		if id == opened.Modes.CurrentModeId {
			break
		}
		if slices.ContainsFunc(opened.Modes.AvailableModes, func(mode sdk.SessionMode) bool { return mode.Id == id }) {
			return s.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetMode,
				sdk.SetSessionModeRequest{SessionId: opened.SessionId, ModeId: id})
		}
	}
	return nil
}

// work opens a session and sends the brief as its one prompt.
func (s *session) work(ctx context.Context) (err error) {
	if err := s.open(ctx); err != nil {
		return err
	}
	s.prompted = true
	if s.api != nil {
		finish := s.meter.poll(ctx, s.api, string(*s.id.Load()))
		defer finish()
	}
	s.answer, err = sdk.SendRequest[sdk.PromptResponse](s.conn, ctx, sdk.AgentMethodSessionPrompt,
		sdk.PromptRequest{SessionId: *s.id.Load(), Prompt: []sdk.ContentBlock{sdk.TextBlock(agent.Preface + s.task.Brief)}})
	s.answeredFreely = !s.cancelled.Load()
	s.meter.readAnswer(s.answer.Usage)
	return err
}

// handle answers the agent's requests. Gatekeeper offers no files or terminals, so the agent uses its own.
func (s *session) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request struct {
		Options  []sdk.PermissionOption
		ToolCall toolCall
	}
	if !agent.DecodeEvent(params, &request) {
		return nil, sdk.NewInvalidParams(nil)
	}
	// A standing permission might be saved in the user's settings, so it is the second choice.
	wanted := []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	if call := s.noteCall(request.ToolCall); s.readOnly() && !call.harmless(s.servers) {
		wanted = []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
		s.noteRefusal(call)
	}
	for _, kind := range wanted {
		for _, option := range request.Options {
			if option.Kind == kind {
				return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
			}
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}
