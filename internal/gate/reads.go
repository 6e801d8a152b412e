package gate

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// programsOf are the programs that read only one ecosystem's sources.
var programsOf = map[string]string{
	"go":     "go gofmt goimports golangci-lint staticcheck gotestsum",
	"node":   "jest vitest mocha tape ava tsc eslint biome oxlint",
	"python": "pytest mypy ruff pyright flake8 pylint black unittest",
	"cargo":  "cargo rustfmt",
	"maven":  "mvn mvnw",
	"gradle": "gradle gradlew",
}

// Reads reports whether a gate can notice a change to a file. A command that is not known is taken to
// read everything, on the user's word.
func Reads(g record.Gate, root, file string) bool {
	if e := ecosystemOf(g); e != nil && e.sources != nil {
		return IsWithin(file, g.Dir) && e.reads(file)
	}
	if g.Detected() && !IsWithin(file, g.Dir) {
		return false
	}
	readers, allKnown := readersOf(g.Run, filepath.Join(root, g.Dir), true)
	if !allKnown || len(readers) == 0 || !code.IsCode(file) {
		return true
	}
	return slices.ContainsFunc(readers, func(e *ecosystem) bool { return e.reads(file) })
}

func (e *ecosystem) reads(file string) bool {
	return strings.Contains("/"+file, "/testdata/") || slices.Contains(e.sources, path.Ext(file)) ||
		slices.Contains(e.sources, path.Base(file))
}

// readersOf returns the ecosystems of a line's programs, and whether every one has one.
func readersOf(line, dir string, followMake bool) (readers []*ecosystem, allKnown bool) {
	for _, c := range commandsOf(line, dir) {
		own, isCall := c.call()
		switch {
		case !isCall:
			return nil, false
		case slices.Contains([]string{"echo", "printf", "true", "mkdir"}, own.tool()):
		case own.tool() == "make" && followMake && !own.hasFlag("-"):
			recipe := strings.Join(makeLines(own), "\n")
			inner, known := readersOf(recipe, c.dir, false)
			if !known {
				return nil, false
			}
			readers = append(readers, inner...)
		default:
			e := own.ecosystem()
			if e == nil {
				return nil, false
			}
			readers = append(readers, e)
		}
	}
	return readers, true
}

func (c call) ecosystem() *ecosystem {
	if c.tool() == "node --test" {
		return ecosystemOf(record.Gate{Ecosystem: "node"})
	}
	for name, programs := range programsOf {
		if slices.Contains(strings.Fields(programs), path.Base(c.words[0])) && c.tool() != "go run" &&
			c.tool() != "cargo run" {
			return ecosystemOf(record.Gate{Ecosystem: name})
		}
	}
	return nil
}

// Unread returns the changed files that leave a step unverified: its own code that none of some gates reads, or
// if it changed no code, everything unless they read some of it.
func Unread(gates []record.Gate, root string, paths []string) []string {
	isRead := func(file string) bool {
		return slices.ContainsFunc(gates, func(g record.Gate) bool { return Reads(g, root, file) })
	}
	// Files of one kind in one folder fare alike, and each answer may read scripts.
	known := map[string]bool{}
	var unread []string
	anyRead := false
	for _, file := range paths {
		kind := path.Join(path.Dir(file), "*"+path.Ext(file))
		if !code.IsCode(file) {
			kind = file
		}
		if _, asked := known[kind]; !asked && (code.IsCode(file) || !anyRead) {
			known[kind] = isRead(file)
		}
		anyRead = anyRead || known[kind]
		if !known[kind] && code.IsCode(file) && code.RoleOf(file) == code.Source {
			unread = append(unread, file)
		}
	}
	if !anyRead {
		return paths
	}
	return unread
}
