package guard

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
)

// declared is a test as its source file has it. Reading sources catches a loss even when no gate
// lists the tests that it ran.
type declared struct {
	file, name, body string
	first, last      int
	skipped          bool
}

var (
	goTestFile     = regexp.MustCompile(`_test\.go$`)
	pythonTestFile = regexp.MustCompile(`(?:^|/)(?:test[^/]*|[^/]*_test)\.py$`)
	scriptTestFile = regexp.MustCompile(`(?:[._-](?:test|spec)|(?:^|/)(?:__tests__|tests?)/.*|(?:^|/)test)\.[cm]?[jt]sx?$`)
	otherTestFile  = regexp.MustCompile(`(?:^|/)(?:tests/.*\.rs|tests\.rs|src/test/.*)$`)
	notOwnTests    = regexp.MustCompile(`(?:^|/)(?:testdata|fixtures|__fixtures__|vendor|third_party|node_modules)/`)
)

func isTestFile(file string) bool {
	return slices.ContainsFunc([]*regexp.Regexp{goTestFile, pythonTestFile, scriptTestFile, otherTestFile}, func(r *regexp.Regexp) bool { return r.MatchString(file) })
}

func testsIn(file, source string) []declared {
	var tests []declared
	switch ext := path.Ext(file); {
	case source == "", notOwnTests.MatchString(file):
	case goTestFile.MatchString(file):
		tests = goTests(source)
	case pythonTestFile.MatchString(file):
		tests = pythonTests(source)
	case scriptTestFile.MatchString(file):
		tests = scriptTests(source)
	case ext == ".rs", ext == ".java", ext == ".kt":
		tests = annotatedTests(source)
	}
	for i := range tests {
		tests[i].file = file
	}
	return tests
}

func spanning(source, name string, start, end int) declared {
	first := 1 + strings.Count(source[:start], "\n")
	return declared{name: name, body: source[start:end], first: first, last: first + strings.Count(source[start:end], "\n")}
}

var (
	goTestName   = regexp.MustCompile(`^(?:Test|Fuzz)(?:$|[^a-z])`)
	goConstraint = regexp.MustCompile(`(?m)^//go:build `)
)

func goTests(source string) []declared {
	// What parses of a broken file is enough: the build gate reports the rest.
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	var tests []declared
	for _, decl := range file.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok || f.Body == nil || !goTestName.MatchString(f.Name.Name) || f.Name.Name == "TestMain" {
			continue
		}
		start := int(f.Pos() - file.FileStart)
		test := spanning(source, f.Name.Name, start, min(len(source), max(start, int(f.End()-file.FileStart))))
		test.skipped = goConstraint.MatchString(source[:file.Package-file.FileStart])
		ast.Inspect(f.Body, func(node ast.Node) bool {
			if call, ok := node.(*ast.SelectorExpr); ok && slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, call.Sel.Name) {
				receiver, _ := call.X.(*ast.Ident)
				test.skipped = test.skipped || receiver != nil && strings.Contains(test.body, receiver.Name+" *testing.")
			}
			return true
		})
		tests = append(tests, test)
	}
	return tests
}

// blank turns the matches of a pattern into spaces, so that offsets and lines stay true.
func blank(pattern *regexp.Regexp, source string) string {
	return pattern.ReplaceAllStringFunc(source, func(match string) string {
		spaces := []byte(match)
		for i, b := range spaces {
			if b != '\n' {
				spaces[i] = ' '
			}
		}
		return string(spaces)
	})
}

var (
	pythonProse = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|#[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	pythonBlock = regexp.MustCompile(`(?m)^(?:[ \t]*@[\w.]+(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?\s*\n)*([ \t]*)(?:(?:async +)?def +(test\w*)|class +\w+)`)
	pythonSkip  = regexp.MustCompile(`@[\w.]*\b(?:skip\w*|xfail|expectedFailure)\b|\bpytest\.(?:skip|xfail)\(|\.skipTest\(|\bSkipTest\b`)
	pythonOff   = regexp.MustCompile(`(?m)^(?:pytestmark\b.*\b(?:skip|xfail)|pytest\.skip\(|__test__ *= *False)`)
)

