package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// Drift is what has happened to a checkout's history since it stood at some head.
type Drift struct {
	From, Now git.Head
	// Tip is where the original branch points now.
	Tip string
	// Damage says what was done that cannot be built on, or is empty.
	Damage string
	// Commits lists, newest first, what was added on top of From when there is no Damage.
	Commits []string

	operations []git.Operation
}

// None reports whether the history is as it was.
func (d Drift) None() bool { return d.Damage == "" && d.Now == d.From }

// Drift compares the checkout with where it stood.
func (w *Workspace) Drift(ctx context.Context, from git.Head) (Drift, error) {
	now, err := w.Repo.Head(ctx)
	if err != nil {
		return Drift{}, err
	}
	d := Drift{From: from, Now: now, Tip: now.Commit, operations: w.Repo.Operations()}
	if now.Branch != from.Branch && from.Branch != "" {
		if d.Tip, err = w.Repo.Resolve(ctx, from.Ref()); err != nil {
			return d, err
		}
	}
	switch {
	case len(d.operations) > 0:
		d.Damage = "left a " + d.operations[0].Command + " half done"
	case now.Branch != from.Branch && now.Branch == "":
		d.Damage = "left the branch for a detached HEAD"
	case now.Branch != from.Branch:
		d.Damage = "switched to the branch " + now.Branch
	case now.Commit != from.Commit:
		return d, w.listCommits(ctx, &d)
	}
	return d, nil
}

func (w *Workspace) listCommits(ctx context.Context, d *Drift) error {
	if built, err := w.Repo.Contains(ctx, d.Now.Commit, d.From.Commit); err != nil || !built {
		d.Damage = "rewrote the branch's history"
		return err
	}
	span := d.Now.Commit
	if d.From.Commit != "" {
		span = d.From.Commit + ".." + span
	}
	commits, err := w.Repo.Log(ctx, "--max-count=100", span)
	for _, c := range commits {
		d.Commits = append(d.Commits, fmt.Sprintf("%s %s", text.ShortCommit(c.ID), text.Line(c.Subject(), 100)))
	}
	return err
}

// ReflogTag returns the variable that signs every move of HEAD made by a process that has it.
func ReflogTag(tag string) string { return "GIT_REFLOG_ACTION=" + tag }

// CausedBy reports whether a drift is provably all the work of the processes that carried a
// ReflogTag, none of which outlived death.
func (w *Workspace) CausedBy(ctx context.Context, d Drift, tag string, death time.Time) bool {
	for _, op := range d.operations {
		if info, err := os.Lstat(op.StateFile); err != nil || info.ModTime().After(death) {
			return false
		}
	}
	if d.Now == d.From {
		return true
	}
	moves := w.Repo.Moves(ctx)
	tagged := 0
	for tagged < len(moves) && isTagged(moves[tagged], tag) {
		tagged++
	}
	if tagged == 0 || moves[0].Commit != d.Now.Commit {
		return false
	}
	// The branch itself may have been moved from another checkout, which leaves no entry here.
	if d.Tip != d.From.Commit && !slices.ContainsFunc(moves[:tagged], func(m git.Move) bool { return m.Commit == d.Tip }) {
		return false
	}
	if tagged == len(moves) {
		return d.From.Commit == ""
	}
	return moves[tagged].Commit == d.From.Commit
}

func isTagged(move git.Move, tag string) bool {
	return move.Reason == tag || strings.HasPrefix(move.Reason, tag+":") || strings.HasPrefix(move.Reason, tag+" ")
}

// KeepHistory makes every commit of a drift reachable from a new ref, which it returns.
func (w *Workspace) KeepHistory(ctx context.Context, d Drift, name string) (string, error) {
	if d.Damage == "" {
		return w.KeepCommit(ctx, name, d.Now.Commit)
	}
	commits := []string{d.Now.Commit, d.Tip}
	for _, pending := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"} {
		commit, _ := w.Repo.Resolve(ctx, pending)
		commits = append(commits, commit)
	}
	base, err := w.Tree(ctx, d.From.Commit)
	if err != nil {
		return "", err
	}
	changes, err := w.Compare(ctx, base)
	if err != nil {
		return "", err
	}
	tree, err := w.WriteTree(ctx, base, append(changes.Paths(), changes.Exempt()...))
	if err != nil {
		return "", err
	}
	return w.Keep(ctx, name, tree, commits...)
}

// Rewind puts the branch and HEAD back where a drift began, and leaves the files as they are.
func (w *Workspace) Rewind(ctx context.Context, d Drift) error {
	const reason = "gatekeeper: back to the step's start"
	for _, op := range d.operations {
		if _, err := os.Lstat(op.StateFile); err != nil {
			continue // Quitting one operation can end another.
		}
		if _, err := w.Repo.Run(ctx, op.Command, "--quit"); err != nil {
			return err
		}
	}
	if d.Tip != d.From.Commit || d.From.Branch == "" {
		if err := w.Repo.SwapRef(ctx, d.From.Ref(), d.Tip, d.From.Commit, reason); err != nil {
			return err
		}
	}
	if d.From.Branch != "" && d.Now.Branch != d.From.Branch {
		if _, err := w.Repo.Run(ctx, "symbolic-ref", "-m", reason, "HEAD", d.From.Ref()); err != nil {
			return err
		}
	}
	if d.Damage == "" {
		return nil
	}
	tree, err := w.Tree(ctx, d.From.Commit)
	if err != nil {
		return err
	}
	return whileIndexBusy(func() error {
		_, err := w.Repo.Run(ctx, "read-tree", "--reset", tree)
		return err
	})
}
