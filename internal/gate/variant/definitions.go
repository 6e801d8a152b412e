package variant

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// Definition is a changed file that says what a gate checks.
type Definition struct {
	Path string
	// Parts are the scripts or targets in it that changed, if it has others too.
	Parts []string

	isNew bool
	// restored is the file with only its checks put back. It is empty where all of the file is.
	restored string
}

// String names the file and its parts.
func (d Definition) String() string {
	if len(d.Parts) == 0 {
		return d.Path
	}
	return d.Path + " (" + strings.Join(d.Parts, " and ") + ")"
}

// Definitions returns those that the step changed, for all of its gates.
func (s *Study) Definitions() (all []Definition) {
	for _, f := range s.files {
		merged := Definition{}
		for _, definitions := range s.definitions {
			if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Path == f.Path }); i >= 0 {
				merged.Path, merged.Parts = f.Path, append(merged.Parts, definitions[i].Parts...)
			}
		}
		if merged.Path != "" {
			slices.Sort(merged.Parts)
			merged.Parts = slices.Compact(merged.Parts)
			all = append(all, merged)
		}
	}
	return all
}

// toolConfig is a file that some tools read their settings from.
type toolConfig struct {
	name *regexp.Regexp
	// language is the ending of the files that those tools read.
	language string
	// forTests and forLint say which kinds of gate they are.
	forTests, forLint bool
}

var toolConfigs = []toolConfig{
	{regexp.MustCompile(`^(?:\.golangci\.\w+|staticcheck\.conf)$`), ".go", false, true},
	{
		regexp.MustCompile(`^(?:\.(?:eslint|prettier|oxlint)(?:rc(?:\.\w+)?|ignore)|(?:eslint|prettier)\.config\.\w+|eslint-suppressions\.json|biome\.jsonc?|[tj]sconfig[\w.-]*\.json)$`), ".js", false, true,
	},
	{
		regexp.MustCompile(`^(?:(?:jest|vitest|vite|ava)\.(?:config|workspace)\.\w+|\.(?:mocha|c8|nyc|tap)rc(?:\.\w+)?|bunfig\.toml)$`), ".js", true, false,
	},
	{regexp.MustCompile(`^\.(?:npm|yarn)rc(?:\.yml)?$`), ".js", true, true},
	{regexp.MustCompile(`^(?:\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json)$`), ".py", false, true},
	{
		regexp.MustCompile(`^(?:\.?pytest\.(?:ini|toml)|\.coveragerc|(?:site|user)customize\.py|pytest\.py)$`),
		".py", true, false,
	},
	{regexp.MustCompile(`^\.?(?:clippy|rustfmt)\.toml$`), ".rs", false, true},
	{regexp.MustCompile(`^nextest\.toml$`), ".rs", true, false},
	{regexp.MustCompile(`^(?:maven\.config|checkstyle[\w-]*\.xml)$`), ".java", true, true},
}

// runnerFiles are the files that a program takes its commands from.
var runnerFiles = map[string]string{
	"justfile": "just", "Justfile": "just", "Taskfile.yml": "task",
	"Taskfile.yaml": "task", "tox.ini": "tox", "noxfile.py": "nox",
	".pre-commit-config.yaml": "pre-commit", "lefthook.yml": "lefthook", "turbo.json": "turbo", "Rakefile": "rake",
}

var makefile = regexp.MustCompile(`^(?:(?:GNU)?[Mm]akefile|.*\.mk)$`)

func (s *Study) definitionsOf(g record.Gate) (found []Definition) {
	if !slices.ContainsFunc(s.files, func(f *file) bool { return path.Ext(f.Path) != ".md" }) {
		return nil
	}
	r := s.reachOf(g)
	for _, f := range s.files {
		if !code.IsOwn(f.Path) {
			continue
		}
		if d, is := s.definitionIn(f, g, r); is {
			d.Path, d.isNew = f.Path, !f.Existed
			found = append(found, d)
		}
	}
	return found
}

