package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// A remote that answers and refuses is unlikely to change its mind. One that is out of reach may come back.
const (
	refusedPushes  = 3
	remotePatience = 10 * time.Minute
)

// push puts a commit on the remote's branch, if the run has one. It returns ErrHeadMoved if that
// branch has gone another way, and a halt if the remote will not have it.
func (s *session) push(ctx context.Context, commit string) error {
	if s.run.Remote == nil {
		return nil
	}
	url, branch := s.run.Remote.URL, s.run.Branch
	lease, err := s.ws.Pushed(s.ctx, branch)
	if err != nil {
		return err
	}
	began, refusals := time.Now(), 0
	for rest := 500 * time.Millisecond; ; rest = min(2*rest, 30*time.Second) {
		failure := s.ws.Push(ctx, url, branch, lease, commit)
		if _, remote := errors.AsType[workspace.RemoteError](failure); !remote {
			return failure
		}
		// The push may have arrived, and only its answer been lost.
		tip, unreachable := s.ws.Fetch(ctx, url, branch)
		switch {
		case ctx.Err() != nil:
			return errInterrupted
		case unreachable != nil:
		case tip == commit:
			return nil
		case tip != "" && tip != lease:
			return workspace.ErrHeadMoved
		default:
			lease, refusals = tip, refusals+1
		}
		// Outside the loop, a person is waiting for the answer.
		if refusals == refusedPushes || time.Since(began) > remotePatience || s.clock.IsZero() && rest > time.Second {
			return s.pause(record.CausePush, fmt.Sprintf("a commit passed its gates, but %s could not be pushed to %s", branch, url),
				s.resumeRemedy("push it again; no attempt was spent")).with(text.LastLines(failure.Error(), 8)...)
		}
		if s.noticeOnce("The push failed, and will be tried again: %s", text.Line(failure.Error(), 300)); !s.clock.IsZero() {
			if err := s.announce(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return errInterrupted
		case <-time.After(rest):
		}
	}
}

// pushStep pushes the commit in the journal. If that fails, the attempt's work stays in the
// checkout, and needs only its gates again.
func (s *session) pushStep(ctx context.Context, step *record.Step, a *record.Attempt) error {
	failure := s.push(ctx, s.run.Journal.Landing)
	if failure == nil {
		return nil
	}
	a.Unpushed, a.AwaitsReview = &record.Unpushed{Commit: s.run.Journal.Landing, Flags: step.Flags}, true
	a.Outcome, a.Reason = record.OutcomeInterrupted, "it passed its gates, but its commit was not pushed"
	step.Flags, step.Summary, s.run.Journal.Landing, s.staged = nil, "", "", true
	if err := s.reopenAttempt(step, a); err != nil {
		return err
	}
	return s.afterFailedPush(ctx, failure)
}

func (s *session) afterFailedPush(ctx context.Context, failure error) error {
	if !errors.Is(failure, workspace.ErrHeadMoved) {
		return failure
	}
	if err := s.followRemote(ctx, true); err != nil {
		return err
	}
	return cmp.Or(s.reconcile(), s.saveAll(), errInterrupted)
}

// followRemote moves the checkout to the tip of the remote's branch, if that has changed. Moved says
// that it is already known to have.
func (s *session) followRemote(ctx context.Context, moved bool) error {
	if s.run.Remote == nil {
		return nil
	}
	seen, seenErr := s.ws.Pushed(s.ctx, s.run.Branch)
	head, err := s.ws.Repo.Head(s.ctx)
	if err = cmp.Or(seenErr, err); err != nil || head.Branch != s.run.Branch {
		return err
	}
	tip := seen
	if !moved {
		if tip, err = s.ws.Fetch(ctx, s.run.Remote.URL, s.run.Branch); err != nil {
			tip = seen // The next push finds out, and has the patience.
		}
	}
	ahead, err := s.ws.Repo.Contains(s.ctx, head.Commit, tip)
	if err != nil || tip == "" {
		return err
	}
	step, a, err := s.deliveredIn(tip)
	if err != nil {
		return err
	}
	if tip != head.Commit && (moved || tip != seen || !ahead) {
		if err := s.moveOnto(head.Commit, tip, a == nil); err != nil {
			return err
		}
	}
	if a == nil {
		return nil
	}
	return s.credit(step, a)
}

// deliveredIn returns the attempt, if any, whose push was given up on and arrived after all. It is
// known by its commit's id, since anyone can write its trailers.
func (s *session) deliveredIn(tip string) (*record.Step, *record.Attempt, error) {
	for _, a := range s.attempts {
		if step := s.stepByKey(a.StepKey); a.Unpushed != nil && step != nil && !step.Settled() {
			if arrived, err := s.ws.Repo.Contains(s.ctx, tip, a.Unpushed.Commit); arrived || err != nil {
				return step, a, err
			}
		}
	}
	return nil, nil, nil
}

func (s *session) credit(step *record.Step, a *record.Attempt) (err error) {
	commit := a.Unpushed.Commit
	if a.Tree, err = s.ws.Tree(s.ctx, commit); err != nil {
		return err
	}
	if step.Flags, step.Held = a.Unpushed.Flags, false; a.Report != nil {
		step.Summary = a.Report.Summary
	}
	a.Outcome, a.Reason, a.Unpushed, a.AwaitsReview = record.OutcomePassed, "", nil, false
	step.Attempts = max(step.Attempts, a.Number)
	marks := s.run.Marks // Some may be newer than the commit. Reconciling drops the others.
	if err := s.complete(step, a, commit); err != nil {
		return err
	}
	s.run.Marks = marks
	return nil
}

// moveOnto puts the branch and the files at another commit, once they are kept. With carry, the work
// in hand comes along if it merges. It is safe to crash in and repeat.
func (s *session) moveOnto(from, tip string, carry bool) error {
	base, baseErr := s.ws.Tree(s.ctx, from)
	tipTree, err := s.ws.Tree(s.ctx, tip)
	if err = cmp.Or(baseErr, err); err != nil {
		return err
	}
	tree, _, err := s.ws.Snapshot(s.ctx, base)
	if err != nil {
		return err
	}
	kept, err := s.ws.Keep(s.ctx, s.refName(nil, "overtaken"), tree, from)
	if err != nil {
		return err
	}
	forward, err := s.ws.Repo.Contains(s.ctx, tip, from)
	if err != nil {
		return err
	}
	target := tipTree
	if carry && forward && tree != base {
		// A git that is too old to merge without a work tree is as good as a conflict.
		if merged, _, err := s.ws.MergedTree(s.ctx, tip, kept); err == nil && merged != "" {
			target = merged
		}
	}
	if s.notice("%s has moved on the remote, and the run goes on from %s.", s.run.Branch, text.ShortCommit(tip)); carry && target == tipTree && tree != base {
		s.warn("The changes in hand could not be carried over, and are kept as %s.", kept)
	}
	if err := s.ws.SwitchFiles(s.ctx, tree, target); err != nil {
		return err
	}
	s.run.Head = from
	if err := s.ws.Stage(s.ctx, tipTree, s.run.Plan); err != nil {
		return err
	}
	if err := s.ws.Land(s.ctx, s.head(), tip, "follow the remote"); err != nil {
		return err
	}
	s.run.Head = tip
	return s.rebaseWorkInHand(tree, target, tipTree)
}

func (s *session) rebaseWorkInHand(before, after, base string) error {
	i := slices.IndexFunc(s.steps, func(step *record.Step) bool { return !step.Settled() && step.StartTree != "" })
	if i < 0 {
		return s.save(store.Change{})
	}
	step := s.steps[i]
	change := store.Change{Steps: []*record.Step{step}}
	if step.StartTree = base; after == base {
		step.StartTree, step.Held = "", false
	} else if last := s.lastAttempt(step); last != nil && last.AwaitsReview && last.Tree != "" {
		if changed, err := s.ws.Differ(s.ctx, last.Tree, before); err != nil {
			return err
		} else if !changed {
			last.Base, last.Tree, change.Attempt = s.run.Head, after, last
		}
	}
	return s.save(change)
}
