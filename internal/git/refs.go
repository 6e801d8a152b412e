package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// BranchRef returns a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Resolve returns the id of a revision, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	return r.lookup(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
}

// Tree returns a commit's tree. The tree of no commit is the empty one.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	if commit == "" {
		return r.Run(ctx, "mktree")
	}
	return r.Run(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Contains reports whether ancestor is commit or in its history. No commit is in every history,
// and one that has been pruned is in none.
func (r *Repo) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if ancestor == "" || ancestor == commit {
		return true, nil
	}
	if exists, err := r.Resolve(ctx, ancestor+"^{commit}"); exists == "" || commit == "" {
		return false, err
	}
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// SwapRef moves a ref only if it still points at from. An empty id means that the ref does not exist.
func (r *Repo) SwapRef(ctx context.Context, ref, from, to, reason string) error {
	args := []string{"update-ref", "-m", reason, "--no-deref", ref, to, from}
	if to == "" {
		args = []string{"update-ref", "-m", reason, "--no-deref", "-d", ref, from}
	}
	_, err := r.Run(ctx, args...)
	return err
}

// Refs lists the refs under some prefixes.
func (r *Repo) Refs(ctx context.Context, prefixes ...string) ([]string, error) {
	out, err := r.Run(ctx, append([]string{"for-each-ref", "--format=%(refname)"}, prefixes...)...)
	return strings.Fields(out), err
}

// Commit is a commit's id and message.
type Commit struct {
	ID, Message string
}

// Subject returns the message's first line.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Log returns the commits that args select, children before their parents.
func (r *Repo) Log(ctx context.Context, args ...string) ([]Commit, error) {
	args = append([]string{"log", "-z", "--topo-order", "--no-notes", "--format=%H%n%B"}, args...)
	out, err := r.Run(ctx, append(args, "--")...)
	var commits []Commit
	for _, entry := range splitNUL(out) {
		id, message, _ := strings.Cut(entry, "\n")
		commits = append(commits, Commit{ID: id, Message: message})
	}
	return commits, err
}

// Move is an entry of HEAD's reflog: the commit that HEAD came to, and why.
type Move struct {
	Commit, Reason string
}

// Moves returns HEAD's latest moves, newest first; none if the repository keeps no reflog.
func (r *Repo) Moves(ctx context.Context) []Move {
	out, _ := r.Run(ctx, "log", "-z", "--walk-reflogs", "--max-count=1000", "--format=%H %gs", "HEAD", "--")
	var moves []Move
	for _, entry := range splitNUL(out) {
		commit, reason, _ := strings.Cut(entry, " ")
		moves = append(moves, Move{Commit: commit, Reason: reason})
	}
	return moves
}

// Operation is a multi-step git command that has been started and not finished.
type Operation struct {
	// Command accepts --quit and --abort.
	Command string
	// StateFile is the file or folder whose presence shows it.
	StateFile string
}

// Operations returns what is half done in the checkout.
func (r *Repo) Operations() []Operation {
	var found []Operation
	for _, op := range []Operation{
		{"rebase", "rebase-merge"}, {"rebase", "rebase-apply/rebasing"}, {"am", "rebase-apply/applying"},
		{"merge", "MERGE_HEAD"}, {"cherry-pick", "CHERRY_PICK_HEAD"}, {"revert", "REVERT_HEAD"},
		{"cherry-pick", "sequencer"},
	} {
		op.StateFile = filepath.Join(r.GitDir, op.StateFile)
		if _, err := os.Lstat(op.StateFile); err == nil {
			found = append(found, op)
		}
	}
	return found
}

// CheckoutOf returns the folder in which a branch is checked out, or "".
func (r *Repo) CheckoutOf(ctx context.Context, branch string) (string, error) {
	return r.Run(ctx, "for-each-ref", "--format=%(worktreepath)", BranchRef(branch))
}
