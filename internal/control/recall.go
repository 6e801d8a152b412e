package control

import (
	"context"
	"slices"
	"strings"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// recall rebuilds the latest run from commits: those of a branch in one of gatekeeper's worktrees
// that is not merged yet, or else those of the current one.
func recall(ctx context.Context, p *Project) (Standing, bool) {
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return Standing{}, false
	}
	for _, other := range unmergedWorktrees(ctx, p) {
		if recalled, found := recallAt(ctx, p, other); found && recalled.Run.State != record.RunCompleted {
			return recalled, true
		}
	}
	return recallAt(ctx, p, head)
}

func unmergedWorktrees(ctx context.Context, p *Project) []git.Head {
	parent, _ := worktreesDir(p.Home)
	// This fails before the first commit, when there can be no worktree either.
	list, _ := p.Repo.Run(ctx, "for-each-ref", "--no-merged=HEAD", "--sort=-committerdate", "--format=%(refname:lstrip=2) %(objectname) %(worktreepath)", "refs/heads/")
	var heads []git.Head
	for line := range strings.Lines(list) {
		if fields := strings.SplitN(line, " ", 3); strings.HasPrefix(fields[2], parent+"/") {
			heads = append(heads, git.Head{Branch: fields[0], Commit: fields[1]})
		}
	}
	return heads
}

func recallAt(ctx context.Context, p *Project, head git.Head) (Standing, bool) {
	history, err := progress.Read(ctx, p.Repo, head.Commit)
	name, runID := history.LatestPlan()
	if err != nil || name == "" {
		return Standing{}, false
	}
	parsed, err := plan.Read(plan.File(p.Repo.Root, name), name)
	if err != nil {
		return Standing{}, false
	}
	r := &record.Run{ID: runID, Origin: p.Repo.Root, Checkout: p.Repo.Root, Branch: head.Branch, Plan: name, Title: parsed.Title}
	steps := stepsFrom(history, name, parsed)
	if err := applyClaims(ctx, p, name, parsed, steps); err != nil {
		return Standing{}, false
	}
	policy.ShowRecalled(r, isFinished(steps))
	return Standing{Run: r, Steps: steps}, true
}

// stepsFrom returns a plan's steps as a history alone has them.
func stepsFrom(history progress.History, name string, parsed *plan.Plan) []*record.Step {
	steps := make([]*record.Step, len(parsed.Steps))
	for i, step := range parsed.Steps {
		steps[i] = policy.PendingStep(i+1, step.ID, step.Title)
	}
	progress.Reconcile(&record.Run{ID: "-"}, steps, history.Steps(progress.Query{Name: name, Plan: parsed}))
	return steps
}

// applyClaims completes the steps that the user has ticked, or recorded in the checkpoint.
func applyClaims(ctx context.Context, p *Project, name string, parsed *plan.Plan, steps []*record.Step) error {
	c, _ := checkpoint.Load(p.Repo.Root, checkpoint.File) // A run, and the checkpoint's own commands, name a damaged one.
	claims, _, err := progress.Claimed(ctx, p.Repo, progress.Query{Name: name, Plan: parsed}, steps, progress.Ticked(parsed, parsed), c)
	claims.Apply(steps)
	return err
}

func isFinished(steps []*record.Step) bool {
	return !slices.ContainsFunc(steps, func(s *record.Step) bool { return !s.Settled() || s.State == record.StepManual })
}
