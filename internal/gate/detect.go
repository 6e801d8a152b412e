package gate

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// ecosystem is a family of build tools.
type ecosystem struct {
	name   string
	detect func(*project) []record.Gate
	// manifests are the files that its gates come from, where a gate does not say which.
	manifests []string
	// sources are the extensions and names of the files that its gates can notice a change to.
	// None means any file.
	sources []string
	// notSetUp tells a failure that is only a missing installation from a real one.
	notSetUp func(root string, g record.Gate, output string) bool
}

var ecosystems = []ecosystem{
	{
		name:      "go",
		detect:    detectGo,
		manifests: []string{"go.mod"},
		sources:   strings.Fields(".go .s .c .h go.mod go.sum go.work"),
	},
	{name: "node", detect: detectNode, notSetUp: nodeNotInstalled,
		sources: strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .json .snap .css .scss .html")},
	{name: "python", detect: detectPython, manifests: slices.Concat(pythonManifests, pythonLists), notSetUp: pythonToolMissing,
		sources: strings.Fields(".py .pyi .pyx pyproject.toml setup.cfg pytest.ini")},
	{
		name:      "cargo",
		detect:    detectCargo,
		manifests: []string{"Cargo.toml"},
		sources:   strings.Fields(".rs Cargo.toml Cargo.lock"),
	},
	{
		name:      "maven",
		detect:    detectMaven,
		manifests: []string{"pom.xml"},
		sources:   strings.Fields(".java .kt .scala .groovy .xml .properties"),
	},
	{name: "gradle", detect: detectGradle, manifests: gradleFiles,
		sources: strings.Fields(".java .kt .scala .groovy .xml .properties .gradle .kts")},
	{
		name:     "ruby",
		detect:   detectRuby,
		notSetUp: gemsMissing,
		sources:  strings.Fields(".rb .erb .rake .gemspec Gemfile Gemfile.lock"),
	},
	{name: "php", detect: detectPHP, sources: strings.Fields(".php composer.json composer.lock")},
	{
		name:    "dotnet",
		detect:  detectDotnet,
		sources: strings.Fields(".cs .fs .vb .razor .cshtml .csproj .fsproj .props .targets .sln .slnx"),
	},
	{
		name:    "cmake",
		detect:  detectCMake,
		sources: strings.Fields(".c .cc .cpp .cxx .h .hh .hpp .hxx .in .cmake CMakeLists.txt"),
	},
	{name: "make", detect: detectMake, manifests: makefiles, notSetUp: makeToolMissing},
	{name: anyEcosystem, detect: func(*project) []record.Gate { return nil }, notSetUp: makeToolMissing},
}

func ecosystemOf(g record.Gate) *ecosystem {
	if i := slices.IndexFunc(ecosystems, func(e ecosystem) bool { return e.name == g.Ecosystem }); i >= 0 {
		return &ecosystems[i]
	}
	return nil
}

// Detect returns the gates that a project's manifests imply. Files are its paths, relative to root.
func Detect(root string, files []string) []record.Gate {
	p := &project{root: root, files: slices.DeleteFunc(slices.Clone(files), isSample)}
	for _, e := range ecosystems {
		for _, g := range e.detect(p) {
			g.Ecosystem, g.Baseline = e.name, g.Kind == record.GateLint
			g.Source = cmp.Or(g.Source, p.firstOf(g.Dir, e.manifests...))
			if g.Dir != "" {
				g.Name += " (" + g.Dir + ")"
			}
			p.gates = append(p.gates, g)
		}
	}
	sortByKind(p.gates)
	return p.gates
}

var kindOrder = []record.GateKind{record.GateBuild, record.GateLint, record.GateTest}

// sortByKind orders gates build, lint, test. One of no known kind stays before the gate that
// followed it, for which it may prepare something.
func sortByKind(gates []record.Gate) {
	ranks := map[string]int{}
	rank := len(kindOrder)
	for _, g := range slices.Backward(gates) {
		if g.Kind == "" {
			ranks[g.Name] = rank
		} else {
			ranks[g.Name] = slices.Index(kindOrder, g.Kind)
			rank = min(rank, ranks[g.Name])
		}
	}
	slices.SortStableFunc(gates, func(a, b record.Gate) int { return cmp.Compare(ranks[a.Name], ranks[b.Name]) })
}

// sampleFolders hold manifests that are not the project's own.
var sampleFolders = strings.Fields("node_modules vendor third_party testdata fixtures __fixtures__ examples example templates site-packages venv")

func isSample(file string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if folder != "." && strings.HasPrefix(folder, ".") || slices.Contains(sampleFolders, folder) {
			return true
		}
	}
	return false
}

// IsWithin reports whether a path of the checkout is a folder, or lies beneath it. The root is "" or ".".
func IsWithin(file, dir string) bool {
	return dir == "" || dir == "." || file == dir || strings.HasPrefix(file, dir+"/")
}

// project is a checkout under detection.
type project struct {
	root  string
	files []string
	// gates are those found so far.
	gates []record.Gate
}

// dirsWith returns the folders that hold a file with one of the names, parents first.
func (p *project) dirsWith(names ...string) []string {
	var dirs []string
	for _, file := range p.files {
		if slices.Contains(names, path.Base(file)) && p.has("", file) {
			dirs = append(dirs, relativeDir(path.Dir(file)))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// outermost drops the folders that lie inside another of them.
func outermost(dirs []string) []string {
	var outer []string
	for _, dir := range dirs {
		if !slices.ContainsFunc(outer, func(parent string) bool { return IsWithin(dir, parent) }) {
			outer = append(outer, dir)
		}
	}
	return outer
}

// has looks on disk, so it sees ignored files too.
func (p *project) has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(p.root, dir, name))
		return err == nil
	})
}

// firstOf returns the path of the first of some files that a folder has, or "".
func (p *project) firstOf(dir string, names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return p.has(dir, name) }); i >= 0 {
		return path.Join(dir, names[i])
	}
	return ""
}

// hasFile reports whether any file below a folder has a name with some ending.
func (p *project) hasFile(dir, ending string) bool {
	return slices.ContainsFunc(p.files, func(file string) bool {
		return strings.HasSuffix(file, ending) && IsWithin(file, dir)
	})
}

// placeOf returns a file's path, with the line where a pattern last matches.
func (p *project) placeOf(file, pattern string) string {
	source := p.read("", file)
	matches := regexp.MustCompile(pattern).FindAllStringIndex(source, -1)
	if len(matches) == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, 1+strings.Count(source[:matches[len(matches)-1][0]], "\n"))
}

// read returns the text of those of the named files that exist.
func (p *project) read(dir string, names ...string) string {
	var all strings.Builder
	for _, name := range names {
		all.WriteString(text.ReadOrEmpty(filepath.Join(p.root, dir, name)) + "\n")
	}
	return all.String()
}

// upward returns dir and each of its parents, ending with the root.
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != "" {
		dir = relativeDir(path.Dir(dir))
		dirs = append(dirs, dir)
	}
	return dirs
}