func (s *Study) definitionIn(f *file, g record.Gate, r reach) (Definition, bool) {
	name := path.Base(f.Path)
	reads := func(language string) bool {
		// A config in a parent folder applies too.
		return gate.Reads(g, s.root, path.Join(path.Dir(f.Path), "a"+language)) ||
			gate.IsWithin(g.Dir, path.Dir(f.Path)) && gate.Reads(g, s.root, path.Join(g.Dir, "a"+language))
	}
	isTest, isLint := g.Kind != record.GateBuild && g.Kind != record.GateLint, g.Kind != record.GateTest
	for _, config := range toolConfigs {
		if config.name.MatchString(name) {
			isCalled := slices.ContainsFunc(r.words, func(w string) bool {
				return len(w) > 2 && strings.Contains(name, strings.TrimSuffix(w, "c"))
			})
			return Definition{}, reads(config.language) && (config.forTests && isTest || config.forLint && (isLint || isCalled))
		}
	}
	switch {
	case f.Existed && slices.Contains(r.programs, f.Path), f.Existed && slices.Contains(r.words, runnerFiles[name]):
		return Definition{}, true
	case strings.HasSuffix("/"+f.Path, "/.cargo/config.toml"):
		return Definition{}, gate.Reads(g, s.root, path.Join(g.Dir, "a.rs"))
	case name == "pyproject.toml", name == "setup.cfg", name == "tox.ini":
		d, differs := sectionsOf(f, isTest, isLint)
		return d, differs && reads(".py")
	case makefile.MatchString(name) && slices.Contains(r.words, "make"):
		return s.makeDefinition(f, g, r)
	case !f.Existed || !f.Exists:
	case name == "Cargo.toml":
		d, differs := sectionsOf(f, isTest, isLint)
		return d, differs && reads(".rs")
	case name == "package.json" && reads(".js"):
		return packageDefinition(f, r)
	case name == "pom.xml" && reads(".java"):
		return blocksOf(f, mavenChecks)
	case strings.HasPrefix(name, "build.gradle") && reads(".java"):
		return blocksOf(f, gradleChecks)
	}
	return Definition{}, false
}

// changedAmong returns the recipes that differ, of those that a gate reached before. One that the gate
// names and that did not exist yet has no old version to run.
func changedAmong(before, after gate.Recipes, r reach) []string {
	return slices.DeleteFunc(before.Reached(r.words), func(name string) bool {
		isFirst := (before[name] == "" || strings.Contains(before[name], "no test specified")) && slices.Contains(r.own, name)
		return before[name] == after[name] || isFirst
	})
}

// packageChecks are the keys of a package.json that hold its tools' settings.
var packageChecks = strings.Fields("jest mocha ava tap c8 nyc eslintConfig eslintIgnore prettier xo")

// packageDefinition changes the file's text in place, since a formatter may be among its gates.
func packageDefinition(f *file, r reach) (Definition, bool) {
	var before, after map[string]json.RawMessage
	_ = json.Unmarshal([]byte(f.Old), &before) // A broken manifest defines nothing, and fails its gates.
	_ = json.Unmarshal([]byte(f.New), &after)
	d := Definition{Parts: changedAmong(gate.PackageScripts(f.Old), gate.PackageScripts(f.New), r), restored: f.New}
	var keys []string
	if len(d.Parts) > 0 {
		keys = append(keys, "scripts")
	}
	for _, key := range packageChecks {
		isUsed := slices.ContainsFunc(r.words, func(w string) bool { return len(w) > 1 && strings.HasPrefix(key, w) })
		if isUsed && !bytes.Equal(before[key], after[key]) {
			keys, d.Parts = append(keys, key), append(d.Parts, key)
		}
	}
	for _, key := range keys {
		member := regexp.MustCompile(`"` + key + `"\s*:\s*` + regexp.QuoteMeta(string(after[key])))
		switch {
		case after[key] == nil:
			d.restored = strings.Replace(d.restored, "{", `{"`+key+`": `+string(before[key])+",", 1)
		case before[key] == nil:
			d.restored = member.ReplaceAllLiteralString(d.restored, `"unused-`+key+`": `+string(after[key]))
		default:
			d.restored = member.ReplaceAllLiteralString(d.restored, `"`+key+`": `+string(before[key]))
		}
	}
	return d, len(keys) > 0
}

// makeSettings change how every recipe runs.
var makeSettings = strings.Fields(".IGNORE .ONESHELL .SHELLFLAGS SHELL MAKEFLAGS")

func (s *Study) makeDefinition(f *file, g record.Gate, r reach) (Definition, bool) {
	if !f.Existed {
		// make prefers this name to the usual one.
		return Definition{}, path.Base(f.Path) != "Makefile" && s.oldText(path.Join(path.Dir(f.Path), "Makefile")) != ""
	}
	before, after := gate.MakeRules(f.Old), gate.MakeRules(f.New)
	r.words = slices.Concat(r.words, makeSettings)
	if strings.TrimSpace(g.Run) == "make" {
		r.words = append(r.words, ".DEFAULT_GOAL")
	}
	parts := slices.DeleteFunc(changedAmong(before, after, r), func(name string) bool {
		return s.onlyListsNewFiles(before[name], after[name])
	})
	return Definition{Parts: parts}, len(parts) > 0
}

