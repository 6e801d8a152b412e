package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatekeeper/e2e/browser"
	"gatekeeper/e2e/model"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

const (
	desk, phone = 1280, 390
	button      = "button, a.button"
)

// visitor is a person with the dashboard open.
type visitor struct {
	*server
	tab   *browser.Tab
	width int
	axe   string
	// address is where the browser finds the server.
	address string
}

// findAxe looks for axe-core beside the programs that npm has put on the PATH.
func findAxe(t *testing.T) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if source, err := os.ReadFile(filepath.Join(dir, "..", "axe-core", "axe.min.js")); err == nil {
			return string(source)
		}
	}
	unavailable(t, "axe-core is not installed")
	return ""
}

func (s *server) visitor(width int) *visitor {
	if browser.Find() == "" {
		unavailable(s, "Chromium is not installed")
	}
	v := &visitor{server: s, width: width, axe: findAxe(s.T), address: s.URL}
	var err error
	if v.tab, err = browser.Open(filepath.Join(s.work, "home"), width); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(v.tab.Close)
	v.must(v.tab.Visit(s.Link))
	return v
}

func (v *visitor) must(err error) {
	v.Helper()
	if err != nil {
		shown, _ := browser.Eval[string](v.tab, "location.href + '\\n' + document.body.innerText.replaceAll(/\\n+/g, ' | ').slice(0, 3000)")
		v.Fatalf("%v\n%s", err, shown)
	}
}

func (v *visitor) visit(path string) {
	v.Helper()
	v.must(v.tab.Visit(v.address + path))
}

func (v *visitor) sees(selector string, texts ...string) {
	v.Helper()
	for _, text := range texts {
		v.must(v.tab.Until(browser.Locate(selector, text)))
	}
}

func (v *visitor) clicks(selector, text string) {
	v.Helper()
	v.must(v.tab.Click(selector, text))
}

func (v *visitor) types(selector, keys string) {
	v.Helper()
	v.must(v.tab.Focus(selector, ""))
	v.must(v.tab.Until("(document.activeElement.select(), true)"))
	v.must(v.tab.Press(keys))
}

// faults lists what is wrong with a page's layout. A link within a sentence need not fit a thumb,
// and nor need one that its whole row stands in for.
const faults = `(async (width, runOnly) => {
	const found = [];
	if (Math.max(document.documentElement.scrollWidth, innerWidth) > width) found.push("it scrolls sideways");
	for (const e of document.querySelectorAll("main *, header *")) {
		const box = e.getBoundingClientRect();
		if (!e.checkVisibility() || e.closest("svg")) continue;
		if (box.right > width + 1) found.push("beyond the edge: " + e.outerHTML.slice(0, 120));
		const control = e.matches("a, button, summary, select, .field > *") && !e.matches("p > a:not(.chip)") && getComputedStyle(e, "::after").position !== "absolute";
		if (width < 768 && control && box.height < 43.5) found.push("too small for a thumb: " + e.outerHTML.slice(0, 120));
	}
	const {violations} = await axe.run({resultTypes: ["violations"], preload: false, runOnly});
	return found.concat(violations.map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary)).slice(0, 10);
})`

// audit checks a page as it stands, in both colour schemes. With GATEKEEPER_TEST_SCREENSHOTS set
// to a folder, it leaves pictures of it there.
func (v *visitor) audit(name string) {
	v.Helper()
	v.must(v.tab.Until(`document.readyState === "complete" && (!document.getElementById("stream") || document.documentElement.dataset.live)`))
	_, err := browser.Eval[bool](v.tab, "if (!window.axe) {"+v.axe+"\n}; true")
	v.must(err)
	// The schemes differ only in their colours, so axe's other rules are run once.
	rules := map[string]string{"dark": `["color-contrast", "link-in-text-block"]`, "light": "undefined"}
	for _, scheme := range []string{"dark", "light"} {
		v.must(v.tab.Scheme(scheme))
		found, err := browser.Eval[[]string](v.tab, fmt.Sprintf("%s(%d, %s)", faults, v.width, rules[scheme]))
		if v.must(err); len(found) > 0 {
			v.Errorf("%s, %s, at %d px:\n%s", name, scheme, v.width, strings.Join(found, "\n"))
		}
		if dir := os.Getenv("GATEKEEPER_TEST_SCREENSHOTS"); dir != "" {
			v.must(v.tab.Until("(scrollTo(0, 0), true)"))
			picture, err := v.tab.Screenshot()
			v.must(err)
			v.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, v.width, scheme)), picture, 0o644))
		}
	}
}

