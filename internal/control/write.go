package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

// templatesFolder holds a repository's own templates. The user's are in "templates" beside their config.
const templatesFolder = ".gatekeeper/templates"

// Template is a plan's template, and where it was found.
type Template struct {
	plan.Template
	// Source is "repository", "user" or "built-in".
	Source string `json:"source"`
	// Error says why it cannot be used.
	Error string `json:"error,omitempty"`
}

// Templates returns every template by name. The repository's hide the user's, and those the built-in ones.
func (p *Project) Templates() []Template {
	var all []Template
	for _, place := range []struct {
		source string
		folder fs.FS
	}{
		{"repository", os.DirFS(filepath.Join(p.Repo.Root, templatesFolder))},
		{"user", os.DirFS(filepath.Join(p.Home.ConfigDir, "templates"))},
		{"built-in", plan.BuiltInTemplates()},
	} {
		entries, _ := fs.ReadDir(place.folder, ".") // Neither folder need exist.
		for _, entry := range entries {
			name := plan.Stem(entry.Name())
			if !plan.IsMarkdown(entry.Name()) || strings.EqualFold(name, "readme") || slices.ContainsFunc(all, func(t Template) bool { return templateKey(t.Name) == templateKey(name) }) {
				continue
			}
			data, readErr := fs.ReadFile(place.folder, entry.Name())
			parsed, err := plan.ParseTemplate(name, text.Decode(data))
			t := Template{Template: parsed, Source: place.source}
			if err = cmp.Or(readErr, err); err != nil {
				t.Error = fmt.Sprintf("the %s template %s cannot be used: %v", place.source, entry.Name(), err)
			}
			all = append(all, t)
		}
	}
	slices.SortFunc(all, func(a, b Template) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// templateKey makes "bug fix", "bugfix" and "bug-fix" one name.
func templateKey(name string) string { return strings.ReplaceAll(plan.Slug(name), "-", "") }

// Template returns the template of a name.
func (p *Project) Template(name string) (Template, error) {
	var names []string
	for _, t := range p.Templates() {
		switch {
		case templateKey(t.Name) != templateKey(name):
			names = append(names, t.Name)
		case t.Error != "":
			return t, invalid("%s", t.Error)
		default:
			return t, nil
		}
	}
	return Template{}, notFound("there is no template %q; use one of %s, or write your own in %s/", name, strings.Join(names, ", "), templatesFolder)
}

// Unsaved is a plan that is not in the checkout yet. Name is where it would go.
type Unsaved struct {
	Name string     `json:"path"`
	Text string     `json:"text"`
	Plan *plan.Plan `json:"-"`
}

func newUnsaved(name, source string) (Unsaved, error) {
	parsed, err := plan.Parse(source, name)
	if err != nil {
		return Unsaved{}, invalid("%w", err)
	}
	return Unsaved{Name: name, Text: source, Plan: parsed}, nil
}

// Commands returns what a run of the plan would execute besides the project's own gates.
func (u Unsaved) Commands() []PlanCommand {
	commands := []PlanCommand{}
	for _, command := range u.Plan.Commands {
		commands = append(commands, PlanCommand{Run: command.Run})
	}
	for i, step := range u.Plan.Steps {
		for _, command := range step.Commands {
			commands = append(commands, PlanCommand{Run: command.Run, Step: i + 1})
		}
	}
	return commands
}

// PlanCommand is a shell line in a plan. Step is zero for one that follows every step.
type PlanCommand struct {
	Run  string `json:"run"`
	Step int    `json:"step,omitempty"`
}

// NewPlanName returns where a new plan goes, and refuses a file that exists. A name with a folder or
// ".md" in it is a path, which must be in the checkout; any other goes in the base format's folder.
func (p *Project) NewPlanName(given string) (string, error) {
	name := plan.BaseName(plan.Slug(given))
	switch {
	case strings.TrimSpace(given) == "":
		return "", invalid("a plan needs a name, such as add-login")
	case plan.IsMarkdown(given):
		name = plan.Name(p.Repo.Root, plan.File(p.dir, given))
	case strings.Contains(given, "/"):
		name = plan.Name(p.Repo.Root, plan.File(p.dir, given+".md"))
	}
	if err := p.checkWritable(name); err != nil {
		return "", err
	}
	if exists(plan.File(p.Repo.Root, name)) {
		return "", existsError(name)
	}
	return name, nil
}

// freeName returns a name in the base format's folder that no file has.
func (p *Project) freeName(title string) string {
	for n, stem := 2, plan.Slug(title); ; n, stem = n+1, fmt.Sprint(plan.Slug(title), "-", n) {
		if !exists(plan.File(p.Repo.Root, plan.BaseName(stem))) {
			return plan.BaseName(stem)
		}
	}
}

// checkWritable keeps a request to markdown files in the checkout, wherever its links lead.
func (p *Project) checkWritable(name string) error {
	existing := plan.File(p.Repo.Root, name)
	for !exists(existing) {
		existing = filepath.Dir(existing)
	}
	if _, err := p.confine(existing); err != nil || !filepath.IsLocal(name) || !plan.IsMarkdown(name) {
		return invalid("%s is not a markdown file in this checkout; name one that is", name)
	}
	return nil
}

func existsError(name string) error {
	return fmt.Errorf("%s already exists, and was left as it is; choose another name", name)
}

// WriteNew writes a file below dir that must not exist yet.
func WriteNew(dir, name, source string) error {
	if err := createInside(dir, name, source); errors.Is(err, fs.ErrExist) {
		return existsError(name)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w; check that its folder exists and is yours", name, err)
	}
	return nil
}

// SaveNew writes a plan into the checkout. It overwrites nothing.
func (p *Project) SaveNew(u Unsaved) error {
	if err := p.checkWritable(u.Name); err != nil {
		return err
	}
	if _, err := newUnsaved(u.Name, u.Text); err != nil {
		return err
	}
	return WriteNew(p.Repo.Root, u.Name, u.Text)
}

// TemplateRequest asks for a new plan from a template.
type TemplateRequest struct {
	Name     string            `json:"name"`
	Template string            `json:"template"`
	Values   map[string]string `json:"values,omitempty"`
}

// StandardValues returns the variables that the request's template has without asking.
func (r TemplateRequest) StandardValues() map[string]string {
	name := path.Base(r.Name)
	if plan.IsMarkdown(name) {
		name = plan.Stem(name)
	}
	return plan.StandardValues(name, time.Now())
}

// FromTemplate fills in a template, and saves nothing.
func (p *Project) FromTemplate(r TemplateRequest) (Unsaved, error) {
	name, nameErr := p.NewPlanName(r.Name)
	t, err := p.Template(r.Template)
	if err = cmp.Or(nameErr, err); err != nil {
		return Unsaved{}, err
	}
	source, err := t.Fill(r.StandardValues(), r.Values)
	if err != nil {
		return Unsaved{}, invalid("%w", err)
	}
	u, err := newUnsaved(name, source)
	if err != nil {
		return u, fmt.Errorf("the %s template %s does not make a plan: %w", t.Source, t.Name, err)
	}
	return u, nil
}

// Import puts a plan from elsewhere into the base format, and saves nothing. It was read from a file
// called from, whose name it takes unless it is given one.
func (p *Project) Import(source, from, given string) (Unsaved, error) {
	exported, err := plan.Export(source, from)
	if err != nil {
		return Unsaved{}, invalid("%w", err)
	}
	u, err := newUnsaved(from, exported)
	if err != nil {
		return u, err
	}
	stem := plan.Stem(from)
	if slices.Contains([]string{"plan", "tasks", "todo"}, strings.ToLower(stem)) || !plan.IsMarkdown(from) {
		stem = u.Plan.Title
	}
	if u.Name, err = p.NewPlanName(cmp.Or(given, plan.Slug(stem))); err != nil && given == "" {
		err = fmt.Errorf("%w with --name", err)
	}
	return u, err
}

// Export returns a plan as one file in the base format, whether or not dir is in a checkout.
func Export(ctx context.Context, home config.Home, dir, given string, withCompanions bool) (string, error) {
	root, name := dir, given
	if p, err := Open(ctx, home, dir); err == nil {
		root, name = p.Repo.Root, p.PlanName(given)
		p.Close()
	} else if !errors.Is(err, git.ErrNoRepository) {
		return "", err
	}
	source, err := plan.ReadText(plan.File(root, name), name)
	if err != nil {
		return "", err
	}
	var companions []plan.Companion
	if withCompanions {
		if companions, err = plan.Companions(root, name); err != nil {
			return "", err
		}
	}
	return plan.Export(source, name, companions...)
}
