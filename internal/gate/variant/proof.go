package variant

import (
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// Sources returns the source files that the step changed, and whether more than their comments and layout did.
func (s *Study) Sources() (paths []string, inSubstance bool) {
	for _, f := range s.files {
		if f.role != code.Source {
			continue
		}
		differs := !f.before.IsParsed() && !f.after.IsParsed() || !slices.Equal(f.before.Tokens(), f.after.Tokens())
		before, _ := f.before.Split()
		after, _ := f.after.Split()
		if differs || !slices.Equal(strings.Fields(before), strings.Fields(after)) || !f.hasTests() {
			paths = append(paths, f.Path)
		}
		inSubstance = inSubstance || differs
	}
	return paths, inSubstance
}

// Witnesses returns the tests of a gate that the step added or changed, and that might so notice its change.
func (s *Study) Witnesses(g record.Gate) Scope {
	var scope Scope
	var others []*file
	for _, f := range s.files {
		switch {
		case !f.hasTests() || !f.Exists || f.Moved || !s.isRunBy(g, f):
		case len(f.after.Tests) == 0 && f.role != code.Source:
			if !slices.Equal(f.after.Tokens(), f.renamed.Tokens()) || f.role == code.Fixture {
				others = append(others, f)
			}
		case f.edit.Support:
			scope.add(f.Path, f.after.Tests)
		case len(f.edit.Added) > 0:
			scope.add(f.Path, f.edit.Added)
		}
	}
	for _, f := range others {
		// A new helper or fixture is there for the new tests, if there are any.
		if f.Existed && f.role == code.Fixture || scope.IsEmpty() {
			scope.addReaders(f.Path)
		}
	}
	return scope
}

// Adds reports whether the step adds or changes a test that a runner reports under some name.
func (s *Study) Adds(reported string) bool {
	return slices.ContainsFunc(s.files, func(f *file) bool {
		return slices.ContainsFunc(f.edit.Added, func(t code.Test) bool { return t.IsReportedAs(reported) })
	})
}

// IsWitness reports whether a failing test is one that the step added or changed. One that it did not touch counts
// if a table, a helper or a fixture has changed in its place, unless it was failing already.
func (s *Study) IsWitness(failure record.Finding, failedBefore bool) bool {
	return s.Adds(failure.Test) || !failedBefore && slices.ContainsFunc(s.files, func(f *file) bool {
		return f.hasTests() && f.Exists && !f.Moved && (f.edit.Support || len(f.edit.Added) > 0)
	})
}

// TestsNameWhatIsNew reports whether the step's tests mention something that it has declared.
func (s *Study) TestsNameWhatIsNew() bool {
	return slices.ContainsFunc(s.files, func(f *file) bool { return f.role.IsForTests() && s.namesWhatIsNew(f.New) })
}

func (s *Study) namesWhatIsNew(source string) bool {
	return slices.ContainsFunc(word.FindAllString(source, -1), func(name string) bool { return s.names.declared[name] })
}

// OldCode returns the step's tests on the source from before it.
func (s *Study) OldCode() (v Variant) {
	for _, f := range s.files {
		if f.role != code.Source {
			continue
		}
		if _, tests := f.after.Split(); tests != "" && f.Existed {
			source, _ := f.before.Split()
			v.write(f.Path, source+tests)
		} else {
			v.Reverted = append(v.Reverted, f.Path)
		}
	}
	return v
}

// newFunctions returns those that the step adds to each source file. One that was only moved or renamed is not new.
func (s *Study) newFunctions() map[*file][]code.Function {
	known, bodies := map[string]bool{}, map[string]bool{}
	id := func(f *file, fn code.Function) string {
		if strings.HasSuffix(f.Path, ".java") {
			return fn.ID() + fn.Signature()
		}
		return fn.ID()
	}
	for _, f := range s.files {
		for _, fn := range f.before.Functions {
			known[id(f, fn)] = true
			if s.names.gone[fn.Name] || s.names.gone[fn.Owner] {
				bodies[strings.Join(fn.Tokens(), " ")] = true
			}
		}
	}
	functions := map[*file][]code.Function{}
	for _, f := range s.files {
		for _, fn := range f.after.Functions {
			isOld := known[id(f, fn)] || bodies[strings.Join(fn.Tokens(), " ")] || s.names.isRenamed(fn.Name)
			if f.role == code.Source && !isOld {
				functions[f] = append(functions[f], fn)
			}
		}
	}
	return functions
}

// Blanked returns the step's tree with its new functions doing nothing. It reports false if there are none.
func (s *Study) Blanked() (v Variant, found bool) {
	functions := s.newFunctions()
	for _, force := range []bool{false, true} {
		for f, own := range functions {
			if blanked := f.after.Blanked(own, force); blanked != f.New {
				v.write(f.Path, blanked)
			}
		}
		if len(v.Written) > 0 {
			return v, true
		}
	}
	return v, false
}

// WithOldTests returns a variant less what the step did to its tests. A new file of tests is left empty, since a
// gate may name it.
func (s *Study) WithOldTests(of Variant) Variant {
	v := Variant{Reverted: slices.Clone(of.Reverted), Written: maps.Clone(of.Written)}
	for _, f := range s.files {
		switch {
		case f.role == code.Source, f.role == code.Other:
		case f.Existed:
			v.Reverted = append(v.Reverted, f.Path)
		case f.role == code.TestFile:
			v.write(f.Path, "")
		}
	}
	return v
}

// IsForMissingName reports whether a test's failure on the old code may mean only that something it names was
// not there.
func (s *Study) IsForMissingName(failure record.Finding) bool {
	if failure.Test == "" || failure.Kind != record.FindingTest {
		return true
	}
	test, found := s.TestNamed(failure)
	mentioned := word.FindAllString(failure.Message, -1)
	isFresh := func(name string) bool { return s.names.fresh[name] }
	if missingName.MatchString(failure.Message) && (!found || slices.ContainsFunc(mentioned, isFresh)) {
		return true
	}
	// It may ask whether a name exists, and fail by an assertion.
	return s.namesWhatIsNew(strings.Join(test.Tokens(), " "))
}

// ShowsMissingName is the same for output that has no findings.
func ShowsMissingName(output string) bool { return missingName.MatchString(output) }
