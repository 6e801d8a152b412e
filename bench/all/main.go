// Command all reproduces the figures in docs/performance.md: those of the named sections, or else
// every one whose inputs are at hand. Run it from the repository's root.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// benchmark is a folder of bench/ and its arguments, as a shell line. Each variable in the line is an
// input that this repository does not hold. Several may share a section.
type benchmark struct{ section, line string }

var benchmarks = []benchmark{
	{"steps", `steps small`},
	{"large", `steps -named large`},
	{"many", `steps -steps 10 many`},
	{"first", `steps first`},
	{"long", `steps long`},
	{"boxes", `steps boxes`},
	{"memory", `steps memory`},
	{"disk", `steps disk`},
	{"earlier", `steps earlier`},
	{"start", `steps start`},
	{"workspace", `workspace`},
	{"sandbox", `sandbox`},
	{"size", `size`},
	{"crash", `crash`},
	{"team", `team`},
	{"proof", `proof "$CLONES"`},
	{"flood", `flood`},
	{"brief", `brief "$TASKS" "$CORPORA" "$(go env GOROOT)/src"`},
	{"consecutive", `consecutive "$HISTORIES"/*`},
	{"plans", `plans "$PLANS"`},
	{"parsing", `plans -speed`},
	{"detection", `detection -run "$PROJECTS"`},
	{"triggers", `triggers`},
	{"dashboard", `dashboard`},
	{"retrieval", `retrieval -model "$MODEL" "$TASKS" "$CORPORA"`},
	{"semantic", `semantic "$MODEL"`},
	{"history", `history`},
	{"index", `index "$TASKS" "$CORPORA/go-tools" "$(go env GOROOT)/src"`},
	{"index", `index -copies 10 "$TASKS" "$CORPORA/go-tools"`},
	{"index", `index -git -model "$MODEL" "$TASKS" "$CORPORA/go-tools"`},
	{"map", `map -rounds 1 "$AIDER_PYTHON" "$CORPORA"/*`},
	{"embedding", `embedding "$MODEL2VEC_PYTHON" "$MODEL" "$CORPORA"/*`},
}

func main() {
	log.SetFlags(0)
	chosen, err := choose(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	failed := false
	for _, b := range chosen {
		fmt.Printf("\n## %s\n\n", b.section)
		if unset := b.unsetInputs(); unset != nil {
			fmt.Printf("Not measured: set %s, as docs/performance.md#inputs describes.\n", strings.Join(unset, " and "))
			failed = failed || len(os.Args) > 1
			continue
		}
		// The load average at the end says how far the times can be trusted.
		cmd := exec.Command("sh", "-ec", "go run ./bench/"+b.line+"; uptime")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			log.Printf("%s: %v", b.section, err)
			failed = true
		}
	}
	if failed {
		os.Exit(1)
	}
}

// choose returns the benchmarks of some sections, or of all if none is named.
func choose(names []string) (chosen []benchmark, err error) {
	var sections []string
	for _, b := range benchmarks {
		sections = append(sections, b.section)
		if len(names) == 0 || slices.Contains(names, b.section) {
			chosen = append(chosen, b)
		}
	}
	for _, name := range names {
		if !slices.Contains(sections, name) {
			return nil, fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(slices.Compact(sections), ", "))
		}
	}
	return chosen, nil
}

func (b benchmark) unsetInputs() (unset []string) {
	os.Expand(b.line, func(name string) string {
		if os.Getenv(name) == "" {
			unset = append(unset, name)
		}
		return ""
	})
	return unset
}
