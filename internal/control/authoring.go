package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

// planFile returns the project, and the whole path of one of its plans with links followed.
func (g *Registry) planFile(ctx context.Context, repositoryID, given string) (*Project, string, error) {
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return nil, "", err
	}
	name, err := p.confinePlan(given)
	return p, plan.File(p.Repo.Root, name), err
}

// OpenPlan returns one of a repository's plans for editing.
func (g *Registry) OpenPlan(ctx context.Context, repositoryID, path string) (Editable, error) {
	p, file, err := g.planFile(ctx, repositoryID, path)
	if err != nil {
		return Editable{}, err
	}
	opened, err := p.OpenPlan(file)
	if err != nil {
		return opened, invalid("%w", err)
	}
	return opened, nil
}

// EditPlan returns a plan as some edits leave it, and writes it only if save is set.
func (g *Registry) EditPlan(ctx context.Context, repositoryID string, r EditRequest, save bool) (Editable, error) {
	p, file, err := g.planFile(ctx, repositoryID, r.Path)
	if p != nil && errors.Is(err, ErrNotFound) {
		err = changedOnDisk(r.Path)
	}
	if err != nil {
		return Editable{}, err
	}
	if r.Path = file; save {
		return p.SaveEdits(r)
	}
	return p.PreviewEdits(r)
}

// Templates returns those that a repository can use.
func (g *Registry) Templates(ctx context.Context, repositoryID string) ([]Template, error) {
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	all := p.Templates()
	for i, t := range all {
		if err := p.confineTemplate(t); err != nil {
			all[i] = Template{Template: plan.Template{Name: t.Name, Variables: []plan.Variable{}}, Source: t.Source, Error: err.Error()}
		}
	}
	return all, nil
}

// confineTemplate refuses a repository's template that is a link to what could not be read as a plan.
func (p *Project) confineTemplate(t Template) error {
	entries, _ := os.ReadDir(filepath.Join(p.Repo.Root, templatesFolder)) // It need not exist.
	for _, entry := range entries {
		if t.Source == "repository" && plan.IsMarkdown(entry.Name()) && plan.Stem(entry.Name()) == t.Name {
			if _, err := p.confinePlan(filepath.Join(templatesFolder, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// CreateFromTemplate writes a new plan, and returns its path.
func (g *Registry) CreateFromTemplate(ctx context.Context, repositoryID string, r TemplateRequest) (string, error) {
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return "", err
	}
	t, err := p.Template(r.Template)
	if err = cmp.Or(p.confineTemplate(t), err); err != nil {
		return "", err
	}
	unsaved, err := p.FromTemplate(r)
	if err != nil {
		return "", err
	}
	return unsaved.Name, p.SaveNew(unsaved)
}

// CreateOutline writes a new plan of one step, named after its title, and returns its path.
func (g *Registry) CreateOutline(ctx context.Context, repositoryID, title, goal, firstStep string) (string, error) {
	const longest = 20_000
	title, goal, firstStep = text.Line(title, longest), text.Line(goal, longest), text.Line(firstStep, longest)
	if title == "" || firstStep == "" {
		return "", invalid("a plan needs a title and a first step")
	}
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return "", err
	}
	if goal != "" {
		goal = "The goal: " + goal + "\n\n"
	}
	unsaved := Unsaved{Name: p.freeName(title), Text: fmt.Sprintf("# %s\n\n%s## Step 1: %s\n", title, goal, firstStep)}
	return unsaved.Name, p.SaveNew(unsaved)
}
