package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// prepareCommit writes the commit for an attempt that passed, and names it in the journal. A
// message hook can still fail the attempt.
func (s *session) prepareCommit(ctx context.Context, step *record.Step, a *record.Attempt) error {
	trailers := progress.TrailersOf(s.run)
	trailers.StepID = step.ID
	if len(a.Gates) == 0 {
		a.Debt = s.run.Debt // A manual step that changed nothing has paid nothing.
	}
	trailers.RecordGates(a.Gates, a.Debt)
	var err error
	if trailers.Flags, err = s.flagsOf(step, a); err != nil {
		return err
	}
	if a.Notices, err = s.noticesOf(step, a); err != nil {
		return err
	}
	report := cmp.Or(a.Report, &record.Report{})
	body := report.Summary + "\n"
	for _, removed := range a.RemovedTests {
		body += "\nRemoves the test " + text.Line(removed.Name+": "+removed.Reason, 400)
	}
	s.mask.Hide(&body)
	message, rejection, err := s.composeMessage(ctx, a, cmp.Or(progress.Subject(report.Subject), progress.Subject(step.Title), step.ID), body, trailers)
	if err := s.tidyAfterHooks(a, "prepare-commit-msg", "commit-msg"); err != nil {
		return err
	}
	switch {
	case errors.Is(err, errInterrupted):
		a.Outcome, a.Reason = record.OutcomeInterrupted, "it was interrupted"
		return nil
	case err != nil:
		return err
	case rejection != nil:
		rejection.Fix = "give a `subject` in the report that the hook accepts"
		a.Gates = append(a.Gates, *rejection)
		a.Outcome, a.Reason = record.OutcomeGateFailed, describeRed(a.Gates)
		return nil
	}
	step.Flags, step.Summary = trailers.Flags, report.Summary
	s.run.Journal.Landing, err = s.ws.CreateCommit(s.ctx, a.Tree, message, s.run.Head)
	return err
}

func (s *session) flagsOf(step *record.Step, a *record.Attempt) ([]record.Flag, error) {
	paths, err := s.workIn(step, a.Tree)
	if err != nil {
		return nil, err
	}
	verified := slices.ContainsFunc(s.gatesOf(step), func(g record.Gate) bool {
		return passed(a, g) && (len(paths) == 0 || gate.Covers(g, paths))
	})
	var flags []record.Flag
	manual := a.Report.Is(record.ReportManual)
	if manual {
		flags = append(flags, record.FlagManual)
	} else if len(paths) == 0 {
		flags = append(flags, record.FlagUnchanged)
	}
	if !verified && (!manual || len(paths) > 0) {
		flags = append(flags, record.FlagUnverified)
	}
	if a.Report.Is(record.ReportRedFirst) && !a.Debt.Empty() {
		flags = append(flags, record.FlagRedFirst)
	}
	if a.ByHand {
		flags = append(flags, record.FlagByHand)
	}
	return flags, nil
}

func passed(a *record.Attempt, g record.Gate) bool {
	return slices.ContainsFunc(a.Gates, func(r record.GateResult) bool {
		return r.Name == g.Name && !r.Kind.BuiltIn() && (r.Status == record.GatePassed || r.Status == record.GateTolerated)
	})
}

// composeMessage passes a commit message through the hooks that may edit or reject it.
func (s *session) composeMessage(ctx context.Context, a *record.Attempt, subject, body string, trailers progress.Trailers) (string, *record.GateResult, error) {
	message := progress.Message(subject, body, trailers)
	if s.ws.Repo.Hook("prepare-commit-msg") == "" && s.ws.Repo.Hook("commit-msg") == "" {
		return message, nil, nil
	}
	file := s.ws.MessageFile()
	if err := os.WriteFile(file, []byte(message), 0o600); err != nil {
		return "", nil, err
	}
	for _, hook := range [][]string{{"prepare-commit-msg", file, "message"}, {"commit-msg", file}} {
		result, err := s.runHook(ctx, a, hook[0], []string{"GIT_EDITOR=:"}, hook[1:]...)
		if err != nil || result.Status.Red() {
			return "", &result, err
		}
	}
	edited, err := os.ReadFile(file)
	return progress.Reseal(message, text.Decode(edited), trailers), nil, err
}

// land moves the branch to the commit in the journal, which is what makes a step done.
func (s *session) land(ctx context.Context, step *record.Step, a *record.Attempt) error {
	commit := s.run.Journal.Landing
	if err := s.pushStep(ctx, step, a); err != nil {
		return err
	}
	// The index goes first: were it left behind the branch, it would show the step as undone.
	if err := s.ws.Stage(s.ctx, a.Tree, a.Ticked); err != nil {
		return err
	}
	err := s.ws.Land(s.ctx, s.head(), commit, progress.Subject(step.Title))
	if errors.Is(err, workspace.ErrHeadMoved) {
		if err := s.withdraw(step, a, "the branch moved just before its commit"); err != nil {
			return err
		}
		return errInterrupted
	} else if err != nil {
		return err
	}
	s.staged, s.run.Head = false, commit
	if err := s.complete(step, a, commit); err != nil {
		return err
	}
	if s.ws.Repo.Hook("post-commit") == "" {
		return nil
	}
	// As in git, this hook's verdict changes nothing.
	if _, err := s.runHook(ctx, a, "post-commit", nil); err != nil && !errors.Is(err, errInterrupted) {
		return err
	}
	if now, err := s.ws.Repo.Head(s.ctx); err != nil || now != s.head() {
		return err
	}
	return s.tidyAfterHooks(a, "post-commit")
}

