// Package control is what a person does to a run: start, resume, steer, look at and clean up.
// Every face calls it, so its rules hold for all of them.
package control

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	// Repo is nil for a project that has only the runs that are elsewhere, and outside then says why.
	Repo    *git.Repo
	outside error
	// remote is the URL of the repository that a worker has cloned the checkout from.
	remote string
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
	if p.Store, err = openStore(ctx, home); err != nil {
		return nil, err
	}
	return p, nil
}

// OpenAnywhere is Open for what can also be done outside a checkout, to runs that are elsewhere.
func OpenAnywhere(ctx context.Context, home config.Home, dir string) (*Project, error) {
	p, outside := Open(ctx, home, dir)
	if !errors.Is(outside, git.ErrNoRepository) {
		return p, outside
	}
	db, err := openStore(ctx, home)
	return &Project{Host: run.Host{Home: home, Store: db}, outside: outside, dir: dir}, err
}

func openStore(ctx context.Context, home config.Home) (*store.Store, error) {
	if home.DatabaseURL == "" {
		return store.Open(ctx, home.StoreFile())
	}
	if err := os.MkdirAll(home.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set GATEKEEPER_HOME to a folder that can be written", err)
	}
	return store.Connect(ctx, home.DatabaseURL, config.Machine(), config.Credentials())
}

// Registry returns every repository in the project's store, which it borrows.
func (p *Project) Registry() *Registry { return &Registry{Home: p.Home, Store: p.Store} }

// Close closes the store.
func (p *Project) Close() { _ = p.Store.Close() }

func (p *Project) runs(ctx context.Context, filter store.Filter) ([]*record.Run, error) {
	if p.Repo == nil {
		return nil, p.outside
	}
	filter.Checkout, filter.Clone = p.Repo.Root, p.clone
	return p.Store.Runs(ctx, filter)
}

// runsStarting returns the runs whose ids start as given: the checkout's, or else those that are elsewhere.
func (p *Project) runsStarting(ctx context.Context, id string) ([]*record.Run, error) {
	here, err := p.runs(ctx, store.Filter{IDPrefix: id, Limit: 2})
	if len(here) > 0 || err != nil && p.Repo != nil {
		return here, err
	}
	all, err := p.Store.Runs(ctx, store.Filter{IDPrefix: id, Limit: 20})
	if len(all) == 1 && !p.isElsewhere(all[0]) && p.Repo == nil {
		return nil, fmt.Errorf("run %s belongs to the checkout %s; run this command there", all[0].ID, all[0].Origin)
	}
	return slices.DeleteFunc(all, func(r *record.Run) bool { return !p.isElsewhere(r) }), err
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
	runs, err := p.runsStarting(ctx, id)
	if err == nil && len(runs) == 0 && p.Repo != nil {
		runs, err = p.runs(ctx, store.Filter{Plan: p.PlanName(id), Limit: 1})
	}
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0 && p.Repo == nil:
		return nil, fmt.Errorf("there is no run %q; `gatekeeper runs --all` lists them", id)
	case len(runs) == 0:
		return nil, fmt.Errorf("this checkout has no run %q; `gatekeeper runs` lists the ones it has", id)
	case len(runs) > 1:
		return nil, fmt.Errorf("more than one run starts with %q; give more of the id", id)
	case unfinished && runs[0].State.Finished():
		return nil, errFinished(runs[0])
	}
	return runs[0], nil
}

func errFinished(r *record.Run) error {
	what := r.Plan
	if r.Remote != nil {
		what += " --repo " + r.Remote.URL
	}
	return fmt.Errorf("run %s is already %s; start a new one with `gatekeeper run %s`", r.ID, r.State, what)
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
