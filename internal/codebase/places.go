package codebase

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/codebase/source"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tree"
)

// enoughToBeAKind is how many files of one sort show where another would go.
const enoughToBeAKind = 3

// whereToAdd has a row for each kind of thing that the tree has several of.
func (s *survey) whereToAdd() [][]string {
	return slices.Concat(s.routeRow(), s.migrationRow(), first(s.implementerRows(), 6), first(s.siblingRows(), 10))
}

func (s *survey) routeRow() [][]string {
	found := tally{}
	for _, f := range s.sources {
		for _, r := range f.routes() {
			found.add(f.Path, r.at)
		}
	}
	if len(found) == 0 {
		return nil
	}
	files := found.labels()
	return [][]string{{"An HTTP route", series(each(files, code), 2), found[files[0]][0].String(), ""}}
}

func (s *survey) migrationRow() [][]string {
	latest := ""
	for _, f := range s.ix.Files() {
		name := path.Base(f.Path)
		isInFolder := strings.Contains("/"+f.Path, "/migrations/") || strings.Contains("/"+f.Path, "/migrate/")
		isNumbered := strings.ContainsAny(name[:1]+path.Base(path.Dir(f.Path))[:1], "0123456789")
		if isInFolder && isNumbered && f.Role == tree.Source && !strings.Contains(name, "down") {
			latest = f.Path
		}
	}
	if latest == "" {
		return nil
	}
	folder := path.Dir(latest)
	if strings.ContainsAny(path.Base(folder)[:1], "0123456789") {
		folder = path.Dir(folder)
	}
	return [][]string{{"A migration", code(folder), place{latest, 1}.String(), ""}}
}

// implementerRows are for the project's own types that several files extend or implement.
func (s *survey) implementerRows() (rows [][]string) {
	found := tally{}
	for _, e := range s.edges {
		from, to := s.byPath[e.From], s.byPath[e.To]
		isInherited := e.Kind == index.Extends || e.Kind == index.Implements
		if !isInherited || from == nil || to == nil || from.isTestLine(e.Line) || to.Role != tree.Source {
			continue
		}
		for _, base := range e.Symbols {
			if at := slices.IndexFunc(to.symbols, func(d index.Symbol) bool { return d.Name == base }); at >= 0 {
				label := fmt.Sprintf("%s (%s)", code(base), place{e.To, to.symbols[at].Line})
				found.add(label, place{e.From, from.inheritsAt(base, e.Line)})
			}
		}
	}
	for _, label := range found.labels() {
		files := each(slices.Sorted(maps.Keys(found.files(label))), func(name string) *file { return s.byPath[name] })
		if len(files) < enoughToBeAKind {
			continue
		}
		folders := found.folders(label).labels()
		model := s.toImitate(only(files, func(f *file) bool { return f.folder() == folders[0] }))
		rows = append(rows, []string{
			"A kind of " + label, series(each(folders, folderName), 2),
			found.files(label)[model.Path][0].String(), s.wiredAt(files, model),
		})
	}
	return rows
}

// inheritsAt finds the line that names a base, since an edge has only that of the first of its bases.
func (f *file) inheritsAt(base string, from int) int {
	for at := range f.text.Find(base) {
		line := f.text.LineAt(at)
		before := f.text.Code[f.text.Offset(line):at]
		rest, _, _ := strings.Cut(f.text.Code[at:], "\n")
		isHeading := source.HasWord(before, "class") || source.HasWord(before, "impl")
		if line >= from && isHeading && source.HasWord(rest, base) {
			return line
		}
	}
	return from
}

// siblingRows are for the folders that hold files of one sort: files that hardly use each other.
func (s *survey) siblingRows() (rows [][]string) {
	byFolder := tally{}
	for _, f := range s.sources {
		if f.isTypical() {
			byFolder.add(f.folder(), place{f.Path, 1})
		}
	}
	used := map[string]bool{}
	for _, e := range s.edges {
		from := s.byPath[e.From]
		if from != nil && from.Role == tree.Source && !isFolderHead(e.From) && path.Dir(e.From) == path.Dir(e.To) {
			used[e.To] = true
		}
	}
	for _, folder := range byFolder.labels() {
		all := each(byFolder[folder], func(at place) *file { return s.byPath[at.path] })
		peers := only(all, func(f *file) bool { return !used[f.Path] })
		if len(peers) <= enoughToBeAKind || 2*len(peers) < len(all) || s.isMiscellany(folder) {
			continue
		}
		model := s.toImitate(peers)
		names := each(first(largestFirst(peers), 3), func(f *file) string { return code(stemOf(f.Path)) })
		rows = append(rows, []string{
			"Another like " + strings.Join(names, ", "), code(folder), place{model.Path, 1}.String(), s.wiredAt(peers, model),
		})
	}
	return rows
}

