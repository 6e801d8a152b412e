package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Head is where a checkout stands. Branch is empty when detached, and Commit before the first commit.
type Head struct {
	Branch string
	Commit CommitID
}

// Ref returns the ref that a commit on this head moves.
func (h Head) Ref() Ref {
	if h.Branch == "" {
		return "HEAD"
	}
	return BranchRef(h.Branch)
}

// Head returns the current branch and commit.
func (r *Repo) Head(ctx context.Context) (Head, error) {
	if head, plain := r.looseHead(); plain {
		return head, nil
	}
	if out, err := r.Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"); err == nil {
		lines := strings.Split(out, "\n")
		branch, _ := strings.CutPrefix(lines[1], "refs/heads/")
		if lines[1] == "HEAD" {
			branch = ""
		}
		return Head{Branch: branch, Commit: CommitID(lines[0])}, nil
	}
	unborn, err := r.Run(ctx, "symbolic-ref", "HEAD")
	if err != nil {
		return Head{}, err
	}
	commit, err := r.Tip(ctx, Ref(unborn))
	return Head{Branch: strings.TrimPrefix(unborn, "refs/heads/"), Commit: commit}, err
}

// looseHead spares a process in the usual case, in which HEAD and its branch are a plain file each.
// Packed, symbolic and unborn branches, and reftables, are left to git.
func (r *Repo) looseHead() (head Head, plain bool) {
	usual := filepath.Join(r.Root, ".git")
	value := readRef(filepath.Join(cmp.Or(r.GitDir, usual), "HEAD"))
	if branch, attached := strings.CutPrefix(value, "ref: refs/heads/"); attached && !strings.Contains(branch, "..") {
		head.Branch, value = branch, readRef(filepath.Join(cmp.Or(r.CommonDir, usual), string(BranchRef(branch))))
	}
	head.Commit = CommitID(value)
	return head, isObjectID(value)
}

func isObjectID(s string) bool {
	const sha1, sha256 = 40, 64
	return (len(s) == sha1 || len(s) == sha256) && strings.Trim(s, "0123456789abcdef") == ""
}

func readRef(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(data), "\n")
}
