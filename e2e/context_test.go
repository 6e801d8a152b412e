package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatekeeper/e2e/model"
)

var shop = map[string]string{
	"go.mod":     "module shop\n",
	".gitignore": "private.go\n",
	"a/a.go":     "package a\n\nimport \"shop/b\"\n\n// Total adds up.\nfunc Total() int {\n\treturn b.Rate() // INSIDE-TOTAL\n}\n\nfunc Open() {}\n\nfunc Report() int { return Total() }\n",
	"b/b.go":     "package b\n\nfunc Rate() int { return 7 } // INSIDE-RATE\n\nfunc Open() {}\n",
}

func TestRequestContextAnswersAnyClient(t *testing.T) {
	t.Parallel()
	p := newProject(t, shop)
	p.write("private.go", "package private // IGNORED\n")
	p.write("../outside.txt", "OUTSIDE")
	p.write("long.txt", strings.Repeat("a line of many words\n", 5000))
	server := p.command("gatekeeper", "mcp")
	if err := os.Symlink("../outside.txt", filepath.Join(server.Dir, "link.txt")); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	for _, c := range []struct {
		kind, query string
		more        map[string]any
		want        string
	}{
		{"file", "a/a.go:7", map[string]any{"context_lines": 1}, "(?s)\\Aa/a.go:6-8\n```\nfunc Total.*}\n```\\z"},
		{"file", "a/a.go", map[string]any{"files": []string{"none.go", "b/b.go"}}, `(?s)INSIDE-TOTAL.*no indexed file none.go.*INSIDE-RATE`},
		{"file", "a/a.go", map[string]any{"depth": 2}, `b/b.go, which a/a.go depends on:\n3: func Rate`},
		{"file", "long.txt", map[string]any{"max_tokens": 100}, `(?s)\A.{200,500}Cut at the token limit`},
		{"file", "private.go", nil, `\Athere is no indexed file`},
		{"file", "../outside.txt", nil, `is outside the checkout`},
		{"file", filepath.Join(server.Dir, "..", "outside.txt"), nil, `is outside the checkout`},
		{"file", "link.txt", nil, `\A[^\n]*indexed[^\n]*\z`},
		{"symbol", "Total", nil, `(?s)at a/a.go:6-8, with 1 reference.*Total adds up`},
		{"symbol", "Open", nil, `(?s)2 declarations.*- \w/\w.go.*- \w/\w.go`},
		{"symbol", "Totl", nil, `did you mean Total`},
		{"definition", "Total", map[string]any{"depth": 2}, `(?s)INSIDE-TOTAL.*INSIDE-RATE`},
		{"usages", "Rate", map[string]any{"depth": 2}, `(?s)a/a.go:7: return b.Rate.*a/a.go:12: func Report`},
		{"search", "adds up", nil, `Score \S+ a/a.go:`},
	} {
		arguments := map[string]any{"request_type": c.kind, "query": c.query, "reason": "a test"}
		for name, value := range c.more {
			arguments[name] = value
		}
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "request_context", Arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		p.matches(result.Content[0].(*sdk.TextContent).Text, c.want)
	}
}

func TestClaudeAsksForContextWithinItsAllowance(t *testing.T) {
	// A second gatekeeper, with no allowance, stands for a server of the user's own.
	files := map[string]string{"plan.md": oneStepPlan, "long.txt": strings.Repeat("a line of many words\n",
		500), configFile: noWrongGate +
		"[context]\nrequest_tokens = 300\n[[mcp]]\nname = \"mine\"\ncommand = ['sh', '-c', 'GATEKEEPER_HOME=$TMPDIR/mine exec gatekeeper mcp']\nenv = [\"GATEKEEPER_DESK=\"]\n"}
	p, server := newClaudeProject(t, files)
	ask := func(server, kind, query string) model.Turn {
		return model.Call("mcp__"+server+"__request_context", map[string]any{
			"request_type": kind, "query": query, "reason": "to see",
		})
	}
	server.Script("Your step: One", model.Write("fresh.py", "def brand_new():\n    return 'JUST-WRITTEN'\n"),
		ask("gatekeeper", "definition", "brand_new"), ask("gatekeeper", "file", "long.txt"), ask("gatekeeper", "file",
			"long.txt"), ask("gatekeeper", "file", "long.txt"), ask("mine", "file", "long.txt:499"))

	p.matches(p.exits(0, "run", "plan.md"), `\? definition brand_new, for: to see \(\d+ tokens\)`,
		`\? file long.txt, for: to see \(this attempt's allowance`)
	session := server.Sessions()[0]
	if !slices.Contains(session[0].Tools, "mcp__gatekeeper__request_context") {
		t.Errorf("the tools were %q", session[0].Tools)
	}
	p.matches(session[len(session)-1].Body, `fresh.py:1-2.*JUST-WRITTEN.*2\d\d of this attempt's 300 tokens`,
		`Cut at the token limit`, `used up`, `long.txt:499-499`)
}
