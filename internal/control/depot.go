package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// A worker keeps a mirror of each remote, and a checkout for each of its unfinished runs.

// depot resolves links, as git does in the paths that it reports.
func (w *Worker) depot(part string) string {
	dir := w.Registry.Home.WorkerDir(w.Name)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, part)
}

func (w *Worker) mirror(address string) workspace.Mirror {
	return workspace.Mirror{URL: address, Dir: filepath.Join(w.depot("mirrors"), store.RepositoryID(address)+".git")}
}

// projectFor returns the checkout in which this worker can work on a run, cloning one if need be.
// Base matters only to a run that has yet to start.
func (w *Worker) projectFor(ctx context.Context, g *Registry, r *record.Run, base string) (*Project, error) {
	if r.Remote == nil {
		return g.cloneAt(ctx, r.Origin, r.Clone)
	}
	site := &run.Site{Worker: w.Name, Checkout: r.Checkout, Base: base}
	if r.Revision > 0 {
		site.Base = r.Delivery.Target
	}
	if !w.keeps(r) {
		// A run that comes back gets a new folder, and so knows that its snapshots are not in it.
		site.Checkout = filepath.Join(w.depot("checkouts"), r.ID+"-"+strings.ToLower(rand.Text()[:6]))
		var err error
		if _, site.Base, err = w.mirror(r.Remote.URL).Clone(ctx, site.Checkout, r.Clone, workspace.Start{Branch: r.Branch, Commit: r.Head, Base: site.Base}); err != nil {
			return nil, errors.Join(err, os.RemoveAll(site.Checkout))
		}
	}
	p, err := g.projectAt(ctx, site.Checkout)
	if err == nil {
		p.Site, p.remote = site, r.Remote.URL
	}
	return p, err
}

func (w *Worker) keeps(r *record.Run) bool {
	return r.Remote != nil && r.Remote.Worker == w.Name && filepath.Dir(r.Checkout) == w.depot("checkouts") && workspace.IsWholeClone(r.Checkout)
}

// Tidy removes the checkouts of runs that have finished or moved away. What was never pushed from
// one stays in its mirror.
func (w *Worker) Tidy(ctx context.Context) error {
	entries, _ := os.ReadDir(w.depot("checkouts"))
	var errs []error
	for _, entry := range entries {
		runID, _, _ := strings.Cut(entry.Name(), "-")
		release, free := w.tryTake(runID)
		if !free {
			continue
		}
		if err := w.retire(ctx, runID, filepath.Join(w.depot("checkouts"), entry.Name())); err != nil {
			errs = append(errs, fmt.Errorf("remove the checkout %s: %w", entry.Name(), err))
		}
		release()
	}
	return errors.Join(errs...)
}

func (w *Worker) retire(ctx context.Context, runID, dir string) error {
	if !workspace.IsWholeClone(dir) {
		return os.RemoveAll(dir)
	}
	db := w.Registry.Store
	r, err := db.Run(ctx, runID)
	if err != nil && !errors.Is(err, store.ErrNoRun) || err == nil && r.Checkout == dir && !r.State.Finished() {
		return err
	}
	documents, err := db.Documents(ctx, runID)
	if err != nil {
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
	err = w.mirror(address).Retire(ctx, checkout, run.IgnoredBy(documents))
	if _, busy := errors.AsType[*workspace.BusyError](err); busy {
		return nil
	} else if err != nil {
		return err
	}
	return index.Remove(w.Registry.Home, checkout.CommonDir)
}
