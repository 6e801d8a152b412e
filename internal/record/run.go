// Package record holds the plain data that every floor shares. The JSON tags are the format of
// the store: fields may be added, but never renamed or reused.
package record

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// RunState says where a run stands.
type RunState string

// The states of a run.
const (
	RunPending   RunState = "pending"
	RunRunning   RunState = "running"
	RunWaiting   RunState = "waiting"
	RunPaused    RunState = "paused"
	RunCompleted RunState = "completed"
	RunFailed    RunState = "failed"
	RunCancelled RunState = "cancelled"
)

// Finished reports whether a run in this state can never continue.
func (s RunState) Finished() bool { return s == RunCompleted || s == RunCancelled }

// Active reports whether a process should be working on a run in this state. An active run whose
// checkout nobody holds has crashed.
func (s RunState) Active() bool { return s == RunPending || s == RunRunning || s == RunWaiting }

// Run is one execution of a plan on one branch.
type Run struct {
	ID string `json:"id" mask:"-"`
	// Revision counts saves; the store refuses one that is based on an older revision.
	Revision int `json:"-"`

	// Origin is the checkout that the run was started from.
	Origin string `json:"origin" mask:"-"`
	// Workspace is the private copy of that checkout in which agents and gates work.
	Workspace string `json:"workspace,omitempty" mask:"-"`
	// Worktree says that the run has a branch of its own, and leaves the checkout as it is.
	Worktree bool `json:"worktree,omitempty"`
	// Machine has those paths. It is empty in a store that no other machine shares.
	Machine string  `json:"machine,omitempty" mask:"-"`
	Remote  *Remote `json:"remote,omitempty" mask:"-"`
	// Clone tells the repository from another that is later made at the same path.
	Clone string `json:"clone" mask:"-"`
	// Branch is empty on a detached HEAD.
	Branch string `json:"branch" mask:"-"`
	// Head is the commit that the current step builds on, or empty before the first commit.
	Head CommitID `json:"head"`
	// Aside is the ref that has Head while the branch cannot take it.
	Aside Ref `json:"aside,omitempty"`

	// Plan is relative to the checkout's root, or absolute for a plan outside it.
	Plan  string `json:"plan" mask:"-"`
	Title string `json:"title"`

	State RunState `json:"state"`
	Stop  *Stop    `json:"stop,omitempty"`
	Wait  *Wait    `json:"wait,omitempty"`
	// Activity means something only while the run is running.
	Activity Activity `json:"activity,omitempty"`
	// Unstarted says that the run was saved by the queue, and that no process has begun it.
	Unstarted bool `json:"unstarted,omitempty"`

	// Again says that progress made by earlier runs does not count.
	Again    bool     `json:"again,omitempty"`
	Options  Options  `json:"options" mask:"-"`
	Delivery Delivery `json:"delivery" mask:"-"`

	Gates []Gate `json:"gates" mask:"-"`
	// Criteria are the plan's conditions for the whole that are not commands to run.
	Criteria []string `json:"criteria,omitempty"`
	// Revisions are what replanning has done to the plan, oldest first. Notes are the user's, for every step.
	Revisions []Revision `json:"revisions,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
	// Added are the steps that the run has given itself, oldest first.
	Added []Added `json:"added,omitempty"`
	// RolledBack says where the last rollback left the run.
	RolledBack *Rollback `json:"rolled_back,omitempty"`
	// Pace is how long its recent steps have taken.
	Pace time.Duration `json:"pace,omitempty"`
	// Surveyed says that the gates have had their run before the first step.
	Surveyed bool `json:"surveyed,omitempty"`
	// Leftovers are paths that gates are known to leave behind.
	Leftovers []string `json:"leftovers,omitempty" mask:"-"`
	// Debt is what the last commit owes.
	Debt Debt `json:"debt,omitzero"`
	// OldTests failed before the run, and still do on the last commit.
	OldTests []string `json:"old_tests,omitempty"`
	// Marks wait here for the next commit's message.
	Marks []Mark `json:"marks,omitempty"`
	// Rewinding says that a rollback has been decided, and is not finished.
	Rewinding bool `json:"rewinding,omitempty"`
	// Upgrade is set on a run from before workspaces, until its work has been moved into one.
	Upgrade *Upgrade `json:"upgrade,omitempty" mask:"-"`
	// LinkedWorktree is the git worktree that such a run had, if it had one.
	LinkedWorktree string `json:"linked_worktree,omitempty" mask:"-"`

	Usage     Usage         `json:"usage"`
	Elapsed   time.Duration `json:"elapsed"`
	CreatedAt time.Time     `json:"created_at"`
	UpdatedAt time.Time     `json:"updated_at"`
}

// Rollback is a run's head and its count of attempts, just after a rollback.
type Rollback struct {
	Head     CommitID `json:"head"`
	Attempts int      `json:"attempts"`
	// Redo says that it was made for a redo, which can still be undone once the run has gone on.
	Redo bool `json:"redo,omitempty"`
}

// IsJustRolledBack reports whether the run, with so many attempts, has not gone on since a rollback.
func (r *Run) IsJustRolledBack(attempts int) bool {
	last := r.RolledBack
	return last != nil && !r.Rewinding && last.Head == r.Head && last.Attempts == attempts
}

// CanUndo reports whether the last rollback of a run with so many attempts may be undone.
func (r *Run) CanUndo(attempts int) bool {
	return r.IsJustRolledBack(attempts) || r.RolledBack != nil && r.RolledBack.Redo && !r.Rewinding && !r.IsDelivered()
}

// IsDelivered reports whether the run has handed its commits on, so that none of them may be rewritten.
func (r *Run) IsDelivered() bool {
	return r.Remote != nil || r.Delivery.URL != "" || r.Delivery.Merged != ""
}

// HasStarted reports whether a process has begun the run and saved that. Until then it has no frozen
// plan, no attempts and no events.
func (r *Run) HasStarted() bool { return r.Revision > 0 && !r.Unstarted }

// IsApart reports whether the run leaves the user's checkout alone, so that others can run beside it.
func (r *Run) IsApart() bool { return r.Worktree || r.Remote != nil }

// Repository returns the remote's URL, or else the path of the checkout that the run was started from.
func (r *Run) Repository() string {
	if r.Remote != nil {
		return r.Remote.URL
	}
	return r.Origin
}

// Command returns how to type a subcommand so that it reaches this run. Several runs that are apart
// can be unfinished at once, so theirs name the run.
func (r *Run) Command(subcommand string) string {
	switch name, _, _ := strings.Cut(subcommand, " "); {
	case !r.IsApart():
		return "gatekeeper " + subcommand
	case !slices.Contains([]string{"resume", "pause", "cancel", "status", "summary", "log", "follow"}, name):
		return "gatekeeper " + subcommand + " --run " + r.ID
	}
	return "gatekeeper " + subcommand + " " + r.ID
}

// Remedy returns a subcommand for this run, with what it achieves.
func (r *Run) Remedy(subcommand, purpose string) Remedy {
	return Remedy{Command: r.Command(subcommand), Purpose: purpose}
}

// Options are the flags that outlast the process they were given to.
type Options struct {
	Agent         string    `json:"agent,omitempty"`
	Model         string    `json:"model,omitempty"`
	Attempts      int       `json:"attempts,omitempty"`
	MaxCost       float64   `json:"max_cost,omitempty"`
	MaxStepCost   float64   `json:"max_step_cost,omitempty"`
	MaxStepTokens int64     `json:"max_step_tokens,omitempty"`
	Until         time.Time `json:"until,omitzero"`
	// Baseline has every gate tolerate its old findings. Review, if set, overrides the config.
	Baseline bool  `json:"baseline,omitempty"`
	Review   *bool `json:"review,omitempty"`
	// Auto turns on review, assessment and replanning, with more attempts.
	Auto      bool `json:"auto,omitempty"`
	KeepGoing bool `json:"keep_going,omitempty"`
	Approve   bool `json:"approve,omitempty"`
	NoSandbox bool `json:"no_sandbox,omitempty"`
}

// NoCap is the value of a cap among Options that the user has lifted. Zero leaves a cap as it was.
const NoCap = -1

// With adds the flags that were given later.
func (o Options) With(given Options) Options {
	if given.Agent != "" && given.Agent != o.Agent {
		o.Agent, o.Model = given.Agent, "" // That model was another agent's.
	}
	o.Model = cmp.Or(given.Model, o.Model)
	o.Attempts = cmp.Or(given.Attempts, o.Attempts)
	o.MaxCost = cmp.Or(given.MaxCost, o.MaxCost)
	o.MaxStepCost = cmp.Or(given.MaxStepCost, o.MaxStepCost)
	o.MaxStepTokens = cmp.Or(given.MaxStepTokens, o.MaxStepTokens)
	o.Baseline, o.Review = o.Baseline || given.Baseline, cmp.Or(given.Review, o.Review)
	o.Auto, o.KeepGoing, o.Approve = o.Auto || given.Auto, o.KeepGoing || given.KeepGoing, o.Approve || given.Approve
	o.NoSandbox = o.NoSandbox || given.NoSandbox
	if !given.Until.IsZero() {
		o.Until = given.Until
	}
	return o
}

// Delivery says where a run on its own branch came from and what happens to it at the end.
type Delivery struct {
	// Target is the branch that was checked out when the run made its own.
	Target string `json:"target,omitempty"`
	// Prepared says that the checkout has been switched to the run's branch, if it is to be.
	Prepared    bool     `json:"prepared,omitempty"`
	Merge       bool     `json:"merge,omitempty"`
	Merged      CommitID `json:"merged,omitempty"`
	PullRequest bool     `json:"pull_request,omitempty"`
	URL         string   `json:"url,omitempty"`
	// Pushed is the last commit that the pull request was given. Stale says that it lacks something since.
	Pushed CommitID `json:"pushed,omitempty"`
	Stale  bool     `json:"stale,omitempty"`
	// Following is set for as long as the pull request is to be watched.
	Following *Following `json:"following,omitempty"`
}

// Upgrade says what a run from before workspaces has in its checkout.
type Upgrade struct {
	// Steps has the tree that each begun step started from, by key.
	Steps map[int]Tree `json:"steps,omitempty"`
	// MovedPlan is where an uncommitted step has moved the plan.
	MovedPlan string `json:"moved_plan,omitempty"`
}

// Activity says what a running run is busy with.
type Activity string

// The activities. An agent is coding in a step's first attempt, and fixing in a later one.
const (
	ActivityPreparing  Activity = "preparing"
	ActivityCoding     Activity = "coding"
	ActivityFixing     Activity = "fixing"
	ActivityTesting    Activity = "testing"
	ActivityReviewing  Activity = "reviewing"
	ActivityAssessing  Activity = "assessing"
	ActivityCommitting Activity = "committing"
)

// Wait describes a run that is waiting for its agent to become available, between attempts, for its pull
// request, or in the queue.
type Wait struct {
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// Cause is the machine-readable reason that a run stopped.
type Cause string

// The causes of a stop.
const (
	CauseAttempts    Cause = "attempts"
	CauseBlocked     Cause = "blocked"
	CauseManual      Cause = "manual"
	CauseRequested   Cause = "requested"
	CauseSteps       Cause = "steps"
	CauseInterrupted Cause = "interrupted"
	CauseCrashed     Cause = "crashed"
	CauseCost        Cause = "cost"
	CauseStepCost    Cause = "step_cost"
	CauseStepTokens  Cause = "step_tokens"
	CauseDeadline    Cause = "deadline"
	CauseAgent       Cause = "agent"
	CauseGate        Cause = "gate"
	CauseReview      Cause = "review"
	CauseReplan      Cause = "replan"
	CauseEscalated   Cause = "escalated"
	CauseApproval    Cause = "approval"
	CauseParked      Cause = "parked"
	CauseOwed        Cause = "owed"
	CauseCheckout    Cause = "checkout"
	CauseLostCommit  Cause = "lost_commit"
	CausePlanMissing Cause = "plan_missing"
	CauseDelivery    Cause = "delivery"
	CauseFollow      Cause = "follow"
	CauseFollowCost  Cause = "follow_cost"
	CausePush        Cause = "push"
	CauseError       Cause = "error"
)

// Stop says why a run is not going on, and what a person can do about it.
type Stop struct {
	Cause   Cause    `json:"cause"`
	Reason  string   `json:"reason"`
	Details []string `json:"details,omitempty"`
	Next    []Remedy `json:"next,omitempty"`
}

// Remedy is a command to type, and what it achieves.
type Remedy struct {
	Command string `json:"command"`
	Purpose string `json:"purpose"`
}

// MarkKind is a fact about a step that has no commit of its own to travel in.
type MarkKind string

// The kinds of mark.
const (
	MarkSkipped   MarkKind = "skipped"
	MarkConfirmed MarkKind = "confirmed"
	MarkReopened  MarkKind = "reopened"
	MarkFailed    MarkKind = "failed"
	// MarkRevised has a Revision, and no step.
	MarkRevised MarkKind = "revised"
	// MarkPaid is about no step. It calls for a commit, whose trailers then show that nothing is owed.
	MarkPaid MarkKind = "paid"
)

// Mark records a person's decision about a step.
type Mark struct {
	Kind     MarkKind  `json:"kind"`
	StepID   string    `json:"step" mask:"-"`
	Revision *Revision `json:"revision,omitempty"`
}

// Request is what a person asks of a run.
type Request struct {
	ID   int         `json:"-"`
	Kind RequestKind `json:"kind"`
	// Steps holds step keys.
	Steps []int `json:"steps,omitempty"`
	// Text is a note, which a redo may have too, or the reason for a rejection. All sends a note to every step.
	Text string `json:"text,omitempty"`
	All  bool   `json:"all,omitempty"`
	// Attempt is the number of the one that a rollback returns to, or that is approved or rejected.
	Attempt int `json:"attempt,omitempty"`
	// Seq names that one exactly, for an approval or a rejection: a check of a fix by hand repeats a number.
	Seq int `json:"seq,omitempty"`
}

// RequestKind names a request.
type RequestKind string

// The kinds of request.
const (
	RequestPause          RequestKind = "pause"
	RequestPauseAfterStep RequestKind = "pause_after_step"
	RequestCancel         RequestKind = "cancel"
	RequestSkip           RequestKind = "skip"
	RequestDone           RequestKind = "done"
	RequestRedo           RequestKind = "redo"
	RequestFollow         RequestKind = "follow"
	RequestNote           RequestKind = "note"
	RequestApprove        RequestKind = "approve"
	RequestReject         RequestKind = "reject"
	RequestRollback       RequestKind = "rollback"
	RequestUndoRollback   RequestKind = "undo_rollback"
	// RequestReload has, as its Text, a digest of the files that the user vouches for.
	RequestReload RequestKind = "reload"
)
