package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/text"
)

// ReloadLive asks a run, if it is live in this checkout, to take up its plan and config as they now are.
// It reports false if there is no such run, and the caller is to resume or start one.
func (st Steering) ReloadLive(ctx context.Context, id string, launch run.Launch) (Steered, bool, error) {
	r, err := st.FindRun(ctx, id, true)
	if err != nil || !r.HasStarted() || st.IsElsewhere(r) || !st.IsLive(ctx, r) {
		return Steered{}, false, nil //nolint:nilerr // Resuming explains a run that cannot be found.
	}
	if launch != (run.Launch{Reload: true}) {
		return Steered{}, true, fmt.Errorf("run %s is running, so only --reload can be given; to change its flags, first `%s`",
			r.ID, r.Command("pause"))
	}
	if err := checkReloadable(r); err != nil {
		return Steered{}, true, err
	}
	before, err := st.Runs().standing(ctx, r)
	if err != nil {
		return Steered{}, true, err
	}
	answered, err := st.ask(ctx, before, record.Request{
		Kind: record.RequestReload, Text: run.InputsDigest(st.Home, r),
	}, true)
	if err == nil && answered == unheard {
		return Steered{}, false, nil
	}
	steered, err := st.result(ctx, r, true, err)
	return steered, true, err
}

// checkReloadable tells the sender at once of the faults that the run would refuse later.
func checkReloadable(r *record.Run) error {
	parsed, err := plan.Read(plan.File(r.Origin, r.Plan), r.Plan)
	if err != nil {
		return err
	}
	if broken := parsed.BrokenOrder(r.Plan); len(broken) > 0 {
		return errors.New("the run was not reloaded, since the order of the plan's steps cannot be worked out:\n" +
			strings.Join(broken, "\n"))
	}
	return parsed.Doubt(r.Plan)
}

// resumeFinished follows a complete run with one for the steps that its plan has gained, on the same
// branch and with the same flags.
func (st Starter) resumeFinished(ctx context.Context, last Standing, launch run.Launch) (*record.Run, error) {
	r := last.Run
	finished := &FinishedError{Plan: r.Plan, Branch: r.Branch, Steps: last.Steps, Ref: r.Aside}
	if st.Repo == nil || r.Origin != st.Repo.Root {
		return nil, finished
	}
	if !launch.Reload {
		finished.Warnings = st.changesSince(ctx, last)
		return nil, finished
	}
	earlier := r.Options
	earlier.Until = time.Time{}
	launch.Options = earlier.With(launch.Options)
	options := StartOptions{Launch: launch, Worktree: r.Worktree}
	if r.Delivery.Merged == "" {
		options.Branch = r.Branch
	}
	return st.Start(ctx, plan.File(r.Origin, r.Plan), options)
}

// changesSince points out what has been added to a complete run's plan, or edited in it.
func (st Starter) changesSince(ctx context.Context, last Standing) (warnings []string) {
	r := last.Run
	parsed, err := plan.Read(plan.File(r.Origin, r.Plan), r.Plan)
	if err != nil || len(r.Revisions) > 0 {
		return nil
	}
	var known []string
	completed := map[string]bool{}
	for _, step := range last.Steps {
		known = append(known, step.ID)
		completed[step.ID] = step.State == record.StepCompleted && step.Commit != ""
	}
	partners, added := plan.Match(known, parsed.IDs()), 0
	records, _ := run.RecordsAt(ctx, st.Repo, r, parsed, r.Head) // They tell a new title from a new step.
	for i, step := range parsed.Steps {
		earlier := partners[step.ID]
		switch {
		case earlier == "" && records[step.ID].Edited, earlier != step.ID && completed[earlier]:
			warnings = append(warnings, progress.EditedWarning(i+1, step.ID))
		case earlier == "" && !step.Done:
			added++
		}
	}
	if added > 0 {
		warnings = append(warnings, fmt.Sprintf("The plan has gained %s since; `%s --reload` goes on with it.",
			text.Count(added, "step"), r.Command("resume")))
	}
	return warnings
}