func TestDashboardFromPickToComplete(t *testing.T) {
	const agent = heldAgent + `
case $call in 2.1) echo 'func Two() string { return "wrong" }' > two.go ;; 2.*) echo 'func Two() string { return "two" }' > two.go ;; esac`
	const gates = `[[gate]]
name = "lint"
run = "true"
[[gate]]
name = "unit"
run = "while [ -e $WORK/holdgate ]; do sleep 0.05; done; ! grep -sq wrong two.go || { echo 'two.go:1: Two is mistaken'; exit 1; }"
`
	for _, width := range []int{desk, phone} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			v := newServer(t, map[string]string{configFile: commandAgent(agent) + gates}).visitor(width)
			v.hold("1.1", "2.2")
			v.sees(".plan", "Not started", "0/3 steps")
			v.audit("plans")
			v.clicks(button, "Execute")
			v.sees(".preview", "Three", "unit", "Command sh")
			v.audit("preview")
			v.clicks(button, "Start Execution")

			v.sees("#step", "Step 1 of 3", "Attempt 1/3", "working on 1.1")
			v.hold("gate")
			v.release("1.1")
			v.sees("#gates [data-status=passed]", "lint")
			v.sees("#gates [data-status=running]", "unit")
			v.release("gate")

			v.sees("#step", "Attempt 2/3", "working on 2.2")
			v.sees("#retry", "Attempt 1 failed", "two.go:1", "Two is mistaken")
			v.clicks("summary", "The feedback that was sent")
			v.sees("#feedback", "Findings", "Two is mistaken")
			v.audit("retry")
			v.must(v.tab.Until(fmt.Sprint(`(step.getBoundingClientRect().bottom < steps.getBoundingClientRect().top) === `,
				width == phone)))

			v.clicks("#controls button", "Pause")
			v.sees("#stop", "Paused on request", "Resume")
			v.audit("paused")
			v.clicks("#attempts a", "Attempt 1")
			v.sees("#gates [data-status=failed]", "unit")
			v.clicks("#tabs a", "Findings")
			v.sees("#findings", "Two is mistaken")
			v.audit("findings")
			v.clicks("#tabs a", "Brief")
			v.sees("#brief", "Your step: Two")
			v.clicks("#tabs a", "Diff")
			v.sees(".added .hljs-keyword", "func")
			v.audit("diff")

			v.release("2.2")
			v.clicks("#controls button", "Resume")
			v.sees("#result", "Plan complete", "Steps\n3/3", "Duration", "Commits\n3", "Cost")
			v.audit("complete")
			v.hasSubjects("Start", "One", "Two", "Three")
			v.clicks(button, "View Details")
			v.sees(".stint", "Attempt 1 · Gate failed", "Attempt 2 · Interrupted", "Attempt 2 · Passed")
			v.audit("timeline")
			v.clicks("nav a", "History")
			v.sees(".run", "Completed", "3/3 steps")
			v.audit("history")
			v.clicks("a.name", "")
			v.clicks(button, "Start New Plan")
			v.sees(".plan", "Completed")
		})
	}
}

func TestDashboardSteersATerminalsRunByKeyboard(t *testing.T) {
	v := newServer(t, nil).visitor(desk)
	enter := func(selector, text string) {
		v.Helper()
		v.must(v.tab.Focus(selector, text))
		v.must(v.tab.Press("\r"))
	}
	v.hold("1.1", "2.1")
	terminal := v.inTerminal("run", "plan.md")
	enter(button, "Watch")
	v.sees("#step", "working on 1.1")

	// The page changes under the open question, which stays open.
	enter("#controls button", "Skip step")
	v.sees("dialog", "Skip step 1, One?")
	v.sh("echo 'And more.' >> plan.md")
	v.sees("#plan-changed", "keeps to the copy that it started with")
	v.audit("question")
	v.must(v.tab.Press("\t\r"))
	v.sees("#steps li", "One\nSkipped")
	v.sees("#step", "working on 2.1")

	enter("#controls button", "Cancel run")
	enter("dialog button", "Cancel the run")
	v.sees("#result", "Run cancelled")
	if code := terminal(); code != 1 {
		t.Errorf("the cancelled run exited with %d, want 1", code)
	}
}

