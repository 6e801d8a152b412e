package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/text"
)

// Gate is a check that gatekeeper runs itself.
type Gate struct {
	Name string `json:"name"`
	// Run is a shell line, and Dir its folder relative to the checkout's root.
	Run string `json:"run"`
	Dir string `json:"dir,omitempty"`
	// Timeout is zero unless the config sets one.
	Timeout time.Duration `json:"timeout,omitempty"`
	// FirstRun is how long the gate took before the first step.
	FirstRun time.Duration `json:"first_run,omitempty"`
	// HasChecked says that the gate has had something to check in this run, so that finding
	// nothing now means that its tests were taken away.
	HasChecked bool `json:"has_checked,omitempty"`

	// Baseline says that the gate tolerates the findings that it had before the run.
	Baseline bool `json:"baseline,omitempty"`
	// JUnit is a pattern for the reports that it writes, if they are not in a usual place.
	JUnit string `json:"junit,omitempty"`
	// Kind is empty for a configured gate whose purpose cannot be told.
	Kind GateKind `json:"kind,omitempty"`

	// FromPlan marks a command that the plan gives: for one step if StepsOwn, and otherwise for all.
	FromPlan bool `json:"from_plan,omitempty"`
	StepsOwn bool `json:"steps_own,omitempty"`
	// LastOnly says that it was red at the start, and has not passed since.
	LastOnly bool `json:"last_only,omitempty"`

	// WasRed says that it failed before the first step, so that its old failures may be tolerated.
	WasRed bool `json:"was_red,omitempty"`

	// Ecosystem is set only on a detected gate.
	Ecosystem string `json:"ecosystem,omitempty"`
	// Source is the file, and the line if that is known, where a detected gate was found.
	Source string `json:"source,omitempty"`
	// FromCI says that the project's CI runs it, and Unusable that it gave no verdict at the start and so binds no step.
	FromCI   bool `json:"from_ci,omitempty"`
	Unusable bool `json:"unusable,omitempty"`
	// Fix is what a person does when the gate cannot start.
	Fix string `json:"fix,omitempty"`
	// Autofix is a shell line that corrects what the gate would find.
	Autofix string `json:"autofix,omitempty"`
	// AddedBy is the key of the step whose changes brought the gate, or zero.
	AddedBy int `json:"added_by,omitempty"`
}

// Detected reports whether the gate came from CI or a manifest rather than the config.
func (g Gate) Detected() bool { return g.Ecosystem != "" }

// GateKind says what a gate checks.
type GateKind string

// The kinds of gate, in the order that they run.
const (
	GateBuild GateKind = "build"
	GateLint  GateKind = "lint"
	GateTest  GateKind = "test"
	// The rest are gatekeeper's own.
	GateHook   GateKind = "hook"
	GateGuard  GateKind = "guard"
	GateReview GateKind = "review"
)

// BuiltIn reports whether the kind is one that no config or manifest can give a gate.
func (k GateKind) BuiltIn() bool { return k == GateHook || k == GateGuard || k == GateReview }

// GateStatus is the result of running a gate.
type GateStatus string

// The results of a gate.
const (
	GatePassed GateStatus = "passed"
	// GateEmpty means that the gate found nothing to check. It neither fails a step nor verifies it.
	GateEmpty GateStatus = "empty"
	// GateTolerated means that the gate failed, but only with findings that are old or owed.
	GateTolerated GateStatus = "tolerated"
	// GateSkipped means that a failed build, or a test that still fails, made the gate pointless.
	GateSkipped       GateStatus = "skipped"
	GateFailed        GateStatus = "failed"
	GateTimedOut      GateStatus = "timed_out"
	GateCouldNotStart GateStatus = "could_not_start"
)

// Red reports whether the status stands in the way of a commit.
func (s GateStatus) Red() bool {
	return s != GatePassed && s != GateEmpty && s != GateTolerated && s != GateSkipped
}

// Phrase returns the status as the end of a sentence about a gate.
func (s GateStatus) Phrase() string {
	switch s {
	case GateEmpty:
		return "found nothing to check"
	case GateTolerated:
		return "has only old or owed findings"
	case GateSkipped:
		return "was skipped, since the build failed"
	case GateTimedOut:
		return "timed out"
	case GateCouldNotStart:
		return "could not start"
	default:
		return string(s)
	}
}

