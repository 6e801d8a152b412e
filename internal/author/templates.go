package author

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/errkind"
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
func (w Writer) Templates() []Template {
	var all []Template
	for _, place := range []struct {
		source string
		folder fs.FS
	}{
		{"repository", os.DirFS(filepath.Join(w.Repo.Root, templatesFolder))},
		{"user", os.DirFS(filepath.Join(w.Home.ConfigDir, "templates"))},
		{"built-in", plan.BuiltInTemplates()},
	} {
		entries, _ := fs.ReadDir(place.folder, ".") // Neither folder need exist.
		for _, entry := range entries {
			name := plan.Stem(entry.Name())
			hidden := slices.ContainsFunc(all, func(t Template) bool { return templateKey(t.Name) == templateKey(name) })
			if plan.IsMarkdown(entry.Name()) && !strings.EqualFold(name, "readme") && !hidden {
				all = append(all, w.readTemplate(place.source, place.folder, entry.Name()))
			}
		}
	}
	slices.SortFunc(all, func(a, b Template) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// templateKey makes "bug fix", "bugfix" and "bug-fix" one name.
func templateKey(name string) string { return strings.ReplaceAll(plan.Slug(name), "-", "") }

// Template returns the template of a name.
func (w Writer) Template(name string) (Template, error) {
	var names []string
	for _, t := range w.Templates() {
		switch {
		case templateKey(t.Name) != templateKey(name):
			names = append(names, t.Name)
		case t.Error != "":
			return t, errkind.Invalid("%s", t.Error)
		default:
			return t, nil
		}
	}
	return Template{}, errkind.NotFound("there is no template %q; use one of %s, or write your own in %s/",
		name, strings.Join(names, ", "), templatesFolder)
}

func (w Writer) readTemplate(source string, folder fs.FS, file string) Template {
	t := Template{Template: plan.Template{Name: plan.Stem(file), Variables: []plan.Variable{}}, Source: source}
	// A repository's template may be a link to a file that could not be read as a plan.
	if w.Served && source == "repository" {
		if _, err := w.ConfinePlan(filepath.Join(templatesFolder, file)); err != nil {
			t.Error = err.Error()
			return t
		}
	}
	written, err := text.ReadAtMost(folder, file, 5)
	if err == nil {
		t.Template, err = plan.ParseTemplate(t.Name, written)
	}
	if err != nil {
		t.Error = fmt.Sprintf("the %s template %s cannot be used: %v", source, file, err)
	}
	return t
}

// TemplateRequest asks for a new plan from a template.
type TemplateRequest struct {
	Name     string            `json:"name"`
	Template string            `json:"template"`
	Values   map[string]string `json:"values,omitempty"`
}

// StandardValues returns the variables that the request's template has without asking.
func (r TemplateRequest) StandardValues() map[string]string {
	name := r.Name
	if plan.IsMarkdown(name) || !strings.Contains(name, " ") { // "CI/CD cleanup" has no folder.
		name = path.Base(name)
	}
	if plan.IsMarkdown(name) {
		name = plan.Stem(name)
	}
	return plan.StandardValues(name, time.Now())
}

// FromTemplate fills in a template, and saves nothing.
func (w Writer) FromTemplate(r TemplateRequest) (Unsaved, error) {
	name, err := w.NewPlanName(r.Name)
	if err != nil {
		return Unsaved{}, err
	}
	t, err := w.Template(r.Template)
	if err != nil {
		return Unsaved{}, err
	}
	source, err := t.Fill(r.StandardValues(), r.Values)
	if err != nil {
		return Unsaved{}, errkind.Invalid("%w", err)
	}
	u, err := newUnsaved(name, source)
	if err != nil {
		return u, fmt.Errorf("the %s template %s does not make a plan: %w", t.Source, t.Name, err)
	}
	return u, nil
}

// CreateFromTemplate writes a new plan, and returns its path.
func (w Writer) CreateFromTemplate(r TemplateRequest) (string, error) {
	if _, err := w.Template(r.Template); err != nil {
		return "", err
	}
	unsaved, err := w.FromTemplate(r)
	if err != nil {
		return "", err
	}
	return unsaved.Name, w.SaveNew(unsaved)
}
