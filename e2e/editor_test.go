package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"gatekeeper/e2e/browser"
	"gatekeeper/internal/author"
)

// untidyStep must come through every edit of its neighbours byte for byte.
const untidyStep = "## Step 1: Add the store   \nKeep  <b>notes</b> in a file.\t\n\n* Files:  store.go\n\n"

const notesPlan = "# Notes\n\n" + untidyStep +
	"## Step 2: List the notes\nPrint them.\n\n## Step 3: Search the notes\nMatch any word.\n\nDepends on: Step 9\n"

// draftingAgent asks a question, then writes a plan, and then revises it. It waits while ../holddraft exists.
const draftingAgent = `cat > $WORK/brief; echo $$ > $WORK/agent.pid; echo reading the code
while [ -e $WORK/holddraft ]; do touch $WORK/holdingdraft; sleep 0.05; done
title=Greet; grep -q 'Shout it' $WORK/brief && title=Shout
if [ -e $WORK/asked ]; then printf %s '{"plan": "# Greeting\n\n## Step 1: '$title'\nSay <i>hello</i>.\n\nFiles: a.c\nEstimate: 5 min\n- [ ] It greets"}'
else touch $WORK/asked; printf %s '{"questions": [{"question": "Which language?", "suggestions": ["English", "French"]}, {"question": "To whom?", "suggestions": ["Everyone"]}]}'
fi > "$GATEKEEPER_REPORT"`

func (v *visitor) holds(expression string) {
	v.Helper()
	v.must(v.tab.Until(expression))
}

func (v *visitor) enters(selector, text string) {
	v.Helper()
	v.must(v.tab.Focus(selector, text))
	v.must(v.tab.Press("\r"))
}

func TestEditorChangesOnlyTheEditedSteps(t *testing.T) {
	v := newServer(t, map[string]string{"plan.md": notesPlan}).visitor(desk)
	v.visit("/repositories/" + v.repository + "/edit?plan=plan.md")
	v.sees("#step-1", "<b>notes</b>")
	v.sees("#step-3 .remark", "Step 9")

	// A form that is only looked at is no edit.
	v.clicks("#edit-1", "")
	v.holds(`location.search.endsWith("step=1") && document.activeElement.id === "title"`)
	v.clicks("#edit-2", "")
	v.sees(".step-form", "Step 2")
	v.sees("#standing", "No unsaved edits")

	v.types("[name=criteria]", "Newest first\rNone is lost")
	v.types("[name=gate]", "make list")
	v.clicks("#flow summary", "")
	v.clicks("[name=depends][value='1']", "")
	v.clicks("[name=approval]", "")
	v.holds(`document.querySelector("[name=when]").value = "1 succeeded"`)
	v.types("[name=attempts]", "many\r")
	v.sees("#notice", "Attempts must be a whole number")
	v.audit("editor-form")
	v.types("[name=attempts]", "5\r")
	v.sees("#step-2 .traits", "2 criteria", "1 gate", "Depends on 1", "When step 1 succeeded", "Needs approval",
		"5 attempts")

	v.clicks("#delete-1", "")
	v.sees("#notice", "Step 2 needs step 1")
	v.clicks("#add", "")
	// As on a machine that is too busy for its timers, the next form must work as soon as it is there.
	v.holds(`document.getElementById("title") && (window.timer = setTimeout, window.setTimeout = (f, ms) => timer(f, Math.max(ms, 3000)))`)
	v.types("#title", "Tag\r")
	v.enters("#up-4", "")
	v.holds(`document.activeElement.id === "up-3"`)
	v.holds(`window.setTimeout = timer`)
	v.clicks("#delete-3", "")
	v.sees("#standing", "4 unsaved edits")
	v.clicks("#undo", "")
	v.sees("#step-3", "Tag")
	v.clicks("#edit-4", "")
	v.holds(`document.querySelector("[name=text]")?.value.endsWith("Depends on: Step 9")`)
	v.types("[name=text]", "Match any word.")
	v.clicks(button, "Done")
	v.sees("#standing", "4 unsaved edits")
	v.holds(`!document.querySelector("#step-4 .remark")`)
	v.clicks("#delete-4", "")
	v.sees("#standing", "5 unsaved edits")
	if saved := v.sh("cat plan.md"); saved != notesPlan {
		t.Fatalf("the plan changed before it was saved:\n%s", saved)
	}
	v.clicks("#save", "")
	v.sees("#standing", "Saved")
	saved := v.sh("cat plan.md")
	if !strings.HasPrefix(saved, "# Notes\n\n"+untidyStep) || strings.Contains(saved, "Search") ||
		strings.Contains(saved, "\r") {
		t.Errorf("saved:\n%q", saved)
	}
	v.matches(saved, `(?s)Print them.*Depends on:\*\* Step 1.*When:\*\* Step 1 succeeded.*Approval.*Attempts:\*\* 5.*Newest first\n.*make list.*## .*Tag`)
}

