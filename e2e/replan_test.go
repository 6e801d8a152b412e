package e2e

import (
	"testing"

	"gatekeeper/e2e/model"
	"gatekeeper/internal/record"
)

func TestClaudeIsStuckAssessedSplitKilledAndResumed(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{
		"plan.md": oneStepPlan, configFile: "[replan]\nfailures = 2\n" + noWrongGate,
	})
	tool := func(name string, input map[string]any) model.Turn { return model.Call("mcp__gatekeeper__"+name, input) }
	server.Script("Your step: One", model.Write("step1.txt", "wrong\n"), model.Write("useful.txt", "kept\n"))
	server.Script("Your step: One", tool("request_replan", map[string]any{
		"reason": "TWO-JOBS", "suggestion": "HALVE-IT", "blockers": []string{"NO-SCHEMA"},
	}))
	server.Script("You are assessing", tool("diagnosis", map[string]any{"cause": "THE-CAUSE", "recommendation": "split"}))
	server.Script("You are replanning",
		tool("replan", map[string]any{"outcome": "split", "reason": "It has no steps."}),
		tool("replan", map[string]any{"outcome": "split", "reason": "Two jobs.", "discard": []string{"step1.txt"}, "steps": []map[string]any{
			{"title": "Lay the ground", "body": "Write ground.txt."}, {"title": "Build on it", "body": "Write step1.txt."},
		}}))
	server.Script("Your step: Lay the ground", model.Bash("touch $WORK/started; sleep 300"))
	server.Script("Your step: Lay the ground", model.Write("ground.txt", "ground\n"))
	server.Script("Your step: Build on it", model.Write("step1.txt", "one\n"))
	for range 2 {
		server.Script("You are reviewing", tool("verdict", map[string]any{"verdict": "pass"}))
	}

	cmd := p.command("gatekeeper", "run", "plan.md", "--auto")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.eventually("the first new step starts", func() bool { return p.has("../started") })
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	p.exits(0, "resume")

	p.matches(p.sh("git log --reverse --format=%s; cat useful.txt ground.txt step1.txt; git status --porcelain"),
		`\AStart\nLay the ground\nBuild on it\nkept\nground\none\n\z`)
	sessions := server.Sessions()
	p.matches(sessions[2][0].Prompt, "TWO-JOBS", "HALVE-IT", "NO-SCHEMA", "2 attempts in a row")
	p.matches(sessions[3][0].Prompt, "THE-CAUSE")
	if s := p.summary(); s.State != record.RunCompleted || len(s.Revisions) != 1 || len(sessions) != 9 {
		t.Errorf("after %d agent processes: %+v", len(sessions), s.Status)
	}
}
