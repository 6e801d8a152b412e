package guard

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

var (
	sourceExtensions = strings.Fields(".go .py .pyi .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .java .kt .scala .c .h .cc .cpp .hpp .cs .rb .php .swift .sh .sql")
	// outputFolders hold what a build wrote, when they stand beside one of the manifests.
	outputFolders = strings.Fields("dist build out target coverage htmlcov vendor obj")
	manifests     = strings.Fields("package.json Cargo.toml pyproject.toml setup.py go.mod pom.xml build.gradle build.gradle.kts CMakeLists.txt Makefile composer.json Gemfile")
)

func isSource(file string) bool { return slices.Contains(sourceExtensions, path.Ext(file)) }

// IgnoredSources returns the source files among some ignored files and folders for which isNew
// holds. The gates see those, and a fresh clone will not.
func IgnoredSources(root string, ignored []string, isNew func(file string) bool) []string {
	const mostEntries = 5000
	checkout := os.DirFS(root)
	holdsAny := func(dir string, names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := fs.Stat(checkout, path.Join(dir, name))
			return err == nil
		})
	}
	var sources []string
	for _, start := range ignored {
		entries := 0
		_ = fs.WalkDir(checkout, path.Clean(start), func(file string, entry fs.DirEntry, _ error) error {
			name := path.Base(file)
			switch entries++; {
			case entry == nil, entries > mostEntries:
				return fs.SkipAll
			case !entry.IsDir():
				if isSource(file) && isNew(file) {
					sources = append(sources, file)
				}
			case name[0] == '.', slices.Contains(installed, name), holdsAny(file, installedMarkers),
				slices.Contains(outputFolders, name) && holdsAny(path.Dir(file), manifests):
				return fs.SkipDir
			}
			return nil
		})
	}
	return sources
}
