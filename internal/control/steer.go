package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/branch"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// Steering carries out what a person asks of a run, whether that is queued, live or stopped.
type Steering struct{ *Project }

// Steering returns that of the runs that the project reaches.
func (p *Project) Steering() Steering { return Steering{p} }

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
func (st Steering) Steer(ctx context.Context, id string, kind record.RequestKind, stepNames []string) (Steered, error) {
	return st.steer(ctx, id, record.Request{Kind: kind}, stepNames)
}

// Redo has steps done again. The note, which may be empty, is for each of them.
func (st Steering) Redo(ctx context.Context, id string, stepNames []string, note string) (Steered, error) {
	note = strings.TrimSpace(text.Clean(note))
	if err := checkNoteLength(note); err != nil {
		return Steered{}, err
	}
	return st.steer(ctx, id, record.Request{Kind: record.RequestRedo, Text: note}, stepNames)
}

func (st Steering) steer(ctx context.Context, id string, request record.Request, stepNames []string) (Steered, error) {
	kind := request.Kind
	if len(stepNames) == 0 && (kind == record.RequestDone || kind == record.RequestRedo) {
		return Steered{}, errkind.Invalid("%s needs a step; give its position or its id", kind)
	}
	r, err := st.runToSteer(ctx, id, kind)
	if err != nil {
		return Steered{}, err
	}
	if !r.HasStarted() {
		err := st.withdrawUnstarted(ctx, r, kind)
		if errors.Is(err, store.ErrStale) { // It has just started, or been queued again.
			return st.steer(ctx, r.ID, request, stepNames)
		}
		return st.result(ctx, r, false, err)
	}
	origin, err := st.ProjectOf(ctx, r)
	if errors.Is(err, errkind.ErrNotFound) && kind == record.RequestCancel { // Its checkout is gone.
		return st.result(ctx, r, false, st.abandon(ctx, r))
	}
	if err != nil {
		return Steered{}, err
	}
	return origin.Steering().steerStarted(ctx, r, request, stepNames)
}

// result returns a run as a request has left it, with the request's error if it had one.
func (st Steering) result(ctx context.Context, r *record.Run, queued bool, failure error) (Steered, error) {
	after, err := st.Runs().Look(ctx, r.ID)
	return Steered{Standing: after, Queued: queued}, cmp.Or(failure, err)
}

// abandon cancels a run without its checkout.
func (st Steering) abandon(ctx context.Context, r *record.Run) error {
	if err := run.Abandon(ctx, st.Host, r, "cancelled on request"); err != nil || st.Repo == nil {
		return err
	}
	pool, err := workspace.NewPool(st.Home.DataDir, st.Repo)
	if err != nil {
		return err
	}
	return pool.Release(r.ID)
}

func (st Steering) steerStarted(
	ctx context.Context, r *record.Run, asked record.Request, stepNames []string,
) (Steered, error) {
	kind := asked.Kind
	if kind == record.RequestFollow {
		if err := policy.CheckFollow(r); err != nil {
			return Steered{}, err
		}
	}
	// Before asking whether it is live: a worker that takes the run up later then sees this.
	if err := st.withdraw(ctx, r, kind); err != nil {
		return Steered{}, err
	}
	live := st.IsLive(ctx, r)
	before, err := st.Runs().standing(ctx, r)
	if err != nil {
		return Steered{}, err
	}
	request, urgent, err := newRequest(kind, stepNames, before.Steps)
	if err != nil {
		return Steered{}, err
	}
	request.Text = asked.Text
	if live {
		answered, err := st.ask(ctx, before, request, urgent)
		if err != nil || answered != unheard {
			return st.result(ctx, r, answered == queued, err)
		}
	}
	if kind != record.RequestPause && kind != record.RequestPauseAfterStep {
		if err := st.steerStopped(ctx, r, request); err != nil {
			return Steered{}, err
		}
	}
	return st.result(ctx, r, false, nil)
}

func (st Steering) runToSteer(ctx context.Context, id string, kind record.RequestKind) (*record.Run, error) {
	r, err := st.FindRun(ctx, id, true)
	if err == nil {
		return r, nil
	}
	last, lookErr := st.Runs().Look(ctx, id)
	switch {
	case lookErr != nil:
	case last.Run.Revision == 0 && last.Run.State == record.RunPaused:
		return nil, fmt.Errorf("the store has no record of the run of %s; `gatekeeper resume` rebuilds it from git, and then it can be steered", last.Run.Plan)
	case last.Run.HasStarted() && policy.Reopens(last.Run, kind):
		return last.Run, nil
	}
	return nil, err
}

