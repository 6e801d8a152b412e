package code

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Test is a test as its source has it.
type Test struct {
	File, Name string
	// First and Last are its lines, with its annotations.
	First, Last int
	Skipped     bool
	// IsMethod says that a Go test belongs to a suite, so that `go test -run` does not know its name.
	IsMethod bool

	syntax.Span
	// nodes are the declaration, after any attributes that stand beside it.
	nodes      []*syntax.Node
	name, body *syntax.Node
}

// Body returns the source of what it runs.
func (t Test) Body() string { return t.body.Text() }

// Tokens returns what it says, apart from its name.
func (t Test) Tokens() (words []string) {
	for _, n := range t.nodes {
		words = append(words, tokens(n, func(part *syntax.Node) bool { return part == t.name })...)
	}
	if strings.HasPrefix(t.Name, "Example") {
		words = append(words, t.Body()) // What it must print is in a comment.
	}
	return words
}

// TestAt returns the test that holds a line.
func (f *File) TestAt(line int) (Test, bool) {
	i := slices.IndexFunc(f.Tests, func(t Test) bool { return t.First <= line && line <= t.Last })
	if i < 0 {
		return Test{}, false
	}
	return f.Tests[i], true
}

func (f *File) findTests() []Test {
	var tests []Test
	switch {
	case !IsOwn(f.Path):
	case f.Language == syntax.Rust:
		tests = rustTests(f.root)
	case f.Language == syntax.Java, f.Language == syntax.Kotlin:
		tests = annotatedTests(f.root)
	case RoleOf(f.Path) != TestFile:
	case f.Language == syntax.Go:
		tests = goTests(f.root)
	case f.Language == syntax.Python:
		tests = pythonTests(f.root)
	case f.isScript():
		tests = scriptTests(f.root)
	}
	for i := range tests {
		t := &tests[i]
		t.Span = syntax.Span{Start: t.nodes[0].Start, End: t.nodes[len(t.nodes)-1].End}
		t.File, t.First, t.Last = f.Path, f.Line(t.Start), f.Line(t.End-1)
	}
	return tests
}

func testOf(declaration *syntax.Node) Test {
	name := declaration.Child("name")
	return Test{Name: name.Text(), name: name, body: declaration.Child("body"), nodes: []*syntax.Node{declaration}}
}

var (
	goTestName = regexp.MustCompile(`^(?:Test|Fuzz|Example)(?:$|[^a-z])`)
	goSkip     = regexp.MustCompile(`^(\w+)\.Skip(?:f|Now)?$`)
)

func goTests(root *syntax.Node) (tests []Test) {
	constrained := slices.ContainsFunc(root.Children, func(n *syntax.Node) bool {
		return strings.HasPrefix(n.Text(), "//go:build ")
	})
	for _, n := range root.Parts() {
		test := testOf(n)
		if !n.Is("function_declaration", "method_declaration") || !goTestName.MatchString(test.Name) ||
			test.Name == "TestMain" {
			continue
		}
		test.IsMethod = n.Is("method_declaration")
		test.Skipped = constrained || n.Has(func(part *syntax.Node) bool {
			if !part.Is("selector_expression") {
				return false
			}
			m := goSkip.FindStringSubmatch(part.Text())
			return m != nil && strings.Contains(n.Text(), m[1]+" *testing.")
		})
		tests = append(tests, test)
	}
	return tests
}

var (
	pythonSkipMark = regexp.MustCompile(`^@[\w.]*\b(?:skip\w*|xfail|expectedFailure)\b`)
	pythonSkipCall = regexp.MustCompile(`^(?:pytest\.(?:skip|xfail)|.*\.skipTest|(?:.*\.)?SkipTest)$`)
	pythonOff      = regexp.MustCompile(`^(?s:pytestmark\b.*\b(?:skip|xfail)|pytest\.skip\(|__test__ *= *False)`)
)

func pythonTests(root *syntax.Node) (tests []Test) {
	root.Walk(func(n *syntax.Node) bool {
		if !n.Is("function_definition") {
			return true
		}
		test := testOf(n)
		if n.Parent.Is("decorated_definition") {
			test.nodes[0] = n.Parent
		}
		if strings.HasPrefix(test.Name, "test") && !strings.Contains(decorators(n), "fixture") {
			test.Skipped = isSkippedInPython(n)
			tests = append(tests, test)
		}
		return false
	})
	return tests
}

