package run

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// gitCommand returns how to type a git command so that it acts on the run's checkout.
func (s *session) gitCommand(args ...string) string {
	if s.run.IsApart() {
		args = append([]string{"-C", s.run.Checkout}, args...)
	}
	return "git " + shellquote.Join(args...)
}

func (s *session) checkNothingHalfDone() error {
	ops := s.ws.Repo.Operations()
	if len(ops) == 0 {
		return nil
	}
	return s.pause(record.CauseCheckout, "a git "+ops[0].Command+" is in progress in the checkout",
		record.Remedy{Command: s.gitCommand(ops[0].Command, "--continue"), Purpose: "finish it, or give it up with --abort"}, s.goOnRemedy())
}

// goOnRemedy is `resume`, or `run` again while there is no run to resume.
func (s *session) goOnRemedy() record.Remedy {
	if !s.run.HasStarted() {
		return record.Remedy{Command: "gatekeeper run ...", Purpose: "then run the plan again"}
	}
	return s.resumeRemedy("then continue")
}

// checkCheckout makes sure that the checkout is on the run's branch, and reports whether someone
// has moved that branch.
func (s *session) checkCheckout() (moved bool, err error) {
	if err := s.checkNothingHalfDone(); err != nil {
		return false, err
	}
	head, err := s.ws.Repo.Head(s.ctx)
	if err != nil || head.Branch == s.run.Branch {
		return head.Commit != s.run.Head, err
	}
	back := s.gitCommand("switch", s.run.Branch)
	if s.run.Branch == "" {
		back = s.gitCommand("switch", "--detach", s.run.Head)
	}
	return false, s.pause(record.CauseCheckout,
		fmt.Sprintf("run %s works on %s, but the checkout is on %s", s.run.ID, cmp.Or(s.run.Branch, "a detached HEAD"), cmp.Or(head.Branch, "a detached HEAD")),
		record.Remedy{Command: back, Purpose: "go back to it"}, s.goOnRemedy())
}

func (s *session) checkCleanAt(commit string) error {
	tree, err := s.ws.Tree(s.ctx, commit)
	if err != nil {
		return err
	}
	changes, err := s.ws.Compare(s.ctx, tree)
	if err != nil {
		return err
	}
	if err := s.checkClean(changes); err != nil {
		return err
	}
	// What is staged and no longer on disk would be lost when the index is next written.
	staged, err := s.ws.StagedOnly(s.ctx, tree)
	if err != nil {
		return err
	}
	return s.checkClean(workspace.Changes{Tracked: staged})
}

func (s *session) checkClean(changes workspace.Changes) error {
	dirty := changes.Dirty()
	if len(dirty) == 0 {
		return nil
	}
	stash := []string{"stash", "push", "--include-untracked"}
	if len(changes.Exempt()) > 0 {
		stash = append(stash, "--", ":/", ":/!.gatekeeper")
		if filepath.IsLocal(s.run.Plan) && !strings.HasPrefix(s.run.Plan, ".gatekeeper/") {
			stash = append(stash, ":/!"+s.run.Plan)
		}
	}
	return s.pause(record.CauseCheckout, "the run needs a clean tree, and these have uncommitted changes: "+text.Paths(dirty),
		record.Remedy{Command: s.gitCommand(stash...), Purpose: "stash them; or commit them, or add them to .gitignore"}, s.goOnRemedy())
}

func (s *session) lostSteps() []*record.Step {
	var lost []*record.Step
	for _, step := range s.steps {
		if step.Loss != "" {
			lost = append(lost, step)
		}
	}
	return lost
}

var lossPhrases = map[record.Loss]string{
	record.LossDropped:  "is no longer on the branch: it was dropped, or squashed into another",
	record.LossReverted: "was reverted",
	record.LossSquashed: "holds several steps, squashed together",
}

func (s *session) checkNothingLost() error {
	var details, positions []string
	for _, step := range s.lostSteps() {
		details = append(details, fmt.Sprintf("Step %d, %s: its commit %s %s.", step.Position, step.Title, text.ShortCommit(step.Commit), lossPhrases[step.Loss]))
		positions = append(positions, strconv.Itoa(step.Position))
	}
	if len(details) == 0 {
		return nil
	}
	list := strings.Join(positions, " ")
	return s.pause(record.CauseLostCommit, "the history no longer shows "+text.Count(len(details), "finished step")+" as done",
		s.remedy("redo "+list, "have the work done again"), s.remedy("done "+list, "mark it done, if the work is there"), s.resumeRemedy("then continue")).with(details...)
}
