// Package author writes and edits plans, by hand, from templates or with an agent, and keeps the
// checkpoint and the phases of work on them.
package author

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

// Writer adds plans to a checkout. It overwrites nothing.
type Writer struct{ *control.Project }

// NewWriter returns a checkout's.
func NewWriter(p *control.Project) Writer { return Writer{p} }

// Unsaved is a plan that is not in the checkout yet. Name is where it would go.
type Unsaved struct {
	Name string     `json:"path"`
	Text string     `json:"text"`
	Plan *plan.Plan `json:"-"`
}

func newUnsaved(name, source string) (Unsaved, error) {
	parsed, err := plan.Parse(source, name)
	if err != nil {
		return Unsaved{}, errkind.Invalid("%w", err)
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

// hasFolder tells "docs/cleanup" from a name such as "CI/CD cleanup". The dashboard makes no folder
// for a name, since none of its lists would show the plan.
func (w Writer) hasFolder(given string) bool {
	if !strings.Contains(given, "/") {
		return false
	}
	return control.Exists(plan.File(w.Dir, path.Dir(given))) || !w.Served && !strings.Contains(given, " ")
}

// NewPlanName returns where a new plan goes, and refuses a file that exists. A name with a folder or
// ".md" in it is a path, which must be in the checkout; any other goes in the base format's folder.
func (w Writer) NewPlanName(given string) (string, error) {
	name := plan.BaseName(plan.Slug(given))
	switch {
	case strings.TrimSpace(given) == "":
		return "", errkind.Invalid("a plan needs a name, such as add-login")
	case plan.IsMarkdown(given):
		name = plan.Name(w.Repo.Root, plan.File(w.Dir, given))
	case w.hasFolder(given):
		name = plan.Name(w.Repo.Root, plan.File(w.Dir, given+".md"))
	}
	if err := checkWritable(w.Project, name); err != nil {
		return "", err
	}
	if control.Exists(plan.File(w.Repo.Root, name)) {
		return "", existsError(name)
	}
	return name, nil
}

// freeName returns a name in the base format's folder that no file has.
func (w Writer) freeName(title string) string {
	for n, stem := 2, plan.Slug(title); ; n, stem = n+1, fmt.Sprint(plan.Slug(title), "-", n) {
		if !control.Exists(plan.File(w.Repo.Root, plan.BaseName(stem))) {
			return plan.BaseName(stem)
		}
	}
}

// checkWritable keeps a request to markdown files in the checkout, wherever its links lead.
func checkWritable(p *control.Project, name string) error {
	existing := plan.File(p.Repo.Root, name)
	for !control.Exists(existing) {
		existing = filepath.Dir(existing)
	}
	if _, err := p.Confine(existing); err != nil || !filepath.IsLocal(name) || !plan.IsMarkdown(name) {
		return errkind.Invalid("%s is not a markdown file in this checkout; name one that is", name)
	}
	return nil
}

func existsError(name string) error {
	return fmt.Errorf("%s already exists, and was left as it is; choose another name", name)
}

// WriteNew writes a file below dir that must not exist yet.
func WriteNew(dir, name, source string) error {
	if err := control.CreateInside(dir, name, source); errors.Is(err, fs.ErrExist) {
		return existsError(name)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w; check that its folder exists and is yours", name, err)
	}
	return nil
}

// SaveNew writes a plan into the checkout. It overwrites nothing.
func (w Writer) SaveNew(u Unsaved) error {
	if err := checkWritable(w.Project, u.Name); err != nil {
		return err
	}
	if _, err := newUnsaved(u.Name, u.Text); err != nil {
		return err
	}
	return WriteNew(w.Repo.Root, u.Name, u.Text)
}

// CreatePlan writes a new plan among a repository's own, and returns its path. With no file name,
// it is named after its title.
func (w Writer) CreatePlan(fileName, content string) (string, error) {
	if strings.ContainsAny(fileName, "/\\\x00") || strings.HasPrefix(fileName, ".") {
		return "", errkind.Invalid("%q cannot be a plan's file name; give one such as add-search.md, with no folder",
			fileName)
	}
	if strings.ContainsRune(content, 0) {
		return "", errkind.Invalid("the plan is not text; write it as markdown")
	}
	content = strings.TrimRight(strings.ReplaceAll(content, "\r\n", "\n"), "\n") + "\n"
	nameFor := func(file string) string {
		if !plan.IsMarkdown(file) {
			file += ".md"
		}
		return path.Join(plan.Folders[0], file)
	}
	parsed, err := plan.Parse(content, nameFor(cmp.Or(fileName, "plan")))
	if err != nil {
		return "", errkind.Invalid("%w", err)
	}
	name := nameFor(cmp.Or(fileName, plan.Slug(parsed.Title), "plan"))
	err = control.CreateInside(w.Repo.Root, name, content)
	if errors.Is(err, fs.ErrExist) && control.Exists(filepath.Join(w.Repo.Root, name)) {
		return "", fmt.Errorf("%s already exists, and was left as it is; give the new plan another file name", name)
	} else if err != nil {
		return "", errkind.Invalid("cannot write %s inside the repository: %w", name, err)
	}
	return name, nil
}

// CreateOutline writes a new plan of one step, named after its title, and returns its path.
func (w Writer) CreateOutline(title, goal, firstStep string) (string, error) {
	title, firstStep = text.Line(title, len(title)+1), text.Line(firstStep, len(firstStep)+1)
	goal = strings.TrimRight(strings.TrimLeft(text.Decode([]byte(goal)), "\n"), " \t\n")
	if title == "" || firstStep == "" {
		return "", errkind.Invalid("a plan needs a title and a first step")
	}
	if goal != "" {
		goal += "\n\n"
	}
	unsaved, err := newUnsaved(w.freeName(title), fmt.Sprintf("# %s\n\n%s## Step 1: %s\n", title, goal, firstStep))
	if err != nil || len(unsaved.Plan.Steps) != 1 || unsaved.Plan.Steps[0].Line != strings.Count(unsaved.Text, "\n") {
		return "", errkind.Invalid("part of the goal would be read as a step; take out its headings, and close its code fences")
	}
	return unsaved.Name, w.SaveNew(unsaved)
}
