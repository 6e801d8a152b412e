package control

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/check"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// GateRun is the result of running the gates by hand.
type GateRun struct {
	Results []record.GateResult
	// Leftovers are new files that they made, and that git does not ignore.
	Leftovers []string
}

// DescribeLeftovers says what to do about them.
func (r GateRun) DescribeLeftovers() string {
	return "the gates left " + text.Paths(r.Leftovers) +
		" in their workspace, which a run sets aside each time; add them to .gitignore"
}

// RunGates runs the checkout's gates, or the named ones, on a copy of the files as they are. Inside a
// workspace it runs them there. It calls report as each ends.
func (p *Project) RunGates(ctx context.Context, names []string, report func(record.GateResult)) (GateRun, error) {
	settings, choice, err := p.Settings(ctx)
	if err != nil {
		return GateRun{}, err
	}
	gates, err := gatesNamed(choice.Gates, names)
	if err != nil || len(gates) == 0 {
		return GateRun{}, err
	}
	loan, err := borrow(ctx, p, settings)
	if err != nil {
		return GateRun{}, err
	}
	defer func() { _ = loan.Workspace.Close() }()
	var outcome GateRun
	for _, g := range gates {
		result, err := loan.Run(ctx, g)
		if err != nil {
			return outcome, err
		}
		report(result)
		outcome.Results = append(outcome.Results, result)
	}
	if p.Workspace != "" {
		return outcome, nil
	}
	changes, err := loan.Workspace.Look(ctx)
	outcome.Leftovers = changes.Added
	return outcome, err
}

func borrow(ctx context.Context, p *Project, settings config.Config) (loan check.Loan, err error) {
	loan = check.Loan{Config: settings, Origin: p.Repo.Root}
	if p.Workspace != "" {
		loan.Workspace, err = workspace.Visit(p.Home, settings, p.Repo, p.Workspace)
		return loan, err
	}
	if loan.Workspace, err = workspace.Borrow(ctx, p.Home, settings, p.Repo); err != nil {
		return loan, err
	}
	if err := loan.Prepare(ctx); err != nil {
		return loan, errors.Join(err, loan.Workspace.Close())
	}
	return loan, nil
}

func gatesNamed(gates []record.Gate, names []string) ([]record.Gate, error) {
	if len(names) == 0 {
		return gates, nil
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
	files, err := p.Repo.Files(ctx, "--cached", "--others")
	if err != nil {
		return nil, err
	}
	choice := gate.Choose(config.Defaults(), p.Repo.Root, files)
	var installs []string
	for _, install := range choice.Installs {
		installs = append(installs, "("+gate.Command(record.Gate{Dir: install.Dir, Run: install.Run})+")")
	}
	layout, err := template.New("config").Funcs(template.FuncMap{"quote": func(s string) (string, error) {
		quoted, err := toml.Marshal(s)
		return string(quoted), err
	}}).Parse(configTemplate)
	if err != nil {
		return nil, err
	}
	var body strings.Builder
	if err := layout.Execute(&body, map[string]any{"Gates": choice.Gates, "Setup": strings.Join(installs, " && ")}); err != nil {
		return nil, err
	}
	if Exists(filepath.Join(p.Repo.Root, config.ProjectFile)) {
		return nil, fmt.Errorf("%s already exists, and was left as it is; edit it, or move it away and run `gatekeeper init` again", config.ProjectFile)
	}
	if err := CreateInside(p.Repo.Root, config.ProjectFile, body.String()); err != nil {
		return nil, fmt.Errorf("cannot write %s inside the repository: %w", config.ProjectFile, err)
	}
	return choice.Gates, nil
}
