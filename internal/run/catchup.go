package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/check"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// catcher merges into a run's branch what has been committed elsewhere since it began.
//
// It does not rebase, which would replace commits that were gated, and perhaps pushed. Where the plan or .gatekeeper/
// conflict, the other side's text stands, since no agent may change them.
type catcher struct{ *session }

// namedTip is a branch's last commit. The name is for people to read.
type namedTip struct {
	name   string
	commit git.CommitID
}

// trial is a merge that has been worked out. If it has no trouble, its tree has passed the gates.
type trial struct {
	namedTip
	tree      git.Tree
	conflicts []string
	red       []record.GateResult
}

// trouble says why the merge cannot be committed as it is, or returns "".
func (t trial) trouble() string {
	switch {
	case len(t.conflicts) > 0:
		return "it conflicts in " + text.Paths(t.conflicts)
	case len(t.red) > 0:
		return "on the merged tree, " + check.DescribeRed(t.red)
	}
	return ""
}

// try works out the merge of the run's branch with another, and gates it unless it conflicts. No branch moves.
func (c catcher) try(ctx context.Context, other namedTip) (t trial, err error) {
	t.namedTip = other
	if t.tree, t.conflicts, err = c.line.MergeCommits(c.ctx, c.run().Head, other.commit); err != nil {
		return t, err
	}
	if err := c.resolveExempt(&t); err != nil || len(t.conflicts) > 0 {
		return t, err
	}
	c.notice("Running the gates on the merge with %s.", other.name)
	t.red, err = c.gate(ctx, t.tree)
	return t, err
}

// resolveExempt settles conflicts in the files that no agent may change. The other side's text stands, and
// the plan gets the run's ticks again.
func (c catcher) resolveExempt(t *trial) error {
	name := c.run().Plan
	isExempt := func(path string) bool { return Exempt(name, path) && slices.Contains(t.conflicts, path) }
	if !slices.ContainsFunc(t.conflicts, isExempt) {
		return nil
	}
	theirs, err := c.line.Tree(c.ctx, t.commit)
	if err != nil {
		return err
	}
	if t.tree, err = c.line.Repo.Graft(c.ctx, t.tree, theirs, isExempt); err != nil {
		return err
	}
	contents, err := c.line.Repo.Contents(c.ctx, string(theirs)+":"+name)
	if err == nil && isExempt(name) && contents[0] != nil {
		t.tree, err = c.line.WithFile(c.ctx, t.tree, name, plan.Tick(contents[0], name, c.planFile.accepted(c.state().Steps)...))
	}
	settled := slices.DeleteFunc(slices.Clone(t.conflicts), func(path string) bool { return !isExempt(path) })
	c.warn("Both %s and the run's branch changed %s. The merge has the text of %[1]s, with the run's ticks.",
		t.name, text.Paths(settled))
	t.conflicts = slices.DeleteFunc(t.conflicts, func(path string) bool { return slices.Contains(settled, path) })
	return err
}

// gate returns the gates that are red on a tree.
func (c catcher) gate(ctx context.Context, tree git.Tree) ([]record.GateResult, error) {
	run := c.run()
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
	return record.RedGates(results), err
}

// takeIn brings another branch's commits to the run's own. The event is nil if it has them already, or if the
// user has said to go on without them.
func (c catcher) takeIn(ctx context.Context, other namedTip, isBase bool) (policy.Event, error) {
	head := c.run().Head
	if has, err := c.line.Repo.Contains(c.ctx, head, other.commit); err != nil || has ||
		c.state().HasDeclinedMerge(other.commit) {
		return nil, err
	}
	commit := other.commit
	forward, err := c.line.Repo.Contains(c.ctx, commit, head)
	if err != nil {
		return nil, err
	}
	if !forward {
		if canMerge := branch.CheckMerge(c.ctx, c.line.Repo) == nil; !canMerge {
			c.warn("%s has moved, and merging it needs git 2.38 or later, so the branch stays as it is.", other.name)
			return nil, nil
		}
		t, err := c.try(ctx, other)
		if err != nil {
			return nil, err
		}
		if t.trouble() != "" {
			return c.addStep(t)
		}
		if commit, err = c.line.Commit(c.ctx, t.tree, c.subject(other)+"\n", head, other.commit); err != nil {
			return nil, err
		}
	}
	place, err := lander(c).advance(ctx, branch.Landing{To: commit, Subject: "catch up with " + other.name})
	if errors.Is(err, branch.ErrMoved) {
		return policy.Overtaken{}, nil
	} else if err != nil {
		return nil, err
	}
	c.notice("%s has caught up with %s.", c.line.Name, other.name)
	return policy.CaughtUp{Head: place.Head, Aside: place.Aside, Base: isBase}, nil
}

