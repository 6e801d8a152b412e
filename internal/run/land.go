package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/check"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// lander makes commits, and brings them to the branch.
type lander struct{ *session }

// commit writes the commit of the very tree that passed. A message hook can still fail the attempt.
func (l lander) commit(ctx context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	state, work := l.state(), *step.Work
	a := state.LastAttempt(step)
	l.desk.setRules(&work)
	paths, err := l.desk.env.WorkIn(l.ctx, work.Start, a.Tree, state.AttemptsAt(step))
	if err != nil {
		return nil, err
	}
	trailers := progress.TrailersOf(&state.Run)
	if work.MovedPlan != "" {
		trailers = trailers.Moving(work.MovedPlan)
	}
	trailers.StepID, trailers.Text = step.ID, l.inputs.step(step).TextDigest()
	trailers.Flags = check.Flags(a, paths, isByHand(step, a))
	trailers.Evidence = a.Evidence
	trailers.RecordGates(a.Gates, a.Debt)

	report := policy.Account(step, state.AttemptsAt(step))
	subject := cmp.Or(progress.Subject(report.Subject), progress.Subject(step.Title), step.ID)
	body := report.Summary + "\n"
	for _, removed := range a.RemovedTests {
		body += "\nRemoves the test " + text.Line(removed.Name+": "+removed.Reason, 400)
	}
	l.evidence.mask.Hide(&subject, &body)
	work.Tree = a.Tree
	composed := l.compose(subject, body, &trailers)
	message, rejection, err := l.message(ctx, draftCommit{work, step, a, composed, trailers})
	if err != nil {
		return nil, err
	}
	if rejection != nil {
		rejection.Fix = "give a `subject` in the report that the hook accepts"
		return policy.Refused{Result: *rejection, Reason: check.DescribeRed([]record.GateResult{*rejection})}, nil
	}
	parents := []git.CommitID{work.Base}
	if merge := state.Run.MergeOf(step); merge != nil {
		parents = append(parents, merge.Commit)
	}
	commit, err := l.line.Commit(l.ctx, a.Tree, message, parents...)
	return policy.Committed{Commit: commit, Flags: trailers.Flags}, err
}

// draftCommit is a commit that is about to be made. Its step and attempt are nil if it is no step's.
type draftCommit struct {
	work     record.Work
	step     *record.Step
	attempt  *record.Attempt
	message  string
	trailers progress.Trailers
}

// message passes a commit's message through the hooks that may edit or reject it.
func (l lander) message(ctx context.Context, c draftCommit) (string, *record.GateResult, error) {
	if !l.desk.env.HasMessageHooks() && l.desk.ws.IsFurnished() {
		return c.message, nil, nil
	}
	// Hooks may be among the files, which the workspace must then have.
	if err := l.desk.open(c.work, c.step); err != nil || !l.desk.env.HasMessageHooks() {
		return c.message, nil, err
	}
	edited, rejection, err := l.desk.env.Message(ctx, gateLog{l.session, c.attempt, c.work.Base}, c.message)
	return progress.Reseal(c.message, edited, c.trailers), rejection, err
}

// land moves the branch to a step's commit, which is what makes the step done.
func (l lander) land(ctx context.Context, _ policy.Action, step *record.Step) (policy.Event, error) {
	a := l.state().LastAttempt(step)
	landing := branch.Landing{To: a.Commits[len(a.Commits)-1], Subject: progress.Subject(step.Title)}
	var err error
	if landing.Staying, err = l.untracked(step.Work.Base, a.Tree); err != nil {
		return nil, err
	}
	place, err := l.advance(ctx, landing)
	if errors.Is(err, branch.ErrMoved) {
		return policy.Overtaken{}, nil
	} else if err != nil {
		return nil, err
	}
	// Another process may have judged it. Then the next step surveys again.
	if l.passed.Tree == a.Tree && len(a.Gates) > 0 {
		l.desk.remember(l.passed)
	}
	l.desk.followPlan(l.planFile.committed, a.Tree != step.Work.Tree)
	l.postCommit(ctx, step, a, place.Head)
	e := l.landed(step, a, place.Head)
	e.Aside = place.Aside
	return e, nil
}

// landed learns from a step that is done.
func (l lander) landed(step *record.Step, a *record.Attempt, commit git.CommitID) policy.Landed {
	l.lessons.learn(step, true)
	return policy.Landed{Attempt: a.Seq, Commit: commit, Criteria: l.inputs.step(step).Criteria, Pace: l.lessons.pace()}
}

