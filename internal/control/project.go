// Package control is what a person does to a run: start, resume, steer, look at and clean up.
// Every face calls it, so its rules hold for all of them.
//
// A Registry lists repositories and opens a Project for each. Every operation exists once, on a
// Project: a terminal opens the one that it is in, and a server asks the registry.
package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/workspace"
)

// Project is where operations take place: a checkout, with the store that holds its runs. It finds
// runs and plans. The operations are in groups, which Runs, Plans, Starter, Steering, Advisors and
// Memory return.
type Project struct {
	run.Host
	// Repo is nil for a project with no checkout, and outside then says why.
	Repo    *git.Repo
	outside error
	// Remote is the URL of the repository that a worker has cloned the checkout from.
	Remote string
	// Served says that requests come from people who are not at this machine's terminal. No path of
	// theirs leads out of the checkout, and a run's whole id reaches it in any repository.
	Served bool
	// Dir is where the user is, which may be below the checkout's root.
	Dir string
	// Workspace is set if the user is in one of the checkout's workspaces. Dir is then the checkout's root.
	Workspace string
	// clone tells the repository from another that is later made at the same path.
	clone string
}

// Open finds the checkout that holds dir, or that dir's workspace copies, and opens the store.
func Open(ctx context.Context, home config.Home, dir string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if origin, found := workspace.OriginOf(repo.Root); found {
		return openFromWorkspace(ctx, home, repo, origin)
	}
	registry, err := OpenRegistry(ctx, home)
	if err != nil {
		return nil, err
	}
	p, err := registry.projectIn(repo, dir)
	if err != nil {
		registry.Close()
	}
	return p, err
}

func openFromWorkspace(ctx context.Context, home config.Home, ws *git.Repo, origin string) (*Project, error) {
	p, err := Open(ctx, home, origin)
	if err != nil {
		return nil, fmt.Errorf("this is a workspace of %s: %w", origin, err)
	}
	p.Workspace = ws.Root
	return p, nil
}

// OpenAnywhere is Open for what can also be done outside a checkout, to runs that are elsewhere.
func OpenAnywhere(ctx context.Context, home config.Home, dir string) (*Project, error) {
	p, outside := Open(ctx, home, dir)
	if !errors.Is(outside, git.ErrNoRepository) {
		return p, outside
	}
	registry, err := OpenRegistry(ctx, home)
	if err != nil {
		return nil, err
	}
	return &Project{Host: registry.host(), outside: outside, Dir: dir}, nil
}

// Registry returns every repository in the project's store, which it borrows.
func (p *Project) Registry() *Registry { return &Registry{Home: p.Home, Store: p.Store} }

// Close closes the store.
func (p *Project) Close() { _ = p.Store.Close() }

// NeedCheckout says why the project has no checkout, if it has none.
func (p *Project) NeedCheckout() error { return p.outside }

// identifyClone gives the checkout an id, if it has none, before something is saved under that id.
func (p *Project) identifyClone() (err error) {
	p.clone, err = branch.CloneID(p.Repo, true)
	return err
}

// tell shows an event that is not saved.
func (p *Project) tell(runID string, kind record.EventKind, message string) {
	if p.Observe != nil {
		p.Observe(runID, record.Event{Kind: kind, Time: time.Now(), Text: message})
	}
}

// Settings returns the checkout's config as it is on disk, and the gates that follow from it.
func (p *Project) Settings(ctx context.Context) (config.Config, gate.Choice, error) {
	settings, err := config.Load(p.Home, p.Repo.Root)
	if err != nil {
		return settings, gate.Choice{}, err
	}
	files, err := p.Repo.Files(ctx, "--cached", "--others")
	return settings, gate.Choose(settings, p.Repo.Root, files), err
}
