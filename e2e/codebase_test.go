package e2e

import (
	"slices"
	"testing"

	"gatekeeper/e2e/model"
)

func TestClaudeExplainsTheDocumentsAndCannotWrite(t *testing.T) {
	p, server := newClaudeProject(t, map[string]string{"a.py": "def f(): return 'IN-THE-CODE'\n"})
	explain := func(words string) model.Turn { return model.Tool("explanation", map[string]any{"explanation": words}) }
	server.Script("the ARCHITECTURE document", model.Write("a.py", "mine\n"), model.Bash("touch mine"),
		model.Call("Grep", map[string]any{"pattern": "return", "output_mode": "content"}), explain(" "), explain("ONE-FILE, `a.py:1`."))
	server.Script("the API_SURFACE document", explain("ONE-FUNCTION."))

	p.matches(p.exits(0, "docs", "--explain", "--model", "claude-sonnet-5-6"), `ARCHITECTURE.md +explained`,
		`API_SURFACE.md +explained`, `Cost: \$0\.0`)
	p.matches(p.sh("git status --porcelain; cat .gatekeeper/codebase/AR*.md .gatekeeper/codebase/API*.md"),
		`(?s)\A\?\? \.gatekeeper/\n<!--.*ONE-FILE.*ONE-FUNCTION`)

	sessions := server.Sessions()
	if len(sessions) != 2 {
		t.Fatalf("%d agent processes, want 2", len(sessions))
	}
	longest := slices.MaxFunc(sessions, func(a, b []model.Request) int { return len(a) - len(b) })
	last := longest[len(longest)-1]
	p.matches(last.Body, "IN-THE-CODE", "its explanation is empty")
	if last.Model != "claude-sonnet-5-6" || slices.ContainsFunc(last.Tools, func(tool string) bool { return tool == "Write" || tool == "Edit" || tool == "Bash" }) {
		t.Errorf("the explainer had the model %s and the tools %q", last.Model, last.Tools)
	}
}
