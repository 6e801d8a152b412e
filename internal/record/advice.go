package record

import (
	"fmt"
	"strings"
	"time"
)

// Approach says how a step's attempts are going.
type Approach string

// The ways that they can be going.
const (
	ApproachWorking    Approach = "working"
	ApproachStruggling Approach = "struggling"
	ApproachStuck      Approach = "stuck"
	ApproachWrong      Approach = "wrong_direction"
)

// Phrase returns the approach as the end of "the step is".
func (a Approach) Phrase() string {
	if a == ApproachWrong {
		return "heading the wrong way"
	}
	return string(a)
}

// Assessment is what can be told from a step's attempts alone.
type Assessment struct {
	Approach Approach `json:"approach"`
	// Reason is the evidence for the approach.
	Reason string `json:"reason"`
	// Progress is the share of the most findings seen that has been fixed. Confidence, also from
	// 0 to 1, grows with the number of attempts whose findings could be counted.
	Progress   float64   `json:"progress"`
	Confidence float64   `json:"confidence"`
	Remaining  []string  `json:"remaining"`
	Blockers   []Blocker `json:"blockers"`
	Risks      []Risk    `json:"risks"`
	// Best is the number of the attempt that came nearest to passing, or zero.
	Best int `json:"best_attempt,omitempty"`
}

// BlockerType sorts blockers.
type BlockerType string

// The types of blocker.
const (
	BlockerTechnical  BlockerType = "technical"
	BlockerDependency BlockerType = "dependency"
	BlockerUnclear    BlockerType = "unclear_requirement"
	BlockerExternal   BlockerType = "external"
	BlockerKnowledge  BlockerType = "knowledge_gap"
)

// BlockerTypes lists them all.
var BlockerTypes = []BlockerType{BlockerTechnical, BlockerDependency, BlockerUnclear, BlockerExternal, BlockerKnowledge}

// Severity ranks blockers.
type Severity string

// The severities.
const (
	SeverityLow      Severity = "low"
	SeverityMedium   Severity = "medium"
	SeverityHigh     Severity = "high"
	SeverityCritical Severity = "critical"
)

// Blocker is something that keeps a step from passing.
type Blocker struct {
	Type        BlockerType `json:"type"`
	Severity    Severity    `json:"severity"`
	Description string      `json:"description"`
	Files       []string    `json:"files,omitempty"`
	Remedy      string      `json:"remedy"`
	NeedsPerson bool        `json:"needs_person"`
}

// Risk is something that may yet go wrong. Its type is technical, scope, time or quality.
type Risk struct {
	Type        string `json:"type"`
	Description string `json:"description"`
	Remedy      string `json:"remedy"`
	// Probability and Impact run from 0 to 1. They are rules of thumb, by which risks are compared.
	Probability float64 `json:"probability"`
	Impact      float64 `json:"impact"`
}

// Weight words the probability and the impact.
func (r Risk) Weight() string {
	return fmt.Sprintf("probability %.1f, impact %.1f", r.Probability, r.Impact)
}

// TriggerKind names a reason to reconsider a step.
type TriggerKind string

// The triggers.
const (
	TriggerTime       TriggerKind = "time_exceeded"
	TriggerAttempts   TriggerKind = "attempts_high"
	TriggerScope      TriggerKind = "scope_creep"
	TriggerComplexity TriggerKind = "complexity_discovered"
	TriggerDependency TriggerKind = "dependency_discovered"
	TriggerBlocker    TriggerKind = "blocking_issue"
	TriggerRequest    TriggerKind = "agent_request"
)

// Trigger is one that has fired.
type Trigger struct {
	Kind   TriggerKind `json:"kind"`
	Detail string      `json:"detail"`
}

// Recommendation is what an assessing agent would do next.
type Recommendation string

// The recommendations.
const (
	RecommendContinue    Recommendation = "continue"
	RecommendAlternative Recommendation = "try_alternative"
	RecommendHelp        Recommendation = "request_help"
	RecommendSplit       Recommendation = "split"
	RecommendAbort       Recommendation = "abort"
)

// Diagnosis is a read-only agent's view of a step that is not passing.
type Diagnosis struct {
	Cause          string         `json:"cause" jsonschema:"The likely cause of the failures, in two or three sentences."`
	Recommendation Recommendation `json:"recommendation" jsonschema:"continue, try_alternative, request_help, split or abort."`
	Reason         string         `json:"reason,omitempty" jsonschema:"Why that is the best way on. With request_help, what a person must do or decide."`
	Confidence     string         `json:"confidence,omitempty" mask:"-" jsonschema:"How sure you are of the recommendation: low, medium or high."`
	Alternatives   []Alternative  `json:"alternatives,omitempty" jsonschema:"Other approaches, the best first. With try_alternative, the first is tried."`
}

// Alternative is another way to do a step.
type Alternative struct {
	Description string   `json:"description" jsonschema:"What to do, in enough detail for a fresh agent."`
	Pros        []string `json:"pros,omitempty"`
	Cons        []string `json:"cons,omitempty"`
	Minutes     int      `json:"minutes,omitempty" jsonschema:"About how long it would take."`
	Confidence  string   `json:"confidence,omitempty" mask:"-" jsonschema:"How sure you are that it would work: low, medium or high."`
}

