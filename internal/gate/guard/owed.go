package guard

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// Owes reports whether a debt accounts for a finding, in the checkout at root. A test that passed
// on the last commit is never owed.
func Owes(debt record.Debt, before record.Tests, root string, f record.Finding) bool {
	if f.Test != "" {
		return before[f.TestID()] != record.TestPassed &&
			slices.ContainsFunc(debt.Tests, func(name string) bool { return covers(name, f.Test) })
	}
	if !slices.Contains(debt.Files, f.File) {
		return false
	}
	data, _ := os.ReadFile(filepath.Join(root, f.File))
	source := code.Read(f.File, textOf(data))
	if test, found := source.TestAt(f.Line); found {
		return slices.Contains(debt.Tests, test.Name)
	}
	// An import or a helper counts, unless it is in the part of a Rust file that is not its tests.
	return code.RoleOf(f.File) == code.TestFile || source.IsTestLine(f.Line)
}

// Borrow returns a debt that also holds the tests which a red-first step has added, given what one
// gate found before it and finds now.
func (c *Change) Borrow(debt record.Debt, before record.GateMemory, findings []record.Finding) record.Debt {
	tests, files := slices.Clone(debt.Tests), slices.Clone(debt.Files)
	for _, test := range c.declaredTests().added {
		tests, files = append(tests, test.Name), append(files, test.File)
	}
	// A new case in an old table, or a test in a language whose sources are not read.
	for _, f := range findings {
		if f.Test != "" && before.Passed && len(before.Tests) > 0 && before.Tests[f.TestID()] == "" && !c.renamesTo(f.Test) {
			tests = append(tests, f.Test)
		}
	}
	slices.Sort(tests)
	slices.Sort(files)
	return record.Debt{Tests: slices.Compact(tests), Files: slices.Compact(files)}
}

func (c *Change) renamesTo(reported string) bool {
	return slices.Contains(slices.Collect(maps.Values(c.declaredTests().renamed)), code.DeclaredName(reported))
}

// Follow returns a debt whose tests and files keep their place in it when the change renames or moves them.
func (c *Change) Follow(debt record.Debt) record.Debt {
	followed := record.Debt{Files: slices.Clone(debt.Files)}
	for _, name := range debt.Tests {
		if renamed := c.declaredTests().renamed[name]; renamed != "" {
			name = renamed
		}
		followed.Tests = append(followed.Tests, name)
	}
	for _, f := range c.Files {
		if len(debt.Files) > 0 && !f.Existed && slices.ContainsFunc(c.After(f).Tests, func(t code.Test) bool { return slices.Contains(followed.Tests, t.Name) }) {
			followed.Files = append(followed.Files, f.Path)
		}
	}
	return followed
}

// Outstanding returns the part of a debt that the gates' results show to be unpaid.
func Outstanding(debt record.Debt, results []record.GateResult) record.Debt {
	var left record.Debt
	var failing []string
	passed := map[string]bool{}
	for _, result := range results {
		for id, status := range result.Tests {
			if _, name := id.Split(); status == record.TestPassed {
				passed[name], passed[code.DeclaredName(name)] = true, true
			}
		}
		for _, f := range result.Findings {
			if f.Owed && f.Test != "" {
				failing = append(failing, f.Test)
			} else if f.Owed && !slices.Contains(left.Files, f.File) {
				left.Files = append(left.Files, f.File)
			}
		}
	}
	if len(failing)+len(left.Files) == 0 {
		return record.Debt{}
	}
	// A test that did not run may be hidden by another's compile error or crash.
	for _, name := range debt.Tests {
		if !passed[name] || len(left.Files) > 0 ||
			slices.ContainsFunc(failing, func(test string) bool { return covers(name, test) }) {
			left.Tests = append(left.Tests, name)
		}
	}
	return left
}
