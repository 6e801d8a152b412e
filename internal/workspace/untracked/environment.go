package untracked

import (
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// environment is gatekeeper's own variables, and those that a workspace gets in their place.
type environment struct {
	own, set map[string]string
}

func newEnvironment(pairs []string) *environment {
	e := &environment{own: map[string]string{}, set: map[string]string{}}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e.own[name] = value
	}
	return e
}

// paths returns the absolute paths that the variables hold.
func (e *environment) paths() []string {
	var paths []string
	for _, value := range e.own {
		for _, path := range filepath.SplitList(value) {
			if filepath.IsAbs(path) && !strings.HasPrefix(path, "//") { // The latter is the rest of a URL.
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// folder returns a variable's value, or else a path in the home folder.
func (e *environment) folder(name, inHome string) string {
	if value := e.own[name]; value != "" {
		return value
	}
	return filepath.Join(e.own["HOME"], inHome)
}

// changes returns the variables that were set, and those that name something that has moved.
func (e *environment) changes(m *moves) []string {
	var pairs []string
	for name, value := range e.set {
		pairs = append(pairs, name+"="+m.apply(value))
	}
	for name, value := range e.own {
		if _, isSet := e.set[name]; !isSet && mayMove(name) && m.affect(value) {
			pairs = append(pairs, name+"="+m.apply(value))
		}
	}
	slices.Sort(pairs)
	return pairs
}

// mayMove is false for the shell's own variables, and for those that whoever starts a process decides on.
func mayMove(name string) bool {
	if strings.HasPrefix(name, "GATEKEEPER_") || strings.HasPrefix(name, "GIT_") {
		return false
	}
	return !slices.Contains([]string{"HOME", "PWD", "OLDPWD", "_", "TMPDIR", "SSH_AUTH_SOCK"}, name)
}

var cargoFolderSetting = text.Pattern(`(?m)^\s*(?:build\.)?(target|build)-dir\s*=\s*["']([^"']*)`)

// separateCargo gives the workspace build folders of its own where the user's are shared between projects. Cargo
// files a build under the package's path within its project, so it would take the checkout's for the workspace's.
func (j *job) separateCargo() {
	if !j.project.uses(rust) {
		return
	}
	shared := map[string]bool{}
	for _, name := range []string{"config.toml", "config"} {
		users := readText(filepath.Join(j.env.folder("CARGO_HOME", ".cargo"), name))
		for _, setting := range cargoFolderSetting().FindAllStringSubmatch(users, -1) {
			shared[setting[1]] = true
		}
		projects := readText(filepath.Join(j.Workspace, ".cargo", name))
		for _, setting := range cargoFolderSetting().FindAllStringSubmatch(projects, -1) {
			shared[setting[1]] = filepath.IsAbs(setting[2])
		}
	}
	isOutside := func(name string) bool { return filepath.IsAbs(j.env.own[name]) && !j.moves.affect(j.env.own[name]) }
	if shared["target"] || isOutside("CARGO_TARGET_DIR") || isOutside("CARGO_BUILD_TARGET_DIR") {
		j.env.set["CARGO_TARGET_DIR"] = filepath.Join(j.Tools, "cargo-target")
	}
	if shared["build"] || isOutside("CARGO_BUILD_BUILD_DIR") {
		j.env.set["CARGO_BUILD_BUILD_DIR"] = filepath.Join(j.Tools, "cargo-build")
	}
}

// forbidHardLinks stops uv and pnpm from linking their caches' files into the workspace. The user's packages are
// links to the same files, so an edit in the workspace would change them.
func (j *job) forbidHardLinks() {
	if j.project.uses(python) && j.env.own["UV_LINK_MODE"] != "clone" {
		j.env.set["UV_LINK_MODE"] = "copy"
	}
	if j.project.hasLock(node, "pnpm-lock.yaml") {
		j.env.set["npm_config_package_import_method"] = "clone-or-copy"
		j.env.set["pnpm_config_package_import_method"] = "clone-or-copy" // Its name from pnpm 11 on.
	}
}
