package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/git"
)

// CheckBranchName refuses a name that git would not accept for a branch.
func CheckBranchName(ctx context.Context, repo *git.Repo, name string) error {
	if _, err := repo.Run(ctx, "check-ref-format", git.BranchRef(name)); err != nil || strings.HasPrefix(name, "-") || name == "HEAD" {
		return fmt.Errorf("%q is not a valid branch name; use letters, digits, - and /", name)
	}
	return nil
}

// SwitchBranch checks out a branch, making it at HEAD if it does not exist.
func SwitchBranch(ctx context.Context, repo *git.Repo, branch string) error {
	existing, err := repo.Resolve(ctx, git.BranchRef(branch))
	if err != nil {
		return err
	}
	args := []string{"switch", "--quiet", "--no-overwrite-ignore", branch}
	if existing == "" {
		args = []string{"switch", "--quiet", "--create", branch}
	}
	_, err = repo.Run(ctx, args...)
	return err
}

// AddWorktree checks a branch out in dir, making the branch at start if it does not exist. It
// finishes the job if an earlier call was cut short.
func AddWorktree(ctx context.Context, origin *git.Repo, dir, branch, start string) error {
	if _, err := os.Stat(dir); err == nil {
		if repo, err := git.Open(ctx, dir); err == nil && repo.Root == dir {
			// git writes the index last, and holds a new worktree locked until then.
			if _, err := os.Stat(filepath.Join(repo.GitDir, "index")); err != nil {
				_ = os.Remove(filepath.Join(repo.GitDir, "index.lock"))
				_, _ = origin.Run(ctx, "worktree", "unlock", dir)
				_, err = repo.Run(ctx, "reset", "--quiet", "--hard")
				return err
			}
			return nil
		}
	}
	// A record of a worktree whose folder is gone would make git refuse this one.
	_, _ = origin.Run(ctx, "worktree", "unlock", dir)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		_, _ = origin.Run(ctx, "worktree", "remove", dir)
	}
	existing, err := origin.Resolve(ctx, git.BranchRef(branch))
	if err != nil {
		return err
	}
	args := []string{"worktree", "add", "--quiet", dir, branch}
	if existing == "" {
		args = []string{"worktree", "add", "--quiet", "--no-track", "-b", branch, dir, start}
	}
	_, err = origin.Run(ctx, args...)
	return err
}

// CopyIn copies the files and folders that match the patterns from one checkout to another, overwriting
// nothing. It returns the files that it copied, and the patterns that matched none.
func CopyIn(from, to string, patterns []string) (copied, unmatched []string, err error) {
	source := os.DirFS(from)
	for _, pattern := range patterns {
		matches, err := doublestar.Glob(source, filepath.Clean(pattern), doublestar.WithNoFollow())
		if err != nil {
			return nil, nil, fmt.Errorf("worktree.copy has the pattern %q: %w", pattern, err)
		}
		if len(matches) == 0 {
			unmatched = append(unmatched, pattern)
		}
		for _, match := range matches {
			err := fs.WalkDir(source, match, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() || name == ".git" || strings.HasPrefix(name, ".git/") {
					return err
				}
				copied = append(copied, name)
				return copyFile(filepath.Join(from, name), filepath.Join(to, name), entry)
			})
			if err != nil {
				return nil, nil, fmt.Errorf("copy %s into the worktree: %w", match, err)
			}
		}
	}
	return copied, unmatched, nil
}

func copyFile(from, to string, entry fs.DirEntry) error {
	if _, err := os.Lstat(to); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if entry.Type()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// Renamed into place, so that a crash cannot leave half a file that a later call would keep.
	if err := os.WriteFile(to+".gatekeeper", data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Rename(to+".gatekeeper", to)
}
