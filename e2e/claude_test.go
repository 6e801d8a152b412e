package e2e

import (
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/record"
)

const (
	configFile  = ".gatekeeper/config.toml"
	oneStepPlan = "# Small\n\n## One\nWrite step1.txt.\n"
	noWrongGate = "[[gate]]\nname = \"unit\"\nrun = \"! grep -sH wrong step*.txt\"\n"
)

// newClaudeProject is a project whose agent is the real Claude Code, talking to a scripted model.
func newClaudeProject(t *testing.T, files map[string]string) (*project, *model.Server) {
	need(t, "claude")
	t.Parallel()
	p, server := newProject(t, files), model.Start(t)
	p.env = append(p.env, server.ClaudeEnv()...)
	return p, server
}

func (p *project) unsetEnv(name string) {
	p.env = slices.DeleteFunc(p.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func (p *project) useSubscription() {
	p.unsetEnv("ANTHROPIC_API_KEY")
	p.env = append(p.env, "CLAUDE_CODE_OAUTH_TOKEN=dummy")
}

func TestClaudeRunsAPlanWithAFreshContextForEachAttempt(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{
		"CLAUDE.md": "PROJECT-RULES",
		"big.txt":   "needle\n" + strings.Repeat("a line that makes the edit's event enormous\n", 70_000),
		configFile:  "[agent]\nmodel = \"claude-sonnet-5-6\"\nargs = [\"--append-system-prompt\", \"EXTRA-ARGUMENT\"]\n" + noWrongGate,
	})
	p.write("../home/.claude/CLAUDE.md", "USER-RULES")
	p.write("../home/.claude/settings.json", `{"env": {"FROM_SETTINGS": "user-setting"}}`)
	server.Script("Your step: One",
		model.Write("step1.txt", "one\n"), model.Bash("echo PRIVATE-1"), model.Bash("git commit --allow-empty -m mine"),
		model.Report("done", "SUMMARY-ONE"))
	server.Script("Your step: Two",
		model.Write("step2.txt", "wrong\n"), model.Bash("echo PRIVATE-2"), model.Say("Every test passes. PRIVATE-3"))
	server.Script("Your step: Two",
		model.Edit("step2.txt", "wrong", "two"), model.Report("done", "SUMMARY-TWO"))
	server.Script("Your step: Three",
		model.Edit("big.txt", "needle", "thread"), model.Bash(`echo "$FROM_SETTINGS $GATEKEEPER_STEP" > step3.txt`),
		model.Say("You've hit your usage limit, says the page I wrote. API Error: 429."))

	p.matches(p.exits(0, "run", "plan.md"),
		`Agent +Claude Code \(claude-sonnet-5-6\) \d+\.\d+\.\d+; its shell is sandboxed`,
		`Paid by +the API key from ANTHROPIC_API_KEY`,
		`> Write step1.txt`, `refused: Bash git commit`, `Plan complete: 3/3 .* cost \$0\.0`)
	p.matches(p.sh("git log --reverse --format=%s%n%b; cat step*.txt; head -n 1 big.txt; git status --porcelain"),
		`(?s)\AStart\s+One\nSUMMARY-ONE.*Two\nSUMMARY-TWO.*Three\nYou've hit.*\none\ntwo\nuser-setting 3\nthread\n\z`)

	sessions := server.Sessions()
	if len(sessions) != 4 {
		t.Fatalf("%d agent processes, want 4", len(sessions))
	}
	requests := 0
	for i, session := range sessions {
		first := session[0]
		if requests += len(session); first.Turn != 0 || strings.Contains(first.Body, "PRIVATE-") {
			t.Errorf("process %d began with an earlier conversation:\n%s", i+1, first.Body)
		}
		if !slices.Contains(first.Tools, "mcp__gatekeeper__report") || first.Model != "claude-sonnet-5-6" {
			t.Errorf("process %d had the model %s and the tools %q", i+1, first.Model, first.Tools)
		}
		p.matches(first.Body, "PROJECT-RULES", "USER-RULES", "EXTRA-ARGUMENT")
	}
	p.matches(sessions[0][len(sessions[0])-1].Body, "PRIVATE-1", "Report saved")
	p.matches(sessions[2][0].Prompt, `step2.txt:wrong`, `^\+wrong$`, "SUMMARY-ONE")

	s := p.summary()
	if s.InputTokens != int64(100*requests) || s.OutputTokens != int64(20*requests) || s.Cost() <= 0 {
		t.Errorf("%d requests were recorded as %+v", requests, s.Usage)
	}
	if got := s.Steps[0].History[0].Refused; !slices.Equal(got, []string{"Bash git commit --allow-empty -m mine"}) {
		t.Errorf("refused tools: %q", got)
	}
}

func TestClaudeAsksItsQuestionThroughTheReportTool(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"plan.md": "## /clear the cache\n"})
	server.Script("/clear the cache",
		model.Report("finished", "Not a status."),
		model.Call("mcp__gatekeeper__report", map[string]any{
			"status": "blocked", "summary": "Unsure.", "question": "Which cache?",
		}))
	p.matches(p.exits(3, "run", "plan.md"), `is blocked: Which cache\?`)
}

