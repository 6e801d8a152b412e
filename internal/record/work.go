package record

// Phase says what an open or failed step is waiting for. It is empty while that is an agent.
type Phase string

// The phases of a step.
const (
	// PhaseUnchecked means that its work needs only the checks.
	PhaseUnchecked Phase = "unchecked"
	// PhaseFixed means that the user has changed its work, which is to be checked with no agent.
	PhaseFixed Phase = "fixed"
	// PhaseFixedOnBranch means that the user's commits are to be checked alone, without its work.
	PhaseFixedOnBranch Phase = "fixed_on_branch"
	// PhaseHeld means that it has passed, and waits for approval.
	PhaseHeld Phase = "held"
	// PhasePassed means that it is ready for its commit, and PhaseCommitted that the branch is to move there.
	PhasePassed    Phase = "passed"
	PhaseCommitted Phase = "committed"
	// PhaseParked means that it failed, and that the run went on without it for now.
	PhaseParked Phase = "parked"
	// PhaseBranched means that it failed, and that the plan has a step for that case.
	PhaseBranched Phase = "branched"
)

// Work is a step's uncommitted changes.
type Work struct {
	// Tree is the commit Base with the changes. Ref keeps it, and is empty if there are none.
	Base CommitID `json:"base"`
	Tree Tree     `json:"tree"`
	Ref  Ref      `json:"ref,omitempty"`
	// Start is the tree from which the step's changes are measured. It is Base's, unless the user
	// has committed some of the step's work.
	Start Tree `json:"start"`
	// OnBranch says that they have.
	OnBranch bool `json:"on_branch,omitempty"`
	// Conflicts are the files whose changes were dropped, because the branch has changed them too.
	Conflicts []string `json:"conflicts,omitempty" mask:"-"`
	// Incomplete says that Tree is known to lack the step's work, so an idle agent cannot pass with it.
	Incomplete bool `json:"incomplete,omitempty"`
	// Approved says that a person has approved these changes.
	Approved bool `json:"approved,omitempty"`
	// MovedPlan is where Tree has the plan, if the step has moved it.
	MovedPlan string `json:"moved_plan,omitempty" mask:"-"`
}

// Progress is what a branch's history says of one step.
type Progress struct {
	// State is completed, manual, skipped or failed; or pending, with a Loss.
	State   StepState
	Loss    Loss
	Commit  CommitID
	RunID   string
	Summary string
	Flags   []Flag
	Evidence
	// Reviewed says that a review passed it. If none did, Unchecked has its acceptance criteria.
	Reviewed  bool
	Unchecked []string
	// Edited says that the step's text has changed since.
	Edited bool
}

// Position is all that a rollback changes, so that going to one undoes going to another.
type Position struct {
	Head  CommitID `json:"head"`
	Steps []*Step  `json:"steps"`
	Marks []Mark   `json:"marks"`
	// Redo says that the steps which it reopens keep their earlier work.
	Redo bool `json:"redo,omitempty"`
}
