package check

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/variant"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// oldChecks runs the tests and the gates' definitions from before a step on its code, since the step may have
// edited them.
type oldChecks struct{}

const oldChecksName = "old checks"

func (oldChecks) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if !e.Config.Guards.Tests || c.isRed() {
		return nil, nil
	}
	study, err := c.study(ctx, e)
	if err != nil {
		return nil, err
	}
	h := &hearing{prober: &prober{Env: e, change: c, title: oldChecksName}, study: study, declared: c.declarations()}
	result := record.GateResult{Name: oldChecksName, Kind: record.GateGuard, Status: record.GatePassed}
	for _, g := range c.gates(e) {
		if result, err = h.judge(ctx, g); err != nil {
			return nil, err
		}
		if result.Status.Red() {
			break
		}
	}
	verdict := result.Status.Phrase()
	if !result.Status.Red() && len(h.excused) > 0 {
		verdict = "fail only where the step says so"
	}
	if err := h.close(ctx, result, verdict); err != nil {
		return nil, err
	}
	if result.Status.Red() {
		return []record.GateResult{result}, nil
	}
	for _, doubt := range study.Flags(h.declared, h.excused) {
		c.Verdict.Doubt(doubt.Flag, text.Line(doubt.Detail, 400))
	}
	return h.askReferee(ctx)
}

// declarations returns those of every attempt at the step, since each starts from the last one's files.
func (c *Change) declarations() (all variant.Declarations) {
	reports := []*record.Report{c.Merge.declarations()}
	for _, earlier := range c.Earlier {
		reports = append(reports, earlier.Report)
	}
	for _, report := range append(reports, c.Report) {
		if report == nil {
			continue
		}
		for _, d := range slices.Concat(report.ChangedTests, report.ChangedChecks) {
			all = append(slices.DeleteFunc(all, func(other record.DeclaredChange) bool { return other.Name == d.Name }), d)
		}
	}
	return all
}

// hearing puts one change to the old checks of each of its gates.
type hearing struct {
	*prober
	study    *variant.Study
	declared variant.Declarations

	// excused are the failures that declarations account for.
	excused []record.Finding
	// contested names the declared tests and gates that had failed earlier in the step.
	contested []string
}

// excuses returns the declarations, and the removals that the guard against lost tests has accepted.
func (h *hearing) excuses() variant.Declarations {
	all := slices.Clone(h.declared)
	for _, removed := range h.change.Verdict.RemovedTests {
		all = append(all, record.DeclaredChange(removed))
	}
	return all
}

func (h *hearing) judge(ctx context.Context, g record.Gate) (record.GateResult, error) {
	passed := record.GateResult{Name: oldChecksName, Kind: record.GateGuard, Status: record.GatePassed}
	all := h.study.OldChecks(g, nil)
	if !h.applies(g, all) {
		return passed, nil
	}
	if err := h.findContested(ctx, g, all); err != nil {
		return passed, err
	}
	old := h.study.OldChecks(g, h.excuses())
	if !h.applies(g, old) {
		return passed, nil
	}
	result, open, err := h.try(ctx, g, old)
	switch {
	case err != nil || len(open) == 0:
		return passed, err
	case h.change.ByHand:
		h.declared = append(h.declared, old.DeclareAll("changed by hand")...)
		return passed, nil
	case old.OnlyMoved(open, result.Output):
		h.excused = append(h.excused, open...)
		h.change.Verdict.Doubt(record.FlagChangedTests, text.Paths(old.Causes)+": the old version names what the step moved or renamed, so it could not judge the step")
		return passed, nil
	}
	return failedOldChecks(g, old, open, result), nil
}

// applies reports whether a gate has old checks that could find something which its own run did not.
func (h *hearing) applies(g record.Gate, old variant.OldChecks) bool {
	c := h.change
	before, isKnown := h.Memory.Gates[g.Name]
	hadNothing := !isKnown && g.StepsOwn || isKnown && len(before.Tests)+len(before.Findings) == 0 &&
		(!before.Passed || !g.HasChecked)
	wasGreen := h.Memory.Tree == c.Base && before.Passed && len(before.Findings) == 0 && c.Debt.Empty()
	switch {
	case old.IsEmpty(), g.AddedBy != 0 && g.AddedBy == c.Step.Key, c.resultOf(g).Status == record.GateSkipped:
		return false
	case old.OnlyAdded && hadNothing:
		return false
	}
	return !wasGreen || !h.study.OnlyChecksChanged()
}