func (c catcher) subject(other namedTip) string {
	return fmt.Sprintf("Merge branch '%s' into %s", other.name, c.line.Name)
}

// addStep gives a merge that has trouble to an agent.
func (c catcher) addStep(t trial) (policy.Event, error) {
	head := c.run().Head
	ref, err := c.line.Keep(c.ctx, c.refName(nil, "merge"), t.tree, head, t.commit)
	if err != nil {
		return nil, err
	}
	trouble := brief.Trouble{Name: t.name, Ours: head, Theirs: t.commit, Conflicts: t.conflicts, Red: t.red}
	if trouble.OurIntent, err = c.intent(head, t.commit, t.conflicts); err != nil {
		return nil, err
	}
	if trouble.TheirIntent, err = c.intent(t.commit, head, t.conflicts); err != nil {
		return nil, err
	}
	added, err := brief.ForMerge(c.subject(t.namedTip), trouble)
	if err != nil {
		return nil, err
	}
	c.notice("%s cannot be merged as it is: %s.", t.name, t.trouble())
	work := record.Work{Base: head, Tree: t.tree, Ref: ref, Start: t.tree, Incomplete: true}
	added.Merge = &record.Merge{Commit: t.commit, Name: t.name, Work: work, Conflicts: t.conflicts}
	return c.inputs.add(added), nil
}

// intent returns the messages of the latest commits that one side has and the other lacks: those that
// change some files, or with none any.
func (c catcher) intent(side, other git.CommitID, files []string) (string, error) {
	const mostCommits, mostFiles = 12, 200
	args := []string{
		"--literal-pathspecs", "log", "-z", "--no-merges", "--no-show-signature", fmt.Sprint("--max-count=", mostCommits),
		"--format=%h %B", string(other + ".." + side), "--",
	}
	log, err := c.line.Repo.Run(c.ctx, append(args, files[:min(len(files), mostFiles)]...)...)
	var messages []string
	for message := range strings.SplitSeq(log, "\x00") {
		words, _, _ := strings.Cut(message, "\nGatekeeper-")
		messages = append(messages, text.Truncate(strings.TrimSpace(words), 800))
	}
	return strings.TrimSpace(strings.Join(messages, "\n\n")), err
}

// mergeToKeep returns what the checks need to know of a step's merge, or nil if it has none.
func (c catcher) mergeToKeep(step *record.Step) (*check.Merge, error) {
	merge := c.run().MergeOf(step)
	if merge == nil {
		return nil, nil
	}
	ours, err := c.line.Tree(c.ctx, merge.Work.Base)
	if err != nil {
		return nil, err
	}
	theirs, err := c.line.Tree(c.ctx, merge.Commit)
	return &check.Merge{Sides: [2]git.Tree{ours, theirs}, Conflicts: merge.Conflicts}, err
}

// dropOutdated gives up a failed merge with the user's own branch, if they have committed to that since.
func (c catcher) dropOutdated() error {
	run, step := c.run(), policy.Current(c.state().Steps)
	merge := run.MergeOf(step)
	if merge == nil || step.Phase != "" || !run.Delivery.Merge {
		return nil
	}
	tip, err := c.line.Other(run.Delivery.Target).Tip(c.ctx)
	if err != nil || tip == merge.Commit {
		return err
	}
	return c.record(policy.BaseMoved{Step: step.Key})
}
