// Command steps measures what gatekeeper adds to a step, beside a shell loop that runs the same
// instant agent and trivial gate and then commits.
package main

import (
	"flag"
	"fmt"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
)

const (
	agent = "#!/bin/sh\ncat >/dev/null\necho $GATEKEEPER_STEP > file$GATEKEEPER_STEP.txt\n"
	floor = `for i in $(seq $0); do echo brief | GATEKEEPER_STEP=$i ./agent.sh; sh -c true; git add -A; git commit --quiet --message="Step $i"; done`
)

func main() {
	steps := flag.Int("steps", 50, "the length of the plan")
	flag.Parse()
	r := rig.New()
	defer r.Close()
	var plan strings.Builder
	for i := 1; i <= *steps; i++ {
		fmt.Fprintf(&plan, "## Step %d: Write file %d\nWrite it.\n\n", i, i)
	}
	measure := func(name, settings string, argv ...string) {
		command := r.Repo(map[string]string{"plan.md": plan.String(), "agent.sh": agent,
			".gatekeeper/config.toml": settings + "[agent]\nkind = \"command\"\ncommand = [\"./agent.sh\"]\n[[gate]]\nrun = \"true\"\n"})
		cost, _ := rig.Measure(command(argv...))
		each := func(d time.Duration) int64 { return d.Milliseconds() / int64(*steps) }
		fmt.Printf("| %s | %d ms | %d ms | %d MB |\n", name, each(cost.Wall), each(cost.CPU), cost.PeakMB)
	}
	fmt.Println("| | Time a step | Processor time a step | Peak memory |\n|---|--:|--:|--:|")
	measure("The shell loop", "", "sh", "-ec", floor, fmt.Sprint(*steps))
	measure("gatekeeper, with no index", "[context]\nenabled = false\n", r.Program, "run", "plan.md")
	measure("gatekeeper", "", r.Program, "run", "plan.md")
}
