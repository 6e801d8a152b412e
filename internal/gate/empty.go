package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// emptyRule is how a tool says that it had nothing to check.
type emptyRule struct {
	exitCode int
	message  *regexp.Regexp
}

var (
	jestEmpty  = emptyRule{1, regexp.MustCompile(`\A(?:(?:[>$] .*|yarn run .*|npm warn .*|warning .*|)\n)*No tests found`)}
	emptyRules = map[string]emptyRule{
		"pytest":        {5, regexp.MustCompile(`no tests ran|collected 0 items`)},
		"mypy":          {2, regexp.MustCompile(`(?m)^There are no \.py\[i\] files`)},
		"go":            {1, regexp.MustCompile(`(?m)matched no packages\nno packages to (?:test|vet)\n*\z`)},
		"jest":          jestEmpty,
		"react-scripts": jestEmpty,
		"vitest":        {1, regexp.MustCompile(`(?m)^No test files found, exiting with code 1`)},
		"node":          {0, regexp.MustCompile(`(?m)^[#ℹ] tests 0$`)},
		"mocha":         {1, regexp.MustCompile(`(?m)^Error: No test files found`)},
		"ctest":         {0, regexp.MustCompile(`(?m)^No tests were found`)},
		"rspec":         {0, regexp.MustCompile(`(?m)^0 examples, 0 failures$`)},
		"bun":           {1, regexp.MustCompile(`(?m)^(?:No tests found!|error: 0 test files matching)`)},
	}
	// launchers run the tool that follows them, and wholeProject are arguments that narrow nothing.
	launchers    = regexp.MustCompile(`^(?:npx|bunx|uvx|c8|nyc|bundle|exec|--no-install|cross-env|uv|poetry|run|python[\d.]*|-m|\w+=.*)$`)
	wholeProject = []string{"test", "vet", "run", "build", ".", "./..."}
)

// foundNothing reports whether a shell line's result only means that there are no tests yet. It
// holds only for a line that calls one known tool on the whole project: in a longer line the
// failure has cut short the rest, and a named test that is missing is a real failure.
func foundNothing(dir, line string, exitCode int, output string) bool {
	if script, ok := packageScript(dir, line); ok {
		if isPlaceholder(script) {
			return true
		}
		line = script
	}
	if strings.ContainsAny(line, "&|;\n`()") {
		return false
	}
	words := strings.Fields(line)
	for len(words) > 0 && isLauncher(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	for _, arg := range words[1:] {
		if !strings.HasPrefix(arg, "-") && !slices.Contains(wholeProject, arg) {
			return false
		}
	}
	rule, known := emptyRules[path.Base(words[0])]
	return known && rule.exitCode == exitCode && rule.message.MatchString(output)
}
