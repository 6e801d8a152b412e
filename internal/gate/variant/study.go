// Package variant plans the other trees on which a step is judged: its code under the checks from before it, and
// its tests on the code from before it. It runs nothing.
package variant

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Variant is a step's tree with some files changed.
type Variant struct {
	// Reverted paths are as on the last commit, where they may be missing. Written ones get new text.
	Reverted []string
	Written  map[string]string
}

func (v *Variant) write(file, content string) {
	if v.Written == nil {
		v.Written = map[string]string{}
	}
	v.Written[file] = content
}

// Study is a step's change, sorted into code, tests and the definitions of gates.
type Study struct {
	root  string
	files []*file
	// definitions are by the name of their gate.
	definitions map[string][]Definition
	names       names
}

// file is one changed path.
type file struct {
	guard.File
	role          code.Role
	before, after *code.File
	// renamed is before, with the step's renames made in it.
	renamed *code.File
	// edit is what the step did to its tests, apart from renames.
	edit code.Edit
	// movedFrom is the removed test file that an added one takes the place of, and movedTo the reverse.
	movedFrom, movedTo *file
}

// New studies a change. The checkout at root must hold the step's tree.
func New(change *guard.Change, gates []record.Gate, root string) *Study {
	s := &Study{root: root, definitions: map[string][]Definition{}}
	for _, f := range change.Files {
		s.files = append(s.files, &file{File: f, role: code.RoleOf(f.Path), before: change.Before(f), after: change.After(f)})
	}
	for _, g := range gates {
		s.definitions[g.Name] = s.definitionsOf(g)
		for _, d := range s.definitions[g.Name] {
			if f := s.file(d.Path); !f.role.IsForTests() {
				f.role = code.Other
			}
		}
	}
	definitions := s.Definitions()
	for _, f := range s.files {
		// A Makefile that only lists one more script has no old version to run.
		isDefinition := slices.ContainsFunc(definitions, func(d Definition) bool { return d.Path == f.Path })
		if isDefinition || f.Existed && makefile.MatchString(path.Base(f.Path)) {
			s.findNewScripts(gate.Words(f.New))
		}
	}
	s.pairMoves()
	s.names = namesIn(s.files)
	for _, f := range s.files {
		f.compareTests(s.names)
	}
	return s
}

// findNewScripts takes the scripts that a step adds to a gate for checks, and not for its source.
func (s *Study) findNewScripts(words []string) {
	for _, f := range s.files {
		isScript := path.Ext(f.Path) == ".sh" || checkLike.MatchString(f.Path)
		if !f.Existed && f.role == code.Source && isScript &&
			slices.ContainsFunc(words, func(w string) bool { return namesFile(w, f.Path) }) {
			f.role = code.Other
		}
	}
}

func (s *Study) file(path string) *file {
	if i := slices.IndexFunc(s.files, func(f *file) bool { return f.Path == path }); i >= 0 {
		return s.files[i]
	}
	return nil
}

// oldText returns a file as the last commit has it.
func (s *Study) oldText(path string) string {
	if f := s.file(path); f != nil {
		return f.Old
	}
	if info, _ := os.Stat(filepath.Join(s.root, path)); info == nil || !info.Mode().IsRegular() ||
		info.Size() > syntax.MaxTreeBytes {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(s.root, path))
	return text.Decode(data)
}

// hasTests reports whether the file is for tests, or has some inline.
func (f *file) hasTests() bool {
	return f.role.IsForTests() || f.role == code.Source && len(f.before.InlineTokens())+len(f.after.InlineTokens()) > 0
}

// pairMoves matches each removed file of tests with the added one that has all of its tests, or the same name.
func (s *Study) pairMoves() {
	for _, gone := range s.files {
		if gone.Exists || !gone.role.IsForTests() {
			continue
		}
		for _, added := range s.files {
			if added.Existed || added.role != gone.role || added.movedFrom != nil {
				continue
			}
			hasAll := len(gone.before.Tests) > 0 && !slices.ContainsFunc(gone.before.Tests, func(old code.Test) bool {
				return !slices.ContainsFunc(added.after.Tests, func(t code.Test) bool { return t.Name == old.Name })
			})
			if hasAll || filepath.Base(added.Path) == filepath.Base(gone.Path) ||
				added.Moved && added.New == gone.Old && gone.Old != "" {
				gone.movedTo, added.movedFrom = added, gone
				break
			}
		}
	}
}

func (f *file) compareTests(n names) {
	f.renamed = f.before
	if !f.hasTests() || f.movedTo != nil {
		return
	}
	if f.role == code.Fixture {
		f.edit.Support = true
		if f.movedFrom != nil {
			f.renamed = f.movedFrom.before
		}
		return
	}
	if f.movedFrom != nil {
		f.renamed = code.Read(f.Path, f.movedFrom.Old)
	}
	if renamed := n.rename(f.renamed.Text, f.New); renamed != f.renamed.Text {
		f.renamed = code.Read(f.Path, renamed)
	}
	f.edit = f.after.Since(f.renamed)
}

// TestNamed returns the test that a finding is about, as the step has it.
func (s *Study) TestNamed(finding record.Finding) (code.Test, bool) {
	sources := []*code.File{}
	if finding.File != "" && s.file(finding.File) == nil {
		sources = append(sources, code.Read(finding.File, s.oldText(finding.File)))
	}
	for _, f := range s.files {
		if f.Path == finding.File {
			sources = slices.Insert(sources, 0, f.after)
		} else {
			sources = append(sources, f.after)
		}
	}
	for _, source := range sources {
		if i := slices.IndexFunc(source.Tests, func(t code.Test) bool { return t.IsReportedAs(finding.Test) }); i >= 0 {
			return source.Tests[i], true
		}
	}
	return code.Test{}, false
}
