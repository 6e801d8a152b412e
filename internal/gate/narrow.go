package gate

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/record"
)

// Selection is some of a project's tests.
type Selection struct {
	// Files are test files, from the checkout's root.
	Files []string
	// Tests are names in those files, for the runners that go by package. With none, the whole package runs.
	Tests []string
}

// selector says how to make one runner run only some tests.
type selector struct {
	endings string
	// apply takes files that are relative to the command's folder, and says whether it could narrow the command.
	apply func(c command, own call, files, tests []string) (command, bool)
}

const scriptEndings = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"

var selectors = map[string]selector{
	"go test":     {".go", selectGo},
	"pytest":      {".py", selectFiles},
	"jest":        {scriptEndings, selectFiles},
	"vitest":      {scriptEndings, selectFiles},
	"mocha":       {scriptEndings, selectFiles},
	"node --test": {scriptEndings, selectFiles},
	"cargo test":  {".rs", selectRust},
	"mvn":         {".java .kt", selectMaven},
	"mvnw":        {".java .kt", selectMaven},
}

// Narrow returns a gate that runs only some of another's tests, and leaves out its linters. It reports
// false if that cannot be done, as for a runner that is not known or one inside a Makefile.
func Narrow(g record.Gate, root string, wanted Selection) (record.Gate, bool) {
	var lines, pending []string
	for _, c := range commandsOf(g.Run, filepath.Join(root, g.Dir)) {
		own, isCall := c.call()
		if !isCall {
			return g, false
		}
		runner, isRunner := selectors[own.tool()]
		if !isRunner {
			// It may build what the tests need.
			if !own.onlyLooks() {
				pending = append(pending, "("+c.line()+")")
			}
			continue
		}
		files := filesFor(runner, root, c.dir, wanted.Files)
		if len(files) == 0 {
			continue
		}
		narrowed, could := runner.apply(c, own, files, wanted.Tests)
		if !could {
			return g, false
		}
		lines = append(append(lines, pending...), "("+narrowed.line()+")")
		pending = nil
	}
	if len(lines) == 0 {
		return g, false
	}
	g.Run = strings.Join(lines, " && ")
	return g, true
}

// onlyLooks reports whether a call checks the sources, and makes nothing that a test could need.
func (c call) onlyLooks() bool {
	tool := c.tool()
	return toolKinds[tool] == record.GateLint || tool == "tsc" && c.emitsNothing() ||
		tool == "go build" && !c.hasFlag("-o") ||
		slices.Contains(strings.Fields("prettier biome oxlint tsd xo standard pyright flake8 black gofmt echo"), tool) ||
		slices.Contains([]string{"cargo build", "cargo check", "cargo fmt"}, tool)
}

// Prepares reports whether a gate may build something that tests then use in place of the sources.
func Prepares(g record.Gate, root string) bool {
	return g.Kind == record.GateBuild && slices.ContainsFunc(commandsOf(g.Run, filepath.Join(root, g.Dir)), func(c command) bool {
		own, isCall := c.call()
		return !isCall || !own.onlyLooks()
	})
}

func filesFor(runner selector, root, dir string, wanted []string) (files []string) {
	for _, file := range wanted {
		relative, err := filepath.Rel(dir, filepath.Join(root, file))
		if err == nil && filepath.IsLocal(relative) && slices.Contains(strings.Fields(runner.endings), path.Ext(file)) {
			files = append(files, relative)
		}
	}
	return files
}

// takesValue matches the options whose next word may look like a path to tests.
var takesValue = regexp.MustCompile(`^(?:-[cropkmC]|--(?:config|rootdir|rootDir|root|roots|dir|cov|cov-config|ignore|deselect|confcutdir|basetemp|require|import|loader|` +
	`experimental-loader|file|env-file|exclude|project|test-reporter|test-reporter-destination|reporter|outputFile|junitxml|junit-xml)|-cover(?:pkg|profile))$`)

