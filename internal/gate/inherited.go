package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// Inheritance is what a step may leave failing in a gate that was red before the run.
type Inheritance struct {
	// Before is what the gate found on the last commit.
	Before record.GateMemory
	Root   string
	// Changed are the step's paths, and Text is what the plan says of it.
	Changed []string
	Text    string
	// Due says that the old failing tests are asked for now.
	Due bool
}

// Mark tolerates a result's old failing tests, and whatever was already wrong in a package that the
// step has not changed. Tolerance then decides whether anything else is left.
func (in Inheritance) Mark(g record.Gate, result *record.GateResult) {
	if !in.Before.Failed || result.Status != record.GateFailed {
		return
	}
	apart := g.Detected() && g.Dir != "" && !in.changes(g.Dir)
	if apart && len(in.Before.Findings)+len(result.Findings) == 0 {
		result.Status = record.GateTolerated
		return
	}
	old := map[string]bool{}
	for _, f := range in.Before.Findings {
		old[f.Key()] = true
	}
	for i, f := range result.Findings {
		switch {
		case !old[f.Key()]:
		case f.Test == "":
			result.Findings[i].Tolerated = apart || g.Detected() && in.isInOtherPackage(g, f)
		case names(in.Text, f.Test):
		case in.Due:
			result.Fix = "some of these tests failed before the run, and this is its last step; " +
				"make them pass if the plan is meant to, and otherwise leave them as they are"
		default:
			result.Findings[i].Tolerated = true
			result.OldTests = append(result.OldTests, f.Test)
		}
	}
}

func (in Inheritance) changes(dir string) bool {
	return slices.ContainsFunc(in.Changed, func(file string) bool { return IsWithin(file, dir) })
}

var packageManifests = []string{
	"package.json", "Cargo.toml", "pyproject.toml", "pom.xml", "build.gradle", "build.gradle.kts", "composer.json",
}

// isInOtherPackage reports whether a finding is in one of a gate's several packages, and the step has not
// changed that one.
func (in Inheritance) isInOtherPackage(g record.Gate, f record.Finding) bool {
	p := &project{root: in.Root}
	for _, dir := range upward(relativeDir(path.Dir(f.File))) {
		if dir == g.Dir || !IsWithin(dir, g.Dir) || path.IsAbs(dir) {
			return false
		}
		if g.Ecosystem == "go" || p.has(dir, packageManifests...) {
			return !in.changes(dir)
		}
	}
	return false
}

var (
	// testParts cuts a reported name into those of its suites, itself and its case.
	testParts = regexp.MustCompile(` > |::|/|\[.*\]$|\(.*\)$`)
	plainWord = regexp.MustCompile(`^[A-Za-z]?[a-z]*\d*$`)
)

// names reports whether a step's text names a test. A name that is one plain word counts only in quotes.
func names(text, test string) bool {
	parts := slices.DeleteFunc(testParts.Split(test, -1), func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return false
	}
	own := parts[len(parts)-1]
	if strings.HasPrefix(test, "Test") && !strings.Contains(test, " > ") {
		own = parts[0] // Go names a test before its subtests.
	}
	return slices.ContainsFunc([]string{test, own}, func(name string) bool {
		edge := `\W`
		if plainWord.MatchString(name) {
			edge = "[`\"']"
		}
		matched, _ := regexp.MatchString(edge+regexp.QuoteMeta(name)+edge, " "+text+" ")
		return matched
	})
}
