// Package library answers with the signatures and docs of the libraries that a project has installed.
// It reads their source on this machine, and never asks a registry.
package library

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

// Project is a tree whose libraries are asked about.
type Project struct {
	Root string
	// Files are its files, from the root. Its manifests say which languages it has, and where.
	Files []string
	// Env has NAME=value pairs that its toolchains see, beyond this process's own.
	Env []string
}

// installed is one version of a library, or one package or module of it.
type installed struct {
	name, version, summary string
	// dir holds its source, and endings are those of the files to read there.
	dir     string
	endings []string
	// entries are the files that an import of it leads to.
	entries []string
	// isFlat says that the folders inside dir are other packages.
	isFlat bool
	// parts are the libraries whose declarations it may pass on as its own.
	parts []installed
}

// finder looks for the library that starts a query, and returns the names that follow it.
type finder func(ctx context.Context, p Project, query string) (found installed, rest string, ok bool)

// ecosystems are tried in this order, each if the project has a file with one of its endings.
var ecosystems = []struct {
	endings []string
	find    finder
}{
	{[]string{"package.json"}, findNode},
	{[]string{"Cargo.toml"}, findCrate},
	{[]string{"go.mod"}, findGo},
	{[]string{".py", "pyproject.toml"}, findPython},
}

var validQuery = regexp.MustCompile(`^[@\w][\w@/.:~$# -]*$`)

// Describe answers a query, which is a library as the project imports it and perhaps a name in it:
// "zod", "zod ZodString.email", "net/http.Client", "serde_json::from_str".
func (p Project) Describe(ctx context.Context, query string) (string, error) {
	query = strings.TrimSuffix(strings.TrimSpace(query), "()")
	if !validQuery.MatchString(query) || strings.Contains(query, "..") {
		return "", fmt.Errorf("%q is not a library's name; give one as it is imported, and then any name in it",
			text.Line(query, 80))
	}
	var answers []string
	var problem error
	for _, e := range ecosystems {
		if len(p.filesEndingIn(e.endings...)) == 0 {
			continue
		}
		found, rest, ok := e.find(ctx, p, query)
		if !ok {
			continue
		}
		answer, err := found.describe(splitNames(rest))
		if err != nil {
			problem = err
			continue
		}
		answers = append(answers, answer)
	}
	if answers != nil {
		return strings.Join(answers, "\n\n"), nil
	}
	if problem != nil {
		return "", problem
	}
	return "", fmt.Errorf("no installed Go, Python, JavaScript or Rust library matches %q; "+
		"give its name as it is imported, or install the project's dependencies first", query)
}

func splitNames(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(" .:#/", r) })
}

// filesEndingIn returns full paths, the nearest to the root first.
func (p Project) filesEndingIn(endings ...string) (files []string) {
	for _, file := range p.Files {
		if hasEnding(file, endings) && !strings.Contains("/"+file, "/testdata/") {
			files = append(files, filepath.Join(p.Root, file))
		}
	}
	slices.SortStableFunc(files, byDepth)
	return files
}

func byDepth(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }

func hasEnding(file string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(file, ending) })
}

// ask returns the lines that a toolchain prints about itself, or nothing if it fails.
func (p Project) ask(ctx context.Context, dir string, argv ...string) []string {
	program, found := proc.FindIn(p.Env, argv[0])
	if !found {
		return nil
	}
	var out bytes.Buffer
	result, err := proc.Run(ctx, proc.Spec{
		Argv: append([]string{program}, argv[1:]...), Dir: dir, Env: append(slices.Clone(p.Env), "GOPROXY=off"),
		Stdout: &out, Timeout: time.Minute,
	})
	if err != nil || !result.OK() {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// read returns nothing for what is not a plain file of a size that is worth parsing.
func read(path string) string {
	const largest = 8 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	data, _ := os.ReadFile(path)
	return text.Decode(data)
}

// glob matches a pattern inside a folder, whose own name may have any characters.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

func userHome() string {
	home, _ := os.UserHomeDir()
	return home
}
