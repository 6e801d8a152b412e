package git

import (
	"context"
	"sync"
)

// Trees answers the questions about trees that a run asks several times in each step, and remembers
// the answers. It is safe for concurrent use.
type Trees struct {
	mu       sync.Mutex
	ofCommit map[CommitID]Tree
	// compared are the last few comparisons, the latest first.
	compared []comparison
}

// Note records the tree of a commit that the caller has just made.
func (t *Trees) Note(commit CommitID, tree Tree) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ofCommit == nil {
		t.ofCommit = map[CommitID]Tree{}
	}
	t.ofCommit[commit] = tree
}

// Of is Repo.Tree.
func (t *Trees) Of(ctx context.Context, repo *Repo, commit CommitID) (Tree, error) {
	t.mu.Lock()
	tree, known := t.ofCommit[commit]
	t.mu.Unlock()
	if known {
		return tree, nil
	}
	tree, err := repo.Tree(ctx, commit)
	if err == nil {
		t.Note(commit, tree)
	}
	return tree, err
}

// Changes is Repo.Changes. The result must not be modified.
func (t *Trees) Changes(ctx context.Context, repo *Repo, from, to Tree) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.compared {
		if c.from == from && c.to == to {
			return c.changes, nil
		}
	}
	changes, err := repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	t.compared = append([]comparison{{from, to, changes}}, t.compared[:min(len(t.compared), 3)]...)
	return changes, nil
}

type comparison struct {
	from, to Tree
	changes  []Change
}
