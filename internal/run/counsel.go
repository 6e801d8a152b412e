package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/attempt"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// counsel asks a read-only agent about a step that is not passing.
type counsel struct{ *session }

// inquiryOf is how a read-only agent is called for an attempt or a consultation, on files whose last commit is base.
func inquiryOf(
	s *session, step *record.Step, a *record.Attempt, base git.CommitID, who agent.Agent, role agent.Role, logName string,
) advisor.Inquiry {
	ws, caller := s.desk.ws, callerFor(s, step, a)
	q := advisor.Inquiry{Tries: 2, Workspace: ws}
	q.Call = func(ctx context.Context, prompt string, try int) (agent.Result, string, error) {
		state := s.state()
		if policy.CapsOf(state, s.loop.limits, state.Step(step.Key)).Reached() != "" {
			message := fmt.Sprintf("a cap leaves nothing to %s it with", role)
			return agent.Result{Fault: &record.Fault{Kind: record.FaultBudget, Message: message}}, "", nil
		}
		files := attempt.FilesNamed(fmt.Sprint(logName, "-", try))
		defer s.inputs.watch()()
		result, err := caller.Call(ctx, who, role, prompt, files)
		if err != nil {
			return result, "", err
		}
		return result, caller.File(files.Answer), s.evidence.maskFile(caller.File(files.Answer))
	}
	q.Wrote = func(paths []string) error {
		tree, err := ws.TreeWith(s.ctx, paths)
		if err != nil {
			return err
		}
		ref, err := s.desk.keep(s.refName(a, string(role)), base, tree)
		s.journal.AddOnce(record.Warning("The agent that was asked to %s changed %s. That is undone, and kept as %s.",
			role, text.Paths(paths), cmp.Or(string(ref), "the last commit")))
		return err
	}
	return q
}

// gather shows a step's work in the workspace, and returns what an agent needs in order to judge it, with a
// digest of that.
func (c counsel) gather(step *record.Step, triggers []record.Trigger) (stuck advisor.Stuck, key string, err error) {
	state := c.state()
	if state.Session.Mode == policy.Working {
		for _, trigger := range triggers {
			c.journal.AddOnce(record.Notice("Reconsidering step %d, since %s.", step.Position, trigger.Detail))
		}
	}
	work, err := c.desk.workOf(step)
	if err != nil {
		return stuck, "", err
	}
	if err := c.desk.open(work, step); err != nil {
		return stuck, "", err
	}
	if _, err := c.desk.source(work); err != nil {
		return stuck, "", err
	}
	attempts := state.AttemptsAt(step)
	stuck = advisor.Stuck{
		Plan: c.inputs.plan.Plan, Position: step.Position, Tried: brief.Tried(attempts), Notes: notesFor(state, step),
		Triggers: triggers, Assessment: policy.Assess(step, attempts), Room: c.room(),
	}
	for _, g := range checkStep(c.session, step).Gates(state.Run.Gates, c.desk.ws.Root) {
		stuck.Gates = append(stuck.Gates, gate.Command(g))
	}
	key = string(work.Tree) + step.ID + fmt.Sprint(stuck.Notes)
	if last := state.LastAttempt(step); last != nil {
		key += policy.Fingerprint(last)
		stuck.Suggestion = cmp.Or(last.Report, &record.Report{}).Suggestion
	}
	stuck.Diff, err = brief.Diff(c.ctx, c.line.Repo, work.Start, work.Tree, brief.DiffLimit)
	return stuck, fmt.Sprintf("%x", sha256.Sum256([]byte(key))), err
}

// ask puts a question. If no answer comes, it returns the event that says why.
func (c counsel) ask(
	ctx context.Context, step *record.Step, stuck advisor.Stuck, role agent.Role, read func(file string) error,
) (policy.Event, error) {
	if err := c.record(policy.Consulting{}); err != nil {
		return nil, err
	}
	if err := c.journal.Save(); err != nil {
		return nil, err
	}
	settings := c.inputs.config.Agent
	settings.Model = cmp.Or(c.inputs.config.Assess.Model, settings.Model)
	who := adapters.New(settings)
	work, err := c.desk.workOf(step)
	if err != nil {
		return nil, err
	}
	q := inquiryOf(c.session, step, c.state().OpenAttempt(), work.Base, who, role, string(role))
	q.Prompt = func(complaint string) (string, error) { return stuck.Prompt(role, who.Traits().ReportTool, complaint) }
	q.Read = read
	err = advisor.Ask(ctx, q)
	if down, ok := errors.AsType[*advisor.FaultError](err); ok {
		return policy.Unanswered{Fault: down.Fault}, nil
	}
	if unusable, ok := errors.AsType[*advisor.UnusableError](err); ok {
		return policy.Unanswered{Reason: fmt.Sprintf("the agent that was asked to %s it gave no usable answer: %s",
			role, unusable.Complaint)}, nil
	}
	return nil, err
}

