package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/record"
)

func detectGo(p *project) []record.Gate {
	var gates []record.Gate
	// "./..." stops at a nested module, even in a workspace, so each module has its own gates.
	for _, dir := range p.dirsWith("go.mod") {
		const fix = "install Go"
		gates = append(gates,
			record.Gate{Name: "go build", Run: p.goBuild(dir), Dir: dir, Kind: record.GateBuild, Fix: fix},
			record.Gate{Name: "go vet", Run: "go vet ./...", Dir: dir, Kind: record.GateLint, Fix: fix},
			record.Gate{Name: "go test", Run: "go test ./...", Dir: dir, Kind: record.GateTest, Fix: fix})
		if isInstalled("gofmt") {
			gates = append(gates, record.Gate{Name: "gofmt", Run: "! gofmt -l . | grep -Ev '(^|/)(vendor|testdata)/'", Autofix: "go fmt ./...",
				Dir: dir, Kind: record.GateLint, Fix: fix})
		}
		if p.has(dir, ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json") {
			// Projects often run it only in CI, so its absence here is not a broken set-up.
			if isInstalled("golangci-lint") {
				gates = append(gates, record.Gate{
					Name: "golangci-lint", Run: "golangci-lint run", Dir: dir, Kind: record.GateLint, Fix: "install golangci-lint",
				})
			}
		}
	}
	return gates
}

// goBuild keeps the binary of a module's only package from being written over that package's own folder.
func (p *project) goBuild(module string) string {
	var packages []string
	for _, file := range p.files {
		if dir := relativeDir(path.Dir(file)); strings.HasSuffix(file, ".go") && IsWithin(file, module) &&
			!slices.Contains(packages, dir) {
			packages = append(packages, dir)
		}
		if len(packages) > 1 {
			return "go build ./..."
		}
	}
	if len(packages) == 1 && packages[0] != module && p.has(module, path.Base(packages[0])) {
		return "go build -o /dev/null ./..."
	}
	return "go build ./..."
}

func detectCargo(p *project) []record.Gate {
	var gates []record.Gate
	var members []string
	for _, dir := range p.dirsWith("Cargo.toml") {
		var manifest struct {
			Workspace *struct{ Members, Exclude []string }
		}
		_, _ = toml.Decode(p.read(dir, "Cargo.toml"), &manifest) // cargo itself reports a broken one.
		scope := ""
		if manifest.Workspace != nil {
			scope = " --workspace"
			for _, member := range p.dirsWith("Cargo.toml") {
				if matchesAny(dir, manifest.Workspace.Members, member) && !matchesAny(dir, manifest.Workspace.Exclude, member) {
					members = append(members, member)
				}
			}
		} else if slices.Contains(members, dir) {
			continue
		}
		const fix = "install Rust with rustup"
		gates = append(gates,
			record.Gate{Name: "cargo build", Run: "cargo build" + scope, Dir: dir, Kind: record.GateBuild, Fix: fix},
			record.Gate{Name: "cargo test", Run: "cargo test" + scope, Dir: dir, Kind: record.GateTest, Fix: fix})
		if isInstalled("cargo-fmt") {
			gates = append(gates, record.Gate{Name: "cargo fmt", Run: "cargo fmt --all --check", Autofix: "cargo fmt --all",
				Dir: dir, Kind: record.GateLint, Fix: "run `rustup component add rustfmt`"})
		}
		if isInstalled("cargo-clippy") {
			gates = append(gates, record.Gate{Name: "cargo clippy", Run: "cargo clippy" + scope,
				Dir: dir, Kind: record.GateLint, Fix: "run `rustup component add clippy`"})
		}
	}
	return gates
}

// matchesAny reports whether dir matches one of the patterns, which are relative to base.
func matchesAny(base string, patterns []string, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := doublestar.Match(path.Join(base, pattern), dir)
		return matched
	})
}

var mavenModule = regexp.MustCompile(`<module>\s*([^<\s]+)\s*</module>`)

func detectMaven(p *project) []record.Gate {
	var gates []record.Gate
	var modules []string
	for _, dir := range p.dirsWith("pom.xml") {
		for _, m := range mavenModule.FindAllStringSubmatch(p.read(dir, "pom.xml"), -1) {
			modules = append(modules, path.Join(dir, m[1]))
		}
		if !slices.Contains(modules, dir) {
			gates = append(gates, record.Gate{Name: "maven test", Run: p.wrapperOr(dir, "mvnw", "mvn") + " -B test",
				Dir: dir, Kind: record.GateTest, Fix: "install Maven and a JDK"})
		}
	}
	return gates
}

var gradleFiles = []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}

func detectGradle(p *project) []record.Gate {
	builds := p.dirsWith(gradleFiles...)
	var gates []record.Gate
	for _, dir := range outermost(builds) {
		// No process outlives its gate, so a daemon would only be killed.
		gates = append(gates, record.Gate{Name: "gradle test", Run: p.wrapperOr(dir, "gradlew",
			"gradle") + " --no-daemon test",
			Dir: dir, Kind: record.GateTest, Fix: "install Gradle and a JDK, or make gradlew executable"})
	}
	return gates
}

func (p *project) wrapperOr(dir, wrapper, program string) string {
	if p.has(dir, wrapper) {
		return "./" + wrapper
	}
	return program
}

var (
	makefiles = []string{"Makefile", "makefile", "GNUmakefile"}
	makeRule  = regexp.MustCompile(`(?m)^([\w][\w .-]*)::?(?:[^=:]|$)`)
	makeExit  = regexp.MustCompile(`(?m)\*\*\* .* Error 127$`)
)

func detectMake(p *project) []record.Gate {
	var gates []record.Gate
	for _, dir := range outermost(p.dirsWith(makefiles...)) {
		var targets []string
		for _, m := range makeRule.FindAllStringSubmatch(p.read(dir, makefiles...), -1) {
			targets = append(targets, strings.Fields(m[1])...)
		}
		addFirst := func(kind record.GateKind, choices ...string) {
			if i := slices.IndexFunc(choices, func(target string) bool { return slices.Contains(targets, target) }); i >= 0 {
				gates = append(gates, record.Gate{Name: "make " + choices[i], Run: "make " + choices[i], Dir: dir, Kind: kind,
					Source: p.placeOf(p.firstOf(dir, makefiles...), `(?m)^`+choices[i]+`\b.*:`),
					Fix:    "install make and the programs that the Makefile calls"})
			}
		}
		// Beside another tool's manifest or in a subfolder, these targets tend to make images,
		// releases and documents.
		if dir == "" && !slices.ContainsFunc(p.gates, func(g record.Gate) bool { return IsWithin(g.Dir, dir) }) {
			addFirst(record.GateBuild, "build", "all")
		}
		addFirst(record.GateLint, "lint")
		addFirst(record.GateTest, "test", "tests", "check")
	}
	return gates
}

func makeToolMissing(_ string, _ record.Gate, output string) bool {
	return makeExit.MatchString(output)
}
