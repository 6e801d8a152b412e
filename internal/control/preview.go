package control

import (
	"context"
	"errors"

	"gatekeeper/internal/check"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// Preview is what a run would do.
type Preview struct {
	PlanProgress
	Gates []record.Gate
	// Choice says what else was detected.
	Choice gate.Choice
	Agent  string
}

// Preview works out a run without starting anything.
func (ps Plans) Preview(ctx context.Context, path string, options StartOptions) (Preview, error) {
	pp, err := ps.Get(ctx, path, options)
	if err != nil {
		return Preview{}, err
	}
	settings, choice, err := ps.Settings(ctx)
	who := run.DescribeAgent(run.WithOptions(settings, options.Options).Agent, "")
	gates := check.WithPlanGates(choice.Gates, pp.Plan, ps.Repo.Root)
	return Preview{PlanProgress: pp, Gates: gates, Choice: choice, Agent: who}, err
}

// Prospect is a preview, with where its run would take place.
type Prospect struct {
	Preview
	Repository Repository
	// Branch is empty on a detached HEAD.
	Branch string
	// Finished says that only a run that ignores earlier progress has anything to do.
	Finished bool
}

// Prospect returns a plan's preview, with where its run would take place.
func (ps Plans) Prospect(ctx context.Context, given string) (Prospect, error) {
	file, err := ps.ResolvePlan(given)
	if err != nil {
		return Prospect{}, err
	}
	preview, err := ps.Preview(ctx, file, StartOptions{})
	if err != nil {
		return Prospect{}, errkind.Invalid("%w", err)
	}
	head, err := ps.Repo.Head(ctx)
	if err != nil {
		return Prospect{}, err
	}
	unfinished, err := ps.runs(ctx, store.Filter{Unfinished: true})
	if err != nil {
		return Prospect{}, err
	}
	if err := ps.overlayQueue(ctx, &preview.PlanProgress, unfinished); err != nil {
		return Prospect{}, err
	}
	if err := ps.overlayLast(ctx, &preview.PlanProgress); err != nil {
		return Prospect{}, err
	}
	prospect := Prospect{Preview: preview, Repository: RepositoryAt(ps.Repo.Root), Branch: head.Branch}
	prospect.Finished = preview.Apart && preview.Finished()
	if preview.Run != nil || prospect.Finished {
		return prospect, nil
	}
	draft := &record.Run{Plan: preview.Name, Branch: head.Branch}
	err = ps.Starter().checkWorkRemains(ctx, draft, preview.Plan, head.Commit, StartOptions{})
	if _, finished := errors.AsType[*FinishedError](err); finished {
		prospect.Finished = true
		return prospect, nil
	}
	return prospect, err
}
