package control

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
)

// PlanName returns the name of the plan that a user's path means. One that is not a file may
// also be the name of a plan in one of the usual folders.
func (p *Project) PlanName(given string) string {
	if filepath.IsAbs(given) {
		return plan.Name(p.Repo.Root, given)
	}
	candidates := []string{filepath.Join(p.Dir, given)}
	for _, folder := range append([]string{""}, plan.Folders...) {
		candidates = append(candidates, filepath.Join(p.Repo.Root, folder, given), filepath.Join(p.Repo.Root, folder, given+".md"))
	}
	found := slices.IndexFunc(candidates, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && !info.IsDir()
	})
	return plan.Name(p.Repo.Root, candidates[max(found, 0)])
}

// ResolvePlan returns the path to use for one that a person gave. A served project follows its links,
// and refuses one that leads out of the checkout.
func (p *Project) ResolvePlan(given string) (string, error) {
	if !p.Served {
		return given, nil
	}
	name, err := p.ConfinePlan(given)
	return plan.File(p.Repo.Root, name), err
}

// Confine returns the name, from the checkout's root and with links followed, of a path that exists
// inside the checkout and outside its git folder.
func (p *Project) Confine(given string) (string, error) {
	outside := errkind.Invalid("%s leads out of the repository; choose a path inside %s", given, p.Repo.Root)
	file := given
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Repo.Root, file)
	}
	inside := func(file string) (string, bool) {
		name, err := filepath.Rel(p.Repo.Root, file)
		return name, err == nil && filepath.IsLocal(name) &&
			!slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
	}
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		if _, ok := inside(file); !ok {
			return "", outside
		}
		return "", errkind.NotFound("there is no %s in this repository; check the path", given)
	}
	name, ok := inside(resolved)
	if !ok {
		return "", outside
	}
	return name, nil
}

// ConfinePlan also keeps the checkout's other files, such as .env, from being shown as plans.
func (p *Project) ConfinePlan(given string) (string, error) {
	name, err := p.Confine(given)
	if err == nil && !plan.MayBePlan(name) {
		return "", errkind.Invalid("%q is not a markdown file; choose a plan whose name ends in .md, a prd.json or a tasks.json", given)
	}
	return name, err
}

// Exists reports whether there is anything at a path, even a broken link.
func Exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// CreateInside writes a new file, and follows no link that leads out of dir.
func CreateInside(dir, name, content string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
