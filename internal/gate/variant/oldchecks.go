package variant

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/record"
)

// Scope is the tests that a variant is worth running.
type Scope struct {
	// Whole says that it takes all of a gate.
	Whole bool
	gate.Selection

	wholePackages bool
}

// IsEmpty reports whether there is nothing to run.
func (s Scope) IsEmpty() bool { return !s.Whole && len(s.Files) == 0 }

// add selects a file. Where a runner goes by package, it selects some tests, or with none the whole package.
func (s *Scope) add(file string, tests []code.Test) {
	s.Files = append(s.Files, file)
	if language := syntax.For(file).Language; language != syntax.Go && language != syntax.Rust {
		return
	}
	s.wholePackages = s.wholePackages || len(tests) == 0
	for _, test := range tests {
		s.Tests, s.wholePackages = append(s.Tests, test.Name), s.wholePackages || test.IsMethod
	}
	if s.wholePackages {
		s.Tests = nil
	}
}

// addReaders selects the tests that may depend on a helper or a fixture.
func (s *Scope) addReaders(file string) {
	dir, name := path.Split(file)
	parent, _, inTestdata := strings.Cut("/"+file, "/testdata/")
	switch {
	case path.Base(dir) == "__snapshots__" && isTestFile(strings.TrimSuffix(name, ".snap")):
		s.add(path.Join(dir, "..", strings.TrimSuffix(name, ".snap")), nil)
	case strings.HasSuffix(file, "_test.go") && !inTestdata:
		s.add(file, nil)
	default:
		s.Whole = true
		if inTestdata {
			s.add(path.Join(strings.TrimPrefix(parent, "/"), "all_test.go"), nil)
		}
	}
}

func isTestFile(file string) bool { return code.RoleOf(file) == code.TestFile }

// OldChecks is a step's code under one gate's checks from before the step.
type OldChecks struct {
	Variant
	Scope
	// Definitions are those that are put back, and Changed the tests.
	Definitions []Definition
	Changed     []code.Test
	// Causes are the files that make the run necessary. OnlyAdded says that all of them are new.
	Causes    []string
	OnlyAdded bool
	// LacksTests says that tests which the step added are left out.
	LacksTests bool

	study *Study
}

// OldChecks plans that for a gate. What is declared stays as the step has it.
func (s *Study) OldChecks(g record.Gate, declared Declarations) OldChecks {
	o := OldChecks{OnlyAdded: true, study: s}
	for _, d := range s.definitions[g.Name] {
		f := s.file(d.Path)
		old := s.withRenames(cmp.Or(d.restored, f.Old), f.New)
		if declared.ofDefinition(d, g.Name) != nil || old == f.New && f.Existed && f.Exists {
			continue
		}
		o.Definitions, o.Whole = append(o.Definitions, d), true
		o.cause(d.Path, d.isNew)
		if old == f.Old {
			o.Reverted = append(o.Reverted, d.Path)
		} else {
			o.write(d.Path, old)
		}
	}
	if g.Kind == record.GateBuild || g.Kind == record.GateLint {
		return o
	}
	for _, f := range s.files {
		isDefinition := slices.ContainsFunc(s.definitions[g.Name], func(d Definition) bool { return d.Path == f.Path })
		if f.hasTests() && f.movedTo == nil && !isDefinition && s.isRunBy(g, f) && !declared.covers(f) {
			o.restore(f)
			o.consider(f)
		}
	}
	return o
}

// withRenames makes the step's renames and moves of tests in an old definition, which may name them.
func (s *Study) withRenames(old, now string) string {
	for _, f := range s.files {
		if f.movedTo != nil {
			old = strings.ReplaceAll(old, f.Path, f.movedTo.Path)
		}
	}
	return s.names.rename(old, now)
}

func (s *Study) isRunBy(g record.Gate, f *file) bool {
	if f.role == code.Fixture {
		return !g.Detected() || gate.IsWithin(f.Path, g.Dir)
	}
	return gate.Reads(g, s.root, f.Path)
}

func (o *OldChecks) cause(file string, isNew bool) {
	o.Causes, o.OnlyAdded = append(o.Causes, file), o.OnlyAdded && isNew
}