// decorators returns those of a Python function or class, a line each.
func decorators(definition *syntax.Node) string {
	if !definition.Parent.Is("decorated_definition") {
		return ""
	}
	return definition.Parent.Text()[:definition.Start-definition.Parent.Start]
}

func isSkippedInPython(test *syntax.Node) bool {
	for n := test; n != nil; n = n.Parent {
		if slices.ContainsFunc(n.Children, func(child *syntax.Node) bool {
			return child.Is("decorator") && pythonSkipMark.MatchString(child.Text()) ||
				child.Is("expression_statement") && pythonOff.MatchString(child.Text())
		}) {
			return true
		}
	}
	return test.Has(func(n *syntax.Node) bool {
		return n.Is("attribute", "identifier") && pythonSkipCall.MatchString(n.Text())
	})
}

var (
	scriptCallee  = regexp.MustCompile(`^([xf]?)(it|test|specify|describe|suite|context)((?:\.\w+)*)$`)
	scriptSkip    = regexp.MustCompile(`\.(?:skip|todo|fail|runIf)`)
	skipInOptions = regexp.MustCompile(`^\{[^{}]*\b(?:skip|todo)\b`)
	escaped       = regexp.MustCompile(`\\(.)`)
)

// scriptCall is a call that declares a test, or a group of them.
type scriptCall struct {
	isGroup, skipped, focused bool
	arguments                 []*syntax.Node
}

func scriptCallOf(n *syntax.Node) (scriptCall, bool) {
	if !n.Is("call_expression") {
		return scriptCall{}, false
	}
	callee := n.Child("function")
	if callee.Is("call_expression") { // As in it.each(cases)("title", ...).
		callee = callee.Child("function")
	}
	m := scriptCallee.FindStringSubmatch(callee.Text())
	arguments := n.Child("arguments").Parts()
	if m == nil || len(arguments) == 0 {
		return scriptCall{}, false
	}
	return scriptCall{
		isGroup:   m[2] == "describe" || m[2] == "suite" || m[2] == "context" || strings.HasPrefix(m[3], ".describe"),
		skipped:   m[1] == "x" || scriptSkip.MatchString(m[3]) || len(arguments) > 1 && skipInOptions.MatchString(arguments[1].Text()),
		focused:   m[1] == "f" || strings.Contains(m[3], ".only"),
		arguments: arguments,
	}, true
}

// isRequiredTest matches a call such as require("node:test").test("title", ...).
var isRequiredTest = regexp.MustCompile(`^require\(['"](?:node:test|tape?|ava)['"]\)(?:\.(?:test|it))?$`).MatchString

func scriptTests(root *syntax.Node) (tests []Test) {
	var focused []bool
	anyFocused := false
	for n := range root.All() {
		call, found := scriptCallOf(n)
		if !found && n.Is("call_expression") && isRequiredTest(n.Child("function").Text()) {
			call.arguments = n.Child("arguments").Parts()
		}
		anyFocused = anyFocused || call.focused
		if call.isGroup || len(call.arguments) == 0 || !call.arguments[0].IsString() {
			continue
		}
		for outer := n.Parent; outer != nil; outer = outer.Parent {
			group, _ := scriptCallOf(outer)
			call.skipped, call.focused = call.skipped || group.skipped, call.focused || group.focused
		}
		title := call.arguments[0]
		test := Test{
			Name: escaped.ReplaceAllString(title.Unquoted(), "$1"), Skipped: call.skipped, name: title, nodes: []*syntax.Node{n},
		}
		for _, argument := range call.arguments[1:] {
			if test.body == nil || argument.Is(functionTypes...) {
				test.body = argument
			}
		}
		tests, focused = append(tests, test), append(focused, call.focused)
	}
	for i := range tests {
		tests[i].Skipped = tests[i].Skipped || anyFocused && !focused[i]
	}
	return tests
}

var (
	rustTestMark = regexp.MustCompile(`#\[(?:\w+::)*(?:test|rstest|test_case)\b`)
	rustForTests = regexp.MustCompile(`#\[cfg\((?:all\()?test\b`)
	rustSkip     = regexp.MustCompile(`#\[(?:ignore\b|cfg\(|cfg_attr\(.*\bignore\b)`)
)

