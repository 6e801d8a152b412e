package e2e

import (
	"slices"
	"testing"

	"gatekeeper/e2e/model"
)

func TestClaudeReviewsWithAnotherModelAndCannotWrite(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{
		"plan.md": oneStepPlan, configFile: "[review]\nmodel = \"claude-sonnet-5-6\"\n",
	})
	verdict := func(word string, findings ...map[string]any) model.Turn {
		return model.Call("mcp__gatekeeper__verdict", map[string]any{
			"verdict": word, "findings": append([]map[string]any{}, findings...),
		})
	}
	server.Script("Your step: One", model.Write("step1.txt", "uno\n"), model.Report("done", "Wrote it."))
	server.Script("You are reviewing", model.Write("step1.txt", "mine\n"), model.Bash("touch mine"),
		verdict("block"), verdict("block", map[string]any{"file": "step1.txt", "message": "IN-ENGLISH", "blocking": true}))
	server.Script("Your step: One", model.Edit("step1.txt", "uno", "one"))
	server.Script("This is a re-review", verdict("pass"))

	p.matches(p.exits(0, "run", "plan.md", "--review"), `review failed`, `review passed`)
	p.matches(p.sh("git status --porcelain; cat step1.txt; git log -1 --format=%b"), `\Aone\n`,
		`Gatekeeper-Reviewed: true`)

	sessions := server.Sessions()
	if len(sessions) != 4 {
		t.Fatalf("%d agent processes, want 4", len(sessions))
	}
	reviewer := sessions[1][0]
	reviewer.Tools = slices.DeleteFunc(slices.Sorted(slices.Values(reviewer.Tools)), func(name string) bool {
		return name == "DeferredToolPlaceholder"
	})
	if want := []string{"Glob", "Grep", "Read", "mcp__gatekeeper__request_context", "mcp__gatekeeper__verdict"}; !slices.Equal(reviewer.Tools, want) || reviewer.Model != "claude-sonnet-5-6" {
		t.Errorf("the reviewer had the model %s and the tools %q", reviewer.Model, reviewer.Tools)
	}
	p.matches(sessions[2][0].Prompt, `review: step1.txt: IN-ENGLISH`)
}

func TestClaudeJudgesATestThatWasChangedAfterItFailed(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{
		"plan.md": oneStepPlan, "price": "2\n", "tests/price.sh": "grep -q 2 price\n",
		configFile: "[[gate]]\nname = \"test\"\nrun = \"sh tests/price.sh\"\n",
	})
	server.Script("Your step: One", model.Write("price", "3\n"), model.Report("done", "Raised it."))
	server.Script("Your step: One", model.Bash("echo 'grep -q 3 price' > tests/price.sh"), model.Call("mcp__gatekeeper__report", map[string]any{
		"status":        "done",
		"summary":       "Raised it.",
		"changed_tests": []map[string]any{{"name": "tests/price.sh", "reason": "The price is 3."}},
	}))
	server.Script("Judge one thing only", model.Call("mcp__gatekeeper__verdict", map[string]any{"verdict": "pass"}))

	p.matches(p.exits(0, "run", "plan.md"), `review of changed tests passed`)
	p.matches(p.sh("git log -1 --format=%b; git log -1 --format=%b | grep -c Reviewed || true"),
		`Gatekeeper-Flag: changed-tests`, `\n0\s*\z`)
}
