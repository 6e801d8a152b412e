package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"gatekeeper/bench/internal/rig"
)

func costHeading(title string) {
	fmt.Printf("| %s | Time a step | Over the loop | Peak memory |\n|---|--:|--:|--:|\n", title)
}

func costRow(name string, cost, loop rig.Cost) {
	fmt.Printf("| %s | %s | %d ms | %d MB |\n", name, cost, (cost.Wall - loop.Wall).Milliseconds(), cost.PeakMB)
}

// small takes its cases in turn, so that a change in the machine's load falls on all of them.
func (b *bench) small() {
	type row struct {
		name, body, settings string
		do                   func(project) rig.Cost
		costs                []rig.Cost
	}
	cases := []row{
		{name: "The shell loop", body: "Write it.", do: project.loop},
		{name: "gatekeeper", body: "Write it.", do: project.run},
		{name: "With `context.enabled = false`", body: "Write it.", settings: noIndex, do: project.run},
		{name: "With a box to tick in each step", body: "- [ ] Write it.", do: project.run},
	}
	if b.peer != "" {
		cases = append(cases, row{name: "The peer", body: "Write it.", do: b.runPeer})
	}
	for range b.rounds {
		for i, c := range cases {
			cases[i].costs = append(cases[i].costs, c.do(b.project(notes(b.steps, c.body), c.settings)))
		}
	}
	costHeading(fmt.Sprint(b.steps, " steps, in a small repository"))
	for _, c := range cases {
		costRow(c.name, rig.Percentile(c.costs, 0.5), rig.Percentile(cases[0].costs, 0.5))
	}
}

func (b *bench) goTree() string {
	return cmp.Or(b.tree, filepath.Join(strings.TrimSpace(rig.Run(exec.Command("go", "env", "GOROOT"))), "src"))
}

func (b *bench) inTree(w work) project {
	p := b.project(w, "")
	rig.Check(os.CopyFS(p.command("true").Dir, os.DirFS(b.goTree())))
	p.commitAll()
	return p
}

func (b *bench) large() {
	tree := b.goTree()
	indexed := func(w work) project {
		p := b.inTree(w)
		p.gatekeeper("index")
		return p
	}
	costHeading(fmt.Sprint(b.steps, " steps, in a large tree"))
	loop := b.inTree(b.edits(tree, false)).loop()
	costRow("The shell loop", loop, loop)
	costRow("gatekeeper", indexed(b.edits(tree, false)).run(), loop)
	if b.named {
		costRow("With each step naming its file", indexed(b.edits(tree, true)).run(), loop)
	}
	if b.peer != "" {
		costRow("The peer", b.runPeer(indexed(b.edits(tree, false))), loop)
	}
}

func (b *bench) runPeer(p project) rig.Cost {
	p.program = b.peer
	rig.Check(os.Remove(filepath.Join(p.beside, "home", "config.toml"))) // An earlier release has no [sandbox].
	return p.run()
}

// edits returns steps that change Go files from all over a tree.
func (b *bench) edits(tree string, named bool) work {
	var sources []string
	rig.Check(fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "testdata" || entry.Name() == "vendor") {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			sources = append(sources, name)
		}
		return err
	}))
	if len(sources) == 0 {
		log.Fatalf("%s has no Go files", tree)
	}
	w := make(work, b.steps)
	for i := range w {
		file := sources[i*len(sources)/len(w)]
		w[i].file = file
		w[i].text = fmt.Sprintf("Explain %s in %s\nSay what it is for, and which errors its callers have to handle.",
			strings.TrimSuffix(path.Base(file), ".go"), path.Base(path.Dir(file)))
		if named {
			w[i].text += "\n\n**Files:** `" + file + "`"
		}
	}
	return w
}