func TestClaudeLeavesNothingRunning(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan})
	p.write("../daemon.sh", "sleep 300 > /dev/null 2>&1 &\necho $! > $WORK/daemon.pid\n")
	server.Script("One",
		model.Call("Bash", map[string]any{"command": "sleep 300", "run_in_background": true}),
		model.Bash("sh $WORK/daemon.sh"), model.Write("step1.txt", "one"))
	p.exits(0, "run", "plan.md")
	p.sh("test -s ../daemon.pid; ! ps -o stat= -p $(cat ../daemon.pid) | grep -v Z")
}

func TestClaudeInterruptedKeepsItsCostAndItsAttempt(t *testing.T) {
	p, server := newClaudeProject(t, nil)
	server.Script("One", model.Bash("touch $WORK/started; sleep 300"))
	cmd := p.command("gatekeeper", "run", "plan.md")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.eventually("the agent's command starts", func() bool { return p.has("../started") })
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); codeOf(err) != 130 {
		t.Fatalf("ended with %v, want 130", err)
	}
	if s := p.summary(); s.State != record.RunPaused || s.Steps[0].Attempts != 0 || s.Cost() <= 0 {
		t.Errorf("got %+v", s.Status)
	}
}

func TestClaudeLoggedOutIsRefusedBeforeItRuns(t *testing.T) {
	p, _ := newClaudeProject(t, nil)
	p.matches(p.exits(0, "doctor"), `! account +runs are paid by the API key from ANTHROPIC_API_KEY`,
		`fix: .*claude auth login`)
	p.unsetEnv("ANTHROPIC_API_KEY")
	p.matches(p.exits(1, "run", "plan.md"), `\Agatekeeper: the agent is not logged in.*claude auth login.*\n\z`)
	p.matches(p.exits(1, "demo", "--agent", "claude"), `not logged in`)
}

func TestClaudeStopsAtOnceWhenAPersonMustAct(t *testing.T) {
	for name, c := range map[string]struct {
		answer model.Turn
		remedy string
	}{
		"login":   {model.Fail(http.StatusUnauthorized, "authentication_error", "invalid x-api-key"), "claude auth login"},
		"billing": {model.Fail(http.StatusBadRequest, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."), "add credit"},
		"model":   {model.Fail(http.StatusNotFound, "not_found_error", "model: nope"), "--model"},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := newClaudeProject(t, nil)
			server.Script("One", c.answer)
			p.matches(p.exits(3, "run", "plan.md", "--model", "nope"), "the agent cannot work", "To fix it, .*"+c.remedy)
			if requests, spent := len(server.Sessions()[0]), p.summary().Steps[0].Attempts; requests > 4 || spent != 0 {
				t.Errorf("%d requests were made and %d attempts spent", requests, spent)
			}
		})
	}
}

