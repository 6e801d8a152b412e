package run

import (
	"context"
	"maps"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
)

// screener keeps secrets out of what the run's refs reach.
type screener struct{ *session }

// screen is a branch.Screen.
func (s screener) screen(ctx context.Context, base git.CommitID, tree git.Tree) (git.Tree, error) {
	if s.desk == nil || !s.inputs.config.Guards.Secrets {
		return tree, nil
	}
	baseTree, err := s.line.Tree(ctx, base)
	if err != nil || baseTree == tree {
		return tree, err
	}
	files, err := s.desk.env.WithoutSecrets(ctx, baseTree, tree)
	if err != nil || len(files) == 0 {
		return tree, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if tree, err = s.line.WithFile(ctx, tree, name, files[name]); err != nil {
			return "", err
		}
	}
	return tree, nil
}

func (s screener) noteMasked(ref git.Ref) {
	s.journal.AddOnce(record.Notice("A secret is masked in a snapshot, so that no push can send it. "+
		"`git show %s@{1}` has the original.", ref))
}
