package control

import (
	"context"
	"math"
	"path/filepath"
	"slices"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

// RunView is all that there is to show of a run, but for its agents' output.
type RunView struct {
	Story
	Milestones []*record.Event
	// Requests are those that a live run has yet to act on.
	Requests []record.Request
	// Frozen is the plan that the run works from, or nil before it has started.
	Frozen *plan.Plan
	// PlanChanged says that an unfinished run's plan file no longer says what Frozen does.
	PlanChanged bool
	// Refusal says why the last try to resume the run came to nothing.
	Refusal *record.Stop
	// Tied says that the run is queued for the one worker that has its snapshots.
	Tied bool
	// Unreachable says why the run's repository cannot be used.
	Unreachable error

	// project is nil if the run has not started, or cannot be reached.
	project *Project
}

// View returns a run's whole story.
func (rs Runs) View(ctx context.Context, id string) (RunView, error) {
	view, err := rs.look(ctx, id)
	if err != nil || !view.Run.HasStarted() {
		return view, err
	}
	id = view.Run.ID
	view.Attempts, err = rs.Store.Attempts(ctx, id)
	if err != nil {
		return view, err
	}
	view.Milestones, err = rs.Store.Milestones(ctx, id)
	if err != nil {
		return view, err
	}
	view.Requests, err = rs.Store.Requests(ctx, id)
	if err != nil {
		return view, err
	}
	documents, err := rs.Store.Documents(ctx, id)
	if err != nil {
		return view, err
	}
	for _, e := range view.Milestones {
		if e.Kind == record.EventWarning {
			view.Warnings = append(view.Warnings, e)
		}
	}
	view.Frozen, _ = run.FrozenPlan(view.Run, view.Steps, documents) // The steps are then shown without their text.
	if p := view.project; p != nil && p.Repo != nil && view.Frozen != nil && !view.Run.State.Finished() {
		view.PlanChanged = planDiffers(p, view.Run, view.Frozen)
	}
	return view, nil
}

func planDiffers(p *Project, r *record.Run, frozen *plan.Plan) bool {
	if _, err := p.Confine(r.Plan); err != nil && !filepath.IsAbs(r.Plan) {
		return !r.Worktree
	}
	onDisk, err := plan.ReadText(plan.File(r.Origin, r.Plan), r.Plan)
	return err != nil || onDisk != frozen.Text && plan.WithoutTicks(onDisk) != plan.WithoutTicks(frozen.Text)
}

// Accepts reports whether a request about one of the run's steps would be carried out.
func (v RunView) Accepts(kind record.RequestKind, step *record.Step) bool {
	open := !v.Run.State.Finished() || policy.Reopens(v.Run, kind)
	if kind == record.RequestRedo && v.Run.State.Active() && policy.CheckRedoWhileWorking(v.Run, step) != nil {
		return false
	}
	return open && v.Run.HasStarted() && v.Unreachable == nil && policy.CheckRequest(kind, step) == nil
}

// AttemptsAt returns a step's attempts, oldest first.
func (v RunView) AttemptsAt(step *record.Step) []*record.Attempt {
	return slices.DeleteFunc(slices.Clone(v.Attempts), func(a *record.Attempt) bool { return a.StepKey != step.Key })
}

// StepOf returns an attempt's step, or nil if that has since been taken out of the plan or reopened.
func (v RunView) StepOf(a *record.Attempt) *record.Step {
	if i := slices.IndexFunc(v.Steps, func(step *record.Step) bool { return step.Key == a.StepKey }); i >= 0 {
		return v.Steps[i]
	}
	return nil
}

// Attempt returns the attempt with the given Seq.
func (v RunView) Attempt(seq int) (*record.Attempt, error) {
	if i := slices.IndexFunc(v.Attempts, func(a *record.Attempt) bool { return a.Seq == seq }); i >= 0 {
		return v.Attempts[i], nil
	}
	return nil, errkind.NotFound("run %s has no attempt %d; its timeline lists the ones it has", v.Run.ID, seq)
}

// Span is the events whose Seq lies strictly between two others.
type Span struct{ After, Before int }

// Everything spans a run's events, those to come included.
var Everything = Span{Before: math.MaxInt32}

// Holds reports whether an event is in the span.
func (s Span) Holds(e *record.Event) bool { return s.After < e.Seq && e.Seq < s.Before }

// SpanOf returns the events of an attempt: from its start to whatever starts or stops next.
func (v RunView) SpanOf(a *record.Attempt) Span {
	span, started := Everything, false
	for _, e := range v.Milestones {
		opens, ended := e.Kind == record.EventAttemptStarted, !a.EndedAt.IsZero() && e.Time.After(a.EndedAt)
		switch {
		case !started && e.Time.Before(a.StartedAt):
			span.After = e.Seq
		case !started && opens && !ended:
			span.After, started = e.Seq-1, true
		case (started || ended) && (opens || e.Kind == record.EventRunStarted || e.Kind == record.EventRunStopped):
			span.Before = e.Seq
			return span
		}
	}
	return span
}
