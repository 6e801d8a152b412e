package e2e

import (
	"net/http"
	"testing"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

const stuckAgent = `cat >/dev/null
answer() { printf '%s' "$1" > "$GATEKEEPER_REPORT"; exit; }
[ -e $WORK/slow ] && sleep 600
case $GATEKEEPER_ROLE in
assess) answer '{"cause": "It adds <b>lines</b>.", "recommendation": "split", "alternatives": [{"description": "Start again.", "pros": ["Clean"], "cons": ["Slow"]}]}' ;;
replan) answer '{"outcome": "split", "reason": "It is two jobs.", "steps": [{"title": "First half", "body": "A."}, {"title": "Second half", "body": "B."}]}' ;;
esac
if [ -e $WORK/mended ]; then echo $GATEKEEPER_STEP > a.txt; else echo "bad $GATEKEEPER_ATTEMPT" >> a.txt; fi`

func TestDashboardShowsAStuckStepAndRollsItBack(t *testing.T) {
	gate := "[[gate]]\nname = \"lint\"\nrun = \"! grep -sHn bad a.txt | sed 's/:bad/: bad/' | grep .\"\n"
	v := newServer(t, map[string]string{"plan.md": oneStepPlan, configFile: commandAgent(stuckAgent) + gate}).visitor(phone)
	v.clicks(button, "Execute")
	v.clicks(button, "Start Execution")
	v.sees("#stop", "failed after 3 attempts")
	v.sees("#stop", "Replan to have it split", "Leave a note to first give", "Open attempt 1 to first go back",
		"Open attempt 3 to see")
	v.clicks("#stop button", "Assess")
	v.clicks("dialog button", "Ask the agent")
	v.sees("#consultation", "It adds <b>lines</b>.")
	v.sees("#going", "Heading the wrong way", "It adds <b>lines</b>.", "For: Clean")
	v.audit("stuck")
	v.clicks("#attempts a", "Attempt 1")
	v.clicks("#tabs a", "Brief")
	v.sees("#tokens", "Rules", "Step")
	v.sees("#stop a", "What happened, and what to do")
	v.audit("tokens")

	v.clicks(button, "Go back to attempt 1")
	v.clicks("dialog button", "Go back")
	v.sees("#more", "Undo the rollback")
	v.matches(v.sh("cat "+v.summary().Workspace+"/a.txt"), `\Abad 1\n\z`)

	v.write("../slow", "")
	v.clicks("#more button", "Replan")
	v.clicks("dialog button", "Ask the agent")
	v.sees("#consultation", "asked to replan step 1")
	v.sees("#activity", "The agent is working")
	v.audit("consulting")
	v.clicks("#consultation button", "Stop")
	v.sees("#consultation", "The agent was stopped")
	v.sh("rm ../slow")
	v.clicks("#more button", "Replan")
	v.clicks("dialog button", "Ask the agent")
	v.sees("#proposal", "It is two jobs", "One", "1. First half", "2. Second half")
	v.audit("proposal")
	v.write("../mended", "")
	v.clicks("#stop button", "Approve and go on")
	v.sees("#result", "Plan complete")
	v.sees("#replans", "One", "2. Second half")
	v.hasSubjects("Start", "First half", "Second half")
}

func TestAPIAssessesAndReplansInTheBackground(t *testing.T) {
	s := newServer(t, map[string]string{
		"plan.md": oneStepPlan, configFile: commandAgent(stuckAgent) + "[[gate]]\nrun = \"! grep -s bad a.txt\"\n",
	})
	id := s.execute("plan.md")
	run := "/api/runs/" + id
	answered := func() (c control.Consultation) {
		s.eventually("the agent's answer", func() bool {
			c = answer[control.Consultation](s, "GET "+run+"/consultation", nil)
			return !c.Working
		})
		return c
	}
	s.await(id, record.RunPaused)
	s.says(http.StatusNotFound, "GET "+run+"/consultation", nil, "no agent has been asked")
	s.says(http.StatusConflict, "POST "+run+"/assess", object{"step": "7"}, "no step")

	s.write("../slow", "")
	s.says(http.StatusOK, "POST "+run+"/assess", nil, `"working":true`)
	s.says(http.StatusConflict, "POST "+run+"/replan", nil, "already at work")
	s.expect(http.StatusOK, "POST "+run+"/consultation/stop", nil)
	s.matches(answered().Error, "was stopped")

	s.sh("rm ../slow")
	s.expect(http.StatusOK, "POST "+run+"/assess", nil)
	if c := answered(); c.Diagnosis == nil || c.Diagnosis.Cause != "It adds <b>lines</b>." {
		t.Errorf("the assessment is %+v", c)
	}
	s.expect(http.StatusOK, "POST "+run+"/replan", object{"step": "1"})
	if c := answered(); c.Revision == nil || len(c.Revision.Steps) != 2 {
		t.Errorf("the replan is %+v", c)
	}
	s.says(http.StatusOK, "POST "+run+"/approve", nil, `"totalSteps":2`)
	s.expect(http.StatusOK, "POST "+run+"/cancel", nil)
	s.says(http.StatusConflict, "POST "+run+"/replan", nil, "nothing to replan")
}
