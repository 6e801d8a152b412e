package control

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// find returns a run as it was saved, or as its job describes it, with that job if it has one.
func (g *Registry) find(ctx context.Context, id string) (*record.Run, *record.Job, error) {
	// The job first: it goes only once the run is there.
	job, err := g.Store.Job(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	r, err := g.Store.Run(ctx, id)
	switch {
	case !errors.Is(err, store.ErrNoRun):
		return r, job, err
	case job == nil:
		return nil, nil, notFound("there is no run %q; check the id, or find the run in the history", id)
	}
	return standingOfJob(job).Run, job, nil
}

// Look returns where any repository's run stands. One that is in the queue is pending.
func (g *Registry) Look(ctx context.Context, id string) (Standing, error) {
	view, _, err := g.look(ctx, id)
	return view.Standing, err
}

// look also returns the run's project, or nil if that is gone or the run has not started.
func (g *Registry) look(ctx context.Context, id string) (view RunView, p *Project, err error) {
	r, job, err := g.find(ctx, id)
	if err != nil {
		return view, nil, err
	}
	if r.Revision == 0 {
		view.Standing = standingOfJob(job)
		return view, nil, explainWait(ctx, g.Store, view.Run, job)
	}
	if p, view.Unreachable = g.projectOf(ctx, r); p != nil {
		view.Standing, err = p.checkedStanding(ctx, r)
	} else {
		view.Standing, err = g.stranded(ctx, r)
	}
	if err != nil {
		return view, nil, err
	}
	showQueued(view.Run, job)
	view.Tied = job != nil && job.IsTied()
	if job != nil && job.State == record.RunFailed && job.Revision == view.Run.Revision {
		view.Refusal = stopOfJob(job)
	}
	return view, p, explainWait(ctx, g.Store, view.Run, job)
}

// Refusal returns why a run that was queued did not start or resume, or nil if nothing kept it from that.
func (g *Registry) Refusal(ctx context.Context, id string) *record.Stop {
	view, _, err := g.look(ctx, id)
	if err == nil && view.Run.Revision == 0 {
		return view.Run.Stop
	}
	return view.Refusal
}

// stranded is the standing of a run that no process can be working on.
func (g *Registry) stranded(ctx context.Context, r *record.Run) (Standing, error) {
	steps, err := g.Store.Steps(ctx, r.ID)
	if r.State.Active() {
		run.Halt(r, steps, record.RunPaused, run.Crashed(r))
	}
	return Standing{Run: r, Steps: steps}, err
}

// History returns a page of runs, of one repository or with no id of all: those that have yet to
// start, and then the rest, the most recently active first.
func (g *Registry) History(ctx context.Context, repositoryID string, offset, limit int) ([]Standing, error) {
	var repository Repository
	if repositoryID != "" {
		var err error
		if repository, err = g.Repository(ctx, repositoryID); err != nil {
			return nil, err
		}
	}
	jobs, jobsErr := g.Store.UnstartedJobs(ctx, repository.Path)
	jobs = slices.DeleteFunc(jobs, func(j *record.Job) bool { return j.State == record.RunCancelled })
	runs, err := g.Store.Runs(ctx, store.Filter{Checkout: repository.Path, Offset: max(0, offset-len(jobs)), Limit: limit})
	if err := cmp.Or(jobsErr, err); err != nil {
		return nil, err
	}
	var page []Standing
	for _, job := range jobs[min(offset, len(jobs)):] {
		if !slices.ContainsFunc(runs, func(r *record.Run) bool { return r.ID == job.RunID }) {
			page = append(page, standingOfJob(job))
		}
	}
	for _, r := range runs {
		standing, err := g.glance(ctx, r)
		if err != nil {
			return nil, err
		}
		page = append(page, standing)
	}
	return page[:min(len(page), limit)], nil
}

// glance is a look for a list: it starts git only for a run that should be live.
func (g *Registry) glance(ctx context.Context, r *record.Run) (Standing, error) {
	if r.State.Active() {
		return g.Look(ctx, r.ID)
	}
	standing, err := g.stranded(ctx, r)
	job, jobErr := g.Store.Job(ctx, r.ID)
	showQueued(r, job)
	return standing, cmp.Or(err, jobErr)
}

// Steer asks something of any repository's run.
func (g *Registry) Steer(ctx context.Context, id string, kind record.RequestKind, stepNames []string) (Steered, error) {
	if len(stepNames) == 0 && (kind == record.RequestDone || kind == record.RequestRedo) {
		return Steered{}, invalid("%s needs a step; give its position or its id", kind)
	}
	r, job, err := g.find(ctx, id)
	if err != nil {
		return Steered{}, err
	}
	p, err := g.projectOf(ctx, r)
	if err == nil {
		return p.Steer(ctx, id, kind, stepNames)
	}
	if kind != record.RequestCancel || r.State.Finished() || !errors.Is(err, ErrNotFound) {
		return Steered{}, err
	}
	if r.Revision == 0 {
		job.State = record.RunCancelled
		err = g.Store.WithdrawJob(ctx, job)
	} else {
		err = run.Abandon(ctx, run.Host{Home: g.Home, Store: g.Store}, r, "cancelled on request")
	}
	after, lookErr := g.Look(ctx, id)
	return Steered{Standing: after}, cmp.Or(err, lookErr)
}

// Direct gives any repository's run a note, an approval or a rejection.
func (g *Registry) Direct(ctx context.Context, order Order) error {
	r, _, err := g.find(ctx, order.RunID)
	if err != nil {
		return err
	}
	if r.Revision == 0 {
		return errNotStarted(r.ID)
	}
	p, err := g.projectOf(ctx, r)
	if err == nil {
		_, err = p.Direct(ctx, order)
	}
	return err
}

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
}

