package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func TestFailoverFromAWorkerThatDies(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2one")
	one, id := m.worker("one"), m.submit()
	m.held("2one")
	m.worker("two")
	one.end(syscall.SIGKILL)
	m.completes(id, "one", "two", "two")
	one.agentEnds()
	m.matches(m.calls(), `\Aone1 one2 two2 two3\z`)
	if attempts := m.status(id).Steps[1].Attempts; attempts != 1 {
		t.Errorf("the death cost an attempt: %d", attempts)
	}
}

func TestFailoverKeepsTheCountOfStepsThatWereAskedFor(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2one")
	one, id := m.worker("one"), m.submit("--steps", "2")
	m.held("2one")
	one.end(syscall.SIGKILL)
	m.worker("two")
	if status := m.await(id, record.RunPaused); status.Cause != record.CauseSteps || status.Commits != 2 {
		t.Errorf("got %+v", status)
	}
}

func TestFailoverOnSIGTERMWaitsForNoLease(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2one")
	one, id := m.worker("one", "--lease", "1h"), m.submit()
	m.held("2one")
	m.worker("two")
	if code := one.end(syscall.SIGTERM); code != 143 {
		t.Errorf("got exit code %d", code)
	}
	m.matches(one.log(), `"the worker has stopped".*"handed_back":1`)
	one.agentEnds()
	m.completes(id, "one", "two", "two")
}

func TestFailoverFromAFrozenWorkerStopsItsAgentWhenItWakes(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2one", "2two")
	one, id := m.worker("one"), m.submit()
	m.held("2one")
	m.worker("two")
	one.signal(syscall.SIGSTOP)
	m.held("2two")
	one.signal(syscall.SIGCONT)
	one.logs("the run was given to another worker")
	one.agentEnds()
	m.release("2two")
	m.completes(id, "one", "two", "two")
	m.release("2one")
	m.hold("1two")
	first, second := m.submit(), m.submit()
	m.eventually("the woken worker is of use again", func() bool {
		return m.status(first).State == record.RunCompleted || m.status(second).State == record.RunCompleted
	})
}

// The remote keeps the first worker's push of step 2 waiting, with its lease already checked, until
// the second worker has either not yet pushed that step, or has.
func TestFailoverLandsOneCommitWhenAFrozenWorkerWasPushing(t *testing.T) {
	for winner, until := range map[string]string{"one": "2two", "two": "3two"} {
		t.Run(winner, func(t *testing.T) {
			m := newTeam(t, nil)
			m.hook("pre-receive", `read old new ref
[ "$WORKER $(git log -1 --format=%s $new)" = "one Two" ] || exit 0
while [ -e $WORK/holdpush ]; do touch $WORK/holdingpush; sleep 0.05; done
echo $PPID > $WORK/receiver`)
			m.hold("push", until)
			one, id := m.worker("one"), m.submit()
			m.held("push")
			m.worker("two")
			one.signal(syscall.SIGSTOP)
			m.held(until)
			m.release("push")
			m.sh("until [ -s ../receiver ]; do sleep 0.05; done; while kill -0 $(cat ../receiver); do sleep 0.05; done")
			one.signal(syscall.SIGCONT)
			one.logs("the run was given to another worker")
			m.release(until)
			m.completes(id, "one", winner, "two")
			if calls := m.calls(); strings.Contains(calls, "one3") {
				t.Errorf("the loser went on: %s", calls)
			}
		})
	}
}

func TestFailoverInACheckoutWaitsForItsFrozenWorker(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2one")
	one := m.workerWith("one", nil)
	id := printed[summary.Status](m.project, "run", "plan.md", "--queue").ID
	m.held("2one")
	two := m.workerWith("two", nil)
	one.signal(syscall.SIGSTOP)
	two.logs("took a run from a worker that is down")
	m.eventually("the run is the other's", func() bool {
		return printed[summary.Queue](m.project, "queue").Runs[0].Worker == "two"
	})
	one.signal(syscall.SIGCONT)
	m.await(id, record.RunCompleted)
	m.hasSubjects("Start", "One", "Two", "Three")
	m.matches(m.sh("cat step2.txt"), `\Awritten by one\nwritten by two\n\z`)
}

