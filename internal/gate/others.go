package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/record"
)

var cmakeTests = regexp.MustCompile(`(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b`)

func detectCMake(p *project) []record.Gate {
	var gates []record.Gate
	for _, dir := range outermost(p.dirsWith("CMakeLists.txt")) {
		lists := p.read(dir, "CMakeLists.txt")
		// Inside another tool's project it builds an extension, which that tool sees to.
		nested := slices.ContainsFunc(p.gates, func(g record.Gate) bool { return IsWithin(dir, g.Dir) })
		// A Makefile that tests is the project's own way to drive it.
		driven := strings.Contains("\n"+p.read(dir, makefiles...), "\ntest:") &&
			slices.Contains(p.files, path.Join(dir, "Makefile"))
		if nested || driven || !strings.Contains(strings.ToLower(lists), "project") {
			continue
		}
		const fix = "install CMake and a compiler"
		gates = append(gates, record.Gate{Name: "cmake build", Run: "cmake -S . -B build && cmake --build build --parallel 4",
			Dir: dir, Kind: record.GateBuild, Fix: fix, Source: path.Join(dir, "CMakeLists.txt")})
		if cmakeTests.MatchString(lists + p.read(dir, "test/CMakeLists.txt", "tests/CMakeLists.txt")) {
			gates = append(gates, record.Gate{Name: "ctest", Run: "ctest --test-dir build --output-on-failure",
				Dir: dir, Kind: record.GateTest, Fix: fix, Source: path.Join(dir, "CMakeLists.txt")})
		}
	}
	return gates
}

func detectRuby(p *project) []record.Gate {
	var gates []record.Gate
	for _, dir := range outermost(p.dirsWith("Gemfile", ".rspec")) {
		launcher := ""
		if p.has(dir, "Gemfile") {
			launcher = "bundle exec "
		}
		add := func(kind record.GateKind, name, run, source string) {
			gates = append(gates, record.Gate{Name: name, Run: run, Dir: dir, Kind: kind, Source: path.Join(dir, source),
				Fix: "install Ruby, then run `" + Command(record.Gate{Dir: dir, Run: "bundle install"}) + "`"})
		}
		if p.has(dir, ".rubocop.yml") && strings.Contains(p.read(dir, "Gemfile", "Gemfile.lock"), "rubocop") {
			add(record.GateLint, "rubocop", launcher+"rubocop", ".rubocop.yml")
		}
		switch {
		case p.has(dir, ".rspec") || p.hasFile(dir, "_spec.rb"):
			add(record.GateTest, "rspec", launcher+"rspec", "spec")
		case !p.hasFile(dir, "_test.rb") && !p.has(dir, "test/test_helper.rb"):
		case p.has(dir, "bin/rails"):
			add(record.GateTest, "rails test", "bin/rails test", "bin/rails")
		case p.has(dir, "Rakefile"):
			add(record.GateTest, "rake test", launcher+"rake test", "Rakefile")
		}
	}
	return gates
}

func gemsMissing(_ string, _ record.Gate, output string) bool {
	return strings.Contains(output, "Run `bundle install` to install missing gems")
}

func detectPHP(p *project) []record.Gate {
	var gates []record.Gate
	for _, dir := range outermost(p.dirsWith("composer.json", "phpunit.xml", "phpunit.xml.dist")) {
		add := func(kind record.GateKind, tool, args string, configs ...string) {
			i := slices.IndexFunc(configs, func(name string) bool { return p.has(dir, name) })
			if i < 0 {
				return
			}
			program := "vendor/bin/" + tool
			if !p.has(dir, program) && !strings.Contains(p.read(dir, "composer.json"), tool) {
				program = tool
			}
			gates = append(gates, record.Gate{Name: tool, Run: program + args, Dir: dir, Kind: kind, Source: path.Join(dir, configs[i]),
				Fix: "install PHP, then run `" + Command(record.Gate{Dir: dir, Run: "composer install"}) + "`"})
		}
		add(record.GateLint, "phpstan", " analyse --no-progress --error-format=raw", "phpstan.neon", "phpstan.neon.dist",
			"phpstan.dist.neon")
		runner := "phpunit"
		if strings.Contains(p.read(dir, "composer.json"), "pestphp/pest") {
			runner = "pest"
		}
		add(record.GateTest, runner, "", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
	}
	return gates
}

// detectDotnet takes each solution, and each project that is outside every solution's folder.
func detectDotnet(p *project) []record.Gate {
	withExtension := func(extensions ...string) []string {
		return slices.DeleteFunc(slices.Clone(p.files), func(file string) bool {
			return !slices.Contains(extensions, path.Ext(file))
		})
	}
	targets := withExtension(".sln", ".slnx")
	solutions := slices.Clone(targets)
	for _, file := range withExtension(".csproj", ".fsproj") {
		if !slices.ContainsFunc(solutions, func(solution string) bool { return IsWithin(file, relativeDir(path.Dir(solution))) }) {
			targets = append(targets, file)
		}
	}
	var gates []record.Gate
	for _, file := range targets {
		add := func(kind record.GateKind, verb string) {
			// Projects name each other across folders, so each gate covers the whole checkout.
			gates = append(gates, record.Gate{Name: "dotnet " + verb + " " + file, Run: "dotnet " + verb + " " + shellquote.Join(file),
				Kind: kind, Source: file, Fix: "install the .NET SDK"})
		}
		add(record.GateBuild, "build")
		if slices.Contains(solutions, file) || strings.Contains(p.read("", file), "Test") {
			add(record.GateTest, "test")
		}
	}
	return gates
}
