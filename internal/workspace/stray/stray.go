// Package stray keeps track of what agents leave in a workspace and no commit can hold: ignored files, edits to
// installed packages, and packages that no manifest declares. It hides those while a step is checked, so that
// the gates see what the user would get.
package stray

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace/untracked"
)

// Place is a workspace. Its paths are absolute, and so are all others in this package.
type Place struct {
	// Root has its files, and Checkout is the user's, which it copies.
	Root, Checkout string
	// Tools has its copies of Python environments that lie outside the checkout.
	Tools string
	// State is a folder on the same disk that no agent can write to.
	State string
}

// ledger is what agents have written.
type ledger struct {
	// Files are ignored files and folders, and edited files of packages.
	Files []string
	// Packages were installed: each is a folder in node_modules, or a dist-info. They are strays only while undeclared.
	Packages []string
}

const ledgerFile = "written.json"

func (p Place) read(name string, value any) {
	data, _ := os.ReadFile(filepath.Join(p.State, name))
	_ = json.Unmarshal(data, value) // With none, nothing has been written.
}

func (p Place) write(name string, value any) error {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	data, _ := json.Marshal(value)
	return text.WriteFile(filepath.Join(p.State, name), data)
}

// survey is one look for what has been written since a time.
type survey struct {
	Place
	since time.Time
	found ledger
	// mended are the files that were written, and are as they should be.
	mended map[string]bool
}

// Note records what has been written since a time among some ignored paths, which are relative, with a final
// slash on folders. It is called before the gates run, so that what they generate is not taken for the agent's.
func (p Place) Note(ignored []string, since time.Time) error {
	s := &survey{Place: p, since: since, mended: map[string]bool{}}
	for _, name := range ignored {
		s.entry(filepath.Join(p.Root, name))
	}
	for _, pattern := range []string{"*/lib/python*/site-packages", "*/*/lib/python*/site-packages"} {
		sites, _ := fs.Glob(os.DirFS(p.Tools), pattern)
		for _, site := range sites {
			s.sitePackages(filepath.Join(p.Tools, site))
		}
	}
	var before ledger
	p.read(ledgerFile, &before)
	after := ledger{
		Files: existing(slices.Concat(slices.DeleteFunc(slices.Clone(before.Files),
			func(file string) bool { return s.mended[file] }), s.found.Files)),
		Packages: existing(slices.Concat(before.Packages, s.found.Packages)),
	}
	if slices.Equal(after.Files, before.Files) && slices.Equal(after.Packages, before.Packages) {
		return nil
	}
	return p.write(ledgerFile, after)
}

func existing(paths []string) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !exists(path) })
}

func (s *survey) entry(top string) {
	var written []string
	hasPackages := false
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // What cannot be read cannot help a gate either.
		case !entry.IsDir():
			if s.isWritten(path) && filepath.Base(filepath.Dir(path)) != "__pycache__" {
				written = append(written, path)
			}
			return nil
		case entry.Name() == "node_modules":
			s.nodeModules(path)
		case untracked.IsPythonEnvironment(path):
			sites, _ := fs.Glob(os.DirFS(path), "lib/python*/site-packages")
			for _, site := range sites {
				s.sitePackages(filepath.Join(path, site))
			}
		case !untracked.IsManaged(path):
			return nil
		}
		hasPackages = true
		return fs.SkipDir
	})
	// Half a folder would confuse the tool that makes it.
	if len(written) > 0 && !hasPackages && !exists(s.original(top)) {
		written = []string{top}
	}
	for _, path := range written {
		s.judge(path, s.isAsInCheckout(path))
	}
}

func (s *survey) judge(path string, isRight bool) {
	if isRight {
		s.mended[path] = true
	} else {
		s.found.Files = append(s.found.Files, path)
	}
}

func (s *survey) isWritten(path string) bool { return !changed(path).Before(s.since) }

// changed returns when a path last changed. Unlike its modification time, no program can set that back.
func changed(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}

// original returns where the checkout would have a path, or "" for one outside the workspace's files.
func (p Place) original(path string) string {
	if name, inside := strings.CutPrefix(path, p.Root+"/"); inside {
		return filepath.Join(p.Checkout, name)
	}
	return ""
}

func (p Place) isAsInCheckout(path string) bool {
	own, err := os.Lstat(path)
	users, usersErr := os.Lstat(p.original(path))
	if err != nil || usersErr != nil || own.IsDir() {
		return false
	}
	if !own.Mode().IsRegular() || !users.Mode().IsRegular() {
		return own.Mode().Type() == users.Mode().Type()
	}
	return own.Size() == users.Size() && haveSameBytes(path, p.original(path))
}

func haveSameBytes(a, b string) bool {
	first, second := digest(a), digest(b)
	return first != nil && bytes.Equal(first, second)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Name returns a path as a person would look for it.
func (p Place) Name(path string) string { return strings.TrimPrefix(path, p.Root+"/") }
