package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/record"
)

// The questions that a person can have put to an agent about a step of a stopped run.
const (
	ConsultAssess = string(agent.RoleAssess)
	ConsultReplan = string(agent.RoleReplan)
)

// Consultation is the last such question about a run.
type Consultation struct {
	Role    string `json:"role"`
	Step    int    `json:"step"`
	Working bool   `json:"working"`
	// Once the agent has stopped, it has one of these.
	Diagnosis *record.Diagnosis `json:"diagnosis,omitempty"`
	Revision  *record.Revision  `json:"revision,omitempty"`
	Error     string            `json:"error,omitempty"`
	// RunRevision is the run's as the agent left it. With any other, the answer is old news.
	RunRevision int `json:"-"`

	stop context.CancelCauseFunc
}

// Consultations runs them in the background, so that none depends on a connection that stays open
// for minutes. A diagnosis or a proposal is also saved with its step.
type Consultations struct {
	registry *Registry
	ctx      context.Context
	end      context.CancelFunc
	agents   sync.WaitGroup

	mu    sync.Mutex
	byRun map[string]Consultation
}

// NewConsultations returns a place for them, whose agents end with ctx or Close.
func (g *Registry) NewConsultations(ctx context.Context) *Consultations {
	ctx, end := context.WithCancel(ctx)
	return &Consultations{registry: g, ctx: ctx, end: end, byRun: map[string]Consultation{}}
}

// Close ends the agents that are at work, and waits for them.
func (cs *Consultations) Close() {
	cs.mu.Lock()
	cs.end()
	cs.mu.Unlock()
	cs.agents.Wait()
}

// MayConsult says why no agent can be asked about a step, if none can.
func (v RunView) MayConsult(role string, step *record.Step) error {
	switch {
	case !v.Run.HasStarted():
		return errNotStarted(v.Run.ID)
	case v.Unreachable != nil:
		return v.Unreachable
	case v.Run.Remote != nil:
		return errElsewhere(v.Run)
	case v.Run.State.Active():
		return stillRunning(v.Run)
	case v.Run.State.Finished() || step.Settled() || step.Held(), role == ConsultAssess && step.Attempts == 0:
		return fmt.Errorf("step %d is not one that is failing, so there is nothing to %s; name another", step.Position, role)
	}
	return nil
}

// Start has an agent assess or replan the named step, or else the current one, and returns at once.
func (cs *Consultations) Start(ctx context.Context, runID, stepName, role string) (Consultation, error) {
	view, err := cs.registry.Everywhere().Runs().look(ctx, runID)
	if err != nil {
		return Consultation{}, err
	}
	step, err := stepMeant(view.Steps, stepName, "")
	if err == nil {
		err = view.MayConsult(role, step)
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.byRun[runID].Working {
		err = errors.New("an agent is already at work on a question about this run; wait for it, or stop it")
	}
	if err != nil {
		return Consultation{}, err
	}
	if err := cs.ctx.Err(); err != nil {
		return Consultation{}, err
	}
	ctx, stop := context.WithCancelCause(cs.ctx)
	started := Consultation{Role: role, Step: step.Position, Working: true, stop: stop}
	cs.byRun[runID] = started
	cs.agents.Go(func() {
		defer stop(nil)
		answered := view.project.Advisors().answer(ctx, runID, step.ID, started)
		cs.mu.Lock()
		defer cs.mu.Unlock()
		cs.byRun[runID] = answered
	})
	return started, nil
}

func (ad Advisors) answer(ctx context.Context, runID, stepID string, c Consultation) Consultation {
	var err error
	if c.Role == ConsultReplan {
		_, c.Revision, err = ad.Propose(ctx, runID, stepID)
	} else {
		var story StepStory
		story, c.Error, err = ad.Assess(ctx, runID, stepID)
		if err == nil && c.Error == "" {
			c.Diagnosis = story.Step.Advice.Diagnosis
		}
	}
	if err != nil {
		c.Error = cmp.Or(context.Cause(ctx), err).Error()
	}
	if r, err := ad.Store.Run(context.WithoutCancel(ctx), runID); err == nil {
		c.RunRevision = r.Revision
	}
	c.Working = false
	return c
}

// Get returns a run's last consultation.
func (cs *Consultations) Get(runID string) (Consultation, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, found := cs.byRun[runID]
	if !found {
		return c, errkind.NotFound("no agent has been asked about run %q since the server started; ask one to assess or replan a step", runID)
	}
	return c, nil
}

// Stop ends the agent of a run's consultation, if it is still at work.
func (cs *Consultations) Stop(runID string) (Consultation, error) {
	c, err := cs.Get(runID)
	if c.Working {
		c.stop(errors.New("the agent was stopped"))
	}
	return c, err
}
