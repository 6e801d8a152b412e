package run

import (
	"cmp"
	"fmt"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// skipUntaken skips the steps whose conditions can no longer hold.
func (s *session) skipUntaken() error {
	for skipped := true; skipped; {
		skipped = false
		for _, step := range s.steps {
			if reason := policy.NotTaken(s.steps, step); reason != "" && !step.Settled() && step.Loss == "" {
				step.Reason, skipped = reason, true
				if err := cmp.Or(s.mark(record.RequestSkip, step), s.saveAll()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// branchAway settles a step as failed, so that the plan's steps for that case can run.
func (s *session) branchAway(step *record.Step) error {
	if err := s.setAside(step); err != nil {
		return err
	}
	step.State, step.Branched, step.Reason = record.StepFailed, true, s.lastAttempt(step).Reason
	s.run.Marks = append(s.run.Marks, record.Mark{Kind: record.MarkFailed, StepID: step.ID})
	return s.saveAll(s.setAsideEvent(step, "failed, and the plan has a step for that"))
}

func (s *session) setAsideEvent(step *record.Step, what string) record.Event {
	e := record.Event{Kind: record.EventStepSettled, Step: step.Position, Status: string(step.State), Text: fmt.Sprintf("Step %d/%d %s", step.Position, len(s.steps), what)}
	if step.SetAside != "" {
		e.Text += "; its changes are kept as " + step.SetAside
	}
	return e
}

// park sets a step aside under --keep-going, if another can run without it.
func (s *session) park(step *record.Step, h *halt) (parked bool, err error) {
	step.Parked = s.run.Options.KeepGoing
	if step.Parked = step.Parked && policy.Next(s.steps) != nil; !step.Parked {
		return false, nil
	}
	if err := s.setAside(step); err != nil {
		return false, err
	}
	step.State, step.StartTree, step.Reason = record.StepFailed, "", h.Reason
	return true, s.saveAll(s.setAsideEvent(step, "is parked"))
}

// pauseForParked ends a run in which only parked steps, and those that need them, are left.
func (s *session) pauseForParked() *halt {
	var reasons []string
	var first *record.Step
	for _, step := range s.steps {
		if step.Parked {
			reasons, first = append(reasons, step.Reason), cmp.Or(first, step)
		}
	}
	if first == nil {
		return nil
	}
	return s.pause(record.CauseParked, "everything is done that can be without "+text.Count(len(reasons), "parked step"),
		s.resumeRemedy(fmt.Sprint("return to step ", first.Position)), s.remedy(fmt.Sprint("attempts ", first.Position), "see what it tried"),
		s.remedy(fmt.Sprint("skip ", first.Position), "go on without it")).with(reasons...)
}

// unpark returns to the parked steps, unless another is under way.
func (s *session) unpark() {
	if !slices.ContainsFunc(s.steps, func(step *record.Step) bool { return !step.Settled() && step.StartTree != "" }) {
		for _, step := range s.steps {
			step.Parked = false
		}
	}
}

// bringBack returns a formerly parked step's changes to the tree, on top of what was committed meanwhile.
func (s *session) bringBack(step *record.Step) error {
	ref := step.SetAside
	if step.SetAside, step.Reason = "", ""; s.lastAttempt(step) != nil {
		step.Restored = s.lastAttempt(step).Seq
	}
	tree, conflicts, err := s.ws.MergedTree(s.ctx, s.run.Head, ref)
	if err != nil || len(conflicts) > 0 {
		s.warn("Step %d starts afresh, since its earlier changes no longer apply; they are kept as %s.", step.Position, ref)
		return s.saveAll()
	}
	return s.restoreFiles(step, tree)
}

// agentFor returns the settings of the agent for a step's next attempt.
func (s *session) agentFor(step *record.Step) (config.Agent, error) {
	flow, settings := s.plan.Steps[step.Position-1].Flow, s.config.Agent
	if flow.Agent != "" {
		var err error
		if settings, err = s.config.AgentNamed(flow.Agent); err != nil {
			return settings, fmt.Errorf("%s:%d: step %d cannot have its agent: %w", s.run.Plan, s.plan.Steps[step.Position-1].Line, step.Position, err)
		}
	}
	settings.Model = policy.Model(settings.Models, cmp.Or(flow.Model, settings.Model), s.attemptsAt(step, 0))
	return settings, nil
}

// checkStepAgents makes sure, before the first step, that each agent which a step names can run.
func (s *session) checkStepAgents() error {
	checked := map[string]bool{"": true}
	for _, step := range s.steps {
		if name := s.plan.Steps[step.Position-1].Flow.Agent; !checked[name] && !step.Settled() {
			checked[name] = true
			settings, err := s.agentFor(step)
			if err != nil {
				return err
			}
			if _, err := s.checkAgent(settings); err != nil {
				return fmt.Errorf("the agent of step %d cannot run: %w", step.Position, err)
			}
		}
	}
	return nil
}
