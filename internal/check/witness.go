package check

import (
	"context"
	"maps"
	"slices"

	"gatekeeper/internal/gate/finding"
	"gatekeeper/internal/gate/variant"
	"gatekeeper/internal/record"
)

// witnessing is a search with one gate.
type witnessing struct {
	*search
	// gate is whole, or only some of its tests.
	whole, gate record.Gate
	isNarrow    bool
	// own is the result of the whole gate on the change's tree.
	own record.GateResult
	// wasUnformatted says that a formatter in the gate refused a variant, which shows nothing about the tests.
	wasUnformatted bool
}

// failuresOn returns what fails on a variant and not on the change's own tree: new and changed tests, and
// files that do not load. A gate that names no tests stands for them itself.
func (w *witnessing) failuresOn(
	ctx context.Context, v variant.Variant, logName string,
) ([]record.Finding, record.GateResult, error) {
	tree, err := w.treeOf(ctx, v)
	if err != nil {
		return nil, record.GateResult{}, err
	}
	result, err := w.runBuilt(ctx, tree, logName)
	if err != nil || result.Status != record.GateFailed {
		return nil, result, err
	}
	if len(result.Findings) == 0 && len(passedIn(result)) > 0 {
		return nil, result, nil // Its tests pass, so something else has failed, such as a threshold for coverage.
	}
	changed := slices.AppendSeq(slices.Clone(v.Reverted), maps.Keys(v.Written))
	ranTests := len(result.Tests) > 0 || slices.ContainsFunc(result.Findings, func(f record.Finding) bool {
		return f.Test != ""
	})
	w.wasUnformatted = !ranTests && finding.NamesUnformatted(result.Output, changed)
	if w.wasUnformatted {
		return nil, result, nil
	}
	// A part of a gate may fail for being run alone.
	if w.isNarrow && (w.own.Unlisted || len(w.own.Tests) == 0 || len(result.Findings) == 0) {
		if w.own, err = w.run(ctx, w.change.Tree, w.gate, "control"); err != nil {
			return nil, result, err
		}
	}
	if len(result.Findings) == 0 || len(result.Tests) == 0 && len(w.own.Tests) == 0 &&
		result.Findings[0].Kind == record.FindingOther {
		if w.own.Status != record.GatePassed || !w.isNarrow && !w.Memory.Gates[w.gate.Name].Passed {
			return nil, result, nil
		}
		return []record.Finding{{Test: w.gate.Name}}, result, nil
	}
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f record.Finding) bool { return !w.counts(f) }), result, nil
}

// failsWithOldTests reports whether the whole gate fails on a variant that has none of the step's changes to tests.
func (w *witnessing) failsWithOldTests(ctx context.Context, v variant.Variant) (bool, error) {
	tree, err := w.treeOf(ctx, w.study.WithOldTests(v))
	if err != nil {
		return false, err
	}
	result, err := w.runWhole(ctx, tree, w.whole, "blanked-control")
	return result.Status != record.GatePassed, err
}

// runBuilt builds the variant first if that could matter. It cannot once a test has failed on the last build.
func (w *witnessing) runBuilt(ctx context.Context, tree record.Tree, logName string) (record.GateResult, error) {
	if !w.isNarrow || len(w.rebuild) > 0 {
		return w.runWhole(ctx, tree, w.gate, logName)
	}
	result, err := w.run(ctx, tree, w.gate, logName)
	if err == nil && result.Status == record.GateCouldNotStart {
		w.gate, w.isNarrow = w.whole, false
	} else if err != nil || result.Status.Red() || len(w.builders(w.gate)) == 0 {
		return result, err
	}
	return w.runWhole(ctx, tree, w.gate, logName)
}

func (w *witnessing) counts(f record.Finding) bool {
	if slices.ContainsFunc(w.own.Findings, func(own record.Finding) bool { return own.Key() == f.Key() }) {
		return false
	}
	status := w.own.Tests[f.TestID()]
	switch {
	case f.Test == "":
		return true
	case status == record.TestPassed, len(w.own.Tests) == 0 && w.own.Status == record.GatePassed:
		failedBefore := w.Memory.Gates[w.gate.Name].Tests[f.TestID()] == record.TestFailed
		return w.change.wasOwed(f.Test) || w.study.IsWitness(f, failedBefore)
	}
	return false
}

// lostTests reports whether some of the tests that were asked for did not run at all, as when they live in a
// new source file.
func (w *witnessing) lostTests(result record.GateResult) bool {
	for id, status := range w.own.Tests {
		_, name := id.Split()
		if status == record.TestPassed && result.Tests[id] == "" && w.study.Adds(name) {
			return true
		}
	}
	return false
}

func passedIn(result record.GateResult) (ids []record.TestID) {
	for id, status := range result.Tests {
		if status == record.TestPassed {
			ids = append(ids, id)
		}
	}
	return ids
}
