package run

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

func (s *session) ensureWorktree() error {
	if !s.run.InWorktree() || s.run.Delivery.Prepared && exists(s.run.Checkout) {
		return nil
	}
	origin, err := git.Open(s.ctx, s.run.Origin)
	if err != nil {
		return err
	}
	if err := workspace.AddWorktree(s.ctx, origin, s.run.Checkout, s.run.Branch, "HEAD"); err != nil {
		return fmt.Errorf("cannot make a worktree for the branch %s: %w; if the repository has moved, run `git worktree repair` first", s.run.Branch, err)
	}
	return nil
}

// switchToBranch checks the run's branch out, if the tree is clean enough to leave the current one.
func (s *session) switchToBranch() error {
	head, err := s.ws.Repo.Head(s.ctx)
	if err != nil || head.Branch == s.run.Branch {
		return err
	}
	if err := s.checkCleanAt(head.Commit); err != nil {
		return err
	}
	if err := workspace.SwitchBranch(s.ctx, s.ws.Repo, s.run.Branch); err != nil {
		return fmt.Errorf("cannot switch to the branch %s: %w", s.run.Branch, err)
	}
	return nil
}

// prepare gets the run's own branch or worktree ready, once.
func (s *session) prepare(ctx context.Context) error {
	if s.run.Delivery.Prepared {
		return nil
	}
	if err := s.switchToBranch(); err != nil {
		return err
	}
	if s.run.IsApart() {
		if err := s.setUpWorktree(ctx); err != nil {
			return err
		}
	}
	s.run.Delivery.Prepared = true
	if err := s.chooseGates(); err != nil {
		return err
	}
	return s.saveAll()
}

func (s *session) setUpWorktree(ctx context.Context) error {
	settings := s.config.Worktree
	if s.run.Remote != nil {
		settings.Copy = nil // A worker has no checkout of the user's to copy from.
	}
	copied, unmatched, err := workspace.CopyIn(s.run.Origin, s.run.Checkout, settings.Copy)
	if err != nil {
		return err
	}
	if len(unmatched) > 0 {
		s.warn("Nothing matches these entries of worktree.copy: %s.", text.Paths(unmatched))
	}
	s.ws.Ignore(copied...)
	if err := s.bringPackages(ctx); err != nil {
		return err
	}
	s.rememberIgnored()

	runner, setup := gate.SetUp(s.ws.Repo, s.run.Origin, settings)
	if setup.Run == "" {
		return nil
	}
	if err := s.saveAll(); err != nil {
		return err
	}
	result, err := s.runCheck(ctx, runner, setup, nil)
	if err != nil {
		return err
	}
	if result.Status.Red() {
		return s.fail(record.CauseCheckout, "the worktree's set-up command "+result.Status.Phrase(),
			s.resumeRemedy("try it again, once you have corrected worktree.setup")).with(text.LastLines(result.Output, 8)...)
	}
	return s.keepSetUpOut()
}

// bringPackages stands in for a set-up command where the config has none.
func (s *session) bringPackages(ctx context.Context) error {
	if !s.run.InWorktree() || s.config.Worktree.Setup != "" {
		return nil
	}
	origin, err := git.Open(ctx, s.run.Origin)
	if err != nil {
		return err
	}
	copied, environments, err := workspace.CopyPackages(ctx, origin, s.run.Checkout)
	if err != nil {
		return err
	}
	for _, folder := range copied {
		s.ws.Ignore(folder + "/")
	}
	if len(copied) > 0 {
		s.notice("Copied %s from your checkout.", text.Paths(copied))
	}
	for _, folder := range environments {
		if !exists(filepath.Join(s.run.Checkout, folder)) {
			s.notice("Your %s is not copied, since it would import your checkout's code. uv makes its own; otherwise worktree.setup can.", folder)
		}
	}
	return nil
}

// keepSetUpOut leaves the set-up command's new files in place and out of the run's commits, and
// undoes its changes to tracked ones.
func (s *session) keepSetUpOut() error {
	base, err := s.headTree()
	if err != nil {
		return err
	}
	changes, err := s.ws.Compare(s.ctx, base)
	if err != nil {
		return err
	}
	if err := s.ws.ProtectIgnored(s.ctx, time.Time{}); err != nil {
		return err
	}
	s.ws.Ignore(changes.Added...)
	s.rememberIgnored()
	changes.Added = nil
	return s.discardLeftovers(nil, changes, changes.Tracked)
}
