package main

import (
	"fmt"
	"path/filepath"

	"gatekeeper/bench/internal/rig"
)

// long compares the first, the middle and the last tenth of a long plan.
func (b *bench) long() {
	n := b.longPlan
	tenths := [][2]int{{1, n / 10}, {n*9/20 + 1, n * 11 / 20}, {n*9/10 + 1, n}}
	fmt.Printf("| %d steps |", n)
	for _, tenth := range tenths {
		fmt.Printf(" Steps %d to %d |", tenth[0], tenth[1])
	}
	fmt.Println(" Peak memory |\n|---|--:|--:|--:|--:|")
	row := func(name, body string, do func(project) rig.Cost) {
		p := b.project(notes(n, body), "")
		cost := do(p)
		fmt.Printf("| %s |", name)
		for _, tenth := range tenths {
			fmt.Printf(" %d ms |", p.pace(tenth[0], tenth[1]).Milliseconds())
		}
		fmt.Printf(" %d MB |\n", cost.PeakMB)
	}
	row("The shell loop", "Write it.", project.loop)
	row("gatekeeper", "Write it.", project.run)
	row("With a box to tick in each step", "- [ ] Write it.", project.run)
}

// earlier makes real runs first, so that the repository has their commits and refs too.
func (b *bench) earlier() {
	fresh, used := b.project(notes(b.steps, "Write it."), ""), b.project(notes(b.steps, "Write it."), "")
	for i := range b.earlierRuns {
		plan := filepath.Join(used.beside, fmt.Sprintf("earlier%d.md", i))
		rig.Write(used.beside, map[string]string{filepath.Base(plan): fmt.Sprintf("## Step 1: Write draft %d\nWrite it.\n",
			i)})
		used.gatekeeper("run", plan)
	}
	fmt.Printf("| %d steps, after | Time a step | Peak memory | `status`, median | `clean` |\n|---|--:|--:|--:|--:|\n",
		b.steps)
	var costs [2][]rig.Cost
	for range b.rounds {
		for i, p := range []project{fresh, used} {
			costs[i] = append(costs[i], p.each(p.gatekeeper("run", "plan.md", "--again")))
		}
	}
	row := func(name string, p project, costs []rig.Cost) {
		cost := rig.Percentile(costs, 0.5)
		status := repeat(func() rig.Cost { return p.gatekeeper("status") })
		fmt.Printf("| %s | %s | %d MB | %s | %s |\n",
			name, cost, cost.PeakMB, rig.Percentile(status, 0.5), p.gatekeeper("clean"))
	}
	row("No other plan's runs", fresh, costs[0])
	row(fmt.Sprint(b.earlierRuns, " runs in the same repository"), used, costs[1])
}
