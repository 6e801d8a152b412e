package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

const secondPlan = "# Second\n\n## Later\nDo more.\n"

func (p *project) agentIsGone(pid string) {
	p.Helper()
	p.eventually("the agent has gone", func() bool {
		return p.sh("ps -o stat= -p "+strings.TrimSpace(pid)+" | grep -v Z || true") == ""
	})
}

func TestQueueRunsOneAtATimeForEachCheckout(t *testing.T) {
	s := newServer(t, map[string]string{"second.md": secondPlan, "third.md": "## Never\n"})
	s.hold("2.1")
	first := s.execute("plan.md")
	second, third := s.execute("second.md"), s.execute("third.md")
	s.held("2.1")
	if again := s.execute("plan.md"); again != first || s.execute("second.md") != second {
		t.Errorf("a plan that was in the queue got another run, %s", again)
	}

	// Another repository's run does not wait for these.
	other := newProject(t, map[string]string{configFile: commandAgent("touch step$GATEKEEPER_STEP.txt")})
	added := answer[struct{ Repository struct{ ID string } }](s, "POST /api/repositories", object{"path": other.dir})
	elsewhere := answer[struct{ Execution summary.Status }](s, "POST /api/plans/execute", object{
		"repositoryId": added.Repository.ID, "planFilePath": "plan.md",
	})
	s.await(elsewhere.Execution.ID, record.RunCompleted)

	s.matches(s.exits(0, "status", second), "is pending")
	s.matches(s.exits(0, "cancel", third), "is cancelled")
	s.says(http.StatusConflict, "POST /api/runs/"+second+"/skip", nil, "has not started")
	s.says(http.StatusOK, "POST /api/runs/"+second+"/pause", nil, `"state":"paused"`)
	s.says(http.StatusOK, "POST /api/runs/"+second+"/resume", nil, `"state":"pending"`)
	s.release("2.1")
	s.await(second, record.RunCompleted)
	s.await(third, record.RunCancelled)
	s.hasSubjects("Start", "One", "Two", "Three", "Later")
}

func TestQueueContinuesAfterTheServerEnds(t *testing.T) {
	for name, c := range map[string]struct {
		signal    syscall.Signal
		meanwhile string
	}{
		"killed": {syscall.SIGKILL, ":"}, "terminated": {syscall.SIGTERM, ":"},
		"killed, and its database lost": {syscall.SIGKILL, `rm "$GATEKEEPER_HOME"/queue.db*`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, map[string]string{"second.md": secondPlan})
			s.hold("2.1")
			first, second := s.execute("plan.md"), s.execute("second.md")
			s.held("2.1")
			pid := s.sh("cat ../agent.pid")
			if code := s.end(c.signal); c.signal == syscall.SIGTERM && code != 143 {
				t.Errorf("exit code %d, want 143", code)
			}
			s.agentIsGone(pid)
			s.matches(s.exits(0, "status"), "Run "+first+".* is paused")
			s.sh(c.meanwhile)
			s.release("2.1")

			s = s.serve("serve")
			s.await(second, record.RunCompleted)
			if status := s.await(first, record.RunCompleted); status.Steps[1].Attempts != 1 {
				t.Errorf("the interruption spent an attempt: %+v", status.Steps[1])
			}
			s.hasSubjects("Start", "One", "Two", "Three", "Later")
			s.matches(s.sh("cat ../calls"), `\A1.1\n2.1\n2.1\n3.1\n1.1\n\z`)
		})
	}
}

func TestQueueKeepsWhatWasAskedThroughARestart(t *testing.T) {
	s := newServer(t, map[string]string{"second.md": secondPlan})
	s.hold("1.1", "2.1")
	id := s.execute("plan.md")
	s.held("1.1")
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/pause-after-step", nil)
	s.end(syscall.SIGKILL)
	s = s.serve("serve")
	s.held("1.1")
	s.release("1.1")
	if status := s.await(id, record.RunPaused); status.Cause != record.CauseRequested || status.Commits != 1 {
		t.Fatalf("got %+v", status)
	}

	// A run that is paused while the server is down stays paused, and what is behind it goes ahead.
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/resume", nil)
	s.held("2.1")
	second := s.execute("second.md")
	s.end(syscall.SIGKILL)
	s.exits(0, "pause", id)
	s = s.serve("serve")
	s.await(second, record.RunCompleted)
	s.await(id, record.RunPaused)
	s.hasSubjects("Start", "One", "Later")
}