// restore puts a file's tests back.
func (o *OldChecks) restore(f *file) {
	o.LacksTests = o.LacksTests || len(f.edit.Added) > len(f.edit.Changed)
	switch {
	case f.role == code.Source && f.Exists:
		source, _ := f.after.Split()
		_, tests := f.renamed.Split()
		o.write(f.Path, source+tests)
	case f.role == code.Source, f.movedFrom != nil && f.Moved:
	case f.renamed.Text != f.Old:
		o.write(f.Path, f.renamed.Text)
	default:
		o.Reverted = append(o.Reverted, f.Path)
	}
}

// consider adds to the scope whatever a file's change can have kept from failing.
func (o *OldChecks) consider(f *file) {
	isNew := !f.Existed && f.movedFrom == nil
	switch {
	case f.role == code.Source && (len(f.renamed.Tests) == 0 || !f.Exists), f.movedFrom != nil && f.Moved:
		return
	case isNew && !f.altersOtherTests():
		return
	case !isNew && f.role != code.Fixture && f.edit.OnlyAdds():
		return
	case len(f.renamed.Tests) == 0:
		o.addReaders(f.Path)
	case f.edit.Support:
		o.add(f.Path, nil)
	default:
		o.add(f.Path, f.edit.Changed)
	}
	o.Changed = append(o.Changed, f.edit.Changed...)
	o.cause(f.Path, isNew)
}

// altersOtherTests reports whether a new file can change how the old tests run.
func (f *file) altersOtherTests() bool {
	switch {
	case f.role == code.Fixture:
		return strings.Contains(f.Path, "META-INF/") || strings.HasSuffix(f.Path, ".properties")
	case f.role == code.Helper, len(f.after.Tests) == 0 && f.after.Language == syntax.Java:
		// It may be loaded for its name, or hide a module of the same name.
		return len(f.after.Tokens()) > 0
	}
	return f.after.ReachesOtherTests()
}

// Undeclared returns the failures of the old checks that no declaration accounts for.
func (o OldChecks) Undeclared(failures []record.Finding, declared Declarations) []record.Finding {
	// Where tests do not even load, none of them has been judged.
	allDeclared := len(o.Changed) > 0 && !slices.ContainsFunc(o.Changed, func(t code.Test) bool {
		return declared.ofTest(t) == nil
	})
	return slices.DeleteFunc(slices.Clone(failures), func(f record.Finding) bool {
		if f.Test != "" {
			return declared.ofFailure(f) != nil
		}
		if len(o.Changed) > 0 || len(o.Definitions) > 0 {
			return allDeclared && len(o.Definitions) == 0
		}
		return slices.ContainsFunc(o.Causes, func(cause string) bool {
			return slices.ContainsFunc(o.study.file(cause).renamed.Tests, func(t code.Test) bool {
				return declared.ofTest(t) != nil
			})
		})
	})
}

// OnlyMoved reports whether some failures may come of nothing but the step's having moved or renamed things.
func (o OldChecks) OnlyMoved(failures []record.Finding, output string) bool {
	n := o.study.names
	if !n.moved && len(n.renames) == 0 || len(o.Definitions) > 0 {
		return false
	}
	// An edit to what a test expects is more than a move.
	for _, cause := range o.Causes {
		edit := o.study.file(cause).edit
		if len(edit.Added) < len(edit.Changed) || len(without(constantsIn(edit.Changed), constantsIn(edit.Added))) > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(failures, func(f record.Finding) bool {
		if f.Kind == record.FindingTest && f.Test != "" && !strings.HasSuffix(f.Test, path.Base(f.File)) {
			return !missingName.MatchString(f.Message)
		}
		return !missingName.MatchString(f.Message) && !missingName.MatchString(output)
	})
}

// constantsIn returns the numbers, operators and the like in some tests: all but their names and strings that
// are paths.
func constantsIn(tests []code.Test) (constants []string) {
	for _, test := range tests {
		for _, token := range test.Tokens() {
			if word.FindString(token) != token && !strings.ContainsAny(token, "./:") {
				constants = append(constants, token)
			}
		}
	}
	return constants
}

// OnlyChecksChanged reports whether the old checks would run on the last commit's own code.
func (s *Study) OnlyChecksChanged() bool {
	return !slices.ContainsFunc(s.files, func(f *file) bool { return !f.role.IsForTests() && path.Ext(f.Path) != ".md" })
}
