package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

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
			return false, errors.New(`git has no identity to commit with; set one with git config --global user.name "Your Name" and git config --global user.email you@example.com`)
		} else if err != nil {
			return false, err
		}
	}
	if signed, err = signs(ctx, repo); !signed {
		return false, err
	}
	empty, err := repo.Tree(ctx, "")
	if err == nil {
		_, err = repo.Run(ctx, "commit-tree", "-S", "-m", "signing check", empty)
	}
	if err != nil {
		return true, fmt.Errorf("commit.gpgsign is on, but git cannot sign (%s); load the key into gpg-agent or ssh-agent so that it needs no prompt, or turn signing off", text.Line(err.Error(), 300))
	}
	return true, nil
}

func signs(ctx context.Context, repo *git.Repo) (bool, error) {
	setting, err := repo.Config(ctx, "--type=bool", "commit.gpgsign")
	return setting == "true", err
}

// CreateCommit writes a commit as the user, signed if their commits are. No branch moves.
func (w *Workspace) CreateCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree"}
	if w.signed == nil {
		signed, err := signs(ctx, w.Repo)
		if err != nil {
			return "", err
		}
		w.signed = &signed
	}
	if *w.signed {
		args = append(args, "-S")
	}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	commit, err := w.Repo.Feed(ctx, message, append(args, tree)...)
	if err == nil {
		w.trees[commit] = tree
	}
	return commit, err
}

// ErrHeadMoved means that the checkout is no longer where a commit was made for.
var ErrHeadMoved = errors.New("the branch moved")

// Land moves the checkout from head to commit, and only from there.
func (w *Workspace) Land(ctx context.Context, head git.Head, commit, subject string) error {
	now, err := w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if now != head {
		return ErrHeadMoved
	}
	return w.Repo.SwapRef(ctx, head.Ref(), head.Commit, commit, "gatekeeper: "+subject)
}

// HookIndex returns the environment in which a commit hook sees tree as what is being committed,
// and a function that then returns the new files that the hook has staged.
func (w *Workspace) HookIndex(ctx context.Context, tree string) (env []string, staged func() ([]string, error), err error) {
	if _, err := w.draftIndex(ctx, tree); err != nil {
		return nil, nil, err
	}
	file := w.scratch("hook-index")
	if err := os.Rename(w.scratch("draft"), file); err != nil {
		return nil, nil, fmt.Errorf("prepare the hook's index: %w", err)
	}
	index := w.Repo.WithIndex(file)
	_, _ = index.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh") // Only saves later reading.
	return []string{"GIT_INDEX_FILE=" + file, "GIT_EDITOR=:"}, func() ([]string, error) {
		changes, err := index.Staged(ctx, tree)
		return git.Paths(changes), err
	}, nil
}

// MessageFile is where commit hooks find the message.
func (w *Workspace) MessageFile() string { return w.scratch("COMMIT_EDITMSG") }

// MergeText applies the change from base to theirs onto ours. It reports false on a conflict.
func (w *Workspace) MergeText(ctx context.Context, ours, base, theirs string) (string, bool, error) {
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, body := range []string{ours, base, theirs} {
		file := w.scratch(fmt.Sprint("merge-", i))
		if err := os.WriteFile(file, []byte(body), 0o600); err != nil {
			return "", false, err
		}
		args = append(args, file)
	}
	var merged strings.Builder
	err := w.Repo.Stream(ctx, "", &merged, args...)
	if _, conflict := errors.AsType[*git.Error](err); conflict {
		return "", false, nil
	}
	return merged.String(), err == nil, err
}