func (st Steering) steerStopped(ctx context.Context, r *record.Run, request record.Request) error {
	if st.IsElsewhere(r) {
		return st.steerElsewhere(ctx, r, request)
	}
	return st.InCheckout(ctx, r, request)
}

// InCheckout carries out a request of a stopped run whose checkout is this project's.
func (st Steering) InCheckout(ctx context.Context, r *record.Run, request record.Request) error {
	_, err := run.Steer(ctx, st.Host, r, request)
	// A run can be given up even while another has its checkout.
	if busy, ok := errors.AsType[*branch.BusyError](err); ok && request.Kind == record.RequestCancel &&
		busy.Owner.RunID != r.ID {
		r, err = st.Store.Run(ctx, r.ID)
		if err == nil {
			return st.abandon(ctx, r)
		}
	}
	return err
}

// newRequest also reports whether a live run would act on the request at once.
func newRequest(
	kind record.RequestKind, stepNames []string, steps []*record.Step,
) (request record.Request, urgent bool, err error) {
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

// forPeople are the requests that name no step, and that a run's own agent may not make.
var forPeople = []record.RequestKind{record.RequestNote, record.RequestReload, record.RequestFollow}

// ask leaves a request for a live run, and waits for an urgent one to take effect.
func (st Steering) ask(ctx context.Context, target Standing, request record.Request, urgent bool) (answer, error) {
	// This stops an agent that tries the obvious thing, and is no boundary against one that hides.
	ownAgent := strings.HasPrefix(os.Getenv(agent.ReportVariable), st.Home.LogDir(target.Run.ID)+"/")
	if ownAgent && (len(request.Steps) > 0 || slices.Contains(forPeople, request.Kind)) {
		return acted, errors.New("only a person can settle a step, leave a note or reload the plan, and this is the run's own agent; " +
			"say what is needed in your report")
	}
	for _, step := range target.Steps {
		if slices.Contains(request.Steps, step.Key) {
			if err := policy.CheckRequest(request.Kind, step); err != nil {
				return acted, err
			}
			if err := policy.CheckRedoNote(request, step); err != nil {
				return acted, err
			}
			if err := policy.CheckRedoWhileWorking(target.Run, step); err != nil && request.Kind == record.RequestRedo {
				return acted, err
			}
		}
	}
	request, err := st.Store.AddRequest(ctx, target.Run.ID, request)
	if err != nil || !urgent {
		return queued, err
	}
	_, stops := policy.Withdrawal(request.Kind)
	for began := time.Now(); time.Since(began) < answerTimeout && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		live := st.IsLive(ctx, target.Run)
		pending, err := st.Store.Requests(ctx, target.Run.ID)
		if err != nil {
			return acted, fmt.Errorf("wait for the run to answer: %w", err)
		}
		waiting := slices.ContainsFunc(pending, func(r record.Request) bool { return r.ID == request.ID })
		switch {
		case waiting && !live:
			return unheard, nil
		case !waiting && (!live || !stops):
			return acted, nil
		}
	}
	return queued, nil
}

// withdrawUnstarted pauses or cancels a run that has not started, together with its job.
func (st Steering) withdrawUnstarted(ctx context.Context, r *record.Run, kind record.RequestKind) error {
	if !policy.Withdraw(r, kind, time.Now()) {
		return errNotStarted(r.ID)
	}
	job, err := st.Store.Job(ctx, r.ID)
	if err != nil {
		return err
	}
	if job == nil { // It has run to its end since it was read, which the save finds out.
		return st.Store.Save(ctx, r, store.Change{})
	}
	job.State = r.State
	return st.Store.WithdrawJob(ctx, job, store.QueuedRun{Run: r})
}

// withdraw keeps the queue from taking up a run that a person is stopping.
func (st Steering) withdraw(ctx context.Context, r *record.Run, kind record.RequestKind) error {
	state, withdraws := policy.Withdrawal(kind)
	if !withdraws || kind == record.RequestPauseAfterStep && st.IsLive(ctx, r) {
		return nil
	}
	job, err := st.Store.Job(ctx, r.ID)
	if job == nil {
		return err
	}
	job.State = state
	return st.Store.WithdrawJob(ctx, job, store.QueuedRun{})
}
