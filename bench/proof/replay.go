package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// project is a copy of a clone.
type project struct {
	program, dir, repo, head string
}

func newProject(r rig.Rig, clone string) project {
	dir, _ := r.Place()
	p := project{program: r.Program, dir: dir, repo: filepath.Join(dir, "repo")}
	rig.Run(exec.Command("cp", "-a", clone, p.repo))
	p.head = strings.TrimSpace(p.git("rev-parse", "HEAD"))
	rig.Write(dir, map[string]string{
		"plan.md": "# Replay\n\n## Step 1: Make the commit's changes\n\nThe agent has them.\n",
		// The gates are the user's own toolchains, with their caches.
		"home/config.toml": fmt.Sprintf("[run]\nattempts = 1\n[agent]\nkind = 'command'\ncommand = ['sh', '%s/agent.sh']\nsandbox = false\n", dir),
	})
	return p
}

func (p project) command(argv ...string) *exec.Cmd {
	env := append(os.Environ(), "GATEKEEPER_HOME="+filepath.Join(p.dir, "home"),
		"GIT_CONFIG_GLOBAL="+filepath.Join(p.dir, ".gitconfig"))
	return rig.Command(p.repo, env, argv...)
}

func (p project) git(args ...string) string {
	return rig.Run(p.command(append([]string{"git"}, args...)...))
}

// outcome is what came of one commit.
type outcome struct {
	tests testChange
	// isRed says that the project's own tests fail on it here, so that it cannot be replayed.
	isRed, accepted bool
	proof           record.Proof
	// cost is the time of the old checks and the proof, in runs of the gates.
	cost float64
	note string
}

func (o outcome) String() string {
	return fmt.Sprintf("%s, %s, cost %.2f: %s", []string{"no test change", "edits tests", "adds tests"}[o.tests], o.proof,
		o.cost, o.note)
}

var addedTime = regexp.MustCompile(`(?m)^ +\S+ (?:old checks|proof) .*\(([\d.hms ]+)\)$`)

func (p project) replay(c commit) outcome {
	p.git("checkout", "--quiet", "--force", "-B", "replay-"+c.id, c.id+"^")
	report := record.Report{Status: record.ReportDone, ChangedTests: c.declared}
	for _, d := range c.declared {
		report.RemovedTests = append(report.RemovedTests, record.RemovedTest(d))
	}
	data, _ := json.Marshal(report)
	rig.Write(p.dir, map[string]string{
		"report.json": string(data),
		"agent.sh":    fmt.Sprintf("git diff --binary %[1]s^ %[1]s | git apply --whitespace=nowarn\ncp '%[2]s/report.json' \"$GATEKEEPER_REPORT\"\n", c.id, p.dir),
	})
	output, _ := p.command(p.program, "run", filepath.Join(p.dir, "plan.md")).CombinedOutput() // Its summary says how it went.
	var s summary.Summary
	_, printed := rig.Measure(p.command(p.program, "summary", "--json"))
	rig.Check(json.Unmarshal(printed, &s))
	step := s.Steps[0]
	o := outcome{tests: c.tests, accepted: step.Commit != "", proof: step.Proof, note: fmt.Sprint(step.Doubts)}
	if !o.accepted {
		o.note = s.Reason + " " + strings.Join(s.Details, " ")
		rig.Run(p.command(p.program, "cancel"))
	}
	var full, added float64
	for _, g := range step.Gates {
		if g.Run != "" && g.Seconds > 0 {
			full += g.Seconds
			o.isRed = o.isRed || g.Status.Red()
		}
	}
	for _, m := range addedTime.FindAllStringSubmatch(string(output), -1) {
		d, err := time.ParseDuration(strings.ReplaceAll(m[1], " ", ""))
		rig.Check(err)
		added += d.Seconds()
	}
	o.isRed = o.isRed || len(step.History) == 0
	if full > 0 {
		o.cost = added / full
	}
	return o
}
