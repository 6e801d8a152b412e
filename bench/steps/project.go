package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
)

const (
	// The agent adds a Go function to the file that is listed for its step, and leaves a mark of the time.
	agent = `#!/bin/sh
cat >/dev/null
read -r file < "$HOME/targets/$GATEKEEPER_STEP"
echo "func Step$GATEKEEPER_STEP() int { return Step$GATEKEEPER_STEP() }" >> "$file"
: > "$HOME/marks/$GATEKEEPER_STEP"
`
	floor    = `for i in $(seq $0); do echo brief | GATEKEEPER_STEP=$i ./agent.sh; sh -c true; git add -A; git commit --quiet --message="Step $i"; done`
	settings = "[agent]\nkind = 'command'\ncommand = ['./agent.sh']\n[[gate]]\nrun = 'true'\n"
	noIndex  = "[context]\nenabled = false\n"
)

// work is a plan's steps: the text of each, and the file that the agent changes for it.
type work []struct{ text, file string }

// notes returns steps that write up to 50 files, so that a long plan does not make the tree grow.
func notes(steps int, body string) work {
	w := make(work, steps)
	for i := range w {
		w[i].text, w[i].file = fmt.Sprintf("Write note %d\n%s", i+1, body), fmt.Sprintf("note%d.txt", i%50)
	}
	return w
}

// project is a repository with a plan in it.
type project struct {
	program string
	command func(argv ...string) *exec.Cmd
	// beside is the folder that holds the repository.
	beside string
	steps  int
}

func (b *bench) project(w work, moreSettings string) project {
	var plan strings.Builder
	files := map[string]string{"agent.sh": agent, ".gatekeeper/config.toml": moreSettings + settings, "../marks/0": ""}
	for i, step := range w {
		fmt.Fprintf(&plan, "## Step %d: %s\n\n", i+1, step.text)
		files[fmt.Sprint("../targets/", i+1)] = step.file + "\n"
	}
	files["plan.md"] = plan.String()
	command := b.Repo(files)
	// Packing would go on in the background, during whatever is measured next.
	rig.Run(command("git", "config", "gc.auto", "0"))
	return project{program: b.Program, command: command, beside: filepath.Dir(command("true").Dir), steps: len(w)}
}

func (p project) gatekeeper(args ...string) rig.Cost {
	cost, _ := rig.Measure(p.command(append([]string{p.program}, args...)...))
	return cost
}

// run and loop do the whole plan, and return the cost of a step.
func (p project) run() rig.Cost { return p.each(p.gatekeeper("run", "plan.md")) }

func (p project) loop() rig.Cost {
	cost, _ := rig.Measure(p.command("sh", "-ec", floor, fmt.Sprint(p.steps)))
	return p.each(cost)
}

func (p project) each(whole rig.Cost) rig.Cost {
	p.reached(p.steps)
	n := time.Duration(p.steps)
	return rig.Cost{Wall: whole.Wall / n, CPU: whole.CPU / n, PeakMB: whole.PeakMB}
}

// reached returns when the agent finished a step.
func (p project) reached(step int) time.Time {
	info, err := os.Stat(filepath.Join(p.beside, "marks", fmt.Sprint(step)))
	rig.Check(err)
	return info.ModTime()
}

// pace returns the mean time from each of some steps to the next.
func (p project) pace(first, last int) time.Duration {
	return p.reached(last).Sub(p.reached(first)) / time.Duration(last-first)
}
