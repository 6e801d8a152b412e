package library

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

var (
	declarationFiles = []string{".d.ts", ".d.mts", ".d.cts"}
	scriptFiles      = []string{".ts", ".js", ".mjs", ".cjs"}
)

type nodeManifest struct {
	Version, Description, Types, Typings, Main string
	Exports                                    any
	Dependencies                               map[string]string
}

// findNode prefers a package's own type declarations, then those in @types, and then its scripts.
func findNode(_ context.Context, p Project, query string) (installed, string, bool) {
	spelt, _, _ := strings.Cut(strings.TrimPrefix(query, "node:"), " ")
	query = strings.TrimPrefix(query, "node:")
	// A dot may be part of the name, as in chart.js, or lead to a name inside.
	for end := len(spelt); end > strings.LastIndex(spelt, "/"); end = strings.LastIndex(spelt[:end], ".") {
		for _, manifest := range p.filesEndingIn("package.json") {
			if found, ok := nodePackage(filepath.Dir(manifest), spelt[:end], 3); ok {
				return found, query[end:], true
			}
		}
	}
	return installed{}, "", false
}

// nodePackage finds what a folder's scripts get by a specifier, with its parts to some depth.
func nodePackage(from, specifier string, depth int) (installed, bool) {
	name, inside, _ := strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") {
		scope := name
		name, inside, _ = strings.Cut(inside, "/")
		name = scope + "/" + name
	}
	own, manifest := nodeFolder(from, name)
	library := installed{
		name: specifier, version: manifest.Version, summary: manifest.Description, dir: own, endings: declarationFiles,
	}
	if own == "" || len(library.files()) == 0 {
		typesName := "@types/" + strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "__")
		types, typesManifest := nodeFolder(from, typesName)
		node, nodeTypes := nodeFolder(from, "@types/node")
		switch {
		case types != "":
			library.version = strings.TrimSpace(library.version + " (types from " + typesName + " " + typesManifest.Version + ")")
			library.dir, manifest = types, typesManifest
		case own != "":
			library.endings = scriptFiles
		case node != "" && isFile(filepath.Join(node, specifier+".d.ts")):
			file := filepath.Join(node, specifier+".d.ts")
			library.version, library.dir = "(types from @types/node "+nodeTypes.Version+")", node
			library.entries, library.endings = []string{file}, []string{file}
			return library, true
		default:
			return installed{}, false
		}
	}
	library.entries = library.withReexported(manifest.entries(library, inside))
	// A package such as vue passes on what its own family declares, as in @vue/runtime-core.
	family, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "@types/"), "@"), "/")
	for _, dependency := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
		if depth == 0 || !strings.Contains(dependency, family) {
			continue
		}
		if part, ok := nodePackage(library.dir, dependency, depth-1); ok {
			library.parts = append(library.parts, part)
		}
	}
	return library, true
}

// nodeFolder looks in each node_modules from a folder upwards, as Node does.
func nodeFolder(from, name string) (dir string, manifest nodeManifest) {
	for ; from != "/"; from = filepath.Dir(from) {
		dir, err := filepath.EvalSymlinks(filepath.Join(from, "node_modules", name))
		if err == nil && isFile(filepath.Join(dir, "package.json")) {
			_ = json.Unmarshal([]byte(read(filepath.Join(dir, "package.json"))), &manifest) // What can be read is enough.
			return dir, manifest
		}
	}
	return "", manifest
}

// entries returns the file that an import of a package, or of a path inside it, leads to.
func (m nodeManifest) entries(library installed, inside string) []string {
	exported := m.Exports
	if byPath, ok := exported.(map[string]any); ok && (inside != "" || byPath["."] != nil) {
		exported = byPath[strings.TrimSuffix("./"+inside, "/")]
	}
	targets := stringsIn(exported)
	if inside == "" {
		targets = append(targets, cmp.Or(m.Types, m.Typings), m.Main, "index")
	} else {
		targets = append(targets, inside, inside+"/index")
	}
	for _, target := range targets {
		if file, found := library.scriptAt(filepath.Join(library.dir, target)); found {
			return []string{file}
		}
	}
	return nil
}

// scriptAt returns the package's file for a path, which may lack its ending or have that of the compiled script.
func (l installed) scriptAt(path string) (string, bool) {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	for _, ending := range l.endings {
		for _, file := range []string{path, stem + ending, path + ending, path + "/index" + ending} {
			if strings.HasPrefix(file, l.dir+"/") && hasEnding(file, l.endings) && isFile(file) {
				return file, true
			}
		}
	}
	return "", false
}

var reexport = text.Pattern(`(?:export (?:type )?(?:\*|\{)[^;'"]*|import \* as \w+ )from ["'](\.[^"']*)|<reference path="([^"]+)`)

// withReexported adds the files whose declarations some files pass on. A package may hold several
// versions of itself, and these are the ones that an import gets.
func (l installed) withReexported(files []string) []string {
	for i := 0; i < len(files) && len(files) < mostParsed; i++ {
		for _, match := range reexport().FindAllStringSubmatch(read(files[i]), -1) {
			file, found := l.scriptAt(filepath.Join(filepath.Dir(files[i]), match[1]+match[2]))
			if found && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// stringsIn flattens a target, which may be an object of conditions.
func stringsIn(target any) (all []string) {
	switch target := target.(type) {
	case string:
		return []string{target}
	case map[string]any:
		for _, condition := range []string{"types", "import", "node", "default", "require"} {
			all = append(all, stringsIn(target[condition])...)
		}
	}
	return all
}
