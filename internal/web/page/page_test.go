package page

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"

	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

func html(t *testing.T, component templ.Component) string {
	t.Helper()
	var out strings.Builder
	if err := component.Render(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String())
}

func TestMarkdownCanOnlyBeRead(t *testing.T) {
	const opens = `" target="_blank" rel="noopener noreferrer">`
	for source, want := range map[string]string{
		"**a** List<T> `<b>`":                   "<p><strong>a</strong> List&lt;T&gt; <code>&lt;b&gt;</code></p>",
		"<script>\nx()\n</script>":              "<pre>&lt;script&gt;\nx()\n&lt;/script&gt;</pre>",
		"# Title":                               `<p class="heading">Title</p>`,
		"[a](javascript:x) [b](/runs) [c](//d)": "<p>a b c</p>",
		"[a](JAVASCRIPT&colon;x) <data:x,y>":    "<p>a data:x,y</p>",
		"![a](https://example.com/a.png)":       `<p><a href="https://example.com/a.png` + opens + "a</a></p>",
		`[a](<https://example.com/"b>)`:         `<p><a href="https://example.com/&#34;b` + opens + "a</a></p>",
		"\x1b[31ma\u202eb":                      "<p>ab</p>",
	} {
		if got := html(t, markdown(source)); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestAnEventOfAnUnknownKindIsShownAsText(t *testing.T) {
	got := html(t, Line(&record.Event{Kind: `new"kind`, Status: "new", Text: "<a>", Details: []string{"b"}}))
	if !strings.Contains(got, `data-kind="new&#34;kind"`) || !strings.Contains(got, "<p>&lt;a&gt;\nb</p>") {
		t.Errorf("got %s", got)
	}
}

func TestGateEventsFindTheirGates(t *testing.T) {
	checks := []check{{name: "test"}, {name: "test e2e"}}
	for _, e := range []record.Event{
		{Kind: record.EventGateStarted, Text: "hook"},
		{Kind: record.EventGateFinished, Text: "hook passed (1s)", Status: "passed"},
		{Kind: record.EventGateStarted, Text: "test"},
		{Kind: record.EventGateFinished, Text: "test e2e failed (2s)", Status: "failed"},
	} {
		checks = withGateEvent(checks, &e)
	}
	if got, want := fmt.Sprint(checks), "[{hook passed (1s) passed} {test  running} {test e2e failed (2s) failed}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADiffsRowsAreNumberedOnBothSides(t *testing.T) {
	f := parseDiff(git.FileDiff{Patch: "diff --git a/a.py b/b.py\nsimilarity index 60%\nrename from a.py\nrename to b.py\n--- a/a.py\n+++ b/b.py\n" +
		"@@ -7,2 +9,2 @@\n same\n-old\r\n+new\n\\ No newline at end of file\n"})
	if got, want := fmt.Sprint(f.name, f.change, f.language, f.hunks[0].rows), "b.pyrenamed from a.pypy[{   7 9 same} {removed - 8  old} {added +  10 new}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARemedyNamesNoFlagOrCommand(t *testing.T) {
	for message, want := range map[string]string{
		"a.git has no branch x; push one, or name another with --base":              "a.git has no branch x; push one, or name another to start from.",
		"the template t needs more values; add --var a=VALUE":                       "The template t needs more values; fill in each field that is not optional.",
		"so there is nothing to skip; `gatekeeper status` lists the steps":          "So there is nothing to skip.",
		"run 1 is already cancelled; start a new one with `gatekeeper run plan.md`": "Run 1 is already cancelled; start a new one from the plan's page.",
		"step 1 (Add --base and --again) is next":                                   "Step 1 (Add --base and --again) is next.",
	} {
		if got := sentence(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMessagesTimesAreLeftToTheBrowser(t *testing.T) {
	at := time.Now().Add(26 * time.Hour).Truncate(time.Minute)
	for _, words := range []string{text.Date(at), text.Moment(at)} {
		if got := html(t, prose("it starts at "+words+", <then>")); !strings.Contains(got, `data-at="`+millis(at)+`"`) ||
			strings.Contains(got, "<then>") {
			t.Errorf("got %s", got)
		}
	}
}

func TestAStoppedStepIsLabelledAsItStands(t *testing.T) {
	step := &record.Step{Key: 1, State: record.StepPending, Phase: record.PhaseHeld, Allowance: 6}
	third := &record.Attempt{StepKey: 1, Number: 3}
	v := Run{}
	v.Run, v.Steps = &record.Run{State: record.RunCancelled}, []*record.Step{step}
	v.Attempts = []*record.Attempt{third, {StepKey: 1, Number: 3, Kind: record.AttemptByHand}}
	if got := v.stepLabel(step) + ", " + v.attemptLabel(third); got != "Not finished, Attempt 3" {
		t.Errorf("got %s", got)
	}
}

func TestASearchShowsTheLineThatMatched(t *testing.T) {
	var match index.Match
	match.Line, match.Text = 1, "a a a\n"+strings.Repeat("\n", 9)+strings.Repeat("x", 5000)+" a needle"
	match.Highlights = []index.Highlight{{Line: 1, Column: 1, Text: "a"}, {Line: 1, Column: 3, Text: "a"}, {Line: 1, Column: 5, Text: "a"},
		{Line: 11, Column: 5002, Text: "a"}, {Line: 11, Column: 5004, Text: "needle"}}
	if shown, best := hitLines(match, "needle a"); best != 11 || !strings.Contains(fmt.Sprint(shown), "{needle true}") ||
		len(fmt.Sprint(shown)) > 500 {
		t.Errorf("got line %d of %v", best, shown)
	}
}

func TestACitationMayHaveASpace(t *testing.T) {
	for code, want := range map[string]bool{"docs/My Guide.md:3": true, "vim ./a.go:3": false, "127.0.0.1:80": false} {
		if _, _, got := citation(code); got != want {
			t.Errorf("%s: got %v", code, got)
		}
	}
}

func TestDoubtsAreThoseOfCommittedAndHeldSteps(t *testing.T) {
	stub := record.Evidence{Doubts: []record.Doubt{{Flag: record.FlagStub, Detail: "a.go:3"}}}
	v := Run{}
	v.Steps = []*record.Step{
		{Key: 1, Position: 1, Commit: "c", Flags: []record.Flag{record.FlagByHand, record.FlagStub}, Evidence: stub},
		{Key: 2, Position: 2, State: record.StepFailed}, {Key: 3, Position: 3, Phase: record.PhaseHeld},
	}
	v.Attempts = []*record.Attempt{
		{StepKey: 1, Notices: []string{"ticked a box"}}, {StepKey: 2, Evidence: stub}, {StepKey: 3, Evidence: stub},
	}
	var got []string
	for _, d := range v.doubts() {
		got = append(got, d.sentence())
	}
	if want := "Step 1 added a stub: a.go:3. Step 1 ticked a box. Step 3 added a stub: a.go:3."; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestAFailedStepIsNotBadgedAsWorking(t *testing.T) {
	step := &record.Step{Key: 1, State: record.StepFailed}
	v := Run{}
	v.Run, v.Steps = &record.Run{State: record.RunPaused}, []*record.Step{step}
	for i, message := range []string{"got red", "got green", "got blue"} {
		red := record.GateResult{
			Status: record.GateFailed, Findings: []record.Finding{{File: "a.go", Line: 1, Message: message}},
		}
		v.Attempts = append(v.Attempts, &record.Attempt{
			StepKey: 1, Number: i + 1, Outcome: record.OutcomeGateFailed, Gates: []record.GateResult{red},
		})
	}
	if got := html(t, going(v, step)); !strings.Contains(got, `<span class="badge bad">Failed</span>`) {
		t.Errorf("got %s", got)
	}
}

func TestTokensInCountThoseFromACache(t *testing.T) {
	v := Run{}
	v.Run = &record.Run{Usage: record.Usage{InputTokens: 1, CacheWriteTokens: 20, CacheReadTokens: 300, OutputTokens: 4}}
	if got := html(t, timeline(v, summary.Timeline{})); !strings.Contains(got, "<dd>321, 4</dd>") ||
		!strings.Contains(got, "<dd>300</dd>") {
		t.Errorf("got %s", got)
	}
}