// GateResult is one run of one gate or commit hook.
type GateResult struct {
	Name     string        `json:"name" mask:"-"`
	Run      string        `json:"run"`
	Kind     GateKind      `json:"kind,omitempty"`
	FromPlan bool          `json:"from_plan,omitempty"`
	Status   GateStatus    `json:"status"`
	ExitCode int           `json:"exit_code"`
	Duration time.Duration `json:"duration"`
	// Output holds what a red gate printed, or the parts of that which explain its failure.
	Output string `json:"output,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Log is the path of a red gate's whole output.
	Log string `json:"log,omitempty" mask:"-"`
	// OldTests are the failing tests that it tolerated because they failed before the run.
	OldTests []string `json:"old_tests,omitempty"`

	Findings []Finding `json:"findings,omitempty"`
	// Flaky are tests that failed, and then passed on the same tree.
	Flaky []TestID `json:"flaky,omitempty"`
	// Reused says that the gate did not run, having passed on the same tree before.
	Reused bool `json:"reused,omitempty"`

	// Partial says that a failure kept some of its checks from running.
	Partial bool `json:"partial,omitempty"`

	// The rest is needed only while the result is judged, and is not stored.
	Tests Tests `json:"-"`
	// Alarms are lines that announce an error and belong to no finding.
	Alarms []string `json:"-"`
	// Denied says that the sandbox seems to have made it fail. Fix then says what to allow.
	Denied bool `json:"-"`
	// Baseline is the gate's own setting.
	Baseline bool `json:"-"`
	// Overflow says that not every finding was kept, and Unlisted that tests ran whose names are unknown.
	Overflow, Unlisted bool `json:"-"`
}

// FailedWith returns the red result of a gate that runs no command.
func FailedWith(name string, kind GateKind, fix string, findings []Finding) GateResult {
	r := GateResult{Name: name, Kind: kind, Status: GateFailed, Fix: fix, Findings: findings}
	r.Output = strings.Join(r.Highlights(50), "\n")
	return r
}

// Phrase returns the result as the end of a sentence about its gate.
func (r GateResult) Phrase() string {
	switch {
	case r.Status == GateTolerated && r.Partial:
		return "has only old or owed findings, but they keep some of its checks from running"
	case r.Reused:
		return "passed on this tree already"
	case r.Status == GateTolerated && r.Owes():
		return "has only owed failures"
	case r.Status == GateTolerated && len(r.Findings) == 0:
		return "fails in its own folder, as it did before the run"
	case r.Status == GateTolerated && len(r.OldTests) == len(r.Findings):
		return "has only " + text.Count(len(r.OldTests), "old failing test")
	case r.Status == GateTolerated:
		return "has only " + text.Count(len(r.Findings), "old finding")
	}
	return r.Status.Phrase()
}

// Highlights returns about n lines that say why a gate is red: its blocking findings, or else the
// end of its output.
func (r GateResult) Highlights(n int) []string {
	blocking := r.Blocking()
	if len(blocking) == 0 {
		return text.LastLines(r.Output, n)
	}
	var lines []string
	for _, f := range blocking[:min(len(blocking), n)] {
		lines = append(lines, text.Line(f.String(), 300))
	}
	if len(blocking) > n {
		lines = append(lines, fmt.Sprintf("and %d more", len(blocking)-n))
	}
	return lines
}

// Owes reports whether any of the findings is owed.
func (r GateResult) Owes() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Owed })
}

// ListsEveryTest reports whether a test that the result lacks has really gone, rather than been
// hidden by a failure.
func (r GateResult) ListsEveryTest() bool {
	return !r.Status.Red() && r.Status != GateSkipped && !r.Owes() && !r.Unlisted && !r.Partial
}

// Abridged returns the result as it is stored: with the first of its findings, the blocking ones first.
func (r GateResult) Abridged() GateResult {
	const most = 500
	if len(r.Findings) > most {
		tolerated := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Tolerated })
		r.Findings = append(r.Blocking(), tolerated...)[:most]
	}
	return r
}

// Blocking returns the findings that are not tolerated.
func (r GateResult) Blocking() []Finding {
	var blocking []Finding
	for _, f := range r.Findings {
		if !f.Tolerated {
			blocking = append(blocking, f)
		}
	}
	return blocking
}

// OldTests returns the failing tests that some results tolerated because they failed before the run.
func OldTests(results []GateResult) (names []string) {
	for _, r := range results {
		names = append(names, r.OldTests...)
	}
	return names
}

// RedGates returns the results that stand in the way of a commit.
func RedGates(results []GateResult) []GateResult {
	var red []GateResult
	for _, r := range results {
		if r.Status.Red() {
			red = append(red, r)
		}
	}
	return red
}