func TestFailoverIsNotSetOffByADatabaseRestart(t *testing.T) {
	m := newCrashingTeam(t)
	m.hold("2")
	one, id := m.worker("one"), m.submit()
	m.held("2one")
	m.worker("two")
	later := m.submit("--at", "8s")
	m.database.Crash()
	m.release("2")
	time.Sleep(7 * time.Second) // Longer than the workers' leases.
	if err := m.database.Resume(); err != nil {
		t.Fatal(err)
	}
	m.completes(id, "one", "one", "one")
	m.await(later, record.RunCompleted)
	if calls := strings.Fields(m.calls()); len(calls) != 6 || strings.Contains(one.log(), "another worker") {
		t.Errorf("work was done again: %v", calls)
	}
}

func TestFailoverOfARejectedPushLosesNoStep(t *testing.T) {
	m := newTeam(t, nil)
	m.hook("pre-receive", `read old new ref
[ "$(git log -1 --format=%s $new)" != Two -o ! -e $WORK/closed ] || { echo "closed for the night"; exit 1; }`)
	m.write("../closed", "")
	m.hold("3")
	m.worker("one")
	id := m.submit()
	status := m.await(id, record.RunPaused)
	if m.matches(strings.Join(status.Details, "\n"), `closed for the night`); status.Cause != record.CausePush ||
		status.Steps[1].State == record.StepCompleted {
		t.Fatalf("got %+v", status)
	}
	m.sh("rm ../closed")
	m.exits(0, "resume", id)
	m.held("3one")

	// Somebody pushes to the run's branch while its last step is under way.
	m.sh("git fetch --quiet && git checkout --quiet " + status.Branch + " && echo mine > mine.txt && git add mine.txt && git commit --quiet -m Mine && git push --quiet")
	m.release("3")
	m.await(id, record.RunCompleted)
	m.sh("git pull --quiet --ff-only && test -e step3.txt")
	m.hasSubjects("Start", "One", "Two", "Mine", "Three")
	m.matches(m.calls(), `\Aone1 one2 one3\z`)
}

func TestFailoverToAnUpgradedWorker(t *testing.T) {
	m := newTeam(t, nil)
	m.hold("2")
	old, running, waiting, later := m.worker("one"), m.submit(), m.submit(), m.submit("--at", "10s")
	m.held("2one")
	old.end(syscall.SIGKILL)
	// Left to itself, DBOS knows a version by its program's hash, and takes up no other's workflows.
	m.sh("mkdir ../new && cp $(command -v gatekeeper) ../new/ && echo upgraded >> ../new/gatekeeper")
	m.workerProgram = m.work + "/new/gatekeeper"
	m.env = append(m.env, "DBOS__APPVERSION=of-the-user's-own-program")
	m.release("2")
	m.worker("one")
	for _, id := range []string{running, waiting, later} {
		m.completes(id, "one", "one", "one")
	}
}

func TestFailoverKeepsADeadlineThatPassedWhileNoWorkerWasUp(t *testing.T) {
	m := newLoneTeam(t, nil)
	m.hold("1")
	one := m.worker("one")
	id := m.submit("--until", "8s")
	deadline := time.Now().Add(8 * time.Second)
	m.held("1one")
	one.end(syscall.SIGTERM)
	m.release("1")
	time.Sleep(time.Until(deadline))
	m.worker("two")
	if status := m.await(id, record.RunPaused); status.Cause != record.CauseDeadline || m.calls() != "one1" {
		t.Errorf("got %+v after the calls %s", status, m.calls())
	}
	m.exits(0, "resume", id)
	m.await(id, record.RunCompleted)
}

func TestFailoverFromAWorkerThatHadMovedTheRunAndNotYetResumedIt(t *testing.T) {
	m := newLoneTeam(t, nil)
	one, id := m.worker("one"), m.submit("--steps", "1")
	m.await(id, record.RunPaused)
	one.end(syscall.SIGTERM)
	// The fetch in its new checkout, which starts with a look at the remote, comes between the two.
	m.write("../slow/git", "#!/bin/sh\ncase \"$PWD $*\" in */checkouts/*ls-remote*) touch $WORK/holdingfetch; sleep 60;; esac\nPATH=${PATH#*:} exec git \"$@\"\n")
	two := m.workerWith("two", []string{"PATH=" + m.work + "/slow:" + m.sh(`printf %s "$PATH"`)})
	m.exits(0, "resume", id, "--move", "--steps", "1", "--attempts", "7")
	m.held("fetch")
	if status := m.status(id); status.State != record.RunPending {
		t.Errorf("got %+v", status)
	}
	two.end(syscall.SIGTERM)
	m.worker("three").logs("stopped after 1 step")
	m.matches(m.exits(0, "log", id), `Two \(attempt 1/7\)`)
}
