package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/check"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// survey runs the gates on the last commit, to learn whether they can run at all, how long they take, and
// what they find before a step has changed anything. It does so at the start, and again if that is out of date.
func (j judge) survey(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	run := j.run()
	tree, err := j.line.Tree(j.ctx, run.Head)
	if err != nil {
		return nil, err
	}
	if len(run.Gates) == 0 || run.Surveyed && !j.desk.env.NeedsSurvey(run.Gates, tree) {
		return policy.Surveyed{Gates: run.Gates}, nil
	}
	if run.Surveyed {
		j.notice("Running the gates on the last commit, to measure the next step against.")
	} else {
		j.notice("Running the gates once before the first step.")
		for _, installed := range j.desk.ws.InstalledCopies() {
			j.notice("Python has %s as an installed copy, so it is installed again after each change. "+
				"With `pip install -e`, the checks would be quicker.", installed.Name)
		}
	}
	results, err := j.gateLastCommit(ctx, check.Trial{Debt: run.Debt, Survey: true})
	if err != nil {
		return nil, err
	}
	gates := slices.Clone(run.Gates)
	j.bindPlanGates(gates, results)
	j.desk.remember(check.MemoryOf(tree, results))
	if !run.Surveyed {
		if err := j.firstSurvey(ctx, gates, results); err != nil {
			return nil, err
		}
	}
	return policy.Surveyed{Gates: gates, Ran: true}, nil
}

func (j judge) gateLastCommit(ctx context.Context, t check.Trial) ([]record.GateResult, error) {
	// An attempt's work must be saved before the workspace stops holding it.
	if err := j.journal.Save(); err != nil {
		return nil, err
	}
	if err := j.desk.openLastCommit(); err != nil {
		return nil, err
	}
	run := j.run()
	t.Gates, t.Log, t.Unchanged = run.Gates, gateLog{j.session, nil, run.Head}, true
	results, _, err := j.desk.env.RunGates(ctx, t)
	return results, err
}

// bindPlanGates settles which steps each of the plan's commands binds, by its first result.
func (j judge) bindPlanGates(gates []record.Gate, results []record.GateResult) {
	for i, result := range results {
		g := &gates[i]
		if !check.IsUnsurveyed(*g) {
			continue
		}
		g.FirstRun, g.LastOnly = max(result.Duration, time.Millisecond), result.Status.Red()
		if g.LastOnly {
			j.notice("The plan's command `%s` is red at the start, so only the last step must pass it.", g.Run)
		}
	}
}

// firstSurvey notes what it learned of each of the project's gates, and stops the run if it should not go on.
func (j judge) firstSurvey(ctx context.Context, gates []record.Gate, results []record.GateResult) error {
	if line := j.desk.env.FailedInstall; line != "" && len(record.RedGates(results)) > 0 {
		reason := fmt.Sprintf("`%s` failed in the workspace, and then %s; install what the project needs in your checkout, "+
			"or set worktree.setup in the config", line, check.DescribeRed(results))
		return pause(record.CauseCheckout, reason, j.resumeRemedy("continue once that is done"))
	}
	for i, result := range results {
		g := &gates[i]
		if result.Denied && result.Status.Red() {
			return pause(record.CauseGate, fmt.Sprintf("%s in the sandbox; to fix it, %s", gate.Describe(result), result.Fix),
				j.resumeRemedy("continue once that is done"))
		}
		if g.FromPlan {
			continue
		}
		g.Unusable = gate.IsUnusable(*g, result) && len(gates) > 1
		if g.Unusable {
			though := "the project has it"
			if g.FromCI {
				though = "CI runs it"
			}
			j.warn("Before the first step, %s, with no finding that a step could be measured against. "+
				"This run leaves it out, though %s (%s).", gate.Describe(result), though, g.Source)
			results[i].Status = record.GateSkipped
			continue
		}
		if g.Detected() && result.Status == record.GateCouldNotStart {
			return fail(record.CauseGate, fmt.Sprintf("%s (%s); to fix it, %s", gate.Describe(result), gate.Command(*g), result.Fix),
				j.resumeRemedy("continue once that is done"), record.Remedy{
					Command: "gatekeeper init", Purpose: "or choose the gates yourself",
				})
		}
		if plan := j.run().Plan; gate.FailsOn(result, plan) {
			return pause(record.CauseGate, fmt.Sprintf("%s on the plan itself; %s", gate.Describe(result), gate.FixForPlan(plan)),
				j.resumeRemedy("continue once that is done"))
		}
		if result.Status == record.GateTolerated && result.Partial {
			j.warn("The gate %q has old findings, and they keep some of its checks from running, so its steps are unverified. "+
				"Give each of its commands a gate of its own.", g.Name)
		}
		g.FirstRun = max(result.Duration, time.Millisecond)
		g.HasChecked = slices.Contains([]record.GateStatus{record.GatePassed, record.GateFailed, record.GateTolerated}, result.Status)
		forgiven := result.Status == record.GateTolerated && !g.Baseline && !j.run().Options.Baseline && !result.Owes()
		g.WasRed = forgiven || result.Status == record.GateFailed
		if forgiven {
			j.warn("Before the first step, gate %q failed. %s", g.Name, describeForgiven(result))
		}
	}
	red := slices.DeleteFunc(record.RedGates(results), func(r record.GateResult) bool { return r.FromPlan })
	if len(red) == 0 {
		return nil
	}
	return j.confirmRed(ctx, red)
}

func describeForgiven(result record.GateResult) string {
	if len(result.OldTests) > 0 {
		return "The tests that fail now are old: they hold back no step but one that names them, and the last goes back once for them."
	}
	return "That holds back only a step that changes the package which fails."
}

func (j judge) confirmRed(ctx context.Context, red []record.GateResult) error {
	option := "To tolerate what a gate already finds, use --baseline, or set baseline = true on it."
	if !slices.ContainsFunc(red, func(r record.GateResult) bool { return len(r.Findings) > 0 }) {
		option = "--baseline (or baseline = true) tolerates old findings, but none could be read from this output."
	} else if slices.ContainsFunc(red, func(r record.GateResult) bool { return r.Overflow }) {
		option = "There are too many findings to compare one by one, so no baseline can tolerate them."
	}
	j.warn("Before the first step, %s. No step is committed until every gate passes. %s", check.DescribeRed(red), option)
	if err := j.journal.Save(); err != nil {
		return err
	}
	if j.Confirm == nil || j.Confirm(ctx, "Go on with red gates?") {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return pause(record.CauseGate, "before the first step, "+check.DescribeRed(red),
		j.resumeRemedy("run the gates again, and continue"))
}

// checkDebt keeps a run from completing with owed failures, as it could if its last step was skipped or manual,
// or with tests that failed before it.
func (j judge) checkDebt(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	run := j.run()
	if run.Debt.Empty() {
		j.notice("Running the gates, to see whether the tests that failed before the run still do.")
	} else {
		j.notice("Running the gates, since a red-first step left failing tests.")
	}
	results, err := j.gateLastCommit(ctx, check.Trial{})
	if err != nil {
		return nil, err
	}
	if red := record.RedGates(results); len(red) > 0 {
		return nil, (&stopError{record.RunPaused, summary.Owed(j.run())}).with(red[0].Highlights(8)...)
	}
	if old := record.OldTests(results); len(old) > 0 {
		still := *run
		still.Debt, still.OldTests = record.Debt{}, old
		return nil, &stopError{record.RunPaused, summary.Owed(&still)}
	}
	return policy.DebtPaid{}, nil
}
