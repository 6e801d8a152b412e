package e2e

import "testing"

const stuckAgent = `cat >/dev/null
answer() { printf '%s' "$1" > "$GATEKEEPER_REPORT"; exit; }
case $GATEKEEPER_ROLE in
assess) answer '{"cause": "It adds <b>lines</b>.", "recommendation": "split", "alternatives": [{"description": "Start again.", "pros": ["Clean"], "cons": ["Slow"]}]}' ;;
replan) answer '{"outcome": "split", "reason": "It is two jobs.", "steps": [{"title": "First half", "body": "A."}, {"title": "Second half", "body": "B."}]}' ;;
esac
if [ -e ../mended ]; then echo $GATEKEEPER_STEP > a.txt; else echo "bad $GATEKEEPER_ATTEMPT" >> a.txt; fi`

func TestDashboardShowsAStuckStepAndRollsItBack(t *testing.T) {
	gate := "[[gate]]\nname = \"lint\"\nrun = \"! grep -sHn bad a.txt | sed 's/:bad/: bad/' | grep .\"\n"
	v := newServer(t, map[string]string{"plan.md": oneStepPlan, configFile: commandAgent(stuckAgent) + gate}).visitor(phone)
	v.clicks(button, "Execute")
	v.clicks(button, "Start Execution")
	v.sees("#stop", "failed after 3 attempts")
	v.exits(0, "assess")
	v.sees("#going", "Heading the wrong way", "It adds <b>lines</b>.", "For: Clean")
	v.audit("stuck")
	v.clicks("#attempts a", "Attempt 1")
	v.clicks("#tabs a", "Brief")
	v.sees("#tokens", "Rules", "Step")
	v.audit("tokens")

	v.clicks(button, "Go back to attempt 1")
	v.clicks("dialog button", "Go back")
	v.sees("#more", "Undo the rollback")
	v.matches(v.sh("cat a.txt"), `\Abad 1\n\z`)

	v.exits(0, "replan")
	v.sees("#proposal", "It is two jobs", "One", "1. First half", "2. Second half")
	v.audit("proposal")
	v.write("../mended", "")
	v.clicks("#stop button", "Approve and go on")
	v.sees("#result", "Plan complete")
	v.sees("#replans", "One", "2. Second half")
	v.hasSubjects("Start", "First half", "Second half")
}
