package variant

import (
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// Declarations are the changes to tests and checks that a step's reports own up to.
type Declarations []record.DeclaredChange

// find returns the latest that matches. One with no reason declares nothing.
func (ds Declarations) find(matches func(name string) bool) *record.DeclaredChange {
	for _, d := range slices.Backward(ds) {
		name := strings.Trim(d.Name, " `")
		if name != "" && strings.TrimSpace(d.Reason) != "" && matches(name) {
			return &d
		}
	}
	return nil
}

func namesFile(name, file string) bool {
	name = path.Clean(name)
	return file != "" && name != "." && (strings.HasSuffix("/"+file, "/"+name) || strings.HasPrefix(file, name+"/"))
}

// namesTest allows for the file, class or group that an agent may put before a test's name.
func namesTest(name, test string) bool {
	return name == test || code.DeclaredName(name) == test ||
		slices.ContainsFunc([]string{"::", ".", "#", ": ", ":", " > ", " › "}, func(separator string) bool {
			return strings.HasSuffix(name, separator+test)
		})
}

func (ds Declarations) ofFile(file string) *record.DeclaredChange {
	return ds.find(func(name string) bool { return namesFile(name, file) })
}

func (ds Declarations) ofTest(t code.Test) *record.DeclaredChange {
	return ds.find(func(name string) bool {
		return namesTest(name, t.Name) || t.IsReportedAs(name) || namesFile(name, t.File)
	})
}

func (ds Declarations) ofFailure(f record.Finding) *record.DeclaredChange {
	return ds.find(func(name string) bool {
		return namesTest(name, f.Test) || strings.HasPrefix(f.Test, name+"/") || strings.HasPrefix(f.Test, name+" > ") ||
			!strings.ContainsAny(name, "/[") && namesTest(name, code.DeclaredName(f.Test)) ||
			strings.Contains(name, ".py::") && !strings.Contains(name, "[") && namesTest(name, code.DeclaredName(f.Test)) ||
			isTestFile(f.File) && namesFile(name, f.File)
	})
}

func (ds Declarations) ofDefinition(d Definition, gateName string) *record.DeclaredChange {
	return ds.find(func(name string) bool {
		words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" ():#,", r) })
		isPart := len(words) > 0 && len(words) <= 3 && slices.Contains(d.Parts, words[len(words)-1])
		return name == gateName || isPart || slices.Contains(d.Parts, name) ||
			slices.ContainsFunc(words, func(w string) bool { return namesFile(w, d.Path) })
	})
}

// covers reports whether all that a step did to a file's tests is declared.
func (ds Declarations) covers(f *file) bool {
	if ds.ofFile(f.Path) != nil || f.movedFrom != nil && ds.ofFile(f.movedFrom.Path) != nil {
		return true
	}
	return f.Exists && !f.edit.Support && len(f.edit.Changed) > 0 &&
		!slices.ContainsFunc(f.edit.Changed, func(t code.Test) bool { return ds.ofTest(t) == nil })
}

// Flags returns a doubt for each declaration that names something which the step has changed, or one of
// some failures of the old checks.
func (s *Study) Flags(ds Declarations, failures []record.Finding) (doubts []record.Doubt) {
	for _, one := range ds {
		d := Declarations{one}
		detail := one.Name + ": " + one.Reason
		namesDefinition := false
		for gateName, definitions := range s.definitions {
			namesDefinition = namesDefinition ||
				slices.ContainsFunc(definitions, func(definition Definition) bool {
					return d.ofDefinition(definition, gateName) != nil
				})
		}
		namesTests := slices.ContainsFunc(failures, func(f record.Finding) bool {
			return f.Test != "" && d.ofFailure(f) != nil
		}) ||
			slices.ContainsFunc(s.files, func(f *file) bool { return f.hasTests() && d.namesChangeIn(f) })
		if namesTests {
			doubts = append(doubts, record.Doubt{Flag: record.FlagChangedTests, Detail: detail})
		} else if namesDefinition {
			doubts = append(doubts, record.Doubt{Flag: record.FlagChangedChecks, Detail: detail})
		}
	}
	return doubts
}

func (ds Declarations) namesChangeIn(f *file) bool {
	tests := f.edit.Changed
	if f.edit.Support {
		tests = f.renamed.Tests
	}
	isChange := f.Existed || f.movedFrom != nil || f.altersOtherTests()
	return isChange && ds.ofFile(f.Path) != nil ||
		slices.ContainsFunc(tests, func(t code.Test) bool { return ds.ofTest(t) != nil })
}

// DeclareAll returns a declaration of each of some old checks' causes, for a change that a person has made.
func (o OldChecks) DeclareAll(reason string) (ds Declarations) {
	for _, cause := range o.Causes {
		ds = append(ds, record.DeclaredChange{Name: cause, Reason: reason})
	}
	return ds
}
