package progress

import (
	"slices"
	"strings"
	"testing"
)

func TestConventionFollowsTheProjectsRules(t *testing.T) {
	for _, c := range []struct{ file, rules, title, want string }{
		{"package.json", `{"devDependencies": {"left-pad": "1"}}`, "Add it.", ""},
		{"commitlint.config.js", "export default {extends: ['@commitlint/config-conventional']}", "API: Add tests.", "test: api: Add tests"},
		{".commitlintrc.json", `{"rules": {"type-enum": [2, "always", ["task", "bug"]]}}`, "Add it", "task: add it"},
		{".commitlintrc.yml", "rules:\n  type-enum:\n    - 2\n    - always\n    - - bug\n      - chore\n", "Add it", "chore: add it"},
		{".commitlintrc.js", "{'scope-empty': [2, 'never'], 'scope-enum': [2, 'always', ['core']]}", "Fix: It", "fix(core): it"},
		{".commitlintrc.js", "{'header-max-length': [2, 'always', 20]}", "docs(x)!: One two three", "docs(x)!: one two"},
		{".husky/commit-msg", "npx --no -- commitlint --edit $1", "Écrire", "feat: écrire"},
	} {
		got := ""
		if convention := ConventionOf(func(name string) string { return map[string]string{c.file: c.rules}[name] }, ""); convention != nil {
			got = convention.subject(c.title)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.rules, got, c.want)
		}
	}
}

func TestFoldedTrailersAreReadAsTheyWereWritten(t *testing.T) {
	long := strings.Repeat("a test's name ", 20) + "ends"
	written := Trailers{Plan: "plan.md", Title: "Plan", Folded: true, Passed: []string{long, "short"}}
	written.Debt.Tests = []string{strings.Repeat("two  spaces ", 20)}
	message := Message("s", "b", written)
	if slices.ContainsFunc(strings.Split(message, "\n"), func(line string) bool { return strings.Contains(line, "name") && len(line) > foldWidth }) {
		t.Errorf("a line is too long:\n%s", message)
	}
	squashed := "    " + strings.ReplaceAll(message, "\n", "\n    ")
	for _, text := range []string{message, squashed, Reseal(message, message, written)} {
		if read := parseTrailers(text); !slices.Equal(read.Passed, written.Passed) ||
			!slices.Equal(read.Debt.Tests, written.Debt.Tests) {
			t.Errorf("got %q and %q from:\n%s", read.Passed, read.Debt.Tests, text)
		}
	}
}