// View returns a run's whole story.
func (g *Registry) View(ctx context.Context, id string) (RunView, error) {
	view, p, err := g.look(ctx, id)
	if err != nil || view.Run.Revision == 0 {
		return view, err
	}
	var errs [4]error
	var documents map[string]string
	view.Attempts, errs[0] = g.Store.Attempts(ctx, id)
	view.Milestones, errs[1] = g.Store.Milestones(ctx, id)
	view.Requests, errs[2] = g.Store.Requests(ctx, id)
	documents, errs[3] = g.Store.Documents(ctx, id)
	for _, e := range view.Milestones {
		if e.Kind == record.EventWarning {
			view.Warnings = append(view.Warnings, e)
		}
	}
	view.Frozen, _ = run.FrozenPlan(view.Run, documents) // The steps are then shown without their text.
	if p != nil && p.Repo != nil && view.Frozen != nil && !view.Run.State.Finished() {
		view.PlanChanged = p.planDiffers(view.Run, view.Frozen)
	}
	return view, cmp.Or(errs[:]...)
}

func (p *Project) planDiffers(r *record.Run, frozen *plan.Plan) bool {
	if _, err := p.confine(r.Plan); err != nil && !filepath.IsAbs(r.Plan) {
		return !r.InWorktree()
	}
	onDisk, err := plan.ReadText(plan.File(r.Origin, r.Plan), r.Plan)
	return err != nil || onDisk != frozen.Text && plan.WithoutTicks(onDisk) != plan.WithoutTicks(frozen.Text)
}

// Current returns the step that is being worked on or is next, or nil if all are settled.
func (s Standing) Current() *record.Step { return CurrentStep(s.Steps) }

// Accepts reports whether a request about one of the run's steps would be carried out.
func (v RunView) Accepts(kind record.RequestKind, step *record.Step) bool {
	open := !v.Run.State.Finished() || run.Reopens(v.Run, kind)
	return open && v.Run.Revision > 0 && v.Unreachable == nil && run.CheckRequest(kind, step) == nil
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
	return nil, notFound("run %s has no attempt %d; its timeline lists the ones it has", v.Run.ID, seq)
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
