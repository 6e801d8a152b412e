package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

// ErrNoRun means that the checkout has no run of the kind that was asked for.
var ErrNoRun = errors.New("there is no run in this checkout")

// FindRun returns the run whose id starts as given, or the latest of the plan of that name, or with
// no id the latest of all. With unfinished, it refuses one that can never continue.
func (p *Project) FindRun(ctx context.Context, id string, unfinished bool) (r *record.Run, err error) {
	switch {
	case p.Served:
		r, err = p.runWithID(ctx, id)
	case id == "":
		r, err = p.latestRun(ctx, unfinished)
	default:
		r, err = p.runNamed(ctx, id)
	}
	if err == nil && unfinished && r.State.Finished() {
		return nil, errFinished(r)
	}
	return r, err
}

func (p *Project) runs(ctx context.Context, filter store.Filter) ([]*record.Run, error) {
	if p.Repo == nil {
		return nil, p.outside
	}
	filter.Checkout, filter.Clone = p.Repo.Root, p.clone
	return p.Store.Runs(ctx, filter)
}

func (p *Project) runWithID(ctx context.Context, id string) (*record.Run, error) {
	r, err := p.Store.Run(ctx, id)
	if errors.Is(err, store.ErrNoRun) {
		return nil, errkind.NotFound("there is no run %q; check the id, or find the run in the history", id)
	}
	return r, err
}

func (p *Project) runNamed(ctx context.Context, name string) (*record.Run, error) {
	runs, err := runsWithPrefix(ctx, p, name)
	if err == nil && len(runs) == 0 && p.Repo != nil {
		runs, err = p.runs(ctx, store.Filter{Plan: p.PlanName(name), Started: true, Limit: 1})
	}
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0 && p.Repo == nil:
		return nil, fmt.Errorf("there is no run %q; `gatekeeper runs --all` lists them", name)
	case len(runs) == 0:
		return nil, fmt.Errorf("this checkout has no run %q; `gatekeeper runs` lists the ones it has", name)
	case len(runs) > 1:
		return nil, fmt.Errorf("more than one run starts with %q; give more of the id", name)
	}
	return runs[0], nil
}

// runsWithPrefix returns the runs whose ids start as given: the checkout's, or else those that are elsewhere.
func runsWithPrefix(ctx context.Context, p *Project, id string) ([]*record.Run, error) {
	here, err := p.runs(ctx, store.Filter{IDPrefix: id, Limit: 2})
	if len(here) > 0 || err != nil && p.Repo != nil {
		return here, err
	}
	all, err := p.Store.Runs(ctx, store.Filter{IDPrefix: id, Limit: 20})
	if len(all) == 1 && !p.IsElsewhere(all[0]) && p.Repo == nil {
		return nil, fmt.Errorf("run %s belongs to the checkout %s; run this command there", all[0].ID, all[0].Origin)
	}
	return slices.DeleteFunc(all, func(r *record.Run) bool { return !p.IsElsewhere(r) }), err
}

func (p *Project) latestRun(ctx context.Context, unfinished bool) (*record.Run, error) {
	// Queued runs are read first, so that one that starts meanwhile is found among the others.
	queued, err := latestQueued(ctx, p, unfinished)
	if queued != nil || err != nil {
		return queued, err
	}
	runs, err := p.runs(ctx, store.Filter{Started: true, Unfinished: unfinished, Limit: 20})
	if err != nil {
		return nil, err
	}
	// The run whose workspace the user is in comes before any other, and then the one that has this very checkout.
	if i := slices.IndexFunc(runs, func(r *record.Run) bool { return p.Workspace != "" && r.Workspace == p.Workspace }); i >= 0 {
		return runs[i], nil
	}
	if owner, held := branch.CheckoutLane(p.Repo).Holder(); held {
		if i := slices.IndexFunc(runs, func(r *record.Run) bool { return r.ID == owner.RunID }); i >= 0 {
			return runs[i], nil
		}
	}
	switch {
	case len(runs) > 0:
		return runs[0], nil
	case unfinished:
		return nil, fmt.Errorf("%w that is unfinished; start one with `gatekeeper run PLAN`", ErrNoRun)
	}
	return nil, fmt.Errorf("%w yet; start one with `gatekeeper run PLAN`", ErrNoRun)
}

