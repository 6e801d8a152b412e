package sandbox

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/mod/module"
)

// Borrowing fills the caches from the user's. It saves downloads, and brings private dependencies
// for which the sandbox has no credentials. Whatever fails here is left for the tool to fetch.

// linkInstalled links to the user's settings for tools, and to the programs and browsers that the
// tools have installed. A sandboxed process can add to them, and cannot change them.
func (c caches) linkInstalled() {
	for _, name := range []string{"config.toml", "config"} {
		link(c.user.expand("$CARGO_HOME/"+name), c.folder("cargo/"+name))
	}
	for _, name := range []string{"gradle.properties", "init.d", "init.gradle"} {
		link(c.user.expand("$GRADLE_USER_HOME/"+name), c.folder("gradle/"+name))
	}
	named := func(variable, otherwise string) string { return cmp.Or(c.user.get(variable), c.user.expand(otherwise)) }
	for _, installed := range []struct{ theirs, pattern, ours string }{
		{filepath.Join(c.userGoPath(), "bin"), "*", "go/bin"},
		{named("UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"), "[a-z]*", "uv-python"},
		{named("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"), "v1/*/*", "corepack"},
		{named("PLAYWRIGHT_BROWSERS_PATH", c.userCache("ms-playwright")), "*-*", "playwright"},
		{named("PUPPETEER_CACHE_DIR", "~/.cache/puppeteer"), "*/*-*", "puppeteer"},
		{named("CYPRESS_CACHE_FOLDER", c.userCache("Cypress")), "[0-9]*", "cypress"},
	} {
		for _, name := range glob(installed.theirs, installed.pattern) {
			link(filepath.Join(installed.theirs, name), filepath.Join(c.folder(installed.ours), name))
		}
	}
}

func (c caches) userGoPath() string {
	first, _, _ := strings.Cut(c.user.get("GOPATH"), ":")
	return cmp.Or(first, c.user.expand("~/go"))
}

// prepareFor readies the caches for the lock files in a workspace's top three levels.
func (c caches) prepareFor(workspace string) {
	_ = fs.WalkDir(os.DirFS(workspace), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || name == "." {
			return nil
		}
		file := filepath.Join(workspace, name)
		switch base := entry.Name(); {
		case entry.IsDir() && (base[0] == '.' || base == "node_modules" || strings.Count(name, "/") == 2):
			return fs.SkipDir
		case !entry.Type().IsRegular():
		case base == "go.sum":
			c.borrowModules(file)
		case base == "Cargo.lock":
			c.borrowCrates(file)
		case base == "pnpm-lock.yaml":
			c.adoptModules(filepath.Dir(file))
		}
		return nil
	})
}

func (c caches) borrowModules(sumFile string) {
	theirs := filepath.Join(cmp.Or(c.user.get("GOMODCACHE"), filepath.Join(c.userGoPath(), "pkg/mod")), "cache/download")
	ours := c.folder("go/pkg/mod/cache/download")
	sums, _ := os.ReadFile(sumFile)
	for line := range strings.Lines(string(sums)) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyManifest := strings.CutSuffix(fields[1], "/go.mod")
		folder, pathErr := module.EscapePath(fields[0])
		version, versionErr := module.EscapeVersion(version)
		if pathErr != nil || versionErr != nil {
			continue
		}
		endings := []string{".info", ".zip", ".ziphash"}
		if onlyManifest {
			endings = []string{".mod"}
		}
		for _, ending := range endings {
			copyMissing(theirs, ours, folder+"/@v/"+version+ending)
		}
	}
}

var crateWord = regexp.MustCompile(`^\w[\w.+-]*$`)

func (c caches) borrowCrates(lockFile string) {
	var lock struct {
		Package []struct{ Name, Version, Source string }
	}
	if _, err := toml.DecodeFile(lockFile, &lock); err != nil {
		return
	}
	theirs, ours := c.user.expand("$CARGO_HOME"), c.folder("cargo")
	registries := glob(filepath.Join(theirs, "registry/index"), "*")
	for _, crate := range lock.Package {
		if address, fromGit := strings.CutPrefix(crate.Source, "git+"); fromGit {
			c.borrowGitCrate(address)
			continue
		}
		if crate.Source == "" || !crateWord.MatchString(crate.Name) || !crateWord.MatchString(crate.Version) {
			continue
		}
		for _, registry := range registries {
			copyMissing(theirs, ours, path.Join("registry/index", registry, "config.json"))
			copyMissing(theirs, ours, path.Join("registry/index", registry, ".cache", crateIndexPath(crate.Name)))
			copyMissing(theirs, ours, path.Join("registry/cache", registry, crate.Name+"-"+crate.Version+".crate"))
		}
	}
}

// borrowGitCrate copies Cargo's clone of a repository, whose folder has the repository's name and a hash.
func (c caches) borrowGitCrate(address string) {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	name := strings.TrimSuffix(path.Base(address), ".git")
	if !crateWord.MatchString(name) {
		return
	}
	theirs := c.user.expand("$CARGO_HOME")
	for _, clone := range glob(theirs, "git/db/"+name+"-*") {
		_ = fs.WalkDir(os.DirFS(theirs), clone, func(file string, _ fs.DirEntry, _ error) error {
			copyMissing(theirs, c.folder("cargo"), file)
			return nil
		})
	}
}

// crateIndexPath returns where a registry's index has a crate.
func crateIndexPath(name string) string {
	name = strings.ToLower(name)
	switch len(name) {
	case 1:
		return "1/" + name
	case 2:
		return "2/" + name
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}

// glob returns the names below a folder that match a pattern.
func glob(folder, pattern string) []string {
	if !filepath.IsAbs(folder) {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	return names
}

func link(target, name string) {
	if exists(name) || !exists(target) {
		return
	}
	_ = os.MkdirAll(filepath.Dir(name), 0o755)
	_ = os.Symlink(target, name)
}

// copyMissing copies a file from one folder to another that lacks it. It appears whole or not at all.
func copyMissing(from, to, name string) {
	target := filepath.Join(to, name)
	if exists(target) {
		return
	}
	source, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return
	}
	defer func() { _ = source.Close() }()
	_ = replaceFile(target, source)
}

func replaceFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(name), ".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if _, err := io.Copy(partial, content); err != nil {
		_ = partial.Close()
		return err
	}
	if err := partial.Close(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), name)
}
