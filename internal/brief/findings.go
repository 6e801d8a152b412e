package brief

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"gatekeeper/internal/gate/finding"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const findingsShown, fixedShown, findingLimit = 50, 20, 1200

var kindOrder = []record.FindingKind{
	record.FindingBuild, record.FindingGuard, record.FindingLint,
	record.FindingTest, record.FindingOther, record.FindingReview,
}

// findingsView is what blocks a step, measured against the attempt before.
type findingsView struct {
	// Open are marked as new or still failing, and More counts those that are left out.
	Open  string
	More  int
	Fixed string
}

func findingsOf(attempts []*record.Attempt) findingsView {
	gated := slices.DeleteFunc(slices.Clone(attempts), func(a *record.Attempt) bool {
		return !a.Outcome.Spent() || len(a.Gates) == 0
	})
	if len(gated) == 0 {
		return findingsView{}
	}
	last, before := gated[len(gated)-1], &record.Attempt{}
	if len(gated) > 1 {
		before = gated[len(gated)-2]
	}
	now, earlier := blocking(last.Gates), keysOf(blocking(before.Gates))
	var open, fixed []string
	for _, f := range now[:min(len(now), findingsShown)] {
		mark := "new"
		if earlier[key(f)] {
			mark = "still failing"
		}
		open = append(open, "["+mark+"] "+string(f.Kind)+": "+strings.ReplaceAll(text.Ends(f.String(), findingLimit),
			"\n", "\n    "))
	}
	remaining := keysOf(now)
	for _, f := range blocking(checkedAgain(before.Gates, last.Gates)) {
		if !remaining[key(f)] && len(fixed) < fixedShown {
			fixed = append(fixed, "[fixed] "+string(f.Kind)+": "+text.Line(f.String(), 200))
		}
	}
	return findingsView{
		Open: strings.Join(open, "\n"), More: max(0, len(now)-findingsShown), Fixed: strings.Join(fixed, "\n"),
	}
}

// checkedAgain drops the results whose findings may only be hidden now: the gate was skipped, cut
// short, or could not build what it tests.
func checkedAgain(before, now []record.GateResult) []record.GateResult {
	return slices.DeleteFunc(slices.Clone(before), func(old record.GateResult) bool {
		i := slices.IndexFunc(now, func(r record.GateResult) bool { return r.Name == old.Name })
		if i < 0 {
			return old.Kind != record.GateGuard
		}
		broken := func(r record.GateResult) bool {
			return slices.ContainsFunc(r.Blocking(), func(f record.Finding) bool { return f.Kind == record.FindingBuild })
		}
		return now[i].Status == record.GateSkipped || now[i].Status.Red() && len(now[i].Findings) == 0 ||
			broken(now[i]) && !broken(old)
	})
}

func key(f record.Finding) string {
	if f.Kind == record.FindingGuard {
		return "guard " + f.Key()
	}
	return f.Key()
}

func keysOf(findings []record.Finding) map[string]bool {
	keys := map[string]bool{}
	for _, f := range findings {
		keys[key(f)] = true
	}
	return keys
}

// blocking returns the red gates' findings, build errors first, once each however many gates report them.
func blocking(results []record.GateResult) []record.Finding {
	var all []record.Finding
	for _, result := range record.RedGates(results) {
		all = append(all, result.Blocking()...)
	}
	slices.SortStableFunc(all, func(a, b record.Finding) int {
		return cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind))
	})
	type place struct {
		file, test string
		line       int
	}
	seen := map[place][]string{}
	return slices.DeleteFunc(all, func(f record.Finding) bool {
		// One linter that wraps another adds its name to the message.
		at := place{f.File, string(f.TestID()), f.Line}
		repeated := slices.ContainsFunc(seen[at], func(message string) bool {
			return f.Test != "" && f.Kind != record.FindingGuard || strings.Contains(message, f.Message) ||
				strings.Contains(f.Message, message)
		})
		seen[at] = append(seen[at], f.Message)
		return repeated
	})
}

// rawOutput returns the part of a red gate's output that explains its failure. What is tolerated is not the
// step's to fix, so where there is any, only the passages about the rest are shown.
func rawOutput(result record.GateResult, limit int) string {
	blocking := result.Blocking()
	switch {
	case result.Kind == record.GateGuard && len(blocking) > 0, result.Kind == record.GateReview && len(blocking) > 0:
		return "" // Their output is only their findings.
	case len(blocking) > 0 && len(blocking) < len(result.Findings) && len(result.Alarms) == 0:
		return finding.About(result.Output, blocking, limit)
	}
	return finding.Explain(result.Output, blocking, limit)
}

// logIfKept returns the path of a gate's log, unless that was cleaned away or is on another machine.
func logIfKept(result record.GateResult) string {
	if _, err := os.Stat(result.Log); err != nil {
		return ""
	}
	return result.Log
}