func TestDashboardTakesNotesAndApprovals(t *testing.T) {
	v := newServer(t, map[string]string{"plan.md": oneStepPlan, configFile: commandAgent("cat > $WORK/brief\n" + heldAgent)}).visitor(phone)
	v.hold("1.1")
	v.clicks(button, "Execute")
	v.clicks("summary", "Options")
	v.clicks("label", "Hold each step")
	v.clicks(button, "Start Execution")
	v.sees("#step", "working on 1.1")
	v.clicks(button, "Leave a note")
	v.types("dialog textarea", "Keep it short.")
	v.audit("note")
	v.clicks("dialog button", "Leave the note")
	v.sees("#user-notes", "Keep it short.")
	v.release("1.1")

	v.sees("#stop", "waits for your approval")
	v.sees(".added", "")
	v.audit("approval")
	v.holds(`document.querySelector(".added").getBoundingClientRect().bottom < controls.getBoundingClientRect().top - scrollY`)
	v.clicks("#controls button", "Reject")
	v.types("dialog textarea", "Shorter still.")
	v.clicks("dialog button", "Send it back")
	v.sees("#attempts [aria-current=page]", "Attempt 2")
	v.clicks("#controls .primary", "Approve and go on")
	v.sees("#result", "Plan complete")
	v.matches(v.sh("cat ../brief"), "Keep it short", "Shorter still")
	v.hasSubjects("Start", "One")
}

func TestDashboardFindsAndMakesPlans(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"notes/idea.md": "# An idea\n## Try it\n", configFile: commandAgent(heldAgent)})
	p.sh("git rm --quiet plan.md; git commit --quiet --message=Empty")
	outside := *p
	outside.dir = p.work
	v := outside.serve("serve").visitor(phone)
	v.sees("main", "No repositories here")
	v.audit("no-repositories")
	v.clicks(button, "Add a repository")
	v.types("input", "/no/such/folder\r")
	v.sees("#problem", "There is no folder /no/such/folder")
	v.audit("add-repository")
	v.types("input", p.dir+"\r")
	v.sees("main", "No plans here yet")
	v.audit("no-plans")

	p.write("docs/plans/fresh.md", "# Fresh\n## One\n")
	v.sees(".plan", "Fresh", "0/1 steps")
	p.write("docs/plans/fresh.md", "# Fresh\n## One\n## Two\n")
	v.sees(".plan", "0/2 steps")
	p.sh("rm -r docs")
	v.sees("main", "No plans here yet")

	v.clicks(button, "Browse files")
	v.clicks("a", "notes/")
	v.sees("a", "idea.md")
	v.audit("browse")
	v.clicks("a", "idea.md")
	v.sees("h1", "An idea")
	v.clicks(button, "Cancel")
	v.clicks(button, "New plan")
	v.clicks(".tabs a", "Markdown")
	v.types("textarea", "# Mine\r## Do it")
	v.audit("new-plan")
	v.clicks(button, "Save and preview")
	v.sees("main", ".gatekeeper/plans/mine.md", "Do it")
	v.visit("/runs")
	v.sees("main", "No runs here yet")
	v.visit("/runs/gone")
	v.sees("main", "Not found")
	v.audit("not-found")
}

func TestDashboardShowsMarkupAsText(t *testing.T) {
	const markup = `<img src=x onerror="window.ran=1"><hx-partial hx-target="#screen">gone</hx-partial>`
	long := strings.Repeat("W", 300)
	v := newServer(t, map[string]string{
		"plan.md":    "# `" + markup + "`\n\n" + markup + " ![a](/b.png) [c](javascript:window.ran=1)\n\n## `" + markup + "` " + long + "\n<script>window.ran=1</script>\n",
		"markup.txt": markup + "\r\revent: x\n\x1b[31m" + long + "\n",
		configFile: "[run]\nattempts = 2\n" + commandAgent("cat markup.txt; cp markup.txt '<b>.html'") +
			"[[gate]]\nname = '<i>'\nrun = 'test ! -e \"<b>.html\" || { cat markup.txt; exit 1; }'\n",
	}).visitor(phone)
	inert := func(selector string) {
		v.Helper()
		v.sees(selector, markup)
		v.must(v.tab.Until(`!window.ran && !document.querySelector("main :is(img, script, b, [href^=javascript])")`))
	}
	inert(".plan")
	v.clicks(button, "Execute")
	inert("#context")
	v.clicks(button, "Start Execution")
	inert("#stop")
	inert(".log")
	v.audit("markup")
	for tab, selector := range map[string]string{"Findings": "#findings", "Diff": ".hunk:has(.hljs-tag)", "Brief": "#brief"} {
		v.clicks("#tabs a", tab)
		inert(selector)
	}
}

func TestDashboardCatchesUpWithARestartedServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{configFile: commandAgent("seq 400; " + heldAgent)})
	p.env = append(p.env, "GATEKEEPER_TOKEN=kept")
	v := p.serve("serve").visitor(desk)
	restart := func() {
		v.end(syscall.SIGKILL)
		v.server = p.serve("serve", "--listen", strings.TrimPrefix(v.URL, "http://"))
	}
	v.hold("1.1", "2.1")
	id := v.execute("plan.md")
	v.visit("/runs/" + id + "/log")
	v.sees(".log", "working on 1.1")
	v.release("1.1")
	v.sees(".log", "working on 2.1")
	v.end(syscall.SIGKILL)
	v.sees("#offline", "cannot be reached")
	v.release("2.1")
	restart()
	v.sees(".log", "Run completed")
	v.must(v.tab.Until(`offline.hidden && [...document.querySelectorAll("[data-seq]")].every((e, i, all) => e.dataset.seq - all[0].dataset.seq === i)`))
	v.must(v.tab.Until(`(log => log.scrollHeight - log.scrollTop - log.clientHeight < 2)(document.querySelector(".log"))`))
	if whole, parts := v.run(id).Seconds, answer[summary.Timeline](v.server, "GET /api/runs/"+id+"/timeline", nil).Seconds; whole != parts {
		t.Errorf("the run took %v s, and its timeline %v s", whole, parts)
	}
	v.clicks("a", "Show earlier lines")
	v.sees("a", "Back to the latest lines")

	p.unsetEnv("GATEKEEPER_TOKEN")
	restart()
	v.sees("h1", "Sign in")
	v.audit("sign-in")
	v.types("input[name=token]", v.Token+"\r")
	v.sees("#state", "Completed")
}

func TestDashboardShowsClaudesToolCallsCostAndWait(t *testing.T) {
	p, scripted := newClaudeProject(t, map[string]string{configFile: "[agent]\nmodel = \"claude-sonnet-5-6\"\n" + noWrongGate})
	p.useSubscription()
	scripted.Script("Your step: One", model.Write("step1.txt", "one\n"), model.Report("manual", "Look at it."))
	scripted.Script("Your step: Two", model.Write("step2.txt", "half\n"), model.UsageLimit(time.Now().Add(time.Hour)))
	v := p.serve("serve").visitor(desk)
	id := v.execute("plan.md")
	v.visit("/runs/" + id)
	v.sees("#waiting", "usage limit", "59m")
	v.sees("[data-kind=tool_call]", "Write step2.txt")
	v.sees("#steps li", "$0.0")
	v.must(v.tab.Until(`(window.first ??= waiting.innerText) !== waiting.innerText`))
	v.audit("waiting")
	v.expect(http.StatusOK, "POST /api/runs/"+id+"/skip", object{"steps": []string{"2", "3"}})
	v.clicks("#stop button", "Confirm step 1")
	v.sees("#result", "Plan complete", "Cost\n$0.0")
	v.clicks(button, "View Details")
	v.sees(".stint", "$0.0")
	v.audit("cost")
}

func TestDemoIsServedWithNoAccount(t *testing.T) {
	need(t, "go")
	t.Parallel()
	s := newProject(t, nil).serve("demo", "--serve")
	id, _, _ := strings.Cut(strings.TrimPrefix(s.Link, s.URL+"/runs/"), "?")
	second := s.execute("plans/docs.md")
	if status := s.await(id, record.RunCompleted); status.Steps[1].Attempts != 2 {
		t.Errorf("step 2 was not retried: %+v", status)
	}
	if status := s.await(second, record.RunPaused); status.Cause != record.CauseManual {
		t.Errorf("got %+v", status)
	}
}
