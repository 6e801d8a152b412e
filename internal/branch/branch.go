// Package branch is the only code that writes to the user's repository, or to a remote. It keeps
// snapshots, makes commits and moves branches. The user's files change only as a fast-forward would
// change them, and only where they have no edit of their own.
package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// Branch is a branch of the user's repository, or their detached HEAD.
type Branch struct {
	// Repo is the user's checkout, which need not be on the branch.
	Repo *git.Repo
	// Name is empty for a detached HEAD.
	Name string

	// Screen, if set, keeps secrets out of snapshots.
	Screen Screen
	// OnMasked, if set, is told of each snapshot in which Screen masked one.
	OnMasked func(git.Ref)

	trees *git.Trees
	// signed is nil until the first commit.
	signed *bool
}

// Open returns a branch, which need not exist yet.
func Open(repo *git.Repo, name string, trees *git.Trees) *Branch {
	return &Branch{Repo: repo, Name: name, trees: trees}
}

// Other returns another branch of the same repository.
func (b *Branch) Other(name string) *Branch { return Open(b.Repo, name, b.trees) }

func (b *Branch) ref() git.Ref { return git.Head{Branch: b.Name}.Ref() }

// Tip returns the branch's last commit, or "" if it has none. So has a detached HEAD that the user has left.
func (b *Branch) Tip(ctx context.Context) (git.CommitID, error) {
	if b.Name != "" {
		return b.Repo.Tip(ctx, b.ref())
	}
	head, err := b.Repo.Head(ctx)
	if head.Branch != "" {
		return "", err
	}
	return head.Commit, err
}

// Tree returns a commit's tree.
func (b *Branch) Tree(ctx context.Context, commit git.CommitID) (git.Tree, error) {
	return b.trees.Of(ctx, b.Repo, commit)
}

// Changes compares two trees. The result must not be modified.
func (b *Branch) Changes(ctx context.Context, from, to git.Tree) ([]git.Change, error) {
	return b.trees.Changes(ctx, b.Repo, from, to)
}

// CheckName refuses a name that git would not accept for a branch.
func CheckName(ctx context.Context, repo *git.Repo, name string) error {
	_, err := repo.Run(ctx, "check-ref-format", string(git.BranchRef(name)))
	if err != nil || strings.HasPrefix(name, "-") || name == "HEAD" {
		return fmt.Errorf("%q is not a valid branch name; use letters, digits, - and /", name)
	}
	return nil
}

// Create makes the branch at a commit, unless it exists or there is no commit yet.
func (b *Branch) Create(ctx context.Context, at git.CommitID) error {
	tip, err := b.Tip(ctx)
	if err != nil || tip != "" || at == "" {
		return err
	}
	return b.Repo.SwapRef(ctx, b.ref(), "", at, "gatekeeper: create")
}

// Delete removes the branch, if it is still at a commit.
func (b *Branch) Delete(ctx context.Context, at git.CommitID) error {
	return b.Repo.SwapRef(ctx, b.ref(), at, "", "gatekeeper: clean")
}

// Switch checks the branch out in the user's checkout. git refuses if that would overwrite anything.
func (b *Branch) Switch(ctx context.Context) error {
	tip, err := b.Tip(ctx)
	if err != nil {
		return err
	}
	args := []string{"switch", "--quiet", "--no-overwrite-ignore", b.Name}
	if tip == "" {
		args = []string{"switch", "--quiet", "--create", b.Name}
	}
	_, err = b.Repo.Run(ctx, args...)
	return err
}

// CheckIdentity says whether the user can commit here: git must know who they are, and be able to
// sign if it is set to. It reports whether commits are signed.
func CheckIdentity(ctx context.Context, repo *git.Repo) (signed bool, err error) {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		// Without useConfigOnly, git makes up an address from the host's name.
		_, err := repo.Run(ctx, "-c", "user.useConfigOnly=true", "var", who)
		if err != nil && os.Getenv("EMAIL") != "" {
			_, err = repo.Run(ctx, "var", who)
		}
		if _, refused := errors.AsType[*git.Error](err); refused {
			return false, errors.New(`git has no identity to commit with; set one with ` +
				`git config --global user.name "Your Name" and git config --global user.email you@example.com`)
		} else if err != nil {
			return false, err
		}
	}
	signed, err = signs(ctx, repo)
	if !signed {
		return false, err
	}
	empty, err := repo.Tree(ctx, "")
	if err == nil {
		_, err = repo.Run(ctx, "commit-tree", "-S", "-m", "signing check", string(empty))
	}
	if err != nil {
		return true, fmt.Errorf("commit.gpgsign is on, but git cannot sign (%s); load the key into gpg-agent "+
			"or ssh-agent so that it needs no prompt, or turn signing off", text.Line(err.Error(), 300))
	}
	return true, nil
}

func signs(ctx context.Context, repo *git.Repo) (bool, error) {
	setting, err := repo.Config(ctx, "--type=bool", "commit.gpgsign")
	return setting == "true", err
}

// Commit writes a commit as the user, signed if their commits are. No branch moves.
func (b *Branch) Commit(ctx context.Context, tree git.Tree, message string, parents ...git.CommitID) (git.CommitID, error) {
	if b.signed == nil {
		signed, err := signs(ctx, b.Repo)
		if err != nil {
			return "", err
		}
		b.signed = &signed
	}
	signing := "--no-gpg-sign"
	if *b.signed {
		signing = "-S"
	}
	commit, err := commitTree(ctx, b.Repo, signing, tree, message, parents)
	if err != nil {
		return "", err
	}
	b.trees.Note(commit, tree)
	if len(parents) != 1 {
		return commit, nil
	}
	return commit, b.noteFiles(ctx, commit, parents[0], tree)
}

// noteFiles spares later briefs a git process, since the checks have just compared the same two trees.
func (b *Branch) noteFiles(ctx context.Context, commit, parent git.CommitID, tree git.Tree) error {
	base, err := b.Tree(ctx, parent)
	if err != nil {
		return err
	}
	changes, err := b.Changes(ctx, base, tree)
	if err == nil {
		b.trees.NoteFiles(commit, git.Paths(changes))
	}
	return err
}

// ownCommit writes a commit in gatekeeper's name, which is never for a branch.
func ownCommit(
	ctx context.Context, repo *git.Repo, tree git.Tree, message string, parents ...git.CommitID,
) (git.CommitID, error) {
	return commitTree(ctx, repo.WithIdentity("gatekeeper",
		"gatekeeper@localhost"), "--no-gpg-sign", tree, message, parents)
}

func commitTree(
	ctx context.Context, repo *git.Repo, signing string, tree git.Tree, message string, parents []git.CommitID,
) (git.CommitID, error) {
	args := []string{"commit-tree", signing}
	seen := map[git.CommitID]bool{"": true}
	for _, parent := range parents {
		if !seen[parent] {
			seen[parent] = true
			args = append(args, "-p", string(parent))
		}
	}
	id, err := repo.Feed(ctx, message, append(args, string(tree))...)
	return git.CommitID(id), err
}

// RemoveWorktree deletes a linked worktree, whatever it holds.
func RemoveWorktree(ctx context.Context, repo *git.Repo, dir string) error {
	_, err := repo.Run(ctx, "worktree", "remove", "--force", dir)
	return err
}
