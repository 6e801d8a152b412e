package check

import (
	"slices"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// earlierResults returns those of the attempts at the step so far, and at the steps that it replaced.
func (c *Change) earlierResults() (results []record.GateResult) {
	for _, earlier := range slices.Concat(c.Forebears, c.Earlier) {
		results = append(results, earlier.Gates...)
	}
	return results
}

// failedEarlier returns the tests that have failed earlier in the step, or are owed.
func (c *Change) failedEarlier() (failed []record.Finding) {
	for _, name := range c.Debt.Tests {
		failed = append(failed, record.Finding{Kind: record.FindingTest, Test: name})
	}
	for _, result := range c.earlierResults() {
		for _, f := range result.Findings {
			if f.Kind == record.FindingTest && f.Test != "" {
				failed = append(failed, f)
			}
		}
	}
	return failed
}

func (c *Change) gateFailedEarlier(g record.Gate) bool {
	return slices.ContainsFunc(c.earlierResults(), func(r record.GateResult) bool {
		return r.Status.Red() && (r.Name == g.Name || r.Name == oldChecksName && r.Run == g.Run)
	})
}

func isSameTest(a, b string) bool { return a == b || code.DeclaredName(a) == code.DeclaredName(b) }

// wasOwed reports whether an earlier step left a test failing.
func (c *Change) wasOwed(test string) bool {
	return slices.ContainsFunc(c.Debt.Tests, func(owed string) bool { return isSameTest(owed, test) })
}
