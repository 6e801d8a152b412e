package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// revise works out the run's plan from the frozen one and its revisions.
func (s *session) revise() {
	s.revised = progress.Revise(s.revised.Written, s.run.Revisions)
	s.plan = s.revised.Plan
}

// roomToReplan returns how many more steps replanning may add to the plan.
func (s *session) roomToReplan() int {
	room := s.config.Replan.MaxSteps
	for _, revision := range s.run.Revisions {
		room -= len(revision.Steps)
	}
	return room
}

// checkMayReplan says which cap keeps a step from being replanned, if any.
func (s *session) checkMayReplan(step *record.Step) error {
	if depth := s.revised.Depths[step.Position-1]; depth >= s.config.Replan.MaxDepth {
		return fmt.Errorf("it has come from %s already, which is the limit (replan.max_depth)", text.Count(depth, "replan"))
	}
	if s.roomToReplan() < 1 {
		return fmt.Errorf("replanning has added %s already, which is the limit (replan.max_steps)", text.Count(s.config.Replan.MaxSteps, "step"))
	}
	return nil
}

// propose asks an agent what should become of a step.
func (s *session) propose(ctx context.Context, step *record.Step, triggers []record.Trigger) (revision *record.Revision, call *record.Attempt, err error) {
	stuck, _, err := s.evidence(step, triggers)
	if err != nil {
		return nil, nil, err
	}
	call, err = s.consult(ctx, step, s.questionOn(stuck, agent.RoleReplan, func(file string) (err error) {
		if err = s.maskFile(file); err == nil {
			revision, err = stuck.ReadProposal(file)
		}
		return err
	}))
	return revision, call, err
}

func (s *session) replan(ctx context.Context, step *record.Step, triggers []record.Trigger) error {
	if capped := s.checkMayReplan(step); capped != nil {
		s.answer(step, triggers)
		return s.escalate(step, "it cannot be replanned: "+capped.Error())
	}
	revision, call, err := s.propose(ctx, step, triggers)
	if answered, err := s.afterConsulting(ctx, step, call, triggers, err); !answered {
		return err
	}
	s.answer(step, triggers)
	switch revision.Outcome {
	case record.ReplanContinue:
		s.notice("Step %d stays as it is: %s", step.Position, revision.Reason)
		return s.goOn(step)
	case record.ReplanEscalate:
		return s.escalate(step, revision.Reason)
	}
	return s.adoptRevision(step, *revision)
}

// adoptRevision puts new steps in a step's place. The first of them takes over its partial work.
func (s *session) adoptRevision(old *record.Step, revision record.Revision) error {
	base, err := s.headTree()
	if err != nil {
		return err
	}
	tree, discard := base, revision.Discard
	if revision.Discard = nil; old.StartTree != "" {
		if tree, _, err = s.ws.Snapshot(s.ctx, base); err != nil {
			return err
		}
	}
	if revision.Kept = old.SetAside; tree != base {
		if revision.Kept, err = s.ws.Keep(s.ctx, fmt.Sprintf("%s/step-%d/replanned", s.run.ID, old.Key), tree, s.run.Head); err != nil {
			return err
		}
	}
	s.run.Revisions, s.run.Marks = append(s.run.Revisions, revision), append(s.run.Marks, record.Mark{Kind: record.MarkRevised, Revision: &revision})
	if err := s.keepRevisions(); err != nil {
		return err
	}
	s.revise()
	s.adoptSteps()
	added := s.steps[old.Position-1:][:len(revision.Steps)]
	e := record.Event{Kind: record.EventStepRevised, Step: old.Position, Status: string(revision.Outcome)}
	e.Text = fmt.Sprintf("Step %d (%s) is replaced by %s: %s", old.Position, old.Title, text.Count(len(added), "step"), revision.Reason)
	for _, step := range added {
		step.Forebears, step.Advice.Notes = append(slices.Clone(old.Forebears), old.Key), slices.Clone(old.Advice.Notes)
		e.Details = append(e.Details, fmt.Sprintf("%d. %s", step.Position, step.Title))
	}
	if added[0].StartTree = old.StartTree; old.SetAside != "" {
		if added[0].SetAside, err = s.withoutPaths(old, discard); err != nil {
			return err
		}
	}
	s.learnFrom(old)
	if err := cmp.Or(s.expectTimes(), s.saveAll(e)); err != nil || tree == base || len(discard) == 0 {
		return err
	}
	useful, err := s.ws.Graft(s.ctx, tree, base, func(path string) bool { return slices.Contains(discard, path) })
	if err != nil {
		return err
	}
	return s.restoreFiles(added[0], useful)
}

