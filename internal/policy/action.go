package policy

import (
	"time"

	"gatekeeper/internal/record"
)

// ActionKind names something that the loop can do.
type ActionKind string

// The kinds of action. Any of them can also end with Halted or Done.
const (
	// Prepare switches to the run's branch and sets its workspace up. It ends with Prepared.
	Prepare ActionKind = "prepare"
	// Follow looks at the branch. It ends with Followed, or with Landed if it finds a step's commit there.
	Follow ActionKind = "follow"
	// Survey runs the gates on the last commit, if it has to. It ends with Surveyed.
	Survey ActionKind = "survey"
	// Attempt has an agent work on a step. It ends with Attempted.
	Attempt ActionKind = "attempt"
	// Merge carries a step's work over to the branch's new tip. It ends with Merged.
	Merge ActionKind = "merge"
	// Replay gives a step the changes of its earlier commit, on top of the branch's tip. It ends with Replayed.
	Replay ActionKind = "replay"
	// Check judges a step's work. It ends with Checked.
	Check ActionKind = "check"
	// Commit makes the commit of work that has passed. It ends with Committed or Refused.
	Commit ActionKind = "commit"
	// Land moves the branch to that commit. It ends with Landed.
	Land ActionKind = "land"
	// Wait sleeps until the agent can work again, or between two attempts.
	Wait ActionKind = "wait"

	// Diagnose and Replan ask a read-only agent about a step. They end with Diagnosed, Proposed or Unanswered.
	Diagnose ActionKind = "assess"
	Replan   ActionKind = "replan"
	// TakeAdvice acts on a diagnosis.
	TakeAdvice ActionKind = "take_advice"
	// Revise puts new steps in the place of one. It ends with Revised.
	Revise ActionKind = "revise"
	// GiveUp leaves a step that cannot pass. It ends with GaveUp.
	GiveUp ActionKind = "give_up"
	// SetAside keeps the work of a step that the run goes on without. It ends with KeptAside.
	SetAside ActionKind = "set_aside"
	// SkipUntaken skips a step whose condition can no longer hold.
	SkipUntaken ActionKind = "skip_untaken"
	// Rebrief sends finished work back to an agent, since the step has a note or text that none has read.
	Rebrief ActionKind = "rebrief"
	// HandOver leaves a step to the person whom the plan gives it to.
	HandOver ActionKind = "hand_over"

	// PlanRollback works out where a rollback leads. It ends with RollbackPlanned.
	PlanRollback ActionKind = "plan_rollback"
	// PlanRedo works out how finished steps are done again. It ends with RollbackPlanned or StepsAdded.
	PlanRedo ActionKind = "plan_redo"
	// Rewind moves the branch there. It ends with Rewound.
	Rewind ActionKind = "rewind"

	// CheckDebt sees whether owed tests pass. It ends with DebtPaid.
	CheckDebt ActionKind = "check_debt"
	// RecordMarks commits what no step's commit has carried. It ends with Moved.
	RecordMarks ActionKind = "record_marks"
	// Rejoin offers the branch the commits that it could not take before. It ends with Moved.
	Rejoin ActionKind = "rejoin"
	// Deliver merges the branch, or opens or updates its pull request. It ends with Delivered, or, where the
	// branch must first catch up, with CaughtUp or StepsAdded.
	Deliver ActionKind = "deliver"
	// DropMerge skips a step whose merge is no longer the one to make.
	DropMerge ActionKind = "drop_merge"
	// Watch waits for news of the pull request. It ends with StepsAdded, Diverged or Unfollowed.
	Watch ActionKind = "watch"
	// Stop ends the session. It ends with Stopped.
	Stop ActionKind = "stop"
)

// Action is what the loop is to do next.
type Action struct {
	Kind ActionKind
	// Step is a key, or zero for an action that is about the whole run.
	Step int
	// Allowance is the step's, from an Attempt or a Check on.
	Allowance int
	// Until is the end of a Wait.
	Until time.Time
	// Triggers are the reasons to reconsider the step.
	Triggers []record.Trigger
	// Request is what a PlanRollback or a PlanRedo is for.
	Request record.Request
	// CatchUp has a Deliver merge the base into the branch of a pull request first.
	CatchUp bool

	// State and Cause are those of a Stop; a GiveUp has only a Cause. Reason says more, where the cause does not say all.
	State  record.RunState
	Cause  record.Cause
	Reason string
	// Words are set on a Stop that has been worded already.
	Words *record.Stop
}

// ChangesNothing reports whether the action can be forgotten if the process dies in it, so that the
// state need not be saved before it.
func (a Action) ChangesNothing() bool {
	return a.Kind == Follow || a.Kind == Survey || a.Kind == Merge || a.Kind == TakeAdvice
}

func pause(cause record.Cause, step *record.Step) Action {
	action := Action{Kind: Stop, State: record.RunPaused, Cause: cause}
	if step != nil {
		action.Step = step.Key
	}
	return action
}

func act(kind ActionKind, step *record.Step) Action { return Action{Kind: kind, Step: step.Key} }
