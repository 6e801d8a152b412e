package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/workspace"
)

// answerTimeout outlasts the interrupt and kill of an agent that ignores both for as long as it can.
const answerTimeout = 20 * time.Second

// Steered is the result of a request.
type Steered struct {
	Standing
	// Queued says that the run is live and will act on the request later.
	Queued bool
}

// Steer asks something of the run with the given id, or with none of the latest unfinished one.
// Steps are positions or ids; a skip with none means the current step.
func (p *Project) Steer(ctx context.Context, id string, kind record.RequestKind, stepNames []string) (Steered, error) {
	if job := p.findUnstarted(ctx, id); job != nil {
		if steered, begun, err := p.steerUnstarted(ctx, job, kind); !begun {
			return steered, err
		}
		id = job.RunID
	}
	r, err := p.runToSteer(ctx, id, kind)
	if err != nil {
		return Steered{}, err
	}
	// Before asking whether it is live: a worker that takes the run up later then sees this.
	if err := p.withdraw(ctx, r, kind); err != nil {
		return Steered{}, err
	}
	live := p.isLive(ctx, r)
	before, err := p.standing(ctx, r)
	if err != nil {
		return Steered{}, err
	}
	request, urgent, err := newRequest(kind, stepNames, before.Steps)
	if err != nil {
		return Steered{}, err
	}
	if live {
		if answered, err := p.ask(ctx, before, request, urgent); err != nil || answered != unheard {
			after, lookErr := p.Look(ctx, r.ID)
			return Steered{Standing: after, Queued: answered == queued}, errors.Join(err, lookErr)
		}
	}
	if kind != record.RequestPause && kind != record.RequestPauseAfterStep {
		if err := p.steerStopped(ctx, r, request); err != nil {
			return Steered{}, err
		}
	}
	after, err := p.Look(ctx, r.ID)
	return Steered{Standing: after}, err
}

func (p *Project) runToSteer(ctx context.Context, id string, kind record.RequestKind) (*record.Run, error) {
	r, err := p.findRun(ctx, id, true)
	if err == nil {
		return r, nil
	}
	switch last, lookErr := p.Look(ctx, id); {
	case lookErr != nil:
	case last.Run.Revision == 0 && last.Run.State == record.RunPaused:
		return nil, fmt.Errorf("the store has no record of the run of %s; `gatekeeper resume` rebuilds it from git, and then it can be steered", last.Run.Plan)
	case last.Run.Revision > 0 && run.Reopens(last.Run, kind):
		return last.Run, nil
	}
	return nil, err
}

func (p *Project) steerStopped(ctx context.Context, r *record.Run, request record.Request) error {
	if p.isElsewhere(r) {
		return p.steerFromAfar(ctx, r, request)
	}
	return p.steerHere(ctx, r, request)
}

func (p *Project) steerHere(ctx context.Context, r *record.Run, request record.Request) error {
	_, err := run.Steer(ctx, p.Host, r, request)
	// A run can be given up even while another has its checkout.
	if busy, ok := errors.AsType[*workspace.BusyError](err); ok && request.Kind == record.RequestCancel && busy.Owner.RunID != r.ID {
		if r, err = p.Store.Run(ctx, r.ID); err == nil {
			return run.Abandon(ctx, p.Host, r, "cancelled on request")
		}
	}
	return err
}

// newRequest also reports whether a live run would act on the request at once.
func newRequest(kind record.RequestKind, stepNames []string, steps []*record.Step) (request record.Request, urgent bool, err error) {
	request = record.Request{Kind: kind}
	current := CurrentStep(steps)
	if kind == record.RequestSkip && len(stepNames) == 0 {
		if current == nil {
			return request, false, errors.New("every step is settled, so there is nothing to skip; `gatekeeper status` says what the run is waiting for")
		}
		stepNames = []string{current.ID}
	}
	urgent = kind == record.RequestPause || kind == record.RequestCancel
	for _, name := range stepNames {
		step, err := FindStep(steps, name)
		if err != nil {
			return request, false, err
		}
		if !slices.Contains(request.Steps, step.Key) {
			request.Steps = append(request.Steps, step.Key)
		}
		urgent = urgent || kind == record.RequestSkip && step == current
	}
	return request, urgent, nil
}

type answer int

const (
	acted answer = iota
	queued
	// unheard means that the run stopped before it saw the request.
	unheard
)

// ask leaves a request for a live run, and waits for an urgent one to take effect.
func (p *Project) ask(ctx context.Context, target Standing, request record.Request, urgent bool) (answer, error) {
	// This stops an agent that tries the obvious thing, and is no boundary against one that hides.
	ownAgent := strings.HasPrefix(os.Getenv(agent.ReportVariable), p.Home.LogDir(target.Run.ID)+"/")
	if ownAgent && (len(request.Steps) > 0 || request.Kind == record.RequestNote) {
		return acted, errors.New("only a person can settle a step or leave a note, and this is the run's own agent; say what is needed in your report")
	}
	for _, step := range target.Steps {
		if slices.Contains(request.Steps, step.Key) {
			if err := run.CheckRequest(request.Kind, step); err != nil {
				return acted, err
			}
		}
	}
	request, err := p.Store.AddRequest(ctx, target.Run.ID, request)
	if err != nil || !urgent {
		return queued, err
	}
	for began := time.Now(); time.Since(began) < answerTimeout && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		live := p.isLive(ctx, target.Run)
		pending, err := p.Store.Requests(ctx, target.Run.ID)
		if err != nil {
			return acted, fmt.Errorf("wait for the run to answer: %w", err)
		}
		waiting := slices.ContainsFunc(pending, func(r record.Request) bool { return r.ID == request.ID })
		switch {
		case waiting && !live:
			return unheard, nil
		case !waiting && (!live || request.Kind == record.RequestSkip):
			return acted, nil
		}
	}
	return queued, nil
}

// Follow calls show with each of a run's events. With wait, it goes on until the run stops.
func (p *Project) Follow(ctx context.Context, r *record.Run, wait bool, show func(*record.Event) error) error {
	const page = 500
	for after := 0; ctx.Err() == nil; {
		live := wait && p.willGoOn(ctx, r) // Asked first, so that no event can follow the last read.
		events, err := p.Store.Events(ctx, r.ID, after, page)
		if err != nil {
			return err
		}
		for _, e := range events {
			if err := show(e); err != nil {
				return err
			}
			after = e.Seq
		}
		if len(events) < page {
			if !live {
				return nil
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return ctx.Err()
}

// willGoOn reports whether a run is live, or in the queue.
func (p *Project) willGoOn(ctx context.Context, r *record.Run) bool {
	job, _ := p.Store.Job(ctx, r.ID) // Reading the events reports a broken store.
	if job != nil && (job.State == record.RunPending || job.State.Active() && p.isElsewhere(r)) {
		return true
	}
	now, err := p.Store.Run(ctx, r.ID)
	if err != nil {
		return job != nil && job.State.Active()
	}
	return p.isLive(ctx, now)
}
