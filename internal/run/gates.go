package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// trial is one round of the gates, and what it may forgive. Its zero value forgives only old findings.
type trial struct {
	// attempt is nil when the gates run for the run itself, and gates are then all of the run's.
	attempt *record.Attempt
	gates   []record.Gate
	// change is what the attempt did to the last commit.
	change *guard.Change
	debt   record.Debt
	// redFirst adds the change's new tests to debt.
	redFirst bool
	// survey says that the round's findings are the baseline, and that every gate must run.
	survey bool
}

func (s *session) trialOf(step *record.Step, a *record.Attempt) (*trial, error) {
	change, err := s.changeIn(a.Tree)
	t := &trial{attempt: a, gates: s.gatesOf(step), change: change}
	if err == nil && !s.isLast(step) {
		t.debt, t.redFirst = change.Follow(s.run.Debt), a.Report.Is(record.ReportRedFirst)
	}
	return t, err
}

// execGate runs a command, with its output in one of an attempt's files, or of the run's if a is nil.
func (s *session) execGate(ctx context.Context, runner gate.Runner, g record.Gate, a *record.Attempt, logSuffix string) (record.GateResult, error) {
	if err := s.announce(s.event(record.EventGateStarted, a, g.Name)); err != nil {
		return record.GateResult{}, err
	}
	log, err := proc.CreateLog(s.logFile(a, "gate-"+plan.Slug(g.Name)+logSuffix+".log"))
	if err != nil {
		return record.GateResult{}, err
	}
	result, err := runner.Run(ctx, g, log)
	if closeErr := log.Close(); ctx.Err() == nil || err == nil {
		return result, cmp.Or(err, closeErr)
	}
	return result, errInterrupted
}

// reportGate queues the news of a result.
func (s *session) reportGate(a *record.Attempt, result *record.GateResult) {
	e := s.event(record.EventGateFinished, a, fmt.Sprintf("%s %s (%s)", result.Name, result.Phrase(), text.Duration(result.Duration)))
	if e.Status = string(result.Status); result.Status.Red() {
		e.Details = result.Highlights(6)
	}
	s.queued = append(s.queued, e)
	for _, id := range result.Flaky {
		s.warn("The test %s is flaky: it failed, and then passed on the same tree.", id)
	}
}

// runCheck runs a hook or a set-up command, which must simply pass.
func (s *session) runCheck(ctx context.Context, runner gate.Runner, g record.Gate, a *record.Attempt) (record.GateResult, error) {
	g.Kind = record.GateHook
	result, err := s.execGate(ctx, runner, g, a, "")
	if err == nil {
		s.reportGate(a, &result)
	}
	return result, err
}

// runGates runs a trial's gates, and returns their results in the same order.
func (s *session) runGates(ctx context.Context, t *trial) ([]record.GateResult, error) {
	var results []record.GateResult
	var broken []record.Gate
	if t.attempt == nil {
		t.gates = s.run.Gates
	}
	for _, g := range t.gates {
		result := record.GateResult{Name: g.Name, Run: g.Run, Kind: g.Kind, FromPlan: g.FromPlan, Status: record.GateSkipped}
		if t.survey || !slices.ContainsFunc(broken, func(failed record.Gate) bool { return gate.Pointless(g, failed) }) {
			var err error
			if result, err = s.tryGate(ctx, t, g); err != nil {
				return results, err
			}
		}
		if result.Status.Red() {
			broken = append(broken, g)
		}
		s.reportGate(t.attempt, &result)
		results = append(results, result)
	}
	return results, nil
}

// tryGate gives one gate's verdict: reused, tolerated or rerun for a flake, as the case may be.
func (s *session) tryGate(ctx context.Context, t *trial, g record.Gate) (record.GateResult, error) {
	if pass, known := s.passes.results[passKey(g)]; known && s.passes.tree == s.run.Journal.Gating && !t.survey {
		pass.Name, pass.Duration, pass.Flaky, pass.Reused = g.Name, 0, nil, true
		return pass, nil
	}
	before := s.memory.Gates[g.Name]
	judged := func(logSuffix string) (record.GateResult, error) {
		result, err := s.execGate(ctx, gate.NewRunner(s.ws.Repo), g, t.attempt, logSuffix)
		if t.survey {
			before = gate.Remember(result)
		} else if t.redFirst {
			t.debt = t.change.Borrow(t.debt, before, result.Findings)
		}
		// A step's own command says what that step must make pass.
		if !g.StepsOwn || t.redFirst {
			gate.Tolerance{Before: before, Baseline: s.hasBaseline(g), Debt: t.debt, Root: s.run.Checkout}.Apply(&result)
		}
		return result, err
	}
	result, err := judged("")
	if err != nil || t.survey {
		return result, err
	}
	regressions := gate.Regressions(before, result, func(test string) bool { return t.change != nil && t.change.Adds(test) })
	if len(regressions) == 0 {
		return result, nil
	}
	s.notice("Running %s once more, since %s passed before.", g.Name, text.Count(len(regressions), "failing test"))
	rerun, err := judged("-rerun")
	return gate.AfterRerun(result, rerun, regressions), err
}

// passes are the gates that passed on one tree in this process, by command.
type passes struct {
	tree    string
	results map[string]record.GateResult
}

func passKey(g record.Gate) string { return fmt.Sprint(g.FromPlan, " ", gate.Command(g)) }

// keepPasses is called only after a round that left the tree exactly as it found it.
func (s *session) keepPasses(tree string, gates []record.Gate, results []record.GateResult) {
	s.passes = passes{tree: tree, results: map[string]record.GateResult{}}
	for i, result := range results {
		if result.Status == record.GatePassed {
			s.passes.results[passKey(gates[i])] = result
		}
	}
}

func describeRed(results []record.GateResult) string {
	var phrases []string
	for _, result := range record.RedGates(results) {
		phrases = append(phrases, gate.Describe(result))
	}
	return strings.Join(phrases, ", ")
}

// detectGates adds the gates that a step's changes have brought, unless the config names them.
func (s *session) detectGates(stepKey int) error {
	if len(s.config.Gates) > 0 {
		return nil
	}
	files, err := workspace.Files(s.ctx, s.ws.Repo)
	if err != nil {
		return err
	}
	var added []record.Gate
	s.run.Gates, added = gate.Extend(s.run.Gates, gate.Detect(s.run.Checkout, files), stepKey)
	for _, g := range added {
		s.notice("New gate: %s", gate.Command(g))
	}
	return nil
}

// hasOutlivedGates reports whether the run keeps a detected gate whose manifest has gone.
func (s *session) hasOutlivedGates() bool {
	files, err := workspace.Files(s.ctx, s.ws.Repo)
	detected := gate.Detect(s.run.Checkout, files)
	return err == nil && slices.ContainsFunc(s.run.Gates, func(g record.Gate) bool {
		return g.Detected() && !slices.ContainsFunc(detected, func(d record.Gate) bool { return d.Name == g.Name })
	})
}

// dropGatesAddedBy forgets the gates of changes that were thrown away before they were committed.
func (s *session) dropGatesAddedBy(stepKey int) {
	s.run.Gates = slices.DeleteFunc(s.run.Gates, func(g record.Gate) bool { return g.AddedBy == stepKey })
}