// untracked returns the files that a tree stops tracking, and that the workspace still has.
func (l lander) untracked(base git.CommitID, tree git.Tree) (paths []string, err error) {
	from, err := l.line.Tree(l.ctx, base)
	if err != nil {
		return nil, err
	}
	changes, err := l.line.Changes(l.ctx, from, tree)
	if !slices.ContainsFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitignore" }) {
		return nil, err
	}
	for _, c := range changes {
		if !c.To.Exists() && l.desk.ws.Repo.HoldsEntry(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths, nil
}

// advance takes the run to a new commit: on the remote if it has one, and then in the repository.
func (l lander) advance(ctx context.Context, landing branch.Landing) (branch.Place, error) {
	run := l.run()
	if run.Remote != nil {
		if err := push(ctx, l.session, landing.To); err != nil {
			return branch.Place{}, err
		}
	}
	landing.Replaceable = l.planFile.differsOnlyInTicks(landing.To)
	place, blocked, err := l.line.Advance(l.ctx, placeOf(run), landing)
	if err != nil {
		return place, err
	}
	if blocked != nil {
		run.Aside = place.Aside
		l.warnAside(run, blocked.Reason)
	}
	l.noteRejoin(run, place)
	return place, nil
}

func (l lander) noteRejoin(run *record.Run, now branch.Place) {
	if run.Aside != "" && now.Aside == "" {
		l.notice("Nothing is in the way any more, so %s has taken the run's commits.", run.Branch)
	}
}

// postCommit runs that hook. As in git, its verdict changes nothing.
func (l lander) postCommit(ctx context.Context, step *record.Step, a *record.Attempt, commit git.CommitID) {
	env := l.desk.env
	if !env.HasHook("post-commit") {
		return
	}
	log := gateLog{l.session, a, commit}
	err := l.desk.open(record.Work{Base: commit, Tree: a.Tree, MovedPlan: step.Work.MovedPlan}, step)
	if err == nil {
		_, err = env.RunHook(ctx, log, "post-commit")
	}
	if err == nil {
		_, err = env.Tidy(ctx, log)
	}
	if err != nil && ctx.Err() == nil {
		l.warn("The post-commit hook could not be run: %v.", err)
	}
}

// recordMarks writes the marks that no step's commit has carried into an empty commit.
func (l lander) recordMarks(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	if l.desk == nil {
		return policy.Done{}, nil
	}
	state := l.state()
	var lines []string
	for _, mark := range state.Run.Marks {
		if i := slices.IndexFunc(state.Steps, func(step *record.Step) bool { return step.ID == mark.StepID }); i >= 0 {
			lines = append(lines, fmt.Sprintf("Step %d was %s: %s", state.Steps[i].Position, mark.Kind, state.Steps[i].Title))
		}
	}
	work, err := l.desk.workOf(nil)
	if err != nil {
		return nil, err
	}
	trailers := progress.TrailersOf(&state.Run)
	subject := text.Truncate("chore: record the progress of "+state.Run.Title, 72)
	composed := l.compose(subject, strings.Join(lines, "\n"), &trailers)
	draft := draftCommit{work, policy.Current(state.Steps), nil, composed, trailers}
	message, rejection, err := l.message(ctx, draft)
	if err != nil {
		return nil, err
	}
	if rejection != nil {
		l.warn("The %s rejected the empty commit that records skipped and confirmed steps, so only the store knows of them.",
			rejection.Name)
		return policy.Done{}, nil
	}
	commit, err := l.line.Commit(l.ctx, work.Tree, message, work.Base)
	if err != nil {
		return nil, err
	}
	place, err := l.advance(ctx, branch.Landing{To: commit, Subject: "record progress"})
	if errors.Is(err, branch.ErrMoved) {
		return policy.Overtaken{}, nil
	}
	return policy.Moved{Head: place.Head, Aside: place.Aside}, err
}

// rejoin offers the branch the commits under the run's own ref one last time.
func (l lander) rejoin(context.Context, policy.Action, *record.Step) (policy.Event, error) {
	run := l.run()
	landing := branch.Landing{Subject: "take the run's commits", Replaceable: l.planFile.differsOnlyInTicks(run.Head)}
	place, err := l.line.Rejoin(l.ctx, placeOf(run), landing)
	l.noteRejoin(run, place)
	return policy.Moved{Head: place.Head, Aside: place.Aside}, err
}
