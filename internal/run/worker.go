package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/attempt"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/check"
	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// worker has an agent work on a step.
type worker struct{ *session }

func (w worker) attempt(ctx context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	a := w.state().OpenAttempt()
	if err := w.checkDisk(); err != nil {
		return nil, err
	}
	work, err := w.desk.workOf(step)
	if err != nil {
		return nil, err
	}
	if err := w.desk.open(work, step); err != nil {
		return nil, err
	}
	who, prompt, err := w.brief(ctx, step, work)
	if err != nil {
		return nil, err
	}
	if err := w.desk.ws.MarkAttempt(markOf(w.session, a)); err != nil {
		return nil, err
	}
	afterAgent := w.inputs.watch()
	result, err := attempt.Run(ctx, callerFor(w.session, step, a), who, prompt, w.desk.viewOf(work, step))
	afterAgent()
	if err != nil {
		return nil, err
	}
	return w.conclude(a, work, result)
}

// markOf names an attempt in its workspace.
func markOf(s *session, a *record.Attempt) string { return fmt.Sprint(s.line.RunID, "/", a.Seq) }

// brief chooses the agent for the open attempt, and writes its prompt.
func (w worker) brief(ctx context.Context, step *record.Step, work record.Work) (agent.Agent, string, error) {
	earlier := slices.DeleteFunc(w.state().AttemptsAt(step), (*record.Attempt).Open)
	settings, err := agentFor(w.session, step, earlier)
	if err != nil {
		return nil, "", err
	}
	for _, last := range slices.Backward(earlier) {
		if last.Model == "" {
			continue
		}
		if last.Model != settings.Model {
			w.notice("Step %d moves from the model %s to %s.", step.Position, last.Model, settings.Model)
		}
		break
	}
	who := adapters.New(settings)
	b := briefer{session: w.session, env: w.desk.env, root: w.desk.ws.Root}
	if b.source, err = w.desk.source(work); err != nil {
		return nil, "", err
	}
	if w.desk.indexer == nil && w.inputs.config.Context.Enabled {
		w.desk.indexer, b.withoutCode = startIndexer(ctx, b.source, w.trees)
	}
	b.source.Tracker = w.desk.indexer.idleTracker()
	if b.withoutCode {
		w.warn("This brief has none of the code, since the index could not be used: it is still building. " +
			"That goes on while the agent works; `gatekeeper index` does it before a run.")
	}
	prompt, err := b.write(ctx, step, earlier, work, who.Traits())
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, "", err
	}
	for _, warning := range prompt.Warnings {
		w.journal.AddOnce(record.Warning("%s", warning))
	}
	return who, prompt.Text, w.record(policy.Briefed{Model: settings.Model, Parts: prompt.Parts})
}

func (w worker) conclude(a *record.Attempt, before record.Work, result attempt.Result) (policy.Event, error) {
	left, rejection, err := keeper(w).take(a, before, result.Left)
	if err != nil {
		return nil, err
	}
	// Its words go into a commit and later briefs, and may quote a file that git ignores.
	words := append(cmp.Or(result.Report, &record.Report{}).Texts(), &result.FinalText)
	if w.inputs.config.Guards.Secrets {
		if err := w.evidence.learn(secret.Likely(words...)); err != nil {
			return nil, err
		}
	}
	w.evidence.mask.Hide(append(words, &result.Reason, &result.Detail)...)

	e := policy.Attempted{
		Left: left, Outcome: result.Outcome, Reason: result.Reason,
		Detail: result.Detail, Fault: result.Fault, Report: result.Report,
	}
	saysWhy := e.Report.Is(record.ReportUnchanged) || e.Report.Is(record.ReportManual)
	switch {
	case rejection != "":
		e.Outcome, e.Reason, e.Fault = record.OutcomeRejected, rejection, nil
	case e.Outcome != "":
	case left.Work.Incomplete && !saysWhy:
		e.Outcome, e.Reason = record.OutcomeNoChange, check.NoChange
	default:
		e.LastWords = text.Truncate(result.FinalText, 2000)
	}
	return e, nil
}

// agentFor returns the settings of the agent for a step's next attempt.
func agentFor(s *session, step *record.Step, earlier []*record.Attempt) (config.Agent, error) {
	planned, settings := s.inputs.step(step), s.inputs.config.Agent
	if planned.Flow.Agent != "" {
		var err error
		if settings, err = s.inputs.config.AgentNamed(planned.Flow.Agent); err != nil {
			return settings, fmt.Errorf("%s:%d: step %d cannot have its agent: %w",
				s.run().Plan, planned.Line, step.Position, err)
		}
	}
	settings.Model = policy.Model(settings.Models, cmp.Or(planned.Flow.Model, settings.Model), earlier)
	return settings, nil
}

// agentHost is the run's side of the agents that work for one attempt.
type agentHost struct {
	*session
	attempt *record.Attempt
}

func callerFor(s *session, step *record.Step, a *record.Attempt) attempt.Caller {
	return attempt.Caller{
		Host: agentHost{s, a}, Workspace: s.desk.ws, Dir: s.logFile(a, ""), Step: step.Position, Number: a.Number,
		Mask: s.evidence.mask, Config: s.inputs.config,
	}
}

func (h agentHost) Publish(events []record.Event) error { return h.journal.Publish(events) }

func (h agentHost) Admit(who agent.Traits, files attempt.Files) (admission attempt.Admission, err error) {
	if err := h.evidence.copyOut(h.attempt); err != nil {
		return admission, err
	}
	state := h.state()
	caps := policy.CapsOf(state, h.loop.limits, state.Step(h.attempt.StepKey))
	admission.Budget, _ = caps.Tightest()
	admission.TokenBudget = caps.TokensLeft()
	admission.Prepaid = h.inputs.accounts.prepaid[who.Login]
	// The brief names the logs of the gates that failed.
	for _, earlier := range state.AttemptsAt(state.Step(h.attempt.StepKey)) {
		for _, result := range record.RedGates(earlier.Gates) {
			if result.Log != "" {
				admission.Needs.Read = append(admission.Needs.Read, result.Log)
			}
		}
	}
	settings := h.inputs.config.Context
	if !settings.Enabled || settings.RequestTokens == 0 {
		return admission, nil
	}
	// This file has what the MCP server needs in order to answer the agent's requests.
	stem := h.logFile(h.attempt, strings.TrimSuffix(files.Log, ".log"))
	desk := brief.Desk{Source: h.desk.lastSource, Allowance: settings.RequestTokens, Ledger: stem + "-requests.jsonl"}
	desk.Hidden = h.desk.ws.Withheld()
	desk.Equip(settings, h.desk.ws.Variables(brief.ToolVariables...), h.desk.lastMemories)
	read := 0
	admission.DeskFile = stem + "-desk.json"
	admission.Needs = admission.Needs.With(desk.Needs())
	admission.Requests = func() (lines []string) {
		var entries []brief.Entry
		entries, read = brief.ReadLedger(desk.Ledger, read)
		for _, entry := range entries {
			lines = append(lines, entry.String())
		}
		return lines
	}
	return admission, agent.WriteAnswer(admission.DeskFile, desk)
}

func (h agentHost) Charge(usage record.Usage, refused []string) error {
	if err := h.record(policy.Spent{Usage: usage, Refused: refused}); err != nil {
		return err
	}
	if usage.Cost() == 0 && usage.Tokens() == 0 {
		return nil
	}
	return h.journal.Save()
}
