package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/workspace"
)

// draftAttempt returns the record that a step's next attempt would start with, and what the work tree holds.
func (s *session) draftAttempt(step *record.Step) (a *record.Attempt, tree string, changes workspace.Changes, err error) {
	base, err := s.headTree()
	if err == nil {
		tree, changes, err = s.ws.Snapshot(s.ctx, base)
	}
	if err != nil {
		return nil, "", changes, err
	}
	a = &record.Attempt{Seq: len(s.attempts) + 1, StepKey: step.Key, Number: step.Attempts + 1, Base: s.run.Head, StartedAt: time.Now(), Exempt: changes.Exempt()}
	a.Before, err = s.ws.WriteTree(s.ctx, base, a.Exempt)
	return a, tree, changes, err
}

// nextAttempt makes a step's next attempt and judges it.
func (s *session) nextAttempt(ctx context.Context, step *record.Step) (*record.Attempt, error) {
	a, tree, changes, err := s.draftAttempt(step)
	if err != nil {
		return nil, err
	}
	base, err := s.headTree()
	if err != nil {
		return nil, err
	}
	if step.StartTree == "" {
		if err := s.checkClean(changes); err != nil {
			return nil, err
		}
		if step.StartTree = base; step.SetAside != "" {
			return nil, cmp.Or(s.bringBack(step), errInterrupted)
		}
	}
	if held, err := s.stillHeld(step, tree); err != nil || held {
		return s.lastAttempt(step), err
	}
	s.renewAllowance(step)
	if _, err := s.changeIn(tree); err != nil { // To learn the secrets that the brief must not show.
		return nil, err
	}
	if again, err := s.needsOnlyChecking(step, tree); err != nil {
		return nil, err
	} else if again {
		return a, s.checkAgain(ctx, step, a)
	}
	if fixed, err := s.mayBeFixedByHand(step, tree); err != nil {
		return nil, err
	} else if fixed {
		return a, s.checkByHand(ctx, step, a)
	}
	if left, cause := s.caps(step).Tightest(); cause != "" && left <= 0 {
		return nil, s.pauseForCost(cause, step)
	}
	if err := s.takeOverTree(step, a, base, tree); err != nil {
		return nil, err
	}
	return a, s.runAgent(ctx, step, a, tree)
}

func (s *session) renewAllowance(step *record.Step) {
	if step.Attempts >= step.Allowance {
		step.Allowance = step.Attempts + cmp.Or(s.plan.Steps[step.Position-1].Flow.Attempts, s.config.Run.Attempts)
	}
}

func (s *session) beginAttempt(step *record.Step, a *record.Attempt, what string) error {
	step.State, step.Held, step.Restored, step.Advice.Proposal = record.StepRunning, false, 0, nil
	s.attempts = append(s.attempts, a)
	if err := s.markUnjudged(); err != nil {
		return err
	}
	return s.saveAttempt(a, s.event(record.EventAttemptStarted, a, fmt.Sprintf("Step %d/%d: %s (%s)", step.Position, len(s.steps), step.Title, what)))
}

// reflogTag signs the git commands of one attempt's agent.
func (s *session) reflogTag(a *record.Attempt) string {
	return fmt.Sprintf("gatekeeper-agent-%s-%d", s.run.ID, a.Seq)
}

func (s *session) runAgent(ctx context.Context, step *record.Step, a *record.Attempt, tree string) error {
	settings, err := s.agentFor(step)
	if err != nil {
		return err
	}
	if last := s.lastAttempt(step); last != nil && last.Model != "" && last.Model != settings.Model {
		s.notice("Step %d moves from the model %s to %s.", step.Position, last.Model, settings.Model)
	}
	who := NewAgent(settings)
	step.Attempts, a.Model = step.Attempts+1, settings.Model
	prompt, err := s.writeBrief(ctx, step, tree, who.Traits())
	if a.Brief = prompt.Parts; err != nil || ctx.Err() != nil {
		step.Attempts--
		return cmp.Or(err, errInterrupted)
	}
	for _, warning := range prompt.Warnings {
		s.warnOnce("%s", warning)
	}
	if err := s.beginAttempt(step, a, fmt.Sprintf("attempt %d/%d", a.Number, step.Allowance)); err != nil {
		return err
	}
	result, err := s.callAgent(ctx, who, agent.RoleImplement, step, a, prompt.Text, callFiles{prompt: BriefFile, log: AgentLog, answer: reportFile})
	if err != nil {
		return err
	}
	return s.judge(ctx, step, a, result)
}