func TestEditorMergesWithTheFileAndShowsAConflict(t *testing.T) {
	v := newServer(t, map[string]string{"plan.md": notesPlan}).visitor(phone)
	v.visit("/repositories/" + v.repository + "/edit?plan=plan.md&step=2")
	v.types("[name=text]", "Mine.")
	theirs := strings.Replace(notesPlan, "## Step 2", "## Step 4: Theirs\nFrom an editor.\n\n## Step 2", 1)
	v.write("plan.md", strings.Replace(theirs, "Print them.", "Show <b>them</b>.", 1))
	v.clicks("#save", "")
	v.sees(".sides > :first-child", "Mine.")
	v.sees(".sides > :last-child", "Show <b>them</b>.")
	v.holds(`document.querySelector("[name=text]").value === "Mine."`)
	v.audit("editor-conflict")
	v.clicks("label", "Keep mine")
	v.pressesSave()
	v.sees("#standing", "Saved")
	v.hasPlan(strings.Replace(theirs, "Print them.", "Mine.", 1))
	v.clicks(button, "Done")
	v.sees("#step-2", "Theirs", "“Step 4” in the file")
	v.audit("editor")
}

func (v *visitor) pressesSave() {
	v.Helper()
	v.holds(`!document.dispatchEvent(new KeyboardEvent("keydown", {key: "s", ctrlKey: true, cancelable: true}))`)
}

func (v *visitor) hasPlan(want string) {
	v.Helper()
	if got := v.sh("cat plan.md"); got != want {
		v.Fatalf("the plan is %q, want %q", got, want)
	}
}

func TestEditorLosesNothingOnABadNetwork(t *testing.T) {
	const start = "# T\n\n## Step 1: A\na\n\n## Step 2: B\nb\n\n## Step 3: C\nc\n"
	v := newServer(t, map[string]string{"plan.md": start}).visitor(desk)
	network := v.throughNetwork()
	v.visit("/repositories/" + v.repository + "/edit?plan=plan.md")
	v.clicks("#delete-1", "")
	v.sees("#standing", "1 unsaved edit")
	v.must(v.tab.DoubleClick())

	v.clicks("#add", "")
	v.types("#title", "D")
	v.types("[name=text]", "One")
	v.must(v.tab.Reload())
	v.holds(`document.querySelector("[name=text]")?.value === "One" && title.value === "D" && !document.querySelector("[inert]")`)

	network.set(cut)
	v.pressesSave()
	v.sees("#notice", "Not sent")
	v.hasPlan(start)
	network.set(losesAnswers)
	v.pressesSave()
	const saved = "# T\n\n## Step 2: B\nb\n\n## Step 3: C\nc\n\n## Step 4: D\n"
	v.eventually("the save arrives", func() bool { return v.sh("cat plan.md") == saved+"One\n" })
	v.holds(`!editor.classList.contains("htmx-request")`)

	network.set(slow)
	v.types("[name=text]", "Two")
	v.pressesSave()
	v.must(v.tab.Press(" and three"))
	network.set(working)
	v.holds(`!editor.classList.contains("htmx-request")`)
	v.sees("#standing", "Unsaved edits")
	v.hasPlan(saved + "Two\n")

	network.set(slow)
	v.clicks(button, "Done")
	v.types("#title", "Dee")
	network.set(working)
	v.sees("#step-3", "Dee", "Two and three")
	v.clicks("#save", "")
	v.sees("#standing", "Saved")
	v.hasPlan(strings.Replace(saved, ": D", ": Dee", 1) + "Two and three\n")
}

