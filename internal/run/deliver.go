package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/forge"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// courier merges a finished run's branch, or has it published as a pull request.
type courier struct{ *session }

// checkPossible finds, before the first step, what would keep the branch from being delivered.
func (c courier) checkPossible() error {
	run := c.run()
	d := run.Delivery
	switch {
	case !d.Merge && !d.PullRequest:
		return nil
	case d.Target == "" || d.Target == run.Branch:
		return errors.New("--merge and --pr need a run with a branch of its own; " +
			"start from the branch that is to receive the work, with --branch NAME or --worktree")
	case d.Merge:
		return branch.CheckMerge(c.ctx, c.line.Repo)
	}
	_, kind, err := publisher(c).route()
	if missing := forge.Check(kind); missing != nil {
		return missing
	}
	return err
}

func (c courier) deliver(ctx context.Context, action policy.Action, _ *record.Step) (policy.Event, error) {
	run := c.run()
	if run.Delivery.Merge && run.Delivery.Merged == "" {
		return c.merge(ctx, run)
	}
	return publisher(c).publish(ctx, action.CatchUp)
}

func (c courier) merge(ctx context.Context, run *record.Run) (policy.Event, error) {
	target := c.line.Other(run.Delivery.Target)
	tip, err := target.Tip(c.ctx)
	if err != nil {
		return nil, err
	}
	if tip == "" {
		return nil, pause(record.CauseDelivery, "the branch "+target.Name+", which the run was to be merged into, does not exist",
			c.resumeRemedy("merge, once it does"))
	}
	merged, err := c.line.Repo.Contains(c.ctx, tip, run.Head)
	if err != nil {
		return nil, err
	}
	if merged {
		return c.merged(run, target, tip), nil
	}
	t, err := catcher(c).try(ctx, namedTip{target.Name, tip})
	switch {
	case err != nil:
		return nil, err
	case t.trouble() != "" && c.state().HasDeclinedMerge(tip):
		return nil, c.leaveToUser(run, t)
	case t.trouble() != "":
		return catcher(c).addStep(t)
	}
	commit, err := c.mergeCommit(run, t)
	if err != nil {
		return nil, err
	}
	err = target.Land(c.ctx, branch.Landing{
		From: tip, To: commit, Subject: "merge", Replaceable: c.planFile.differsOnlyInTicks(commit),
	})
	if errors.Is(err, branch.ErrMoved) {
		c.notice("%s moved while the gates ran, so the merge is checked again.", target.Name)
		return policy.Overtaken{}, nil
	}
	if blocked, ok := errors.AsType[*branch.BlockedError](err); ok {
		return nil, pause(record.CauseDelivery, fmt.Sprintf("the merged tree passed its gates, but %s could not be moved to it: %s", target.Name, blocked.Reason),
			c.resumeRemedy("merge, once your changes are committed or stashed"))
	} else if err != nil {
		return nil, err
	}
	return c.merged(run, target, commit), nil
}

// leaveToUser stops a run whose merge has trouble, and whose step for that the user has skipped.
func (c courier) leaveToUser(run *record.Run, t trial) error {
	byHand := record.Remedy{
		Command: shellquote.Join("git", "switch", run.Branch) + " && " + shellquote.Join("git", "merge", t.name),
		Purpose: "merge it into the run's branch, put that right, and commit",
	}
	reason := fmt.Sprintf("%s was not merged into %s: %s; nothing was changed", run.Branch, t.name, t.trouble())
	return pause(record.CauseDelivery, reason, byHand, c.resumeRemedy("then check and merge the result"))
}

// mergeCommit returns the commit to move the target to. Its own commits stay on its line of first parents.
func (c courier) mergeCommit(run *record.Run, t trial) (git.CommitID, error) {
	ahead, err := c.line.Repo.Contains(c.ctx, run.Head, t.commit)
	if err != nil {
		return "", err
	}
	merges, err := c.line.Repo.Log(c.ctx, "--max-count=1", "--merges", "--first-parent", string(t.commit+".."+run.Head))
	if err != nil || ahead && len(merges) == 0 {
		return run.Head, err
	}
	return c.line.Commit(c.ctx, t.tree, fmt.Sprintf("Merge branch '%s'\n", run.Branch), t.commit, run.Head)
}

// merged takes the checkout back to the target, if it is still where the run put it.
func (c courier) merged(run *record.Run, target *branch.Branch, commit git.CommitID) policy.Event {
	if head, err := c.line.Repo.Head(c.ctx); err == nil && !run.Worktree && head.Branch == run.Branch {
		if err := target.Switch(c.ctx); err != nil {
			c.warn("The checkout stays on %s: %v.", run.Branch, err)
		}
	}
	return policy.Delivered{Merged: commit}
}
