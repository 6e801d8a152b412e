package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"gatekeeper/internal/check"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// replayer has a workspace that visits one commit after another.
type replayer struct {
	check.Loan
	origin *git.Repo
	// at is the commit that is checked out, and found what its gates found.
	at    git.CommitID
	found map[string]record.GateMemory
}

func newReplayer(ctx context.Context, home config.Home, origin *git.Repo, settings config.Config) (*replayer, error) {
	ws, err := workspace.Borrow(ctx, home, settings, origin)
	if err != nil {
		return nil, err
	}
	// The config's gates may call scripts that lie beside it.
	files, err := origin.Files(ctx, "--cached", "--others", "--", path.Dir(config.ProjectFile))
	if err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	ws.Rules.Overlay = map[string]workspace.File{}
	for _, name := range files {
		if file, found := workspace.ReadFile(filepath.Join(origin.Root, name)); found {
			ws.Rules.Overlay[name] = file
		}
	}
	return &replayer{Loan: check.Loan{Workspace: ws, Config: settings, Origin: origin.Root}, origin: origin}, nil
}

func (w *replayer) close() { _ = w.Workspace.Close() }

// checkOut leaves nothing of the last commit's gates behind, and returns the gates for this one.
func (w *replayer) checkOut(ctx context.Context, commit git.CommitID) ([]record.Gate, error) {
	ws := w.Workspace
	tree, err := w.origin.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	if _, err := ws.Reset(ctx, workspace.View{Head: git.Head{Commit: commit}, Tree: tree}); err != nil {
		return nil, err
	}
	w.at = commit
	if err := w.Prepare(ctx); err != nil {
		return nil, fmt.Errorf("at commit %s, %w", text.ShortCommit(commit), err)
	}
	files, err := ws.Repo.Files(ctx, "--cached")
	return gate.Choose(w.Config, ws.Root, files).Gates, err
}
