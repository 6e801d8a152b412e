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

// findRun returns the run whose id starts as given, or the latest of the plan of that name, or with
// no id the latest of all.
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
	if err == nil && len(runs) == 0 {
		runs, err = p.runs(ctx, store.Filter{Plan: p.PlanName(id), Limit: 1})
	}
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
