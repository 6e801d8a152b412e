// Package codebase writes seven documents about a tree, from its index and its manifests, and picks
// what bears on a step. The same tree and history give the same bytes, and no text that a person
// added is lost.
package codebase

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"gatekeeper/internal/text"
)

// Folder is where the documents are, from the tree's root.
const Folder = ".gatekeeper/codebase"

// The documents' names.
const (
	Architecture = "ARCHITECTURE"
	Patterns     = "PATTERNS"
	Dependencies = "DEPENDENCIES"
	APISurface   = "API_SURFACE"
	DataFlow     = "DATA_FLOW"
	TestStrategy = "TEST_STRATEGY"
	KnownIssues  = "KNOWN_ISSUES"
)

// subject is what one document is about.
type subject struct {
	name, title string
	facts       func(*survey) []part
	// nothing is said when there are no facts, and focus is what an explainer is asked for.
	nothing, focus string
}

var subjects = []subject{
	{Architecture, "Architecture", (*survey).architecture,
		"No source files were found.",
		"Say what the system is for, what its main parts are, and where each usual kind of change belongs."},
	{Patterns, "Patterns", (*survey).patterns,
		"There is too little source code to show a habit.",
		"Say which habits new code must follow, and which are left over from earlier times."},
	{Dependencies, "Dependencies", (*survey).dependencies,
		"No go.mod, package.json, pyproject.toml, requirements file, Cargo.toml or pom.xml declares a dependency.",
		"Say what each main dependency is there for, and which would be hard to upgrade or replace."},
	{APISurface, "API surface", (*survey).apiSurface,
		"No exported declarations or HTTP routes were found.",
		"Say which few declarations and routes a caller starts from, and what they promise."},
	{DataFlow, "Data flow", (*survey).dataFlow,
		"No use of a well-known store, network client or file API was found.",
		"Follow one or two typical requests or commands from their entry to where their data rests, and say how it is changed on the way."},
	{TestStrategy, "Test strategy", (*survey).testStrategy,
		"No tests were found.",
		"Say how to run the tests, and where and how to write a new one."},
	{KnownIssues, "Known issues", (*survey).knownIssues,
		"No TODOs, workarounds, import cycles or very complex functions were found.",
		"Say which of these matter most and why, and what a newcomer is likely to trip over."},
}

func (s subject) path() string { return path.Join(Folder, s.name+".md") }

// Document is one that has been written.
type Document struct {
	// Name is the file's, less its ending.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Markdown leaves out the comments that mark the generated parts. Anyone may have written it.
	Markdown string `json:"markdown"`
	// Written is when its file last changed. Its citations are of the code as it was then.
	Written time.Time `json:"-"`
}

// Read returns the documents that have been written, in the order in which to read them. With an
// error, it still returns those that could be read.
func Read(root string) ([]Document, error) {
	documents := []Document{}
	var failures []error
	for _, s := range subjects {
		content, err := s.load(root)
		if failures = append(failures, err); content == "" {
			continue
		}
		if p, err := parsePage(content); err == nil {
			content = p.markdown()
		}
		document := Document{Name: s.name, Title: s.title, Markdown: content}
		if info, err := os.Stat(filepath.Join(root, s.path())); err == nil {
			document.Written = info.ModTime()
		}
		documents = append(documents, document)
	}
	return documents, errors.Join(failures...)
}

// load returns nothing for a file that is missing. It follows no link to a file, which could lead
// to a secret, and none out of the tree.
func (s subject) load(root string) (string, error) {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer func() { _ = tree.Close() }()
	info, err := tree.Lstat(s.path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("%w; %s must be a folder inside the tree", err, Folder)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file; move it away", s.path())
	}
	data, err := tree.ReadFile(s.path())
	return text.Decode(data), err
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func only[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }
