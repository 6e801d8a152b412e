// Package claude drives Claude Code headlessly and reads its stream of events.
package claude

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// Agent is Claude Code, with the user's own settings, CLAUDE.md and login.
type Agent struct {
	Settings config.Agent
}

// Traits implements agent.Agent.
func (a Agent) Traits() agent.Traits {
	return agent.Traits{
		Name: agent.WithModel("Claude Code", a.Settings), Login: agent.LoginOf(a.Settings),
		ReportTool: true, ReportsCost: true, ReportsTokens: true,
	}
}

func (a Agent) program(args ...string) []string { return agent.Argv(a.Settings, "claude", args...) }

func (a Agent) argv(task agent.Task, hideKey bool) ([]string, error) {
	servers, err := task.Servers()
	if err != nil {
		return nil, err
	}
	entries, allowed := map[string]any{}, []string{}
	for _, server := range servers {
		// Without alwaysLoad, its tools are hidden behind a search.
		entries[server.Name] = map[string]any{"command": server.Command, "args": server.Args, "env": server.Env, "alwaysLoad": true}
		allowed = append(allowed, "mcp__"+server.Name)
	}
	mcpConfig, err := json.Marshal(map[string]any{"mcpServers": entries})
	if err != nil {
		return nil, err
	}
	// These rules match text and are no boundary: the loop checks the repository afterwards.
	denied := []string{"Bash(git commit *)"}
	if !a.Settings.AllowSharedChanges {
		denied = append(denied, "Bash(git push *)")
	}
	tools := "Read,Glob,Grep"
	if task.Role == agent.RoleImplement {
		tools, allowed = "Bash,Read,Edit,Write,Glob,Grep", append(allowed, "Bash")
	}
	// acceptEdits with Bash allowed works for root too; bypassPermissions does not.
	argv := a.program("-p", "--output-format", "stream-json", "--verbose",
		"--permission-mode", "acceptEdits", "--permission-prompts", "none",
		"--tools", tools, "--allowedTools", strings.Join(allowed, ","), "--disallowedTools", strings.Join(denied, ","),
		"--strict-mcp-config", "--mcp-config", string(mcpConfig), "--no-session-persistence")
	// Partial messages are a sign of life while the model writes, and count its tokens.
	argv = append(argv, "--input-format", "stream-json", "--include-partial-messages")
	if hideKey {
		argv = append(argv, noKeyArgs...)
	}
	if a.Settings.Model != "" {
		argv = append(argv, "--model", a.Settings.Model)
	}
	if task.Budget > 0 {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(task.Budget, 'f', -1, 64))
	}
	if a.Settings.Sandbox {
		argv = append(argv, "--settings", `{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false}}`)
	}
	return append(argv, a.Settings.Args...), nil
}

// Attempt implements agent.Agent.
func (a Agent) Attempt(ctx context.Context, task agent.Task) (agent.Result, error) {
	hideKey := a.hidesKey(ctx, task)
	argv, err := a.argv(task, hideKey)
	if err != nil {
		return agent.Result{}, err
	}
	task.Budget = 0 // The CLI keeps to it, and knows its cost more exactly.
	ctx, watch := agent.NewWatch(ctx, task)
	defer watch.Close()
	stdin := newInput(agent.Preface + task.Brief)
	defer stdin.close()
	events := &stream{emit: task.Emit, watch: watch, input: stdin, dir: task.Dir, needSandbox: a.Settings.Sandbox}
	events.allowOverage = a.Settings.Billing == config.BillingOverage
	lines, flush := agent.JSONLines(events.read)
	stderr := proc.NewExcerpt(4 << 10)

	spec := task.Spec(a.Settings, argv)
	// A background task keeps the CLI alive for ten minutes after its result, and its memory
	// would carry one attempt's conversation into the next.
	spec.Env = append(spec.Env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	if hideKey {
		spec.Env = append(spec.Env, noKeyEnv...)
	}
	log := &quietLog{out: task.Log}
	spec.Stdin = stdin
	spec.Stdout = io.MultiWriter(log, lines)
	spec.Stderr = io.MultiWriter(task.Log, stderr)
	end, err := task.Runner.Run(ctx, spec)
	if err != nil {
		return agent.NotStarted(err)
	}
	flush()
	end = watch.Ending(end)
	return watch.Conclude(events.conclude(agent.Ended(a.Settings, end), end, stderr.String())), log.flush()
}
