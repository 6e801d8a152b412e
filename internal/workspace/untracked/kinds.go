package untracked

import (
	"path/filepath"
	"slices"
	"strings"
)

// kind is what an ignored file or folder holds.
type kind int

const (
	// plainFiles are settings, hooks, generated sources and data.
	plainFiles kind = iota
	nodePackages
	pythonPackages
	otherPackages
)

// packageFolders are the other package managers' folders, each with the lock files that may stand beside it.
var packageFolders = map[string][]string{
	"vendor": {"composer.lock", "Gemfile.lock", "go.sum", "Cargo.lock"}, "deps": {"mix.lock"}, "Pods": {"Podfile.lock"},
	".yarn": {"yarn.lock"}, ".terraform": {".terraform.lock.hcl"},
}

func kindOf(folder string) kind {
	switch {
	case filepath.Base(folder) == "node_modules":
		return nodePackages
	case isVenv(folder), exists(folder + "/conda-meta"):
		return pythonPackages
	case lockBeside(folder) != "", strings.Contains(folder, "/.yarn/"), strings.HasSuffix(folder, "/vendor/bundle"):
		return otherPackages
	}
	return plainFiles
}

func isVenv(folder string) bool { return exists(folder + "/pyvenv.cfg") }

// lockBeside returns the lock file that one of packageFolders was installed from.
func lockBeside(folder string) string {
	for _, name := range packageFolders[filepath.Base(folder)] {
		if lock := filepath.Join(filepath.Dir(folder), name); exists(lock) {
			return lock
		}
	}
	return ""
}

var cacheNames = []string{
	".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".next", ".turbo", ".nx", ".angular",
	".parcel-cache", ".gradle", ".ccache", ".zig-cache", ".stack-work", "dist-newstyle",
}

// buildFolders are caches when one of their manifests stands beside them.
var buildFolders = map[string][]string{
	"target": {"Cargo.toml", "pom.xml", "build.sbt"},
	"build":  {"build.gradle", "build.gradle.kts"},
	".build": {"Package.swift"},
	"_build": {"mix.exs", "dune-project"},
}

// isCache reports whether a folder holds only what its tool makes again when it is missing. Such a folder is
// not copied, since it may hold what was built from other code, and a workspace keeps its own.
func isCache(folder string, within kind) bool {
	parent, name := filepath.Split(folder)
	if name == "__pycache__" {
		return true
	}
	if within != plainFiles {
		// A package may ship a folder of any other name.
		return strings.HasSuffix(parent, "/node_modules/") && slices.Contains([]string{".cache", ".vite", ".vitest"}, name)
	}
	if slices.Contains(cacheNames, name) {
		return true
	}
	if slices.ContainsFunc(buildFolders[name], func(manifest string) bool { return exists(parent + manifest) }) {
		return true
	}
	return exists(folder+"/CACHEDIR.TAG") && !isVenv(folder) // uv tags its environments too.
}

// isConfiguredBuild reports whether a folder was set up by CMake or Meson, which tie it to one source folder.
func isConfiguredBuild(folder string) bool {
	return exists(folder+"/CMakeCache.txt") || exists(folder+"/meson-private")
}

// mayNameItsPlace reports whether a file among packages is of a sort that installers write absolute paths into.
func mayNameItsPlace(file string) bool {
	dir, name := filepath.Split(file)
	switch filepath.Base(dir) {
	case "bin", ".bin", "node_modules", "site-packages":
		return true
	}
	return name == "pyvenv.cfg" || name == "direct_url.json"
}

// IsPythonEnvironment reports whether a folder is a virtual or conda environment.
func IsPythonEnvironment(folder string) bool { return kindOf(folder) == pythonPackages }

// IsManaged reports whether a tool keeps a folder up to date by itself: a cache, a configured build, or
// installed packages.
func IsManaged(folder string) bool {
	return isCache(folder, plainFiles) || isConfiguredBuild(folder) || kindOf(folder) != plainFiles
}