func TestClaudeWithABadArgumentStopsAtOnce(t *testing.T) {
	p, _ := newClaudeProject(t, map[string]string{configFile: "[agent]\nargs = [\"--no-such-flag\"]\n"})
	p.matches(p.exits(3, "run", "plan.md"), "refused to start: .*--no-such-flag", "check agent.args")
}

func TestClaudeWaitsOutAUsageLimit(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan})
	p.useSubscription()
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	server.Script("One", model.Write("half.txt", "half"), model.Bash("touch $WORK/half"), model.UsageLimit(reset))
	cmd := p.command("gatekeeper", "run", "plan.md")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.eventually("the run waits", func() bool { return p.has("../half") && p.summary().State == record.RunWaiting })
	if until := p.summary().WaitUntil; until.Before(reset) || until.After(reset.Add(time.Minute)) {
		t.Errorf("waiting until %s for a reset at %s", until, reset)
	}
	p.matches(p.exits(0, "status"), `Waiting (59m|1h).* more, until .*usage limit`)
	p.exits(0, "pause")
	if err := cmd.Wait(); codeOf(err) != 3 {
		t.Fatalf("ended with %v, want 3", err)
	}

	server.Script("One", model.UsageLimit(reset))
	p.matches(p.exits(3, "resume", "--until", "30m"), "which is after --until")

	server.Script("One", model.UsageLimit(time.Now().Add(3*time.Second)))
	server.Script("+half", model.Write("step1.txt", "one"))
	p.matches(p.exits(0, "resume"), "Waiting .*usage limit")
	if spent := p.summary().Steps[0].Attempts; spent != 1 {
		t.Errorf("%d attempts were spent, want 1", spent)
	}
}

func TestClaudeBacksOffFromAnOverloadedService(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{
		"plan.md": oneStepPlan, configFile: "[run]\nmax_backoff = \"2500ms\"\n",
	})
	p.env = append(p.env, "CLAUDE_CODE_MAX_RETRIES=0")
	for range 4 {
		server.Script("One", model.Fail(529, "overloaded_error", "Overloaded"))
	}
	server.Script("One", model.Write("step1.txt", "one"))
	p.matches(p.exits(3, "run", "plan.md"), `(?s)Waiting.*Waiting.*the agent cannot work: .*529`)
	p.exits(0, "resume")
	if spent := p.summary().Steps[0].Attempts; spent != 1 {
		t.Errorf("%d attempts were spent, want 1", spent)
	}
}

func TestClaudeKeepsToItsCostCaps(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{configFile: "[agent]\nmodel = \"claude-sonnet-5-6\"\n"})
	const twentyCents = 100_000
	server.Script("Your step: One", model.Write("step1.txt", "one").Using(twentyCents))
	server.Script("Your step: Two", model.Write("step2.txt", "two").Using(twentyCents))
	p.matches(p.exits(3, "run", "plan.md", "--max-cost", "0.30"),
		`the run has reached its cost cap: \$0.40 spent of \$0.30`, `resume --max-cost 1`)

	// The total survives the restart, so the same cap lets no agent start.
	p.exits(3, "run", "plan.md", "--max-cost", "0.30")
	p.matches(p.exits(3, "resume", "--max-cost", "5", "--max-step-cost", "0.10"), `step 2 has reached its cost cap`)

	server.Script("Your step: Two", model.Write("step2.txt", "two"))
	server.Script("Your step: Three", model.Write("step3.txt", "three"))
	p.matches(p.exits(3, "resume"), `Caps +\$5.00 in all, \$0.10 a step$`, `step 2 has reached its cost cap`)
	p.matches(p.exits(0, "resume", "--max-step-cost", "none"), `Caps +\$5.00 in all$`)
	if s := p.summary(); math.Abs(s.Cost()-0.40) > 0.01 || s.Steps[1].Attempts != 1 {
		t.Errorf("cost $%f, with %d attempts at step 2", s.Cost(), s.Steps[1].Attempts)
	}
}
