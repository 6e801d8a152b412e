// Package codex drives OpenAI's Codex CLI headlessly and reads its stream of events.
package codex

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// Agent is Codex, with the user's own config, AGENTS.md and login.
type Agent struct {
	Settings config.Agent
}

// Traits implements agent.Agent.
func (a Agent) Traits() agent.Traits {
	return agent.Traits{
		Name: agent.WithModel("Codex", a.Settings), Login: agent.LoginOf(a.Settings),
		ReportTool: true, ReportsTokens: true,
	}
}

func (a Agent) program(args ...string) []string { return agent.Argv(a.Settings, "codex", args...) }

// sandbox chooses Codex's own, which cannot start inside gatekeeper's.
func (a Agent) sandbox(role agent.Role) string {
	if role != agent.RoleImplement && !a.Settings.Sandbox {
		return "read-only"
	}
	return "danger-full-access"
}

func (a Agent) argv(ctx context.Context, task agent.Task) ([]string, error) {
	servers, err := task.Servers()
	if err != nil {
		return nil, err
	}
	// Its memories would carry one attempt's conversation into the next.
	argv := a.program("exec", "--json", "--ephemeral", "--sandbox", a.sandbox(task.Role),
		"-c", `approval_policy="never"`, "-c", "features.memories=false")
	argv = slices.Concat(argv, traceArgs(), serverArgs(servers, a.ownServers(ctx, task)))
	if a.Settings.Model != "" {
		argv = append(argv, "--model", a.Settings.Model)
	}
	return slices.Concat(argv, a.Settings.Args, []string{"-"}), nil
}

// serverTable writes a server's settings as an inline TOML table. Codex waits only for a server
// that is required, cancels every call of a tool that is not approved in advance, and hides a
// deferred tool behind a search.
func serverTable(server agent.Server) string {
	var args, env []string
	for _, arg := range server.Args {
		args = append(args, quote(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		env = append(env, quote(name)+"="+quote(server.Env[name]))
	}
	return "{command=" + quote(server.Command) + ",args=[" + strings.Join(args, ",") + "],env={" + strings.Join(env, ",") +
		`},enabled=true,required=true,startup_timeout_sec=60,default_tools_approval_mode="approve",omit_tools_from=["deferred"]}`
}

// quote writes a TOML string, whose escapes include all that Go's JSON uses.
func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// Attempt implements agent.Agent.
func (a Agent) Attempt(ctx context.Context, task agent.Task) (agent.Result, error) {
	task = task.Confined(a.Settings)
	onPlan := task.Prepaid || a.chooseLogin(ctx, task.Dir) == loginPlan
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, watch := agent.NewWatch(ctx, task)
	defer watch.Close()
	if onPlan && a.Settings.Billing != config.BillingOverage {
		if fault := a.askLimits(ctx, task).overage(); fault != nil {
			return agent.Result{Fault: fault}, nil
		}
		watching.Go(func() { a.watchOverage(ctx, task, watch) })
	}
	argv, err := a.argv(ctx, task)
	if err != nil {
		return agent.Result{}, err
	}
	spec := task.Spec(a.Settings, argv)
	spec.Env = append(spec.Env, traceEnv)
	if onPlan {
		spec.Env = append(spec.Env, noKeyEnv...)
	}

	used := &meter{watch: watch}
	events := &stream{emit: task.Emit, watch: watch, meter: used, dir: task.Dir}
	lines, flush := agent.JSONLines(events.read)
	stderr := proc.NewExcerpt(4 << 10)
	traced := &proc.Lines{Limit: 64 << 10, Emit: trace{used, watch, io.MultiWriter(stderr, task.Log)}.read}
	spec.Stdout, spec.Stderr = io.MultiWriter(task.Log, lines), traced
	end, err := task.Runner.Run(ctx, spec)
	if err != nil {
		return agent.NotStarted(err)
	}
	flush()
	traced.Flush()
	end = watch.Ending(end)
	return watch.Conclude(events.conclude(agent.Ended(a.Settings, end), end, stderr.String())), nil
}
