package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

const rollbackDocument = "rollback"

// position is all that a rollback changes, so that going to one undoes going to another.
type position struct {
	Head  string         `json:"head"`
	Tree  string         `json:"tree"`
	Steps []*record.Step `json:"steps"`
	Marks []record.Mark  `json:"marks"`
}

// undoRecord is the position before the last rollback, the one after it, and the ref that keeps the first.
type undoRecord struct {
	Before position `json:"before"`
	After  position `json:"after"`
	Ref    string   `json:"ref"`
}

func copySteps(steps []*record.Step) (copies []*record.Step) {
	for _, step := range steps {
		copies = append(copies, new(*step))
	}
	return copies
}

// rollBack returns to before a step, or with a number to that attempt at it.
func (s *session) rollBack(step *record.Step, number int) error {
	to := position{Head: s.run.Head, Steps: copySteps(s.steps), Marks: slices.Clone(s.run.Marks)}
	var removed []git.Commit
	var err error
	if step.Commit != "" {
		if removed, to.Head, err = s.commitsFrom(step); err != nil {
			return err
		}
	}
	if to.Tree, err = s.ws.Tree(s.ctx, to.Head); err != nil {
		return err
	}
	nextKey := s.newStepKey()
	for _, other := range to.Steps {
		undone := slices.ContainsFunc(removed, func(c git.Commit) bool { return c.ID == other.Commit })
		if undone || other.Key == step.Key || other.Position > step.Position && other.Reason != "" || !other.Settled() && other.StartTree != "" {
			*other, nextKey = other.Reopened(nextKey), nextKey+1
			to.Marks = slices.DeleteFunc(to.Marks, func(m record.Mark) bool { return m.StepID == other.ID })
		}
	}
	for _, mark := range progress.MarksIn(removed) {
		if slices.ContainsFunc(to.Steps, func(other *record.Step) bool { return other.ID == mark.StepID && other.Settled() }) {
			to.Marks = append(to.Marks, mark)
		}
	}
	if number == 0 {
		return s.moveTo(to, fmt.Sprint("before step ", step.Position))
	}
	a, err := s.attemptNumbered(step, number)
	if err != nil {
		return err
	}
	if a.Base != to.Head {
		return fmt.Errorf("there have been commits since attempt %d, and going back to its files would undo them; take what you need with `%s`",
			number, s.gitCommand("restore", "--source", cmp.Or(a.Snapshot, a.Base), "--", "PATH"))
	}
	again := to.Steps[step.Position-1]
	again.Key, again.Attempts, again.Allowance, again.Usage, again.Elapsed = step.Key, step.Attempts, step.Attempts, step.Usage, step.Elapsed
	again.StartTree, again.Restored, again.Advice.AnsweredAt = to.Tree, a.Seq, len(s.attempts)
	if to.Tree, err = s.ws.Graft(s.ctx, a.Tree, to.Tree, s.exempt); err != nil {
		return err
	}
	return s.moveTo(to, fmt.Sprintf("attempt %d of step %d", number, step.Position))
}

func (s *session) attemptNumbered(step *record.Step, number int) (*record.Attempt, error) {
	for _, a := range slices.Backward(s.attemptsAt(step, 0)) {
		if a.Number == number && a.Tree != "" {
			return a, nil
		}
	}
	return nil, fmt.Errorf("step %d has no attempt %d; `%s` lists those it has", step.Position, number, s.run.Command(fmt.Sprint("attempts ", step.Position)))
}

// commitsFrom returns a finished step's commit and those after it, and the commit before them, if
// all of them are gatekeeper's to take back.
func (s *session) commitsFrom(step *record.Step) (commits []git.Commit, parent string, err error) {
	if parent, err = s.ws.Repo.Resolve(s.ctx, step.Commit+"^"); err != nil || parent == "" {
		return nil, "", cmp.Or(err, fmt.Errorf("step %d is the repository's first commit, so there is nothing to go back to", step.Position))
	}
	if commits, err = s.ws.Repo.Log(s.ctx, parent+".."+s.run.Head); err != nil {
		return nil, "", err
	}
	refuse := func(why string) error {
		return fmt.Errorf("step %d cannot be rolled back: %s. `%s` undoes it with a new commit, and `%s` then has it done again",
			step.Position, why, s.gitCommand("revert", text.ShortCommit(step.Commit)), s.run.Command(fmt.Sprint("redo ", step.Position)))
	}
	remote, err := s.ws.Repo.Run(s.ctx, "for-each-ref", "--count=1", "--format=%(refname:short)", "--contains", step.Commit, "refs/remotes/")
	if err != nil || remote != "" {
		return nil, "", cmp.Or(err, refuse("its commit has been pushed to "+remote))
	}
	for _, c := range commits {
		if own, err := s.isOwnCommit(c); err != nil || !own {
			return nil, "", cmp.Or(err, refuse(fmt.Sprintf("the commit %s (%s) is yours, or has been changed since it was made", text.ShortCommit(c.ID), text.Line(c.Subject(), 80))))
		}
	}
	return commits, parent, nil
}