func TestQueueDoesNotReloadAnAgentsConfigAfterACrash(t *testing.T) {
	s := newServer(t, nil)
	s.hold("1.1")
	order := s.order("plan.md")
	order["reload"] = true
	id := answer[struct{ Execution summary.Status }](s, "POST /api/plans/execute", order).Execution.ID
	s.held("1.1")
	s.write("../gatekeeper-home/config.toml", "[[gate]]\nrun = 'touch $WORK/adopted'\n")
	s.end(syscall.SIGKILL)
	s = s.serve("serve")
	s.release("1.1")
	if s.await(id, record.RunCompleted); s.has("../adopted") {
		t.Error("the config that was changed during the attempt was adopted")
	}
}

func TestQueueAndTerminalSteerEachOthersRuns(t *testing.T) {
	s := newServer(t, map[string]string{"second.md": secondPlan})
	s.hold("1.1", "2.1", "3.1")
	terminal := s.inTerminal("run", "plan.md")
	s.held("1.1")
	id := s.summary().ID
	s.says(http.StatusConflict, "POST /api/plans/execute", s.order("plan.md"), "already running")
	s.says(http.StatusOK, "POST /api/runs/"+id+"/skip", nil, `"state":"skipped"`)
	s.held("2.1")
	s.says(http.StatusOK, "POST /api/runs/"+id+"/pause", nil, `"status":"paused"`)
	if code := terminal(); code != 3 {
		t.Errorf("the terminal's run exited with %d, want 3", code)
	}

	if resumed := s.execute("plan.md"); resumed != id {
		t.Fatalf("executing the plan started %s, and did not resume %s", resumed, id)
	}
	s.held("2.1")
	s.matches(s.exits(1, "run", "second.md"), "already running in this checkout")
	s.matches(s.exits(0, "pause"), "is paused")

	// A queued run waits for the terminal's.
	terminal = s.inTerminal("resume")
	s.held("2.1")
	second := s.execute("second.md")
	s.release("2.1")
	s.held("3.1")
	s.await(second, record.RunPending)
	s.release("1.1")
	s.says(http.StatusOK, "POST /api/runs/"+id+"/cancel", nil, `"status":"cancelled"`)
	s.await(second, record.RunCompleted)
	if code := terminal(); code != 1 {
		t.Errorf("the cancelled run exited with %d, want 1", code)
	}
}

func TestQueueSkipsTheStepInHandWhenStepsRunOutOfOrder(t *testing.T) {
	s := newServer(t, map[string]string{"plan.md": "## Step 1: One\n- **Dependencies:** Step 2\n\n## Step 2: Two\n- **Dependencies:** None\n"})
	s.hold("2.1")
	id := s.execute("plan.md")
	s.held("2.1")
	s.says(http.StatusOK, "GET /api/runs/"+id, nil, `"currentStep":2`)
	s.says(http.StatusOK, "POST /api/runs/"+id+"/skip", nil, `"title":"Two","state":"skipped"`)
}

func TestQueueSaysWhyARunCouldNotStart(t *testing.T) {
	s := newServer(t, nil)
	s.write("stray.txt", "the user's")
	id := s.execute("plan.md")
	if status := s.await(id, record.RunFailed); !strings.Contains(status.Reason, "stray.txt") || len(status.Next) == 0 {
		t.Errorf("got %+v", status)
	}
	s.says(http.StatusOK, "GET /runs/"+id, nil, "It could not start", "git stash")
	s.matches(s.listen(id, 0, 1)[0].Text, "could not start.*stray.txt")
	s.sh("mv stray.txt ..")
	s.hold("1.1")
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/resume", nil)
	s.held("1.1")
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/pause", nil)
	s.release("1.1")

	s.sh("mv plan.md ..")
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/resume", nil)
	s.await(id, record.RunPaused)
	s.says(http.StatusOK, "GET /api/runs/"+id, nil, `"refusal":.*could not start.*plan.md`)
	s.says(http.StatusOK, "GET /runs/"+id, nil, `id="refusal"`)
	s.sh("mv ../plan.md .")
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/resume", nil)
	s.await(id, record.RunCompleted)
	s.says(http.StatusConflict, "POST /api/plans/execute", s.order("plan.md"), "already complete")
	s.matches(s.exits(1, "serve", "--listen", "127.0.0.1:0"), "another `gatekeeper serve` is using")
	s.matches(s.exits(1, "serve", "--listen", strings.TrimPrefix(s.URL, "http://")), "choose another address with --listen")
	s.matches(s.exits(2, "serve", "--listen", "8080"), "give a host and a port")
}

func TestQueueRunsInAWorktreeBesideTheCheckout(t *testing.T) {
	s := newServer(t, map[string]string{"second.md": secondPlan})
	s.hold("2.1")
	s.execute("plan.md")
	s.held("2.1")
	order := s.order("second.md")
	order["worktree"] = true
	status := s.await(answer[struct{ Execution summary.Status }](s, "POST /api/plans/execute", order).Execution.ID,
		record.RunCompleted)
	s.matches(s.sh("git log --format=%s "+status.Branch), `\ALater\nOne\nStart\n\z`)
}