func TestEditorSaysThatAnElementIsEditedAsText(t *testing.T) {
	const element = "<task>\n  <name>%s</name>\n  <action>Do it.</action>\n</task>\n"
	v := newServer(t, map[string]string{"plan.md": fmt.Sprintf(element+element, "One", "Two")}).visitor(desk)
	v.visit("/repositories/" + v.repository + "/edit?plan=plan.md&step=2")
	v.sees("#text-only", "has to be written in the file")
	v.holds(`!document.querySelector("#add, [name=files]")`)
	v.types("[name=text]", strings.ReplaceAll(fmt.Sprintf(element, "Second"), "\n", "\r"))
	v.clicks("#save", "")
	v.sees("#standing", "Saved")
	v.hasPlan(fmt.Sprintf(element+element, "One", "Second"))
}

func TestEditorStartsFromATemplateOrADraft(t *testing.T) {
	v := newServer(t, map[string]string{configFile: commandAgent(draftingAgent)}).visitor(phone)
	start := "/repositories/" + v.repository + "/plans/new/"
	v.visit(start + "template?name=bug-fix")
	v.audit("template")
	v.types("[name='value.bug']", "It crashes")
	v.types("[name=name]", "cart\r")
	v.sees("#editor", "Reproduce the bug")
	v.matches(v.sh("cat .gatekeeper/plans/cart.md"), "The bug: It crashes", "what the docs and the code nearby imply")

	v.visit(start + "blank")
	v.types("[name=title]", "Tidy")
	v.types("[name=step]", "Sweep\r")
	v.holds(`document.querySelector("#editor #title")?.value === "Sweep"`)

	v.hold("draft")
	v.visit(start + "draft")
	v.types("[name=idea]", "Greet")
	v.clicks(button, "Start the draft")
	v.sees("#drafting", "reading the code")
	v.clicks(button, "Stop")
	v.sees(".banner", "The agent was stopped")
	v.release("draft")
	v.clicks(button, "Try again")
	v.clicks("label", "French")
	v.audit("interview")
	v.types("fieldset:last-of-type [name=own]", "Cats\r")
	v.sees("#drafted", "Greeting")
	v.matches(v.sh("cat ../brief"), `Which language\?\nA: French`, `To whom\?\nA: Cats`)
	v.types("[name=change]", "Shout it")
	v.clicks(button, "Revise")
	v.clicks("#drafted summary", "Shout")
	v.sees("#drafted", "<i>hello</i>")
	v.audit("drafted")
	v.write(".gatekeeper/plans/greeting.md", defaultPlan)
	address, err := browser.Eval[string](v.tab, "location.pathname")
	v.must(err)
	v.says(http.StatusConflict, "POST /api"+address+"/save", object{"round": 1}, "revised elsewhere")
	v.clicks(button, "Save and edit")
	v.sees("#editor", "greeting-2.md", "Shout")
}

