package codebase

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// sampled surveys an archive of code, and returns what its lines say should be found on them.
func sampled(t *testing.T, name string) (*survey, map[place][]string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	files, want := map[string]string{}, map[place][]string{}
	for _, f := range archive.Files {
		for i, line := range strings.Split(string(f.Data), "\n") {
			code, expected, has := strings.Cut(line, " ⇒ ")
			if files[f.Name] += code + "\n"; has {
				want[place{f.Name, i + 1}] = strings.Split(expected, "; ")
			}
		}
	}
	ix := indexed(t, t.TempDir(), files)
	return newSurvey(ix, ix.Files()), want
}

func compareLines(t *testing.T, got, want map[place][]string, matches func(got, want string) bool) {
	t.Helper()
	for at, found := range got {
		if want[at] == nil {
			t.Errorf("%v: got %q, want nothing", at, found)
		}
	}
	for at, expected := range want {
		missing := slices.ContainsFunc(expected, func(one string) bool {
			return !slices.ContainsFunc(got[at], func(found string) bool { return matches(found, one) })
		})
		if missing || len(got[at]) != len(expected) {
			t.Errorf("%v: got %q, want %q", at, got[at], expected)
		}
	}
}

func TestRoutesOfEachFramework(t *testing.T) {
	s, want := sampled(t, "routes.txtar")
	got := map[place][]string{}
	for _, f := range s.sources {
		for _, r := range f.routes() {
			got[r.at] = append(got[r.at], strings.TrimSpace(r.method+" "+r.path))
		}
	}
	compareLines(t, got, want, func(got, want string) bool { return got == want })
}

func TestSignsAreSeenWhereTheyAreAndNowhereElse(t *testing.T) {
	s, want := sampled(t, "signs.txtar")
	got, shown := map[place][]string{}, map[[3]string]bool{}
	for _, f := range s.byPath {
		for _, one := range f.sightings {
			at := place{f.Path, one.line}
			got[at], shown[[3]string{string(f.Language), string(one.topic), one.label}] = append(got[at], one.label), true
		}
	}
	compareLines(t, got, want, strings.Contains)

	// A rule of several languages needs a sample in one of them.
	covered := map[string]bool{}
	for language, all := range signs() {
		for _, rule := range all {
			if key := rule.label + " by " + strings.Join(rule.needles, " "); rule.needles != nil {
				covered[key] = covered[key] || shown[[3]string{string(language), string(rule.topic), rule.label}]
			}
		}
	}
	for rule, has := range covered {
		if !has {
			t.Errorf("signs.txtar has no sample of %q", rule)
		}
	}
}
