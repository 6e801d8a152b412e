package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// performer does one action, and returns the event that ends it. Its context ends if the action is
// to be cut short. The step is the action's, or nil.
type performer func(ctx context.Context, action policy.Action, step *record.Step) (policy.Event, error)

func performers(s *session) map[policy.ActionKind]performer {
	return map[policy.ActionKind]performer{
		policy.Prepare:      judge{s}.prepare,
		policy.Survey:       judge{s}.survey,
		policy.Check:        judge{s}.check,
		policy.CheckDebt:    judge{s}.checkDebt,
		policy.Attempt:      worker{s}.attempt,
		policy.Wait:         wait,
		policy.Diagnose:     counsel{s}.diagnose,
		policy.Replan:       counsel{s}.replan,
		policy.Revise:       counsel{s}.revise,
		policy.Follow:       s.follower.follow,
		policy.Merge:        keeper{s}.merge,
		policy.Replay:       redoer{s}.replay,
		policy.PlanRedo:     redoer{s}.plan,
		policy.Watch:        (&watcher{session: s}).watch,
		policy.SetAside:     keeper{s}.setAside,
		policy.Commit:       lander{s}.commit,
		policy.Land:         lander{s}.land,
		policy.RecordMarks:  lander{s}.recordMarks,
		policy.Rejoin:       lander{s}.rejoin,
		policy.Deliver:      courier{s}.deliver,
		policy.PlanRollback: rewinder{s}.plan,
		policy.Rewind:       rewinder{s}.rewind,
		policy.GiveUp:       stopper{s}.giveUp,
		policy.Stop:         stopper{s}.stop,
		// These are decisions, which policy carries out by itself.
		policy.TakeAdvice:  nothing,
		policy.SkipUntaken: nothing,
		policy.HandOver:    nothing,
		policy.DropMerge:   nothing,
		policy.Rebrief:     nothing,
	}
}

// act performs an action, and turns its failure into the event that ends it.
func (s *session) act(ctx context.Context, action policy.Action) (policy.Event, error) {
	event, err := s.performers[action.Kind](ctx, action, s.state().Step(action.Step))
	stop, deliberate := errors.AsType[*stopError](err)
	switch {
	case err == nil:
		return event, nil
	case deliberate:
		return policy.Halted{State: stop.state, Stop: stop.Stop}, nil
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return policy.Done{}, nil
	case errors.Is(err, store.ErrStale), action.Kind == policy.Stop, s.state().Session.Mode != policy.Working:
		return nil, err
	}
	return policy.Halted{State: record.RunFailed, Stop: s.broken(err)}, nil
}

// broken words an error of gatekeeper's own.
func (s *session) broken(err error) record.Stop {
	stop := fail(record.CauseError, err.Error(), s.resumeRemedy("continue once that is put right"))
	// Each program has its own words for a full disk, so the disk itself is asked.
	if full := s.checkDisk(); full != nil && full.Error() != stop.Reason {
		stop.Reason, stop.Details = full.Error(), []string{err.Error()}
	}
	return stop.Stop
}

func (s *session) checkDisk() error {
	return branch.CheckDisk(s.line.Repo.CommonDir, s.Home.DataDir, s.pool.Dir)
}

func nothing(context.Context, policy.Action, *record.Step) (policy.Event, error) {
	return policy.Done{}, nil
}

func wait(ctx context.Context, action policy.Action, _ *record.Step) (policy.Event, error) {
	return policy.Done{}, sleepUntil(ctx, action.Until)
}

// sleepUntil goes by the wall clock, which keeps running while a laptop's lid is shut.
func sleepUntil(ctx context.Context, until time.Time) error {
	for until = until.Round(0); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait: %w", ctx.Err())
		case <-time.After(min(time.Until(until), time.Second)):
		}
	}
	return nil
}
