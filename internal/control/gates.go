package control

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// GateRun is the result of running the gates by hand.
type GateRun struct {
	Results []record.GateResult
	// Leftovers are new files that appeared meanwhile. They would dirty the next run's tree, so
	// they are taken away and kept under Ref, unless they are too bulky and Ref is empty.
	Leftovers []string
	Ref       string
}

// DescribeLeftovers says what became of them.
func (r GateRun) DescribeLeftovers() string {
	if r.Ref == "" {
		return "the gates left " + text.Paths(r.Leftovers) + "; add them to .gitignore"
	}
	return "the gates left " + text.Paths(r.Leftovers) + ", now set aside as " + r.Ref + "; add them to .gitignore to keep them in place"
}

// byHand stands for a run's id in the refs that RunGates keeps.
const byHand = "gates"

// RunGates runs the checkout's gates, or the named ones, on the files as they are. It calls
// report as each ends.
func (p *Project) RunGates(ctx context.Context, names []string, report func(record.GateResult)) (GateRun, error) {
	gates, err := gatesNamed(ctx, p, names)
	if err != nil || len(gates) == 0 {
		return GateRun{}, err
	}
	// A live run would take what the gates write for its agent's work.
	lock, err := workspace.Acquire(ctx, p.Repo, "", "")
	if err != nil {
		return GateRun{}, err
	}
	defer lock.Release()
	ws, err := workspace.Open(p.Repo, func(path string) bool { return run.Exempt("", path) })
	if err != nil {
		return GateRun{}, err
	}
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return GateRun{}, err
	}
	base, err := ws.Tree(ctx, head.Commit)
	if err != nil {
		return GateRun{}, err
	}
	before, err := ws.Compare(ctx, base)
	if err != nil {
		return GateRun{}, err
	}
	var outcome GateRun
	var runErr error
	for _, g := range gates {
		var result record.GateResult
		if result, runErr = gate.NewRunner(p.Repo).Run(ctx, g, io.Discard); runErr != nil {
			break
		}
		report(result)
		outcome.Results = append(outcome.Results, result)
	}
	ctx = context.WithoutCancel(ctx)
	after, err := ws.Compare(ctx, base)
	outcome.Leftovers = slices.DeleteFunc(after.Added, func(path string) bool { return slices.Contains(before.Added, path) })
	if now, _ := p.Repo.Head(ctx); err == nil && now == head && !ws.TooBulkyToKeep(outcome.Leftovers) {
		outcome.Ref, err = ws.Discard(ctx, base, outcome.Leftovers, byHand+"/leftovers", head.Commit)
	}
	return outcome, cmp.Or(runErr, err)
}

func gatesNamed(ctx context.Context, p *Project, names []string) ([]record.Gate, error) {
	_, gates, err := p.Settings(ctx)
	if err != nil || len(names) == 0 {
		return gates, err
	}
	var known []string
	for _, g := range gates {
		known = append(known, g.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no gate named %q; the gates are %q", name, known)
		}
	}
	return slices.DeleteFunc(gates, func(g record.Gate) bool { return !slices.Contains(names, g.Name) }), nil
}

//go:embed config.toml.tmpl
var configTemplate string

// Init writes a commented config that names the detected gates, and returns them.
func (p *Project) Init(ctx context.Context) ([]record.Gate, error) {
	files, err := workspace.Files(ctx, p.Repo)
	if err != nil {
		return nil, err
	}
	gates := gate.Detect(p.Repo.Root, files)
	layout, err := template.New("config").Funcs(template.FuncMap{"quote": func(s string) (string, error) {
		quoted, err := toml.Marshal(s)
		return string(quoted), err
	}}).Parse(configTemplate)
	if err != nil {
		return nil, err
	}
	var body strings.Builder
	if err := layout.Execute(&body, gates); err != nil {
		return nil, err
	}
	if Exists(filepath.Join(p.Repo.Root, config.ProjectFile)) {
		return nil, fmt.Errorf("%s already exists, and was left as it is; edit it, or move it away and run `gatekeeper init` again", config.ProjectFile)
	}
	if err := CreateInside(p.Repo.Root, config.ProjectFile, body.String()); err != nil {
		return nil, fmt.Errorf("cannot write %s inside the repository: %w", config.ProjectFile, err)
	}
	return gates, nil
}
