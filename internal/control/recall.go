package control

import (
	"context"
	"path/filepath"
	"slices"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// recall rebuilds the latest run from commits: those that a run has made apart from the checkout
// and that are not merged yet, or else those of the current one.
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
	waiting, _ := branch.Open(p.Repo, head.Branch, new(git.Trees)).Waiting(ctx)
	for _, own := range waiting {
		if taken, _ := p.Repo.Contains(ctx, head.Commit, own.Commit); taken || head.Branch == "" {
			continue
		}
		if recalled, found := recallAt(ctx, p, git.Head{Branch: head.Branch, Commit: own.Commit}); found {
			recalled.Run.Aside = own.Ref
			return recalled, true
		}
	}
	return recallAt(ctx, p, head)
}

// unmergedWorktrees returns the branches that runs given --worktree have had, and that HEAD lacks.
func unmergedWorktrees(ctx context.Context, p *Project) []git.Head {
	// This fails before the first commit, when there can be no such branch either.
	branches, _ := p.Repo.Branches(ctx, "--no-merged=HEAD", "--sort=-committerdate")
	var heads []git.Head
	for _, b := range branches {
		if branch.OwnLane(p.Repo, b.Branch).WasUsed() || isLinkedWorktree(p.Home, b.Checkout) {
			heads = append(heads, b.Head)
		}
	}
	return heads
}

// isLinkedWorktree reports whether a folder is one of those that runs had before there were workspaces.
func isLinkedWorktree(home config.Home, dir string) bool {
	data, _ := filepath.EvalSymlinks(home.DataDir) // git resolves links in the paths that it reports.
	return filepath.Dir(dir) == config.HomeAt(data).WorktreesDir()
}

// liveRuns returns the ids of the runs that a process is working on, whatever the store knows.
func liveRuns(repo *git.Repo) map[string]bool {
	live := map[string]bool{}
	for _, lane := range branch.Lanes(repo) {
		if owner, held := lane.Holder(); held {
			live[owner.RunID] = true
		}
	}
	return live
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
	r := &record.Run{ID: runID, Origin: p.Repo.Root, Branch: head.Branch, Plan: name, Title: parsed.Title}
	steps := stepsFrom(history, name, parsed)
	if err := applyClaims(ctx, p, name, parsed, steps); err != nil {
		return Standing{}, false
	}
	policy.ShowRecalled(r, isFinished(steps), liveRuns(p.Repo)[runID])
	return Standing{Run: r, Steps: steps}, true
}

// stepsFrom returns a plan's steps as a history alone has them.
func stepsFrom(history progress.History, name string, parsed *plan.Plan) []*record.Step {
	steps := make([]*record.Step, len(parsed.Steps))
	for i, step := range parsed.Steps {
		steps[i] = policy.PendingStep(i+1, step.ID, step.Title)
	}
	policy.ShowHistory(&record.Run{ID: "-"}, steps, history.Steps(progress.Query{Name: name, Plan: parsed}))
	return steps
}

// applyClaims completes the steps that the user has ticked, or recorded in the checkpoint.
func applyClaims(ctx context.Context, p *Project, name string, parsed *plan.Plan, steps []*record.Step) error {
	c, _ := checkpoint.Load(p.Repo.Root, checkpoint.File) // A run, and the checkpoint's own commands, name a damaged one.
	claims, _, err := progress.Claimed(ctx, p.Repo, progress.Query{Name: name, Plan: parsed}, steps,
		progress.Ticked(parsed, parsed), c)
	policy.ShowClaims(steps, claims)
	return err
}

func isFinished(steps []*record.Step) bool {
	return !slices.ContainsFunc(steps, func(s *record.Step) bool { return !s.Settled() || s.State == record.StepManual })
}
