package record

import (
	"slices"
	"time"
)

// Outcome says how an attempt ended.
type Outcome string

// The outcomes of an attempt. One that is still running has none.
const (
	OutcomePassed      Outcome = "passed"
	OutcomeGateFailed  Outcome = "gate_failed"
	OutcomeAgentFailed Outcome = "agent_failed"
	OutcomeNoChange    Outcome = "no_change"
	// OutcomeRejected means that the attempt left the repository in a state that cannot be committed.
	OutcomeRejected    Outcome = "rejected"
	OutcomeBlocked     Outcome = "blocked"
	OutcomeInterrupted Outcome = "interrupted"
	// OutcomeUnavailable means that the agent could not work, for a reason given as a Fault.
	OutcomeUnavailable Outcome = "unavailable"
	// OutcomeUnreviewed means that the gates passed, and the reviewer gave no verdict.
	OutcomeUnreviewed Outcome = "unreviewed"
	// OutcomeReplan means that the agent asked for the step to be changed.
	OutcomeReplan Outcome = "replan"
	// OutcomeHeld means that it passed, and waits for a person's approval; OutcomeDeclined that they refused.
	OutcomeHeld     Outcome = "held"
	OutcomeDeclined Outcome = "declined"
	// OutcomeAdvised ends a consultation.
	OutcomeAdvised Outcome = "advised"
)

// Spent reports whether the outcome uses up one of the step's attempts.
func (o Outcome) Spent() bool {
	return o != "" && o != OutcomeInterrupted && o != OutcomeUnavailable && o != OutcomeUnreviewed && o != OutcomeAdvised
}

// Green reports whether the attempt passed every gate.
func (o Outcome) Green() bool { return o == OutcomePassed || o == OutcomeHeld }

// AttemptKind says who made what an attempt judges. It is empty where an agent worked on the step.
type AttemptKind string

// The other kinds. A consultation asks an agent about the step, and is stored as an attempt only for
// its logs, its cost and its recovery.
const (
	// AttemptByHand checks the user's own changes.
	AttemptByHand AttemptKind = "by_hand"
	// AttemptRecheck checks an earlier attempt's work again.
	AttemptRecheck AttemptKind = "recheck"
	// AttemptReplay checks the changes of a step's earlier commit, on top of what a redo has changed.
	AttemptReplay AttemptKind = "replay"
	AttemptAssess AttemptKind = "assess"
	AttemptReplan AttemptKind = "replan"
)

// IsConsultation reports whether an agent was asked about the step, and did not work on it.
func (k AttemptKind) IsConsultation() bool { return k == AttemptAssess || k == AttemptReplan }

// Attempt is one agent process working on one step, and the judgement of what it left.
type Attempt struct {
	// Seq is unique within a run. Number counts within the step, and repeats after an attempt
	// that was not spent.
	Seq     int         `json:"seq"`
	StepKey int         `json:"step_key"`
	Number  int         `json:"number"`
	Kind    AttemptKind `json:"kind,omitempty"`
	Model   string      `json:"model,omitempty" mask:"-"`

	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Detail is the end of the agent's output, kept when the agent itself failed.
	Detail string  `json:"detail,omitempty"`
	Fault  *Fault  `json:"fault,omitempty"`
	Report *Report `json:"report,omitempty"`
	// LastWords are the agent's last message. They stand in for a missing summary only once its work has passed.
	LastWords string `json:"last_words,omitempty"`
	// Brief says how many tokens each part of its prompt had.
	Brief []BriefPart `json:"brief,omitempty" mask:"-"`
	// Refused lists the tool calls that the agent's permissions denied.
	Refused []string     `json:"refused,omitempty"`
	Gates   []GateResult `json:"-"`
	// Debt is what its tree owes, and RemovedTests are the losses that its report justified.
	Debt         Debt          `json:"debt,omitzero"`
	RemovedTests []RemovedTest `json:"removed_tests,omitempty"`
	Evidence
	// Notices are for the summary, each as the end of a sentence about the step.
	Notices []string `json:"notices,omitempty"`

	// Base is the commit that Tree builds on.
	Base CommitID `json:"base"`
	// Rewrites maps the files that only hooks and gates have changed to their new blobs.
	Rewrites map[string]string `json:"rewrites,omitempty"`
	// Tree is what the attempt left, and Snapshot the ref that keeps it.
	Tree     Tree `json:"tree,omitempty"`
	Snapshot Ref  `json:"snapshot,omitempty"`
	// Files are the first few hundred paths in which Tree differs from the step's start.
	Files []string `json:"files,omitempty" mask:"-"`
	// Commits were made of Tree once it had passed, the latest last. Any of them may have reached the
	// branch. Flags are theirs.
	Commits []CommitID `json:"commits,omitempty"`
	Flags   []Flag     `json:"flags,omitempty"`
	// Folded lists the commits made during the attempt. HistoryRefs keep those, or whatever else
	// was done to the branch.
	Folded      []string `json:"folded,omitempty"`
	HistoryRefs []Ref    `json:"history_refs,omitempty"`

	Usage     Usage     `json:"usage"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Open reports whether the attempt has yet to get its outcome.
func (a *Attempt) Open() bool { return a.EndedAt.IsZero() }

// ByHand reports whether the attempt checked the user's own changes.
func (a *Attempt) ByHand() bool { return a.Kind == AttemptByHand }

// Counts reports whether the attempt is among those that its step's allowance limits.
func (a *Attempt) Counts() bool { return !a.ByHand() && a.Kind != AttemptReplay }

// Consultation returns the role of an agent that was only asked about the step, or "".
func (a *Attempt) Consultation() string {
	if a.Kind.IsConsultation() {
		return string(a.Kind)
	}
	return ""
}

// Passed reports whether the attempt's tree got through one of the project's gates.
func (a *Attempt) Passed(g Gate) bool {
	return slices.ContainsFunc(a.Gates, func(r GateResult) bool {
		return r.Name == g.Name && !r.Kind.BuiltIn() && (r.Status == GatePassed || r.Status == GateTolerated)
	})
}

// BriefPart is one part of a brief. Cut says that the budget left some of it out.
type BriefPart struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	Cut    bool   `json:"cut,omitempty"`
}

// ReviewFindings returns the findings with which a review blocked the attempt.
func (a *Attempt) ReviewFindings() []Finding {
	for _, result := range a.Gates {
		if result.Kind == GateReview {
			return result.Blocking()
		}
	}
	return nil
}

// FaultKind sorts the reasons that an agent could not work.
type FaultKind string

// The kinds of fault.
const (
	// FaultLimit is a usage limit, which lifts by itself.
	FaultLimit FaultKind = "limit"
	// FaultTransient is an overloaded or unreachable service.
	FaultTransient FaultKind = "transient"
	// FaultSetup needs a person: login, billing, model name, sandbox.
	FaultSetup FaultKind = "setup"
	// FaultBudget means that the agent reached the cap on cost or tokens that it was given.
	FaultBudget FaultKind = "budget"
)

// Fault is a failure of the agent's service or set-up, as opposed to its work.
type Fault struct {
	Kind    FaultKind `json:"kind"`
	Message string    `json:"message"`
	Remedy  string    `json:"remedy,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`
}
