package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/check"
	"gatekeeper/internal/forge"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// courier merges a finished run's branch, or opens its pull request.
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
	if err := forge.Check(); err != nil {
		return err
	}
	_, err := c.line.Other(d.Target).PushRemote(c.ctx)
	return err
}

func (c courier) deliver(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	run := c.run()
	if run.Delivery.Merge && run.Delivery.Merged == "" {
		return c.merge(ctx, run)
	}
	return c.openPullRequest(ctx, run)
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
	commit, err := c.checkedMerge(ctx, run, tip)
	if err != nil {
		return nil, err
	}
	err = target.Land(c.ctx, branch.Landing{From: tip, To: commit, Subject: "merge", Replaceable: c.planFile.differsOnlyInTicks(commit)})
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

// checkedMerge returns the commit that merges the run's branch into a tip, once its tree has passed the gates.
func (c courier) checkedMerge(ctx context.Context, run *record.Run, tip git.CommitID) (git.CommitID, error) {
	target := run.Delivery.Target
	byHand := []record.Remedy{
		{
			Command: shellquote.Join("git", "switch", run.Branch) + " && " + shellquote.Join("git", "merge", target),
			Purpose: "merge it into the run's branch, put that right, and commit",
		},
		c.resumeRemedy("then check and merge the result"),
	}
	tree, conflicts, err := c.line.MergeCommits(c.ctx, tip, run.Head)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		reason := fmt.Sprintf("merging %s into %s conflicts in %s; nothing was changed", run.Branch, target, text.Paths(conflicts))
		return "", pause(record.CauseDelivery, reason, byHand...)
	}
	c.notice("Running the gates on the merge into %s.", target)
	results, err := c.gate(ctx, run, tree)
	if err != nil {
		return "", err
	}
	if red := record.RedGates(results); len(red) > 0 {
		reason := fmt.Sprintf("%s was not merged into %s: on the merged tree, %s", run.Branch, target, check.DescribeRed(red))
		return "", pause(record.CauseDelivery, reason, byHand...).with(red[0].Highlights(8)...)
	}
	ahead, err := c.line.Repo.Contains(c.ctx, run.Head, tip)
	if err != nil || ahead {
		return run.Head, err
	}
	return c.line.Commit(c.ctx, tree, fmt.Sprintf("Merge branch '%s'\n", run.Branch), tip, run.Head)
}

func (c courier) gate(ctx context.Context, run *record.Run, tree git.Tree) ([]record.GateResult, error) {
	if err := c.desk.open(record.Work{Base: run.Head, Tree: tree}, nil); err != nil {
		return nil, err
	}
	log := gateLog{c.session, nil, run.Head}
	gates, err := c.desk.env.Extend(c.ctx, run.Gates, 0, log)
	if err != nil {
		return nil, err
	}
	results, rewritten, err := c.desk.env.RunGates(ctx, check.Trial{Gates: gates, Log: log, Unchanged: true})
	if len(rewritten) > 0 {
		results = append(results, check.Unstable(rewritten))
	}
	return results, err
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

func (c courier) openPullRequest(ctx context.Context, run *record.Run) (policy.Event, error) {
	remote, err := c.line.Other(run.Delivery.Target).PushRemote(c.ctx)
	if err != nil {
		return nil, err
	}
	again := c.resumeRemedy("try again")
	if err := c.line.Publish(ctx, remote, placeOf(run)); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		reason := "every step is committed, but " + run.Branch + " could not be pushed to " + remote
		return nil, pause(record.CauseDelivery, reason, again).with(text.LastLines(err.Error(), 8)...)
	}
	pr := forge.PullRequest{Head: run.Branch, Base: run.Delivery.Target, Title: run.Title, Body: pullRequestBody(c.state())}
	url, err := forge.Open(ctx, c.lock.Scope, run.Origin, pr)
	if refused, ok := errors.AsType[*forge.RefusedError](err); ok {
		reason := run.Branch + " is pushed, but gh could not open its pull request"
		return nil, pause(record.CauseDelivery, reason, again).with(text.LastLines(refused.Output, 8)...)
	}
	return policy.Delivered{URL: url}, err
}

func pullRequestBody(s policy.State) string {
	var body strings.Builder
	fmt.Fprintf(&body, "gatekeeper ran the plan %s.", text.Markdown(s.Run.Plan))
	status := summary.StatusOf(&s.Run, s.Steps)
	if tally := status.ProofTally(); tally != "" {
		fmt.Fprintf(&body, " **%s**", tally)
	}
	body.WriteString("\n\n")
	for _, step := range status.Steps {
		fmt.Fprintf(&body, "%d. %s (%s %s)", step.Position, text.Markdown(step.Title), step.State, text.ShortCommit(step.Commit))
		if phrase := step.ProofPhrase(); phrase != "" {
			fmt.Fprintf(&body, " It %s.", text.Markdown(phrase))
		}
		for _, flag := range step.Flags {
			fmt.Fprintf(&body, " **It %s.**", text.Markdown(step.Explain(flag)))
		}
		body.WriteString("\n")
	}
	if unchecked := summary.Of(&s.Run, s.Steps, nil, nil).Unchecked; len(unchecked) > 0 {
		body.WriteString("\nNothing checked these criteria:\n\n")
		for _, criterion := range unchecked {
			body.WriteString("- " + text.Markdown(criterion.String()) + "\n")
		}
	}
	body.WriteString("\nGates:\n\n")
	for _, line := range DescribeGates(s.Run.Gates) {
		body.WriteString("- " + text.Markdown(line) + "\n")
	}
	return body.String()
}
