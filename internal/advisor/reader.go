package advisor

import (
	"cmp"
	"context"
	"errors"
	"os"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
)

// Reader is a read-only agent outside any run, with a private copy of the checkout to read.
type Reader struct {
	Agent     agent.Agent
	Workspace *workspace.Workspace
}

// OpenReader returns the checkout's agent, or the named one, with another model if one is given.
func OpenReader(ctx context.Context, home config.Home, checkout *git.Repo, name, model string) (*Reader, error) {
	settings, err := config.Load(home, checkout.Root)
	if err == nil && name != "" {
		settings.Agent, err = settings.AgentNamed(name)
	}
	if err != nil {
		return nil, err
	}
	settings.Agent.Model = cmp.Or(model, settings.Agent.Model)
	who := adapters.New(settings.Agent)
	if _, err := who.Check(ctx, checkout.Root); err != nil {
		return nil, err
	}
	ws, err := workspace.Borrow(ctx, home, settings, checkout)
	if err != nil {
		return nil, err
	}
	reader := &Reader{Agent: who, Workspace: ws}
	// The agent's own command may be among the ignored files.
	if _, err := ws.Furnish(ctx, settings); err != nil {
		reader.Close()
		return nil, err
	}
	return reader, nil
}

// Close gives the workspace back.
func (r *Reader) Close() { _ = r.Workspace.Close() }

// Call has the agent do one task. Its prompt, log and answer go to files with .md, .log and .json added.
func (r *Reader) Call(
	ctx context.Context, task agent.Task, files string, observe func(record.Event),
) (result agent.Result, answerFile string, err error) {
	log, err := proc.CreateLog(files + ".log")
	if err != nil {
		return result, "", err
	}
	task.Dir, task.Runner = r.Workspace.Root, r.Workspace
	task.ReportFile, task.Log = files+".json", log
	task.Emit = func(kind record.EventKind, message string) bool {
		if observe != nil {
			observe(record.Event{Kind: kind, Text: message})
		}
		return true
	}
	result, err = r.Agent.Attempt(ctx, task)
	// The log and the prompt are kept after a failure too, since they explain it.
	closeErr := log.Close()
	writeErr := os.WriteFile(files+".md", []byte(task.Brief), 0o600)
	return result, task.ReportFile, errors.Join(err, closeErr, writeErr)
}
