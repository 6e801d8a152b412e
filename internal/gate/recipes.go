package gate

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Recipes are a package's scripts, or a Makefile's targets and variables, by name.
type Recipes map[string]string

// PackageScripts reads a package.json. A broken one has none.
func PackageScripts(source string) Recipes {
	var manifest struct{ Scripts Recipes }
	_ = json.Unmarshal([]byte(source), &manifest)
	return manifest.Scripts
}

var makeDefinition = regexp.MustCompile(`(?m)^(?:export |override )?([\w./%$() -]+?) *(:*[?+]?=|::?)((?:\\\n|.)*(?:\n+\t(?:\\\n|.)*)*)`)

// MakeRules reads a Makefile.
func MakeRules(source string) Recipes {
	rules := Recipes{}
	for _, m := range makeDefinition.FindAllStringSubmatch(source, -1) {
		for name := range strings.FieldsSeq(m[1]) {
			rules[name] += m[2] + m[3]
			if rules[".DEFAULT_GOAL"] == "" && !strings.HasPrefix(name, ".") && !strings.HasSuffix(m[2], "=") {
				rules[".DEFAULT_GOAL"] = name
			}
		}
	}
	return rules
}

var shellWord = regexp.MustCompile(`[\w./:@-]*[\w*]`)

// Words returns the names and paths in some shell text.
func Words(line string) []string {
	words := shellWord.FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.TrimLeft(word, "@:")
	}
	return words
}

// Reached returns the names that some words lead to, directly or through other recipes. The scripts that a
// package manager runs before and after one are among them, whether or not they exist.
func (r Recipes) Reached(words []string) []string {
	words = slices.Clone(words)
	reached := map[string]bool{}
	for i := 0; i < len(words); i++ {
		name := words[i]
		if prefix, isPattern := strings.CutSuffix(name, "*"); isPattern && prefix != "" {
			words = append(words, slices.DeleteFunc(slices.Collect(maps.Keys(r)), func(other string) bool {
				return !strings.HasPrefix(other, prefix) || strings.HasSuffix(other, "*")
			})...)
		}
		if !reached[name] && r[name] != "" {
			words = append(append(words, "pre"+name, "post"+name), Words(r[name])...)
		}
		reached[name] = true
	}
	return slices.Sorted(maps.Keys(reached))
}

// makeLines returns the commands in the recipes that a call of make runs.
func makeLines(c call) (lines []string) {
	rules := MakeRules((&project{root: c.dir}).read("", makefiles...))
	goals := c.words[1:]
	if len(goals) == 0 {
		goals = []string{".DEFAULT_GOAL"}
	}
	for _, name := range rules.Reached(goals) {
		for line := range strings.Lines(strings.ReplaceAll(rules[name], "\\\n", " ")) {
			if strings.HasPrefix(line, "\t") {
				lines = append(lines, strings.TrimLeft(strings.TrimSpace(line), "@-+"))
			}
		}
	}
	return lines
}
