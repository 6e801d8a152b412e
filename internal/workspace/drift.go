package workspace

import (
	"context"
	"fmt"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// Drift is what processes have done to a workspace's history.
type Drift struct {
	// Damage says what was done that makes the files no step's work, or is empty.
	Damage string
	// Tips reach every commit that was made.
	Tips []git.CommitID
	// Commits describes, newest first, those that were added on top when there is no Damage.
	Commits []string
}

// None reports whether the history is as it was.
func (d Drift) None() bool { return d.Damage == "" && len(d.Tips) == 0 }

// Drift compares the history with where it stood. A git folder that is beyond reading has no drift,
// since the files are read without it.
func (g *GitFolder) Drift(ctx context.Context, from git.Head) Drift {
	now, err := g.Repo.Head(ctx)
	operations := g.Repo.Operations()
	if err != nil || now == from && len(operations) == 0 {
		return Drift{}
	}
	var d Drift
	for _, name := range []string{"HEAD", string(from.Ref()), "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"} {
		id, _ := g.Repo.Resolve(ctx, name+"^{commit}")
		if tip := git.CommitID(id); tip != "" && tip != from.Commit && !slices.Contains(d.Tips, tip) {
			d.Tips = append(d.Tips, tip)
		}
	}
	builtOn, _ := g.Repo.Contains(ctx, now.Commit, from.Commit)
	switch {
	case len(operations) > 0:
		d.Damage = "left a " + operations[0].Command + " half done"
	case now.Branch != from.Branch && now.Branch == "":
		d.Damage = "left the branch for a detached HEAD"
	case now.Branch != from.Branch:
		d.Damage = "switched to the branch " + now.Branch
	case !builtOn:
		d.Damage = "rewrote the branch's history"
	default:
		d.Commits = g.describe(ctx, from.Commit, now.Commit)
	}
	return d
}

// HasLargeFile reports whether the commits of a drift add a file of more than some bytes.
func (g *GitFolder) HasLargeFile(ctx context.Context, d Drift, from git.CommitID, size int64) (bool, error) {
	args := []string{
		"rev-list", "--objects", "--quiet", fmt.Sprint("--filter=blob:limit=", size+1), "--filter-print-omitted",
	}
	for _, tip := range d.Tips {
		args = append(args, string(tip))
	}
	if from != "" {
		args = append(args, "^"+string(from))
	}
	omitted, err := g.Repo.Run(ctx, args...)
	return omitted != "", err
}

func (g *GitFolder) describe(ctx context.Context, from, to git.CommitID) (lines []string) {
	span := string(to)
	if from != "" {
		span = string(from) + ".." + span
	}
	commits, _ := g.Repo.Log(ctx, "--max-count=100", span) // They are kept whether or not they can be listed.
	for _, c := range commits {
		lines = append(lines, text.ShortCommit(c.ID)+" "+text.Line(c.Subject(), 100))
	}
	return lines
}
