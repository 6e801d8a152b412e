package summary

import (
	"cmp"
	"fmt"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Status is where a run stands.
type Status struct {
	ID    string          `json:"id"`
	Plan  string          `json:"plan"`
	Title string          `json:"title"`
	State record.RunState `json:"state"`
	// Phase is what a running run is busy with.
	Phase  record.Activity `json:"phase,omitempty"`
	Branch string          `json:"branch"`
	// Checkout has the branch's files: the user's checkout, or the workspace of a run given --worktree.
	Checkout string `json:"checkout"`
	// Workspace is the folder in which agents and gates work, and in which a step is fixed by hand.
	Workspace string `json:"workspace,omitempty"`
	// Ref has the run's commits while the branch cannot take them.
	Ref string `json:"ref,omitempty"`
	// Auto says that the run was given --auto.
	Auto bool `json:"auto,omitempty"`
	// Remote is the URL that a worker has cloned the checkout from. Machine has it, if the store is shared.
	Remote  string `json:"remote,omitempty"`
	Worker  string `json:"worker,omitempty"`
	Machine string `json:"machine,omitempty"`

	// Reason says why a run is not working, and Cause is the same as a fixed word.
	Reason    string          `json:"reason,omitempty"`
	Cause     record.Cause    `json:"cause,omitempty"`
	Details   []string        `json:"details,omitempty"`
	Next      []record.Remedy `json:"next,omitempty"`
	WaitUntil time.Time       `json:"wait_until,omitzero"`

	// Target is the branch that a run's own branch was made from.
	Target      string `json:"target,omitempty"`
	Merged      string `json:"merged,omitempty"`
	PullRequest string `json:"pull_request,omitempty"`

	StartedAt time.Time `json:"started_at,omitzero"`
	Seconds   float64   `json:"seconds"`
	// ETA is how many seconds of work are likely to be left.
	ETA       float64           `json:"eta_seconds,omitempty"`
	Commits   int               `json:"commits"`
	Revisions []record.Revision `json:"revisions,omitempty"`
	record.Usage
	Steps []Step `json:"steps"`
}

// Step is where a step stands.
type Step struct {
	ID       string           `json:"id"`
	Position int              `json:"position"`
	Title    string           `json:"title"`
	State    record.StepState `json:"state"`
	// Added says why the run added the step, if it is not the plan's.
	Added    record.AddedKind `json:"added,omitempty"`
	Attempts int              `json:"attempts"`
	// Allowance is the count of attempts at which the step fails, once it has begun.
	Allowance int           `json:"allowance,omitempty"`
	Commit    string        `json:"commit"`
	Flags     []record.Flag `json:"flags,omitempty"`
	record.Evidence
	Loss    record.Loss  `json:"loss,omitempty"`
	Basis   record.Basis `json:"basis,omitempty"`
	Summary string       `json:"summary,omitempty"`
	// Reason says why the run itself skipped the step or set it aside.
	Reason string `json:"reason,omitempty"`
	Parked bool   `json:"parked,omitempty"`
	Held   bool   `json:"held,omitempty"`
	// Redo is "sent back" or "to be replayed" while a redo has the step's commit off the branch.
	Redo     string           `json:"redo,omitempty"`
	Notes    []string         `json:"notes,omitempty"`
	Proposal *record.Revision `json:"proposal,omitempty"`
	// Expected is how many seconds similar steps have taken.
	Expected float64 `json:"expected_seconds,omitempty"`
	Seconds  float64 `json:"seconds"`
	record.Usage

	// Gates are the results of the last attempt. They, History and Diffstat are set only in a Summary.
	Diffstat *record.Diffstat `json:"diffstat,omitempty"`
	Gates    []Gate           `json:"gates,omitempty"`
	History  []Attempt        `json:"history,omitempty"`
	// So are these, for a step that has been tried and has no commit.
	Assessment *record.Assessment `json:"assessment,omitempty"`
	Diagnosis  *record.Diagnosis  `json:"diagnosis,omitempty"`
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

// StatusOf describes a run.
func StatusOf(run *record.Run, steps []*record.Step) Status {
	elapsed := run.Elapsed
	if run.State.Active() && run.State != record.RunPending {
		elapsed += time.Since(run.UpdatedAt)
	}
	s := Status{
		ID: run.ID, Plan: run.Plan, Title: run.Title, State: run.State, Branch: run.Branch, Checkout: run.Origin,
		Workspace: run.Workspace, Ref: string(run.Aside),
		Target: run.Delivery.Target, Merged: string(run.Delivery.Merged), PullRequest: run.Delivery.URL,
		StartedAt: run.CreatedAt, Seconds: seconds(elapsed), Usage: run.Usage,
		Steps: make([]Step, len(steps)), ETA: seconds(timeLeft(run, steps)), Revisions: run.Revisions,
	}
	if run.Worktree {
		s.Checkout = cmp.Or(run.Workspace, run.LinkedWorktree, run.Origin)
	}
	if run.State == record.RunRunning {
		s.Phase = cmp.Or(run.Activity, record.ActivityPreparing)
	}
	s.Auto = run.Options.Auto
	if s.Machine = run.Machine; run.Remote != nil {
		s.Remote, s.Worker = run.Remote.URL, run.Remote.Worker
	}
	if stop := run.Stop; stop != nil {
		s.Reason, s.Cause, s.Details, s.Next = stop.Reason, stop.Cause, stop.Details, stop.Next
	}
	if wait := run.Wait; wait != nil {
		s.Reason, s.WaitUntil = wait.Reason, wait.Until
	}
	for i, step := range steps {
		s.Steps[i] = Step{
			ID: step.ID, Position: step.Position, Title: step.Title,
			State: step.State, Attempts: step.Attempts, Allowance: step.Allowance,
			Flags: step.Flags, Evidence: step.Evidence, Loss: step.Loss, Basis: step.Basis,
			Summary: step.Summary, Seconds: seconds(step.Elapsed), Usage: step.Usage,
			Reason: step.Reason, Parked: step.Phase == record.PhaseParked, Held: step.Held(),
			Added: step.Added, Notes: step.Advice.Notes, Proposal: step.Advice.Proposal, Expected: seconds(step.Expected),
		}
		if step.Earlier != nil {
			s.Steps[i].Redo = step.Earlier.Phrase()
		}
		if step.Loss == "" {
			s.Steps[i].Commit = string(step.Commit)
		}
		if s.Steps[i].Commit != "" && !step.Inherited {
			s.Commits++
		}
	}
	return s
}

// Count returns how many steps are in a state.
func (s Status) Count(state record.StepState) (n int) {
	for _, step := range s.Steps {
		if step.State == state {
			n++
		}
	}
	return n
}

// Totals words a run's steps, duration, commits and cost.
func (s Status) Totals() string {
	line := fmt.Sprintf("%d/%d steps completed in %s", s.Count(record.StepCompleted), len(s.Steps), Duration(s.Seconds))
	for _, state := range []record.StepState{record.StepSkipped, record.StepManual, record.StepFailed} {
		if n := s.Count(state); n > 0 {
			line += fmt.Sprintf(", %d %s", n, state)
		}
	}
	return fmt.Sprintf("%s, %s, cost %s", line, text.Count(s.Commits, "commit"), s.CostPhrase())
}

// Duration words a number of seconds.
func Duration(seconds float64) string {
	return text.Duration(time.Duration(seconds * float64(time.Second)))
}
