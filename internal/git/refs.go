package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// BranchRef returns a branch's full name.
func BranchRef(branch string) Ref { return Ref("refs/heads/" + branch) }

// Resolve returns the id of a revision, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	return r.lookup(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
}

// Tip returns the commit that a ref points at, or "" if there is no such ref.
func (r *Repo) Tip(ctx context.Context, ref Ref) (CommitID, error) {
	// A ref that is a plain file needs no process.
	if r.CommonDir != "" && strings.HasPrefix(string(ref), "refs/") && !strings.Contains(string(ref), "..") {
		if value := readRef(filepath.Join(r.CommonDir, string(ref))); isObjectID(value) {
			return CommitID(value), nil
		}
	}
	id, err := r.Resolve(ctx, string(ref))
	return CommitID(id), err
}

// Parent returns a commit's first parent, or "" if it has none.
func (r *Repo) Parent(ctx context.Context, commit CommitID) (CommitID, error) {
	id, err := r.Resolve(ctx, string(commit)+"^")
	return CommitID(id), err
}

// Tree returns a commit's tree. The tree of no commit is the empty one.
func (r *Repo) Tree(ctx context.Context, commit CommitID) (Tree, error) {
	args := []string{"rev-parse", "--verify", string(commit) + "^{tree}"}
	if commit == "" {
		args = []string{"mktree"}
	}
	id, err := r.Run(ctx, args...)
	return Tree(id), err
}

// Contains reports whether ancestor is commit or in its history. No commit is in every history,
// and one that has been pruned is in none.
func (r *Repo) Contains(ctx context.Context, commit, ancestor CommitID) (bool, error) {
	if ancestor == "" || ancestor == commit {
		return true, nil
	}
	if exists, err := r.Resolve(ctx, string(ancestor)+"^{commit}"); exists == "" || commit == "" {
		return false, err
	}
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// SwapRef moves a ref only if it still points at from. An empty id means that the ref does not exist.
func (r *Repo) SwapRef(ctx context.Context, ref Ref, from, to CommitID, reason string) error {
	args := []string{"update-ref", "-m", reason, "--no-deref", string(ref), string(to), string(from)}
	if to == "" {
		args = []string{"update-ref", "-m", reason, "--no-deref", "-d", string(ref), string(from)}
	}
	_, err := r.Run(ctx, args...)
	return err
}

// NamedCommit is a ref, and where it points.
type NamedCommit struct {
	Ref    Ref
	Commit CommitID
}

// Refs lists the refs that match some prefixes or patterns.
func (r *Repo) Refs(ctx context.Context, patterns ...string) ([]NamedCommit, error) {
	out, err := r.Run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, patterns...)...)
	var refs []NamedCommit
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs = append(refs, NamedCommit{Ref(name), CommitID(id)})
	}
	return refs, err
}

// Commit is a commit's id and message.
type Commit struct {
	ID      CommitID
	Message string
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
		commits = append(commits, Commit{ID: CommitID(id), Message: message})
	}
	return commits, err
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
	return r.Run(ctx, "for-each-ref", "--format=%(worktreepath)", string(BranchRef(branch)))
}
