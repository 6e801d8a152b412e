package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/variant"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// proof finds out whether a test notices a step's change. A merge has none of its own to notice.
//
// A test that fails on the old code only for a missing name must also fail when the new functions do nothing. Only new
// functions are blanked: blanking an old one would show that old tests use it, and not that any test notices the
// change.
type proof struct{}

func (proof) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if e.Config.Guards.Proof == config.ProofOff || c.isRed() || c.Merge != nil {
		return nil, nil
	}
	if err := prove(ctx, e, c); err != nil {
		return nil, err
	}
	// A red-first step's tests are not meant to pass yet.
	isExempt := c.ByHand || c.Report.Is(record.ReportRedFirst)
	if c.Verdict.Proof != record.Unproven || e.Config.Guards.Proof != config.ProofRequire || isExempt {
		return nil, nil
	}
	finding := record.Finding{Kind: record.FindingGuard, Message: "the step " + c.Verdict.Explain(record.FlagUnproven)}
	result := record.FailedWith("proof guard", record.GateGuard,
		"add a test that fails without the step's change, and passes with it", []record.Finding{finding})
	report(c.Log, result)
	return []record.GateResult{result}, nil
}

// prove sets the proof of a change whose verdict has its gates' results.
func prove(ctx context.Context, e *Env, c *Change) error {
	study, err := c.study(ctx, e)
	if err != nil {
		return err
	}
	sources, inSubstance := study.Sources()
	if len(sources) == 0 {
		c.Verdict.Proof = record.NotNeeded
		return nil
	}
	s := &search{prober: &prober{Env: e, change: c, title: "proof"}, study: study, why: "no test was added or changed"}
	if inSubstance {
		err = s.tryGates(ctx)
	} else {
		s.why = "only comments or layout changed"
	}
	if err != nil {
		return err
	}
	if len(s.witnesses) == 0 {
		c.Verdict.Proof = record.Unproven
		c.Verdict.Doubt(record.FlagUnproven, s.why)
		return s.close(ctx, record.GateResult{Status: record.GateEmpty}, "was not found")
	}
	const most = 5
	slices.Sort(s.witnesses)
	witnesses := slices.Compact(s.witnesses)
	c.Verdict.Proof, c.Verdict.ProvenBy = record.Proven, witnesses[:min(len(witnesses), most)]
	return s.close(ctx, record.GateResult{Status: record.GatePassed},
		"found: without the change, "+text.Line(witnesses[0], 100)+" fails")
}

// search looks for a test that notices one change.
type search struct {
	*prober
	study *variant.Study
	// witnesses are the tests that do, and why says how the last look came to nothing.
	witnesses []string
	why       string
}

func (s *search) tryGates(ctx context.Context) error {
	for _, g := range s.change.gates(s.Env) {
		result := s.change.resultOf(g)
		scope := s.study.Witnesses(g)
		scope.Whole = scope.Whole || len(s.paid(result)) > 0
		isPassed := result.Status == record.GatePassed || result.Status == record.GateTolerated
		if g.Kind == record.GateBuild || g.Kind == record.GateLint || scope.IsEmpty() || !isPassed {
			continue
		}
		if err := s.try(ctx, s.limited(g, result), scope); err != nil || len(s.witnesses) > 0 {
			return err
		}
	}
	if !s.hasRun && !s.study.Witnesses(record.Gate{}).IsEmpty() {
		s.why = "no gate runs the tests that it adds or changes"
	}
	return nil
}

// paid returns the tests that an earlier step wrote to fail, and that now pass.
func (s *search) paid(result record.GateResult) (tests []string) {
	for id, status := range result.Tests {
		_, name := id.Split()
		if status == record.TestPassed && s.change.wasOwed(name) {
			tests = append(tests, name)
		}
	}
	return tests
}

// limited gives up early on a variant that hangs, which shows nothing.
func (s *search) limited(g record.Gate, result record.GateResult) record.Gate {
	const least, factor = time.Minute, 5
	g.Timeout, g.HasChecked = min(gate.Timeout(g), least+factor*max(result.Duration, g.FirstRun)), true
	return g
}

// try runs a gate's new tests on the old code. Where they fail only for a missing name, it goes on to blank the
// new functions.
func (s *search) try(ctx context.Context, g record.Gate, scope variant.Scope) error {
	w := &witnessing{search: s, whole: g, gate: g, own: s.change.resultOf(g)}
	if err := s.show(ctx, s.change.Tree); err != nil {
		return err
	}
	if len(s.paid(w.own)) == 0 {
		w.gate, w.isNarrow = s.narrow(g, scope)
	}
	defer func() {
		if w.wasUnformatted {
			s.why = fmt.Sprintf("a formatter in the gate %q kept its tests from running without the change", g.Name)
		}
	}()
	failures, result, err := w.failuresOn(ctx, s.study.OldCode(), "old-code")
	if err != nil {
		return err
	}
	direct := slices.DeleteFunc(slices.Clone(failures), func(f record.Finding) bool {
		if f == (record.Finding{Test: g.Name}) {
			return variant.ShowsMissingName(result.Output) || s.study.TestsNameWhatIsNew()
		}
		return s.study.IsForMissingName(f)
	})
	if s.testify(direct) {
		return nil
	}
	s.why = "its tests pass without the change too"
	if result.Status == record.GateTimedOut {
		s.why = "its tests did not finish on the old code"
		return nil
	}
	if len(failures) == 0 && !w.lostTests(result) {
		return nil
	}
	s.why = "its tests fail on the old code only for a missing name"
	blanked, found := s.study.Blanked()
	if !found {
		return nil
	}
	if failures, result, err = w.failuresOn(ctx, blanked, "blanked"); err != nil {
		return err
	}
	if slices.Contains(failures, record.Finding{Test: g.Name}) && !w.isNarrow {
		// No test is named, so what failed may be a linter or a formatter that the same gate runs.
		if alone, err := w.failsWithOldTests(ctx, blanked); err != nil || alone {
			s.why = fmt.Sprintf("when its new functions do nothing, the gate %q fails even without its tests", g.Name)
			return err
		}
	}
	if !s.testify(failures) && !result.Status.Red() {
		s.why = "its tests still pass when the new functions do nothing"
	}
	return nil
}

// testify takes the failures that are tests', and reports whether there were any.
func (s *search) testify(failures []record.Finding) bool {
	for _, f := range failures {
		if f.Test != "" {
			s.witnesses = append(s.witnesses, f.Test)
		}
	}
	return len(s.witnesses) > 0
}
