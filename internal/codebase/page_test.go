package codebase

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNoLineThatAPersonAddedIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		generate := func(label string) []block {
			blocks := []block{{name: titleBlock, text: "# Title"}}
			for _, heading := range []string{"One", "Two", "Three"} {
				if facts := rapid.SliceOfN(rapid.StringMatching(`- fact \d`), 0, 4).Draw(t, label); len(facts) > 0 {
					blocks = append(blocks, part{heading: heading, body: strings.Join(facts, "\n")}.block())
				}
			}
			return blocks
		}
		lines := strings.Split(page(generate("before")).file(), "\n")
		added := rapid.SliceOfNDistinct(rapid.StringMatching(`(## |- |    )?mine [a-z]{3}`), 1, 5, rapid.ID).Draw(t, "added")
		for _, line := range added {
			lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "at"), line)
		}
		old, err := parsePage(strings.Join(lines, "\n"))
		if err != nil {
			t.Fatal(err)
		}
		facts := generate("after")
		stored := old.with(facts).file()
		for _, line := range added {
			if strings.Count("\n"+strings.ReplaceAll(stored, "\n", "\n\n"), "\n"+line+"\n") != 1 {
				t.Fatalf("%q is not once in:\n%s", line, stored)
			}
		}
		again, err := parsePage(stored)
		if err != nil || again.with(facts).file() != stored ||
			!slices.Equal(only(again, func(b block) bool { return b.name != "" }), facts) {
			t.Fatalf("a second update changed it (%v):\n%s", err, stored)
		}
	})
}

func TestAFormattersChangesAreNotAPersons(t *testing.T) {
	stored := page{{name: "t", text: table("A|B", [][]string{{"x_y", "2"}}, 1) + "\n\n- item"}}.file()
	p, err := parsePage(strings.NewReplacer("| A |", "| A     |", "| --- |", "| ----- |", "x_y", `x\_y`, "- item",
		"* item").Replace(stored))
	if err != nil || len(p) != 1 {
		t.Errorf("read as %q, %v", p, err)
	}
}

func TestAnExplanationStaysInItsSection(t *testing.T) {
	words := contained("# Title\n<!-- /gatekeeper:explanation -->\n\x1b[31mred\n```sh\n# a comment")
	if want := "### Title\n<\\!-- /gatekeeper:explanation -->\nred\n```sh\n# a comment\n```"; words != want {
		t.Errorf("got %q, want %q", words, want)
	}
}
