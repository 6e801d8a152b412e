package progress

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gatekeeper/internal/text"
)

// Convention is a project's demand that commit messages be Conventional Commits.
type Convention struct {
	// Types are those that it allows, and Scope is one to use if it demands any.
	Types []string
	Scope string
	// Header is the longest that the first line may be.
	Header int
}

// conventionWidth is within every common limit on the lines of a body or a footer.
const conventionWidth = 72

var (
	commitlintFiles = strings.Fields(".commitlintrc .commitlintrc.json .commitlintrc.yaml .commitlintrc.yml .commitlintrc.js " +
		".commitlintrc.cjs .commitlintrc.mjs .commitlintrc.ts commitlint.config.js commitlint.config.cjs commitlint.config.mjs commitlint.config.ts")
	// hookFiles may set up a checker among other things.
	hookFiles = strings.Fields("package.json .husky/commit-msg .pre-commit-config.yaml lefthook.yml .lefthook.yml .gitlint")
	checker   = text.Pattern(`(?i)"commitlint"\s*:\s*\{|commitlint.* (?:--edit|-e)\b|id: (?:commitlint|commitizen|conventional-pre-commit)|` +
		`cz check|cog verify|convco check|title-conventional-commits|\bfeat\|\w|\w\|feat\b`)
	typeChoice   = text.Pattern(`(?:\w+\|)*feat(?:\|\w+)+|(?:\w+\|)+feat`)
	word         = text.Pattern(`[\w-]+`)
	headerLimit  = text.Pattern(`(?s)header-max-length.{1,60}?always\W+(\d+)`)
	needsScope   = text.Pattern(`(?s)scope-empty\W+(?:2|[\w.]+Error)\W+never`)
	conventional = text.Pattern(`^([A-Za-z]+)(\([^)]*\))?(!?): +(.*)$`)
	usualTypes   = strings.Fields("feat fix docs test refactor chore build ci perf revert style")
)

// ConventionOf returns a project's convention, or nil if it has none. read gives the text of one of its
// files, and hook is that of its commit-msg hook.
func ConventionOf(read func(name string) string, hook string) *Convention {
	var rules string
	for _, name := range commitlintFiles {
		rules += read(name)
	}
	for _, name := range hookFiles {
		if source := read(name); checker().MatchString(source) {
			rules += source
		}
	}
	if checker().MatchString(hook) {
		rules += hook
	}
	if rules == "" {
		return nil
	}
	c := &Convention{Types: listedFor("type-enum", rules), Header: conventionWidth}
	if c.Types == nil {
		c.Types = word().FindAllString(typeChoice().FindString(rules), -1)
	}
	if c.Types == nil {
		c.Types = usualTypes
	}
	if m := headerLimit().FindStringSubmatch(rules); m != nil {
		limit, _ := strconv.Atoi(m[1])
		c.Header = max(limit, 20)
	}
	if needsScope().MatchString(rules) {
		c.Scope = append(listedFor("scope-enum", rules), "repo")[0]
	}
	return c
}

// listedFor returns the values that one of commitlint's rules allows, in JavaScript, JSON or YAML.
func listedFor(rule, rules string) []string {
	m := regexp.MustCompile(`(?s)` + rule + `.{1,60}?always["',\s-]*(\[[^\]]*\]|(?:\s*-? *[\w-]+\n)+)`).FindStringSubmatch(rules)
	if m == nil {
		return nil
	}
	return slices.DeleteFunc(word().FindAllString(m[1], -1), func(value string) bool { return value == "-" })
}

// typeWords are the words of a title that suggest each type. Any other title is a feature's.
var typeWords = []struct{ kind, words string }{
	{"fix", "fix fixes repair correct bug"},
	{"test", "test tests"},
	{"docs", "document docs documentation readme"},
	{"refactor", "refactor rename extract simplify move"},
	{"chore", "bump upgrade"},
}

// Message is the package's Message, in the convention's form.
func (c *Convention) Message(subject, body string, t Trailers) string {
	var lines []string
	for line := range strings.SplitSeq(body, "\n") {
		lines = append(lines, wrap(line, conventionWidth)...)
	}
	return Message(c.subject(Subject(subject)), strings.Join(lines, "\n"), t)
}

func (c *Convention) subject(title string) string {
	kind, scope, breaking := "feat", "", ""
	words := word().FindAllString(strings.ToLower(title), -1)
	for _, row := range slices.Backward(typeWords) {
		if slices.ContainsFunc(strings.Fields(row.words), func(w string) bool { return slices.Contains(words, w) }) {
			kind = row.kind
		}
	}
	if m := conventional().FindStringSubmatch(title); m != nil &&
		slices.Contains(slices.Concat(c.Types, usualTypes), strings.ToLower(m[1])) {
		kind, scope, breaking, title = strings.ToLower(m[1]), m[2], m[3], m[4]
	}
	if !slices.Contains(c.Types, kind) {
		kind = c.Types[max(0, slices.Index(c.Types, "chore"))]
	}
	if scope == "" && c.Scope != "" {
		scope = "(" + c.Scope + ")"
	}
	prefix := kind + scope + breaking + ": "
	first, rest, _ := strings.Cut(title, " ")
	if unicode.IsUpper([]rune(first + " ")[0]) {
		title = strings.ToLower(first) + " " + rest
	}
	title = cmp.Or(wrap(title, max(10, c.Header-len(prefix)))[0], "update")
	return prefix + strings.TrimRight(title, ". ,;:")
}

// wrap breaks a line at spaces, and within a word only if that is longer than a line.
func wrap(line string, width int) (lines []string) {
	for rest := []rune(line); ; {
		if len(rest) <= width {
			return append(lines, string(rest))
		}
		cut := width
		for cut > 0 && rest[cut] != ' ' {
			cut--
		}
		if cut == 0 {
			lines, rest = append(lines, string(rest[:width])), rest[width:]
		} else {
			lines, rest = append(lines, string(rest[:cut])), rest[cut+1:]
		}
	}
}
