package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// A run whose checkout is a worker's, or another machine's, is steered through the store alone.

func (p *Project) isElsewhere(r *record.Run) bool {
	// A machine that has been renamed still knows its own clones.
	return r.Remote != nil || r.Machine != p.Store.Machine && (p.Repo == nil || r.Clone != p.clone)
}

// keeperOf names who has a run's checkout, as an errand's recipient and in words.
func keeperOf(r *record.Run) string {
	if r.Remote != nil {
		return workerRecipient(r.Remote.Worker)
	}
	return machineRecipient(r.Machine)
}

func workerRecipient(name string) string  { return "the worker " + name }
func machineRecipient(name string) string { return "the machine " + name }

func (p *Project) isKeeperUp(ctx context.Context, r *record.Run) (bool, error) {
	workers, err := p.Store.Workers(ctx)
	return slices.ContainsFunc(workers, func(w *record.Worker) bool {
		return w.Up && slices.Contains([]string{workerRecipient(w.Name), machineRecipient(w.Machine)}, keeperOf(r))
	}), err
}

func errElsewhere(r *record.Run) error {
	return fmt.Errorf("the checkout of run %s is on %s; do this there, in %s", r.ID, keeperOf(r), r.Checkout)
}

var errUnanswered = errors.New("no worker took the errand")

// steerFromAfar has a worker that can reach a stopped run's checkout carry out a request. If there is
// none, it does what needs no checkout.
func (p *Project) steerFromAfar(ctx context.Context, r *record.Run, request record.Request) error {
	err := p.sendErrand(ctx, r, request)
	switch {
	case !errors.Is(err, errUnanswered):
		return err
	case request.Kind == record.RequestNote:
		if _, err = p.Store.AddRequest(ctx, r.ID, request); err == nil && p.Observe != nil {
			p.Observe(r.ID, record.Event{Kind: record.EventNotice, Text: "The note will be read when the run continues."})
		}
		return err
	case request.Kind == record.RequestCancel:
		return run.Abandon(ctx, p.Host, r, "cancelled on request")
	case r.Remote == nil:
		return fmt.Errorf("%w, or start `gatekeeper worker` on that machine", errElsewhere(r))
	case r.State.Finished():
		return fmt.Errorf("run %s was on %s, which is down; start that worker again", r.ID, keeperOf(r))
	}
	return fmt.Errorf("the snapshots of run %s are on %s, which is down; start that worker again, or go on without them with `%s`", r.ID, keeperOf(r), r.Command("resume --move"))
}

// errandPatience is how long a worker that seems to be up is given to take an errand.
const errandPatience = 5 * time.Second

func (p *Project) sendErrand(ctx context.Context, r *record.Run, request record.Request) error {
	if up, err := p.isKeeperUp(ctx, r); err != nil {
		return err
	} else if !up {
		return errUnanswered
	}
	before, err := p.Store.Pulse(ctx, r.ID)
	if err != nil {
		return err
	}
	errand := &record.Errand{ID: rand.Text(), Recipient: keeperOf(r), RunID: r.ID, Request: request, State: record.ErrandWaiting}
	if err := p.Store.AddErrand(ctx, errand); err != nil {
		return err
	}
	if errand, err = p.awaitErrand(ctx, r, errand.ID); err != nil {
		return err
	}
	events, err := p.Store.Events(ctx, r.ID, before.LastEvent, 100)
	for _, e := range events {
		if p.Observe != nil {
			p.Observe(r.ID, *e)
		}
	}
	if errand.Failure != "" {
		return errors.New(errand.Failure)
	}
	return err
}

func (p *Project) awaitErrand(ctx context.Context, r *record.Run, id string) (*record.Errand, error) {
	for heard := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		errand, err := p.Store.Errand(ctx, id)
		switch {
		case err != nil:
			return nil, err
		case errand != nil && errand.State == record.ErrandAnswered:
			return errand, nil
		case errand != nil && errand.State == record.ErrandTaken && p.isLive(ctx, r):
			heard = time.Now()
		case errand != nil && errand.State == record.ErrandWaiting && time.Since(heard) > errandPatience:
			if err := p.Store.AdvanceErrand(ctx, errand, record.ErrandWithdrawn); err == nil {
				return nil, errUnanswered
			} else if !errors.Is(err, store.ErrStale) {
				return nil, err
			}
		case errand == nil || time.Since(heard) > answerTimeout:
			return nil, fmt.Errorf("%s took the request and has not answered; `%s` shows whether it was carried out", keeperOf(r), r.Command("status"))
		}
	}
}

// Errands returns those that wait for the worker.
func (w *Worker) Errands(ctx context.Context) ([]*record.Errand, error) {
	return w.Registry.Store.WaitingErrands(ctx, workerRecipient(w.Name), machineRecipient(w.Registry.Store.Machine))
}

// RunErrand carries out an errand that this worker has taken, and answers it.
func (w *Worker) RunErrand(ctx context.Context, e *record.Errand) error {
	if err := w.steer(ctx, e); err != nil {
		e.Failure = err.Error()
	}
	return w.Registry.Store.AdvanceErrand(context.WithoutCancel(ctx), e, record.ErrandAnswered)
}

func (w *Worker) steer(ctx context.Context, e *record.Errand) error {
	patience, cancel := context.WithTimeout(ctx, errandPatience)
	defer cancel()
	release, err := w.take(patience, e.RunID)
	if err != nil {
		return fmt.Errorf("run %s has just been taken up again; try again", e.RunID)
	}
	defer release()
	r, err := w.Registry.Store.Run(ctx, e.RunID)
	if err != nil {
		return err
	}
	if r.Remote != nil && r.Remote.Worker != w.Name {
		return fmt.Errorf("run %s has just moved to %s; try again", r.ID, keeperOf(r))
	}
	p, err := w.projectFor(ctx, w.Registry, r, "")
	if err != nil {
		return err
	}
	return p.steerHere(ctx, r, e.Request)
}
