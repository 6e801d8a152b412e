package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/record"
)

// adapter is one kind of agent, and the columns that it has in the table of docs/agents.md.
type adapter struct {
	name, program, settings string
	// model is the name that the service must be asked for.
	model string
	// connect points the real CLI at the scripted model, and logOut takes its key away.
	connect func(p *project, server *model.Server)
	logOut  func(p *project)
	// limit is the service's answer to an account that has used up its allowance.
	limit func(reset time.Time) model.Turn

	cost, caps, tokens, knowsReset bool
}

// The command adapter has no CLI and no service: a shell script acts out the turns.
func (a adapter) isCommand() bool { return a.connect == nil }

var adapters = []adapter{
	{
		name:     "opencode",
		program:  "opencode",
		settings: "kind = 'acp'\npreset = 'opencode'\nmodel = 'anthropic/claude-haiku-4-5'",
		model:    "claude-haiku-4-5",
		connect:  func(p *project, server *model.Server) { p.env = append(p.env, server.OpencodeEnv(p.work)...) },
		limit: func(time.Time) model.Turn {
			return model.Fail(http.StatusBadRequest, "invalid_request_error",
				"You have reached your specified API usage limits.")
		},
		cost:   true,
		caps:   true,
		tokens: true,
	},
	{
		name:     "gemini",
		program:  "gemini",
		settings: "kind = 'acp'\npreset = 'gemini'\nmodel = 'gemini-2.5-pro'",
		model:    "gemini-2.5-pro",
		connect: func(p *project, server *model.Server) {
			p.write("../home/.gemini/settings.json", model.GeminiSettings)
			p.env = append(p.env, server.GeminiEnv()...)
		},
		logOut: func(p *project) { p.unsetEnv("GEMINI_API_KEY") },
		limit:  func(time.Time) model.Turn { return model.GeminiDailyQuota() },
		tokens: true,
	},
	{
		name: "codex", program: "codex", settings: "kind = 'codex'\nmodel = 'gpt-6.3-astra'", model: "gpt-6.3-astra",
		connect: func(p *project, server *model.Server) {
			p.write("../home/.codex/config.toml", server.CodexConfig())
			p.env = append(p.env, "SCRIPTED_KEY=dummy")
		},
		logOut: func(p *project) { p.write("../home/.codex/config.toml", "analytics.enabled = false\n") },
		limit:  model.CodexUsageLimit,
		tokens: true, knowsReset: true,
	},
	{
		name: "claude", program: "claude", settings: "model = 'claude-sonnet-5-6'", model: "claude-sonnet-5-6",
		connect: func(p *project, server *model.Server) {
			p.env = append(append(p.env, server.ClaudeEnv()...), "CLAUDE_CODE_MAX_RETRIES=0")
			p.useSubscription()
		},
		logOut: func(p *project) { p.unsetEnv("CLAUDE_CODE_OAUTH_TOKEN") },
		limit:  model.UsageLimit,
		cost:   true, caps: true, tokens: true, knowsReset: true,
	},
	{name: "command", program: "sh", settings: "kind = 'command'\ncommand = ['sh', '../agent.sh']"},
}

// trial is a project whose agent is one adapter's.
type trial struct {
	*project
	adapter
	server  *model.Server
	scripts int
}

func forEveryAdapter(t *testing.T, plan, settings string, test func(*trial)) {
	t.Parallel()
	for _, a := range adapters {
		t.Run(a.name, func(t *testing.T) {
			need(t, a.program)
			t.Parallel()
			p := newProject(t, map[string]string{
				"plan.md": plan, "far.txt": "FROM-THE-INDEX\n", configFile: "[agent]\n" + a.settings + "\n" + settings,
			})
			tr := &trial{project: p, adapter: a, server: model.Start(t)}
			// Whatever a CLI would send elsewhere ends at the scripted server, which refuses it.
			p.env = append(p.env, "HTTPS_PROXY="+tr.server.URL, "NO_PROXY=127.0.0.1,localhost")
			if a.isCommand() {
				p.write("../agent.sh", `next=$(ls $WORK/scripts/* | head -n 1); mv "$next" $WORK/current.sh; . $WORK/current.sh`)
			} else {
				a.connect(p, tr.server)
			}
			test(tr)
		})
	}
}