// Phrase is the description, with its estimate and confidence if it has them.
func (a Alternative) Phrase() string {
	phrase := a.Description
	if a.Minutes > 0 {
		phrase += fmt.Sprintf(" (about %d min)", a.Minutes)
	}
	if a.Confidence != "" {
		phrase += ", with " + a.Confidence + " confidence"
	}
	return phrase
}

// Verdict is the recommendation, with the agent's confidence in it if it gave one.
func (d Diagnosis) Verdict() string {
	if d.Confidence == "" {
		return string(d.Recommendation)
	}
	return fmt.Sprintf("%s, with %s confidence", d.Recommendation, d.Confidence)
}

// Advice is what a step has been told beyond the plan.
type Advice struct {
	// Notes are the user's.
	Notes []string `json:"notes,omitempty"`
	// Unread says that a note, or an edit of the step, has come since its last attempt began.
	Unread bool `json:"unread,omitempty"`
	// Diagnosis holds for as long as Key, a digest of the tree, the findings and the notes, does.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	Key       string     `json:"key,omitempty" mask:"-"`
	// Chosen is the alternative that attempts are to follow.
	Chosen string `json:"chosen,omitempty"`
	// Answered are the triggers that have been acted on, the last of them after the attempt whose
	// Seq is AnsweredAt.
	Answered   []TriggerKind `json:"answered,omitempty"`
	AnsweredAt int           `json:"answered_at,omitempty"`
	// DiagnosedAt is the Seq of the last attempt that the diagnosis is known to hold for.
	DiagnosedAt int `json:"diagnosed_at,omitempty"`
	// Proposal is a revision that waits for the user's approval, and Accepted one that is about to be made.
	Proposal *Revision `json:"proposal,omitempty"`
	Accepted *Revision `json:"accepted,omitempty"`
}

// ReplanOutcome is the answer to whether a step should be changed.
type ReplanOutcome string

// The outcomes of a replan.
const (
	ReplanContinue ReplanOutcome = "continue"
	ReplanSplit    ReplanOutcome = "split"
	ReplanRescope  ReplanOutcome = "rescope"
	ReplanEscalate ReplanOutcome = "escalate"
)

// Revision replaces one step with others. Its JSON travels in a commit's trailer.
type Revision struct {
	// Replaces and Title are the old step's.
	Replaces string        `json:"replaces" mask:"-"`
	Title    string        `json:"title"`
	Outcome  ReplanOutcome `json:"outcome"`
	Reason   string        `json:"reason"`
	// Confidence is the replanning agent's: low, medium or high, if it gave one.
	Confidence string    `json:"confidence,omitempty" mask:"-"`
	Steps      []NewStep `json:"steps"`
	// Discard are the paths whose partial work is not kept in the tree, and Kept the ref that has all of it.
	Discard []string `json:"discard,omitempty" mask:"-"`
	Kept    Ref      `json:"kept,omitempty"`
}

// NewStep is a step that a revision adds.
type NewStep struct {
	ID       string   `json:"id,omitempty" mask:"-" jsonschema:"Leave this out."`
	Title    string   `json:"title" jsonschema:"One line, unlike that of any other step."`
	Body     string   `json:"body" jsonschema:"What to do, in enough detail for a fresh agent."`
	Files    []string `json:"files,omitempty" mask:"-" jsonschema:"The paths that it will change."`
	Criteria []string `json:"criteria,omitempty"`
	Minutes  int      `json:"minutes,omitempty" jsonschema:"How long it should take an agent."`
}

// Text returns the step's body, with its fields.
func (s NewStep) Text() string {
	body := s.Body
	if len(s.Files) > 0 {
		body += "\n\nFiles: `" + strings.Join(s.Files, "`, `") + "`"
	}
	if len(s.Criteria) > 0 {
		body += "\n\nAcceptance criteria:\n- " + strings.Join(s.Criteria, "\n- ")
	}
	return body
}

// StepOutcome is how a step ended, kept for later steps of the same repository to learn from.
type StepOutcome struct {
	RunID   string `json:"run" mask:"-"`
	StepKey int    `json:"step_key"`
	Title   string `json:"title"`
	// Files are those that it changed.
	Files    []string      `json:"files,omitempty" mask:"-"`
	Success  bool          `json:"success"`
	Attempts int           `json:"attempts"`
	Elapsed  time.Duration `json:"elapsed"`
	CostUSD  *float64      `json:"cost_usd"`
	Blockers []BlockerType `json:"blockers,omitempty"`
	// Approach is the alternative that it ended on, if it had given up its first way.
	Approach string    `json:"approach,omitempty"`
	At       time.Time `json:"at"`
}

// MemoryKind says where a memory came from.
type MemoryKind string

// The kinds of memory.
const (
	MemoryDecision MemoryKind = "decision"
	MemoryLesson   MemoryKind = "lesson"
	// MemoryNote is one that the user added.
	MemoryNote MemoryKind = "note"
)

// Memory is something worth knowing in a repository's later steps.
type Memory struct {
	ID   string     `json:"id" mask:"-"`
	Kind MemoryKind `json:"kind"`
	Text string     `json:"text"`
	// Step and Files are the title and the changed files of the step that it was learned in.
	Step  string    `json:"step,omitempty"`
	Files []string  `json:"files,omitempty" mask:"-"`
	At    time.Time `json:"at"`
}
