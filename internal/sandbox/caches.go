package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// caches are the toolchains' folders for sandboxed processes. They are gatekeeper's own, because the
// user's hold what the user has installed: uv and pnpm link from theirs into every project, Poetry
// keeps its environments there, and Go, Cargo and Maven build from theirs.
type caches struct {
	dir  string
	user environment
}

// cacheFolders say where each variable points, among the caches.
var cacheFolders = [][2]string{
	// On Linux, most tools follow the first. The next are for macOS, or for a user who has set them.
	{"XDG_CACHE_HOME", "xdg"},
	{"GOLANGCI_LINT_CACHE", "xdg/golangci-lint"},
	{"PIP_CACHE_DIR", "xdg/pip"},
	{"UV_CACHE_DIR", "xdg/uv"},
	{"POETRY_CACHE_DIR", "xdg/pypoetry"},
	{"PRE_COMMIT_HOME", "xdg/pre-commit"},
	{"YARN_CACHE_FOLDER", "xdg/yarn"},
	{"DENO_DIR", "xdg/deno"},
	{"CCACHE_DIR", "xdg/ccache"},
	{"npm_package_config_node_gyp_devdir", "xdg/node-gyp"},

	{"GOPATH", "go"},
	{"GOMODCACHE", "go/pkg/mod"},
	{"CARGO_HOME", "cargo"},
	{"npm_config_cache", "npm"},
	{"PNPM_HOME", "pnpm"},
	{"COREPACK_HOME", "corepack"},
	{"YARN_GLOBAL_FOLDER", "yarn"},
	{"BUN_INSTALL_CACHE_DIR", "bun"},
	{"UV_TOOL_DIR", "uv-tools"},
	{"UV_PYTHON_INSTALL_DIR", "uv-python"},
	{"MAVEN_USER_HOME", "maven"},
	{"GRADLE_USER_HOME", "gradle"},
	{"CHROME_CONFIG_HOME", "chromium"},
	{"PLAYWRIGHT_BROWSERS_PATH", "playwright"},
	{"PUPPETEER_CACHE_DIR", "puppeteer"},
	{"CYPRESS_CACHE_FOLDER", "cypress"},
}

func (c caches) folder(name string) string { return filepath.Join(c.dir, name) }

func (c caches) create() error {
	if err := os.MkdirAll(c.folder("xdg"), 0o700); err != nil {
		return err
	}
	if named := c.user.get("GOCACHE"); filepath.IsAbs(named) {
		_ = os.MkdirAll(named, 0o755) // Without it, Go gets a cache among the others.
	}
	c.linkInstalled()
	return nil
}

func (c caches) writable() []string { return []string{c.dir, c.goBuildCache()} }

// goBuildCache is the user's, if they have one. Nothing is installed there, and filling another takes minutes.
func (c caches) goBuildCache() string {
	theirs := cmp.Or(c.user.get("GOCACHE"), c.userCache("go-build"))
	if _, err := os.Stat(theirs); err != nil || !filepath.IsAbs(theirs) {
		return c.folder("xdg/go-build")
	}
	return theirs
}

// userCache returns where a tool that follows the platform's custom keeps the user's cache.
func (c caches) userCache(name string) string {
	if runtime.GOOS == "darwin" {
		return c.user.expand("~/Library/Caches/" + name)
	}
	return c.user.expand("$XDG_CACHE_HOME/" + name)
}

// variables point the toolchains at the caches.
func (c caches) variables(workspace string) []string {
	pairs := []string{
		// It also finds what `go install` and `cargo install` put among the caches.
		"PATH=" + cmp.Or(c.user.get("PATH"), "/usr/bin:/bin") + ":" + c.folder("go/bin") + ":" + c.folder("cargo/bin"),
		"GOCACHE=" + c.goBuildCache(),
		"UV_LINK_MODE=" + cmp.Or(c.user.get("UV_LINK_MODE"), "copy"), // No link can be made between two mounts.
		"MAVEN_OPTS=" + strings.TrimSpace(c.user.get("MAVEN_OPTS")+" "+c.mavenOptions()),
		"pnpm_config_store_dir=" + c.pnpmStore(),
	}
	for _, entry := range cacheFolders {
		name, folder := entry[0], entry[1]
		if c.user.get(name) != "0" { // That tells Playwright to keep its browsers in node_modules.
			pairs = append(pairs, name+"="+c.folder(folder))
		}
	}
	if c.user.get("NPM_CONFIG_CACHE") != "" {
		pairs = append(pairs, "NPM_CONFIG_CACHE="+c.folder("npm"))
	}
	// Before version 11, pnpm reads npm's variables. npm warns of this one, so its projects do without.
	if !exists(filepath.Join(workspace, "package-lock.json")) {
		pairs = append(pairs, "npm_config_store_dir="+c.pnpmStore())
	}
	if theirs := c.user.expand("$GRADLE_USER_HOME/caches"); exists(filepath.Join(theirs, "modules-2")) {
		pairs = append(pairs, "GRADLE_RO_DEP_CACHE="+theirs)
	}
	return pairs
}

var mavenRepository = regexp.MustCompile(`-Dmaven\.repo\.local=(\S+)`)

// mavenOptions have Maven 3.9 and later read the user's repository too. An earlier one downloads again.
func (c caches) mavenOptions() string {
	theirs := c.user.expand("~/.m2/repository")
	if named := mavenRepository.FindStringSubmatch(c.user.get("MAVEN_OPTS")); named != nil {
		theirs = named[1]
	}
	options := "-Dmaven.repo.local=" + c.folder("maven/repository")
	if exists(theirs) && !strings.Contains(theirs, " ") {
		options += " -Dmaven.repo.local.tail=" + theirs
	}
	return options
}

func (c caches) pnpmStore() string { return c.folder("pnpm/store") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
