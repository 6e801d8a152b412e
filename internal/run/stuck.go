package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// triggers returns the reasons to ask an agent about a step before its next attempt.
func (s *session) triggers(step *record.Step) []record.Trigger {
	if !s.config.Assess.Enabled && !s.config.Replan.Enabled || step.StartTree == "" {
		return nil
	}
	return policy.Triggers(step, s.attemptsAt(step, 0), s.config.Replan)
}

// dueTriggers is like triggers, but gives way to whatever the user has done to the files since.
func (s *session) dueTriggers(step *record.Step) ([]record.Trigger, error) {
	fired := s.triggers(step)
	if len(fired) == 0 || len(s.attemptsAt(step, s.resumedAt)) > 0 {
		return fired, nil
	}
	_, tree, _, err := s.draftAttempt(step)
	if err != nil || tree != s.lastAttempt(step).Tree {
		return nil, err
	}
	return fired, nil
}

// evidence gathers what an agent needs to judge a stuck step.
func (s *session) evidence(step *record.Step, triggers []record.Trigger) (advisor.Stuck, string, error) {
	attempts := s.attemptsAt(step, 0)
	stuck := advisor.Stuck{
		Plan: s.plan, Position: step.Position, Tried: brief.Tried(attempts), Notes: s.notesFor(step), Triggers: triggers,
		Assessment: policy.Assess(step, attempts), Diagnosis: step.Advice.Diagnosis, Room: s.roomToReplan(),
	}
	for _, g := range s.gatesOf(step) {
		stuck.Gates = append(stuck.Gates, gate.Command(g))
	}
	_, tree, _, err := s.draftAttempt(step)
	if err != nil {
		return stuck, "", err
	}
	key := tree + step.ID + fmt.Sprint(stuck.Notes)
	if last := s.lastAttempt(step); last != nil {
		key, stuck.Suggestion = key+policy.Fingerprint(last), cmp.Or(last.Report, &record.Report{}).Suggestion
	}
	if _, err := s.changeIn(tree); err != nil { // To learn the secrets that the prompt must not show.
		return stuck, "", err
	}
	from := cmp.Or(step.StartTree, tree)
	if parent, _ := s.ws.Repo.Resolve(s.ctx, step.SetAside+"^"); step.SetAside != "" && parent != "" {
		from, tree = parent, step.SetAside
	}
	stuck.Diff, err = s.ws.Diff(s.ctx, from, tree, brief.DiffLimit)
	return stuck, fmt.Sprintf("%x", sha256.Sum256([]byte(key))), err
}

func (s *session) adviser() agent.Agent {
	settings := s.config.Agent
	settings.Model = cmp.Or(s.config.Assess.Model, settings.Model)
	return NewAgent(settings)
}

func (s *session) questionOn(stuck advisor.Stuck, role agent.Role, read func(string) error) question {
	who := s.adviser()
	return question{who: who, role: role, read: read, prompt: func(complaint string) (string, error) {
		return stuck.Prompt(role, who.Traits().ReportTool, complaint)
	}}
}

// diagnose gives a step a diagnosis of how it stands now, and returns the call that was made for it, if any.
func (s *session) diagnose(ctx context.Context, step *record.Step, triggers []record.Trigger) (*record.Attempt, error) {
	stuck, key, err := s.evidence(step, triggers)
	if err != nil || key == step.Advice.Key {
		return nil, err
	}
	stuck.Diagnosis = nil
	return s.consult(ctx, step, s.questionOn(stuck, agent.RoleAssess, func(file string) error {
		if err := s.maskFile(file); err != nil {
			return err
		}
		diagnosis, err := advisor.ReadDiagnosis(file)
		if err == nil {
			step.Advice.Diagnosis, step.Advice.Key = diagnosis, key
		}
		return err
	}))
}

