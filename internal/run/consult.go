package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// tries is how often a read-only agent is asked before the run does without its answer.
const tries = 2

// question is one for a read-only agent.
type question struct {
	who  agent.Agent
	role agent.Role
	// prompt is given why the last answer could not be used, if there was one.
	prompt func(complaint string) (string, error)
	read   func(answerFile string) error
}

// ask puts a question about an attempt's tree. It returns a complaint if there is no usable answer,
// and gives the attempt an outcome if the agent could not work.
func (s *session) ask(ctx context.Context, step *record.Step, a *record.Attempt, q question) (complaint string, err error) {
	for try := 1; try <= tries; try++ {
		if complaint, err = s.askOnce(ctx, step, a, q, complaint, fmt.Sprint(q.role, "-", try)); err != nil || complaint == "" {
			break
		}
	}
	return complaint, err
}

func (s *session) askOnce(ctx context.Context, step *record.Step, a *record.Attempt, q question, earlierComplaint, name string) (complaint string, err error) {
	if left, cause := s.caps(step).Tightest(); cause != "" && left <= 0 {
		a.Fault = &record.Fault{Kind: record.FaultBudget, Message: fmt.Sprintf("the cost cap leaves nothing to %s it with", q.role)}
		a.Outcome, a.Reason = record.OutcomeUnavailable, a.Fault.Message
		return "", nil
	}
	prompt, err := q.prompt(earlierComplaint)
	if err != nil {
		return "", err
	}
	files := callFiles{prompt: name + ".md", log: name + ".log", answer: name + ".json"}
	result, callErr := s.callAgent(ctx, q.who, q.role, step, a, prompt, files)
	rewrote, err := s.undoWrites(a, q.role)
	switch err = cmp.Or(callErr, err); {
	case err != nil:
		return "", err
	case result.Interrupted:
		return "", errInterrupted
	case result.Fault != nil:
		a.Fault, a.Outcome, a.Reason = result.Fault, record.OutcomeUnavailable, result.Fault.Message
		return "", nil
	case result.Failure != "":
		return result.Failure, nil
	case len(rewrote) > 0:
		return "the agent, which may only read, changed " + text.Paths(rewrote), nil
	}
	if unusable := q.read(s.logFile(a, files.answer)); unusable != nil {
		complaint = unusable.Error()
	}
	return complaint, nil
}

// undoWrites puts the branch and the files back as a read-only agent found them, and returns the
// tracked files that it had changed.
func (s *session) undoWrites(a *record.Attempt, role agent.Role) ([]string, error) {
	s.clearLocks(a)
	drift, err := s.ws.Drift(s.ctx, s.head())
	if err != nil {
		return nil, err
	}
	if !drift.None() {
		ref, err := s.ws.KeepHistory(s.ctx, drift, s.refName(a, string(role)+"-history"))
		if err != nil {
			return nil, err
		}
		s.warn("The branch was changed while an agent was asked to %s, and has been put back; what was done to it is kept as %s.", role, ref)
		if err := s.ws.Rewind(s.ctx, drift); err != nil {
			return nil, err
		}
	}
	changes, err := s.ws.Compare(s.ctx, a.Tree)
	if err != nil {
		return nil, err
	}
	ref, err := s.ws.Restore(s.ctx, a.Tree, s.exempt, s.refName(a, string(role)), s.run.Head)
	if ref != "" {
		s.warn("The agent that was asked to %s changed %s. That is undone, and kept as %s.", role, text.Paths(changes.Paths()), ref)
	}
	return changes.Tracked, cmp.Or(err, s.guardExempt(a, changes))
}

// consult asks about a step between its attempts. What it returns has the outcome advised, with a
// Reason if there is no usable answer; or else unavailable.
func (s *session) consult(ctx context.Context, step *record.Step, q question) (*record.Attempt, error) {
	a, tree, _, err := s.draftAttempt(step)
	if err != nil {
		return nil, err
	}
	a.Consultation, a.Number, a.Tree = string(q.role), step.Attempts, tree
	s.attempts = append(s.attempts, a)
	s.notice("Asking an agent to %s step %d.", q.role, step.Position)
	if err := s.saveAttempt(a); err != nil {
		return nil, err
	}
	complaint, err := s.ask(ctx, step, a, q)
	s.takeBackAgentsTicks()
	if !s.clock.IsZero() {
		s.keepCheckpoint()
		s.watchFrozen(true)
	}
	if a.Outcome == "" && err != nil {
		a.Outcome, a.Reason = record.OutcomeInterrupted, "it was interrupted"
	} else if a.Outcome == "" {
		a.Outcome, a.Reason = record.OutcomeAdvised, complaint
	}
	return a, cmp.Or(s.maskLogs(a), s.endAttempt(step, a, time.Now()), err)
}
