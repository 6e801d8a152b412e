package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// pendingRevisions names the refs whose commits have the revisions that no step's commit carries yet.
const pendingRevisions = "revisions"

// revise puts new steps in a step's place. The first of them takes over its partial work.
func (c counsel) revise(_ context.Context, _ policy.Action, old *record.Step) (policy.Event, error) {
	revision := *old.Advice.Accepted
	work, kept, err := c.usefulWork(old, revision.Discard)
	if err != nil {
		return nil, err
	}
	revision.Discard, revision.Kept = nil, kept
	run := c.run()
	if err := c.keepRevision(run, revision); err != nil {
		return nil, err
	}
	c.lessons.learn(old, false)
	revisions := append(slices.Clone(run.Revisions), revision)
	c.inputs.plan = progress.Revise(c.inputs.plan.Written, revisions).With(run.Added)
	return policy.Revised{Revision: revision, Outline: c.inputs.outline(revisions), Work: work}, nil
}

// usefulWork returns a step's work less its changes to some paths, and the ref that keeps all of it.
func (c counsel) usefulWork(step *record.Step, discard []string) (*record.Work, git.Ref, error) {
	if step.Work == nil || step.Work.Ref == "" {
		return nil, "", nil
	}
	work := *step.Work
	name := fmt.Sprintf("%s/step-%d/replanned", c.line.RunID, step.Key)
	whole, err := c.line.Keep(c.ctx, name, work.Tree, work.Base)
	if err != nil {
		return nil, "", err
	}
	base, err := c.line.Tree(c.ctx, work.Base)
	if err != nil {
		return nil, "", err
	}
	useful, err := c.line.Repo.Graft(c.ctx, work.Tree, base, func(path string) bool {
		return slices.Contains(discard, path)
	})
	switch {
	case err != nil:
		return nil, "", err
	case useful == base:
		return nil, whole, nil
	case useful == work.Tree:
		work.Ref = whole
	default:
		work.Tree = useful
		work.Ref, err = c.line.Keep(c.ctx, name, useful, work.Base)
	}
	return &work, whole, err
}

// keepRevision writes a revision under a ref, where it outlasts the store.
func (c counsel) keepRevision(run *record.Run, revision record.Revision) error {
	tree, err := c.line.Tree(c.ctx, run.Head)
	if err != nil {
		return err
	}
	trailers := progress.TrailersOf(run)
	trailers.Marks = append(slices.Clone(run.Marks), record.Mark{Kind: record.MarkRevised, Revision: &revision})
	_, err = c.line.KeepWith(c.ctx, c.refName(nil, pendingRevisions),
		progress.Message("gatekeeper revisions", "", trailers), tree, run.Head)
	return err
}

// recallRevisions returns those of earlier runs, for a new one: in the history, or waiting for the next commit.
func recallRevisions(s *session, tip git.CommitID) (revisions []record.Revision, err error) {
	run := s.run()
	if run.Again {
		return nil, nil
	}
	waiting, err := s.line.Repo.Run(s.ctx, "for-each-ref", "--sort=committerdate", "--format=%(objectname) %(parent)",
		branch.RefPrefix+"*/"+pendingRevisions+"*")
	if err != nil {
		return nil, err
	}
	commits := []git.CommitID{tip}
	for line := range strings.Lines(waiting) {
		if commit, parent, _ := strings.Cut(strings.TrimSpace(line), " "); git.CommitID(parent) == tip {
			commits = append(commits, git.CommitID(commit))
		}
	}
	for _, commit := range commits {
		history, err := progress.Read(s.ctx, s.line.Repo, commit)
		if err != nil {
			return nil, err
		}
		for _, revision := range history.Revisions(queryFor(run, s.inputs.plan.Written)) {
			if !progress.HasRevision(revisions, revision) {
				revisions = append(revisions, revision)
			}
		}
	}
	return revisions, nil
}
