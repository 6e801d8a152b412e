package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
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
