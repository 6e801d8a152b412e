package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
)

// failing returns attempts of a minute each, which left the named tests failing.
func failing(tests ...string) (attempts []*record.Attempt) {
	for i, names := range tests {
		result := record.GateResult{Name: "unit", Kind: record.GateTest, Status: record.GateFailed}
		for name := range strings.FieldsSeq(names) {
			result.Findings = append(result.Findings, record.Finding{
				Kind: record.FindingTest, File: name + "_test.go", Test: name, Message: "failed",
			})
		}
		began := time.Unix(int64(i)*3600, 0)
		attempts = append(attempts, &record.Attempt{
			Seq: i + 1, Number: i + 1, Tree: record.Tree(fmt.Sprint("tree", i)), Outcome: record.OutcomeGateFailed,
			Gates: []record.GateResult{result}, StartedAt: began, EndedAt: began.Add(time.Minute),
		})
	}
	return attempts
}

func TestProgressAndConfidenceFollowTheFindings(t *testing.T) {
	for _, c := range []struct {
		attempts []*record.Attempt
		want     string
	}{
		{failing("a b c d"), "working 0 0.33, 4 left, best 1"},
		{failing("a b c d", "a"), "working 0.75 0.5, 1 left, best 2"},
		{failing("a b", "a", "a b"), "stuck 0 0.6, 2 left, best 2"},
		{failing("a b", "a c"), "struggling 0 0.5, 2 left, best 2"},
		{failing("a", "a b", "a b c"), "wrong_direction 0 0.6, 3 left, best 1"},
		{[]*record.Attempt{{Number: 1, Outcome: record.OutcomeBlocked, Reason: "Which?"}}, "stuck 0 0, 1 left, best 0"},
	} {
		a := Assess(&record.Step{}, c.attempts)
		if got := fmt.Sprintf("%s %v %v, %d left, best %d", a.Approach, a.Progress, a.Confidence, len(a.Remaining), a.Best); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestBlockersAreSortedByTypeAndSeverity(t *testing.T) {
	for want, alter := range map[string]func(*record.Attempt){
		"technical low":                       func(*record.Attempt) {},
		"dependency low":                      func(a *record.Attempt) { a.Gates[0].Output = "ModuleNotFoundError: No module named 'yaml'" },
		"external low person":                 func(a *record.Attempt) { a.Gates[0].Output = "dial tcp: connection refused" },
		"knowledge_gap low":                   func(a *record.Attempt) { a.Outcome, a.Gates = record.OutcomeNoChange, nil },
		"unclear_requirement critical person": func(a *record.Attempt) { a.Outcome, a.Gates = record.OutcomeBlocked, nil },
		"external high person, dependency medium, technical low": func(a *record.Attempt) {
			a.Report = &record.Report{
				Dependencies: []string{"A client"}, Blockers: []string{"No key"}, BlockerType: record.BlockerExternal,
			}
		},
	} {
		attempts := failing("a")
		alter(attempts[0])
		var got []string
		for _, b := range Assess(&record.Step{}, attempts).Blockers {
			if got = append(got, fmt.Sprint(b.Type, " ", b.Severity, map[bool]string{true: " person"}[b.NeedsPerson])); b.Remedy == "" {
				t.Errorf("%+v has no remedy", b)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestEachRiskHasItsEvidenceAndARemedy(t *testing.T) {
	attempts := failing("a", "b")
	step := &record.Step{Attempts: 2, Allowance: 20, Estimate: time.Hour, Files: []string{"db/"}}
	if risks := Assess(step, attempts).Risks; len(risks) > 0 {
		t.Errorf("a healthy step has the risks %+v", risks)
	}
	step.Allowance, step.Estimate = 3, time.Minute
	attempts[0].Gates[0].Kind, attempts[1].Gates[0].Findings[0].Kind, attempts[1].Files = record.GateGuard, record.FindingBuild, []string{"db/a.go", "main.go"}
	var got []string
	for _, risk := range Assess(step, attempts).Risks {
		if got = append(got, risk.Type); risk.Remedy == "" ||
			risk.Type == "scope" && !strings.HasSuffix(risk.Description, ": main.go") {
			t.Errorf("got %+v", risk)
		}
		if risk.Probability <= 0 || risk.Probability > 1 || risk.Impact <= 0 ||
			risk.Type == "scope" && risk.Probability != 0.5 {
			t.Errorf("the weights of %+v are wrong", risk)
		}
	}
	if want := []string{"time", "time", "scope", "technical", "quality"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachThresholdFiresItsOwnTriggerAndCanBeSet(t *testing.T) {
	attempts := failing("a", "a", "a")
	attempts[2].Files = []string{"a.go", "b.go", "c.go"}
	step := &record.Step{Attempts: 3, Allowance: 20, Estimate: 2 * time.Minute, Files: []string{"a.go"}}
	for setting, want := range map[string]record.TriggerKind{
		"":                      "",
		"time_ratio = 1.4":      record.TriggerTime,
		"attempts_ratio = 0.15": "",
		"attempts_ratio = 0.1":  record.TriggerAttempts,
		"unexpected_files = 2":  "",
		"unexpected_files = 1":  record.TriggerScope,
		"failures = 4":          "",
		"failures = 3":          record.TriggerBlocker,
	} {
		c, err := config.Parse(config.Source{Text: "[replan]\n" + setting})
		var got record.TriggerKind
		for _, fired := range Triggers(step, attempts, Thresholds{
			TimeRatio: c.Replan.TimeRatio, AttemptsRatio: c.Replan.AttemptsRatio,
			UnexpectedFiles: c.Replan.UnexpectedFiles, Failures: c.Replan.Failures,
		}) {
			got += fired.Kind
		}
		if err != nil || got != want {
			t.Errorf("with %q, got %q, want %q (%v)", setting, got, want, err)
		}
	}
}
