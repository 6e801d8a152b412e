package branch

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/git"
)

// mergeTreeSince is the first version, 2.38, that can work out a merge without a work tree.
const mergeTreeSince = 38

// CheckGit refuses a git that cannot hold a ref's lock for another command.
func CheckGit(ctx context.Context, repo *git.Repo) error {
	able, err := repo.IsAtLeast(ctx, 34)
	if err == nil && !able {
		return errors.New("gatekeeper needs git 2.34 or later; upgrade git")
	}
	return err
}

// CheckMerge says whether this git can merge one branch into another without a work tree.
func CheckMerge(ctx context.Context, repo *git.Repo) error {
	able, err := repo.IsAtLeast(ctx, mergeTreeSince)
	if err == nil && !able {
		return errors.New("--merge needs git 2.38 or later; upgrade git, or leave the flag out and merge by hand")
	}
	return err
}

// MergeCommits returns the tree of a merge of two commits, and the files that conflict, in which it has
// git's markers. It touches no file and no ref.
func (b *Branch) MergeCommits(ctx context.Context, ours, theirs git.CommitID) (git.Tree, []string, error) {
	out, err := b.Repo.Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(ours),
		string(theirs))
	fields := strings.Split(strings.TrimRight(out, "\x00"), "\x00")
	if git.ExitedWith(err, 1) && len(fields) > 1 {
		return git.Tree(fields[0]), fields[1:], nil
	}
	return git.Tree(fields[0]), nil, err
}

// Merge makes the changes from base to tree again, on top of onto. If any conflict, it leaves every
// file that both sides have changed as onto has it, and names those. So the result never has conflict
// markers, and never undoes anything of onto's.
func (b *Branch) Merge(ctx context.Context, base, onto, tree git.Tree) (git.Tree, []string, error) {
	if tree == base || tree == onto {
		return onto, nil, nil
	}
	if onto == base {
		return tree, nil, nil
	}
	able, err := b.Repo.IsAtLeast(ctx, mergeTreeSince)
	if err != nil {
		return "", nil, err
	}
	var conflicts []string
	if able {
		var merged git.Tree
		merged, conflicts, err = b.mergeTrees(ctx, base, onto, tree)
		if err != nil || len(conflicts) == 0 {
			return merged, nil, err
		}
	}
	return b.mergeByFile(ctx, base, onto, tree, conflicts)
}

// mergeTrees gives the three trees a history of their own, so that git takes base for their ancestor
// even after the user has rebased or amended.
func (b *Branch) mergeTrees(ctx context.Context, base, onto, tree git.Tree) (git.Tree, []string, error) {
	ancestor, err := ownCommit(ctx, b.Repo, base, "base\n")
	if err != nil {
		return "", nil, err
	}
	ours, err := ownCommit(ctx, b.Repo, onto, "branch\n", ancestor)
	if err != nil {
		return "", nil, err
	}
	theirs, err := ownCommit(ctx, b.Repo, tree, "step\n", ancestor)
	if err != nil {
		return "", nil, err
	}
	return b.MergeCommits(ctx, ours, theirs)
}

// mergeByFile carries over only the changes to files that onto has left alone, and that are not known to conflict.
func (b *Branch) mergeByFile(ctx context.Context, base, onto, tree git.Tree, known []string) (git.Tree, []string, error) {
	theirs, err := b.Repo.Changes(ctx, base, onto)
	if err != nil {
		return "", nil, err
	}
	ours, err := b.Repo.Changes(ctx, base, tree)
	if err != nil {
		return "", nil, err
	}
	files, folders := map[string]git.Entry{}, map[string]bool{}
	for _, c := range theirs {
		files[c.Path] = c.To
		for dir := path.Dir(c.Path); dir != "." && c.To.Exists(); dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	var carried []git.Change
	var dropped []string
	for _, c := range ours {
		entry, changed := files[c.Path]
		switch {
		case changed && entry == c.To:
		case changed, folders[c.Path], liesInFile(c.Path, files), slices.Contains(known, c.Path):
			dropped = append(dropped, c.Path)
		default:
			carried = append(carried, c)
		}
	}
	merged, err := b.Repo.Draft(ctx, onto, func(index *git.Repo) error { return index.Stage(ctx, carried) })
	if len(dropped) == 0 {
		dropped = known
	}
	return merged, dropped, err
}

// liesInFile reports whether one of a path's folders is now a file.
func liesInFile(file string, files map[string]git.Entry) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if files[dir].Exists() {
			return true
		}
	}
	return false
}

// WithFile returns a tree in which a file that it has is given new content.
func (b *Branch) WithFile(ctx context.Context, tree git.Tree, name string, content []byte) (git.Tree, error) {
	listed, err := b.Repo.Run(ctx, "ls-tree", string(tree), "--", ":(literal)"+name)
	if err != nil {
		return "", err
	}
	mode, _, _ := strings.Cut(listed, " ")
	id, err := b.Repo.Feed(ctx, string(content), "hash-object", "-w", "--stdin", "--no-filters")
	if err != nil {
		return "", err
	}
	change := git.Change{Path: name, To: git.Entry{Mode: mode, ID: id}}
	return b.Repo.Draft(ctx, tree, func(index *git.Repo) error { return index.Stage(ctx, []git.Change{change}) })
}
