package guard

import (
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
)

// installed are the names of folders that a package manager fills. Vendored code is not among
// them: it is committed on purpose.
var installed = strings.Fields("node_modules bower_components jspm_packages .pnpm-store .venv .tox .nox __pypackages__ site-packages")

// installedMarkers give away such a folder, whatever it is called.
var installedMarkers = []string{"pyvenv.cfg", "CACHEDIR.TAG"}

func dependencyFolders(changes []git.Change) []string {
	var added []string
	for _, c := range changes {
		if !c.From.Exists() {
			added = append(added, c.Path)
		}
	}
	return DependencyFolders(added)
}

// DependencyFolders returns the outermost folders of installed packages or caches that some files are in.
func DependencyFolders(files []string) []string {
	folders := map[string]bool{}
	for _, file := range files {
		parts := strings.Split(file, "/")
		last := len(parts) - 1
		i := slices.IndexFunc(parts[:last], func(part string) bool { return slices.Contains(installed, part) })
		switch {
		case i >= 0:
			folders[path.Join(parts[:i+1]...)] = true
		case last > 0 && slices.Contains(installedMarkers, parts[last]):
			folders[path.Dir(file)] = true
		}
	}
	var outermost []string
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if !slices.ContainsFunc(outermost, func(outer string) bool { return strings.HasPrefix(folder, outer+"/") }) {
			outermost = append(outermost, folder)
		}
	}
	return outermost
}

var (
	envFile     = regexp.MustCompile(`^\.env(?:\..+)?$`)
	envTemplate = regexp.MustCompile(`\.(?:example|sample|template|tmpl|dist|defaults?|schema)\b`)
)

// TooLarge reports whether a new file is refused for its size.
func TooLarge(settings config.Guards, file string, size int64) bool {
	return settings.MaxFileMB > 0 && float64(size) > settings.MaxFileMB*(1<<20) && !matches(settings.Allow, file)
}

// CheckFiles returns the failures of the guards that need no gate's result.
func (c *Change) CheckFiles() []record.GateResult {
	var secrets, files, protected []record.Finding
	add := func(to *[]record.Finding, file string, line int, message string) {
		*to = append(*to, record.Finding{Kind: record.FindingGuard, File: file, Line: line, Message: message})
	}
	for _, found := range c.Secrets() {
		add(&secrets, found.File, found.Line, "holds a secret ("+found.Rule+")")
	}
	for _, folder := range c.Folders {
		if !matches(c.Settings.Allow, folder) {
			add(&files, folder, 0, "is a new folder of dependencies or caches that git does not ignore")
		}
	}
	for _, f := range c.Files {
		if matches(c.Settings.Protected, f.Path) {
			add(&protected, f.Path, 0, "is protected, and was "+f.verb())
		}
		name, limit := path.Base(f.Path), c.Settings.MaxFileMB
		switch {
		case f.Existed, matches(c.Settings.Allow, f.Path):
		case c.Settings.Secrets && envFile.MatchString(name) && !envTemplate.MatchString(name):
			add(&secrets, f.Path, 0, "is a new environment file that git does not ignore")
		case !f.Moved && TooLarge(c.Settings, f.Path, f.Size):
			megabytes := math.Ceil(10*float64(f.Size)/(1<<20)) / 10 // Rounded down, it might not look over the limit.
			add(&files, f.Path, 0, fmt.Sprintf("is a new file of %.1f MB, over the limit of %g MB", megabytes, limit))
		}
	}
	return slices.Concat(
		failed("secrets", "read the value from the environment or from a file that git ignores; the user can allow a path with guards.allow", secrets),
		failed("files", "remove it, or add it to .gitignore; the user can allow a path with guards.allow", files),
		failed("protected", "put it back as it was; only the user can change guards.protected", protected))
}

func (f File) verb() string {
	switch {
	case !f.Exists:
		return "removed"
	case !f.Existed:
		return "added"
	}
	return "changed"
}
