package untracked

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

type ecosystem int

const (
	other ecosystem = iota
	node
	python
	golang
	rust
)

var manifestNames = map[string]ecosystem{
	"package.json": node, "pnpm-workspace.yaml": node,
	"pyproject.toml": python, "setup.py": python, "setup.cfg": python, "Pipfile": python, "environment.yml": python,
	"go.mod": golang, "go.work": golang,
	"Cargo.toml": rust,
	"pom.xml":    other, "settings.gradle": other, "settings.gradle.kts": other, "Gemfile": other,
	"composer.json": other, "mix.exs": other, "pubspec.yaml": other, "Package.swift": other, "tsconfig.json": other,
}

var lockNames = map[string]ecosystem{
	"package-lock.json": node, "npm-shrinkwrap.json": node, "pnpm-lock.yaml": node, "yarn.lock": node, "bun.lock": node,
	"uv.lock": python, "poetry.lock": python, "pdm.lock": python, "Pipfile.lock": python, "pylock.toml": python,
}

// project lists the files that declare a project's dependencies, relative to its root.
type project struct {
	manifests, locks map[ecosystem][]string
}

func newProject(r Request) project {
	p := project{manifests: map[ecosystem][]string{}, locks: map[ecosystem][]string{}}
	// go.work is often ignored.
	for _, list := range [][]string{r.Tracked, r.Ignored} {
		for _, file := range list {
			name := file[strings.LastIndexByte(file, '/')+1:]
			if kind, found := manifestNames[name]; found {
				p.manifests[kind] = append(p.manifests[kind], file)
			} else if kind, found := lockNames[name]; found {
				p.locks[kind] = append(p.locks[kind], file)
			} else if strings.HasSuffix(name, ".txt") && strings.Contains(file, "requirements") {
				p.manifests[python] = append(p.manifests[python], file)
			}
		}
	}
	return p
}

func (p project) uses(kind ecosystem) bool { return len(p.manifests[kind]) > 0 }

func (p project) hasLock(kind ecosystem, name string) bool {
	return slices.ContainsFunc(p.locks[kind], func(file string) bool { return path.Base(file) == name })
}

// declarations returns the text of an ecosystem's manifests and lock files under root.
func (p project) declarations(kind ecosystem, root string) string {
	var all strings.Builder
	for _, file := range slices.Concat(p.manifests[kind], p.locks[kind]) {
		all.WriteString(readText(filepath.Join(root, file)))
		all.WriteString("\n")
	}
	return all.String()
}
