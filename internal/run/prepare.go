package run

import (
	"context"
	"slices"

	"gatekeeper/internal/check"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// prepare switches the checkout to the run's branch if it is to be, and readies the workspace.
func (j judge) prepare(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	if err := j.switchBranch(); err != nil {
		return nil, err
	}
	step := policy.Current(j.state().Steps)
	work, err := j.desk.workOf(step)
	if err != nil {
		return nil, err
	}
	if err := j.desk.open(work, step); err != nil {
		return nil, err
	}
	if err := j.setUp(ctx, work.Base); err != nil {
		return nil, err
	}
	if err := j.checkPlanCommands(); err != nil {
		return nil, err
	}
	j.desk.serving = true
	if err := j.desk.serve(ctx); err != nil {
		return nil, err
	}
	gates, err := chooseGates(j.session, j.desk.ws.Root, j.desk.ws.Repo)
	return policy.Prepared{Gates: gates}, err
}

func (j judge) switchBranch() error {
	run := j.run()
	head, err := j.line.Repo.Head(j.ctx)
	if err != nil || run.Delivery.Prepared || run.Worktree || head.Branch == run.Branch {
		return err
	}
	// git would carry the user's uncommitted changes over to the other branch.
	err = starter(j).checkClean()
	if err == nil {
		err = j.line.Switch(j.ctx)
	}
	if err != nil {
		j.warn("Your checkout stays where it is, and the run commits to %s all the same: %s.",
			run.Branch, Refusal(err).Reason)
	}
	return nil
}

// setUp runs the config's set-up command, or else CI's install steps, once in each workspace that the run has.
func (j judge) setUp(ctx context.Context, base git.CommitID) error {
	ws := j.desk.ws
	if ws.IsSetUp() {
		return nil
	}
	line, log := j.inputs.config.Worktree.Setup, gateLog{j.session, nil, base}
	lacking, err := ws.LacksSubmodules(j.ctx)
	if err != nil {
		return err
	}
	// A run that is apart has every submodule, even those that the user has not checked out.
	if lacking && j.run().Worktree {
		url, _ := j.line.Repo.Config(j.ctx, "remote.origin.url")
		if err := j.setUpFailure(j.desk.env.FetchSubmodules(ctx, url, log)); err != nil {
			return err
		}
	}
	if line == "" {
		installed, err := j.desk.env.Install(ctx, log)
		if err != nil || !installed {
			return err
		}
		return ws.MarkSetUp()
	}
	if err := j.setUpFailure(j.desk.env.SetUp(ctx, line, j.run().Origin, log)); err != nil {
		return err
	}
	return ws.MarkSetUp()
}

// setUpFailure returns what stops the run after a set-up command, if anything does.
func (j judge) setUpFailure(result record.GateResult, err error) error {
	if err != nil || !result.Status.Red() {
		return err
	}
	reason := "the workspace's set-up command " + result.Status.Phrase()
	if result.Denied {
		reason += "; to fix it, " + result.Fix
	}
	return fail(record.CauseCheckout, reason,
		j.resumeRemedy("try it again, once you have corrected worktree.setup")).with(text.LastLines(result.Output, 8)...)
}

// chooseGates returns the run's gates, by its config and the files in a folder, which repo lists unless it is
// nil. Gates that an earlier session detected stay, with what is known of them.
func chooseGates(s *session, root string, repo *git.Repo) ([]record.Gate, error) {
	state, settings := s.state(), s.inputs.config
	var files []string
	if repo != nil && settings.DetectsGates() {
		var err error
		if files, err = repo.Files(s.ctx, "--cached", "--others"); err != nil {
			return nil, err
		}
	}
	choice, known := gate.Choose(settings, root, files), state.Run.Gates
	for _, warning := range choice.Warnings {
		s.journal.AddOnce(record.Warning("%s.", warning))
	}
	if len(choice.Omitted) > 0 {
		s.journal.AddOnce(record.Notice("CI has %s that no gate runs; `gatekeeper doctor` says why.",
			text.Count(len(choice.Omitted), "step")))
	}
	var earlier []record.Gate
	if state.Run.Surveyed {
		earlier = known
	}
	key := 0
	if step := policy.Current(state.Steps); step != nil && step.Work != nil {
		key = step.Key
	}
	chosen := check.WithPlanGates(choice.After(earlier, key), s.inputs.plan.Plan, root)
	for i, g := range chosen {
		j := slices.IndexFunc(known, func(other record.Gate) bool { return check.Identity(other) == check.Identity(g) })
		if j >= 0 && !g.Detected() {
			chosen[i].FirstRun, chosen[i].HasChecked, chosen[i].LastOnly = known[j].FirstRun, known[j].HasChecked, known[j].LastOnly
			chosen[i].WasRed = known[j].WasRed
		}
	}
	return chosen, nil
}
