package e2e

import (
	"net/http"
	"testing"
	"time"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/record"
)

// newCodexProject is a project whose agent is the real Codex, with more settings under [agent].
func newCodexProject(t *testing.T, settings string) (*project, *model.Server) {
	need(t, "codex")
	t.Parallel()
	p := newProject(t, map[string]string{"plan.md": oneStepPlan, configFile: "[agent]\nkind = 'codex'\n" + settings})
	server := model.Start(t)
	p.write("../home/.codex/config.toml", server.CodexConfig())
	p.env = append(p.env, "SCRIPTED_KEY=dummy", "HTTPS_PROXY="+server.URL, "NO_PROXY=127.0.0.1,localhost")
	return p, server
}

func (p *project) useChatGPTPlan(server *model.Server) {
	config, auth := server.ChatGPTLogin()
	p.write("../home/.codex/config.toml", config)
	p.write("../home/.codex/auth.json", auth)
}

func (p *project) paidWith(server *model.Server, want string) {
	p.Helper()
	for _, session := range server.Sessions() {
		for _, request := range session {
			if request.Credential != want {
				p.Errorf("a request was paid with %q, want %q", request.Credential, want)
			}
		}
	}
}

// waitsUntil starts a run, sees it wait for a reset with no attempt spent, and pauses it.
func (p *project) waitsUntil(reset time.Time) {
	p.Helper()
	cmd := p.command("gatekeeper", "run", "plan.md")
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	p.eventually("the run waits", func() bool {
		_, err := p.command("gatekeeper", "summary").Output()
		return err == nil && p.summary().State == record.RunWaiting
	})
	s := p.summary()
	if s.WaitUntil.Before(reset) || s.WaitUntil.After(reset.Add(time.Minute)) || s.Steps[0].Attempts != 0 {
		p.Errorf("waiting until %s for a reset at %s, with %d attempts spent", s.WaitUntil, reset, s.Steps[0].Attempts)
	}
	p.matches(s.Steps[0].History[0].Reason, `more would be billed`)
	p.exits(0, "pause")
	_ = cmd.Wait()
}

func TestClaudeUsesItsSubscriptionUnlessTheConfigChoosesTheKey(t *testing.T) {
	for name, c := range map[string]struct{ config, settings, credential, header string }{
		"a key in the environment": {"", `{}`, "dummy-plan", "subscription .*not the API key"},
		"a key in its settings":    {"", `{"env": {"ANTHROPIC_API_KEY": "dummy"}}`, "dummy-plan", "subscription"},
		"a helper for a key":       {"", `{"apiKeyHelper": "echo dummy"}`, "dummy-plan", "subscription"},
		"a key in agent.args":      {`args = ['--settings', '{"apiKeyHelper": "echo dummy"}']`, `{}`, "dummy", "the API key"},
		"the key is chosen":        {"billing = 'key'", `{}`, "dummy", "the API key"},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan, configFile: "[agent]\n" + c.config})
			p.env = append(p.env, "CLAUDE_CODE_OAUTH_TOKEN=dummy-plan")
			p.write("../home/.claude/settings.json", c.settings)
			server.Script("One", model.Write("step1.txt", "one"))
			p.matches(p.exits(0, "run", "plan.md"), "Paid by .*"+c.header)
			p.paidWith(server, c.credential)
		})
	}
}

func TestCodexUsesItsPlanUnlessTheConfigChoosesTheKey(t *testing.T) {
	for settings, credential := range map[string]string{
		"args = ['-c', 'model_reasoning_effort=high']": model.PlanToken,
		"billing = 'key'": "dummy-key",
	} {
		t.Run(credential, func(t *testing.T) {
			p, server := newCodexProject(t, settings)
			p.useChatGPTPlan(server)
			p.env = append(p.env, "CODEX_API_KEY=dummy-key")
			server.Script("One", model.Write("step1.txt", "one"))
			p.exits(0, "run", "plan.md")
			p.paidWith(server, credential)
		})
	}
}

func TestClaudeWaitsRatherThanPayForOverage(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan})
	p.useSubscription()
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	server.Script("One", model.Bash("sleep 300").OnOverage(reset))
	p.waitsUntil(reset)

	p.write("../gatekeeper-home/config.toml", "[agent]\nbilling = 'overage'\n")
	server.Script("One", model.Write("step1.txt", "one").OnOverage(reset))
	p.matches(p.exits(0, "resume"), "Paid by .*paid usage beyond its limits")
}

func TestCodexWaitsRatherThanSpendCredits(t *testing.T) {
	p, server := newCodexProject(t, "")
	p.useChatGPTPlan(server)
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	server.UsePlanUp(reset)
	p.waitsUntil(reset)

	p.write("../gatekeeper-home/config.toml", "[agent]\nbilling = 'overage'\n")
	server.Script("One", model.Write("step1.txt", "one"))
	p.exits(0, "resume")
}

func TestCodexAccountErrorsSpendNoAttempt(t *testing.T) {
	const limit = "usage_limit_reached"
	for name, c := range map[string]struct {
		answer model.Turn
		remedy string
	}{
		"an owner's cap":     {model.CodexRefusal(limit, "workspace_owner_usage_limit_reached"), "raise the spend cap"},
		"a member's cap":     {model.CodexRefusal(limit, "workspace_member_usage_limit_reached"), "raise the spend cap"},
		"an owner's credits": {model.CodexRefusal(limit, "workspace_owner_credits_depleted"), "add credits"},
		"a member's credits": {model.CodexRefusal(limit, "workspace_member_credits_depleted"), "add credits"},
		"a plan without it":  {model.CodexRefusal("usage_not_included", ""), "upgrade the ChatGPT plan"},
		"no quota":           {model.CodexRefusal("insufficient_quota", ""), "add credit"},
		"a key's hard limit": {model.Fail(http.StatusBadRequest, "billing_hard_limit_reached", "Stopped."), "add credit"},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := newCodexProject(t, "")
			server.Script("One", c.answer)
			p.matches(p.exits(3, "run", "plan.md"), "To fix it, "+c.remedy)
			if spent := p.summary().Steps[0].Attempts; spent != 0 {
				t.Errorf("%d attempts were spent", spent)
			}
		})
	}
}