// reconsider acts on the triggers that have fired for a step.
func (s *session) reconsider(ctx context.Context, step *record.Step, triggers []record.Trigger) error {
	for _, trigger := range triggers {
		s.noticeOnce("Reconsidering step %d, since %s.", step.Position, trigger.Detail)
	}
	recommendation := record.RecommendSplit
	if s.config.Assess.Enabled {
		call, err := s.diagnose(ctx, step, triggers)
		if answered, err := s.afterConsulting(ctx, step, call, triggers, err); !answered {
			return err
		}
		recommendation = step.Advice.Diagnosis.Recommendation
		s.noticeOnce("Likely cause: %s", step.Advice.Diagnosis.Cause)
	}
	if recommendation == record.RecommendSplit && s.config.Replan.Enabled {
		return s.replan(ctx, step, triggers)
	}
	s.answer(step, triggers)
	switch diagnosis := step.Advice.Diagnosis; recommendation {
	case record.RecommendContinue:
		return s.goOn(step)
	case record.RecommendAlternative:
		step.Advice.Chosen = diagnosis.Alternatives[0].Description
		s.notice("Trying another approach: %s", step.Advice.Chosen)
		if best := policy.Best(s.attemptsAt(step, 0)); best != nil && best.Tree != "" && best != s.lastAttempt(step) && best.Base == s.run.Head {
			if err := s.returnTo(step, best); err != nil {
				return err
			}
		}
		return s.goOn(step)
	case record.RecommendSplit:
		return s.escalate(step, "its assessment would have it split, and replanning is off")
	case record.RecommendAbort:
		return s.escalate(step, "its assessment is that it should be given up: "+cmp.Or(diagnosis.Reason, diagnosis.Cause))
	default:
		return s.escalate(step, cmp.Or(diagnosis.Reason, diagnosis.Cause))
	}
}

// afterConsulting waits or stops if a call brought no answer.
func (s *session) afterConsulting(ctx context.Context, step *record.Step, call *record.Attempt, triggers []record.Trigger, err error) (answered bool, _ error) {
	switch {
	case err != nil:
		return false, err
	case call == nil, call.Outcome == record.OutcomeAdvised && call.Reason == "":
		return true, nil
	case call.Outcome == record.OutcomeAdvised:
		s.answer(step, triggers)
		return false, s.escalate(step, fmt.Sprintf("the agent that was asked to %s it gave no usable answer: %s", call.Consultation, call.Reason))
	}
	decision := policy.Decide(s.attempts[s.resumedAt:], s.limits(step))
	if decision.Action == policy.Wait {
		return false, s.wait(ctx, decision.Until, call.Fault)
	}
	return false, s.pauseAfter(decision.Cause, step, call)
}

// answer keeps triggers from firing again for the same attempts.
func (s *session) answer(step *record.Step, triggers []record.Trigger) {
	step.Advice.AnsweredAt = len(s.attempts)
	for _, trigger := range triggers {
		if !slices.Contains(step.Advice.Answered, trigger.Kind) {
			step.Advice.Answered = append(step.Advice.Answered, trigger.Kind)
		}
	}
}

// goOn lets a step have its next attempt. Advice buys no more of them than the user allowed.
func (s *session) goOn(step *record.Step) error {
	if step.Attempts >= step.Allowance && len(s.attemptsAt(step, s.resumedAt)) > 0 {
		return s.giveUp(step, s.pauseAfter(record.CauseAttempts, step, s.lastAttempt(step)))
	}
	return s.save(store.Change{Steps: []*record.Step{step}})
}

// returnTo puts the files back as an earlier attempt left them.
func (s *session) returnTo(step *record.Step, a *record.Attempt) error {
	tree, err := s.treeBeforeTick(a)
	if err != nil {
		return err
	}
	step.Restored = a.Seq
	s.notice("Going back to the files of attempt %d.", a.Number)
	return s.restoreFiles(step, tree)
}

// restoreFiles makes the work tree hold a tree, in a way that a crash cannot leave half done.
func (s *session) restoreFiles(step *record.Step, tree string) error {
	s.run.Journal.Restoring = tree
	if err := s.save(store.Change{Steps: []*record.Step{step}}); err != nil {
		return err
	}
	base, err := s.headTree()
	if err != nil {
		return err
	}
	return cmp.Or(s.finishRestoring(nil, func(string) bool { return false }), s.ws.Stage(s.ctx, base), s.save(store.Change{}))
}