// withoutPaths returns a ref to a parked step's changes, less those to some paths.
func (s *session) withoutPaths(parked *record.Step, paths []string) (string, error) {
	parent, parentErr := s.ws.Repo.Resolve(s.ctx, parked.SetAside+"^")
	before, beforeErr := s.ws.Tree(s.ctx, parent)
	tree, err := s.ws.Repo.Tree(s.ctx, parked.SetAside)
	if err = cmp.Or(parentErr, beforeErr, err); err == nil {
		tree, err = s.ws.Graft(s.ctx, tree, before, func(path string) bool { return slices.Contains(paths, path) })
	}
	if err != nil {
		return "", err
	}
	return s.ws.Keep(s.ctx, fmt.Sprintf("%s/step-%d/replanned", s.run.ID, parked.Key), tree, parent)
}

const pendingRevisions = "revisions"

// keepRevisions writes the revisions that no commit carries yet under a ref, where they outlast the store.
func (s *session) keepRevisions() error {
	tree, err := s.headTree()
	if err != nil {
		return err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if s.run.Head != "" {
		args = append(args, "-p", s.run.Head)
	}
	message := progress.Message("gatekeeper revisions", "", progress.TrailersOf(s.run))
	commit, err := s.ws.Repo.WithIdentity("gatekeeper", "gatekeeper@localhost").Feed(s.ctx, message, args...)
	if err == nil {
		_, err = s.ws.KeepCommit(s.ctx, s.refName(nil, pendingRevisions), commit)
	}
	return err
}

// recallRevisions gives a new run those of earlier runs: in the history, or waiting for the next commit.
func (s *session) recallRevisions(tip string) error {
	waiting, err := s.ws.Repo.Run(s.ctx, "for-each-ref", "--sort=committerdate", "--format=%(objectname) %(parent)", workspace.RefPrefix+"*/"+pendingRevisions+"*")
	if err != nil || s.run.Again {
		return err
	}
	commits := []string{tip}
	for line := range strings.Lines(waiting) {
		if commit, parent, _ := strings.Cut(strings.TrimSpace(line), " "); parent == tip {
			commits = append(commits, commit)
		}
	}
	for _, commit := range commits {
		history, err := progress.Read(s.ctx, s.ws.Repo, commit)
		if err != nil {
			return err
		}
		for _, revision := range history.Revisions(queryFor(s.run, s.revised.Written)) {
			if !progress.HasRevision(s.run.Revisions, revision) {
				s.run.Revisions = append(s.run.Revisions, revision)
			}
		}
	}
	s.revise()
	return nil
}

// markRevisions has the next commit carry every revision that the history lacks.
func (s *session) markRevisions(history progress.History) {
	s.run.Marks = slices.DeleteFunc(s.run.Marks, func(m record.Mark) bool { return m.Revision != nil })
	recorded := history.Revisions(queryFor(s.run, s.revised.Written))
	for _, revision := range s.run.Revisions {
		if !progress.HasRevision(recorded, revision) {
			s.run.Marks = append(s.run.Marks, record.Mark{Kind: record.MarkRevised, Revision: &revision})
		}
	}
}
