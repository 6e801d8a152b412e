package branch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gatekeeper/internal/git"
)

// Screen returns a tree with the secrets masked that it adds to a commit. If it adds none, that is the tree itself.
type Screen func(ctx context.Context, base git.CommitID, tree git.Tree) (git.Tree, error)

// screened returns a tree less the secrets that none of some commits has.
func (b *Branch) screened(ctx context.Context, tree git.Tree, parents []git.CommitID) (masked git.Tree, err error) {
	if b.Screen == nil {
		return tree, nil
	}
	if len(parents) == 0 {
		return b.Screen(ctx, "", tree)
	}
	for _, parent := range parents {
		if masked, err = b.Screen(ctx, parent, tree); err != nil || masked == tree {
			break
		}
	}
	return masked, err
}

// KeepHistory keeps some commits that were made on top of base, and the tree that was left with them. With no tree,
// the ref leads to the first of the commits.
func (b *Branch) KeepHistory(
	ctx context.Context, name string, base git.CommitID, tree git.Tree, tips []git.CommitID,
) (git.Ref, error) {
	var whole git.CommitID
	var err error
	if tree == "" {
		whole = tips[0]
	} else if whole, err = ownCommit(ctx, b.Repo, tree, snapshotMessage(name), append(tips, base)...); err != nil {
		return "", err
	}
	revisions := []string{"rev-list", "--topo-order", "--no-commit-header", "--format=%T", string(whole)}
	if base != "" {
		revisions = append(revisions, "^"+string(base))
	}
	listed, err := b.Repo.Run(ctx, revisions...)
	if err != nil {
		return "", err
	}
	// A secret that a later commit takes out is still in the earlier one.
	var latest git.Tree
	for id := range strings.FieldsSeq(listed) {
		masked, err := b.screened(ctx, git.Tree(id), []git.CommitID{base})
		if err != nil {
			return "", err
		}
		latest = cmp.Or(latest, masked)
		if masked != git.Tree(id) {
			return b.keepMasked(ctx, name, whole, latest, base)
		}
	}
	return b.KeepCommit(ctx, name, whole)
}

// keepMasked keeps a commit that has a secret. The new ref leads to a masked copy, since `git push --mirror` and
// `git bundle --all` send whatever a ref reaches. The commit itself is the first entry of the ref's log, which git
// never sends and gc respects. That entry is dated far ahead, so that it does not expire.
func (b *Branch) keepMasked(
	ctx context.Context, name string, whole git.CommitID, masked git.Tree, parents ...git.CommitID,
) (git.Ref, error) {
	message := snapshotMessage(name) + "\nA secret is masked here. The original is this ref's previous value: add @{1} to its name.\n"
	shown, err := ownCommit(ctx, b.Repo, masked, message, parents...)
	if err != nil {
		return "", err
	}
	kept, err := b.underFreeName(ctx, name, shown, func(ref git.Ref) error {
		// One process makes both moves, so the ref leads to the secret only for an instant.
		moves := fmt.Sprintf("start\ncreate %[1]s %[2]s\ncommit\nstart\nupdate %[1]s %[3]s %[2]s\ncommit\n",
			ref, whole, shown)
		_, err := b.Repo.WithDate("2099-01-01T00:00:00Z").Feed(ctx, moves,
			"update-ref", "--create-reflog", "-m", "gatekeeper: keep", "--no-deref", "--stdin")
		return err
	})
	if err == nil && b.OnMasked != nil {
		b.OnMasked(kept)
	}
	return kept, err
}
