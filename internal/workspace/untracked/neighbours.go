package untracked

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"gatekeeper/internal/text"
)

var upwardPath = text.Pattern(`(?:^|[\s"'=:>(])((?:\./)?\.\./[^\s"'<>(),;#\[\]]+)`)

// linkNeighbours keeps paths such as ../lib working, through links beside the workspace.
func (j *job) linkNeighbours() error {
	neighbours, tooFar := j.neighbours()
	parent := filepath.Dir(j.Workspace)
	usersParent := filepath.Dir(j.Checkout)
	for _, name := range namesIn(parent) {
		target, _ := os.Readlink(filepath.Join(parent, name))
		if target != filepath.Join(usersParent, name) || neighbours[name] {
			continue
		}
		if err := os.Remove(filepath.Join(parent, name)); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(neighbours)) {
		link, target := filepath.Join(parent, name), filepath.Join(usersParent, name)
		if name == filepath.Base(j.Checkout) {
			target = j.Workspace
		}
		now := stampOf(link)
		if link == j.Workspace && target == link {
			continue
		}
		if now.exists() && !now.isLink() || isWithin(j.Tools, link) || isWithin(j.State, link) {
			tooFar = append(tooFar, "../"+name)
			continue
		}
		if err := putLink(link, target); err != nil {
			return err
		}
	}
	if len(tooFar) > 0 {
		slices.Sort(tooFar)
		j.note("The project names %s, which cannot be reached from the workspace. "+
			"If the gates need it, use an absolute path, or move it beside the checkout.", text.Paths(slices.Compact(tooFar)))
	}
	return nil
}

// neighbours returns the names beside the checkout that manifests and commands lead to, and the paths that lead
// further up.
func (j *job) neighbours() (names map[string]bool, tooFar []string) {
	var targets []string
	for _, manifests := range j.project.manifests {
		for _, manifest := range manifests {
			targets = append(targets, upwardPaths(path.Dir(manifest), readText(filepath.Join(j.Workspace, manifest)))...)
		}
	}
	for _, command := range j.Commands {
		targets = append(targets, upwardPaths(".", command)...)
	}
	names = map[string]bool{}
	for _, target := range targets {
		above, leaves := strings.CutPrefix(target, "../")
		name, _, _ := strings.Cut(above, "/")
		switch {
		case !leaves:
		case name != ".." && exists(filepath.Join(j.Checkout, "..", name)):
			names[name] = true
		case name == ".." && exists(filepath.Join(j.Checkout, target)):
			tooFar = append(tooFar, target)
		}
	}
	return names, tooFar
}

// upwardPaths returns where a text's paths that start with ../ lead from a folder.
func upwardPaths(dir, content string) (targets []string) {
	if !strings.Contains(content, "../") {
		return nil
	}
	for _, match := range upwardPath().FindAllStringSubmatch(content, -1) {
		targets = append(targets, path.Join(dir, match[1]))
	}
	return targets
}

// copyGoWork writes a go.work above the workspace if one outside the checkout applies to it. The copy names the
// workspace's modules in place of the checkout's.
func (j *job) copyGoWork() error {
	if !j.project.uses(golang) {
		return nil
	}
	ours := filepath.Join(filepath.Dir(j.Workspace), "go.work")
	users := j.outsideGoWork()
	work, err := modfile.ParseWork(users, []byte(readText(users)), nil)
	if users == "" || err != nil {
		return removeAll(ours)
	}
	place := func(dir string) string {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(filepath.Dir(users), dir)
		}
		return modfile.AutoQuote(j.moves.apply(resolved(dir)))
	}
	for _, use := range work.Use {
		use.Syntax.Token[len(use.Syntax.Token)-1] = place(use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			replace.Syntax.Token[len(replace.Syntax.Token)-1] = place(replace.New.Path)
		}
	}
	if j.env.own["GOWORK"] != "" {
		j.env.set["GOWORK"] = ours
	}
	return putText(ours, string(modfile.Format(work.Syntax)), 0o644)
}

func (j *job) outsideGoWork() string {
	if named := j.env.own["GOWORK"]; named != "" && named != "auto" {
		if !filepath.IsAbs(named) || j.moves.affect(named) {
			return ""
		}
		return named
	}
	for dir := j.Checkout; dir != "/"; {
		dir = filepath.Dir(dir)
		if file := filepath.Join(dir, "go.work"); exists(file) {
			return file
		}
	}
	return ""
}
