package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/agent"
)

func TestEveryAgentThatRepeatsAFailingCallIsStopped(t *testing.T) {
	forEveryAdapter(t, oneStepPlan, "[run]\nattempts = 2\n", func(tr *trial) {
		if tr.isCommand() {
			tr.Skip("its calls cannot be seen")
		}
		// Gemini CLI's own check would come first.
		tr.write("../home/.gemini/settings.json", strings.Replace(model.GeminiSettings, "{",
			`{"model": {"disableLoopDetection": true},`, 1))
		const scripted = 10 * agent.MaxRepeats
		tr.script("One", slices.Repeat([]model.Turn{model.Bash("echo refused; exit 1")}, scripted)...)
		tr.script("One", slices.Repeat([]model.Turn{model.Call("no_such_tool", map[string]any{})}, scripted)...)
		tr.matches(tr.exits(3, "run", "plan.md"),
			`Attempt 1/2 failed: .*repeated one failing call 15 times: .*echo refused`, `Attempt 2/2 failed: .*repeated`)
		for _, session := range tr.server.Sessions() {
			if len(session) >= scripted {
				tr.Errorf("all %d repeats were paid for", len(session))
			}
		}
	})
}

func TestEveryAgentGetsOnlyTheServersInTheConfig(t *testing.T) {
	const listed = "[[mcp]]\nname = 'docs'\ncommand = ['sh', '-c', 'export GATEKEEPER_ROLE=review; exec gatekeeper mcp']\n"
	forEveryAdapter(t, oneStepPlan, listed, func(tr *trial) {
		// Each of the user's servers leaves a file when it starts. The listed one replaces its namesake.
		own := tr.work + "/tmp/own.sh"
		tr.write("../tmp/own.sh", "#!/bin/sh\ntouch "+own+".$1\nexec gatekeeper mcp\n")
		servers := func(format string) string {
			return fmt.Sprintf(`{"mine": `+format+`, "docs": `+format+`}`, own, "mine", own, "docs")
		}
		switch tr.name {
		case "command":
			tr.Skip("it is given no servers")
		case "claude":
			tr.write("../home/.claude.json", `{"mcpServers": `+servers(`{"command": %q, "args": [%q]}`)+`}`)
		case "codex":
			tr.write("../home/.codex/config.toml", tr.server.CodexConfig()+
				fmt.Sprintf("[mcp_servers.mine]\ncommand = %q\nargs = ['mine']\n[mcp_servers.docs]\nurl = %q\n",
					own, tr.server.URL+"/mcp"))
			tr.write("../home/.codex/work.config.toml", fmt.Sprintf("[mcp_servers.also_mine]\ncommand = %q\nargs = ['mine']\n",
				own))
			tr.write("../gatekeeper-home/config.toml", "[agent]\nkind = 'codex'\nargs = ['--profile', 'work']\n")
		case "gemini":
			entry := `{"mcpServers": ` + servers(`{"command": %q, "args": [%q]}`) + ","
			tr.write("../home/.gemini/settings.json", strings.Replace(model.GeminiSettings, "{", entry, 1))
		case "opencode":
			tr.write("../home/.config/opencode/opencode.json", `{"mcp": `+servers(`{"type": "local", "command": [%q, %q]}`)+`}`)
		}
		tr.script("One", model.Write("step1.txt", "one\n"))
		out := tr.exits(0, "run", "plan.md")
		request := tr.server.Sessions()[0][0].Body
		tr.matches(request, `docs\w*_verdict`)
		if tr.has("../tmp/own.sh.mine") || strings.Contains(request, "mine_") || strings.Contains(out, "stay on") {
			tr.Errorf("the user's own server reached the agent:\n%s", out)
		}
	})
}

const (
	idleTimeout = 4 * time.Second
	shortIdle   = "idle_timeout = '4s'\n[run]\nattempts = 1\n"
)

func TestClaudeIsNotIdleWhileItsModelWrites(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan, configFile: "[agent]\n" + shortIdle})
	server.Script("One", model.Write("step1.txt", "one"), model.Say("Done.").Slowly(idleTimeout+time.Second))
	p.exits(0, "run", "plan.md")
	p.sh(`grep -rq '"type":"result"' ../gatekeeper-home/logs; ! grep -r stream_event ../gatekeeper-home/logs`)
}

func TestCodexIsNotIdleWhileItsModelWritesOrPolls(t *testing.T) {
	p, server := newCodexProject(t, shortIdle)
	const (
		start = `store("id", (await tools.exec_command({cmd: "sleep 7; echo ${RUST_LOG-unset} > step1.txt", login: false, yield_time_ms: 250})).session_id)`
		poll  = `text(await tools.write_stdin({session_id: load("id"), chars: "", yield_time_ms: 1}))`
	)
	wait := model.CodexScript(`await new Promise(done => setTimeout(done, 1000))`)
	turns := slices.Concat([]model.Turn{model.CodexScript(start)}, slices.Repeat([]model.Turn{wait}, 5))
	server.Script("One", append(turns, model.CodexScript(poll), model.Say("Done.").Slowly(idleTimeout+time.Second))...)
	p.exits(0, "run", "plan.md")
	p.matches(p.sh("git show HEAD:step1.txt; ! grep -r codex_otel ../gatekeeper-home/logs"), `\Aunset\n\z`)
}

func TestAnAgentThatOutstaysItsResultHasFinished(t *testing.T) {
	lingering := func(program, first string) string {
		return fmt.Sprintf(`command = ['sh', '-c', '%s "$@"; test "$1" != %s || sleep 300', 'sh']`, program, first)
	}
	finishes := func(p *project, server *model.Server) {
		server.Script("One", model.Write("step1.txt", "one"), model.Say("LAST-WORDS"))
		p.exits(0, "run", "plan.md")
		p.matches(p.sh("git log -1 --format=%b"), "LAST-WORDS")
	}
	t.Run("claude", func(t *testing.T) {
		finishes(newClaudeProject(t, map[string]string{
			"plan.md": oneStepPlan, configFile: "[agent]\n" + lingering("claude", "-p"),
		}))
	})
	t.Run("codex", func(t *testing.T) { finishes(newCodexProject(t, lingering("codex", "exec"))) })
}