func TestEditorAPI(t *testing.T) {
	s := newServer(t, map[string]string{
		"plan.md": notesPlan, ".env": "## SECRET\n", configFile: commandAgent(draftingAgent),
	})
	s.write("../outside.md", "# {{SECRET}}\n## One\n")
	s.sh("ln -s .env env.md; ln -s ../outside.md out.md; mkdir .gatekeeper/templates; ln -s ../../../outside.md .gatekeeper/templates/out.md")
	open := "GET /api/plans/edit?repositoryId=" + s.repository + "&planFilePath="
	edits := object{
		"repositoryId": s.repository,
		"planFilePath": "plan.md",
		"version":      answer[author.Editable](s, open+"plan.md", nil).Version,
		"dryRun":       true,
		"edits": []object{
			{"action": "delete", "step": 3}, {"action": "add", "to": 3, "form": object{"title": "Tag", "text": "Add tags."}},
		},
	}
	s.says(http.StatusOK, "POST /api/plans/edit", edits, "Add tags")
	edits["dryRun"] = false
	s.says(http.StatusOK, "POST /api/plans/edit", edits, "Add tags")
	s.says(http.StatusConflict, "POST /api/plans/edit", edits, "changed on disk")
	for _, path := range []string{"../outside.md", "out.md", "env.md", ".env"} {
		edits["planFilePath"] = path
		s.expect(http.StatusBadRequest, open+path, nil)
		s.expect(http.StatusBadRequest, "POST /api/plans/edit", edits)
	}
	if listed, _ := s.expect(http.StatusOK, "GET /api/templates?repositoryId="+s.repository, nil); strings.Contains(listed, "SECRET") || !strings.Contains(listed, "bug-fix") {
		t.Errorf("templates: %s", listed)
	}
	create := func(status int, name, template, says string) {
		s.says(status, "POST /api/plans/from-template", object{
			"repositoryId": s.repository, "name": name, "template": template,
		}, says)
	}
	create(http.StatusBadRequest, "x", "out", "leads out")
	create(http.StatusBadRequest, "../x.md", "feature", "not a markdown file in this checkout")
	create(http.StatusOK, "x", "feature", "plans/x.md")
	create(http.StatusConflict, "x", "feature", "already exists")

	s.says(http.StatusBadRequest, "POST /api/drafts", object{"repositoryId": s.repository, "idea": " "}, "nothing to plan")
	draft := "/api/drafts/" + answer[author.OpenDraft](s, "POST /api/drafts", object{
		"repositoryId": s.repository, "idea": "Greet", "interview": true,
	}).ID
	settled := func() (d author.OpenDraft) {
		s.eventually("the round ends", func() bool { d = answer[author.OpenDraft](s, "GET "+draft, nil); return !d.Working })
		return d
	}
	if d := settled(); len(d.Questions) != 2 {
		t.Fatalf("want two questions, got %+v", d)
	}
	s.says(http.StatusConflict, "POST "+draft+"/save", nil, "no plan yet")
	s.expect(http.StatusOK, "POST "+draft+"/continue", object{"answers": []string{"Welsh"}})
	s.matches(settled().Text, `Assumed: To whom\? Everyone`)

	// A draft's agent ends with the server.
	s.hold("draft")
	s.expect(http.StatusOK, "POST "+draft+"/continue", object{"change": "Shout it"})
	s.held("draft")
	s.says(http.StatusConflict, "POST "+draft+"/save", nil, "still at work")
	s.end(syscall.SIGTERM)
	s.sh(`! kill -0 "$(cat ../agent.pid)"`)
}

func TestEditorRenamesAPlanAndKeepsItsProgress(t *testing.T) {
	s := newServer(t, map[string]string{"plan.md": "# Notes\n\n## One\nA.\n\n## Two\nB.\n"})
	s.exits(0, "run", "plan.md", "--steps", "1")
	s.exits(0, "cancel")
	v := s.visitor(phone)
	v.visit("/repositories/" + v.repository + "/edit?plan=plan.md")
	v.clicks("#rename", "")
	v.holds(`document.activeElement.value === "Notes"`)
	v.audit("editor-title")
	v.types("#title", "Notes <b>and</b> tags\r")
	v.sees("h1", "Notes <b>and</b> tags")

	v.sh("printf '\\n## Three\\nC.\\n' >> plan.md")
	v.clicks("#save", "")
	v.sees("#standing", "Saved, together with changes made on disk")
	v.sees("#step-3", "Three")
	v.matches(v.sh("cat plan.md"), `\A# Notes <b>and</b> tags\n\n## One\n`)
	v.matches(v.exits(0, "plans"), "1/3 complete")
}