// rustItems yields each item among some nodes, after the attributes that stand before it.
func rustItems(parent *syntax.Node, visit func(nodes []*syntax.Node, attributes string)) {
	var nodes []*syntax.Node
	attributes := ""
	for _, n := range parent.Parts() {
		nodes = append(nodes, n)
		if n.Is("attribute_item") {
			attributes += n.Text() + "\n"
			continue
		}
		visit(nodes, attributes)
		nodes, attributes = nil, ""
	}
}

func rustTests(parent *syntax.Node) (tests []Test) {
	rustItems(parent, func(nodes []*syntax.Node, attributes string) {
		item := nodes[len(nodes)-1]
		if item.Is("mod_item") {
			tests = append(tests, rustTests(item.Child("body"))...)
		} else if item.Is("function_item") && rustTestMark.MatchString(attributes) {
			test := testOf(item)
			test.nodes, test.Skipped = nodes, rustSkip.MatchString(rustForTests.ReplaceAllString(attributes, ""))
			tests = append(tests, test)
		}
	})
	return tests
}

func inlineTests(root *syntax.Node) (parts []syntax.Span) {
	rustItems(root, func(nodes []*syntax.Node, attributes string) {
		if rustForTests.MatchString(attributes) || rustTestMark.MatchString(attributes) {
			parts = append(parts, syntax.Span{Start: nodes[0].Start, End: nodes[len(nodes)-1].End})
		}
	})
	return parts
}

var (
	junitMark = regexp.MustCompile(`@(?:[\w.]+\.)?(?:(?:Parameterized|Repeated)?Test|TestFactory)\b`)
	junitSkip = regexp.MustCompile(`@(?:[\w.]+\.)?(?:Disabled|Ignore)`)
)

func annotatedTests(root *syntax.Node) (tests []Test) {
	for n := range root.All() {
		if !n.Is("method_declaration", "function_declaration") || !junitMark.MatchString(n.OfType("modifiers").Text()) {
			continue
		}
		test := testOf(n)
		if test.name == nil { // Kotlin's grammar has no fields.
			test.name, test.body = n.OfType("simple_identifier"), n.OfType("function_body")
			test.Name = strings.Trim(test.name.Text(), "`")
		}
		for outer := n; outer != nil; outer = outer.Parent {
			test.Skipped = test.Skipped || junitSkip.MatchString(outer.OfType("modifiers").Text())
		}
		tests = append(tests, test)
	}
	return tests
}

var caseSuffix = regexp.MustCompile(`^([\w:]+)(?:/|\[|\(.*\)(?:\[.*\])?$)`)

// DeclaredName returns the name in the source of a test that a runner reports: without the groups
// or modules before it, and without the case or parameters after it.
func DeclaredName(reported string) string {
	if i := strings.LastIndex(reported, " > "); i >= 0 {
		return reported[i+len(" > "):]
	}
	if m := caseSuffix.FindStringSubmatch(reported); m != nil {
		reported = m[1]
	}
	if i := strings.LastIndex(reported, "::"); i >= 0 && !strings.Contains(reported, " ") {
		return reported[i+len("::"):]
	}
	return reported
}

var placeholder = regexp.MustCompile(`%[a-zA-Z#]|\$\{[^}]*\}|\$[\w.]+`)

// IsReportedAs reports whether a runner's name for a test is this one, or one of its cases.
func (t Test) IsReportedAs(reported string) bool {
	name := DeclaredName(reported)
	if t.Name == name || t.Name == reported || slices.Contains(strings.Split(reported, " > "), t.Name) ||
		strings.HasSuffix(reported, " > "+t.Name) {
		return true
	}
	if t.IsMethod {
		return slices.Contains(strings.Split(reported, "/"), t.Name)
	}
	// A title may be a pattern that the runner fills in.
	pieces := placeholder.Split(t.Name, -1)
	if len(pieces) == 1 {
		return false
	}
	for i := range pieces {
		pieces[i] = regexp.QuoteMeta(pieces[i])
	}
	matched, _ := regexp.MatchString("(?s)^"+strings.Join(pieces, ".*")+"$", name)
	return matched
}
