package library

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/proc"
)

var pythonFiles = []string{".pyi", ".py"}

// findPython takes a module's name, or that of the distribution which has it.
func findPython(ctx context.Context, p Project, query string) (installed, string, bool) {
	if rest, found := strings.CutPrefix(query, "os.path"); found {
		query = "posixpath" + rest // The os module picks it when it is imported.
	}
	names := splitNames(query)
	folders, version := p.pythonPath(ctx)
	for _, folder := range folders {
		top, release := pythonRelease(folder, names[0])
		at, rest := filepath.Join(folder, top), names[1:]
		if pythonModule(at) == nil && !isDir(at) {
			continue
		}
		library := installed{name: top, version: release, dir: at, endings: pythonFiles}
		if release == "" && !strings.HasSuffix(folder, "-packages") {
			library.version = version
		}
		if !isDir(at) {
			library.dir, library.endings, library.isFlat = folder, []string{"/" + top + ".py", "/" + top + ".pyi"}, true
		}
		// A function is often named after the module that has it, so the last name is never taken for a module here.
		for len(rest) > 1 && (isDir(filepath.Join(at, rest[0])) || pythonModule(filepath.Join(at, rest[0])) != nil) {
			at, library.name, rest = filepath.Join(at, rest[0]), library.name+"."+rest[0], rest[1:]
		}
		library.entries = pythonModule(at)
		if inner := pythonModule(filepath.Join(at, strings.Join(rest, "/"))); len(rest) == 1 && inner != nil {
			if declared, _ := library.search(rest); len(declared) == 0 || declared[0].Parent != "" {
				library.name, library.entries, rest = library.name+"."+rest[0], inner, nil
			}
		}
		// A package such as pytest passes on what a private one beside it declares.
		if private := filepath.Join(folder, "_"+top); isDir(private) {
			library.parts = []installed{{name: "_" + top, version: release, dir: private, endings: pythonFiles}}
		}
		return library, strings.Join(rest, "."), true
	}
	return installed{}, "", false
}

// pythonModule returns the file of the module at a path that has no ending, if there is one.
func pythonModule(at string) []string {
	for _, ending := range []string{"/__init__.py", "/__init__.pyi", ".py", ".pyi"} {
		if isFile(at + ending) {
			return []string{at + ending}
		}
	}
	return nil
}

// pythonPath returns the folders that the project's Python imports from, and its version.
func (p Project) pythonPath(ctx context.Context) (folders []string, version string) {
	// -I keeps the project's own files from being imported.
	const script = "import sys, site; print('Python ' + sys.version.split()[0], site.getusersitepackages(), *sys.path, sep='\\n')"
	system := p.ask(ctx, "/", "python3", "-I", "-c", script)
	if len(system) > 0 {
		version, folders = system[0], system[1:]
	}
	for _, environment := range p.pythonEnvironments(ctx) {
		if own := glob(environment, "lib/python*/site-packages"); own != nil {
			// Of the system's folders only the standard library counts, since the rest has other versions.
			standard := slices.DeleteFunc(folders, func(folder string) bool { return strings.HasSuffix(folder, "-packages") })
			return append(own, standard...), version
		}
	}
	return folders, version
}

// pythonEnvironments returns the places where the project's environment may be, the likeliest first.
func (p Project) pythonEnvironments(ctx context.Context) (places []string) {
	dirs := []string{p.Root}
	for _, manifest := range p.filesEndingIn("pyproject.toml", "requirements.txt", "setup.py") {
		dirs = append(dirs, filepath.Dir(manifest))
	}
	for _, dir := range dirs {
		for _, marker := range glob(dir, "*/pyvenv.cfg") {
			places = append(places, filepath.Dir(marker))
		}
	}
	places = append(places, proc.Getenv(p.Env, "VIRTUAL_ENV"))
	if len(places) == 1 && isFile(filepath.Join(p.Root, "poetry.lock")) {
		places = append(places, p.ask(ctx, p.Root, "poetry", "--no-plugins", "env", "info", "--path")...)
	}
	return slices.DeleteFunc(places, func(place string) bool { return !filepath.IsAbs(place) })
}

// pythonRelease returns the top module and the version of the distribution that has a name, or a module of that name.
func pythonRelease(folder, name string) (top, version string) {
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "-", "_")) }
	top = name
	for _, info := range glob(folder, "*.dist-info") {
		distribution, release, _ := strings.Cut(strings.TrimSuffix(filepath.Base(info), ".dist-info"), "-")
		modules := recordedModules(read(filepath.Join(info, "RECORD")))
		switch {
		case slices.Contains(modules, name):
			return name, release
		case plain(distribution) == plain(name) && modules != nil:
			top, version = modules[0], release
		}
	}
	return top, version
}

// recordedModules returns the top modules in a distribution's list of files, the public ones first.
func recordedModules(record string) (modules []string) {
	for line := range strings.Lines(record) {
		file, _, _ := strings.Cut(line, ",")
		top, _, _ := strings.Cut(strings.TrimSuffix(file, filepath.Ext(file)), "/")
		if hasEnding(file, pythonFiles) && top != ".." && !slices.Contains(modules, top) {
			modules = append(modules, top)
		}
	}
	slices.SortStableFunc(modules, func(a, b string) int { return privacy(a) - privacy(b) })
	return modules
}

// privacy is 1 for a name that starts with an underscore.
func privacy(name string) int {
	if strings.HasPrefix(name, "_") {
		return 1
	}
	return 0
}
