package brief

import (
	"context"
	"reflect"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
)

// Tracker keeps a workspace's index open from one brief to the next. It learns what has changed by comparing
// two trees, which in a large repository is far quicker than a look at every file.
type Tracker struct {
	// Trees makes the comparisons.
	Trees *git.Trees

	// index is of tree, under settings. It is nil until the first brief, and after Close.
	index    *index.Index
	tree     git.Tree
	settings config.Index
}

// open returns the index of files that are now a tree. The options must have Repo and Settings.
func (t *Tracker) open(ctx context.Context, o index.Options, tree git.Tree) (*index.Index, error) {
	if t.index != nil && reflect.DeepEqual(t.settings, *o.Settings) && t.refresh(ctx, o.Repo, tree) == nil {
		return t.index, nil
	}
	t.Close()
	opened, err := index.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	t.index, t.tree, t.settings = opened, tree, *o.Settings
	return opened, nil
}

func (t *Tracker) refresh(ctx context.Context, repo *git.Repo, tree git.Tree) error {
	changes, err := t.Trees.Changes(ctx, repo, t.tree, tree)
	if err != nil {
		return err
	}
	t.tree = tree
	return t.index.Refresh(ctx, changes)
}

// Close frees the index. The next brief opens it again, and looks at every file.
func (t *Tracker) Close() {
	if t.index != nil {
		t.index.Close()
		t.index = nil
	}
}