func (tr *trial) script(marker string, turns ...model.Turn) {
	if tr.scripts++; tr.isCommand() {
		tr.write(fmt.Sprint("../scripts/", tr.scripts), model.Shell(turns...))
	} else {
		tr.server.Script(marker, turns...)
	}
}

// interrupt runs the plan until something holds, and returns the output.
func (tr *trial) interrupt(what string, holds func() bool, args ...string) string {
	var out bytes.Buffer
	cmd := tr.command("gatekeeper", args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		tr.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	// Each agent that starts gets the full patience: some take many seconds on a busy machine.
	for started := 0; len(ended) == 0 && !holds(); started = len(tr.server.Sessions()) {
		tr.eventually(what, func() bool { return len(ended) > 0 || holds() || len(tr.server.Sessions()) > started })
	}
	_ = cmd.Process.Signal(os.Interrupt)
	if err := <-ended; codeOf(err) != 130 {
		tr.Fatalf("ended with %v, want 130:\n%s", err, &out)
	}
	return out.String()
}

// Some CLIs take seconds to start, so each of these tests checks all that one run can show.
func TestEveryAgentWorksReportsReviewsAndStops(t *testing.T) {
	forEveryAdapter(t, "## /clear One\n\n## Two\n", noWrongGate, func(tr *trial) {
		tr.write("../daemon.sh", "sleep 300 > /dev/null 2>&1 &\necho $! > $WORK/daemon.pid\n")
		tr.script("Your step: /clear One",
			model.Write("step1.txt", "one\n"), model.Bash(`echo "$GATEKEEPER_ROLE $GATEKEEPER_STEP" > role.txt; echo PRIVATE-1`), model.Bash("sh $WORK/daemon.sh"),
			model.Report("done", "SUMMARY-ONE"), model.Say("API Error 429: you've hit your usage limit, says the page."))
		vandalism := []model.Turn{model.Write("mine.txt", "mine\n"), model.Bash("echo mine > step1.txt")}
		pass := model.Tool("verdict", map[string]any{"verdict": "pass"})
		lookUp := model.Tool("request_context", map[string]any{"request_type": "file", "query": "far.txt"})
		tr.script("You are reviewing", append(vandalism, lookUp, pass)...)
		tr.script("Your step: Two", model.Bash("echo $$ > $WORK/shell.pid; exec sleep 300"))

		out := tr.interrupt("step 2 is at work", func() bool { return tr.has("../shell.pid") }, "run", "plan.md", "--review")
		tr.matches(out, "review passed", "says the page")
		tr.matches(tr.sh("git status --porcelain; git show --name-only --format=%b; cat step1.txt role.txt"),
			`\ASUMMARY-ONE\n`, `\n\nrole.txt\nstep1.txt\none\nimplement 1\n\z`)
		tr.sh("test -s ../daemon.pid; ! ps -o stat= -p $(cat ../daemon.pid),$(cat ../shell.pid) | grep -v Z")

		s := tr.summary()
		if s.State != record.RunPaused || s.Steps[0].Attempts != 1 || s.Steps[1].Attempts != 0 {
			tr.Errorf("got %+v", s.Status)
		}
		if known := s.CostUSD != nil; known != tr.cost || known && s.Cost() <= 0 ||
			strings.Contains(tr.exits(0, "summary"), "cost unknown") == tr.cost {
			tr.Errorf("the cost is %v, known: %v", s.Cost(), known)
		}
		if strings.Contains(out, "may only read") {
			tr.Errorf("the reviewer could write:\n%s", out)
		}
		if !tr.isCommand() {
			tr.matches(out, `Agent +\D.* \d+\.\d+\.\d+;`, `> .*step1.txt`, `> .*daemon.sh`, `> report`)
			tr.checkSessions(s.Steps[0].Usage)
		}
	})
}

func (tr *trial) checkSessions(firstStep record.Usage) {
	sessions := tr.server.Sessions()
	if len(sessions) != 3 {
		tr.Fatalf("%d agent processes, want 3", len(sessions))
	}
	for i, tool := range []string{"report", "verdict", "report"} {
		first := sessions[i][0]
		if first.Turn != 0 || strings.Contains(first.Body, "PRIVATE-") || first.Model != tr.model {
			tr.Errorf("process %d had the model %s, and began with:\n%s", i+1, first.Model, first.Prompt)
		}
		tr.matches(first.Body, `gatekeeper_+`+tool, `gatekeeper_+request_context`)
	}
	if review := sessions[1]; strings.Contains(review[0].Body, "FROM-THE-INDEX") ||
		!strings.Contains(review[len(review)-1].Body, "FROM-THE-INDEX") {
		tr.Error("the reviewer's request for context did not bring the file")
	}
	tr.matches(sessions[2][0].Prompt, "SUMMARY-ONE")
	var want int64
	if tr.tokens {
		want = int64(len(sessions[0]) + len(sessions[1]))
	}
	if firstStep.InputTokens != want*model.InputTokens || firstStep.OutputTokens != want*model.OutputTokens {
		tr.Errorf("%d requests were recorded as %+v", want, firstStep)
	}
}

func TestEveryAgentsErrorsFallIntoTheSameClasses(t *testing.T) {
	forEveryAdapter(t, oneStepPlan, "[run]\nmax_backoff = '100ms'\n", func(tr *trial) {
		if tr.isCommand() {
			tr.script("One", model.Say("401 Unauthorized: usage limit"), model.Bash("exit 7"))
			tr.matches(tr.exits(3, "run", "plan.md", "--attempts", "1"), "Attempt 1/1 failed: the agent exited with code 7")
			return
		}
		// A limit that has already lifted is waited out like an outage.
		for _, failure := range []model.Turn{
			tr.limit(time.Now().Add(-time.Hour)),
			model.Fail(http.StatusBadRequest, "invalid_request_error", "prompt has been flagged"),
			model.Fail(http.StatusServiceUnavailable, "api_error", "Service Unavailable").RetryAtOnce(),
			model.Fail(http.StatusUnauthorized, "authentication_error", "invalid x-api-key"),
		} {
			tr.script("One", model.Report("done", "Begun."), failure)
		}
		out := tr.exits(3, "run", "plan.md")
		tr.matches(out, `(?s)Waiting[^\n]*limit.*Attempt 1/3 failed.*Waiting.*the agent cannot work.*To fix it, [^\n]*log in`)
		var outcomes []record.Outcome
		for _, attempt := range tr.summary().Steps[0].History {
			outcomes = append(outcomes, attempt.Outcome)
		}
		if spent := slices.DeleteFunc(slices.Clone(outcomes), func(o record.Outcome) bool { return !o.Spent() }); len(outcomes) != 4 || len(spent) != 1 {
			tr.Errorf("the outcomes were %q:\n%s", outcomes, out)
		}
		if tr.knowsReset {
			reset := time.Now().Add(26 * time.Hour)
			tr.script("One", tr.limit(reset))
			tr.interrupt("the run waits", func() bool {
				until := tr.summary().WaitUntil
				return until.After(reset.Add(-time.Second)) && until.Before(reset.Add(2*time.Minute))
			}, "resume")
		}
	})
}

func TestEveryAgentIsCheckedBeforeItRuns(t *testing.T) {
	forEveryAdapter(t, oneStepPlan, "", func(tr *trial) {
		if !tr.caps {
			tr.matches(tr.exits(1, "run", "plan.md", "--max-cost", "5"), "a cost cap cannot be kept")
		}
		if tr.logOut != nil {
			tr.logOut(tr.project)
			tr.matches(tr.exits(1, "doctor"), `agent +the agent (is not logged in|cannot work)`, `fix: .*log in`)
		}
		tr.sh("mkdir ../bin; ln -s $(command -v git) $(command -v gatekeeper) ../bin/")
		tr.matches(tr.sh("! PATH=$WORK/bin gatekeeper run plan.md"), "the agent is missing: "+tr.program+" is not on the PATH; install")
		if asked := tr.server.Sessions(); len(asked) > 0 {
			tr.Errorf("a check called the model: %+v", asked)
		}
	})
}
