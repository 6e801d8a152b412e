package doctor

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestEveryFailureHasAFix(t *testing.T) {
	var got []Check
	e := examination{report: func(c Check) { got = append(got, c) }}
	for _, err := range []error{nil, errors.New("it is missing; install it; then log in"), errors.New("it is broken")} {
		if e.passes("agent", err) != (err == nil) {
			t.Errorf("%v is judged wrongly", err)
		}
	}
	want := []Check{
		{"agent", Fail, "it is missing", "install it; then log in"},
		{"agent", Fail, "it is broken", "correct that, then run `gatekeeper doctor` again"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABrokenBuildIsNotTakenForFailingTests(t *testing.T) {
	test, build := record.Finding{Test: "TestA"}, record.Finding{Message: "undefined: x"}
	for _, c := range []struct {
		findings []record.Finding
		want     bool
	}{{nil, false}, {[]record.Finding{test}, true}, {[]record.Finding{test, build}, false}} {
		if onlyTestsFail(record.GateResult{Findings: c.findings}) != c.want {
			t.Errorf("%+v: want %t", c.findings, c.want)
		}
	}
}

func TestARedGateIsExplained(t *testing.T) {
	missing := record.GateResult{Name: "lint", Status: record.GateCouldNotStart, Output: "sh: flake8: not found\n"}
	if got := gateCheck(record.Gate{}, missing, nil); !strings.HasSuffix(got.Detail, "flake8: not found") {
		t.Errorf("got %q", got)
	}
	onPlan := record.GateResult{Name: "test", Status: record.GateFailed, Output: "[warn] b.md\n"}
	if got := gateCheck(record.Gate{}, onPlan, []string{"a.md", "b.md"}); !strings.Contains(got.Fix, "no agent may edit b.md") {
		t.Errorf("got %q", got)
	}
}
