package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func (s *server) executeWith(plan string, options object) (id string) {
	s.Helper()
	options["repositoryId"], options["planFilePath"] = s.repository, plan
	return answer[struct{ Execution summary.Status }](s, "POST /api/plans/execute", options).Execution.ID
}

func TestDashboardDecidesOnlyOnTheAttemptThatItShowed(t *testing.T) {
	v := newServer(t, map[string]string{"plan.md": oneStepPlan}).visitor(desk)
	network := v.throughNetwork()
	id := v.executeWith("plan.md", object{"approve": true})
	run := "/api/runs/" + id
	v.visit("/")
	v.clicks(button, "Review")
	v.sees(".added", "")
	v.audit("held")

	network.set(slow)
	v.clicks("#controls button", "Approve and go on")
	v.clicks("#controls button", "Reject")
	v.types("dialog textarea", "Too long.")
	v.expect(http.StatusOK, "POST "+run+"/reject", object{"text": "No.", "attempt": 1})
	v.expect(http.StatusOK, "POST "+run+"/resume", nil)
	v.eventually("attempt 2 is held", func() bool { step := v.run(id).Steps[0]; return step.Attempts == 2 && step.Held })
	v.await(id, record.RunPaused)
	network.set(working)
	v.sees("#problem", "Attempt 1 of step 1 is not the one that waits")
	v.clicks("dialog button", "Send it back")
	v.sees("dialog .refusal", "attempt 2 is")
	v.holds(`document.querySelector("dialog textarea").value === "Too long."`)
	for _, verdict := range []string{"/approve", "/reject"} {
		v.says(http.StatusConflict, "POST "+run+verdict, object{"text": "No.", "attempt": 1}, "not the one that waits")
	}
	v.matches(v.exits(1, "approve", "--attempt", "1"), "not the one that waits")
	v.hasSubjects("Start")

	v.visit("/runs/" + id + "/attempts/1/diff")
	v.clicks("#controls .primary", "See the diff that waits")
	v.clicks("#controls .primary", "Approve and go on")
	v.sees("#result", "Plan complete")
}

func TestDashboardKeepsANoteThroughAnOutageAndAnUpdate(t *testing.T) {
	v := newServer(t, nil).visitor(phone)
	network := v.throughNetwork()
	v.hold("1.1", "2.1")
	id := v.execute("plan.md")
	v.visit("/runs/" + id)
	v.sees("#step", "working on 1.1")
	network.set(cut)
	v.clicks("#pause", "")
	v.sees("#problem", "Not sent")
	v.clicks(button, "Leave a note")
	v.types("dialog textarea", "Be brief.")
	v.clicks("dialog button", "Leave the note")
	v.sees("dialog .refusal", "Not sent")
	v.audit("not-sent")
	network.set(working)

	v.must(v.tab.Reload())
	v.clicks(button, "Leave a note")
	v.release("1.1")
	v.sees("#step", "working on 2.1")
	v.holds(`document.querySelector("dialog[open] textarea").value === "Be brief." && offline.hidden`)
	v.clicks("dialog button", "Leave the note")
	v.sees("dialog .refusal", "give it to every later step instead")
	v.clicks("dialog label", "every later step")
	v.clicks("dialog button", "Leave the note")
	v.holds(`!document.querySelector("dialog[open]")`)

	v.clicks("#pause", "")
	v.sees("#stop", "Paused")
	v.clicks("#controls button", "Skip step")
	v.clicks("dialog button", "Skip the step")
	v.sees("#result", "Plan complete")
	v.matches(v.exits(0, "log"), "gets the note: Be brief")
}

func TestDashboardLeadsAReviewerToDoubtsCommitsAndLines(t *testing.T) {
	v := newServer(t, map[string]string{"plan.md": oneStepPlan, configFile: commandAgent("seq -f 'line <%g>' 700; echo made > a.txt")}).visitor(phone)
	v.must(v.tab.Zone("Asia/Kathmandu"))
	id := v.executeWith("plan.md", object{"worktree": true})
	v.await(id, record.RunCompleted)
	v.visit("/")
	v.sees(".plan", "To be merged", "1/1 steps")
	v.audit("to-be-merged")
	v.clicks("a", "last run")
	v.sees("#doubts", "1 doubt", "is unverified")
	v.audit("doubts")
	v.clicks("#recap .commit", "")
	v.sees(".added", "made")
	v.audit("commit")

	v.clicks("#views a", "Full log")
	v.types("#log-words", "LINE <12\r")
	v.sees("#matches", "11 lines with")
	v.audit("log-search")
	v.clicks("#matches .log a", "line <123>")
	v.sees(":target", "line <123>")
	v.holds(`(t => t.textContent === new Date(+t.dataset.at).toLocaleTimeString("en-GB", {timeZone: "Asia/Kathmandu"}))(document.querySelector(":target time"))`)
	v.visit("/repositories/" + v.repository + "/preview?plan=plan.md")
	v.sees("#launch", "wait to be merged", "Run again")
}

