package git

import (
	"context"
	"slices"
	"strings"
)

// Branch is a local branch, with the folder in which it is checked out, if any.
type Branch struct {
	Head
	Checkout string
}

// Branches lists the local branches that some options of for-each-ref select.
func (r *Repo) Branches(ctx context.Context, options ...string) ([]Branch, error) {
	args := []string{"for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(worktreepath)%00"}
	list, err := r.Run(ctx, slices.Concat(args, options, []string{"refs/heads/"})...)
	if err != nil {
		return nil, err
	}
	var branches []Branch
	for entry := range strings.SplitSeq(list, "\x00") {
		if fields := strings.SplitN(strings.TrimPrefix(entry, "\n"), " ", 3); len(fields) == 3 {
			branches = append(branches, Branch{Head{Branch: fields[0], Commit: CommitID(fields[1])}, fields[2]})
		}
	}
	return branches, nil
}
