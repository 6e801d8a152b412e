// Package claude drives Claude Code headlessly and reads its stream of events.
package claude

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"strconv"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// Agent is Claude Code, with the user's own settings, CLAUDE.md and login.
type Agent struct {
	Settings config.Agent
}

// Traits implements agent.Agent.
func (a Agent) Traits() agent.Traits {
	return agent.Traits{
		Name: agent.WithModel("Claude Code", a.Settings), Login: agent.LoginOf(a.Settings),
		ReportTool: !hasManagedServers(), ReportsCost: true, ReportsTokens: true,
	}
}

func (a Agent) program(args ...string) []string { return agent.Argv(a.Settings, "claude", args...) }

func (a Agent) argv(task agent.Task, hideKey bool) ([]string, error) {
	servers, err := task.Servers()
	if err != nil {
		return nil, err
	}
	// Partial messages are a sign of life while the model writes, and count its tokens.
	argv := a.program("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--input-format", "stream-json", "--include-partial-messages")
	argv = append(argv, a.permissionArgs(task, servers)...)
	if !hasManagedServers() {
		argv = append(argv, "--strict-mcp-config", "--mcp-config", serverConfig(servers))
	} else if len(task.MoreServers) > 0 {
		task.Emit(record.EventWarning, "Claude Code has a managed MCP config, so the [[mcp]] servers are left out")
	}
	// Only the last --settings counts.
	settings := a.sandboxSettings(task)
	if hideKey {
		maps.Copy(settings, noKeySettings)
	}
	argv = append(argv, "--settings", encode(settings))
	if a.Settings.Model != "" {
		argv = append(argv, "--model", a.Settings.Model)
	}
	if task.Budget > 0 {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(task.Budget, 'f', -1, 64))
	}
	return append(argv, a.Settings.Args...), nil
}

func serverConfig(servers []agent.Server) string {
	entries := object{}
	for _, server := range servers {
		// Without alwaysLoad, its tools are hidden behind a search.
		entries[server.Name] = object{"command": server.Command, "args": server.Args, "env": server.Env, "alwaysLoad": true}
	}
	return encode(object{"mcpServers": entries})
}

func encode(value object) string {
	encoded, _ := json.Marshal(value) // It holds only text, switches, lists and maps.
	return string(encoded)
}

// Attempt implements agent.Agent.
func (a Agent) Attempt(ctx context.Context, task agent.Task) (agent.Result, error) {
	task = task.Confined(a.Settings)
	hideKey := a.hidesKey(ctx, task)
	argv, err := a.argv(task, hideKey)
	if err != nil {
		return agent.Result{}, err
	}
	task.Budget = 0 // The CLI keeps to it, and knows its cost more exactly.
	ctx, watch := agent.NewWatch(ctx, task)
	defer watch.Close()
	stdin := newInput(agent.Preface + task.Brief + reportHint(task))
	defer stdin.close()
	events := &stream{emit: task.Emit, watch: watch, input: stdin, dir: task.Dir}
	events.allowOverage = a.Settings.Billing == config.BillingOverage
	lines, flush := agent.JSONLines(events.read)
	stderr := proc.NewExcerpt(4 << 10)

	spec := task.Spec(a.Settings, argv)
	// A background task keeps the CLI alive for ten minutes after its result, and its memory
	// would carry one attempt's conversation into the next.
	spec.Env = append(spec.Env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	spec.Env = append(spec.Env, a.commandTimeouts()...)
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
