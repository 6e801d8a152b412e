package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// A run whose checkout is a worker's, or another machine's, is steered through the store alone.

// HolderOf names who has a run's checkout, as an errand's recipient and in words.
func HolderOf(r *record.Run) string {
	if r.Remote != nil {
		return WorkerRecipient(r.Remote.Worker)
	}
	return MachineRecipient(r.Machine)
}

// WorkerRecipient addresses an errand to one worker.
func WorkerRecipient(name string) string { return "the worker " + name }

// MachineRecipient addresses an errand to any worker on a machine.
func MachineRecipient(name string) string { return "the machine " + name }

func (st Steering) isHolderUp(ctx context.Context, r *record.Run) (bool, error) {
	workers, err := st.Store.Workers(ctx)
	return slices.ContainsFunc(workers, func(w *record.Worker) bool {
		return w.Up && slices.Contains([]string{WorkerRecipient(w.Name), MachineRecipient(w.Machine)}, HolderOf(r))
	}), err
}

var errUnanswered = errors.New("no worker took the errand")

// steerElsewhere has a worker that can reach a stopped run's checkout carry out a request. If there is
// none, it does what needs no checkout.
func (st Steering) steerElsewhere(ctx context.Context, r *record.Run, request record.Request) error {
	err := st.sendErrand(ctx, r, request)
	switch {
	case !errors.Is(err, errUnanswered):
		return err
	case request.Kind == record.RequestNote:
		if _, err := st.Store.AddRequest(ctx, r.ID, request); err != nil {
			return err
		}
		st.tell(r.ID, record.EventNotice, "The note will be read when the run continues.")
		return nil
	case request.Kind == record.RequestCancel:
		return st.abandon(ctx, r)
	case r.Remote == nil:
		return fmt.Errorf("%w, or start `gatekeeper worker` on that machine", errElsewhere(r))
	case r.State.Finished():
		return fmt.Errorf("run %s was on %s, which is down; start that worker again", r.ID, HolderOf(r))
	}
	return fmt.Errorf("the snapshots of run %s are on %s, which is down; start that worker again, or go on without them with `%s`", r.ID, HolderOf(r), r.Command("resume --move"))
}

// ErrandPatience is how long a worker that seems to be up is given to take an errand.
const ErrandPatience = 5 * time.Second

func (st Steering) sendErrand(ctx context.Context, r *record.Run, request record.Request) error {
	up, err := st.isHolderUp(ctx, r)
	if err != nil {
		return err
	}
	if !up {
		return errUnanswered
	}
	before, err := st.Store.Pulse(ctx, r.ID)
	if err != nil {
		return err
	}
	errand := &record.Errand{
		ID: rand.Text(), Recipient: HolderOf(r), RunID: r.ID, Request: request, State: record.ErrandWaiting,
	}
	if err := st.Store.AddErrand(ctx, errand); err != nil {
		return err
	}
	errand, err = st.awaitErrand(ctx, r, errand.ID)
	if err != nil {
		return err
	}
	events, err := st.Store.Events(ctx, r.ID, before.LastEvent, 100)
	for _, e := range events {
		if st.Observe != nil {
			st.Observe(r.ID, *e)
		}
	}
	if errand.Failure != "" {
		return errors.New(errand.Failure)
	}
	return err
}

func (st Steering) awaitErrand(ctx context.Context, r *record.Run, id string) (*record.Errand, error) {
	for heard := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		errand, err := st.Store.Errand(ctx, id)
		switch {
		case err != nil:
			return nil, err
		case errand != nil && errand.State == record.ErrandAnswered:
			return errand, nil
		case errand != nil && errand.State == record.ErrandTaken && st.IsLive(ctx, r):
			heard = time.Now()
		case errand != nil && errand.State == record.ErrandWaiting && time.Since(heard) > ErrandPatience:
			if err := st.Store.AdvanceErrand(ctx, errand, record.ErrandWithdrawn); err == nil {
				return nil, errUnanswered
			} else if !errors.Is(err, store.ErrStale) {
				return nil, err
			}
		case errand == nil || time.Since(heard) > answerTimeout:
			return nil, fmt.Errorf("%s took the request and has not answered; `%s` shows whether it was carried out",
				HolderOf(r), r.Command("status"))
		}
	}
}
