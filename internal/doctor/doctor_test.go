package doctor

import (
	"errors"
	"slices"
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
