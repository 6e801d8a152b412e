// Package control is what a person does to a run: start, resume, steer, look at and clean up.
// Every face calls it, so its rules hold for all of them.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// Project is a checkout, with the store that holds its runs.
type Project struct {
	run.Host
	Repo *git.Repo
	// dir is where the user is, which may be below the checkout's root.
	dir   string
	clone string
}

// Open finds the checkout that holds dir, and opens the store.
func Open(ctx context.Context, home config.Home, dir string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Host: run.Host{Home: home}, Repo: repo, dir: dir}
	if p.clone, err = workspace.CloneID(repo, false); err != nil {
		return nil, err
	}
	if p.Store, err = store.Open(ctx, home.StoreFile()); err != nil {
		return nil, err
	}
	return p, nil
}

// Close closes the store.
func (p *Project) Close() { _ = p.Store.Close() }

func (p *Project) runs(ctx context.Context, filter store.Filter) ([]*record.Run, error) {
	filter.Checkout, filter.Clone = p.Repo.Root, p.clone
	return p.Store.Runs(ctx, filter)
}

// ErrNoRun means that the checkout has no run of the kind that was asked for.
var ErrNoRun = errors.New("there is no run in this checkout")

// findRun returns the run whose id starts as given, or with no id the latest one.
func (p *Project) findRun(ctx context.Context, id string, unfinished bool) (*record.Run, error) {
	if id == "" {
		runs, err := p.runs(ctx, store.Filter{Unfinished: unfinished, Limit: 20})
		if err != nil {
			return nil, err
		}
		// The run that is working in this very checkout comes before any other.
		if owner, held := workspace.Holder(p.Repo); held {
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
	runs, err := p.runs(ctx, store.Filter{IDPrefix: id, Limit: 2})
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, fmt.Errorf("this checkout has no run %q; `gatekeeper runs` lists the ones it has", id)
	case len(runs) > 1:
		return nil, fmt.Errorf("more than one run starts with %q; give more of the id", id)
	case unfinished && runs[0].State.Finished():
		return nil, fmt.Errorf("run %s is already %s; start a new one with `gatekeeper run %s`", runs[0].ID, runs[0].State, runs[0].Plan)
	}
	return runs[0], nil
}

// Standing is a run as it truly stands: one whose process has died is paused.
type Standing struct {
	Run   *record.Run
	Steps []*record.Step
}

// isLive reports whether a process is working on a run.
func (p *Project) isLive(ctx context.Context, r *record.Run) bool {
	repo := p.Repo
	if r.Checkout != repo.Root {
		var err error
		if repo, err = git.Open(ctx, r.Checkout); err != nil {
			return false
		}
	}
	owner, held := workspace.Holder(repo)
	return held && owner.RunID == r.ID
}

func (p *Project) standing(ctx context.Context, r *record.Run) (Standing, error) {
	crashed := false
	if r.State.Active() && !p.isLive(ctx, r) {
		// It may have stopped, or been taken up again, since it was read.
		again, err := p.Store.Run(ctx, r.ID)
		if err != nil {
			return Standing{}, err
		}
		r, crashed = again, again.Revision == r.Revision
	}
	steps, err := p.Store.Steps(ctx, r.ID)
	if crashed {
		run.Halt(r, steps, record.RunPaused, run.Crashed(r))
	}
	return Standing{Run: r, Steps: steps}, err
}

// Look returns the run with the given id, or with none the latest. If the store knows of no run,
// the latest is worked out from git.
func (p *Project) Look(ctx context.Context, id string) (Standing, error) {
	r, err := p.findRun(ctx, id, false)
	if errors.Is(err, ErrNoRun) {
		if recalled, found := p.recall(ctx); found {
			return recalled, nil
		}
	}
	if err != nil {
		return Standing{}, err
	}
	return p.standing(ctx, r)
}

// List returns up to limit of the checkout's runs, the most recently active first.
func (p *Project) List(ctx context.Context, limit int) ([]Standing, error) {
	runs, err := p.runs(ctx, store.Filter{Limit: limit})
	if err != nil {
		return nil, err
	}
	list := make([]Standing, len(runs))
	for i, r := range runs {
		if list[i], err = p.standing(ctx, r); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// recall rebuilds the branch's latest run from its commits.
func (p *Project) recall(ctx context.Context) (Standing, bool) {
	head, headErr := p.Repo.Head(ctx)
	history, historyErr := progress.Read(ctx, p.Repo, head.Commit)
	name, runID := history.LatestPlan()
	if headErr != nil || historyErr != nil || name == "" {
		return Standing{}, false
	}
	parsed, err := plan.Read(plan.File(p.Repo.Root, name), name)
	if err != nil {
		return Standing{}, false
	}
	r := &record.Run{ID: runID, Origin: p.Repo.Root, Checkout: p.Repo.Root, Branch: head.Branch, Plan: name, Title: parsed.Title, State: record.RunCompleted}
	steps := stepsFrom(history, name, parsed)
	if !isFinished(steps) {
		r.State, r.Stop = record.RunPaused, &record.Stop{
			Cause: record.CauseInterrupted, Reason: "the store has no record of this run, so its progress was read from git",
			Next: []record.Remedy{{Command: "gatekeeper resume", Purpose: "continue"}},
		}
	}
	return Standing{Run: r, Steps: steps}, true
}

// stepsFrom returns a plan's steps as a history alone has them.
func stepsFrom(history progress.History, name string, parsed *plan.Plan) []*record.Step {
	steps := make([]*record.Step, len(parsed.Steps))
	for i, step := range parsed.Steps {
		steps[i] = &record.Step{ID: step.ID, Position: i + 1, Title: step.Title, State: record.StepPending}
	}
	progress.Reconcile(&record.Run{ID: "-"}, steps, history.Steps(progress.Query{Name: name, Plan: parsed}))
	return steps
}

func isFinished(steps []*record.Step) bool {
	return !slices.ContainsFunc(steps, func(s *record.Step) bool { return s.State != record.StepCompleted && s.State != record.StepSkipped })
}

// FindStep returns the step that a position or an id names.
func FindStep(steps []*record.Step, name string) (*record.Step, error) {
	if position, err := strconv.Atoi(name); err == nil && position >= 1 && position <= len(steps) {
		return steps[position-1], nil
	}
	if i := slices.IndexFunc(steps, func(s *record.Step) bool { return strings.EqualFold(s.ID, name) }); i >= 0 {
		return steps[i], nil
	}
	return nil, fmt.Errorf("the run has no step %q; give a position from 1 to %d, or an id from `gatekeeper status --json`", name, len(steps))
}

// Story is everything that a summary is made from.
type Story struct {
	Standing
	Attempts []*record.Attempt
	Warnings []*record.Event
}

// Story returns what Look does, with the run's attempts and warnings.
func (p *Project) Story(ctx context.Context, id string) (story Story, err error) {
	if story.Standing, err = p.Look(ctx, id); err != nil {
		return story, err
	}
	if story.Attempts, err = p.Store.Attempts(ctx, story.Run.ID); err != nil {
		return story, err
	}
	story.Warnings, err = p.Store.EventsOfKind(ctx, story.Run.ID, record.EventWarning)
	return story, err
}
