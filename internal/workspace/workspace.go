package workspace

import (
	"context"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"gatekeeper/internal/git"
)

// Workspace is a private copy of a checkout. Only its Run and TempDir are safe for concurrent use.
type Workspace struct {
	Root string
	// Repo is gatekeeper's own view of the files. Nothing that a process stages, ignores or configures
	// in the workspace can alter it. It borrows the user's objects.
	Repo *git.Repo
	// Git is the git folder that those processes see.
	Git *GitFolder
	// Resumed says that the run has worked in this workspace before.
	Resumed bool
	Rules   Rules

	pool        *Pool
	slot        slot
	lock        *flock.Flock
	cachesLock  *flock.Flock
	terms       Terms
	ledger      ledger
	confinement *confinement
	services    []*service
	// endScope is set where the workspace has a scope of its own.
	endScope func()

	// view is what the files were last made to be. Its tree is the one that Repo's index has.
	view View
	// tidy says that the files are known to be exactly that, with nothing else.
	tidy bool
	// copied are the paths that Furnish brought in. It is nil before that.
	copied []string
	// ignored are the ignored paths, as of the last look.
	ignored []string
}

// View is a state of a workspace.
type View struct {
	// Head is what its git folder shows as checked out, and Tree is its files.
	Head git.Head `json:"head"`
	Tree git.Tree `json:"tree"`
	// Step is the key of the step whose files they are, if any.
	Step int `json:"step,omitempty"`
	// Staged has git show the files as about to be committed, as hooks and gates see them.
	Staged bool `json:"staged,omitempty"`
}

// Rules say what stays out of a workspace's snapshots.
type Rules struct {
	// Exempt reports the paths that are the user's own business, such as the plan. It may be nil.
	Exempt func(path string) bool
	// Overlay has the user's uncommitted versions of such files, which lie over every tree.
	Overlay map[string]File
	// TooLarge reports whether a new file is to be refused for its size. It may be nil.
	TooLarge func(path string, size int64) bool
}

func (p *Pool) workspaceIn(s slot, lock *flock.Flock, terms Terms) *Workspace {
	root := s.path(folderName(p.checkout.Root))
	repo := git.WithWorkTree(s.path(privateFolder), root)
	repo.Scope, repo.Disposable = terms.Scope, true
	return &Workspace{
		Root: root, Repo: repo, Git: newGitFolder(root, repo, p.checkout),
		pool: p, slot: s, lock: lock, terms: terms, ledger: s.read(), confinement: &confinement{},
	}
}

// renew forgets the workspace's last user. Its files stay, so that the next reset has little to do.
func (w *Workspace) renew(ctx context.Context) error {
	w.ledger = ledger{Checkout: w.pool.checkout.Root, Run: w.terms.RunID, Laid: w.ledger.Laid}
	if err := w.slot.write(w.ledger); err != nil {
		return err
	}
	if err := removeAll(w.slot.path(privateFolder + "/objects")); err != nil {
		return err
	}
	if err := removeAll(w.slot.path(straysFolder)); err != nil {
		return err
	}
	if err := w.Git.wipe(); err != nil {
		return err
	}
	w.tidy = false
	return w.open(ctx)
}

// open brings both git folders up to date with the user's settings.
func (w *Workspace) open(ctx context.Context) error {
	if _, err := os.Stat(w.Root); err != nil {
		w.Resumed, w.ledger.Left, w.ledger.SetUp, w.ledger.Filled = false, nil, false, false
	}
	if err := os.MkdirAll(w.Root, 0o755); err != nil {
		return err
	}
	// A process may have died while it was checking a step.
	if _, err := w.Strays().Restore(); err != nil {
		return err
	}
	return w.Git.configure(ctx)
}

// TempDir makes a temporary folder for the workspace's processes.
func (w *Workspace) TempDir(purpose string) (string, error) { return w.terms.Scope.TempDir(purpose) }

// Tree returns the tree that the files were last reset to, or found to be.
func (w *Workspace) Tree() git.Tree { return w.view.Tree }

// Changes compares two trees. The result must not be modified.
func (w *Workspace) Changes(ctx context.Context, from, to git.Tree) ([]git.Change, error) {
	return w.terms.Trees.Changes(ctx, w.Repo, from, to)
}

// Left returns what the last process left the files as, or nil if it died.
func (w *Workspace) Left() *View { return w.ledger.Left }

// IsSetUp reports whether the run's set-up command has succeeded here.
func (w *Workspace) IsSetUp() bool { return w.ledger.SetUp }

// MarkSetUp records that it has.
func (w *Workspace) MarkSetUp() error {
	w.ledger.SetUp = true
	return w.slot.write(w.ledger)
}

// MarkAttempt records that from now until the next reset, whatever changes is an attempt's work.
func (w *Workspace) MarkAttempt(name string) error {
	return os.WriteFile(w.slot.path(attemptFile), []byte(name), 0o600)
}

// HoldsAttempt reports whether the files are that attempt's work.
func (w *Workspace) HoldsAttempt(name string) bool {
	marked, _ := os.ReadFile(w.slot.path(attemptFile))
	return string(marked) == name
}

// Leave records that the files are as the last reset made them, so that any later change is the user's.
// With release, the workspace is also free for another run.
func (w *Workspace) Leave(release bool) error {
	w.ledger.Left = new(w.view)
	if release {
		w.ledger.Run = ""
	}
	return w.slot.write(w.ledger)
}

// Close lets go of the workspace.
func (w *Workspace) Close() error {
	for _, s := range slices.Backward(w.services) {
		s.stop()
	}
	if w.endScope != nil {
		w.endScope()
	}
	if w.cachesLock != nil {
		_ = w.cachesLock.Unlock() // The kernel lets go of it when the process ends.
	}
	return w.lock.Unlock()
}

// unkept returns the paths in an idle workspace whose content may be nowhere else.
func (w *Workspace) unkept(ctx context.Context) []string {
	if _, err := os.Stat(w.Root); err != nil {
		return nil
	}
	if w.ledger.Left == nil {
		if w.ledger.Run == "" || !w.ledger.Filled {
			return nil // It was only lent, or its run never got as far as its files.
		}
		return []string{"."}
	}
	if err := w.Git.configure(ctx); err != nil {
		return []string{"."}
	}
	changes, err := w.Look(ctx)
	if err != nil {
		return []string{"."}
	}
	paths := slices.Concat(changes.Paths(), changes.Exempt, changes.Nested, changes.DirtySubmodules)
	if drift := w.Git.Drift(ctx, w.ledger.Left.Head); !drift.None() {
		paths = append(paths, ".git")
	}
	return paths
}