// isOwnCommit reports whether a commit is one of this plan's, as gatekeeper made it.
func (s *session) isOwnCommit(c git.Commit) (bool, error) {
	trailers, _ := progress.TrailersIn(c)
	if trailers.Plan != progress.TrailersOf(s.run).Plan || trailers.MovedFrom != "" {
		return false, nil
	}
	tree, err := s.ws.Tree(s.ctx, c.ID)
	if err != nil {
		return false, err
	}
	if trailers.StepID == "" {
		before, err := s.ws.Tree(s.ctx, c.ID+"^")
		return before == tree, err
	}
	isStep := slices.ContainsFunc(s.steps, func(step *record.Step) bool { return step.Commit == c.ID })
	gated := slices.ContainsFunc(s.attempts, func(a *record.Attempt) bool { return a.Outcome == record.OutcomePassed && a.Tree == tree })
	return isStep && (gated || trailers.RunID != s.run.ID), nil
}

func (s *session) lastRollback() (undo undoRecord, err error) {
	documents, err := s.Store.Documents(s.ctx, s.run.ID)
	if err == nil && json.Unmarshal([]byte(documents[rollbackDocument]), &undo) != nil {
		err = errors.New("this run has no rollback to undo")
	}
	return undo, err
}

// undoRollback goes back to where the run stood before its last rollback.
func (s *session) undoRollback() error {
	undo, err := s.lastRollback()
	if err != nil {
		return err
	}
	sameSteps := slices.EqualFunc(undo.Before.Steps, s.steps, func(a, b *record.Step) bool { return a.ID == b.ID })
	if !s.run.CanUndo(len(s.attempts)) || !sameSteps {
		return fmt.Errorf("the run has gone on since its last rollback, so that cannot be undone; all that it took back is kept as %s", undo.Ref)
	}
	return s.moveTo(undo.Before, "where the run stood before its last rollback")
}

// moveTo changes the branch, the files, the steps, the ticks and the checkpoint, once what they were is kept.
func (s *session) moveTo(to position, where string) error {
	base, err := s.headTree()
	if err != nil {
		return err
	}
	from := position{Head: s.run.Head, Steps: s.steps, Marks: s.run.Marks}
	if from.Tree, _, err = s.ws.Snapshot(s.ctx, base); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.steps, func(step *record.Step) bool { return !step.Settled() && step.StartTree != "" }) {
		if dirty, refused := errors.AsType[*halt](s.checkCleanAt(s.run.Head)); refused {
			return fmt.Errorf("%s; commit or stash them, then roll back", strings.Replace(dirty.Reason, "the run needs", "a rollback needs", 1))
		}
	}
	undo := undoRecord{Before: from, After: to}
	if undo.Ref, err = s.ws.Keep(s.ctx, s.refName(nil, "rollback"), from.Tree, from.Head); err != nil {
		return err
	}
	data, _ := json.Marshal(undo)
	s.setDocument(rollbackDocument, string(data))
	s.run.Journal.RollingBack = true
	Halt(s.run, s.steps, record.RunPaused, &s.pause(record.CauseInterrupted, "a rollback was interrupted", s.resumeRemedy("finish it, and continue")).Stop)
	if err := s.save(store.Change{}); err != nil {
		return err
	}
	if to.Head != from.Head {
		if err := s.ws.Land(s.ctx, s.head(), to.Head, "go back to "+where); err != nil {
			return err
		}
	}
	s.notice("Went back to %s. What was there is kept as %s, and `%s` brings it back.", where, undo.Ref, s.run.Command("rollback --undo"))
	return s.finishRollback()
}

// finishRollback does all that follows the move of the branch. It is safe to crash in and repeat.
func (s *session) finishRollback() error {
	undo, err := s.lastRollback()
	if err != nil {
		return err
	}
	to := undo.After
	if head, err := s.ws.Repo.Head(s.ctx); err != nil || head != (git.Head{Branch: s.run.Branch, Commit: to.Head}) {
		s.run.Journal.RollingBack = false // It never got as far as the branch.
		return err
	}
	s.run.Head, s.steps, s.run.Marks = to.Head, to.Steps, to.Marks
	s.run.RolledBack = &record.Rollback{Head: to.Head, Attempts: len(s.attempts)}
	s.retick(undo.Before.Steps)
	if err := cmp.Or(s.reconcile(), s.saveAll(), s.restoreFiles(s.steps[0], to.Tree)); err != nil {
		return err
	}
	base, err := s.headTree()
	staged, _ := s.ws.Repo.Resolve(s.ctx, ":0:"+s.run.Plan)
	if committed, _ := s.ws.Repo.Resolve(s.ctx, undo.Before.Head+":"+s.run.Plan); err == nil && staged == committed {
		err = s.ws.Stage(s.ctx, base, s.run.Plan)
	}
	s.keepCheckpoint()
	s.run.Journal.RollingBack = false
	return err
}

// retick follows a change of the steps' states in the plan's boxes.
func (s *session) retick(before []*record.Step) {
	for i, step := range s.steps {
		if was, is := before[i].State == record.StepCompleted, step.State == record.StepCompleted; is && !was {
			s.tick(step)
		} else if was && !is {
			s.editPlan(s.run.Checkout, func(file []byte) []byte { return plan.Untick(file, s.run.Plan, s.revised.Source(step.Position).ID) })
		}
	}
}
