package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
)

// generated returns a project that also has many small Go files, a hundred to a folder.
func (b *bench) generated(w work, files int) project {
	p, sources := b.project(w, ""), map[string]string{}
	for i := range files {
		sources[fmt.Sprintf("d%d/p%d/f%d.go", i/4000, i/100, i)] = fmt.Sprintf("package p\n\nfunc F%d() int { return %[1]d }\n", i)
	}
	rig.Write(p.command("true").Dir, sources)
	p.commitAll()
	return p
}

// commitAll waits until git can trust the files' times, as it can in a checkout that has been there a while.
func (p project) commitAll() {
	rig.Run(p.command("sh", "-ec", "git add --all; git commit --quiet --message=Tree; git gc --quiet; sleep 2; git status"))
}

// many takes the difference between resuming for one step and for several, which leaves out a run's start.
func (b *bench) many() {
	p := b.generated(notes(b.steps+3, "Write it."), 100_000)
	costHeading(fmt.Sprint(b.steps, " steps, among 100,000 files"))
	loop := p.loop()
	costRow("The shell loop", loop, loop)
	p.gatekeeper("index")
	p.gatekeeper("run", "plan.md", "--steps=1")
	one, rest := p.gatekeeper("resume", "--steps=1"), p.gatekeeper("resume")
	n := time.Duration(b.steps)
	costRow("gatekeeper", rig.Cost{
		Wall: (rest.Wall - one.Wall) / n, CPU: (rest.CPU - one.CPU) / n, PeakMB: rest.PeakMB,
	}, loop)
}

// first times the start of the first agent, with no index and no workspace.
func (b *bench) first() {
	fmt.Println("| In Go's source tree, with no index | The first agent starts |\n|---|--:|")
	row := func(name string, do func(project) rig.Cost) {
		p := b.inTree(b.edits(b.goTree(), false)[:1])
		began := time.Now()
		do(p)
		fmt.Printf("| %s | %.1f s |\n", name, p.reached(1).Sub(began).Seconds())
	}
	row("gatekeeper", project.run)
	if b.peer != "" {
		row("The peer", b.runPeer)
	}
}

// boxes compares the first steps of a short plan and of the longest, with a box in each step.
func (b *bench) boxes() {
	fmt.Printf("| The first %d steps, with a box in each | Time a step |\n|---|--:|\n", b.steps)
	for _, length := range []int{b.steps, 2000} {
		p := b.project(notes(length, "- [ ] Write it."), "")
		p.gatekeeper("run", "plan.md", "--steps", fmt.Sprint(b.steps))
		fmt.Printf("| Of a plan of %d | %d ms |\n", length, p.pace(1, b.steps).Milliseconds())
	}
}

// memory has a large file that does not compress in the tree, which the steps leave alone.
func (b *bench) memory() {
	fmt.Println("| With a 500 MB file in the tree | Peak memory | Processor time |\n|---|--:|--:|")
	for _, c := range [][2]string{{"In a pack, as after a clone", "100m"}, {"As a loose object, just added", "1g"}} {
		p := b.project(notes(3, "Write it."), "")
		file, err := os.Create(filepath.Join(p.command("true").Dir, "large.bin"))
		rig.Check(err)
		_, err = io.CopyN(file, rand.Reader, 500<<20)
		rig.Check(err)
		rig.Check(file.Close())
		rig.Run(p.command("sh", "-ec", "sleep 2; git -c core.compression=0 -c core.bigFileThreshold=$0 add --all; git commit -qm Large", c[1]))
		cost := p.gatekeeper("run", "plan.md")
		fmt.Printf("| %s | %d MB | %.1f s |\n", c[0], cost.PeakMB, cost.CPU.Seconds())
	}
}

// disk adds up gatekeeper's own folder as runs of one step pile up, with no `clean`.
func (b *bench) disk() {
	p := b.project(notes(1, "Write it."), "")
	fmt.Println("| Runs | Logs | The store | The rest | Snapshots |\n|--:|--:|--:|--:|--:|")
	for n := 1; n <= b.earlierRuns; n++ {
		plan := fmt.Sprintf("plan%d.md", n)
		rig.Write(p.beside, map[string]string{plan: fmt.Sprintf("## Step 1: Write draft %d\nWrite it.\n", n)})
		p.gatekeeper("run", filepath.Join(p.beside, plan))
		if n%(b.earlierRuns/4) != 0 {
			continue
		}
		size := map[string]int64{}
		rig.Check(fs.WalkDir(os.DirFS(filepath.Join(p.beside, "home")), ".", func(name string, entry fs.DirEntry, _ error) error {
			info, err := entry.Info()
			if err == nil {
				size[strings.SplitN(name, "/", 2)[0]] += info.Size()
				size[""] += info.Size()
			}
			return err
		}))
		logs, store := size["logs"], size["gatekeeper.db"]+size["gatekeeper.db-wal"]
		refs := strings.Count(rig.Run(p.command("git", "for-each-ref", "refs/gatekeeper")), "\n")
		fmt.Printf("| %d | %d KB | %d KB | %d KB | %d |\n", n, logs>>10, store>>10, (size[""]-logs-store)>>10, refs)
	}
}