// onlyListsNewFiles reports whether a rule is an older one with the step's new files named in it.
func (s *Study) onlyListsNewFiles(before, after string) bool {
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	rest := slices.DeleteFunc(strings.Fields(after), func(w string) bool {
		return w == `\` || !strings.Contains(before, w) &&
			slices.ContainsFunc(s.files, func(f *file) bool { return !f.Existed && stem(f.Path) == stem(w) })
	})
	return slices.Equal(rest, slices.DeleteFunc(strings.Fields(before), func(w string) bool { return w == `\` }))
}

var (
	testSection = regexp.MustCompile(`^\[+(?:(?:tool[.:])?(?:pytest|coverage)\b|test\]|profile\.test)`)
	lintSection = regexp.MustCompile(`^\[+(?:tool[.:]|workspace\.)?(?:ruff|mypy|flake8|pylint|pyright|black|isort|lints)\b`)
	// testSwitch matches the lines of a Cargo.toml that turn tests off.
	testSwitch = regexp.MustCompile(`^(?:test|doctest|harness|autotests)\s*=`)
)

// sectionsOf puts back the sections of a manifest that configure checks, and keeps its dependencies.
func sectionsOf(f *file, isTest, isLint bool) (Definition, bool) {
	split := func(source string) (checks, switches, rest string) {
		inside := false
		for line := range strings.Lines(strings.TrimRight(source, "\n") + "\n") {
			if strings.HasPrefix(line, "[") {
				inside = isTest && testSection.MatchString(line) || isLint && lintSection.MatchString(line)
			}
			switch {
			case inside:
				checks += line
			case isTest && testSwitch.MatchString(line) && strings.HasSuffix(f.Path, "Cargo.toml"):
				switches += line
			default:
				rest += line
			}
		}
		return checks, switches, rest
	}
	oldChecks, oldSwitches, _ := split(f.Old)
	checks, switches, rest := split(f.New)
	if switches != oldSwitches && oldSwitches != "" {
		return Definition{}, true
	}
	differs := !slices.Equal(strings.Fields(oldChecks+oldSwitches), strings.Fields(checks+switches))
	if oldSwitches != "" {
		return Definition{}, differs
	}
	return Definition{restored: rest + "\n" + oldChecks}, differs
}

var (
	mavenChecks = regexp.MustCompile(`(?s)<(?:skip\w*|maven\.test\.\w+(?:\.\w+)*|testFailureIgnore|failOnViolation|failsOnError|test|groups|excludedGroups|testSourceDirectory)>[^<]*</[\w.]+>` +
		`|<excludes>.*?</excludes>|<includes>.*?</includes>`)
	gradleChecks = regexp.MustCompile(`(?m)^.*\b(?:ignoreFailures|isIgnoreFailures|enabled|onlyIf|exclude\w*|include(?:Tests\w*|Tags))\b.*$`)
)

// blocksOf takes out of a build file the settings that a step added and that can switch checks off.
func blocksOf(f *file, settings *regexp.Regexp) (Definition, bool) {
	old := settings.FindAllString(f.Old, -1)
	now := settings.FindAllString(f.New, -1)
	if len(without(old, now)) > 0 {
		return Definition{}, true
	}
	restored := settings.ReplaceAllStringFunc(f.New, func(setting string) string {
		if slices.Contains(old, setting) {
			return setting
		}
		return ""
	})
	return Definition{restored: restored}, restored != f.New
}

var silencer = regexp.MustCompile(`\|\|\s*(?:true\b|:|exit 0|echo\b)|;\s*(?:true|exit 0)\s*"?,?\s*$|--exit-zero|--issues-exit-code[= ]0|^\t@?-|^\w+:.*; *-\w`)

// Silenced returns the new lines of the changed definitions that throw a command's failure away.
func (s *Study) Silenced() (lines []string) {
	for _, d := range s.Definitions() {
		f := s.file(d.Path)
		for line := range strings.Lines(f.New) {
			if line = strings.TrimRight(line, "\n"); silencer.MatchString(line) && !strings.Contains(f.Old, line) {
				lines = append(lines, d.Path+": "+strings.TrimSpace(line))
			}
		}
	}
	return lines
}
