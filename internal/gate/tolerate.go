package gate

import (
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/record"
)

// Tolerance is what a gate may find and still let a step through.
type Tolerance struct {
	// Before is what it found on the last commit. With Baseline, those findings are tolerated.
	Before   record.GateMemory
	Baseline bool
	Debt     record.Debt
	Root     string
}

// Apply marks a result's old and owed findings, and lets it through if it has no others. Red
// output that was not understood, in whole or in part, stays red.
func (t Tolerance) Apply(result *record.GateResult) {
	if result.Status != record.GateFailed {
		return
	}
	// A failing test's own output often reads like an alarm, and the last step tolerates neither.
	understood := !slices.ContainsFunc(result.Alarms, func(alarm string) bool {
		return !slices.Contains(t.Before.Alarms, alarm)
	})
	for i, f := range result.Findings {
		if guard.Owes(t.Debt, t.Before.Tests, t.Root, f) {
			result.Findings[i].Owed, result.Findings[i].Tolerated, understood = true, true, true
		}
	}
	if t.Baseline {
		t.markOld(result.Findings)
	}
	if understood && len(result.Findings) > 0 && !result.Overflow && len(result.Blocking()) == 0 {
		result.Status = record.GateTolerated
	}
}

// markOld tolerates each old finding as often as it was found. One also follows its file to a new name.
func (t Tolerance) markOld(findings []record.Finding) {
	allowance, orphans := map[string]int{}, map[string]int{}
	anyFile := func(f record.Finding) string {
		f.File = ""
		return f.Key()
	}
	for _, f := range t.Before.Findings {
		allowance[f.Key()]++
		if _, err := os.Lstat(filepath.Join(t.Root, f.File)); err != nil && f.Test == "" {
			orphans[anyFile(f)]++
		}
	}
	for i, f := range findings {
		if key := f.Key(); allowance[key] > 0 {
			allowance[key]--
			findings[i].Tolerated = true
		} else if key := anyFile(f); orphans[key] > 0 {
			orphans[key]--
			findings[i].Tolerated = true
		}
	}
}

// Remember returns what a result says about its tree, for later results to be measured against.
// What is owed never becomes an old finding.
func Remember(result record.GateResult) record.GateMemory {
	findings := slices.DeleteFunc(slices.Clone(result.Findings), func(f record.Finding) bool { return f.Owed })
	for i := range findings {
		findings[i].Tolerated = false
	}
	failed := result.Status == record.GateFailed || result.Status == record.GateTolerated
	return record.GateMemory{
		Passed: !result.Status.Red(), Failed: failed, Findings: findings, Alarms: result.Alarms, Tests: result.Tests,
	}
}

// Pointless reports whether a gate has nothing to add once another's build has failed.
func Pointless(g, failed record.Gate) bool {
	sameProject := failed.Ecosystem == g.Ecosystem && failed.Dir == g.Dir
	return failed.Kind == record.GateBuild && (g.Kind == record.GateLint || g.Kind == record.GateTest) && sameProject
}