// latestQueued returns the run that a command with no id means, if that is one that has not started:
// the next in the checkout's queue, or else one that has left the queue since the last run ended.
// A started run that is unfinished comes before either.
func latestQueued(ctx context.Context, p *Project, unfinished bool) (*record.Run, error) {
	queued, err := p.runs(ctx, store.Filter{Unstarted: true, Unfinished: true})
	if err != nil || len(queued) == 0 {
		return nil, err
	}
	begun, err := p.runs(ctx, store.Filter{Started: true, Unfinished: true, Limit: 1})
	if err != nil || len(begun) > 0 {
		return nil, err
	}
	jobs, err := p.Store.ActiveJobs(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(jobs, func(a, b *record.Job) int { return a.DueAt().Compare(b.DueAt()) })
	next := queued[0]
	for _, job := range jobs {
		i := slices.IndexFunc(queued, func(r *record.Run) bool { return r.ID == job.RunID })
		if i < 0 {
			continue
		}
		next = queued[i]
		if unfinished || job.IsDue() {
			return next, nil
		}
		break
	}
	// A run that has just ended is of more interest than one that starts tonight.
	last, err := p.runs(ctx, store.Filter{Started: true, Limit: 1})
	if err != nil || len(last) > 0 && last[0].UpdatedAt.After(next.UpdatedAt) {
		return nil, err
	}
	return next, nil
}

func errFinished(r *record.Run) error {
	what := r.Plan
	if r.Remote != nil {
		what += " --repo " + r.Remote.URL
	}
	return fmt.Errorf("run %s is already %s; start a new one with `gatekeeper run %s`", r.ID, r.State, what)
}

func errNotStarted(id string) error {
	return fmt.Errorf("run %s has not started, so it can only be paused or cancelled", id)
}

// FindStep returns the step that a position or an id names.
func FindStep(steps []*record.Step, name string) (*record.Step, error) {
	if position, err := strconv.Atoi(name); err == nil && position >= 1 && position <= len(steps) {
		return steps[position-1], nil
	}
	if i := slices.IndexFunc(steps, func(s *record.Step) bool { return strings.EqualFold(s.ID, name) }); i >= 0 {
		return steps[i], nil
	}
	if step := editedInto(steps, name); step != nil {
		return step, nil
	}
	return nil, fmt.Errorf("the run has no step %q; give a position from 1 to %d, or an id from `gatekeeper status --json`", name, len(steps))
}

var stepID = text.Pattern(`-[0-9a-f]{6}$`)

// editedInto returns the step that has some id in the plan's file, since an edit that the run has not seen.
func editedInto(steps []*record.Step, id string) *record.Step {
	var known []string
	for _, step := range steps {
		known = append(known, step.ID)
	}
	i := slices.Index(known, plan.Match(known, []string{id})[id])
	if i < 0 || !stepID().MatchString(id) {
		return nil
	}
	return steps[i]
}

func stepMeant(steps []*record.Step, name string, kind record.RequestKind) (*record.Step, error) {
	if name != "" {
		return FindStep(steps, name)
	}
	if kind == record.RequestApprove || kind == record.RequestReject {
		if i := slices.IndexFunc(steps, func(s *record.Step) bool { return s.Held() || s.Advice.Proposal != nil }); i >= 0 {
			return steps[i], nil
		}
		return nil, errors.New("no step or replan waits for approval; `gatekeeper status` says what the run is waiting for")
	}
	if step := CurrentStep(steps); step != nil {
		return step, nil
	}
	return nil, errors.New("every step is settled, so there is no current one; name a step by its position")
}

// CurrentStep returns the step that a run is working on or would go on with, or nil.
func CurrentStep(steps []*record.Step) *record.Step {
	if step := policy.Current(steps); step != nil {
		return step
	}
	if i := slices.IndexFunc(steps, func(s *record.Step) bool { return !s.Settled() }); i >= 0 {
		return steps[i]
	}
	return nil
}
