package finding

import (
	"maps"
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestJUnitDialects(t *testing.T) {
	p := NewParser(t.TempDir(), nil, record.GateTest)
	p.Report([]byte("\ufeff" + `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite><testsuite>
		<testcase classname="A" name="passes"/><testcase classname="A" name="waits"><skipped/></testcase>
		<testcase classname="A" name="throws"><error><![CDATA[x < y]]></error></testcase>
		</testsuite><testcase classname="B" name="cut short"><fail`))
	want := record.Tests{
		record.NewTestID("A", "passes"): record.TestPassed,
		record.NewTestID("A", "waits"):  record.TestSkipped,
		record.NewTestID("A", "throws"): record.TestFailed,
	}
	if !maps.Equal(p.Tests, want) || len(p.Findings) != 1 || p.Findings[0].String() != "throws: x < y" {
		t.Errorf("got %v and %v", p.Tests, p.Findings)
	}
}

func FuzzParser(f *testing.F) {
	f.Add(`{"Action":"fail","Package":"m","Test":"TestA/b"}` + "\n--- FAIL: TestA (0s)\n    a.go:1: no\nFAIL\tm")
	f.Add("test a ... FAILED\n---- a stdout ----\nthread 'a' panicked at a.rs:1:2:\nfailures:")
	f.Add(`{"testResults":[{"name":"a","status":"failed","assertionResults":[{"status":"failed"}]}]}`)
	f.Add(`<testcase name="a"><failure message="collection failure"/></testcase>`)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, output string) {
		p := NewParser(root, nil, "")
		for line := range strings.SplitSeq(output, "\n") {
			p.Line([]byte(line))
		}
		p.Report([]byte(output))
		p.Finish()
		for _, found := range p.Findings {
			if found.Kind == "" || strings.Contains(found.Message, "\x1b") {
				t.Errorf("got %+v", found)
			}
		}
	})
}

func TestAWarningIsAFindingOnlyIfTheToolFailsOnIt(t *testing.T) {
	const report = `[{"filePath": "a.js", "messages": [{"message": "bad", "severity": 2}, {"message": "odd", "severity": 1}]}]`
	for strict, want := range map[bool]int{false: 1, true: 2} {
		p := NewParser(t.TempDir(), nil, record.GateLint)
		p.WarningsFail = strict
		p.Report([]byte(report))
		p.Finish()
		if len(p.Findings) != want {
			t.Errorf("strict is %t: got %v", strict, p.Findings)
		}
	}
}

func TestExplainKeepsThePassageAboutAFinding(t *testing.T) {
	noise := strings.Repeat("error: expected by a test that passes\n", 5000)
	output := "first\n" + noise + "____ test_load ____\nE   KeyError: 'name'\n" + noise + "last\n"
	got := Explain(output, []record.Finding{{Test: "test_load"}}, 4000)
	for _, want := range []string{"first\n", "KeyError: 'name'", "last\n"} {
		if !strings.Contains(got, want) || len(got) > 4400 {
			t.Errorf("%d bytes, which should have %q", len(got), want)
		}
	}
}
