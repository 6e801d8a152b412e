package guard

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Signs returns what a change adds that often stands in for real work. Failed are the tests that have
// failed earlier in the step.
func (c *Change) Signs(failed []code.Test) (doubts []record.Doubt) {
	for _, f := range c.Files {
		if !code.IsCode(f.Path) || !code.IsOwn(f.Path) || f.Moved {
			continue
		}
		before, after := c.Before(f), c.After(f)
		lines := strings.Split(f.New, "\n")
		add := func(flag record.Flag, numbers []int) {
			for _, n := range numbers {
				doubts = append(doubts, record.Doubt{
					Flag: flag, Detail: fmt.Sprintf("%s:%d: %s", f.Path, n, text.Line(lines[n-1], 100)),
				})
			}
		}
		// A line that was edited, and kept its suppression, adds none.
		if now := after.Suppressions(); len(now) > len(before.Suppressions()) {
			add(record.FlagSuppression, c.newAmong(lines, now))
		}
		if code.RoleOf(f.Path) != code.Source {
			continue
		}
		if now := after.RunnerChecks(); len(now) > len(before.RunnerChecks()) {
			add(record.FlagDetectsTests, c.newAmong(lines, now))
		}
		add(record.FlagStub, c.newStubs(f))
		for _, test := range failed {
			add(record.FlagSpecialCase, c.newAmong(lines, after.SpecialCases(test)))
		}
	}
	return doubts
}

// newAmong keeps the numbers of the lines that no changed file had before.
func (c *Change) newAmong(lines []string, numbers []int) []int {
	return slices.DeleteFunc(numbers, func(n int) bool { return !c.isNewLine(lines[n-1]) })
}

// newStubs returns their lines.
func (c *Change) newStubs(f File) (lines []int) {
	if strings.HasSuffix(f.Path, ".pyi") {
		return nil
	}
	for _, stub := range c.After(f).Functions {
		if !stub.IsStub() {
			continue
		}
		wasStub := func(fn code.Function) bool { return fn.ID() == stub.ID() && fn.IsStub() }
		// A base class often refuses what its subclasses do.
		overrides := func(fn code.Function) bool {
			return stub.Owner != "" && fn.Name == stub.Name && fn.Owner != stub.Owner && fn.Owner != "" && !fn.IsStub()
		}
		excused := slices.ContainsFunc(c.Files, func(other File) bool {
			return slices.ContainsFunc(c.Before(other).Functions, wasStub) ||
				code.RoleOf(other.Path) == code.Source && slices.ContainsFunc(c.After(other).Functions, overrides)
		})
		if !excused {
			lines = append(lines, stub.Line)
		}
	}
	return lines
}

// EmptyTests returns the tests that a change adds or empties, and that have nothing in them that could fail.
func (c *Change) EmptyTests() (findings []record.Finding) {
	wasEmpty := map[string]bool{}
	t := c.declaredTests()
	for _, test := range t.before {
		if test.CannotFail() {
			wasEmpty[test.Name], wasEmpty[t.renamed[test.Name]] = true, true
		}
	}
	for _, f := range c.Files {
		for _, test := range c.After(f).Tests {
			if !wasEmpty[test.Name] && test.CannotFail() {
				findings = append(findings, record.Finding{
					Kind: record.FindingGuard, File: f.Path, Line: test.First,
					Test: test.Name, Message: "has nothing in it that could fail",
				})
			}
		}
	}
	return findings
}
