// Command steps measures what gatekeeper adds to a step, beside a shell loop that runs the same
// instant agent and trivial gate and then commits. It also times the commands that should be instant.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"gatekeeper/bench/internal/rig"
)

func main() {
	var b bench
	flag.IntVar(&b.steps, "steps", 50, "the length of an ordinary plan")
	flag.IntVar(&b.rounds, "rounds", 5, "take the median of this many runs on the small repository")
	flag.IntVar(&b.longPlan, "long", 500, "the length of the long plan")
	flag.IntVar(&b.earlierRuns, "runs", 1000, "how many runs to make first, for the part with earlier runs")
	flag.StringVar(&b.tree, "tree", "", "the large tree, which has Go files; Go's own src if empty")
	flag.StringVar(&b.peer, "peer", os.Getenv("PEER"),
		"another build of gatekeeper, such as the last release, to measure beside this one")
	flag.BoolVar(&b.named, "named", false, "in the large tree, also measure steps that name their files")
	flag.Parse()
	parts := map[string]func(){
		"small": b.small, "large": b.large, "many": b.many, "first": b.first, "long": b.long, "boxes": b.boxes,
		"memory": b.memory, "earlier": b.earlier, "disk": b.disk, "start": b.start,
	}
	all, chosen := slices.Sorted(maps.Keys(parts)), flag.Args()
	if len(chosen) == 0 {
		chosen = all
	} else if slices.ContainsFunc(chosen, func(name string) bool { return parts[name] == nil }) {
		log.Fatalf("usage: steps [flags] [PART...], where a part is one of: %s", strings.Join(all, ", "))
	}
	b.Rig = rig.New()
	defer b.Close()
	for _, name := range chosen {
		parts[name]()
		fmt.Println()
	}
}

type bench struct {
	rig.Rig
	steps, rounds, longPlan, earlierRuns int
	named                                bool
	tree, peer                           string
}
