package queue

import (
	"context"
	"fmt"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

// errands returns those that wait for the worker.
func (x *executor) errands(ctx context.Context) ([]*record.Errand, error) {
	return x.registry.Store.WaitingErrands(ctx, control.WorkerRecipient(x.name), control.MachineRecipient(x.registry.Store.Machine))
}

// runErrand carries out an errand that this worker has taken, and answers it.
func (x *executor) runErrand(ctx context.Context, e *record.Errand) error {
	if err := x.steer(ctx, e); err != nil {
		e.Failure = err.Error()
	}
	return x.registry.Store.AdvanceErrand(context.WithoutCancel(ctx), e, record.ErrandAnswered)
}

func (x *executor) steer(ctx context.Context, e *record.Errand) error {
	patience, cancel := context.WithTimeout(ctx, control.ErrandPatience)
	defer cancel()
	release, err := x.reserve(patience, e.RunID)
	if err != nil {
		return fmt.Errorf("run %s has just been taken up again; try again", e.RunID)
	}
	defer release()
	r, err := x.registry.Store.Run(ctx, e.RunID)
	if err != nil {
		return err
	}
	if r.Remote != nil && r.Remote.Worker != x.name {
		return fmt.Errorf("run %s has just moved to %s; try again", r.ID, control.HolderOf(r))
	}
	p, err := x.projectFor(ctx, x.registry, r, "")
	if err != nil {
		return err
	}
	return p.Steering().InCheckout(ctx, r, e.Request)
}
