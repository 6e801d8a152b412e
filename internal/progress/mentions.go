package progress

import (
	"context"
	"os"
	"strconv"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
)

// Mentioned returns the positions of the steps that the subjects of people's commits name. Every plan
// has a task 1, so only commits made since this plan was written count. Nor do those that seen,
// a commit or "", has in its history.
func Mentioned(ctx context.Context, repo *git.Repo, name string, p *plan.Plan, seen string) ([]int, error) {
	window, err := sinceWritten(ctx, repo, name, p)
	if err != nil {
		return nil, err
	}
	if seen != "" {
		window = append([]string{"--ignore-missing", "^" + seen}, window...)
	}
	commits, err := repo.Log(ctx, append(window, "--no-merges", "--max-count=2000")...)
	if err != nil {
		return nil, err
	}
	var positions []int
	reverted := make([]bool, len(commits))
	for i, c := range commits {
		if reverted[i] || len(entriesOf(c)) > 0 {
			continue
		}
		for _, target := range revertTargets(c, commits[i+1:]) {
			reverted[i+1+target] = true
		}
		positions = append(positions, p.Mentions(c.Subject())...)
	}
	return positions, nil
}

// sinceWritten selects the commits from the one that added a plan, or for a plan that git does not
// have, those made since it was last saved. Its title tells it from an earlier plan at the same path.
func sinceWritten(ctx context.Context, repo *git.Repo, name string, p *plan.Plan) ([]string, error) {
	heading, adds := "", "--diff-filter=A"
	if strings.Contains(p.Text, "# "+p.Title) {
		heading, adds = "# "+p.Title, "-S# "+p.Title
	}
	committed, err := repo.Run(ctx, "cat-file", "blob", "HEAD:"+name)
	if err == nil && strings.Contains(committed, heading) {
		parents, err := repo.Run(ctx, "log", adds, "--max-count=1", "--format=%P", "HEAD", "--", ":(literal)"+name)
		return append([]string{"HEAD", "--not"}, strings.Fields(parents)...), err
	}
	info, err := os.Stat(plan.File(repo.Root, name))
	if err != nil {
		return nil, err
	}
	return []string{"HEAD", "--since=@" + strconv.FormatInt(info.ModTime().Unix(), 10)}, nil
}
