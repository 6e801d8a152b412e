package codebase

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/codebase/manifest"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

// topic is a heading of signs.txt.
type topic string

const (
	errorHandling topic = "errors"
	components    topic = "components"
	state         topic = "state"
	async         topic = "async"
	stores        topic = "stores"
	outsideCalls  topic = "calls"
	formats       topic = "formats"
	events        topic = "events"
	frameworks    topic = "frameworks"
	mocking       topic = "mocking"
	endToEnd      topic = "end-to-end"
)

func (t topic) isOfTests() bool { return t == frameworks || t == mocking || t == endToEnd }

//go:embed signs.txt
var signsSource string

// sign is something in code that shows a habit, or the use of a tool.
type sign struct {
	topic   topic
	label   string
	modules []string
	needles []string
	// then, if set, must match what follows a needle.
	then func() *regexp.Regexp
}

var signs = sync.OnceValue(func() map[syntax.Language][]sign {
	all := map[syntax.Language][]sign{}
	var current topic
	for line := range strings.Lines(signsSource) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		} else if line[0] == '[' {
			current = topic(strings.Trim(line, "[]"))
			continue
		}
		fields := strings.SplitN(line, " | ", 4)
		s := sign{topic: current, label: fields[1]}
		if modules, ok := strings.CutPrefix(fields[2], "import "); ok {
			s.modules = strings.Fields(modules)
		} else {
			s.needles = each(strings.Fields(fields[2]), strings.NewReplacer("␣", " ", "⇥", "\t", "⏎", "\n").Replace)
		}
		if len(fields) > 3 {
			s.then = text.Pattern(`^(?:` + fields[3] + `)`)
		}
		for _, language := range languagesNamed(fields[0]) {
			all[language] = append(all[language], s)
		}
	}
	return all
})

// languagesNamed reads names or endings. JavaScript stands for TypeScript too, and Java for Kotlin.
func languagesNamed(names string) []syntax.Language {
	if names == "*" {
		return syntax.Languages()
	}
	var languages []syntax.Language
	for name := range strings.FieldsSeq(names) {
		language, _ := syntax.Named(name)
		switch languages = append(languages, language); language {
		case syntax.JavaScript:
			languages = append(languages, syntax.TypeScript, syntax.Vue, syntax.Svelte)
		case syntax.Java:
			languages = append(languages, syntax.Kotlin)
		}
	}
	return languages
}

// sighting is a sign on a line.
type sighting struct {
	topic topic
	label string
	line  int
}

// sight looks for the signs of testing in tests, and for the others everywhere else.
func (f *file) sight() []sighting {
	var seen []sighting
	for _, s := range signs()[f.Language] {
		if s.topic.isOfTests() != f.isTestAt(0) && f.testModules == nil {
			continue
		}
		see := func(line int) {
			found := sighting{s.topic, s.label, line}
			if f.isTestLine(line) == s.topic.isOfTests() && (len(seen) == 0 || seen[len(seen)-1] != found) {
				seen = append(seen, found)
			}
		}
		for _, i := range f.imports {
			if slices.ContainsFunc(s.modules, func(module string) bool { return manifest.Within(i.Module, module) }) {
				see(i.Line)
			}
		}
		for _, needle := range s.needles {
			for at := range f.text.Find(needle) {
				if s.then == nil || s.then().MatchString(ahead(f.text.Text, at+len(needle))) {
					see(f.text.LineAt(at + len(needle) - 1))
				}
			}
		}
	}
	return seen
}

// seen gathers the sightings on a topic.
func (s *survey) seen(t topic) tally {
	files, found := s.sources, tally{}
	if t.isOfTests() {
		files = s.tests
	}
	for _, f := range files {
		for _, one := range f.sightings {
			if one.topic == t {
				found.add(one.label, place{f.Path, one.line})
			}
		}
	}
	return found
}
