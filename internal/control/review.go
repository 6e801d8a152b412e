package control

import (
	"context"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/summary"
)

// Summary returns a run's, with the size of each commit that can be read from here.
func (rs Runs) Summary(ctx context.Context, story Story) summary.Summary {
	return summary.Of(story.Run, story.Steps, story.Attempts, story.Warnings).WithDiffstats(rs.Diffstats(ctx, story))
}

// Diffstats returns the sizes of the steps' commits. A summary can do without those that cannot be read.
func (rs Runs) Diffstats(ctx context.Context, story Story) map[record.CommitID]record.Diffstat {
	p, err := rs.ProjectOf(ctx, story.Run)
	if err != nil {
		return nil
	}
	stats := map[record.CommitID]record.Diffstat{}
	if p.Repo != nil {
		stats, _ = p.Repo.Diffstats(ctx, commitsOf(story.Steps))
	}
	for _, step := range story.Steps {
		if !step.HasCommit() || p.Repo != nil && step.Added != record.AddedMerge {
			continue
		}
		patch, err := rs.CommitDiff(ctx, RunView{Story: story}, step)
		if stat, whole := patch.Diffstat(); err == nil && whole {
			stats[step.Commit] = stat
		}
	}
	return stats
}

func commitsOf(steps []*record.Step) (commits []git.CommitID) {
	for _, step := range steps {
		if step.HasCommit() {
			commits = append(commits, step.Commit)
		}
	}
	return commits
}

// RunDiff returns all that a run's steps have changed together, with likely secrets masked. What the run
// has merged in from its base is left out.
func (rs Runs) RunDiff(ctx context.Context, view RunView) (git.Patch, error) {
	p, err := rs.ProjectOf(ctx, view.Run)
	if err != nil {
		return git.Patch{}, err
	}
	commits := commitsOf(view.Steps)
	if len(commits) == 0 {
		return git.Patch{Files: []git.FileDiff{}}, nil
	}
	if p.Repo == nil {
		return git.Patch{}, errkind.NotFound("the run's repository is elsewhere, so only each step's diff is here; its branch has the whole")
	}
	base, last, err := p.Repo.Span(ctx, commits)
	if err != nil {
		return git.Patch{}, errkind.NotFound("the run's commits are no longer in the repository")
	}
	patch, err := p.Repo.Patch(ctx, base, git.Tree(last))
	secret.HideLikely(patch.Texts()...)
	return patch, err
}
