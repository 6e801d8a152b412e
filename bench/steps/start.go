package main

import (
	"fmt"

	"gatekeeper/bench/internal/rig"
)

// start times whole processes, in a repository with a finished run.
func (b *bench) start() {
	p := b.project(notes(b.steps, "Write it."), "")
	p.run()
	fmt.Println("| Command | Median | P95 |\n|---|--:|--:|")
	row := func(name string, argv ...string) {
		costs := repeat(func() rig.Cost {
			cost, _ := rig.Measure(p.command(argv...))
			return cost
		})
		fmt.Printf("| %s | %s | %s |\n", name, rig.Percentile(costs, 0.5), rig.Percentile(costs, 0.95))
	}
	row("`git status` (the baseline)", "git", "status")
	row("`gatekeeper --version`", b.Program, "--version")
	row("`gatekeeper status`", b.Program, "status")
}

func repeat(measure func() rig.Cost) (costs []rig.Cost) {
	for range 100 {
		costs = append(costs, measure())
	}
	return costs
}
