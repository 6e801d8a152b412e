package check

import (
	"context"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// lastVerdict returns the results of the attempt before a retry that may fail fast. A step's last
// attempt gets the whole gates, so that no step is given up for a test that fails only when run alone.
func (c *Change) lastVerdict() []record.GateResult {
	if c.Step.LastAttempt || c.ByHand || c.Report.Is(record.ReportRedFirst) {
		return nil
	}
	for _, a := range slices.Backward(c.Earlier) {
		if len(a.Gates) > 0 {
			return record.RedGates(a.Gates)
		}
	}
	return nil
}

// failFast runs the tests that failed in the last attempt, and those in the files that the step touched.
// It returns, by their gates' names, the results that show the step to be red still.
func (e *Env) failFast(ctx context.Context, t *Trial) (map[string]record.GateResult, error) {
	red := map[string]record.GateResult{}
	for _, g := range t.Gates {
		failed := t.failedTests(g)
		if len(failed) == 0 {
			continue
		}
		narrowed, could := gate.Narrow(g, e.Workspace.Root, t.firstTests(failed))
		if !could {
			continue
		}
		narrowed.HasChecked = true
		result, err := e.run(ctx, e.runner(), narrowed, unannounced{t.Log}, "-first")
		if err != nil {
			return nil, err
		}
		result = e.tolerate(t, g, result)
		result.Partial = true
		if t.isStillRed(result, failed) {
			red[g.Name] = result
			t.Log.Add(record.Notice("Tests still fail, so the gates that were not red wait for the next attempt."))
		}
	}
	return red, nil
}

// failedTests returns what a gate failed with in the last attempt, if that was nothing but tests.
func (t *Trial) failedTests(g record.Gate) []record.Finding {
	i := slices.IndexFunc(t.lastRed, func(r record.GateResult) bool { return r.Name == g.Name })
	if i < 0 || slices.ContainsFunc(t.lastRed[i].Blocking(), func(f record.Finding) bool { return f.Test == "" }) {
		return nil
	}
	return t.lastRed[i].Blocking()
}

func (t *Trial) wasRed(g record.Gate) bool {
	return slices.ContainsFunc(t.lastRed, func(r record.GateResult) bool { return r.Name == g.Name })
}

func (t *Trial) firstTests(failed []record.Finding) gate.Selection {
	var s gate.Selection
	for _, f := range failed {
		file := f.File
		if file == "" { // Java's reports name only the class.
			file = strings.ReplaceAll(f.Suite, ".", "/") + ".java"
		}
		s.Files, s.Tests = append(s.Files, file), append(s.Tests, code.DeclaredName(f.Test))
	}
	for _, file := range t.change.Files {
		for _, test := range t.change.After(file).Tests {
			s.Files, s.Tests = append(s.Files, file.Path), append(s.Tests, test.Name)
		}
	}
	slices.Sort(s.Files)
	slices.Sort(s.Tests)
	return gate.Selection{Files: slices.Compact(s.Files), Tests: slices.Compact(s.Tests)}
}

// isStillRed believes a part of a gate only about tests that failed in the last attempt or are the step's
// own. Any other may be flaky, which takes the whole gate to tell.
func (t *Trial) isStillRed(result record.GateResult, failed []record.Finding) bool {
	ranAll := !slices.ContainsFunc(failed, func(f record.Finding) bool { return result.Tests[f.TestID()] == "" })
	return result.Status == record.GateFailed && ranAll &&
		slices.ContainsFunc(result.Blocking(), func(f record.Finding) bool {
			failedBefore := slices.ContainsFunc(failed, func(old record.Finding) bool { return old.Key() == f.Key() })
			return f.Test != "" && (failedBefore || t.change.Adds(f.Test))
		})
}

// builtBy returns how many of a trial's gates must run before its tests can, since those may use what they
// build. The compiled languages' test tools build for themselves.
func (e *Env) builtBy(t *Trial) (count int) {
	for i, g := range t.Gates {
		if len(t.lastRed) > 0 && !slices.Contains([]string{"go", "cargo", "maven"}, g.Ecosystem) &&
			gate.Prepares(g, e.Workspace.Root) {
			count = i + 1
		}
	}
	return count
}
