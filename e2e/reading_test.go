package e2e

import (
	"net/http"
	"testing"
)

const doubtfulPlan = "# Mail\n\n## Phase 1: Queue\nHold them.\n- [ ] Push\n- [ ] Pop\n\n## Phase 2: Sender\nSend them.\n- [ ] Retry\n"

func TestTerminalAsksHowAPlanIsToBeRead(t *testing.T) {
	term := newTerminal(t, map[string]string{"mail.md": doubtfulPlan, configFile: commandAgent("echo done >> work.txt")})
	term.enter("gatekeeper run mail.md")
	term.shows(`(?s)can be read in 2 ways.*2\. each box.*Which is meant\?`)
	term.enter("2")
	term.shows(`(?s)3/3 steps completed.*ready>`)
	term.hasSubjects("Start", "Push", "Pop", "Retry")
}

func TestDashboardAsksHowAPlanIsToBeRead(t *testing.T) {
	s := newServer(t, map[string]string{"mail.md": doubtfulPlan})
	s.says(http.StatusBadRequest, "POST /api/plans/execute", s.order("mail.md"), "can be read in 2 ways")
	v := s.visitor(390)
	v.visit("/repositories/" + s.repository + "/preview?plan=mail.md")
	v.sees("main", "How is this plan to be read?")
	v.audit("reading")
	v.clicks("label", "Each box")
	v.clicks("button", "Use this reading")
	v.sees("main", "3 steps", "Start Execution")
}

func TestDashboardPreviewsAJSONPlanAndDoesNotEditIt(t *testing.T) {
	s := newServer(t, map[string]string{
		"prd.json": `{"userStories": [{"title": "Cart"}]}`, "keys.json": `{"tasks": [{"title": "A"}]}`,
	})
	repository := "GET /repositories/" + s.repository
	s.says(http.StatusOK, repository+"/preview?plan=prd.json", nil, "Cart")
	s.says(http.StatusBadRequest, repository+"/edit?plan=prd.json", nil, "prd.json is not a markdown file")
	s.expect(http.StatusBadRequest, repository+"/preview?plan=keys.json", nil)
}