// try runs some old checks, and returns the failures that nothing excuses. A failure is believed only once the
// whole gate has shown it, which also gives a flaky test a second chance.
func (h *hearing) try(
	ctx context.Context, g record.Gate, old variant.OldChecks,
) (result record.GateResult, open []record.Finding, err error) {
	tree, err := h.treeOf(ctx, old.Variant)
	if err != nil {
		return result, nil, err
	}
	if err := h.show(ctx, tree); err != nil {
		return result, nil, err
	}
	// A command that only the step's work makes pass may name the tests that the step adds.
	isStepsAlone := (g.StepsOwn || g.LastOnly) && old.LacksTests
	narrowed, isNarrow := h.narrow(g, old.Scope)
	if isNarrow {
		result, err = h.run(ctx, tree, narrowed, "old")
	} else if !isStepsAlone {
		result, err = h.runWhole(ctx, tree, g, "old")
	}
	if err != nil || result.Status == "" {
		return result, nil, err
	}
	open = h.unexcused(g, old, result)
	failsTests := slices.ContainsFunc(open, func(f record.Finding) bool { return f.Test != "" })
	if len(open) == 0 || !isNarrow && !failsTests {
		return result, open, nil
	}
	if isStepsAlone {
		return result, slices.DeleteFunc(open, func(f record.Finding) bool { return f.Test == "" }), nil
	}
	if result, err = h.runWhole(ctx, tree, g, "old-rerun"); err != nil {
		return result, nil, err
	}
	return result, h.unexcused(g, old, result), nil
}

func (h *hearing) unexcused(g record.Gate, old variant.OldChecks, result record.GateResult) []record.Finding {
	// The old tests cannot be expected to cover the step's new code.
	if len(old.Definitions) == 0 && lacksOnlyCoverage(result) {
		return nil
	}
	failures := h.failuresIn(g, result)
	open := old.Undeclared(failures, h.excuses())
	for _, f := range failures {
		if !slices.Contains(open, f) {
			h.excused = append(h.excused, f)
		}
	}
	return open
}

var lowCoverage = regexp.MustCompile(`(?i)coverage.*(?:threshold|not reached|fail.under)|threshold.*not met`)

func lacksOnlyCoverage(result record.GateResult) bool {
	return len(result.Findings) == 0 && len(passedIn(result)) > 0 && lowCoverage.MatchString(result.Output)
}

// failuresIn returns what the old checks find and the gate's own run has not tolerated.
func (h *hearing) failuresIn(g record.Gate, result record.GateResult) []record.Finding {
	if !result.Status.Red() {
		return nil
	}
	tolerated := slices.Clone(h.change.resultOf(g).Findings)
	if h.hasBaseline(g) {
		// An old failing test is not among them: it may have been made to pass by editing it.
		tolerated = append(tolerated, slices.DeleteFunc(slices.Clone(h.Memory.Gates[g.Name].Findings),
			func(f record.Finding) bool { return f.Test != "" })...)
	}
	result.Findings = slices.Clone(result.Findings)
	gate.Tolerance{Before: record.GateMemory{Findings: tolerated, Alarms: result.Alarms}, Baseline: true, Root: h.Workspace.Root}.Apply(&result)
	if blocking := result.Blocking(); len(blocking) > 0 || !result.Status.Red() {
		return blocking
	}
	return []record.Finding{{Kind: record.FindingOther, Message: gate.Describe(result)}}
}

// findContested looks for the declared tests and gates that had failed earlier in the step.
func (h *hearing) findContested(ctx context.Context, g record.Gate, all variant.OldChecks) error {
	c := h.change
	tests, gateFailed := c.failedEarlier(), c.gateFailedEarlier(g)
	if c.Referee == nil || len(h.study.Flags(h.declared, nil)) == 0 || len(tests) == 0 && !gateFailed {
		return nil
	}
	undeclared := &hearing{prober: h.prober, study: h.study}
	_, failures, err := undeclared.try(ctx, g, all)
	for _, f := range failures {
		if f.Test != "" {
			if slices.ContainsFunc(tests, func(earlier record.Finding) bool { return isSameTest(earlier.Test, f.Test) }) {
				h.contested = append(h.contested, f.Test)
			}
			continue
		}
		// The old tests did not run, or they are a script's, so it goes by what was edited.
		for _, changed := range all.Changed {
			if slices.ContainsFunc(tests, func(earlier record.Finding) bool { return changed.IsReportedAs(earlier.Test) }) {
				h.contested = append(h.contested, changed.Name)
			}
		}
		if gateFailed && (len(all.Changed) == 0 || len(tests) == 0) {
			h.contested = append(h.contested, g.Name)
		}
	}
	return err
}

func failedOldChecks(
	g record.Gate, old variant.OldChecks, open []record.Finding, result record.GateResult,
) record.GateResult {
	field := "changed_tests"
	if len(old.Definitions) > 0 {
		field = "changed_checks"
	}
	causes := text.Paths(old.Causes)
	failed := record.FailedWith(oldChecksName, record.GateGuard, fmt.Sprintf(
		"the gate %q passes only with your edits to %s. Undo them, and make the code pass. If the step itself calls for the change, "+
			"give the test's name or the file's path, and the reason, under `%s` in the report", g.Name, causes, field), open)
	failed.Run = g.Run
	failed.Output = "With " + causes + " as before this step:\n" + result.Output
	if len(result.Findings) == 0 {
		failed.Findings = nil // Its output says more.
	}
	return failed
}