// Among an attempt's files, these are its brief and the agent's raw output.
const (
	BriefFile = "brief.md"
	AgentLog  = "agent.log"
)

const reportFile = "report.json"

// callFiles are the names, among an attempt's files, of one agent process's input and output.
type callFiles struct{ prompt, log, answer string }

// callAgent runs one agent process for an attempt, and charges its cost.
func (s *session) callAgent(ctx context.Context, who agent.Agent, role agent.Role, step *record.Step, a *record.Attempt, prompt string, files callFiles) (agent.Result, error) {
	if s.mask.Hide(&prompt); role != agent.RoleImplement && s.config.Guards.Secrets {
		secret.HideLikely(&prompt) // A brief is masked as it is written.
	}
	if err := errors.Join(writeLog(s.logFile(a, files.prompt), prompt), os.RemoveAll(s.logFile(a, files.answer))); err != nil {
		return agent.Result{}, err
	}
	if err := s.copyOut(a); err != nil {
		return agent.Result{}, err
	}
	desk, ledger, err := s.openDesk(a, files.log)
	if err != nil {
		return agent.Result{}, err
	}
	var more []agent.Server
	if role == agent.RoleImplement { // Their tools may write.
		more = servers(s.config.MCP)
	}
	log, err := proc.CreateLog(s.logFile(a, files.log))
	if err != nil {
		return agent.Result{}, err
	}
	budget, _ := s.caps(step).Tightest()
	hooks := s.untrackedHooks()
	transcript := s.newTranscript(a, files.log, ledger)
	result, err := who.Attempt(ctx, agent.Task{
		Role: role, Brief: prompt, Dir: s.run.Checkout, Step: step.Position, Attempt: a.Number, ReportFile: s.logFile(a, files.answer), Budget: budget,
		Env: []string{workspace.ReflogTag(s.reflogTag(a))}, Runner: s.ws.Repo.Scope, Log: log, Emit: transcript.add, DeskFile: desk, MoreServers: more,
	})
	err = cmp.Or(err, transcript.close(), log.Close(), s.restoreHooks(a, hooks))

	result.Usage.Uncosted = result.Usage.CostUSD == nil && !who.Traits().ReportsCost
	a.Usage, a.Refused = a.Usage.Plus(result.Usage), append(a.Refused, result.Refused...)
	step.Usage, s.run.Usage = step.Usage.Plus(result.Usage), s.run.Usage.Plus(result.Usage)
	if result.Usage.CostUSD != nil || result.Usage.OutputTokens > 0 {
		err = cmp.Or(err, s.saveAttempt(a))
	}
	return result, err
}

// endAttempt counts an attempt against its step, or gives it back, and saves both.
func (s *session) endAttempt(step *record.Step, a *record.Attempt, at time.Time) error {
	if err := s.copyOut(a); err != nil {
		return err
	}
	if a.EndedAt = at; a.Consultation != "" {
		return s.saveAttempt(a)
	}
	subject := fmt.Sprintf("Attempt %d/%d", a.Number, step.Allowance)
	step.Elapsed += max(0, at.Sub(a.StartedAt))
	switch {
	case a.ByHand:
	case !a.Outcome.Spent():
		step.Attempts--
	case a.Outcome == record.OutcomeBlocked:
		step.Allowance = step.Attempts
	case !a.Outcome.Green() && a.Outcome != record.OutcomeDeclined && a.Outcome != record.OutcomeReplan && step.Attempts >= step.Allowance:
		step.State = record.StepFailed
	}
	s.run.Journal.Gating = ""
	if a.Outcome == record.OutcomePassed {
		return s.saveAttempt(a)
	}
	base, err := s.headTree()
	if err != nil {
		return err
	}
	if s.staged {
		if err := s.ws.Unstage(s.ctx, base, a.Ticked); err != nil {
			return err
		}
		s.staged = false
	}
	if err := s.withdrawTick(step, a); err != nil {
		return err
	}
	progress.ClearUnjudged(s.ws.Repo)
	if a.ByHand {
		subject = "The check of your changes"
	}
	verdict := " failed: "
	switch {
	case !a.Outcome.Spent():
		verdict = " does not count: "
	case a.Outcome == record.OutcomeBlocked:
		verdict = " is blocked: "
	case a.Outcome == record.OutcomeHeld:
		verdict = " passed, and is held for approval"
	}
	e := s.event(record.EventAttemptFinished, a, subject+verdict+a.Reason)
	e.Status = string(a.Outcome)
	return s.saveAttempt(a, e)
}