func pythonTests(source string) []declared {
	code := blank(pythonProse, source)
	skippedUntil := 0
	if pythonOff.MatchString(code) {
		skippedUntil = len(code)
	}
	var tests []declared
	for _, m := range pythonBlock.FindAllStringSubmatchIndex(code, -1) {
		end := m[1]
		for i, line := range strings.SplitAfter(code[m[1]:], "\n") {
			rest := strings.TrimLeft(line, " \t")
			if i > 0 && strings.TrimSpace(rest) != "" && rest[0] != ')' && len(line)-len(rest) <= m[3]-m[2] {
				break
			}
			end += len(line)
		}
		if m[4] >= 0 {
			test := spanning(source, code[m[4]:m[5]], m[2], m[2]+len(strings.TrimRight(source[m[2]:end], " \t\r\n")))
			test.skipped = m[0] < skippedUntil || pythonSkip.MatchString(code[m[0]:end])
			tests = append(tests, test)
		} else if pythonSkip.MatchString(code[m[0]:m[1]]) {
			skippedUntil = max(skippedUntil, end)
		}
	}
	return tests
}

// closing returns the offset just past the bracket that matches the one at open.
func closing(code string, open int) int {
	depth := 0
	for i := open; i < len(code); i++ {
		switch code[i] {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(code)
}

var (
	scriptProse = regexp.MustCompile("(?s)/\\*.*?\\*/|//[^\n]*|`(?:\\\\.|[^`\\\\])*`" + `|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	scriptCall  = regexp.MustCompile(`(?:^|[^\w.$])([xf]?(?:it|test|describe|suite))((?:\.\w+)*)\s*\(`)
	scriptTitle = regexp.MustCompile("^\\(\\s*(?:`([^`]*)`" + `|"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)')(\s*,\s*\{[^{}]*\b(?:skip|todo)\b)?`)
	scriptSkip  = regexp.MustCompile(`^x|\.(?:skip|todo|fail|runIf)`)
	scriptOnly  = regexp.MustCompile(`^f|\.only`)
	escaped     = regexp.MustCompile(`\\(.)`)
)

func scriptTests(source string) []declared {
	code := blank(scriptProse, source)
	var tests []declared
	var focused []bool
	skippedUntil, focusedUntil := 0, 0
	for _, m := range scriptCall.FindAllStringSubmatchIndex(code, -1) {
		callee, open := code[m[2]:m[5]], m[1]-1
		end := closing(code, open)
		if end < len(code) && code[end] == '(' { // As in it.each(cases)("title", ...).
			open, end = end, closing(code, end)
		}
		title := scriptTitle.FindStringSubmatch(source[open:end])
		if scriptSkip.MatchString(callee) || title != nil && title[4] != "" {
			skippedUntil = max(skippedUntil, end)
		}
		if scriptOnly.MatchString(callee) {
			focusedUntil = max(focusedUntil, end)
		}
		if title != nil && !strings.Contains(callee, "describe") && !strings.Contains(callee, "suite") {
			test := spanning(source, escaped.ReplaceAllString(title[1]+title[2]+title[3], "$1"), m[2], end)
			test.body, test.skipped = source[open+len(title[0]):end], m[2] < skippedUntil
			tests, focused = append(tests, test), append(focused, m[2] < focusedUntil)
		}
	}
	for i := range tests {
		tests[i].skipped = tests[i].skipped || focusedUntil > 0 && !focused[i]
	}
	return tests
}

var (
	curlyProse = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])'`)
	// annotated is a function after its attributes, in Rust, Java or Kotlin.
	annotated  = regexp.MustCompile(`((?:#\[[^\]]*\]\s*|@[\w.]+(?:\([^()]*\))?\s*)+)(?:[\w<>]+\s+)*(?:fn|fun|void)\s+(\w+|` + "`[^`]+`" + `)\s*\(`)
	testMarker = regexp.MustCompile(`#\[(?:\w+::)*(?:test|rstest|test_case)\b|@(?:[\w.]+\.)?(?:Parameterized|Repeated)?Test\b`)
	skipMarker = regexp.MustCompile(`\bignore\b|#\[cfg\(|@(?:[\w.]+\.)?(?:Disabled|Ignore)`)
)

func annotatedTests(source string) []declared {
	code := blank(curlyProse, source)
	var tests []declared
	for _, m := range annotated.FindAllStringSubmatchIndex(code, -1) {
		attributes, open := code[m[2]:m[3]], strings.IndexByte(code[m[1]:], '{')
		if open >= 0 && testMarker.MatchString(attributes) {
			test := spanning(source, strings.Trim(code[m[4]:m[5]], "`"), m[3], closing(code, m[1]+open))
			test.skipped = skipMarker.MatchString(attributes)
			tests = append(tests, test)
		}
	}
	return tests
}

var caseSuffix = regexp.MustCompile(`^([\w:]+)(?:/|\[|\(.*\)(?:\[.*\])?$)`)

// declaredName returns the name in the source of a test that a runner reports: without the groups
// or modules before it, and without the case or parameters after it.
func declaredName(reported string) string {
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
