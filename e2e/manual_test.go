package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"

	"gatekeeper/internal/config"
)

// manualPage is the README or a page of docs/, by its path from the repository's root.
type manualPage struct {
	name   string
	source []byte
	nodes  []ast.Node
}

func manualPages(t *testing.T) (pages []manualPage) {
	files, _ := filepath.Glob("../docs/*.md")
	for _, file := range append(files, "../README.md") {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		page := manualPage{name: strings.TrimPrefix(file, "../"), source: source}
		document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
		_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering {
				page.nodes = append(page.nodes, node)
			}
			return ast.WalkContinue, nil
		})
		pages = append(pages, page)
	}
	return pages
}

// example is a fenced block. After its language, the fence may say file=PATH, to have the block saved
// there for the page's later examples, or not-run="why", for a shell block that no test can run.
type example struct {
	where, language, body, file, notRun string
}

var fence = regexp.MustCompile(`^(\w+)(?: file=(\S+)| not-run="([^"]+)")?$`)

func (page manualPage) examples(t *testing.T) (examples []example) {
	for _, node := range page.nodes {
		block, ok := node.(*ast.FencedCodeBlock)
		if !ok || block.Info == nil {
			continue
		}
		where := fmt.Sprintf("%s:%d", page.name, 1+strings.Count(string(page.source[:block.Info.Segment.Start]), "\n"))
		info := fence.FindStringSubmatch(string(block.Info.Segment.Value(page.source)))
		if info == nil {
			t.Fatalf(`%s: a fence takes a language, and then file=PATH or not-run="why"`, where)
		}
		examples = append(examples, example{where, info[1], string(block.Lines().Value(page.source)), info[2], info[3]})
	}
	return examples
}

// TestManualExamples follows each page from top to bottom, in a project of its own.
func TestManualExamples(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		examples := page.examples(t)
		if len(examples) == 0 || page.name == "docs/performance.md" { // Its commands are the benchmarks.
			continue
		}
		t.Run(filepath.Base(page.name), func(t *testing.T) {
			t.Parallel()
			p := sampleProject(t)
			for _, e := range examples {
				p.try(e)
			}
		})
	}
}

// sampleProject has the files that the manual's examples name, and a scripted agent.
func sampleProject(t *testing.T) *project {
	archive, err := txtar.ParseFile("testdata/sample.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"../gatekeeper-home/config.toml": commandAgent(`. "$WORK/agent.sh"`) + "[[gate]]\nname = 'test'\nrun = 'test -s src/db.ts'\n"}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return newProject(t, files)
}

func (p *project) try(e example) {
	if e.file != "" {
		p.write(e.file, e.body)
	}
	var err error
	switch e.language {
	case "sh", "bash":
		if e.notRun == "" {
			err = p.runExample(e.body)
		}
	case "toml":
		_, err = config.Parse(config.Source{Path: "config.toml", Text: e.body})
	case "markdown":
		p.write("../example.md", e.body)
		if out, failed := p.command("gatekeeper", "plan", "check", "../example.md").CombinedOutput(); failed != nil {
			err = fmt.Errorf("%w\n%s", failed, out)
		}
	case "json":
		for values := json.NewDecoder(strings.NewReader(e.body)); err == nil && values.More(); {
			err = values.Decode(new(any))
		}
	}
	if err != nil {
		p.Fatalf("%s: %v", e.where, err)
	}
}

// exampleServer is the address by which examples reach the server. A test gives them one of its own.
const exampleServer = "http://127.0.0.1:4283"

var expectedExit = regexp.MustCompile(`(?m)^(.*\S) +# exits (\d+)\b.*$`)

// runExample fails unless every command succeeds, or ends as a comment such as "# exits 3" says.
func (p *project) runExample(script string) error {
	if err := staysInTheProject(script); err != nil {
		return fmt.Errorf(`%w; if it cannot be run here, write not-run="why" after the fence's language`, err)
	}
	env := p.env
	if strings.Contains(script, exampleServer) {
		need(p, "curl", "jq")
		s := p.serve("serve")
		script, env = strings.ReplaceAll(script, exampleServer, s.URL), append(slices.Clone(env), "GATEKEEPER_TOKEN="+s.Token)
	}
	script = expectedExit.ReplaceAllString(script, `code=0; $1 || code=$$?; test $$code = $2`)
	cmd := p.command("bash", "-euxo", "pipefail", "-c", script)
	cmd.Env = env
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// staysInTheProject keeps a new example that nobody has marked from installing something, calling
// another host or serving for ever.
func staysInTheProject(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	if strings.Contains(strings.ReplaceAll(script, exampleServer, ""), "://") {
		return fmt.Errorf("it has an address other than %s", exampleServer)
	}
	if endless := regexp.MustCompile(`gatekeeper (serve|worker|mcp|demo .*--serve)\b`).FindString(script); endless != "" {
		return fmt.Errorf("`%s` never ends", endless)
	}
	allowed := []string{"gatekeeper", "git", "cat", "echo", "grep", "test", "shift", "curl", "jq"}
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok {
			allowed = append(allowed, function.Name.Value)
		} else if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 &&
			!slices.Contains(allowed, call.Args[0].Lit()) {
			return fmt.Errorf("it calls %q", call.Args[0].Lit())
		}
	}
	return nil
}
