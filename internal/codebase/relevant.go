package codebase

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/codebase/manifest"
	"gatekeeper/internal/codebase/source"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tree"
)

// Section is a piece of a document. Its text is markdown.
type Section struct{ Document, Heading, Text string }

// These bound the time that a step's facts take.
const (
	filesRead = 6
	bytesRead = 300 << 10
)

// Relevant returns what bears on a step, the most relevant first, given its text, the files that it
// names and those that a search guesses at. Only the named ones are read. Only what a person or an
// explainer added is taken from the written documents. The facts come from the index, so they are never stale.
func Relevant(ix *index.Index, query string, named, guessed []string) []Section {
	byPeople, byExplainer := addedText(ix, query, slices.Concat(named, guessed))
	return slices.Concat(byPeople, stepFacts(ix, query, named, guessed), byExplainer)
}

func stepFacts(ix *index.Index, query string, files, guessed []string) []Section {
	var targets []index.File
	room := bytesRead
	for _, name := range files {
		if f, err := ix.File(name); err == nil && isCode(f) && len(targets) < filesRead && f.Size <= room &&
			!slices.Contains(targets, f) {
			targets, room = append(targets, f), room-f.Size
		}
	}
	var tests []string
	var manifests []index.File
	for _, f := range ix.FilesWhere(func(name string, role tree.Role) bool { return role == tree.Test || manifest.Is(name) }) {
		if isTest(f) && isCode(f) {
			tests = append(tests, f.Path)
		} else if folder := path.Dir(f.Path); manifest.Is(f.Path) &&
			(folder == "." || slices.ContainsFunc(files, func(name string) bool { return strings.HasPrefix(name, folder+"/") })) {
			manifests = append(manifests, f)
		}
	}
	s := newSurvey(ix, slices.Concat(targets, manifests))
	var routes []string
	for _, f := range s.sources {
		routes = append(routes, each(f.routes(), func(r route) string { return fmt.Sprintf("%s (%s)", code(r.method+" "+r.path), r.at) })...)
	}
	return only([]Section{
		{
			TestStrategy, "Tests of these files",
			bullets(first(append(s.stepTests(tests), testsNamedFor(guessed, tests)...), 4), 4),
		},
		{KnownIssues, "Debt in these files", bullets(s.stepDebt(query), 6)},
		{Dependencies, "Versions in use", bullets(s.stepDependencies(query), 6)},
		{APISurface, "HTTP routes in these files", bullets(mentionedFirst(routes, query), 6)},
		{DataFlow, "Stores and outside calls in these files", bullets(s.inBrief(stores, outsideCalls), 4)},
	}, func(s Section) bool { return s.Text != "" })
}

// inBrief names a place for each of the commonest signs on some topics.
func (s *survey) inBrief(topics ...topic) []string {
	var lines []string
	for _, t := range topics {
		seen := s.seen(t)
		for _, label := range first(seen.labels(), 2) {
			lines = append(lines, fmt.Sprintf("%s (%s)", label, seen.example(label)))
		}
	}
	return lines
}

// stepTests names the nearest tests, and says how the first of them is written.
func (s *survey) stepTests(tests []string) []string {
	var lines, nearest []string
	for _, f := range s.sources {
		named, beside := testsOf(f.Path, tests)
		line := ""
		switch {
		case f.testModules != nil:
			line = fmt.Sprintf("%s has its tests inside it, at %s", code(f.Path), f.at(f.testModules[0].Start))
		case named != nil:
			line = fmt.Sprintf("Named for %s: %s", code(f.Path), series(each(named, code), 2))
		case beside != nil:
			line = fmt.Sprintf("In %s: %s", folderName(f.folder()),
				series(each(beside, func(test string) string { return code(path.Base(test)) }), 4))
		}
		if nearest = slices.Concat(nearest, named, beside); line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, name := range first(nearest, 1) {
		if f, err := s.ix.File(name); err == nil && f.Size <= bytesRead {
			test := newSurvey(s.ix, []index.File{f})
			if tools := slices.Concat(test.seen(frameworks).labels(), test.seen(mocking).labels()); len(tools) > 0 {
				lines = slices.Insert(lines, 1, code(name)+" has: "+strings.Join(tools, "; "))
			}
		}
	}
	return lines
}

func testsNamedFor(files, tests []string) (lines []string) {
	for _, name := range files {
		if named, _ := testsOf(name, tests); named != nil {
			lines = append(lines, fmt.Sprintf("Named for %s: %s", code(name), series(each(named, code), 2)))
		}
	}
	return lines
}

// stepDebt keeps to what shares a word with the step, and to what is marked as broken.
func (s *survey) stepDebt(query string) []string {
	var lines []string
	wanted := terms(query)
	for _, f := range s.sources {
		for _, r := range f.remarks() {
			if r.debt == broken || shared(wanted, r.words) >= 2 || source.HasWord(query, f.Path) {
				lines = append(lines, r.String())
			}
		}
		for _, h := range f.hotspots() {
			if source.HasWord(query, h.Name) {
				lines = append(lines, fmt.Sprintf("%s: %s already has a cyclomatic complexity of %d",
					place{h.Path, h.Line}, code(h.Qualified()), h.complexity))
			}
		}
	}
	return mentionedFirst(lines, query)
}

func (s *survey) stepDependencies(query string) []string {
	var lines []string
	for _, d := range s.declared() {
		// A name such as "log" or "bytes" in a step is more likely a word.
		isNamed := source.HasWord(query, d.Name) &&
			(strings.ContainsAny(d.Name, "/-:") || strings.Contains(query, "`"+d.Name+"`"))
		if d.sources != nil || d.tests != nil || isNamed {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", code(d.Name+" "+d.Version), d.at,
				prose(d.Risk, 200)), ": "))
		}
	}
	return mentionedFirst(lines, query)
}

func mentionedFirst(lines []string, query string) []string {
	wanted, scores := terms(query), map[string]int{}
	for _, line := range lines {
		scores[line] = shared(wanted, line)
	}
	slices.SortStableFunc(lines, func(a, b string) int { return scores[b] - scores[a] })
	return lines
}
