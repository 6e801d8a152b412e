package verify

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// worktree is a temporary checkout that visits one commit after another.
type worktree struct {
	origin, repo *git.Repo
	settings     config.Config
	temp         string
	// packages are the folders of installed packages that were copied in, and outlast each commit.
	packages []string
	// at is the commit that is checked out, and found what its gates found.
	at    string
	found map[string]record.GateMemory
}

// noHooks keeps the user's post-checkout hook from running for a checkout that is not theirs.
var noHooks = []string{"-c", "core.hooksPath=" + os.DevNull}

func newWorktree(ctx context.Context, origin *git.Repo, settings config.Config) (*worktree, error) {
	temp, err := os.MkdirTemp("", "gatekeeper-verify-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary worktree: %w", err)
	}
	w := &worktree{origin: origin, settings: settings, temp: temp}
	if _, err = origin.Run(ctx, append(noHooks, "worktree", "add", "--quiet", "--detach", "--no-checkout", w.dir())...); err == nil {
		w.repo, err = git.Open(ctx, w.dir())
	}
	if err == nil && settings.Worktree.Setup == "" {
		w.packages, _, err = workspace.CopyPackages(ctx, origin, w.repo.Root)
	}
	if err != nil {
		w.remove(context.WithoutCancel(ctx))
		return nil, err
	}
	return w, nil
}

func (w *worktree) dir() string { return filepath.Join(w.temp, filepath.Base(w.origin.Root)) }

func (w *worktree) remove(ctx context.Context) {
	_, _ = w.origin.Run(ctx, "worktree", "remove", "--force", "--force", w.dir()) // What stays is only a temporary folder.
	_ = os.RemoveAll(w.temp)
}

// checkOut leaves nothing of the last commit's gates behind, and returns the gates for this one.
func (w *worktree) checkOut(ctx context.Context, commit string) ([]record.Gate, error) {
	clean := []string{"clean", "--quiet", "-ffdx"}
	for _, folder := range w.packages {
		clean = append(clean, "--exclude=/"+folder)
	}
	for _, args := range [][]string{append(noHooks, "checkout", "--quiet", "--force", "--detach", commit), clean} {
		if _, err := w.repo.Run(ctx, args...); err != nil {
			return nil, err
		}
	}
	w.at = commit
	if _, _, err := workspace.CopyIn(w.origin.Root, w.repo.Root, append([]string{path.Dir(config.ProjectFile)}, w.settings.Worktree.Copy...)); err != nil {
		return nil, err
	}
	if runner, setup := gate.SetUp(w.repo, w.origin.Root, w.settings.Worktree); setup.Run != "" {
		if result, err := runner.Run(ctx, setup, io.Discard); err != nil {
			return nil, err
		} else if result.Status.Red() {
			return nil, fmt.Errorf("at commit %s, worktree.setup %s", text.ShortCommit(commit), describeFailure(result))
		}
	}
	files, err := w.repo.Files(ctx, "--cached")
	return gate.Choose(w.settings.Gates, w.repo.Root, files), err
}
