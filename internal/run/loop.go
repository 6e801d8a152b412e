package run

import (
	"context"
	"errors"
	"time"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// loop asks policy what to do, does it, and records what happened.
type loop struct {
	journal *journal
	limits  policy.Limits
	// act performs an action, and returns the event that ends it.
	act func(context.Context, policy.Action) (policy.Event, error)
	// record applies an event, and does what follows from it outside the store.
	record func(policy.Event) error
	// reload takes up the plan and the config again, between two actions.
	reload func(context.Context, record.Request) error
}

// drive goes on until the run stops. When ctx ends, it pauses the run.
func (l *loop) drive(ctx context.Context) error {
	for !l.journal.State().Stopped() {
		if _, err := l.hear(ctx); err != nil {
			return err
		}
		if request, due := policy.DueReload(l.journal.State()); due {
			if err := l.reload(ctx, request); err != nil {
				return err
			}
		}
		if err := l.perform(ctx, policy.Next(l.journal.State(), l.limits, time.Now())); err != nil {
			return err
		}
	}
	return l.journal.Save()
}

func (l *loop) perform(ctx context.Context, action policy.Action) error {
	if err := l.record(policy.Started{Action: action}); err != nil {
		return err
	}
	// Saved first, with whatever led to it: an action that started and never ended is what recovery looks for.
	if !action.ChangesNothing() {
		if err := l.journal.Save(); err != nil {
			return err
		}
	}
	event, err := l.await(ctx, action)
	if err != nil {
		return err
	}
	return l.record(event)
}

const pollInterval = 100 * time.Millisecond

// await performs an action, and meanwhile takes in what a person asks for.
func (l *loop) await(ctx context.Context, action policy.Action) (policy.Event, error) {
	working, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	var event policy.Event
	ended := make(chan error, 1)
	go func() {
		var err error
		event, err = l.act(working, action)
		ended <- err
	}()
	for signalled := ctx.Done(); ; {
		select {
		case err := <-ended:
			return event, err
		case <-signalled:
			signalled = nil
		case <-time.After(pollInterval):
		}
		waiting, err := l.hear(ctx)
		if err == nil {
			err = l.journal.Save()
		}
		if err != nil {
			interrupt()
			<-ended
			return nil, err
		}
		if policy.Interrupts(l.journal.State(), waiting, time.Now()) {
			interrupt()
		}
	}
}

// hear records a signal, and the requests that the run can act on now. It returns those that must wait.
func (l *loop) hear(ctx context.Context) (waiting []record.Request, err error) {
	session := l.journal.State().Session
	if ctx.Err() != nil && session.Halt == nil {
		if err := l.record(policy.Interrupted{}); err != nil {
			return nil, err
		}
	}
	// A request that comes once the run is stopping is left for its sender to carry out.
	if session.Mode != policy.Working || session.Active != nil && session.Active.Kind == policy.Stop {
		return nil, nil
	}
	requests, err := l.journal.Requests()
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		refusal := l.record(policy.Requested{Request: request})
		if errors.Is(refusal, policy.ErrNotYet) {
			waiting = append(waiting, request)
			continue
		}
		if refusal != nil {
			l.journal.Add(record.Warning("A request to %s came too late: %v.", request.Kind, refusal))
		}
		if err := l.journal.Answer(request); err != nil {
			return nil, err
		}
	}
	return waiting, nil
}