// isMiscellany reports the folders whose files have no more in common than their project or their being small.
func (s *survey) isMiscellany(folder string) bool {
	isTopPackage := s.has(path.Join(folder, "__init__.py")) && !s.has(path.Join(path.Dir(folder), "__init__.py"))
	return isTopPackage || slices.Contains([]string{".", "src", "lib", "util", "utils", "helpers", "common", "types"},
		path.Base(folder))
}

// isTypical is false for a file that new code should not take after.
func (f *file) isTypical() bool {
	name := strings.ToLower(stemOf(f.Path))
	isStandIn := strings.Contains(name, "mock") || strings.Contains(name, "fake") || strings.HasSuffix(name, ".d")
	isDeprecated := strings.Contains(f.text.Text, "Deprecated:") || strings.Contains(f.text.Text, "@deprecated")
	return len(f.symbols) > 0 && !isFolderHead(f.Path) && !isTooling(f.Path) && !isStandIn && !isDeprecated
}

func largestFirst(files []*file) []*file {
	return slices.SortedStableFunc(slices.Values(files), func(a, b *file) int { return b.Size - a.Size })
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// isFolderHead reports the files that stand for a folder, and gather what is in it.
func isFolderHead(file string) bool {
	return slices.Contains([]string{"index", "mod", "lib", "main", "__init__", "doc"}, stemOf(file))
}

// isTooling reports what helps to build the project, and is no part of it.
func isTooling(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return slices.Contains([]string{"scripts", "tools", "hack", "bench", "ci"}, top)
}

// toImitate picks a file of middling length, and one with a test of its own if there is any.
func (s *survey) toImitate(files []*file) *file {
	if typical := only(files, (*file).isTypical); len(typical) > 0 {
		files = typical
	}
	if tested := only(files, func(f *file) bool { return s.testOf(f) != "" }); len(tested) > 0 {
		files = tested
	}
	return middling(files)
}

func middling(files []*file) *file {
	bySize := slices.SortedFunc(slices.Values(files), func(a, b *file) int {
		return cmp.Or(a.Size-b.Size, strings.Compare(a.Path, b.Path))
	})
	return bySize[(len(bySize)-1)/2]
}

// testOf returns where a file's own tests are, or nothing.
func (s *survey) testOf(f *file) string {
	if f.testModules != nil {
		return f.at(f.testModules[0].Start).String()
	}
	var tests []string
	for _, test := range s.tests {
		if test.Role == tree.Test {
			tests = append(tests, test.Path)
		}
	}
	named, _ := testsOf(f.Path, tests)
	if len(named) == 0 {
		return ""
	}
	return code(named[0])
}

// wiredAt returns where the file that uses most of some files uses one of them, as a new one would be used.
func (s *survey) wiredAt(files []*file, model *file) string {
	users := tally{}
	for _, e := range s.edges {
		from, to := s.byPath[e.From], s.byPath[e.To]
		// In Go, an import leads to every file of a package.
		isUse := e.Kind != index.Imports || path.Ext(e.From) != ".go"
		if isUse && from != nil && !from.isTestLine(e.Line) && slices.Contains(files, to) && !slices.Contains(files, from) {
			users.add(e.From, place{e.To, e.Line})
		}
	}
	chosen, most := "", max(enoughToBeAKind-1, (len(files)-1)/2)
	for _, user := range users.labels() {
		if used := users.files(user); len(used) > most && used[model.Path] != nil {
			chosen, most = place{user, used[model.Path][0].line}.String(), len(used)
		}
	}
	return chosen
}

// filesToImitate has a row for each of the main folders.
func (s *survey) filesToImitate() (rows [][]string) {
	byFolder := tally{}
	for _, f := range s.sources {
		if f.isTypical() {
			byFolder.add(f.folder(), place{f.Path, 1})
		}
	}
	for _, folder := range first(byFolder.labels(), 8) {
		if len(byFolder[folder]) > 1 {
			model := s.toImitate(each(byFolder[folder], func(at place) *file { return s.byPath[at.path] }))
			rows = append(rows, []string{folderName(folder), code(model.Path), s.testOf(model)})
		}
	}
	return rows
}
