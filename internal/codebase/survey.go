package codebase

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/codebase/manifest"
	"gatekeeper/internal/codebase/source"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

// survey is what has been read of a tree: all of it for the documents, or a few files for a step.
type survey struct {
	ix *index.Index
	// sources and tests are in the order that they were given. A Rust file with tests inside it is in both.
	sources, tests []*file
	byPath         map[string]*file
	manifests      []*manifest.Manifest

	// The rest is known only of a whole tree.
	edges  []index.Edge
	layout *layout
	// churn counts the latest commits that changed each file.
	churn map[string]int
}

// file is source or test code.
type file struct {
	index.File
	text    *source.File
	symbols []index.Symbol
	imports []index.External
	// testModules are the tests inside a Rust source file.
	testModules []source.Span
	sightings   []sighting
}

func (f *file) folder() string { return path.Dir(f.Path) }

func (f *file) at(offset int) place { return place{f.Path, f.text.LineAt(offset)} }

func (f *file) isTestAt(offset int) bool {
	return f.Role == tree.Test || slices.ContainsFunc(f.testModules, func(s source.Span) bool {
		return offset >= s.Start && offset < s.End
	})
}

func (f *file) isTestLine(line int) bool { return f.isTestAt(f.text.Offset(line)) }

func (f *file) importsAny(modules ...string) bool {
	return slices.ContainsFunc(f.imports, func(i index.External) bool {
		return slices.ContainsFunc(modules, func(module string) bool { return manifest.Within(i.Module, module) })
	})
}

// isCode leaves out tools' settings, and whatever is in a hidden folder.
func isCode(f index.File) bool {
	return (f.Role == tree.Source || f.Role == tree.Test) && f.Language != syntax.Text &&
		!strings.Contains("/"+f.Path, "/.")
}

// isTest knows that in Go a name such as tests.go makes no test.
func isTest(f index.File) bool {
	return f.Role == tree.Test && (f.Language != syntax.Go || strings.HasSuffix(f.Path,
		"_test.go") || tree.RoleOf(path.Dir(f.Path)+"/any.go", nil) == tree.Test)
}

// newSurvey reads the code and the manifests among some files.
func newSurvey(ix *index.Index, files []index.File) *survey {
	s := &survey{ix: ix, byPath: map[string]*file{}}
	code := each(only(files, isCode), func(f index.File) *file {
		if f.Role == tree.Test && !isTest(f) {
			f.Role = tree.Source
		}
		return &file{File: f}
	})
	parallel.Each(len(code), func(i int) { code[i].read(ix) })
	for _, f := range code {
		if f.Language == syntax.Go && strings.Contains("\n"+f.text.Text, "\n//go:build ignore\n") {
			continue // It is no part of the package that it stands in.
		}
		if s.byPath[f.Path] = f; f.Role == tree.Source {
			s.sources = append(s.sources, f)
		}
		if f.Role == tree.Test || f.testModules != nil {
			s.tests = append(s.tests, f)
		}
	}
	for _, f := range s.sources {
		f.symbols = slices.DeleteFunc(ix.Declarations(f.Path), func(d index.Symbol) bool { return f.isTestLine(d.Line) })
	}
	for _, f := range files {
		isOfExample := tree.RoleOf(path.Dir(f.Path)+"/any.go", nil) == tree.Example
		if manifest.Is(f.Path) && f.Role != tree.Fixture && !isOfExample {
			s.manifests = append(s.manifests, manifest.Read(f.Path, content(ix, f.Path)))
		}
	}
	slices.SortStableFunc(s.manifests, func(a, b *manifest.Manifest) int {
		return strings.Count(a.Path, "/") - strings.Count(b.Path, "/")
	})
	return s
}

// countReferences tells the symbols how often each is used, which needs every name in the tree resolved.
func (s *survey) countReferences() {
	counted, _ := s.ix.Outline(each(s.sources, func(f *file) string { return f.Path })...) // They are all indexed.
	for _, f := range s.sources {
		f.symbols = nil
	}
	for _, symbol := range counted {
		if f := s.byPath[symbol.Path]; !f.isTestLine(symbol.Line) {
			f.symbols = append(f.symbols, symbol)
		}
	}
}

// content is empty for a file that has gone since it was indexed.
func content(ix *index.Index, name string) string {
	whole, _ := ix.Excerpt(name, 1, 0)
	return whole.Text
}

var testModule = text.Pattern(`^#\[cfg\((all\()?test\b.*\s+(#\[.*\s+)*(pub\S* )?mod \w+ \{`)

func (f *file) read(ix *index.Index) {
	f.text = source.Scan(f.Path, content(ix, f.Path))
	f.imports, _ = ix.Externals(f.Path)
	for i := range f.imports {
		f.imports[i].Module = strings.TrimPrefix(f.imports[i].Module, "node:")
	}
	if f.Language == syntax.Python {
		// A compiled or generated module of the project's own is not indexed, but is no library either.
		f.imports = slices.DeleteFunc(f.imports, func(i index.External) bool {
			top, _, _ := strings.Cut(i.Module, ".")
			return strings.HasPrefix(strings.TrimPrefix(f.Path, "src/"), top+"/")
		})
	}
	if f.Language == syntax.Rust {
		for at := range f.text.Find("#[cfg(") {
			if testModule().MatchString(ahead(f.text.Code, at)) {
				f.testModules = append(f.testModules, source.Span{Start: at, End: f.text.BlockEnd(at)})
			}
		}
	}
	f.sightings = f.sight()
}

// ahead is as much of a text as a pattern that starts at some place may look at.
func ahead(s string, at int) string { return s[at:min(len(s), at+300)] }

// tally counts places by a label.
type tally map[string][]place

func (t tally) add(label string, at place) { t[label] = append(t[label], at) }

// labels puts the most frequent first.
func (t tally) labels() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(len(t[b])-len(t[a]), strings.Compare(a, b))
	})
}

func (t tally) by(label string, key func(place) string) tally {
	groups := tally{}
	for _, at := range t[label] {
		groups.add(key(at), at)
	}
	return groups
}

func (t tally) files(label string) tally {
	return t.by(label, func(at place) string { return at.path })
}

func (t tally) folders(label string) tally {
	return t.by(label, func(at place) string { return path.Dir(at.path) })
}

// example is the first place in the file that has the most.
func (t tally) example(label string) place {
	files := t.files(label)
	return slices.MinFunc(files[files.labels()[0]], func(a, b place) int { return a.line - b.line })
}

func folderName(folder string) string {
	if folder == "." {
		return "the root"
	}
	return code(folder)
}
