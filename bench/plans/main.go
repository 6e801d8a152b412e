// Command plans checks the parser against a folder of plans, and times it on very large ones.
//
// The folder has an expected.json that maps each file's name to {"steps": [{"line", "title", "done"}]}.
// A title may be left out.
package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/plan"
)

type step struct {
	Line  int
	Title string
	Done  bool
}

func main() {
	switch {
	case len(os.Args) != 2:
		fmt.Fprintln(os.Stderr, "usage: plans FOLDER | plans -speed")
		os.Exit(2)
	case os.Args[1] == "-speed":
		measureSpeed()
	case !checkFolder(os.Args[1]):
		os.Exit(1)
	}
}

func checkFolder(folder string) bool {
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	rig.Check(err)
	var expected map[string]struct{ Steps []step }
	rig.Check(json.Unmarshal(data, &expected))
	right, doubted, steps := 0, 0, 0
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		steps += len(expected[name].Steps)
		p, err := plan.Read(filepath.Join(folder, name), name)
		switch {
		case err != nil:
			fmt.Println(err)
		case p.Doubt(name) != nil:
			fmt.Printf("%s: in doubt\n", name)
			doubted++
		case compare(p, expected[name].Steps) != "":
			fmt.Printf("%s: %s\n", name, compare(p, expected[name].Steps))
		default:
			right++
		}
	}
	fmt.Printf("Of %d plans, with %d steps in all, %d are right in every line, title and tick, %d are in doubt, and %d are wrong\n",
		len(expected), steps, right, doubted, len(expected)-right-doubted)
	return right+doubted == len(expected) && right > 0
}

func compare(p *plan.Plan, want []step) string {
	for i, s := range p.Steps[:min(len(p.Steps), len(want))] {
		got := step{s.Line, s.Title, s.Done}
		if want[i].Title == "" {
			got.Title = ""
		}
		if got != want[i] {
			return fmt.Sprintf("step %d is %+v, and should be %+v", i+1, got, want[i])
		}
	}
	if len(p.Steps) != len(want) {
		return fmt.Sprintf("%d steps were found, and there are %d", len(p.Steps), len(want))
	}
	return ""
}

func measureSpeed() {
	fmt.Println("| Text | 1.25 MB | 2.5 MB | 5 MB |\n|---|---|---|---|")
	for _, c := range []struct{ name, start, unit string }{
		{"Ordinary steps, 2,000 in 5 MB", "", "## Step 1: Add it\n**Files:** `a.go`\n- [ ] It works\n\n```go\nx := 1\n```\n" + strings.Repeat("A line of prose that says what the step is to do.\n", 52)},
		{"One line", "## A\n", "word "},
		{"Blank lines", "## A\n", "\n"},
		{"Boxes in one step", "## Step 1\n", "- [ ] A box that is long enough to keep below their limit.\n"},
		{"Nested lists and quotes", "## A\n", strings.Repeat("- > ", 100) + "x\n"},
		{"Fences that never close", "## A\n", "```go\n"},
		{"Fields", "## Step 1\n## Step 2\n", "**Depends on:** step 1, and a library\n"},
		{"Too many steps (refused)", "", "## A step\n"},
	} {
		fmt.Printf("| %s |", c.name)
		for _, size := range []int{5 << 18, 5 << 19, 5 << 20} {
			source := c.start + strings.Repeat(c.unit, (size-len(c.start))/len(c.unit))
			began := time.Now()
			_, _ = plan.Parse(source, "plan.md")
			fmt.Printf(" %.2f s |", time.Since(began).Seconds())
		}
		fmt.Println()
	}
}
