// Command proof replays real commits as steps, and reports how many are accepted and proven, and at what cost.
//
//	go run ./bench/proof [-commits N] FOLDER
//
// FOLDER has a clone of each project, with its dependencies installed. A clone's .gatekeeper/config.toml names
// its test gate.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/record"
)

func main() {
	log.SetFlags(0)
	count := flag.Int("commits", 10, "how many of each project's latest commits that change source to replay")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("give a folder of clones")
	}
	clones, err := os.ReadDir(flag.Arg(0))
	rig.Check(err)
	r := rig.New()
	defer r.Close()

	var rows []string
	var all []outcome
	for _, clone := range clones {
		p := newProject(r, filepath.Join(flag.Arg(0), clone.Name()))
		var outcomes []outcome
		for _, c := range p.commits(*count) {
			o := p.replay(c)
			log.Printf("%s %.8s %s", clone.Name(), c.id, o)
			outcomes = append(outcomes, o)
		}
		rows, all = append(rows, row(clone.Name(), outcomes)), append(all, outcomes...)
	}
	fmt.Println("| Project | Red here | Accepted at once | Proven: adds tests | Proven: edits tests | Proven: no test change | Added cost: median | Median where tests change | Worst |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	for _, line := range append(rows, row("All", all)) {
		fmt.Println(line)
	}
}

func row(name string, outcomes []outcome) string {
	green := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.isRed })
	accepted := 0
	var total, proven [3]int
	var costs, withTests []float64
	for _, o := range green {
		total[o.tests]++
		if o.accepted {
			accepted++
		}
		if o.proof == record.Proven {
			proven[o.tests]++
		}
		costs = append(costs, o.cost)
		if o.tests != leavesTests {
			withTests = append(withTests, o.cost)
		}
	}
	return fmt.Sprintf("| %s | %d | %d/%d | %d/%d | %d/%d | %d/%d | %s | %s | %s |",
		name, len(outcomes)-len(green), accepted, len(green),
		proven[addsTests], total[addsTests], proven[editsTests], total[editsTests], proven[leavesTests], total[leavesTests],
		percentile(costs, 0.5), percentile(withTests, 0.5), percentile(costs, 1))
}

func percentile(costs []float64, share float64) string {
	if len(costs) == 0 {
		return ""
	}
	slices.Sort(costs)
	return fmt.Sprintf("%.2f", costs[int(math.Ceil(share*float64(len(costs))))-1])
}
