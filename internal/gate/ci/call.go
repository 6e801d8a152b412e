package ci

import (
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// call is the start of one program. Its words are as they were written, quotes and all.
type call struct {
	// launcher has the words before the tool, such as "uv run" or "FOO=1 npx".
	launcher []string
	// words start with the tool, and there is at least one.
	words []string
}

var (
	assignment      = text.Pattern(`^\w+=`)
	leadingVariable = text.Pattern(`^\$\{\w+\}`)
	python          = text.Pattern(`^python[\d.]*$`)
	// launchers run the tool that follows them and their own flags.
	launchers = []string{
		"npx", "bunx", "pnpx", "uvx", "env", "time", "exec", "xargs", "cross-env", "xvfb-run", "c8", "nyc",
		"npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "go tool", "bundle exec", "composer exec",
		"uv run", "poetry run", "pdm run", "pipenv run", "pipx run", "coverage run", "python -m", "python -Im",
	}
	// launcherValues are the launchers' flags that take a value.
	launcherValues = strings.Fields("--with --with-requirements --group --only-group --extra --python -p --package --from " +
		"--directory --project --source --rcfile --reporter -r --spec -n -I")
)

func newCall(words []string) call {
	start := 0
	for start < len(words) {
		next := afterLauncher(words, start)
		if next == start || next >= len(words) {
			break
		}
		start = next
	}
	return call{launcher: words[:start], words: words[start:]}
}

// afterLauncher returns the index past the launcher that starts at i, or i if none does.
func afterLauncher(words []string, i int) int {
	program := python().ReplaceAllString(path.Base(words[i]), "python")
	switch {
	case assignment().MatchString(words[i]):
		return i + 1
	case slices.Contains(launchers, program):
		i++
	case i+1 < len(words) && slices.Contains(launchers, program+" "+words[i+1]):
		i += 2
	case program == "python" && slices.Contains(words[i:min(i+5, len(words))], "-m"):
		return i + slices.Index(words[i:], "-m") + 1
	default:
		return i
	}
	for i < len(words) && strings.HasPrefix(words[i], "-") {
		if slices.Contains(launcherValues, words[i]) {
			i++
		}
		i++
	}
	return i
}

func unquote(word string) string { return strings.Trim(word, `"'`) }

// program is the tool's name, without its folder or a version.
func (c call) program() string {
	name := leadingVariable().ReplaceAllString(path.Base(unquote(c.words[0])), "")
	if at := strings.IndexAny(name, "@="); at > 0 {
		name = name[:at]
	}
	return strings.TrimSuffix(python().ReplaceAllString(name, "python"), ".phar")
}

// starter is the program that the shell starts, which may be a launcher.
func (c call) starter() string {
	all := c.all()
	return unquote(all[max(0, slices.IndexFunc(all, func(word string) bool { return !assignment().MatchString(word) }))])
}

func (c call) all() []string { return slices.Concat(c.launcher, c.words) }

func (c call) String() string { return strings.Join(c.all(), " ") }

// operands are the arguments that are neither flags, nor the values of the named flags.
func (c call) operands(flagsWithValues ...string) []string {
	var operands []string
	for i := 1; i < len(c.words); i++ {
		switch word := unquote(c.words[i]); {
		case slices.Contains(flagsWithValues, word):
			i++
		case !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+"):
			operands = append(operands, word)
		}
	}
	return operands
}

// operand returns one of the operands, or "".
func (c call) operand(i int) string {
	if operands := c.operands(); i < len(operands) {
		return operands[i]
	}
	return ""
}

// has reports whether any of some words is an argument, alone or before an equals sign.
func (c call) has(wanted ...string) bool {
	return slices.ContainsFunc(c.words[1:], func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return slices.Contains(wanted, name)
	})
}

// value returns the value of the first of some flags that the call has.
func (c call) value(flags ...string) string {
	for i, word := range c.words {
		name, value, joined := strings.Cut(word, "=")
		switch {
		case !slices.Contains(flags, name):
		case joined:
			return unquote(value)
		case i+1 < len(c.words):
			return unquote(c.words[i+1])
		}
	}
	return ""
}

// cosmetic matches the arguments that change how a tool reports, and not what it checks.
var cosmetic = text.Pattern(`^(?:-[vqB]+|--(?:verbose|quiet|silent|colou?r|no-colou?r|locked|frozen|diff|check|batch-mode|` +
	`no-daemon|no-fail-fast|force-exclude|output-format|reporter|tb|timeout|junit.?xml|cov\S*)(?:=.*)?|-(?:cover\w*|count|timeout)(?:=.*)?|` +
	`-ntp|--|\.|\./\.\.\.|run)$`)

// namesVersion matches an argument by which jobs differ that check the same thing on several versions of a language.
var namesVersion = text.Pattern(`(?i)((?:source|target|release|version|java|jdk)=)[\d.]+`)

// key is the same for two calls in a folder that check the same thing.
func (c call) key(dir string) string {
	words := []string{dir + ":", c.program()}
	for _, word := range c.words[1:] {
		if word = unquote(word); !cosmetic().MatchString(word) {
			word = namesVersion().ReplaceAllString(word, "$1")
			words = append(words, strings.TrimSuffix(strings.TrimPrefix(word, "./"), "/"))
		}
	}
	return strings.Join(words, " ")
}
