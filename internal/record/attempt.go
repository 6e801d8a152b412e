package record

import (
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

// Attempt is one agent process working on one step, and the judgement of what it left.
type Attempt struct {
	// Seq is unique within a run. Number counts within the step, and repeats after an attempt
	// that was not spent.
	Seq     int `json:"seq"`
	StepKey int `json:"step_key"`
	Number  int `json:"number"`
	// Consultation names the role of an agent that was asked about the step and did not work on it.
	// Such a call is stored as an attempt for its logs, its cost and its recovery, and is none otherwise.
	Consultation string `json:"consultation,omitempty"`
	Model        string `json:"model,omitempty"`
	// ByHand marks a check of the user's own changes, made with no agent.
	ByHand bool `json:"by_hand,omitempty"`
	// AwaitsReview says that only a verdict is missing. The next attempt is then a Recheck of the
	// same tree, with no agent to work on it.
	AwaitsReview bool `json:"awaits_review,omitempty"`
	Recheck      bool `json:"recheck,omitempty"`

	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Detail is the end of the agent's output, kept when the agent itself failed.
	Detail string  `json:"detail,omitempty"`
	Fault  *Fault  `json:"fault,omitempty"`
	Report *Report `json:"report,omitempty"`
	// Brief says how many tokens each part of its prompt had.
	Brief []BriefPart `json:"brief,omitempty"`
	// Refused lists the tool calls that the agent's permissions denied.
	Refused []string     `json:"refused,omitempty"`
	Gates   []GateResult `json:"-"`
	// Debt is what its tree owes, and RemovedTests are the losses that its report justified.
	Debt         Debt          `json:"debt,omitzero"`
	RemovedTests []RemovedTest `json:"removed_tests,omitempty"`
	// IgnoredSources are source files that it wrote and git ignores.
	IgnoredSources []string `json:"ignored_sources,omitempty"`
	// Notices are for the summary, each as the end of a sentence about the step.
	Notices []string `json:"notices,omitempty"`

	// Base is the commit that the attempt started from. Before is the tree that stood in the
	// checkout then, with the user's uncommitted plan and config in it.
	Base   string `json:"base"`
	Before string `json:"before,omitempty"`
	// Exempt are the paths in which Before differs from Base.
	Exempt []string `json:"exempt,omitempty"`
	// Rewrites maps the files that only hooks and gates have changed to their new blobs.
	Rewrites map[string]string `json:"rewrites,omitempty"`
	// Tree is what the attempt left, and Snapshot the ref that keeps it.
	Tree     string `json:"tree,omitempty"`
	Snapshot string `json:"snapshot,omitempty"`
	// Files are the first few hundred paths in which Tree differs from the step's start.
	Files []string `json:"files,omitempty"`
	// Unpushed is its commit, if that passed the gates and was not seen to reach the remote.
	Unpushed *Unpushed `json:"unpushed,omitempty"`
	// Ticked is the plan's path while Tree holds the step's tick.
	Ticked string `json:"ticked,omitempty"`
	// Folded lists the commits made during the attempt. HistoryRefs keep those, or whatever else
	// was done to the branch.
	Folded      []string `json:"folded,omitempty"`
	HistoryRefs []string `json:"history_refs,omitempty"`

	Usage     Usage     `json:"usage"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Unpushed is a commit that a push may yet turn out to have delivered.
type Unpushed struct {
	Commit string `json:"commit"`
	Flags  []Flag `json:"flags,omitempty"`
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
	// FaultBudget means that the agent reached the cost cap that it was given.
	FaultBudget FaultKind = "budget"
)

// Fault is a failure of the agent's service or set-up, as opposed to its work.
type Fault struct {
	Kind    FaultKind `json:"kind"`
	Message string    `json:"message"`
	Remedy  string    `json:"remedy,omitempty"`
	ResetAt time.Time `json:"reset_at,omitzero"`
}

// ReportStatus is an agent's own account of its attempt.
type ReportStatus string

// The statuses of a report.
const (
	ReportDone      ReportStatus = "done"
	ReportUnchanged ReportStatus = "unchanged"
	ReportRedFirst  ReportStatus = "red-first"
	ReportManual    ReportStatus = "manual"
	ReportBlocked   ReportStatus = "blocked"
	ReportReplan    ReportStatus = "replan"
)

// Report is what an agent may leave at the end of an attempt. Its descriptions are what the agent reads.
type Report struct {
	Status       ReportStatus  `json:"status" jsonschema:"done: you made the changes. unchanged: none were needed. manual: a person must do or check something. blocked: you need a person's answer. replan: the plan itself must change. red-first: you added tests that are meant to fail for now."`
	Summary      string        `json:"summary" jsonschema:"A few sentences on what you did and where, for the commit message and for later steps."`
	Subject      string        `json:"subject,omitempty" jsonschema:"The first line of the commit message, if the step's title will not do."`
	Question     string        `json:"question,omitempty" jsonschema:"With status blocked: what you need a person to answer."`
	RemovedTests []RemovedTest `json:"removed_tests,omitempty" jsonschema:"Each test that you removed or skipped because the step calls for it."`

	Decisions []string `json:"decisions,omitempty" jsonschema:"Choices that later work in this repository should follow, a sentence each."`
	Lessons   []string `json:"lessons,omitempty" jsonschema:"What you learned about this repository that would save a later agent time, a sentence each."`

	Complexity   string      `json:"complexity,omitempty" jsonschema:"Only if the step is much larger than its text suggests: how."`
	Dependencies []string    `json:"dependencies,omitempty" jsonschema:"Work that must come first, and that the plan does not have."`
	Blockers     []string    `json:"blockers,omitempty" jsonschema:"What stops you and is beyond this step."`
	BlockerType  BlockerType `json:"blocker_type,omitempty" jsonschema:"The blockers' type: technical, dependency, unclear_requirement, external or knowledge_gap."`
	Suggestion   string      `json:"suggestion,omitempty" jsonschema:"With status replan: how the step could be split or changed."`
}

// Texts returns all that the agent wrote in its own words, for changing in place.
func (r *Report) Texts() []*string {
	texts := []*string{&r.Summary, &r.Subject, &r.Question, &r.Complexity, &r.Suggestion}
	for i := range r.RemovedTests {
		texts = append(texts, &r.RemovedTests[i].Reason)
	}
	for _, list := range [][]string{r.Decisions, r.Lessons, r.Dependencies, r.Blockers} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	return texts
}

// Is reports whether there is a report, with the given status.
func (r *Report) Is(status ReportStatus) bool { return r != nil && r.Status == status }
