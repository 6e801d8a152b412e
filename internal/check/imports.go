package check

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace/stray"
)

// importReader compares what a change imports with what the project declares.
type importReader struct{ *Env }

// imports fails a change that starts to use a package which happens to be installed here, and which no manifest
// declares.
type imports struct{}

func (imports) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if c.isRed() || c.ByHand {
		return nil, nil
	}
	findings, err := importReader{e}.undeclared(ctx, c)
	if err != nil || len(findings) == 0 {
		return nil, err
	}
	result := record.FailedWith("dependencies guard", record.GateGuard,
		"declare it in the project's manifest, or do without it; the user can allow a file with guards.allow", findings)
	report(c.Log, result)
	return []record.GateResult{result}, nil
}

// undeclared returns the imports that the change adds, of packages that only happen to be installed.
func (e importReader) undeclared(ctx context.Context, c *Change) (findings []record.Finding, err error) {
	read, err := e.readChange(ctx, c.Base, c.Tree)
	if err != nil {
		return nil, err
	}
	declared := sync.OnceValue(func() stray.Declared { return e.declared(ctx, c) })
	sites := sync.OnceValue(func() []string { return e.pythonSites(ctx, c) })
	for _, f := range read.Files {
		if !code.IsOwn(f.Path) || code.RoleOf(f.Path) == code.Other || read.Allows(f.Path) {
			continue
		}
		old, now := read.Before(f).Imports(), read.After(f)
		added := slices.DeleteFunc(now.Imports(), func(i code.Import) bool {
			return slices.ContainsFunc(old, func(o code.Import) bool { return o.Name == i.Name })
		})
		for _, i := range added {
			var lacking []string
			if now.Language == syntax.Python {
				lacking = declared().LacksInPython(sites(), []string{i.Name})
			} else {
				lacking = declared().LacksInNode(filepath.Join(e.Workspace.Root, path.Dir(f.Path)), []string{i.Name})
			}
			if len(lacking) == 0 {
				continue
			}
			if isKnown, err := e.isKnownToProject(ctx, c, i.Name, now.Language); err != nil {
				return nil, err
			} else if !isKnown {
				findings = append(findings, record.Finding{Kind: record.FindingGuard, File: f.Path, Line: i.Line,
					Message: "uses " + i.Name + ", which is installed here, but which no manifest declares"})
			}
		}
	}
	return findings, nil
}

// isKnownToProject reports whether the last commit imports a package already, or a module of that name is the
// project's own.
func (e importReader) isKnownToProject(
	ctx context.Context, c *Change, name string, language syntax.Language,
) (bool, error) {
	repo, quoted := e.Workspace.Repo, regexp.QuoteMeta(name)
	pattern, files := `(from|import|require\() *['"]`+quoted+`['"/]`, []string{
		"*.js", "*.jsx", "*.[cm]js", "*.ts", "*.tsx", "*.[cm]ts",
	}
	if language == syntax.Python {
		own, err := repo.Files(ctx, "--cached", "--", ":(glob)**/"+name+".py", ":(glob)**/"+name+"/**")
		if err != nil || len(own) > 0 {
			return true, err
		}
		pattern, files = `^ *(from|import) +`+quoted+`([ .,]|$)`, []string{"*.py"}
	}
	_, err := repo.Run(ctx, append([]string{"grep", "--quiet", "-E", "-e", pattern, string(c.Base), "--"}, files...)...)
	if git.ExitedWith(err, 1) {
		return false, nil
	}
	return true, err
}

var startsPython = regexp.MustCompile(`^(?:(?:uv|poetry) run |\S*/bin/)?python[\d.]*\b|^(?:uv|poetry) run |^\S*/bin/`)

// pythonSites asks the Python that the gates use where its packages are. With no answer, none is taken to be installed.
func (e importReader) pythonSites(ctx context.Context, c *Change) (sites []string) {
	python, dir := "python3", ""
	for _, g := range c.gates(e.Env) {
		if start := startsPython.FindString(g.Run); strings.Contains(start, "python") {
			python, dir = start, g.Dir
		} else if start != "" && python == "python3" {
			python, dir = start+"python", g.Dir
		}
	}
	var out bytes.Buffer
	_, _ = e.Workspace.Run(ctx, proc.Spec{
		Argv:    proc.Shell(python + ` -c 'import sys; print("\n".join(sys.path))'`),
		Dir:     filepath.Join(e.Workspace.Root, dir),
		Stdout:  &out,
		Timeout: time.Minute,
	})
	for folder := range strings.SplitSeq(out.String(), "\n") {
		if strings.HasSuffix(folder, "-packages") {
			sites = append(sites, folder)
		}
	}
	return sites
}
