package e2e

import (
	"testing"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/sandbox"
)

// The other tests of every agent get the best backend, so this one takes Landlock where there is a choice.
func TestEveryAgentDraftsAssessesAndReplans(t *testing.T) {
	forEveryAdapter(t, oneStepPlan, "[assess]\nenabled = true\n[replan]\nenabled = true\n", func(tr *trial) {
		if tr.isCommand() {
			tr.Skip("the scripts cover its roles")
		}
		if _, err := sandbox.Choose("landlock"); err == nil {
			tr.env = append(tr.env, sandbox.BackendVariable+"=landlock")
		}
		tr.script("Greet people", model.Tool("draft", map[string]any{"plan": "# Greeting\n\n## Step 1: Greet\nFiles: a.c\nEstimate: 5 min\n- [ ] It greets\n"}))
		tr.exits(0, "plan", "draft", "--yes", "Greet people")
		tr.matches(tr.sh("cat .gatekeeper/plans/greeting.md"), "## Step 1: Greet")

		tr.script("Your step: One", model.Bash("echo one > step1.txt; touch $HOME/escaped"),
			model.Tool("request_replan", map[string]any{"reason": "Two jobs."}))
		tr.script("You are assessing", model.Tool("diagnosis", map[string]any{
			"cause": "THE-CAUSE", "recommendation": "split",
		}))
		tr.script("You are replanning", model.Tool("replan", map[string]any{"outcome": "split", "reason": "Two jobs.", "steps": []map[string]any{
			{"title": "Lay the ground", "body": "Write ground.txt."}, {"title": "Build on it", "body": "Write step1.txt."},
		}}))
		tr.script("Your step: Lay the ground", model.Report("done", "Laid."))
		tr.matches(tr.exits(0, "run", "plan.md", "--steps", "1"), "THE-CAUSE")
		tr.matches(tr.sh("test ! -e ~/escaped; git show --name-only --format=%s"), `\ALay the ground\n\nstep1.txt\n\z`)
	})
}
