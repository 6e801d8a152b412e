package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

var suppression = regexp.MustCompile(`(?i)//\s*(?:nolint\b|lint:(?:file-)?ignore)|#\s*(?:(?:ruff: *|flake8: *)?noqa|nosec\b|type: *ignore|(?:pylint|ruff): *disable|mypy: *(?:ignore|disable)|pyright: *ignore|shellcheck disable|rubocop:disable)` +
	`|(?://|/\*)\s*(?:(?:eslint|oxlint|tslint)[-:]disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error))|#!?\[(?:allow|expect)\(|@Suppress(?:Warnings)?\(|#pragma warning disable`)

var tickedBox = regexp.MustCompile(`\[[xX]\]`)

// Notices returns what a person should know of a change that passes, each as the end of a sentence
// about its step.
func (c *Change) Notices(gates []record.Gate) []string {
	var notices, definitions, suppressions, ticked []string
	for _, f := range c.Files {
		if what := changedDefinition(f, gates); what != "" {
			definitions = append(definitions, what)
		}
		if path.Ext(f.Path) == ".md" && f.Existed && len(tickedBox.FindAllString(f.New, -1)) > len(tickedBox.FindAllString(f.Old, -1)) {
			ticked = append(ticked, f.Path)
		}
		if !isSource(f.Path) {
			continue
		}
		for i, line := range strings.Split(f.New, "\n") {
			if c.isNewLine(line) && suppression.MatchString(line) {
				suppressions = append(suppressions, fmt.Sprintf("%s:%d", f.Path, i+1))
			}
		}
	}
	if c.Settings.Notices && len(definitions) > 0 {
		notices = append(notices, "changed what defines a gate: "+text.Paths(definitions))
	}
	if c.Settings.Notices && len(suppressions) > 0 {
		notices = append(notices, "added "+text.Count(len(suppressions), "lint suppression")+": "+text.Paths(suppressions))
	}
	if c.Settings.Notices && len(ticked) > 0 {
		notices = append(notices, "ticked boxes in "+text.Paths(ticked)+", and a run of such a file would count those as done")
	}
	if c.Settings.Secrets && len(c.Unread) > 0 {
		notices = append(notices, "changed files that were too large to search for secrets: "+text.Paths(c.Unread))
	}
	return notices
}

var (
	toolConfig = regexp.MustCompile(`^(?:\.golangci\.\w+|\.eslintrc(?:\.\w+)?|\.eslintignore|(?:eslint|jest|vitest)\.(?:config|workspace)\.\w+|biome\.jsonc?|\.mocharc\.\w+|tsconfig[\w.-]*\.json` +
		`|\.?ruff\.toml|\.?mypy\.ini|\.?pytest\.(?:ini|toml)|\.flake8|\.?pylintrc|\.?clippy\.toml|staticcheck\.conf|\.pre-commit-config\.yaml)$`)
	sharedConfig = regexp.MustCompile(`^(?:pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$`)
	toolSection  = regexp.MustCompile(`^\[+(?:tool[.:]|workspace\.)?(?:ruff|mypy|pytest|flake8|pylint|lints)\b`)
	makefile     = regexp.MustCompile(`^(?:(?:GNU)?[Mm]akefile|.*\.mk)$`)
	makeRule     = regexp.MustCompile(`(?m)^([\w./%$() -]+?) *(:*[?+]?=|::?)(.*(?:\n\t.*)*)`)
	shellWord    = regexp.MustCompile(`[\w./:@-]+`)
)

// changedDefinition names what a file's change does to the meaning of a gate, if anything.
func changedDefinition(f File, gates []record.Gate) string {
	name := path.Base(f.Path)
	var words []string
	for _, g := range gates {
		for _, w := range shellWord.FindAllString(g.Run, -1) {
			if words = append(words, w); f.Existed && path.Join(g.Dir, w) == f.Path && isProgram(f) {
				return f.Path
			}
		}
	}
	var changed []string
	switch {
	case len(gates) == 0, notOwnTests.MatchString(f.Path):
	case toolConfig.MatchString(name), sharedConfig.MatchString(name) && toolSections(f.Old) != toolSections(f.New):
		return f.Path
	case !f.Existed:
	case name == "package.json":
		changed = changedAmong(packageScripts(f.Old), packageScripts(f.New), append(words, "eslintConfig", "jest"))
	case makefile.MatchString(name) && slices.Contains(words, "make"):
		changed = changedAmong(makeRules(f.Old), makeRules(f.New), append(words, ".DEFAULT_GOAL"))
	}
	if len(changed) == 0 {
		return ""
	}
	return f.Path + " (" + strings.Join(changed, " and ") + ")"
}

// isProgram tells a script that a gate runs from a file that it checks.
func isProgram(f File) bool {
	return strings.HasPrefix(f.Old, "#!") || isSource(f.Path) && !isTestFile(f.Path)
}

// changedAmong returns the definitions that differ, among those that some words lead to.
func changedAmong(before, after map[string]string, words []string) []string {
	seen := map[string]bool{}
	for i := 0; i < len(words); i++ {
		if name := words[i]; !seen[name] && before[name]+after[name] != "" {
			seen[name] = true
			words = append(append(words, "pre"+name, "post"+name), shellWord.FindAllString(before[name]+" "+after[name], -1)...)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(name string) bool { return before[name] == after[name] })
}

func packageScripts(source string) map[string]string {
	manifest := struct {
		Scripts            map[string]string
		Jest, ESLintConfig any
	}{Scripts: map[string]string{}}
	_ = json.Unmarshal([]byte(source), &manifest) // A broken manifest defines nothing, and fails its gates.
	scripts := map[string]string{}
	maps.Copy(scripts, manifest.Scripts)
	for key, settings := range map[string]any{"jest": manifest.Jest, "eslintConfig": manifest.ESLintConfig} {
		if settings != nil {
			scripts[key] += fmt.Sprint(settings)
		}
	}
	return scripts
}

// makeRules returns a Makefile's targets and variables.
func makeRules(source string) map[string]string {
	rules := map[string]string{}
	for _, m := range makeRule.FindAllStringSubmatch(source, -1) {
		for name := range strings.FieldsSeq(m[1]) {
			if rules[name] += m[2] + m[3]; rules[".DEFAULT_GOAL"] == "" && !strings.HasPrefix(name, ".") && !strings.HasSuffix(m[2], "=") {
				rules[".DEFAULT_GOAL"] = name
			}
		}
	}
	return rules
}

func toolSections(source string) string {
	var kept strings.Builder
	inside := false
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "[") {
			inside = toolSection.MatchString(line)
		}
		if inside {
			kept.WriteString(strings.TrimSpace(line))
		}
	}
	return kept.String()
}
