package record

import (
	"fmt"
	"regexp"
	"strings"
)

// FindingKind says what sort of problem a finding is.
type FindingKind string

// The kinds of finding, in the order that an agent should deal with them.
const (
	FindingGuard  FindingKind = "guard"
	FindingBuild  FindingKind = "build"
	FindingLint   FindingKind = "lint"
	FindingTest   FindingKind = "test"
	FindingReview FindingKind = "review"
	// FindingOther is a file:line from a tool that gatekeeper does not know.
	FindingOther FindingKind = "other"
)

// Finding is one problem that a gate reported.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// File is relative to the checkout's root.
	File string `json:"file,omitempty" mask:"-"`
	Line int    `json:"line,omitempty"`
	// Column is as a compiler or a linter gave it, or zero.
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
	// Test is the failing test, and Suite the package, file or class that it is in.
	Test       string `json:"test,omitempty"`
	Suite      string `json:"suite,omitempty"`
	Suggestion string `json:"suggestion,omitempty"`
	// Tolerated says that the finding does not block the step, and Owed that a later step must fix it.
	Tolerated bool `json:"tolerated,omitempty"`
	Owed      bool `json:"owed,omitempty"`
}

// TestID identifies the finding's test within its gate.
func (f Finding) TestID() TestID { return NewTestID(f.Suite, f.Test) }

// Place is the file, with the line and the column if they are known.
func (f Finding) Place() string {
	switch {
	case f.Line == 0:
		return f.File
	case f.Column == 0:
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
}

// String words a finding on as many lines as its message has.
func (f Finding) String() string {
	var parts []string
	if place := f.Place(); place != "" {
		parts = append(parts, place)
	}
	if f.Test != "" {
		parts = append(parts, f.Test)
	}
	line := strings.Join(append(parts, f.Message), ": ")
	if f.Suggestion != "" {
		line += "\nSuggestion: " + f.Suggestion
	}
	return line
}

// TestID is a test's suite and name.
type TestID string

const testSeparator = " › "

// NewTestID joins a suite and a name.
func NewTestID(suite, name string) TestID { return TestID(suite + testSeparator + name) }

// Split is the inverse of NewTestID.
func (id TestID) Split() (suite, name string) {
	suite, name, _ = strings.Cut(string(id), testSeparator)
	return suite, name
}

// TestStatus is how a test ended.
type TestStatus string

// The endings of a test.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// Tests are those that a gate ran.
type Tests map[TestID]TestStatus

// GateMemory is what a gate found on the last commit, against which a step is measured.
type GateMemory struct {
	// Passed says that it let the commit through, and Failed that its command failed, whether or not that was tolerated.
	Passed   bool      `json:"passed,omitempty"`
	Failed   bool      `json:"failed,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	Alarms   []string  `json:"alarms,omitempty"`
	Tests    Tests     `json:"tests,omitempty"`
}

// Debt is what red-first steps have left failing, for a later step to make pass.
type Debt struct {
	// Tests are the names of failing tests, and Files are test files that do not compile yet.
	Tests []string `json:"tests,omitempty"`
	Files []string `json:"files,omitempty" mask:"-"`
}

// Empty reports whether nothing is owed.
func (d Debt) Empty() bool { return len(d.Tests)+len(d.Files) == 0 }

// Names returns the owed tests, or the files if no test can be named.
func (d Debt) Names() []string {
	if len(d.Tests) == 0 {
		return d.Files
	}
	return d.Tests
}

// RemovedTest is a report's account of a test that the attempt removed or skipped on purpose.
type RemovedTest struct {
	Name   string `json:"name" jsonschema:"The test's name."`
	Reason string `json:"reason" jsonschema:"Why the step calls for its removal."`
}

var lineNumbers = regexp.MustCompile(`(?i)(\blines? |\.\w+[:(]|\bon L)\d+(?:[:,-]\d+)?`)

// overLimit matches a message that measures something against a limit, and counts the measures in it.
var (
	overLimit = regexp.MustCompile(`(?i)\btoo (?:many|long|large|high|complex|deep)|complexity|exceeds|maximum|occurrences|\d+ [>/] ?\d+|\[[\d.]+/\d+\]`)
	counts    = regexp.MustCompile(`\b\d+(?:\.\d+)?\b`)
)

// Key is what makes two findings the same, even after the lines of their file have moved or a count has changed.
func (f Finding) Key() string {
	if f.Test != "" {
		return string(f.TestID())
	}
	first, _, _ := strings.Cut(f.Message, "\n")
	first = strings.Join(strings.Fields(first), " ")
	if overLimit.MatchString(first) {
		first = counts.ReplaceAllString(first, "")
	}
	return f.File + "\x00" + lineNumbers.ReplaceAllString(first, "$1")
}

var varying = regexp.MustCompile(`\d+(?:\.\d+)? ?(?:[mµn]?s|seconds?)\b|\d\d:\d\d:\d\d\S*|0x[0-9a-f]+|/tmp/\S+`)

// Shape returns the raw output without the times and addresses that differ from one run to the next.
func Shape(output string) string { return varying.ReplaceAllString(output, "") }
