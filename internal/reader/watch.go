package reader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// Watch notices what happens to a locked checkout outside a run. It undoes nothing: with no
// run to own the checkout, a change may as well be the user's.
type Watch struct {
	ws   *workspace.Workspace
	head git.Head
	// tree has every file that git does not ignore, and nested names the repositories among them.
	tree   string
	nested []string
}

// StartWatch notes a checkout as it is now.
func StartWatch(ctx context.Context, repo *git.Repo) (*Watch, error) {
	ws, err := workspace.Open(repo, func(string) bool { return false })
	if err != nil {
		return nil, err
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	base, err := ws.Tree(ctx, head.Commit)
	if err != nil {
		return nil, err
	}
	changes, err := ws.Compare(ctx, base)
	if err != nil {
		return nil, err
	}
	tree, err := ws.WriteTree(ctx, base, changes.Paths())
	return &Watch{ws: ws, head: head, tree: tree, nested: changes.Nested}, err
}

// DescribeChange says what has changed and where the earlier state is kept, or nothing if none has.
func (w *Watch) DescribeChange(ctx context.Context) (string, error) {
	drift, err := w.ws.Drift(ctx, w.head)
	if err != nil {
		return "", err
	}
	changes, err := w.ws.Compare(ctx, w.tree)
	if err != nil {
		return "", err
	}
	var changed []string
	paths := slices.DeleteFunc(changes.Dirty(), func(path string) bool { return slices.Contains(w.nested, path) })
	if len(paths) > 0 {
		changed = append(changed, text.Paths(paths))
	}
	if drift.Now != w.head {
		changed = append(changed, "git's HEAD")
	}
	if changed == nil {
		return "", nil
	}
	ref, err := w.ws.Keep(ctx, "read-only/before", w.tree, w.head.Commit)
	return fmt.Sprintf("the checkout changed while the agent worked (%s); nothing was undone, and `git restore --source %s -- FILE` brings a file back", strings.Join(changed, ", and "), ref), err
}
