package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/control"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// A worker keeps a mirror of each remote, and a checkout for each of its unfinished runs.

// folder returns one of the worker's folders. It resolves links, as git does in the paths that it reports.
func (x *executor) folder(part string) string {
	dir := x.registry.Home.WorkerDir(x.name)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, part)
}

func (x *executor) mirror(address string) branch.Mirror {
	return branch.Mirror{URL: address, Dir: filepath.Join(x.folder("mirrors"), store.RepositoryID(address)+".git")}
}

// projectFor returns the checkout in which this worker can work on a run, cloning one if need be.
// Base matters only to a run that has yet to start.
func (x *executor) projectFor(
	ctx context.Context, g *control.Registry, r *record.Run, base string,
) (*control.Project, error) {
	if r.Remote == nil {
		return g.OriginOf(ctx, r)
	}
	site := &run.Site{Worker: x.name, Checkout: r.Origin, Base: base}
	if r.HasStarted() {
		site.Base = r.Delivery.Target
	}
	if !x.hasCloneOf(r) {
		// A run that comes back gets a new folder, and so knows that its snapshots are not in it.
		site.Checkout = filepath.Join(x.folder("checkouts"), r.ID+"-"+strings.ToLower(rand.Text()[:6]))
		start := branch.Start{Branch: r.Branch, Commit: r.Head, Base: site.Base}
		var err error
		_, site.Base, err = x.mirror(r.Remote.URL).Clone(ctx, site.Checkout, r.Clone, start)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(site.Checkout))
		}
	}
	p, err := g.ProjectAt(ctx, site.Checkout)
	if err == nil {
		p.Site, p.Remote = site, r.Remote.URL
	}
	return p, err
}

func (x *executor) hasCloneOf(r *record.Run) bool {
	return r.Remote != nil && r.Remote.Worker == x.name && filepath.Dir(r.Origin) == x.folder("checkouts") &&
		branch.IsWholeClone(r.Origin)
}

// tidy removes the checkouts of runs that have finished or moved away. What was never pushed from
// one stays in its mirror.
func (x *executor) tidy(ctx context.Context) error {
	entries, _ := os.ReadDir(x.folder("checkouts"))
	var errs []error
	for _, entry := range entries {
		runID, _, _ := strings.Cut(entry.Name(), "-")
		release, free := x.tryReserve(runID)
		if !free {
			continue
		}
		if err := x.retire(ctx, runID, filepath.Join(x.folder("checkouts"), entry.Name())); err != nil {
			errs = append(errs, fmt.Errorf("remove the checkout %s: %w", entry.Name(), err))
		}
		release()
	}
	return errors.Join(errs...)
}

func (x *executor) retire(ctx context.Context, runID, dir string) error {
	if !branch.IsWholeClone(dir) {
		return os.RemoveAll(dir)
	}
	db := x.registry.Store
	r, err := db.Run(ctx, runID)
	if err != nil && !errors.Is(err, store.ErrNoRun) || err == nil && r.Origin == dir && !r.State.Finished() {
		return err
	}
	checkout, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	address, _ := checkout.Run(ctx, "config", "--get", "remote.origin.url")
	if r != nil && r.Remote != nil {
		address = r.Remote.URL
	}
	err = x.mirror(address).Retire(ctx, checkout)
	if _, busy := errors.AsType[*branch.BusyError](err); busy {
		return nil
	} else if err != nil {
		return err
	}
	pool, err := workspace.NewPool(x.registry.Home.DataDir, checkout)
	if err != nil {
		return err
	}
	if err := pool.Remove(); err != nil {
		return err
	}
	return index.Remove(x.registry.Home, checkout.CommonDir)
}
