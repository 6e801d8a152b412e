// Command workspace measures how long a workspace with 200 MB of dependencies takes to get ready.
package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
)

const (
	rounds = 5
	config = "[agent]\nkind = 'command'\ncommand = ['sh', 'agent.sh']\n[[gate]]\nrun = 'true'\n"
)

// The dependencies are 13,000 files in 2,000 folders, and 200 MB.
const (
	packages, filesEach  = 1000, 13
	smallFile, largeFile = 2 << 10, 183 << 10
	lastFile             = "node_modules/package999/lib/12.js"
)

// The names of the table's rows.
const (
	withNone, withAll = "No dependencies", "200 MB of dependencies"
	fresh, reused     = ", a new workspace", ", a reused one"
	copied            = "`cp -a` of the dependencies, for comparison"
)

func main() {
	r := rig.New()
	defer r.Close()
	costs := map[string][]rig.Cost{}
	for range rounds {
		measure(r, withNone, costs)
		measure(r, withAll, costs)
	}
	fmt.Println("| From the command to the agent's start | Median | Slowest | Processor time of the whole run |\n|---|--:|--:|--:|")
	for _, row := range []string{withNone + fresh, withNone + reused, withAll + fresh, withAll + reused, copied} {
		median, slowest := rig.Percentile(costs[row], 0.5), rig.Percentile(costs[row], 1)
		fmt.Printf("| %s | %d ms | %d ms | %d ms |\n",
			row, median.Wall.Milliseconds(), slowest.Wall.Milliseconds(), median.CPU.Milliseconds())
	}
}

// measure runs a plan of one step twice in a new repository.
func measure(r rig.Rig, project string, costs map[string][]rig.Cost) {
	agent := "perl -MTime::HiRes=time -e 'printf q(%.6f), time' >started.txt\n"
	if project == withAll {
		agent += "test -s " + lastFile + "\n"
	}
	command := r.Repo(map[string]string{
		"plan.md": "## Work\n", "agent.sh": "set -e\n" + agent,
		".gitignore": "node_modules/\n", ".gatekeeper/config.toml": config,
	})
	checkout := command("true").Dir
	if project == withAll {
		install(checkout)
		cost, _ := rig.Measure(command("cp", "-a", "node_modules", "../copy"))
		costs[copied] = append(costs[copied], cost)
	}
	rig.Run(command("sync"))
	for _, workspace := range []string{fresh, reused} {
		began := time.Now()
		cost, _ := rig.Measure(command(r.Program, "run", "plan.md", "--again"))
		seconds, err := os.ReadFile(filepath.Join(checkout, "started.txt"))
		rig.Check(err)
		sinceEpoch, err := time.ParseDuration(strings.TrimSpace(string(seconds)) + "s")
		rig.Check(err)
		cost.Wall = time.Unix(0, int64(sinceEpoch)).Sub(began)
		row := project + workspace
		costs[row] = append(costs[row], cost)
	}
}

func install(checkout string) {
	content := make([]byte, largeFile)
	_, _ = rand.Read(content)
	for p := range packages {
		files := map[string]string{"package.json": `{"version": "1.0.0"}`, "lib/1.js": string(content)}
		for f := 2; f < filesEach; f++ {
			files[fmt.Sprintf("lib/%d.js", f)] = string(content[:smallFile])
		}
		rig.Write(fmt.Sprintf("%s/node_modules/package%d", checkout, p), files)
	}
}
