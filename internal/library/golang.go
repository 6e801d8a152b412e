package library

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"gatekeeper/internal/index/syntax"
)

// goModule is one that a project requires, or the standard library.
type goModule struct {
	path, version string
	// dirs are where its source may be.
	dirs []string
}

// findGo takes an import path, or the name by which the project's files know a package.
func findGo(ctx context.Context, p Project, query string) (installed, string, bool) {
	env := p.ask(ctx, p.Root, "go", "env", "GOROOT", "GOVERSION", "GOMODCACHE")
	if len(env) != 3 {
		env = make([]string, 3)
	}
	// A sandbox has a module cache of its own, and unpacks a module there only when it is built.
	caches := []string{env[2], filepath.Join(userHome(), "go/pkg/mod")}
	var modules []goModule
	for _, manifest := range p.filesEndingIn("go.mod") {
		modules = append(modules, requiredBy(manifest, caches)...)
	}
	if env[0] != "" {
		modules = append(modules, goModule{version: env[1], dirs: []string{filepath.Join(env[0], "src")}})
	}
	spelt, _, _ := strings.Cut(query, " ")
	// A dot may be part of the path, as in yaml.v3, or lead to a name.
	for end := len(spelt); end > strings.LastIndex(spelt, "/"); end = strings.LastIndex(spelt[:end], ".") {
		if found, ok := goPackage(modules, spelt[:end]); ok {
			return found, query[end:], true
		}
	}
	short, _, _ := strings.Cut(spelt, ".")
	for _, importPath := range p.goPathsFor(short, modules) {
		if found, ok := goPackage(modules, importPath); ok {
			return found, query[len(short):], true
		}
	}
	return installed{}, "", false
}

func requiredBy(manifest string, caches []string) (modules []goModule) {
	parsed, err := modfile.Parse(manifest, []byte(read(manifest)), nil)
	if err != nil {
		return nil
	}
	dir := filepath.Dir(manifest)
	for _, required := range parsed.Require {
		used := required.Mod
		for _, r := range parsed.Replace {
			if r.Old.Path == required.Mod.Path && (r.Old.Version == "" || r.Old.Version == required.Mod.Version) {
				used = r.New
			}
		}
		m := goModule{
			path: required.Mod.Path, version: used.Version, dirs: []string{filepath.Join(dir, "vendor", required.Mod.Path)},
		}
		if used.Version == "" {
			m.version = "(replaced by " + used.Path + ")"
			if !filepath.IsAbs(used.Path) {
				used.Path = filepath.Join(dir, used.Path)
			}
			m.dirs = append(m.dirs, used.Path)
		} else {
			folder, _ := module.EscapePath(used.Path)
			version, _ := module.EscapeVersion(used.Version)
			for _, cache := range caches {
				m.dirs = append(m.dirs, filepath.Join(cache, folder+"@"+version))
			}
		}
		modules = append(modules, m)
	}
	return modules
}

func goPackage(modules []goModule, importPath string) (installed, bool) {
	for _, m := range modules {
		inside, found := strings.CutPrefix(importPath+"/", strings.TrimPrefix(m.path+"/", "/"))
		if !found {
			continue
		}
		for _, dir := range m.dirs {
			dir = filepath.Join(dir, inside)
			library := installed{name: importPath, version: m.version, dir: dir, endings: []string{".go"}, isFlat: true}
			library.entries = library.files()
			if filepath.IsAbs(dir) && len(library.entries) > 0 {
				return library, true
			}
		}
	}
	return installed{}, false
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// goPathsFor returns the import paths that a short name may stand for: those that the project's files
// import, and then those of its modules.
func (p Project) goPathsFor(short string, modules []goModule) (paths []string) {
	fits := func(importPath string) bool {
		last := path.Base(majorVersion.ReplaceAllString(importPath, ""))
		return last == short || last == "go-"+short || last == short+"-go"
	}
	for _, file := range p.filesEndingIn(".go") {
		source := read(file)
		if !strings.Contains(source, short+".") {
			continue
		}
		outline, _, err := syntax.For(file).Parse(source)
		if err != nil {
			continue
		}
		for _, imported := range outline.Imports {
			if fits(imported.Module) || imported.As == short {
				paths = append(paths, imported.Module)
			}
		}
		if paths != nil {
			break
		}
	}
	for _, m := range modules {
		if fits(m.path) {
			paths = append(paths, m.path)
		}
	}
	return paths
}
