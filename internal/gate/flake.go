package gate

import (
	"slices"

	"gatekeeper/internal/record"
)

// Regressions returns the tests that block a result although they passed before. Where the gate
// does not list its tests, those are all that isNew does not claim.
func Regressions(before record.GateMemory, result record.GateResult, isNew func(test string) bool) []record.TestID {
	var ids []record.TestID
	for _, f := range result.Blocking() {
		passed := before.Tests[f.TestID()] == record.TestPassed ||
			before.Passed && len(before.Tests) == 0 && f.Test != "" && !isNew(f.Test)
		if passed && result.Status == record.GateFailed && !slices.Contains(ids, f.TestID()) {
			ids = append(ids, f.TestID())
		}
	}
	return ids
}

// AfterRerun returns the verdict of a gate that ran a second time for the sake of some regressions.
// Only they get the benefit of it: any other failure of the first run stands.
func AfterRerun(first, rerun record.GateResult, regressions []record.TestID) record.GateResult {
	flaky := slices.DeleteFunc(slices.Clone(regressions), func(id record.TestID) bool {
		return rerun.Tests[id] != record.TestPassed && (len(rerun.Tests) > 0 || rerun.Status.Red())
	})
	if len(flaky) == 0 {
		return first
	}
	verdict := first
	verdict.Findings = slices.DeleteFunc(slices.Clone(first.Findings), func(f record.Finding) bool {
		return slices.Contains(flaky, f.TestID())
	})
	if len(verdict.Blocking()) == 0 {
		verdict = rerun
	}
	verdict.Flaky, verdict.Duration = flaky, first.Duration+rerun.Duration
	return verdict
}
