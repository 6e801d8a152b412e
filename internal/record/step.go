package record

import (
	"time"
)

// StepState says where a step stands.
type StepState string

// The states of a step.
const (
	StepPending   StepState = "pending"
	StepRunning   StepState = "running"
	StepCompleted StepState = "completed"
	StepFailed    StepState = "failed"
	StepSkipped   StepState = "skipped"
	StepManual    StepState = "manual"
)

// Settled reports whether a step in this state needs no more attempts.
func (s StepState) Settled() bool { return s == StepCompleted || s == StepSkipped || s == StepManual }

// Loss says what became of a finished step's commit.
type Loss string

// The ways to lose a commit. A rebase is not one.
const (
	LossDropped  Loss = "dropped"
	LossReverted Loss = "reverted"
	LossSquashed Loss = "squashed"
)

// Basis says why a step counts as done although no run did it.
type Basis string

// The user's ways to say that a step is done.
const (
	BasisTicked     Basis = "ticked"
	BasisCheckpoint Basis = "checkpoint"
)

// Phrase returns the basis as the end of "steps that".
func (b Basis) Phrase() string {
	if b == BasisTicked {
		return "the plan has ticked"
	}
	return "the checkpoint records as done"
}

// Step is a plan's step as one run knows it.
type Step struct {
	// Key ties attempts to the step within a run. Unlike ID, it survives edits to the step itself.
	Key      int       `json:"key"`
	ID       string    `json:"id" mask:"-"`
	Position int       `json:"position"`
	Title    string    `json:"title"`
	State    StepState `json:"state"`
	// Human says that the plan gives the step to a person, and not to an agent.
	Human bool `json:"human,omitempty"`
	// Added is set on a step that is not the plan's.
	Added AddedKind `json:"added,omitempty"`

	// Attempts counts those that were spent, and the one in progress. It is derived from the step's
	// attempts. Allowance is the count at which the step fails.
	Attempts  int `json:"attempts"`
	Allowance int `json:"allowance"`
	// Work is what the step has so far. It is nil before the step begins, and once it is settled.
	Work  *Work `json:"work,omitempty"`
	Phase Phase `json:"phase,omitempty"`
	// Earlier is set from a redo until the step is committed again.
	Earlier *Earlier `json:"earlier,omitempty"`

	Commit  CommitID `json:"commit,omitempty"`
	Summary string   `json:"summary,omitempty"`
	Flags   []Flag   `json:"flags,omitempty"`
	Evidence
	// Inherited says that an earlier run settled the step.
	Inherited bool  `json:"inherited,omitempty"`
	Loss      Loss  `json:"loss,omitempty"`
	Basis     Basis `json:"basis,omitempty"`
	// Unchecked are its acceptance criteria, if it was committed with no review of them.
	Unchecked []string `json:"unchecked,omitempty"`
	// SetAside is the ref that holds a skipped step's changes.
	SetAside Ref `json:"set_aside,omitempty"`

	// DependsOn and When are positions, as the plan's fields give them. Declared says that it states its dependencies.
	DependsOn  []int `json:"depends_on,omitempty"`
	Declared   bool  `json:"declared,omitempty"`
	When       int   `json:"when,omitempty"`
	WhenFailed bool  `json:"when_failed,omitempty"`
	// NeedsApproval and MaxAttempts are the plan's fields for this step.
	NeedsApproval bool `json:"needs_approval,omitempty"`
	MaxAttempts   int  `json:"max_attempts,omitempty"`
	// Reason says why the run itself set it aside or skipped it.
	Reason string `json:"reason,omitempty"`

	// Files and Estimate are the plan's. Expected is how long similar steps have taken.
	Files    []string      `json:"files,omitempty" mask:"-"`
	Estimate time.Duration `json:"estimate,omitempty"`
	Expected time.Duration `json:"expected,omitempty"`
	Advice   Advice        `json:"advice,omitzero"`
	// Restored is the Seq of an earlier attempt whose tree the next one starts from.
	Restored int `json:"restored,omitempty"`
	// Forebears are the keys of the steps that replanning has replaced by this one.
	Forebears []int `json:"forebears,omitempty"`

	Usage   Usage         `json:"usage"`
	Elapsed time.Duration `json:"elapsed"`
}

// Settled reports whether the step needs no more attempts.
func (s *Step) Settled() bool { return s.State.Settled() || s.Phase == PhaseBranched }

// Held reports whether the step has passed its checks, and waits for approval.
func (s *Step) Held() bool { return s.Phase == PhaseHeld }

// InProgress reports whether the step has been begun, and is neither settled nor parked.
func (s *Step) InProgress() bool { return s.Work != nil && !s.Settled() && s.Phase != PhaseParked }

// Own returns the attempts at the step, among some of its run's.
func (s *Step) Own(attempts []*Attempt) (own []*Attempt) {
	for _, a := range attempts {
		if a.StepKey == s.Key && !a.Kind.IsConsultation() {
			own = append(own, a)
		}
	}
	return own
}

// Reopened returns the step as it was before any attempt, under a new key. The user's notes stay.
func (s *Step) Reopened(key int) Step {
	return Step{
		Key: key, ID: s.ID, Position: s.Position, Title: s.Title, State: StepPending, Human: s.Human, Added: s.Added,
		DependsOn: s.DependsOn, Declared: s.Declared, When: s.When, WhenFailed: s.WhenFailed,
		NeedsApproval: s.NeedsApproval, MaxAttempts: s.MaxAttempts,
		Files: s.Files, Estimate: s.Estimate, Expected: s.Expected, Advice: Advice{Notes: s.Advice.Notes},
	}
}

// AwaitsPerson reports whether the run has reached a person's step, and waits there.
func (s *Step) AwaitsPerson() bool { return s.Human && s.State == StepManual && s.Commit == "" }

// HasCommit reports whether the step is finished, and the branch has its commit.
func (s *Step) HasCommit() bool { return s.Commit != "" && s.Loss == "" }

// Diffstat is the size of a commit's change.
type Diffstat struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}
