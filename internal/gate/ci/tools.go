package ci

import (
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// tool is a program, or one of its subcommands, that checks a project.
type tool struct {
	name, ecosystem string
	kind            record.GateKind
}

// knownTools lists the tools of each ecosystem and kind.
var knownTools = []struct {
	ecosystem string
	kind      record.GateKind
	names     string
}{
	{"go", record.GateBuild, "go build"},
	{
		"go", record.GateLint,
		"go vet, golangci-lint run, staticcheck, golint, revive, errcheck, gosec, gofmt, gofumpt, goimports, go fmt",
	},
	{"go", record.GateTest, "go test, gotestsum, richgo test, ginkgo"},
	{"node", record.GateBuild, "tsc, tsgo, vue-tsc, svelte-check, next build, vite build, astro check"},
	{"node", record.GateLint, "eslint, oxlint, xo, standard, stylelint, next lint, biome ci, biome check, biome lint, biome format, " +
		"prettier, oxfmt, dprint check, knip, publint, tsd, attw, size-limit, markdownlint, markdownlint-cli2, cspell, deno lint, deno fmt"},
	{
		"node", record.GateTest,
		"jest, vitest, mocha, ava, tap, tape, uvu, jasmine, node --test, bun test, deno test, playwright test",
	},
	{"python", record.GateBuild, "uv build, poetry build, hatch build"},
	{"python", record.GateLint, "ruff check, ruff format, black, isort, flake8, pylint, pycodestyle, pyflakes, pydocstyle, " +
		"mypy, pyright, basedpyright, ty check, pyrefly check, bandit, codespell, yamllint, twine check, mkdocs build, sphinx-build"},
	{"python", record.GateTest, "pytest, py.test, unittest, nose2, manage.py test"},
	{"cargo", record.GateBuild, "cargo build, cargo check"},
	{"cargo", record.GateLint, "cargo clippy, cargo fmt, cargo doc, cargo machete"},
	{"cargo", record.GateTest, "cargo test, cargo nextest, cargo hack"},
	{"cmake", record.GateBuild, "cmake --build, ninja, meson compile"},
	{"cmake", record.GateLint, "clang-format, cppcheck"},
	{"cmake", record.GateTest, "ctest, meson test"},
	{"ruby", record.GateLint, "rubocop, standardrb"},
	{"ruby", record.GateTest, "rspec, rails test"},
	{"php", record.GateLint, "phpstan, psalm, phpcs, php-cs-fixer, pint, composer validate"},
	{"php", record.GateTest, "phpunit, pest"},
	{"dotnet", record.GateBuild, "dotnet build"},
	{"dotnet", record.GateLint, "dotnet format"},
	{"dotnet", record.GateTest, "dotnet test"},
	{"", record.GateBuild, "swift build, mix compile, zig build"},
	{
		"", record.GateLint,
		"shellcheck, shfmt, actionlint, hadolint, typos, buf lint, terraform fmt, mix format, mix credo, dart analyze",
	},
	{"", record.GateTest, "bats, swift test, mix test, dart test, flutter test, sbt test"},
}

// toolOf returns the tool that a call runs, if it is a known one.
func toolOf(c call) (tool, bool) {
	program := c.program()
	switch program {
	case "mvn", "mvnw":
		return buildTool("maven", c, "test", "verify", "package", "install")
	case "gradle", "gradlew":
		return buildTool("gradle", c, "test", "check", "build")
	case "python":
		if c.operand(0) == "manage.py" && c.operand(1) == "test" {
			return tool{"manage.py test", "python", record.GateTest}, true
		}
	}
	names := []string{program + " " + c.operand(0), program}
	for _, flag := range []string{"--test", "--build"} {
		if c.has(flag) {
			names = append(names, program+" "+flag)
		}
	}
	for _, name := range names {
		for _, row := range knownTools {
			if strings.Contains(", "+row.names+",", ", "+name+",") {
				return tool{name, row.ecosystem, row.kind}, true
			}
		}
	}
	return tool{}, false
}

// buildTool tells what Maven or Gradle checks from its goals.
func buildTool(name string, c call, testGoals ...string) (tool, bool) {
	var kind record.GateKind
	for _, goal := range c.operands("-f", "--file", "-pl", "-P", "-s", "-D", "-x", "-p") {
		last := strings.ToLower(goal[strings.LastIndex(goal, ":")+1:])
		switch {
		case slices.Contains(testGoals, last) && (name == "gradle" || last == goal), strings.HasSuffix(last, "test"):
			kind = record.GateTest
		case kind == record.GateTest:
		case strings.Contains(last, "check"), strings.Contains(last, "lint"), last == "detekt":
			kind = record.GateLint
		case strings.Contains(last, "compile"), strings.HasPrefix(last, "assemble"):
			kind = record.GateBuild
		}
	}
	if line := c.String(); kind == record.GateTest &&
		(strings.Contains(line, "skipTests") || strings.Contains(line, "test.skip")) {
		kind = record.GateBuild
	}
	return tool{name + " " + string(kind), name, kind}, kind != ""
}

// formatter is a tool that can both check files and rewrite them.
type formatter struct {
	// checks are the flags that make it only check. With none of them it rewrites, unless it needs writes for that.
	checks []string
	writes string
}

var formatters = map[string]formatter{
	"gofmt":         {checks: []string{"-l", "-d"}, writes: "-w"},
	"gofumpt":       {checks: []string{"-l", "-d"}, writes: "-w"},
	"goimports":     {checks: []string{"-l", "-d"}, writes: "-w"},
	"shfmt":         {checks: []string{"-l", "-d"}, writes: "-w"},
	"go fmt":        {},
	"prettier":      {checks: []string{"--check", "-c", "--list-different", "-l"}, writes: "--write"},
	"biome format":  {writes: "--write"},
	"oxfmt":         {checks: []string{"--check"}},
	"deno fmt":      {checks: []string{"--check"}},
	"ruff format":   {checks: []string{"--check", "--diff"}},
	"black":         {checks: []string{"--check", "--diff"}},
	"isort":         {checks: []string{"--check", "--check-only", "-c", "--diff"}},
	"cargo fmt":     {checks: []string{"--check"}},
	"clang-format":  {checks: []string{"--dry-run", "-n", "--Werror", "-Werror"}, writes: "-i"},
	"php-cs-fixer":  {checks: []string{"--dry-run", "--diff"}},
	"pint":          {checks: []string{"--test"}},
	"dotnet format": {checks: []string{"--verify-no-changes"}},
	"terraform fmt": {checks: []string{"-check", "-diff"}},
	"mix format":    {checks: []string{"--check-formatted"}},
}

// rewrites reports whether a call of a tool changes files, where it could have checked them.
func (t tool) rewrites(c call) bool {
	f, isFormatter := formatters[t.name]
	if c.has("--fix", "--write") || isFormatter && f.writes != "" && c.has(f.writes, "-w") {
		return true
	}
	return isFormatter && f.writes == "" && !c.has(f.checks...) && !c.has("check")
}

// fix returns the shell line that corrects what a call of a formatter finds, or "".
func (t tool) fix(c call) string {
	if t.name == "biome ci" || t.name == "biome check" {
		return strings.Join(slices.Concat(c.launcher, c.words[:1], []string{"format", "--write", "."}), " ")
	}
	f, isFormatter := formatters[t.name]
	if !isFormatter || slices.Contains(c.launcher, "xargs") || c.has("check") {
		return ""
	}
	words := slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return slices.Contains(f.checks, word) })
	if f.writes != "" {
		words = slices.Insert(words, len(strings.Fields(t.name)), f.writes)
	}
	return strings.TrimSuffix(strings.Join(slices.Concat(c.launcher, words), " "), " --")
}
