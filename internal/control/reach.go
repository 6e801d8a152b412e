package control

import (
	"context"
	"fmt"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

// ProjectOf returns the project through which a run is reached. That is this one, unless it has no
// checkout and the run's is on this machine.
func (p *Project) ProjectOf(ctx context.Context, r *record.Run) (*Project, error) {
	if p.Repo != nil || p.IsElsewhere(r) {
		return p, nil
	}
	origin, err := p.Registry().OriginOf(ctx, r)
	if err != nil {
		return nil, err
	}
	origin.Served = p.Served
	return origin, nil
}

// IsElsewhere reports whether a run's checkout is a worker's, or another machine's.
func (p *Project) IsElsewhere(r *record.Run) bool {
	// A machine that has been renamed still knows its own clones.
	return r.Remote != nil || r.Machine != p.Store.Machine && (p.Repo == nil || r.Clone != p.clone)
}

// IsLive reports whether a process is working on a run.
func (p *Project) IsLive(ctx context.Context, r *record.Run) bool {
	if p.IsElsewhere(r) {
		present, err := p.Store.IsPresent(ctx, r.ID)
		return present || err != nil && ctx.Err() == nil // A database that is restarting has not stopped it.
	}
	owner, held := run.LaneOf(p.Repo, r).Holder()
	return held && owner.RunID == r.ID
}

// isBusy is isLive, but gives a run that has just stopped a moment to let go of its checkout.
func (p *Project) isBusy(ctx context.Context, r *record.Run) bool {
	for began := time.Now(); p.IsLive(ctx, r); time.Sleep(20 * time.Millisecond) {
		if r.State.Active() || time.Since(began) > 3*time.Second {
			return true
		}
	}
	return false
}

// CheckStopped says why a run's checkout cannot be used here and now, if it cannot.
func (p *Project) CheckStopped(ctx context.Context, r *record.Run) error {
	switch {
	case !r.HasStarted():
		return errNotStarted(r.ID)
	case p.IsElsewhere(r):
		return errElsewhere(r)
	case p.isBusy(ctx, r):
		return stillRunning(r)
	}
	return nil
}

func stillRunning(r *record.Run) error {
	return fmt.Errorf("run %s is still running; stop it first with `%s`", r.ID, r.Command("pause"))
}

func errElsewhere(r *record.Run) error {
	return fmt.Errorf("the checkout of run %s is on %s; do this there, in %s", r.ID, HolderOf(r), r.Origin)
}
