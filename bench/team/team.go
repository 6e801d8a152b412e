package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/e2e/postgres"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

const steps = 5

type bench struct {
	rig.Rig
	server *postgres.Server
}

// team is a database of its own, some bare repositories with the same plan, and workers.
type team struct {
	bench
	dir          string
	env          []string
	repositories int
	names        []string
	processes    []*exec.Cmd
}

// team takes what its agent does before it writes the step's file.
func (b bench) team(agent string, repositories int) *team {
	url, err := b.server.Database()
	rig.Check(err)
	t := &team{bench: b, repositories: repositories}
	t.dir, t.env = b.Place()
	t.env = append(t.env, "GATEKEEPER_DATABASE_URL="+url)
	plan := "# Five files\n"
	for step := 1; step <= steps; step++ {
		plan += fmt.Sprintf("\n## Step %d: File %d\nWrite it.\n", step, step)
	}
	rig.Write(filepath.Join(t.dir, "seed"), map[string]string{
		"plan.md":                 plan,
		"agent.sh":                agent + "\necho $GATEKEEPER_STEP > file$GATEKEEPER_STEP\n",
		".gatekeeper/config.toml": "[agent]\nkind = 'command'\ncommand = ['sh', 'agent.sh']\n[[gate]]\nname = 'test'\nrun = 'true'\n",
	})
	t.run("sh", "-ec", "cd seed; git init --quiet --initial-branch main; git add --all; git commit --quiet --message Start")
	for i := range repositories {
		t.run("git", "clone", "--quiet", "--bare", "seed", fmt.Sprint(i, ".git"))
	}
	return t
}

func (t *team) run(argv ...string) string {
	_, out := rig.Measure(rig.Command(t.dir, t.env, argv...))
	return string(out)
}

func (t *team) gatekeeper(args ...string) string {
	return t.run(append([]string{t.Program}, args...)...)
}

func printed[T any](t *team, args ...string) (value T) {
	rig.Check(json.Unmarshal([]byte(t.gatekeeper(append(args, "--json")...)), &value))
	return value
}

func (t *team) submit(n int, args ...string) (id string) {
	return printed[summary.Status](t, append([]string{"run", "plan.md", "--repo", fmt.Sprint(n%t.repositories, ".git")},
		args...)...).ID
}

func (t *team) status(id string) summary.Status { return printed[summary.Status](t, "status", id) }
func (t *team) queue() summary.Queue            { return printed[summary.Queue](t, "queue") }
func (t *team) queued() int                     { return len(t.queue().Runs) }

func (t *team) runs() []summary.Status {
	return printed[struct{ Runs []summary.Status }](t, "runs", "--all", "--limit", "100000").Runs
}

// start gives each worker its own files and its own machine's name.
func (t *team) start(name string, args ...string) {
	rig.Write(filepath.Join(t.dir, name), map[string]string{"config.toml": rig.UserConfig})
	env := append(slices.Clone(t.env), "GATEKEEPER_HOME="+filepath.Join(t.dir, name), "GATEKEEPER_MACHINE="+name)
	cmd := rig.Command(t.dir, env, append([]string{t.Program, "worker", "--name", name}, args...)...)
	rig.Check(cmd.Start())
	t.names, t.processes = append(t.names, name), append(t.processes, cmd)
}

func (t *team) kill(i int, signal os.Signal) (name string) {
	name = t.names[i]
	rig.Check(t.processes[i].Process.Signal(signal))
	_ = t.processes[i].Wait() // Its exit code is the signal's.
	t.names, t.processes = slices.Delete(t.names, i, i+1), slices.Delete(t.processes, i, i+1)
	return name
}

func (t *team) stop() {
	for len(t.names) > 0 {
		t.kill(0, syscall.SIGTERM)
	}
}

func (t *team) until(holds func() bool) {
	for began := time.Now(); !holds(); time.Sleep(250 * time.Millisecond) {
		if time.Since(began) > 10*time.Minute {
			log.Panic("gave up waiting for the workers")
		}
	}
}

func (t *team) hold()    { t.run("sh", "-c", "rm -f working; touch hold") }
func (t *team) release() { t.run("rm", "hold") }

func (t *team) awaitAgent() {
	t.until(func() bool {
		_, err := os.Stat(filepath.Join(t.dir, "working"))
		return err == nil
	})
}

// committedOnce counts the steps of a completed run that have one commit on the remote, in their
// place, with their own file alone, and the same in the store. Any other commit makes it none.
func (t *team) committedOnce(status summary.Status) (n int) {
	history, _ := rig.Command(strings.TrimPrefix(status.Remote, "file://"), t.env,
		"git", "log", "--reverse", "--name-only", "--format=>%H %(trailers:key=Gatekeeper-Step,valueonly)",
		"main.."+status.Branch).Output()
	commits := strings.Split(string(history), ">")[1:]
	for i, step := range status.Steps {
		want := []string{step.Commit, step.ID, fmt.Sprint("file", i+1)}
		if status.State == record.RunCompleted && len(commits) == steps && slices.Equal(strings.Fields(commits[i]), want) {
			n++
		}
	}
	if n != steps {
		log.Printf("run %s is %s (%s), and its branch has:\n%s\n%s",
			status.ID, status.State, status.Reason, history, t.gatekeeper("log", status.ID))
	}
	return n
}