// withoutTargets takes out of a command the words that say which tests to run, and returns them too.
func (c command) withoutTargets(own call, isTarget func(word string) bool) (rest command, targets []string) {
	for i := len(own.words) - 1; i > 0; i-- {
		word := own.words[i]
		if !strings.HasPrefix(word, "-") && !takesValue.MatchString(own.words[i-1]) && isTarget(word) {
			c.text = c.text[:own.starts[i]] + c.text[own.ends[i]:]
			targets = append(targets, path.Clean(word))
		}
	}
	return c, targets
}

func selectFiles(c command, own call, files, _ []string) (command, bool) {
	rest, targets := c.withoutTargets(own, func(word string) bool {
		file, _, _ := strings.Cut(word, "::")
		_, err := os.Stat(filepath.Join(c.dir, file))
		return err == nil || strings.Contains(word, "*")
	})
	// Other targets mean that it runs some other tests, or compiled copies of these.
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return len(targets) > 0 && !slices.ContainsFunc(targets, func(target string) bool {
			return target == "." || IsWithin(file, target) || doublestar.MatchUnvalidated(target, file)
		})
	})
	for _, file := range files {
		rest.text += " " + shellquote.Join("./"+file)
	}
	return rest, len(files) > 0 && !slices.Contains(own.words, "--")
}

func selectGo(c command, own call, files, tests []string) (command, bool) {
	rest, targets := c.withoutTargets(own, func(word string) bool { return strings.HasPrefix(word, ".") })
	var packages []string
	for _, file := range files {
		dir := path.Dir(file)
		isRun := len(targets) == 0 && dir == "." || slices.ContainsFunc(targets, func(target string) bool {
			parent, isTree := strings.CutSuffix(target, "...")
			return target == dir || isTree && IsWithin(dir, strings.TrimSuffix(parent, "/"))
		})
		// A module inside this one has gates of its own.
		nested := slices.ContainsFunc(upward(relativeDir(dir)), func(d string) bool {
			return d != "" && (&project{root: c.dir}).has(d, "go.mod")
		})
		if isRun && !nested {
			packages = append(packages, "./"+dir)
		}
	}
	slices.Sort(packages)
	arguments := slices.Compact(packages)
	if len(tests) > 0 && !own.hasFlag("-run") {
		arguments = append([]string{"-run", "^(" + strings.Join(tests, "|") + ")$"}, arguments...)
	}
	if !own.hasFlag("-vet") { // The whole gate has that done.
		arguments = append([]string{"-vet=off"}, arguments...)
	}
	rest.text += " " + shellquote.Join(arguments...)
	return rest, len(packages) > 0 && !own.hasFlag("-C", "-args")
}

func selectRust(c command, own call, files, tests []string) (command, bool) {
	if slices.Contains(own.words, "--") || own.hasFlag("--doc") {
		return c, false
	}
	// Each integration test is a program to build, and the examples in comments take longest of all.
	var words []string
	for _, file := range files {
		if path.Dir(file) != "tests" {
			words = []string{"--tests"}
			break
		}
		words = append(words, "--test", strings.TrimSuffix(path.Base(file), ".rs"))
	}
	if own.hasFlag("--test", "--all-targets", "--lib") {
		words = nil
	}
	if len(tests) > 0 {
		words = slices.Concat(words, []string{"--"}, tests)
	}
	c.text += " " + shellquote.Join(words...)
	return c, len(words) > 0
}

func selectMaven(c command, own call, files, _ []string) (command, bool) {
	var classes []string
	for _, file := range files {
		classes = append(classes, strings.TrimSuffix(path.Base(file), path.Ext(file))+"*")
	}
	c.text += " " + shellquote.Join("-Dtest="+strings.Join(classes, ","), "-Dsurefire.failIfNoSpecifiedTests=false",
		"-DfailIfNoTests=false")
	return c, !own.hasFlag("-Dtest=")
}
