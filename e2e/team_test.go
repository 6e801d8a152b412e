package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gatekeeper/e2e/postgres"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// teamAgent writes its step's file, and then waits while there is a hold on its step: hold2 for
// every worker, or hold2one for the worker named one.
const teamAgent = `step=$GATEKEEPER_STEP; cat > $WORK/brief$step; env > $WORK/agent.env
echo "$WORKER works on step $step with $OPENAI_API_KEY"; echo $$ > $WORK/agent-$WORKER.pid; echo $WORKER$step >> $WORK/calls
echo "written by $WORKER" >> step$step.txt
while [ -e $WORK/hold$step -o -e $WORK/hold$step$WORKER ]; do touch $WORK/holding$step$WORKER; sleep 0.05; done`

const agentKey = "dummy-key-of-the-agent"

// team is a laptop's checkout, a bare remote that it has pushed to, and a PostgreSQL that it shares with workers.
type team struct {
	*project
	database      *postgres.Server
	url, remote   string
	workerProgram string
}

func newTeam(t *testing.T, files map[string]string) *team {
	return newLoneTeam(t, files).usingPostgres(postgres.Shared())
}

// newCrashingTeam has a server of its own, which the test may crash.
func newCrashingTeam(t *testing.T) *team {
	m := newLoneTeam(t, nil)
	own, err := postgres.Start("fsync=off")
	if own != nil {
		t.Cleanup(func() { _ = own.Close() })
	}
	return m.usingPostgres(own, err)
}

func (m *team) usingPostgres(server *postgres.Server, err error) *team {
	if errors.Is(err, postgres.ErrNotInstalled) {
		unavailable(m, err.Error())
	} else if err != nil {
		m.Fatal(err)
	}
	m.database = server
	m.url, err = server.Database()
	if err != nil {
		m.Fatal(err)
	}
	m.env = append(m.env, "GATEKEEPER_DATABASE_URL="+m.url, "GATEKEEPER_MACHINE=laptop")
	return m
}

// newLoneTeam keeps its store in SQLite, and so has its workers on the laptop.
func newLoneTeam(t *testing.T, files map[string]string) *team {
	t.Parallel()
	if files == nil {
		files = map[string]string{}
	}
	files[configFile] = commandAgent(teamAgent) + noWrongGate + files[configFile]
	m := &team{project: newProject(t, files), workerProgram: "gatekeeper"}
	m.remote = filepath.Join(m.work, "remote.git")
	m.sh("git init --quiet --bare ../remote.git && git remote add origin ../remote.git && git push --quiet origin main")
	return m
}

// worker is a running `gatekeeper worker`.
type worker struct {
	*team
	name string
	cmd  *exec.Cmd
}

// worker starts one on a machine of its own, if the store is shared.
func (m *team) worker(name string, args ...string) *worker {
	m.Helper()
	if m.database == nil {
		return m.workerWith(name, nil, args...)
	}
	return m.workerWith(name, []string{"GATEKEEPER_MACHINE=" + name + "-machine", "GATEKEEPER_HOME=" + filepath.Join(m.work, name)}, args...)
}

func (m *team) workerWith(name string, env []string, args ...string) *worker {
	m.Helper()
	w := m.launchWorker(name, env, args...)
	w.logs("the worker is up")
	return w
}

func (m *team) launchWorker(name string, env []string, args ...string) *worker {
	m.Helper()
	w := &worker{
		team: m,
		name: name,
		cmd:  exec.Command(m.workerProgram, append([]string{"worker", "--json", "--name", name, "--lease", "5s"}, args...)...),
	}
	log, err := os.Create(filepath.Join(m.work, name+".log"))
	if err != nil {
		m.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	w.cmd.Dir, w.cmd.Stderr = m.work, log
	w.cmd.Env = slices.Concat(m.env, env, []string{"WORKER=" + name, "OPENAI_API_KEY=" + agentKey})
	if err := w.cmd.Start(); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() {
		w.signal(syscall.SIGCONT)
		w.end(syscall.SIGTERM)
		if m.Failed() || strings.Contains(w.log(), "DATA RACE") {
			m.Errorf("the log of %s:\n%s", name, w.log())
		}
	})
	return w
}

func (w *worker) log() string {
	text, _ := os.ReadFile(filepath.Join(w.work, w.name+".log"))
	return string(text)
}

func (w *worker) logs(text string) {
	w.Helper()
	w.eventually(w.name+" logs "+text, func() bool { return strings.Contains(w.log(), text) })
}

func (w *worker) signal(signal os.Signal) { _ = w.cmd.Process.Signal(signal) }

func (w *worker) end(signal os.Signal) int {
	w.signal(signal)
	return codeOf(w.cmd.Wait())
}

func (w *worker) agentEnds() {
	w.Helper()
	pid, _ := strconv.Atoi(strings.TrimSpace(w.sh("cat ../agent-" + w.name + ".pid")))
	w.eventually("the agent of "+w.name+" ends", func() bool {
		state, _ := w.command("ps", "-o", "stat=", "-p", fmt.Sprint(pid)).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

// printed runs gatekeeper with --json.
func printed[T any](p *project, args ...string) (value T) {
	p.Helper()
	cmd := p.command("gatekeeper", append(args, "--json")...)
	var diagnostics strings.Builder
	cmd.Stderr = &diagnostics
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &value)
	}
	if err != nil {
		p.Fatalf("gatekeeper %s: %v\n%s%s", strings.Join(args, " "), err, out, diagnostics.String())
	}
	return value
}

// submit queues a run of the plan in the remote.
func (m *team) submit(args ...string) (id string) {
	m.Helper()
	return printed[summary.Status](m.project, append([]string{"run", "plan.md", "--repo", "origin"}, args...)...).ID
}

func (m *team) status(id string) summary.Status {
	m.Helper()
	return printed[summary.Status](m.project, "status", id)
}

func (m *team) await(id string, state record.RunState) (status summary.Status) {
	m.Helper()
	m.eventually(fmt.Sprintf("run %s is %s", id, state), func() bool {
		if status = m.status(id); status.State != state && (status.State.Finished() || status.State == record.RunFailed) {
			m.Fatalf("want %s, got %+v", state, status)
		}
		return status.State == state
	})
	return status
}

// completes waits for a run, and checks that its branch has one commit for each step, by the workers named.
func (m *team) completes(id string, writers ...string) {
	m.Helper()
	status := m.await(id, record.RunCompleted)
	var commits, files string
	for i, step := range status.Steps {
		commits += step.Commit + "\n"
		files += fmt.Sprintf("step%d.txt:written by %s\n", i+1, writers[i])
	}
	inRemote := "cd ../remote.git && git "
	if pushed := m.sh(inRemote + "rev-list --reverse main.." + status.Branch); pushed != commits {
		m.Errorf("the remote has\n%s, and the run\n%s", pushed, commits)
	}
	if written := m.sh(inRemote + "grep written " + status.Branch + " -- 'step*' | cut -d: -f2- | uniq"); written != files {
		m.Errorf("got\n%s, want\n%s", written, files)
	}
}

func (m *team) calls() string { return strings.Join(strings.Fields(m.sh("cat ../calls")), " ") }

func (m *team) hook(name, script string) {
	m.write("../remote.git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
}
