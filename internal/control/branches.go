package control

import (
	"context"

	"gatekeeper/internal/git"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// branchCache spares a list of runs from asking git the same thing for each of them.
type branchCache struct {
	projects  map[[2]string]*Project
	tips      map[[2]string]git.CommitID
	histories map[git.CommitID]progress.History
}

func newBranchCache() branchCache {
	return branchCache{map[[2]string]*Project{}, map[[2]string]git.CommitID{}, map[git.CommitID]progress.History{}}
}

// projectOf returns the project that has a run's commits, or nil if it has none or they cannot be reached.
func (c branchCache) projectOf(ctx context.Context, from *Project, r *record.Run) *Project {
	if !r.HasStarted() || from.IsElsewhere(r) {
		return nil
	}
	key := [2]string{r.Origin, r.Clone}
	if _, known := c.projects[key]; !known {
		c.projects[key], _ = from.ProjectOf(ctx, r) // It is nil if the checkout is gone.
	}
	return c.projects[key]
}

func (c branchCache) tip(ctx context.Context, repo *git.Repo, branch string) (git.CommitID, error) {
	key := [2]string{repo.Root, branch}
	if tip, known := c.tips[key]; known {
		return tip, nil
	}
	tip, err := repo.Tip(ctx, git.BranchRef(branch))
	if err == nil {
		c.tips[key] = tip
	}
	return tip, err
}

func (c branchCache) history(ctx context.Context, repo *git.Repo, tip git.CommitID) (progress.History, error) {
	if history, known := c.histories[tip]; known {
		return history, nil
	}
	history, err := progress.Read(ctx, repo, tip)
	if err == nil {
		c.histories[tip] = history
	}
	return history, err
}
