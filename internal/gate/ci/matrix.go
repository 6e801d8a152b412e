package ci

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// entry is one combination of a matrix's values.
type entry map[string]*node

// maxEntries is GitHub's own limit.
const maxEntries = 256

// entriesOf returns a matrix's combinations, after its exclusions and inclusions. A job with no matrix has one.
func entriesOf(matrix *node) []entry {
	axes := slices.DeleteFunc(slices.Clone(matrix.names()), func(key string) bool {
		return key == "include" || key == "exclude"
	})
	entries := product(matrix, axes)
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return slices.ContainsFunc(matrix.get("exclude").list(), func(excluded *node) bool {
			return excluded.isMapping() && e.agrees(excluded, excluded.names())
		})
	})
	if len(axes) == 0 && matrix.get("include") != nil {
		entries = nil
	}
	original := len(entries)
	for _, included := range matrix.get("include").list() {
		fitted := false
		for _, e := range entries[:original] {
			if e.agrees(included, axes) {
				maps.Copy(e, included.fields)
				fitted = true
			}
		}
		if !fitted && included.isMapping() {
			entries = append(entries, maps.Clone(included.fields))
		}
	}
	if len(entries) == 0 {
		return []entry{{}}
	}
	return entries
}

func product(matrix *node, axes []string) []entry {
	entries := []entry{{}}
	for _, axis := range axes {
		var longer []entry
		for _, e := range entries {
			for _, value := range matrix.get(axis).list() {
				next := maps.Clone(e)
				next[axis] = value
				longer = append(longer, next)
			}
		}
		entries = longer[:min(len(longer), maxEntries)]
	}
	return entries
}

// agrees reports whether a mapping has the entry's value for each of the keys that it has at all.
func (e entry) agrees(other *node, keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool {
		return other.get(key) != nil && flatten(other.get(key)) != flatten(e[key])
	})
}

func flatten(n *node) string {
	words := n.texts()
	for _, key := range n.names() {
		words = append(words, n.get(key).text())
	}
	return strings.Join(words, " ")
}

var (
	// platformKey matches the keys that say where a job runs, and not what it checks.
	platformKey = text.Pattern(`(?i)^(?:os|platform|runner|runs.on|image|arch\w*|target|toolchain|compiler|cc|cxx|` +
		`name|experimental|(?:node|python|py|go|rust|ruby|php|java|jdk|dotnet)(?:js)?|.*versions?)$`)
	platformValue = text.Pattern(`(?i)ubuntu|windows|macos|linux|^v?\d+(?:\.[\dx]+)*$`)
	unstable      = text.Pattern(`(?i)\b(?:nightly|beta|miri|dev|head|tip|pypy\S*|graalpy\S*|jruby|truffleruby)\b|\d\.\d+t\b`)
	armRunner     = text.Pattern(`(?i)\barm|aarch64`)
	language      = text.Pattern(`(?i)^(node|python|go|ruby|php|java)(?:$|[-_]?version)`)
	versionNumber = text.Pattern(`(\d+)(?:\.(\d+))?`)
)

// variant is the same for the entries that check the same thing on different platforms.
func (e entry) variant(axes []string) string {
	var parts []string
	for _, key := range axes {
		if value := flatten(e[key]); !platformKey().MatchString(key) && !platformValue().MatchString(value) {
			parts = append(parts, key+"="+value)
		}
	}
	return strings.Join(parts, " ")
}

func (e entry) isUnstable() bool {
	for key, value := range e {
		if key == "experimental" && value.text() == "true" ||
			platformKey().MatchString(key) && unstable().MatchString(flatten(value)) {
			return true
		}
	}
	return false
}

// distance orders the entries that could run on a machine, the nearest first.
func (e entry) distance(runner string, m Machine) int {
	const otherSystem, otherProcessor = 1_000_000, 100_000
	distance := 0
	if systemOf(runner) != m.OS {
		distance += otherSystem
	}
	if armRunner().MatchString(runner+" "+e["arch"].text()) != (m.Arch == "arm64") {
		distance += otherProcessor
	}
	for key, value := range e {
		if named := language().FindStringSubmatch(key); named != nil {
			distance += versionDistance(value.text(), m.Version(strings.ToLower(named[1])))
		}
	}
	return distance
}

// versionDistance is 0 for a name such as "stable". With nothing installed, later versions are nearer.
func versionDistance(wanted, installed string) int {
	rank := func(version string) int {
		m := versionNumber().FindStringSubmatch(version)
		if m == nil {
			return 0
		}
		major, _ := strconv.Atoi(m[1])
		minor, _ := strconv.Atoi(m[2])
		return major*100 + minor
	}
	if rank(wanted) == 0 {
		return 0
	}
	difference := rank(wanted) - cmp.Or(rank(installed), 10_000)
	return max(difference, -difference)
}

// systemOf returns the operating system of a runner's label, as Go names it.
func systemOf(runner string) string {
	switch runner = strings.ToLower(runner); {
	case strings.Contains(runner, "windows"):
		return "windows"
	case strings.Contains(runner, "macos"):
		return "darwin"
	}
	return "linux"
}
