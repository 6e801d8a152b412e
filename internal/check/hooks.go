package check

import (
	"context"
	"os"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// HasHook reports whether the repository has a hook for an event.
func (e *Env) HasHook(event string) bool { return e.Workspace.Git.Hook(event) != nil }

// RunHook runs the repository's hooks for an event, as git would.
func (e *Env) RunHook(ctx context.Context, log Log, event string, args ...string) (record.GateResult, error) {
	g := record.Gate{Name: event + " hook", Run: shellquote.Join(e.Workspace.Git.Hook(event, args...)...)}
	// Unlike a gate, a hook does not get CI=true: many take that as a reason to do nothing.
	return e.RunCommand(ctx, g, []string{"GIT_EDITOR=:"}, proc.Needs{}, log)
}

// preCommit returns the hook's result, if there is one. What it rewrites or stages joins the change.
func (e *Env) preCommit(ctx context.Context, c *Change) ([]record.GateResult, error) {
	if !e.HasHook("pre-commit") {
		return nil, nil
	}
	if err := e.Workspace.Git.Stage(); err != nil {
		return nil, err
	}
	result, err := e.RunHook(ctx, c.Log, "pre-commit")
	if err != nil {
		return nil, err
	}
	staged, err := e.Workspace.Git.Repo.Staged(ctx, c.Tree)
	if err != nil {
		return nil, err
	}
	_, err = e.absorb(ctx, c, git.Paths(staged))
	return []record.GateResult{result}, err
}

// HasMessageHooks reports whether any hook may edit or reject a commit's message.
func (e *Env) HasMessageHooks() bool {
	return e.HasHook("prepare-commit-msg") || e.HasHook("commit-msg")
}

// Message passes a commit's message through those hooks. It returns what they made of it, or else
// the result of the one that rejected it.
func (e *Env) Message(
	ctx context.Context, log Log, message string,
) (edited string, rejection *record.GateResult, err error) {
	file := e.Workspace.Git.MessageFile()
	if err := os.WriteFile(file, []byte(message), 0o600); err != nil {
		return "", nil, err
	}
	if err := e.Workspace.Git.Stage(); err != nil {
		return "", nil, err
	}
	for _, hook := range [][]string{{"prepare-commit-msg", file, "message"}, {"commit-msg", file}} {
		if !e.HasHook(hook[0]) {
			continue
		}
		result, err := e.RunHook(ctx, log, hook[0], hook[1:]...)
		if err != nil {
			return "", nil, err
		}
		if result.Status.Red() {
			return "", &result, nil
		}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", nil, err
	}
	// What a hook writes once the gates have run cannot be committed.
	_, err = e.Tidy(ctx, log)
	return text.Decode(data), nil, err
}
