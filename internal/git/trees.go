package git

import (
	"context"
	"slices"
	"sync"
)

// Trees answers the questions about trees that a run asks several times in each step, and remembers
// the answers. It is safe for concurrent use.
type Trees struct {
	mu       sync.Mutex
	ofCommit map[CommitID]Tree
	files    map[CommitID][]string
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
	difference, err := t.Compare(ctx, repo, from, to)
	return difference.Changes, err
}

// Compare is Repo.Compare. The result must not be modified.
func (t *Trees) Compare(ctx context.Context, repo *Repo, from, to Tree) (Difference, error) {
	if from == to {
		return Difference{}, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.compared {
		if c.from == from && c.to == to {
			return c.Difference, nil
		}
	}
	difference, err := repo.Compare(ctx, from, to)
	if err != nil {
		return Difference{}, err
	}
	t.compared = append([]comparison{{from, to, difference}}, t.compared[:min(len(t.compared), 3)]...)
	return difference, nil
}

// NoteFiles records what a commit with one parent changed.
func (t *Trees) NoteFiles(commit CommitID, paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.files == nil {
		t.files = map[CommitID][]string{}
	}
	t.files[commit] = paths
}

// FilesOf is Repo.FilesOf. The lists must not be modified.
func (t *Trees) FilesOf(ctx context.Context, repo *Repo, commits []CommitID) (map[CommitID][]string, error) {
	t.mu.Lock()
	unknown := slices.DeleteFunc(slices.Clone(commits), func(commit CommitID) bool {
		_, known := t.files[commit]
		return known
	})
	t.mu.Unlock()
	if len(unknown) > 0 {
		found, err := repo.FilesOf(ctx, unknown)
		if err != nil {
			return nil, err
		}
		for _, commit := range unknown {
			t.NoteFiles(commit, found[commit])
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	files := map[CommitID][]string{}
	for _, commit := range commits {
		files[commit] = t.files[commit]
	}
	return files, nil
}

type comparison struct {
	from, to Tree
	Difference
}
