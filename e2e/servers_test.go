package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gatekeeper/e2e/model"
)

// installedServer returns the path of one that .ci/tools keeps off the PATH.
func installedServer(t *testing.T, name string) string {
	path, _ := filepath.Abs("../.tools/servers/bin/" + name)
	need(t, path)
	return path
}

func TestAnAgentIsAnsweredByGoplsInsideItsSandbox(t *testing.T) {
	gopls := installedServer(t, "gopls")
	p, server := newClaudeProject(t, map[string]string{
		"plan.md": oneStepPlan, configFile: "[context]\nserver_wait = '10m'\n" + noWrongGate,
		"go.mod": "module shop\n\ngo 1.22\n", "a.go": "package shop\n\nfunc Rate() int { return 7 }\n",
	})
	// The wrapper notes its process, and whether it can read the user's checkout.
	p.write("../bin/gopls", fmt.Sprintf("#!/bin/sh\necho $$ $(cat %s/a.go 2>/dev/null) >>%s/tmp/started\nexec %s\n",
		p.dir, p.work, gopls))
	p.env = append(p.env, "PATH="+p.work+"/bin:"+os.Getenv("PATH"))
	p.exits(0, "memory", "add", "The rate is set by LAW")
	ask := func(kind, query string) model.Turn {
		return model.Tool("request_context", map[string]any{"request_type": kind, "query": query})
	}
	server.Script("Your step: One", ask("symbol", "Rate"), model.Write("b.go",
		"package shop\n\nvar doubled = 2 * Rate()\n"),
		ask("usages", "Rate"), ask("library", "strings.Cut"), ask("search", "rate"))

	p.exits(0, "run", "plan.md")
	session := server.Sessions()[0]
	p.matches(session[len(session)-1].Body, `with 0 references. From gopls`,
		`has 1 usage. From gopls.\\nb.go:3: var doubled`,
		`strings go1\..*func Cut\(s, sep string\)`, `From earlier work \(note\): The rate is set by LAW`)
	started := p.sh("cat ../tmp/started")
	p.matches(started, `\A\d+\s*\z`)
	p.agentIsGone(strings.TrimSpace(started))
}

func TestContext7WorksWithTheDocumentedConfig(t *testing.T) {
	program := installedServer(t, "context7-mcp")
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case r.Header.Get("Authorization") != "Bearer ctx7sk-dummy":
			http.Error(w, `{"message": "no key"}`, http.StatusUnauthorized)
		case r.URL.Path == "/v2/libs/search":
			_, _ = fmt.Fprintf(w, `{"results": [{"id": "/stand-in/%s", "title": "Found", "description": "A library"}]}`,
				query.Get("libraryName"))
		case r.URL.Path == "/v2/context":
			_, _ = fmt.Fprintf(w, "DOCS of %s on %s", query.Get("libraryId"), query.Get("query"))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(standIn.Close)
	manual, err := os.ReadFile("../docs/context.md")
	if err != nil {
		t.Fatal(err)
	}
	// The block is the manual's, with the installed server in place of a download, and the stand-in's address.
	block := strings.NewReplacer(
		`"npx", "-y", "@upstash/context7-mcp"`, fmt.Sprintf("%q", program),
		`env = [`, `env = ["CONTEXT7_API_URL=`+standIn.URL+`", `,
	).Replace(regexp.MustCompile("\\[\\[mcp]][^`]+").FindString(string(manual)))
	if !strings.Contains(block, program) || !strings.Contains(block, standIn.URL) {
		t.Fatalf("the manual's block has changed:\n%s", block)
	}
	p, server := newClaudeProject(t, map[string]string{"plan.md": oneStepPlan, configFile: noWrongGate + block})
	p.env = append(p.env, "CONTEXT7_API_KEY=ctx7sk-dummy", "MCP_TIMEOUT=600000")
	server.Script("Your step: One",
		model.Call("mcp__context7__resolve-library-id", map[string]any{"libraryName": "widgets", "query": "routing"}),
		model.Call("mcp__context7__query-docs", map[string]any{"libraryId": "/stand-in/widgets", "query": "routing"}),
		model.Write("step1.txt", "one\n"))

	p.exits(0, "run", "plan.md")
	session := server.Sessions()[0]
	p.matches(session[len(session)-1].Body, `library ID: /stand-in/widgets`, `DOCS of /stand-in/widgets on routing`)
}

func TestTheDashboardKeepsOneGoplsUntilItEnds(t *testing.T) {
	gopls := installedServer(t, "gopls")
	t.Parallel()
	p := newProject(t, map[string]string{
		configFile: "[context]\nserver_wait = '10m'\n", "go.mod": "module shop\n\ngo 1.22\n",
		"a.go": "package shop\n\nvar rate = 0.5\n\nvar doubled = 2 * rate\n",
	})
	p.write("../bin/gopls", fmt.Sprintf("#!/bin/sh\necho $$ >>%s/tmp/started\nexec %s\n", p.work, gopls))
	p.env = append(p.env, "PATH="+p.work+"/bin:"+os.Getenv("PATH"))
	s := p.serve("serve")
	s.says(http.StatusOK, "GET /api/repositories/"+s.repository+"/map/symbol?name=rate", nil, `"line":5`,
		`"source":"gopls"`)
	s.says(http.StatusOK, "GET /repositories/"+s.repository+"/map/symbol?name=rate", nil, "var rate float64", "From gopls")
	s.end(os.Interrupt)
	started := p.sh("cat ../tmp/started")
	p.matches(started, `\A\d+\n\z`)
	p.agentIsGone(strings.TrimSpace(started))
}
