package e2e

import (
	"fmt"
	"slices"
	"testing"

	"gatekeeper/e2e/model"
)

func TestClaudeDoesOrdinaryWorkUnhindered(t *testing.T) {
	const notebook = `{"cells": [{"id": "one", "cell_type": "code", "source": [], "metadata": {}, "outputs": []}], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}`
	p, server := newClaudeProject(t, map[string]string{
		"plan.md": oneStepPlan, "book.ipynb": notebook, configFile: "[agent]\ntimeout = '2h'\n",
		".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: SKILL-SUMMARY\n---\nSKILL-BODY\n",
	})
	// The user's own sandbox could not start inside gatekeeper's, and what they keep for a person stays refused.
	p.write("../home/.claude/settings.json",
		`{"sandbox": {"enabled": true, "failIfUnavailable": true}, "permissions": {"ask": ["Bash(touch asked*)"]}}`)
	server.Script("One",
		model.Write(".npmrc", "x=1\n"), model.Write(".vscode/settings.json",
			"{}\n"), model.Bash("sleep 0 & echo x > .yarnrc.yml"),
		model.Bash("touch asked.txt"), model.Call("Skill", map[string]any{"skill": "tidy"}),
		model.Call("Read", map[string]any{"file_path": "book.ipynb"}),
		model.Call("NotebookEdit", map[string]any{"notebook_path": "book.ipynb", "cell_id": "one", "new_source": "print(1)"}),
		model.Call("Agent", map[string]any{
			"description": "Help", "prompt": "FOR-THE-SUBAGENT", "subagent_type": "general-purpose",
		}))
	server.Script("FOR-THE-SUBAGENT", model.Write(".husky/pre-push", "true\n"))

	p.exits(0, "run", "plan.md")
	p.matches(p.sh("git show --name-only --format="), `\A.husky/pre-push\n.npmrc\n.vscode/settings.json\n.yarnrc.yml\nbook.ipynb\n\z`)
	session := server.Sessions()[0]
	p.matches(session[0].Body, "SKILL-SUMMARY", "7200000")
	p.matches(session[len(session)-1].Body, "SKILL-BODY")
	if tools := session[0].Tools; !slices.Contains(tools, "WebFetch") || !slices.Contains(tools, "WebSearch") {
		t.Errorf("the tools were %q", tools)
	}
}

func TestClaudeKeepsItsSubscriptionLoginFresh(t *testing.T) {
	forEachBackend(t, func(t *testing.T, backend string) {
		p, server := newClaudeProject(t, map[string]string{"plan.md": "## One\n\n## Two\n"})
		login := model.StartLogin(t)
		p.unsetEnv("ANTHROPIC_API_KEY")
		p.env = slices.Concat(p.env, login.Env, []string{backend})
		p.write("../home/.claude/.credentials.json", model.ExpiredLogin)
		const keep = "grep -o 'refresh-[0-9]*' ~/.claude/.credentials.json > "
		server.Script("Your step: One", model.Bash(keep+"one.txt"))
		server.Script("Your step: Two", model.Bash(keep+"two.txt"))

		p.exits(0, "run", "plan.md")
		p.sh("grep -v refresh-0 one.txt; ! cmp one.txt two.txt")
		p.matches(p.sh("cat ~/.claude/.credentials.json"), fmt.Sprintf(`"refresh-%d"`, login.Refreshes.Load()))
	})
}

func TestClaudeWorksUnderAManagedMCPConfig(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan})
	p.write("../etc/claude-code/managed-mcp.json", `{"mcpServers": {}}`)
	const managed = `unshare -rm sh -c 'mount -t overlay overlay -o lowerdir=$WORK/etc:/etc /etc && exec "$@"' sh `
	if p.command("sh", "-c", managed+"true").Run() != nil {
		unavailable(t, "this machine cannot lay a folder over /etc")
	}
	server.Script("Your step: One", model.Bash(`echo one > step1.txt; echo '{"summary": "FROM-A-FILE"}' > "$GATEKEEPER_REPORT"`))
	server.Script("You are reviewing", model.Write("mine.txt", "mine"),
		model.WriteNamed(`GATEKEEPER_REPORT is (.*)`, `{"verdict": "pass"}`))

	p.matches(p.sh(managed+"gatekeeper run plan.md --review"), "review passed", "refused: Write .*mine.txt")
	p.matches(p.sh("git show --name-only --format=%b"), "FROM-A-FILE", `\n\nstep1.txt\n\z`)
	p.matches(server.Sessions()[0][0].Prompt, "write JSON .* `GATEKEEPER_REPORT`")
}

func TestClaudeTooOldIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{configFile: "[agent]\ncommand = ['sh', '-c', 'echo 2.1.258']\n"})
	p.matches(p.exits(1, "doctor"), `Claude Code 2.1.258, and gatekeeper needs 2.1.259`, "fix: run `claude update`")
}