// diagnose asks what is wrong, unless that has been asked of the same files, findings and notes.
func (c counsel) diagnose(ctx context.Context, action policy.Action, step *record.Step) (policy.Event, error) {
	stuck, key, err := c.gather(step, action.Triggers)
	if err != nil {
		return nil, err
	}
	diagnosis := step.Advice.Diagnosis
	if diagnosis == nil || key != step.Advice.Key {
		unanswered, err := c.ask(ctx, step, stuck, agent.RoleAssess, func(file string) (err error) {
			diagnosis, err = advisor.ReadDiagnosis(file)
			return err
		})
		if unanswered != nil || err != nil {
			return unanswered, err
		}
	}
	return policy.Diagnosed{Diagnosis: *diagnosis, Key: key}, nil
}

// replan asks what should become of a step.
func (c counsel) replan(ctx context.Context, action policy.Action, step *record.Step) (policy.Event, error) {
	if capped := c.checkMayReplan(step); capped != "" {
		return policy.Unanswered{Reason: "it cannot be replanned: " + capped}, nil
	}
	stuck, _, err := c.gather(step, action.Triggers)
	if err != nil {
		return nil, err
	}
	stuck.Diagnosis = step.Advice.Diagnosis
	var revision *record.Revision
	unanswered, err := c.ask(ctx, step, stuck, agent.RoleReplan, func(file string) (err error) {
		revision, err = stuck.ReadProposal(file)
		return err
	})
	if unanswered != nil || err != nil {
		return unanswered, err
	}
	return policy.Proposed{Revision: *revision}, nil
}

// room returns how many more steps replanning may add to the plan.
func (c counsel) room() int {
	room := c.inputs.config.Replan.MaxSteps
	for _, revision := range c.run().Revisions {
		room -= len(revision.Steps)
	}
	return room
}

// checkMayReplan says which cap keeps a step from being replanned, or returns "".
func (c counsel) checkMayReplan(step *record.Step) string {
	limits := c.inputs.config.Replan
	if step.Added != "" {
		return "it is not one of the plan's steps"
	}
	if depth := c.inputs.plan.Depths[step.Position-1]; depth >= limits.MaxDepth {
		return fmt.Sprintf("it has come from %s already, which is the limit (replan.max_depth)", text.Count(depth, "replan"))
	}
	if c.room() < 1 {
		return fmt.Sprintf("replanning has added %s already, which is the limit (replan.max_steps)",
			text.Count(limits.MaxSteps, "step"))
	}
	return ""
}

// Diagnose has a read-only agent assess a step of a stopped run, unless it has done so for the same files and findings.
func Diagnose(ctx context.Context, host Host, run *record.Run, key int) error {
	_, err := askOfStopped(ctx, host, run, policy.Action{Kind: policy.Diagnose, Step: key})
	return err
}

// Propose has a read-only agent replan a step of a stopped run. New steps wait for approval.
func Propose(ctx context.Context, host Host, run *record.Run, key int) (*record.Revision, error) {
	answer, err := askOfStopped(ctx, host, run, policy.Action{Kind: policy.Replan, Step: key})
	if proposed, ok := answer.(policy.Proposed); ok {
		return &proposed.Revision, err
	}
	return nil, err
}

// askOfStopped performs a consultation for a person, and leaves the run stopped as it was.
func askOfStopped(ctx context.Context, host Host, run *record.Run, action policy.Action) (policy.Event, error) {
	s, err := reopen(ctx, host, run, "")
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := prepareToSteer(ctx, s, record.Request{}); err != nil {
		return nil, err
	}
	step := s.state().Step(action.Step)
	if step.Settled() || step.Held() {
		return nil, fmt.Errorf("step %d (%s) has passed its gates or is settled, so there is nothing to reconsider",
			step.Position, step.Title)
	}
	if action.Kind == policy.Diagnose {
		action.Triggers = policy.Triggers(step, s.state().AttemptsAt(step), s.loop.limits.Thresholds)
	} else if capped := (counsel{s}).checkMayReplan(step); capped != "" {
		return nil, fmt.Errorf("step %d cannot be replanned: %s", step.Position, capped)
	}
	if _, err := (starter{s}).checkAgent(s.inputs.config.Agent); err != nil {
		return nil, err
	}
	answer, err := s.do(ctx, action)
	if unanswered, ok := answer.(policy.Unanswered); ok && unanswered.Fault != nil {
		err = fmt.Errorf("the agent cannot work: %s; try again once that has passed", unanswered.Fault.Message)
	} else if ok {
		err = fmt.Errorf("%s; try again, or with another assess.model", unanswered.Reason)
	}
	stopper{s}.leaveWorkspace(false)
	return answer, errors.Join(err, s.journal.Save())
}