func TestDashboardSaysThatCommitsAreLostAndRedoesThem(t *testing.T) {
	s := newServer(t, nil)
	s.exits(0, "run", "plan.md")
	s.sh("git reset --quiet --hard HEAD~2")
	v := s.visitor(desk)
	v.visit("/runs")
	v.sees(".run", "Commits lost", "1/3 steps")
	v.clicks("a.name", "")
	v.sees("#result", "no longer complete", "1/3")
	v.audit("lost")
	v.clicks("#lost button", "Redo step 2")
	v.clicks("#stop button", "Redo step 3")
	v.holds(`!document.body.innerText.includes("Redo step")`)
	v.clicks("#resume", "")
	v.sees("#result", "Plan complete", "3/3")
}

func TestDashboardGetsARefusedRunStarted(t *testing.T) {
	v := newServer(t, map[string]string{"plan.md": oneStepPlan}).visitor(desk)
	v.must(v.tab.Zone("Asia/Tokyo"))
	at := time.Now().Add(48 * time.Hour).In(time.FixedZone("", 9*60*60)).Format("2006-01-02 15:04")
	v.executeWith("plan.md", object{"maxCost": 5})
	v.sees(".plan", "Could not start")
	v.clicks(button, "Review")
	v.sees("#stop", "cost cap cannot be kept")
	v.holds(`!/--|gatekeeper /.test(document.getElementById("stop").innerText)`)
	v.audit("refused")

	v.clicks("#stop button", "Start later")
	v.types("dialog [name=at]", at+"\r")
	v.sees("#queued", at+" GMT+9")
	v.visit("/")
	v.clicks(".plan p a", "plan.md")
	v.sees("#launch", "This plan has a run: queued")
	v.clicks("#launch button", "Start now")
	v.clicks("#stop button", "Start with no cap")
	v.sees("#result", "Plan complete")
}

func TestDashboardSignsInToTheLineThatALinkNames(t *testing.T) {
	v := newServer(t, shopFiles()).visitor(phone)
	long := strings.Repeat("long-name-", 12)
	v.sh("git init --quiet ../" + long + "; git init --quiet --bare ../bare.git")
	v.expect(http.StatusOK, "POST /api/repositories", object{"path": v.work + "/" + long})
	v.says(http.StatusBadRequest, "POST /api/repositories", object{"path": v.work + "/bare.git"},
		"is a bare repository.*add file://")
	v.visit("/runs")
	v.audit("filter")

	v.Link = v.URL + "/repositories/" + v.repository + "/map/file?path=main.go#L5"
	stranger := v.visitor(desk)
	stranger.types("[name=token]", "wrong\r")
	stranger.sees("[role=alert]", "not this server's token")
	stranger.types("[name=token]", v.URL+"/?token="+v.Token+"\r")
	stranger.sees(":target", "func main")
}

func TestDashboardLetsOneNotchLeaveAStreamingLog(t *testing.T) {
	v := newServer(t, map[string]string{configFile: commandAgent("seq 100; while :; do echo more; sleep 0.02; done")}).visitor(desk)
	v.visit("/runs/" + v.execute("plan.md"))
	const log, gap = `(window.log = document.querySelector(".log"))`, `log.scrollHeight - log.scrollTop - log.clientHeight`
	v.holds(log + `?.innerText.includes("more") && log.scrollTop > 0 && document.documentElement.dataset.live`)
	v.must(v.tab.Wheel(".log", -40))
	v.holds(gap + ` > 400`)
}

func TestQueueRunsAPlanBesideOneThatHasPaused(t *testing.T) {
	s := newServer(t, map[string]string{"a.md": "# A\n## Go wrong\n", "b.md": "# B\n## Go right\n",
		configFile: "[run]\nattempts = 1\n" + commandAgent("grep -q 'Your step: Go wrong' && echo wrong > step1.txt || echo right > step2.txt") + noWrongGate})
	first, second := s.execute("a.md"), s.execute("b.md")
	s.await(second, record.RunCompleted)
	if state := s.run(first).State; state != record.RunPaused {
		t.Errorf("the first run is %s", state)
	}
}
