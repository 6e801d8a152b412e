// Package reader calls a read-only agent in a checkout, outside any run, and notices if the checkout changes.
package reader

import (
	"cmp"
	"context"
	"errors"
	"os"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

// Settings returns the checkout's agent, or the named one, with another model if one is given.
func Settings(home config.Home, repo *git.Repo, name, model string) (config.Agent, error) {
	settings, err := config.Load(home, repo.Root)
	if err == nil && name != "" {
		settings.Agent, err = settings.AgentNamed(name)
	}
	settings.Agent.Model = cmp.Or(model, settings.Agent.Model)
	return settings.Agent, err
}

// New returns the agent that some settings describe, once it is known to be usable.
func New(ctx context.Context, repo *git.Repo, settings config.Agent) (agent.Agent, error) {
	who := run.NewAgent(settings)
	_, err := who.Check(ctx, repo.Root)
	return who, err
}

// CouldWrite reports whether nothing but its prompt keeps an agent from changing files.
func CouldWrite(settings config.Agent) bool {
	return settings.Kind == config.KindCommand || settings.Kind == config.KindACP && settings.Preset == ""
}

// Call has an agent do one task. Its prompt, log and answer go to files with .md, .log and .json added.
func Call(ctx context.Context, repo *git.Repo, who agent.Agent, task agent.Task, files string, observe func(record.Event)) (agent.Result, error) {
	log, err := proc.CreateLog(files + ".log")
	if err != nil {
		return agent.Result{}, err
	}
	task.Dir, task.Runner = repo.Root, repo.Scope
	task.ReportFile, task.Log = files+".json", log
	task.Emit = func(kind record.EventKind, message string) bool {
		if observe != nil {
			observe(record.Event{Kind: kind, Text: message})
		}
		return true
	}
	result, err := who.Attempt(ctx, task)
	// The log and the prompt are kept after a failure too, since they explain it.
	closeErr := log.Close()
	writeErr := os.WriteFile(files+".md", []byte(task.Brief), 0o600)
	return result, errors.Join(err, closeErr, writeErr)
}
