package codebase

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/codebase/source"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

func (s *survey) testStrategy() []part {
	if len(s.tests) == 0 {
		return []part{{heading: "Coverage targets", body: bullets(s.coverageTargets(), 15)}}
	}
	targets := bullets(s.coverageTargets(), 15)
	if targets == "" {
		targets = "None was found in the usual settings and CI files."
	}
	return []part{
		{heading: "Running one test", body: bullets(s.runningOneTest(), 5)},
		{heading: "Frameworks", body: paragraphs(habits(s.seen(frameworks), "What"), s.declaredRunners())},
		{heading: "Where the tests are", body: whereUsed(s.testLayout(), "Named")},
		{heading: "Mocks and stand-ins", body: habits(s.seen(mocking), "What")},
		{heading: "End to end", body: habits(s.seen(endToEnd), "What")},
		{heading: "Coverage targets", body: targets},
		{
			"Untested " + s.layout.noun + "s",
			"No test is in these, or imports or uses them directly. One may still run them through other code or a built program. The largest come first.", bullets(s.untested(), 40),
		},
	}
}

// declaredRunners finds those that tests need not import.
func (s *survey) declaredRunners() string {
	var runners []string
	for _, m := range s.manifests {
		for _, d := range m.Dependencies {
			if slices.Contains([]string{"jest", "vitest", "mocha", "jasmine", "ava", "karma", "cypress", "@playwright/test", "pytest", "tox", "nox"}, d.Name) {
				runners = append(runners, fmt.Sprintf("%s (%s)", code(d.Name), place{m.Path, d.Line}))
			}
		}
	}
	if runners == nil {
		return ""
	}
	return "Runners that a manifest declares: " + series(runners, 6) + "."
}

var testAffix = text.Pattern(`^(test_)?(.*?)(_tests?|_spec|[.-]test|\.spec|Tests?)?(\.\w+)$`)

// testName returns the name of what a test file is about, and the form of the file's own name.
func testName(file string) (stem, form string) {
	groups := testAffix().FindStringSubmatch(path.Base(file))
	if groups == nil {
		return "", ""
	}
	return groups[2], groups[1] + "*" + groups[3] + groups[4]
}

func (s *survey) testLayout() tally {
	hasSource, found := map[string]bool{}, tally{}
	for _, f := range s.sources {
		hasSource[f.folder()] = true
	}
	for _, f := range s.tests {
		switch _, form := testName(f.Path); {
		case f.Role == tree.Source:
			found.add("`#[cfg(test)]` modules, inside the source", f.at(f.testModules[0].Start))
		case hasSource[f.folder()]:
			found.add(code(form)+", beside the source", place{f.Path, 1})
		default:
			found.add(code(form)+", in folders of their own", place{f.Path, 1})
		}
	}
	return found
}

var (
	coverageTarget = text.Pattern(`(?i)(fail[-_]under(?:[-_]\w+)?|minimum_coverage|min[-_]coverage)["']?\s*[=: ]\s*["']?(\d+(?:\.\d+)?)`)
	// coverageLimit counts only near a word that says what it is a limit of.
	coverageLimit = text.Pattern(`(?i)\b(lines|branches|functions|statements|target|minimum|total)["']?\s*[=:>]\s*["']?(\d+(?:\.\d+)?%?)`)
	coverageWord  = text.Pattern(`(?i)coverageThreshold|thresholds?["']?\s*:|check-coverage|COVEREDRATIO|^coverage:|violationRules`)
	settingsFile  = text.Pattern(`(?i)^(package\.json|pyproject\.toml|setup\.cfg|(tox|pytest)\.ini|\.coveragerc|pom\.xml|build\.gradle.*|makefile|justfile|\.(nyc|c8)rc.*|\.simplecov|.*\.(ya?ml|sh)|(jest|vitest|vite)\.config\..*|tarpaulin\.toml)$`)
)

func (s *survey) coverageTargets() []string {
	const near = 10
	var targets []string
	for _, f := range s.ix.Files() {
		if f.Role == tree.Fixture || !settingsFile().MatchString(path.Base(f.Path)) {
			continue
		}
		settings, since := content(s.ix, f.Path), near
		if !strings.Contains(strings.ToLower(f.Path+settings), "cov") {
			continue
		}
		for i, line := range strings.Split(settings, "\n") {
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
				continue
			}
			found := coverageTarget().FindAllStringSubmatch(line, -1)
			if since++; coverageWord().MatchString(line) {
				since = 0
			}
			if since < near {
				found = append(found, coverageLimit().FindAllStringSubmatch(line, -1)...)
			}
			for _, groups := range found {
				targets = append(targets, fmt.Sprintf("%s is %s (%s)", code(groups[1]), groups[2], place{f.Path, i + 1}))
			}
		}
	}
	return targets
}

func (s *survey) untested() []string {
	l, tested := s.layout, map[string]bool{}
	for _, f := range s.tests {
		tested[l.unitOf(f.Path)] = true
		if path.Base(f.folder()) == "tests" && f.Language == syntax.Rust || path.Base(f.folder()) == "__tests__" {
			tested[path.Dir(f.folder())] = true
		}
	}
	for _, e := range s.edges {
		if from := s.byPath[e.From]; from != nil && from.isTestLine(e.Line) {
			tested[l.unitOf(e.To)] = true
		}
	}
	units := only(l.units, func(u *unit) bool {
		return !tested[u.name] && slices.ContainsFunc(u.files, func(f *file) bool { return len(f.symbols) > 0 })
	})
	slices.SortStableFunc(units, func(a, b *unit) int { return b.lines - a.lines })
	return each(units, func(u *unit) string { return folderName(u.name) + ": " + text.Count(u.lines, "line") })
}

// testsOf returns the test files that are named for a file or, failing those, that stand beside it.
// It reads no file, and so suits a step.
func testsOf(file string, tests []string) (named, beside []string) {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	for _, test := range tests {
		isBeside := path.Dir(test) == path.Dir(file)
		if isBeside {
			beside = append(beside, test)
		}
		if !strings.Contains(path.Base(test), stem) || syntax.For(file).Language == syntax.Go && !isBeside {
			continue
		}
		if about, _ := testName(test); about == stem ||
			source.HasWord(strings.ReplaceAll(about, "_", " "), stem) && isBeside {
			named = append(named, test)
		}
	}
	// Of several, the nearest is the one whose folders have the most names in common with the file's.
	folders := strings.Split(path.Dir(file), "/")
	inCommon := func(test string) int {
		return len(only(strings.Split(path.Dir(test), "/"), func(name string) bool { return slices.Contains(folders, name) }))
	}
	slices.SortStableFunc(named, func(a, b string) int { return inCommon(b) - inCommon(a) })
	return named, beside
}
