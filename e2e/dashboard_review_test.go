package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gatekeeper/e2e/forges"
)

func TestDashboardReviewsTheNightAndSendsAStepBack(t *testing.T) {
	const agent = `cat > $WORK/brief$GATEKEEPER_STEP
if grep -q 'sent back' $WORK/brief$GATEKEEPER_STEP; then echo better > step$GATEKEEPER_STEP.txt; exit; fi
printf 'first\n<b>second</b>\n' > step$GATEKEEPER_STEP.txt
[ $GATEKEEPER_STEP != 3 ] || echo 'x = 1  # noqa' > three.py
echo '{"status": "done", "summary": "Wrote a file."}' > $GATEKEEPER_REPORT`
	for _, width := range []int{desk, phone} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{configFile: commandAgent(agent) + noWrongGate})
			p.exits(0, "run", "plan.md")
			old := p.sh("git rev-parse HEAD")
			v := p.serve("serve").visitor(width)
			v.sees("#latest", "Three files", "doubtful (step 3)")
			v.audit("home-latest")
			v.clicks("#latest a", "Three files")
			v.sees(".reviewed:first-of-type", "3. Three", "2 files, +3 −0", "Wrote a file.", "added a suppression", "x = 1")
			v.clicks("#whole summary", "")
			v.sees("#whole", "step1.txt", "step2.txt", "three.py")

			v.clicks("#review-2 summary", "The diff")
			v.clicks("#review-2 .added", "<b>second</b>")
			v.types(".line-comment textarea", "No markup here.")
			v.audit("review-comment")
			v.clicks(".line-comment button", "Add to the note")
			v.must(v.tab.Reload())
			v.clicks("#review-2 button", "Send back, and review more")
			v.sees("#review-2", "Sent back", "No markup here.")
			v.sees("#review-3", "To be replayed")
			v.audit("review-sent-back")
			v.clicks("#resume", "")
			v.sees("#state", "Complete")
			v.matches(v.sh("cat ../brief2"), `step2.txt:2\n *> <b>second</b>\n *No markup here.`)
			v.hasSubjects("Start", "One", "Two", "Three")

			v.clicks("#undo-redo", "")
			v.clicks("dialog button", "Undo the redo")
			v.eventually("the old tip is back", func() bool { return v.sh("git rev-parse HEAD") == old })
		})
	}
}

func TestDashboardOpensAPullRequestAndFollowsIt(t *testing.T) {
	t.Parallel()
	forEachForge(t, "", func(f onForge) {
		f.With(func(s *forges.State) { s.Checks = lintChecks })
		v := f.serve("serve").visitor(desk)
		v.clicks("main a", "Execute")
		v.clicks("#options summary", "")
		v.clicks("#options label", "Open a pull request at the end")
		v.clicks("#launch button", "")
		v.sees("#state", "Complete")
		f.matches(f.pushedSubjects(), `\AStart,One\n`)

		v.clicks("button", "Follow the pull request")
		v.eventually("the failed check is mended", func() bool {
			return strings.Contains(f.pushedSubjects(), "Fix the failing check lint")
		})
	})
}