// tidyAfterHooks sets aside what hooks write once the gates have run, since it cannot be committed.
func (s *session) tidyAfterHooks(a *record.Attempt, hooks ...string) error {
	if !slices.ContainsFunc(hooks, func(name string) bool { return s.ws.Repo.Hook(name) != "" }) {
		return nil
	}
	changes, err := s.ws.Compare(s.ctx, a.Tree)
	if err != nil {
		return err
	}
	return s.discardLeftovers(a, changes, changes.Tracked)
}

// withdraw takes back a pass whose commit never reached the branch.
func (s *session) withdraw(step *record.Step, a *record.Attempt, reason string) error {
	a.Outcome, a.Reason = record.OutcomeInterrupted, reason
	step.Flags, step.Summary, s.run.Journal.Landing = nil, "", ""
	step.Elapsed -= a.EndedAt.Sub(a.StartedAt)
	s.staged = false // The index is now whoever moved the branch's.
	return s.endAttempt(step, a, a.EndedAt)
}

// complete records that a step's commit is on the branch.
func (s *session) complete(step *record.Step, a *record.Attempt, commit string) error {
	step.State, step.Commit = record.StepCompleted, commit
	if slices.Contains(step.Flags, record.FlagManual) {
		step.State = record.StepManual
	} else {
		s.tick(step)
	}
	if !slices.ContainsFunc(a.Gates, func(r record.GateResult) bool { return r.Kind == record.GateReview }) {
		step.Unchecked = s.plan.Steps[step.Position-1].Criteria
	}
	s.keepCheckpoint()
	progress.ClearUnjudged(s.ws.Repo)
	s.learnFrom(step)
	s.run.Journal, s.run.Marks, s.run.MovedFrom, s.run.MoveTracked = record.Journal{}, nil, "", false
	s.run.Debt = a.Debt
	if len(a.Gates) > 0 {
		s.rememberStep(a)
	}
	changed := []*record.Step{step}
	for _, other := range s.steps {
		// A step that was begun, and then overtaken by an edit or a redo, starts afresh from here.
		if !other.Settled() && other.StartTree != "" {
			other.StartTree, changed = "", append(changed, other)
		}
	}
	for i, g := range s.run.Gates {
		s.run.Gates[i].HasChecked, s.run.Gates[i].LastOnly = g.HasChecked || passed(a, g), g.LastOnly && !passed(a, g)
	}
	e := s.event(record.EventStepSettled, a, fmt.Sprintf("Step %d/%d committed as %s in %s", step.Position, len(s.steps), text.ShortCommit(commit), text.Duration(step.Elapsed)))
	e.Status = string(step.State)
	if step.Usage.CostUSD != nil {
		e.Text += ", for " + step.Usage.CostPhrase()
	}
	s.queued = append(s.queued, e)
	for _, flag := range step.Flags {
		if flag != record.FlagByHand {
			s.warn("Step %d %s.", step.Position, flag.Phrase())
		}
	}
	for _, removed := range a.RemovedTests {
		s.notice("Step %d removed the test %s: %s", step.Position, removed.Name, removed.Reason)
	}
	for _, notice := range a.Notices {
		s.warn("Step %d %s.", step.Position, strings.TrimSuffix(notice, "."))
	}
	return s.save(store.Change{Attempt: a, Steps: changed})
}

// commitMarks writes the marks that no step's commit has carried into an empty commit.
func (s *session) commitMarks(ctx context.Context) error {
	if len(s.run.Marks) == 0 {
		return nil
	}
	var lines []string
	for _, mark := range s.run.Marks {
		if i := slices.IndexFunc(s.steps, func(step *record.Step) bool { return step.ID == mark.StepID }); i >= 0 {
			lines = append(lines, fmt.Sprintf("Step %d was %s: %s", s.steps[i].Position, mark.Kind, s.steps[i].Title))
		}
	}
	subject := "chore: record the progress of " + s.run.Title
	message, rejection, err := s.composeMessage(ctx, nil, text.Truncate(subject, 72), strings.Join(lines, "\n"), progress.TrailersOf(s.run))
	if err != nil {
		return err
	}
	if rejection != nil {
		s.warn("The %s rejected the empty commit that records skipped and confirmed steps, so only the store knows of them.", rejection.Name)
		return nil
	}
	tree, err := s.headTree()
	if err != nil {
		return err
	}
	commit, err := s.ws.CreateCommit(s.ctx, tree, message, s.run.Head)
	if err != nil {
		return err
	}
	if err := s.push(ctx, commit); err != nil {
		return s.afterFailedPush(ctx, err)
	}
	if err := s.ws.Land(s.ctx, s.head(), commit, "record progress"); err != nil {
		return err
	}
	s.run.Head, s.run.Marks = commit, nil
	return s.save(store.Change{})
}
