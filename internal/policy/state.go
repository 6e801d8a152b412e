// Package policy is a run's state machine. Next says what to do, and Apply what follows from an
// event. Both are pure: they read no clock, file or store, and leave their arguments as they were.
package policy

import (
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// State is a run, with its steps and attempts. Apply returns a new State that shares the steps and
// attempts which it did not change, so they are never modified in place.
type State struct {
	Run      record.Run
	Steps    []*record.Step
	Attempts []*record.Attempt
	Session  Session
	// News are the lines that the last event adds to the run's log.
	News []record.Event
}

// Mode says why a process has the run.
type Mode int

// The modes.
const (
	// Closed means that no process has it.
	Closed Mode = iota
	// Steering carries out a person's request on a stopped run, and starts no attempt.
	Steering
	// Working goes on with the plan.
	Working
)

// Session is what one process knows of a run. It is never saved.
type Session struct {
	Mode Mode
	// Active is the action in progress, if any.
	Active *Action
	// Halt is the stop that has been decided, and not yet made.
	Halt *Action

	// firstAttempt is how many attempts the run had when the session began.
	firstAttempt int
	// landed counts the steps that were committed since the user last asked for the run.
	landed int
	// followed says that the branch has been looked at since anything slow was done.
	followed bool
	prepared bool
	// surveyed is the commit that the gates' memory is known to fit.
	surveyed *record.CommitID
	// waitedFor is the Seq of the last attempt whose fault or delay has been waited out.
	waitedFor int
	// escalation says why the current step needs a person.
	escalation string
	rollback   *record.Request
	reload     *record.Request
	// redo is a request about finished steps that has yet to be carried out.
	redo *record.Request
	// caughtUp says that the base has been merged in, and behind that the pull request conflicts with it.
	caughtUp, behind bool
	// These keep what can fail harmlessly at the end of a run from being tried for ever.
	triedMarks, triedRejoin bool
}

// Stopped reports whether the loop has nothing more to do.
func (s State) Stopped() bool { return s.Session.Mode == Closed }

// Step returns the step with a key, or nil.
func (s State) Step(key int) *record.Step {
	return find(s.Steps, func(step *record.Step) bool { return step.Key == key })
}

// AttemptsAt returns a step's attempts, oldest first, less its consultations.
func (s State) AttemptsAt(step *record.Step) []*record.Attempt { return step.Own(s.Attempts) }

// LastAttempt returns the latest of those, or nil.
func (s State) LastAttempt(step *record.Step) *record.Attempt {
	for _, a := range slices.Backward(s.Attempts) {
		if a.StepKey == step.Key && !a.Kind.IsConsultation() {
			return a
		}
	}
	return nil
}

// OpenAttempt returns the attempt or consultation that has no outcome yet, or nil.
func (s State) OpenAttempt() *record.Attempt {
	if n := len(s.Attempts); n > 0 && s.Attempts[n-1].Open() {
		return s.Attempts[n-1]
	}
	return nil
}

// recent returns the attempts and consultations that this session has made for a step.
func (s State) recent(step *record.Step) []*record.Attempt {
	var attempts []*record.Attempt
	for _, a := range s.Attempts[s.Session.firstAttempt:] {
		if a.StepKey == step.Key {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// newKey returns a key that no step has, or had when an attempt was made at it.
func (s State) newKey() int {
	highest := 0
	for _, step := range s.Steps {
		highest = max(highest, step.Key)
	}
	for _, a := range s.Attempts {
		highest = max(highest, a.StepKey)
	}
	return highest + 1
}

func find(steps []*record.Step, wanted func(*record.Step) bool) *record.Step {
	if i := slices.IndexFunc(steps, wanted); i >= 0 {
		return steps[i]
	}
	return nil
}

// Limits are the settings that bound a run.
type Limits struct {
	// Attempts is a step's allowance, unless the plan gives it another.
	Attempts int
	// Steps stops the run after that many commits, unless it is zero.
	Steps int
	// MaxBackoff bounds the total wait for a service that stays overloaded or unreachable.
	MaxBackoff time.Duration
	// RetryDelay is the wait after a step's first failed attempt, or zero for none.
	RetryDelay time.Duration
	// MaxCost and MaxStepCost are in US dollars, and zero for no cap.
	MaxCost, MaxStepCost float64
	// MaxStepTokens is zero for no cap.
	MaxStepTokens int64
	// ReviewRounds is how many times a review may send a step back, or zero for any number.
	ReviewRounds int
	// Assess and Replan say which agents may be asked about a step that passes the Thresholds.
	Assess, Replan bool
	Thresholds     Thresholds
	// FollowRounds and FollowCost bound what is done for a pull request. A cost of zero is no cap.
	FollowRounds int
	FollowCost   float64
}

// Thresholds say when a failing step is reconsidered.
type Thresholds struct {
	TimeRatio, AttemptsRatio  float64
	UnexpectedFiles, Failures int
}
