package codebase

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/codebase/manifest"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

// testStarts find a test's name, by language.
var testStarts = map[syntax.Language]func() *regexp.Regexp{
	syntax.Go:         text.Pattern(`(?m)^func (Test\w+)\(\w+ \*testing\.T\)`),
	syntax.Python:     text.Pattern(`(?m)^(?:    )?(?:async )?def (test\w*)\(`),
	syntax.Rust:       text.Pattern(`#\[(?:\w+::)?test\]\s*(?:async )?fn (\w+)`),
	syntax.Java:       text.Pattern(`@Test\s+(?:public )?void (\w+)\(`),
	syntax.JavaScript: scriptTest,
	syntax.TypeScript: scriptTest,
}

var scriptTest = text.Pattern(`(?m)^\s*(?:it|test)\(\s*["'](\w[\w ,-]*)["']`)

// oneTest is a real test, with the command that runs only it.
type oneTest struct {
	at place
	// runner tells commands of one form from those of another.
	runner, command string
}

// runningOneTest has a line for each runner, the commonest first, with a test of middling length to imitate.
func (s *survey) runningOneTest() (lines []string) {
	runners, tests := tally{}, map[*file]oneTest{}
	for _, f := range s.tests {
		if test, found := s.oneTestIn(f); found {
			runners.add(test.runner, test.at)
			tests[f] = test
		}
	}
	for _, runner := range runners.labels() {
		files := each(runners[runner], func(at place) *file { return s.byPath[at.path] })
		test := tests[middling(files)]
		lines = append(lines, fmt.Sprintf("%s runs the test at %s. Its file is one to imitate.", code(test.command), test.at))
	}
	return lines
}

func (s *survey) oneTestIn(f *file) (test oneTest, found bool) {
	start := testStarts[f.Language]
	if start == nil {
		return test, false
	}
	matches := start().FindAllStringSubmatchIndex(f.text.Text, -1)
	// One that is in a comment or a string has spaces for its first word in Code.
	at := slices.IndexFunc(matches, func(m []int) bool { return strings.TrimSpace(f.text.Code[m[0]:m[2]]) != "" })
	if at < 0 {
		return test, false
	}
	offset := matches[at][2]
	name := f.text.Text[offset:matches[at][3]]
	dir, argv := s.commandFor(f, name, offset)
	if argv == nil {
		return test, false
	}
	test = oneTest{at: f.at(offset), runner: strings.Join(argv[:2], " "), command: strings.Join(each(argv, quoted), " ")}
	if argv[0] == "pytest" {
		test.runner = argv[0]
	}
	if dir != "." {
		test.command = "cd " + quoted(dir) + " && " + test.command
	}
	return test, true
}

// quoted prefers single quotes to backslashes, as a person would type them.
func quoted(word string) string {
	if escaped := shellquote.Join(word); escaped == word || strings.Contains(word, "'") {
		return escaped
	}
	return "'" + word + "'"
}

// commandFor returns no command for a runner that it does not know.
func (s *survey) commandFor(f *file, name string, offset int) (dir string, argv []string) {
	switch f.Language {
	case syntax.Go:
		dir, inside := s.projectOf(f, "go.mod")
		return dir, []string{"go", "test", strings.TrimSuffix("./"+path.Dir(inside), "/."), "-run", "^" + name + "$"}
	case syntax.Python:
		return s.pythonCommand(f, name, offset)
	case syntax.Rust:
		dir, inside := s.projectOf(f, "Cargo.toml")
		if path.Dir(inside) == "tests" {
			return dir, []string{"cargo", "test", "--test", stemOf(inside), name}
		}
		return dir, []string{"cargo", "test", name}
	case syntax.Java:
		if dir, _ := s.projectOf(f, "pom.xml"); s.has(path.Join(dir, "pom.xml")) {
			return dir, []string{"mvn", "test", "-Dtest=" + stemOf(f.Path) + "#" + name}
		}
		if s.has("gradlew") {
			return ".", []string{"./gradlew", "test", "--tests", "*" + stemOf(f.Path) + "." + name}
		}
		return ".", nil
	}
	return s.scriptCommand(f, name)
}

var pythonClass = text.Pattern(`(?m)^class (\w+)`)

func (s *survey) pythonCommand(f *file, name string, offset int) (string, []string) {
	dir, inside := s.projectOf(f, "pyproject.toml")
	names := []string{name}
	line := f.text.Offset(f.text.LineAt(offset))
	if classes := pythonClass().FindAllStringSubmatch(f.text.Code[:line], -1); f.text.Text[line] == ' ' && classes != nil {
		names = []string{classes[len(classes)-1][1], name}
	}
	argv := []string{"pytest", inside + "::" + strings.Join(names, "::")}
	if len(names) > 1 && f.importsAny("unittest") && !f.importsAny("pytest") && !s.declares("pytest") {
		module := strings.ReplaceAll(strings.TrimSuffix(inside, ".py"), "/", ".")
		argv = []string{"python", "-m", "unittest", module + "." + strings.Join(names, ".")}
	}
	for _, tool := range []string{"uv", "poetry"} {
		if s.has(path.Join(dir, tool+".lock")) {
			return dir, append([]string{tool, "run"}, argv...)
		}
	}
	return dir, argv
}

// scriptRunners are told by the module that a test imports, or else by a manifest. The file and the name follow
// the words.
var scriptRunners = []struct{ module, words, nameFlag string }{
	{"bun:test", "bun test", "-t"},
	{"@playwright/test", "npx playwright test", "-g"},
	{"vitest", "npx vitest run", "-t"},
	{"@jest/globals", "npx jest", "-t"},
	{"jest", "npx jest", "-t"},
	{"mocha", "npx mocha", "-g"},
	{"ava", "npx ava", "-m"},
}

func (s *survey) scriptCommand(f *file, name string) (string, []string) {
	dir, inside := s.projectOf(f, "package.json")
	if f.importsAny("test") { // That is node:test.
		return dir, []string{"node", "--test", "--test-name-pattern", name, inside}
	}
	isImported := func(module string) bool { return f.importsAny(module) }
	// Only these three give a test its functions without an import.
	isDeclared := func(module string) bool {
		return slices.Contains([]string{"vitest", "jest", "mocha"}, module) && s.declares(module)
	}
	for _, isUsed := range []func(string) bool{isImported, isDeclared} {
		for _, r := range scriptRunners {
			if isUsed(r.module) {
				return dir, append(strings.Fields(r.words), inside, r.nameFlag, name)
			}
		}
	}
	return dir, nil
}

// projectOf returns the nearest folder above a file that has a manifest, or else the root, and the file's path
// from there.
func (s *survey) projectOf(f *file, manifestName string) (dir, inside string) {
	for dir = f.folder(); dir != "."; dir = path.Dir(dir) {
		if s.has(path.Join(dir, manifestName)) {
			return dir, strings.TrimPrefix(f.Path, dir+"/")
		}
	}
	return dir, f.Path
}

func (s *survey) has(file string) bool {
	_, err := s.ix.File(file)
	return err == nil
}

func (s *survey) declares(name string) bool {
	return slices.ContainsFunc(s.manifests, func(m *manifest.Manifest) bool {
		return slices.ContainsFunc(m.Dependencies, func(d manifest.Dependency) bool { return d.Name == name })
	})
}
