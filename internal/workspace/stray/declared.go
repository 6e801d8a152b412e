package stray

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"gatekeeper/internal/text"
)

// Declared is what a tree's manifests ask for.
type Declared struct {
	root string
	// node has the folder of each package.json.
	node []string
	// python has every word of the Python manifests, spelled as a distribution's name is compared.
	python map[string]bool
	// tools are the same words of the gates' own lines, since a project need not declare what checks it.
	tools map[string]bool
	// patches are the files that a package manager applies to what it installs.
	patches []string
}

var (
	pythonManifest = regexp.MustCompile(`(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|noxfile\.py|Pipfile|environment\.ya?ml|[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]*\.(?:txt|in))$`)
	comment        = regexp.MustCompile(`(?m)(?:^|\s)#.*$`)
	distribution   = regexp.MustCompile(`[A-Za-z0-9][\w.-]*`)
	separators     = regexp.MustCompile(`[-_.]+`)
)

// ReadDeclared reads the manifests among the tracked files of the workspace at root.
func ReadDeclared(root string, tracked, gateLines []string) Declared {
	d := Declared{
		root: root, python: map[string]bool{}, tools: map[string]bool{"pip": true, "setuptools": true, "wheel": true},
	}
	addNames(d.tools, strings.Join(gateLines, "\n"))
	for _, file := range tracked {
		switch {
		case path.Base(file) == "package.json":
			d.node = append(d.node, filepath.Join(root, path.Dir(file)))
		case pythonManifest.MatchString(file):
			addNames(d.python, comment.ReplaceAllString(readText(filepath.Join(root, file)), ""))
		case path.Ext(file) == ".patch" && path.Base(path.Dir(file)) == "patches":
			d.patches = append(d.patches, path.Base(file))
		}
	}
	return d
}

func addNames(to map[string]bool, source string) {
	for _, name := range distribution.FindAllString(source, -1) {
		to[normal(name)] = true
	}
}

func normal(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

func readText(file string) string {
	data, _ := os.ReadFile(file) // A manifest that cannot be read declares nothing.
	return text.Decode(data)
}
