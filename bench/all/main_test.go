package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryLineStartsWithABenchmark(t *testing.T) {
	for _, b := range benchmarks {
		if _, err := os.Stat("../" + strings.Fields(b.line)[0] + "/main.go"); err != nil {
			t.Errorf("%s: %v", b.section, err)
		}
	}
}

func TestTheManualNamesTheSameSections(t *testing.T) {
	page, err := os.ReadFile("../../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	var named []string
	for _, m := range regexp.MustCompile(`ONLY=(\w+)`).FindAllSubmatch(page, -1) {
		named = append(named, string(m[1]))
	}
	if _, err := choose(named); err != nil {
		t.Error(err)
	}
	for _, b := range benchmarks {
		if !slices.Contains(named, b.section) {
			t.Errorf("docs/performance.md lacks `ONLY=%s`", b.section)
		}
	}
}

func TestOnlyUnsetVariablesAreMissingInputs(t *testing.T) {
	t.Setenv("TASKS", "tasks.jsonl")
	t.Setenv("CORPORA", "")
	b := benchmark{line: `brief "$TASKS" "$CORPORA"/* "$(go env GOROOT)/src"`}
	if got := b.unsetInputs(); !slices.Equal(got, []string{"CORPORA"}) {
		t.Errorf("got %q", got)
	}
}
