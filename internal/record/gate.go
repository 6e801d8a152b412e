package record

import "time"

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

	// Ecosystem and Kind are set only on a detected gate.
	Ecosystem string   `json:"ecosystem,omitempty"`
	Kind      GateKind `json:"kind,omitempty"`
	// Fix is what a person does when the gate cannot start.
	Fix string `json:"fix,omitempty"`
	// AddedBy is the key of the step whose changes brought the gate, or zero.
	AddedBy int `json:"added_by,omitempty"`
}

// Detected reports whether the gate came from a manifest rather than the config.
func (g Gate) Detected() bool { return g.Ecosystem != "" }

// GateKind says what a detected gate checks.
type GateKind string

// The kinds of gate, in the order that they run.
const (
	GateBuild GateKind = "build"
	GateLint  GateKind = "lint"
	GateTest  GateKind = "test"
)

// GateStatus is the result of running a gate.
type GateStatus string

// The results of a gate.
const (
	GatePassed GateStatus = "passed"
	// GateEmpty means that the gate found nothing to check. It neither fails a step nor verifies it.
	GateEmpty         GateStatus = "empty"
	GateFailed        GateStatus = "failed"
	GateTimedOut      GateStatus = "timed_out"
	GateCouldNotStart GateStatus = "could_not_start"
)

// Red reports whether the status stands in the way of a commit.
func (s GateStatus) Red() bool { return s != GatePassed && s != GateEmpty }

// Phrase returns the status as the end of a sentence about a gate.
func (s GateStatus) Phrase() string {
	switch s {
	case GateEmpty:
		return "found nothing to check"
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
	Name     string        `json:"name"`
	Run      string        `json:"run"`
	Status   GateStatus    `json:"status"`
	ExitCode int           `json:"exit_code"`
	Duration time.Duration `json:"duration"`
	// Output holds the head and tail of what a red gate printed.
	Output string `json:"output,omitempty"`
	Fix    string `json:"fix,omitempty"`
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
