package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/record"
)

func TestEveryBilledAgentIsPausedAtADefaultCap(t *testing.T) {
	forEveryAdapter(t, oneStepPlan, "", func(tr *trial) {
		if tr.isCommand() {
			tr.Skip("it reports no usage")
		}
		if tr.name == "claude" {
			tr.env = append(tr.env, "ANTHROPIC_API_KEY=dummy")
			tr.unsetEnv("CLAUDE_CODE_OAUTH_TOKEN")
		}
		flag, cause := "--max-step-tokens", record.CauseStepTokens
		if tr.cost {
			flag, cause = "--max-step-cost", record.CauseStepCost
		}
		// Its first response is over either default, and the attempt would not end by itself.
		tr.script("One", model.Bash("true").Writing(30_000_000), model.Say("Done.").Slowly(patience))
		out := tr.exits(3, "run", "plan.md")
		tr.matches(out, `Caps +(\$20.00|20M tokens) a step`, `step 1 has reached its \w+ cap`,
			`gatekeeper resume `+flag+` \d`)
		if s := tr.summary(); s.Cause != cause || s.Steps[0].Attempts != 0 || s.Tokens() < 30_000_000 {
			tr.Errorf("got %+v", s.Status)
		}
	})
}

func TestATokenCapStaysUntilItIsRaised(t *testing.T) {
	p, server := newCodexProject(t, "")
	server.Script("One", model.Bash("sleep 300").Using(5000))
	p.matches(p.exits(3, "run", "plan.md", "--max-step-tokens", "4k"), `5k used of 4k`, `resume --max-step-tokens 9k`)
	p.matches(p.exits(3, "resume"), `5k used of 4k`)
	p.matches(p.exits(2, "resume", "--max-step-tokens", "lots"), `such as 500k or 40M, or none`)

	dashboard, id := p.serve("serve"), p.summary().ID
	resume := func(status int, form string) {
		const encoding = "application/x-www-form-urlencoded"
		dashboard.expect(status, "POST /runs/"+id+"/resume", strings.NewReader(form), "Content-Type", encoding)
	}
	resume(http.StatusSeeOther, "")
	p.eventually("the run has paused a third time", func() bool {
		return strings.Count(p.exits(0, "log"), "reached its token cap") == 3 && dashboard.run(id).State == record.RunPaused
	})
	dashboard.says(http.StatusOK, "GET /runs/"+id, nil, `New cap \(tokens\) <input name="max_step_tokens"`)

	server.Script("One", model.Write("step1.txt", "one"))
	resume(http.StatusSeeOther, "max_step_tokens=9k")
	dashboard.await(id, record.RunCompleted)
}

func TestWhatAnAttemptUsedOutlivesACrash(t *testing.T) {
	forEveryAdapter(t, oneStepPlan, "", func(tr *trial) {
		if tr.isCommand() {
			tr.Skip("it reports no usage")
		}
		const responses = 2
		tr.script("One", model.Bash("echo one"), model.Bash("echo two"), model.Say("Done.").Slowly(patience))
		cmd := tr.command("gatekeeper", "run", "plan.md")
		if err := cmd.Start(); err != nil {
			tr.Fatal(err)
		}
		counted := func() bool {
			s := tr.summary()
			return s.Tokens() >= responses*(model.InputTokens+model.OutputTokens) && (s.Cost() > 0) == tr.cost
		}
		for requests := range responses + 1 {
			tr.eventually(fmt.Sprint("request ", requests+1), func() bool {
				sessions := tr.server.Sessions()
				return len(sessions) > 0 && len(sessions[0]) > requests
			})
		}
		tr.eventually("the usage is saved", counted)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()

		// Recovery starts no agent, since the step is skipped.
		tr.exits(0, "skip")
		if !counted() {
			tr.Errorf("after the crash: %+v", tr.summary().Usage)
		}
	})
}
