package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"gatekeeper/e2e/postgres"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func TestWorkerRunsARemoteAndAnyMachineCanReadIt(t *testing.T) {
	m := newTeam(t, map[string]string{configFile: "[[gate]]\nname = 'env'\nrun = 'env > $WORK/gate.env'\n"})
	m.write("../one/config.toml", "# secret-in-the-config\n")
	m.matches(m.exits(0, "run", "plan.md", "--repo", "origin"), `no worker is up to run it; start .gatekeeper worker.`,
		`^Queued run \w+ of plan.md, on the branch gatekeeper/plan-\w+ of file:///`)
	id := printed[summary.Queue](m.project, "queue").Runs[0].ID
	m.matches(m.exits(0, "status", id[:5]), `is pending`, `^Queued: no worker is up`)
	m.hold("2")
	one := m.worker("one")
	m.held("2one")
	m.matches(m.sh("git -C ../remote.git log --format=%s --all"), `\AOne\nStart\n\z`)
	m.matches(m.exits(0, "queue"), `^ *one +up +1 +`+id+` +one-machine`, id+` +plan.md +file:\S+ +running +on one`)

	s := m.serve("serve")
	s.says(http.StatusOK, "GET /api/runs/"+id, nil, `"state":"running"`, `"worker":"one"`)
	s.says(http.StatusOK, "GET /api/runs/"+id+"/attempts/2/files/brief.md", nil, `Write step2.txt`)
	s.says(http.StatusOK, "GET /api/runs/"+id+"/attempts/1/files/agent.log", nil, `one works on step 1 with \[masked\]`)
	s.says(http.StatusOK, "GET /api/runs/"+id+"/attempts/1/diff", nil, `\+written by one`)
	s.says(http.StatusOK, "GET /api/queue", nil, `"name":"one"`, `"id":"`+id)
	m.release("2")
	m.matches(m.sh("cd / && gatekeeper log -f "+id), `one works on step 3`, `Run completed`)
	m.completes(id, "one", "one", "one")
	m.matches(m.exits(0, "attempts", "1", "--diff", "--run", id), `\+written by one`)
	m.matches(m.sh("cd / && gatekeeper runs --all"), id+` +remote +plan.md .* completed +3/3`)
	m.matches(m.sh("git -C ../remote.git for-each-ref --format='%(refname)'"),
		`\Arefs/heads/gatekeeper/plan-`+id+`\nrefs/heads/main\n\z`)
	m.eventually("the checkout is removed", func() bool { return m.sh("ls ../one/workers/one/checkouts") == "" })

	m.sh("grep -q WORKER ../agent.env && grep -q WORKER ../gate.env && ! grep DATABASE_URL ../agent.env ../gate.env")
	dump, err := m.database.Dump(m.url)
	m.matches(dump, `works on step 3`)
	for _, secret := range []string{agentKey, postgres.Password, "secret-in-the-config"} {
		if err != nil || strings.Contains(dump, secret) {
			t.Errorf("the database has %s (%v)", secret, err)
		}
	}
	for line := range strings.Lines(one.log()) {
		var entry struct{ Time, Level, Msg, Worker string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Worker != "one" || entry.Level == "ERROR" ||
			strings.Contains(line, postgres.Password) {
			t.Errorf("%v in the log: %s", err, line)
		}
	}
	m.matches(m.exits(0, "clean", "--older-than", "0s"), `Removed logs of run `+id+` in the store`)
	s.says(http.StatusNotFound, "GET /api/runs/"+id+"/attempts/1/diff", nil, `no copy`)
}

func TestWorkerHasAsManyRunsAsSlots(t *testing.T) {
	for name, start := range map[string]func(*testing.T, map[string]string) *team{"SQLite": newLoneTeam, "PostgreSQL": newTeam} {
		t.Run(name, func(t *testing.T) {
			m := start(t, nil)
			m.hold("1")
			ids := []string{m.submit(), m.submit(), m.submit(), m.submit()}
			m.worker("one", "--slots", "2")
			m.eventually("two runs have begun", func() bool { return m.has("../calls") && m.calls() == "one1 one1" })
			m.worker("two")
			m.held("1two")
			if queue := printed[summary.Queue](m.project, "queue"); strings.Join(queue.Workers[0].Runs, " ") != ids[0]+" "+
				ids[1] || queue.Runs[2].Worker != "two" || queue.Runs[3].Worker != "" {
				t.Errorf("got %+v for %v", queue, ids)
			}
			m.matches(m.exits(1, "worker", "--name", "two"), `a worker named two is already up`)
			m.exits(0, "cancel", ids[3])
			m.release("1")
			m.completes(ids[0], "one", "one", "one")
			m.completes(ids[2], "two", "two", "two")
			m.await(ids[1], record.RunCompleted)
			m.await(ids[3], record.RunCancelled)
		})
	}
}

func TestWorkerTakesOnlyItsOwnMachinesCheckoutsInPlace(t *testing.T) {
	m := newTeam(t, map[string]string{"next.md": "# Next\n\n## Four\nAdd more.\n"})
	m.worker("far")
	m.matches(m.exits(0, "run", "plan.md", "--queue", "--approve"), `no server or worker is up on laptop`)
	id := m.status("").ID
	m.matches(m.exits(0, "runs"), id+` +plan.md +main +pending`)
	m.workerWith("near", nil, "--slots", "2")
	m.await(id, record.RunPaused)

	afar := func(command string) string {
		return m.sh("cd / && GATEKEEPER_MACHINE=desk GATEKEEPER_HOME=$WORK/desk gatekeeper " + command)
	}
	m.matches(afar("attempts --diff --run "+id), `\+written by near`)
	m.matches(afar("approve --run "+id), `✓ 1\. +One`)
	afar("skip 2 3 --run " + id)
	m.await(id, record.RunCompleted)
	m.exits(0, "run", "next.md", "--queue")
	m.eventually("the next plan is done", func() bool { return strings.Contains(m.sh("git log -1 --format=%s"), "Four") })
	m.matches(m.calls(), `\Anear1 near1\z`)
}

func TestWorkerIsSteeredFromAnotherMachine(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("1")
	one, id := m.worker("one"), m.submit("--approve")
	m.held("1one")
	m.worker("two")
	m.exits(0, "note", "--all", "Mind the gap", "--run", id)
	m.matches(m.exits(0, "pause", id), `is paused`, `gatekeeper resume `+id)
	one.agentEnds()
	m.release("1")
	m.matches(m.exits(0, "resume", id), `^Queued run `+id)
	m.eventually("the step is held", func() bool { return m.status(id).Cause == record.CauseApproval })
	m.matches(m.sh("cat ../brief1"), `Mind the gap`)
	m.matches(m.sh("git -C ../remote.git log --format=%s --all"), `\AStart\n\z`)

	s := m.serve("serve")
	s.says(http.StatusConflict, "POST /api/runs/"+id+"/redo", object{"steps": []string{"1"}},
		`is for a step that is finished or skipped`)
	s.says(http.StatusOK, "POST /api/runs/"+id+"/approve", nil, `"state":"completed"`)
	m.matches(m.sh("git -C ../remote.git log --format=%s --all"), `\AOne\nStart\n\z`)
	m.hold("2")
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/resume", nil)
	m.held("2one")
	s.says(http.StatusOK, "POST /api/runs/"+id+"/cancel", nil, `"state":"cancelled"`)
	one.agentEnds()
	m.matches(m.calls(), `\Aone1 one1 one2\z`)
	m.eventually("the checkout is removed", func() bool { return m.sh("ls ../one/workers/one/checkouts") == "" })
	m.matches(m.sh("cd ../one/workers/one/mirrors/*.git && git show $(git for-each-ref --format='%(refname)' --count=1 'refs/gatekeeper/*/*/step-2/attempt-*'):step2.txt"), `written by one`)
}

func TestWorkerKeepsAPausedRunUntilItIsMoved(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2one")
	one, id := m.worker("one"), m.submit()
	m.held("2one")
	m.exits(0, "pause", id)
	m.worker("two")
	one.end(syscall.SIGTERM)
	m.matches(m.exits(1, "skip", "--run", id), `are on the worker one, which is down; .* .gatekeeper resume --move `+id)
	m.exits(0, "note", "Left for later", "--run", id)
	m.matches(m.exits(0, "resume", id), `the worker one has its snapshots and is down`)
	m.completes(m.submit(), "two", "two", "two")
	if status := m.status(id); status.State != record.RunPending || status.Worker != "one" {
		t.Fatalf("the run did not wait for its worker: %+v", status)
	}
	m.matches(m.exits(0, "resume", id, "--move"), `leaves behind on one: the uncommitted changes of step 2 \(Two\)`)
	m.completes(id, "one", "two", "two")
	m.matches(m.exits(0, "summary", id), `moved from the worker one to two, .* Left behind on one: the uncommitted changes of step 2`)
	m.matches(m.sh("cat ../brief2"), `Left for later`)

	m.worker("one")
	m.eventually("the checkout is removed", func() bool { return m.sh("ls ../one/workers/one/checkouts") == "" })
	m.matches(m.sh("cd ../one/workers/one/mirrors/*.git && git show $(git for-each-ref --format='%(refname)' --count=1 'refs/gatekeeper/*/*/step-2/attempt-*'):step2.txt"), `written by one`)
}

func TestWorkerSaysWhyARemoteRunCannotStart(t *testing.T) {
	m := newLoneTeam(t, nil)
	for args, want := range map[string]string{
		"plan.md --repo https://user:hunter2@example.com/a.git": `holds a user name, a password`,
		"plan.md --repo user:hunter2@example.com:a.git":         `not a repository's URL`,
		"plan.md --repo ext::sh":                                `not a URL, a remote of this checkout or a folder`,
		"plan.md --repo ssh://-oProxyCommand=x/a":               `not a repository's URL`,
		"../../../other.md --repo origin":                       `cannot be a plan in a remote`,
		"plan.md --repo origin --base=-x":                       `not a valid branch name`,
	} {
		out := m.exits(1, append([]string{"run"}, strings.Fields(args)...)...)
		if m.matches(out, want); strings.Contains(out, "hunter2") {
			t.Errorf("the password is repeated: %s", out)
		}
	}
	m.matches(m.exits(2, "run", "plan.md", "--queue", "--base", "main"), `--base goes with --repo`)
	m.worker("one")
	m.matches(m.await(m.submit("--base", "later"), record.RunFailed).Reason, `has no branch later; push one`)
	id := printed[summary.Status](m.project, "run", "other.md", "--repo", m.remote).ID
	m.matches(m.await(id, record.RunFailed).Reason, `has no other.md on the branch main; push the plan there`)
	m.sh("cp plan.md other.md && git add other.md && git commit --quiet -m Other && git push --quiet origin main")
	m.exits(0, "resume", id)
	m.completes(id, "one", "one", "one")
	again := printed[summary.Status](m.project, "run", "other.md", "--repo", "origin", "--base", m.status(id).Branch).ID
	m.matches(m.await(again, record.RunCompleted).Reason, `other.md is already complete`)

	m.env = append(m.env, "GATEKEEPER_DATABASE_URL=mysql://user:hunter2@localhost/a")
	m.matches(m.exits(1, "worker"), `\Agatekeeper: GATEKEEPER_DATABASE_URL is not a PostgreSQL URL; write it as [^2]*\z`)
}

func TestWorkerReportsItsHealthAndMetrics(t *testing.T) {
	m := newCrashingTeam(t)
	m.matches(m.exits(1, "worker", "--listen", "127.0.0.1:0"), `set GATEKEEPER_TOKEN`)
	s := &server{project: m.project, Token: "a-token-for-the-scraper"}
	m.env = append(m.env, "GATEKEEPER_TOKEN="+s.Token)
	_, address, _ := strings.Cut(m.worker("one", "--listen", "127.0.0.1:0").log(), `"url":"`)
	s.URL, _, _ = strings.Cut(address, `"`)
	m.completes(m.submit(), "one", "one", "one")
	m.exits(0, "run", "plan.md", "--queue")
	m.submit("--at", "3h")

	s.expect(http.StatusUnauthorized, "GET /metrics", nil, "Authorization", "")
	s.expect(http.StatusNotFound, "GET /api/runs", nil)
	s.says(http.StatusOK, "GET /metrics", nil, `^gatekeeper_runs\{state="completed"\} 1$`,
		`^gatekeeper_attempts_total\{outcome="passed"\} 3$`,
		`^gatekeeper_gate_seconds_total\{status="passed"\} \d+\.\d*[1-9]`, `^gatekeeper_cost_usd_total 0$`,
		`^gatekeeper_queue_depth 1$`,
		`^gatekeeper_workers\{state="up"\} 1$`, `^# TYPE gatekeeper_attempts_total counter$`)
	s.expect(http.StatusOK, "GET /healthz", nil, "Authorization", "")
	m.database.Crash()
	s.expect(http.StatusServiceUnavailable, "GET /healthz", nil, "Authorization", "")
	m.matches(m.exits(1, "queue"), `check that PostgreSQL is up`)
}

func TestWorkerReopensAFinishedRunInANewClone(t *testing.T) {
	m := newTeam(t, map[string]string{configFile: "[worktree]\nsetup = 'echo $PWD >> $WORK/set-up'\n"})
	m.hold("3")
	m.worker("one")
	id := m.submit()
	m.held("3one")
	m.exits(0, "skip", "--run", id)
	m.await(id, record.RunCompleted)
	m.eventually("the checkout is removed", func() bool { return m.sh("ls ../one/workers/one/checkouts") == "" })
	m.matches(m.exits(1, "rollback", "2", "--run", id), `pushed`)
	m.exits(0, "redo", "3", "--run", id)
	m.release("3")
	m.exits(0, "resume", id)
	branch := m.await(id, record.RunCompleted).Branch
	m.matches(m.sh("git -C ../remote.git show "+branch+":step3.txt; sort -u ../set-up | wc -l"), `\Awritten by one\n *2\n\z`)
}

func TestWorkerTellsOfARunThatCouldNotStart(t *testing.T) {
	m := newLoneTeam(t, nil)
	m.write("../gatekeeper-home/config.toml", "[notify]\ncommand = ['sh', '-c', 'cat > $WORK/draft; mv $WORK/draft $WORK/notified']\n")
	m.write("stray.txt", "mine")
	m.exits(0, "run", "plan.md", "--queue")
	m.worker("one").logs("Run failed: it could not start")
	m.eventually("the user is told", func() bool { return m.has("../notified") })
	m.matches(m.sh("cat ../notified")+m.exits(0, "status"), `is failed`, `(?s)stray.txt.*stray.txt`)
	m.sh("rm stray.txt")
	m.matches(m.exits(0, "resume"), `^Queued run`)
	m.await("", record.RunCompleted)

	m.exits(0, "run", "plan.md", "--again", "--at", "3h")
	m.write("next.md", "# Next\n\n## Four\nAdd more.\n")
	m.exits(0, "run", "next.md")
	m.matches(m.exits(0, "status"), `Next \(next.md\) on main is completed`)
	m.matches(m.exits(0, "cancel"), `\(plan.md\) on main is cancelled`)
}

func TestWorkersStartTogetherOnAnEmptyDatabase(t *testing.T) {
	m := newTeam(t, nil)
	var all []*worker
	for _, name := range []string{"one", "two", "three", "four"} {
		all = append(all, m.launchWorker(name, nil))
	}
	for _, w := range all {
		w.logs("the worker is up")
	}
	m.matches(m.exits(0, "doctor"), `store +the database \S+ on \S+ answers`)
}

func TestWorkerGetsEveryFlagThatWasGivenWhileTheRunWaited(t *testing.T) {
	m := newLoneTeam(t, nil)
	id := m.submit("--steps", "1")
	m.matches(m.exits(1, "resume", id, "--merge"), `leave out --merge`)
	m.exits(0, "resume", id, "--attempts", "7")
	one := m.worker("one")
	m.await(id, record.RunPaused)
	m.matches(m.exits(0, "log", id), `attempt 1/7`, `stopped after 1 step`)

	one.end(syscall.SIGTERM)
	m.exits(0, "resume", id, "--approve")
	m.exits(0, "pause", id)
	m.exits(0, "resume", id)
	m.exits(0, "resume", id, "--move")
	m.worker("two")
	m.eventually("step 2 is held", func() bool { return strings.Contains(m.status(id).Reason, "waits for your approval") })
	m.matches(m.exits(0, "cancel", id), `changes were not pushed. The worker two keeps them in its mirror`)
	m.matches(m.exits(1, "resume", id), `start a new one with .gatekeeper run plan.md --repo file:///`)
}

func TestWorkerHasOneRunOfAPlanOnABranch(t *testing.T) {
	m := newLoneTeam(t, nil)
	m.hold("2")
	id := m.submit("--branch", "shared")
	queued := m.submit("--branch", "shared")
	m.worker("one")
	m.held("2one")
	running := m.submit("--branch", "shared")
	m.exits(0, "pause", id)
	m.release("2")
	if paused := m.submit("--branch", "shared"); queued != id || running != id || paused != id {
		t.Errorf("run %s was joined by %s, %s and %s", id, queued, running, paused)
	}
	m.completes(id, "one", "one", "one")
}
