package run

import (
	"context"
	"slices"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// follower notices what the user, or anyone who can push, has done to the branch.
type follower struct {
	*session
	// read says that the history has been read for the run's steps as they now are.
	read bool
	// fetched says that the remote has been asked, and rejected that it has since refused a push.
	fetched, rejected bool
	// compared is the branch's tip when its history was last held against that of the run's own ref.
	compared git.CommitID
}

func (f *follower) isBehind() bool { return !f.read }

func placeOf(run *record.Run) branch.Place { return branch.Place{Head: run.Head, Aside: run.Aside} }

func (f *follower) follow(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	run := f.run()
	if run.Remote != nil && (!f.fetched || f.rejected) {
		if err := f.followRemote(ctx, run.Remote.URL); err != nil {
			return nil, err
		}
	}
	place, err := f.locate(run)
	if err != nil {
		return nil, err
	}
	if f.read && place.Head == run.Head {
		return policy.Followed{Head: place.Head, Aside: place.Aside}, nil
	}
	f.read = false
	history, err := progress.Read(f.ctx, f.line.Repo, place.Head)
	if err != nil {
		return nil, err
	}
	steps := history.Steps(f.inputs.query())
	if landed, err := f.findLanded(place, steps); err != nil || landed != nil {
		return landed, err
	}
	f.read = true
	return policy.Followed{Head: place.Head, Aside: place.Aside, History: &policy.History{
		Steps:     steps,
		Debt:      history.Debt(f.inputs.query()),
		Revisions: history.Revisions(queryFor(run, f.inputs.plan.Written)),
	}}, nil
}

func (f *follower) locate(run *record.Run) (branch.Place, error) {
	tip, err := f.line.Tip(f.ctx)
	if err != nil || f.read && run.Aside == "" && tip == run.Head {
		return placeOf(run), err
	}
	place, err := f.line.Locate(f.ctx, run.Head)
	if err != nil || place.Aside == "" {
		return place, err
	}
	if run.Aside == "" && run.Head == place.Head {
		run.Aside = place.Aside
		f.warnAside(run, "your checkout no longer has the run's branch or commits")
	}
	if tip == "" || tip == f.compared || run.Branch == "" {
		return place, nil
	}
	// The user may have taken the run's commits by a rebase, a squash or a cherry-pick.
	f.compared = tip
	if lacks, err := lacksSteps(f.session, tip, place.Head); err != nil || lacks {
		return place, err
	}
	return branch.Place{Head: tip}, f.line.Release(f.ctx)
}

// lacksSteps reports whether one history lacks a step's commit, or a mark, that another has.
func lacksSteps(s *session, commit, other git.CommitID) (bool, error) {
	here, err := RecordsAt(s.ctx, s.line.Repo, s.run(), s.inputs.plan.Plan, commit)
	if err != nil {
		return false, err
	}
	there, err := RecordsAt(s.ctx, s.line.Repo, s.run(), s.inputs.plan.Plan, other)
	for id, p := range there {
		if p.State != record.StepPending && here[id].State != p.State && here[id].Loss == "" {
			return true, err
		}
	}
	return false, err
}

// RecordsAt returns what the history that leads to a commit says of a run's steps.
func RecordsAt(
	ctx context.Context, repo *git.Repo, run *record.Run, p *plan.Plan, commit git.CommitID,
) (map[string]record.Progress, error) {
	history, err := progress.Read(ctx, repo, commit)
	return RecordsIn(history, run, p), err
}

// RecordsIn is RecordsAt, for a history that has been read.
func RecordsIn(history progress.History, run *record.Run, p *plan.Plan) map[string]record.Progress {
	return history.Steps(queryFor(run, p))
}

// findLanded asks whether the branch has a commit that was made for a step which the run still holds open.
// That is so if a process died as it landed one, or if a push arrived after it was given up on.
func (f *follower) findLanded(place branch.Place, history map[string]record.Progress) (policy.Event, error) {
	state := f.state()
	for _, a := range slices.Backward(state.Attempts) {
		if len(a.Commits) == 0 {
			continue
		}
		step := state.Step(a.StepKey)
		if step == nil || step.Settled() || step.Loss != "" {
			continue
		}
		for _, commit := range a.Commits {
			found, err := f.line.Repo.Contains(f.ctx, place.Head, commit)
			if err != nil {
				return nil, err
			}
			if found {
				return f.credit(step, a, commit)
			}
		}
		// The user may have rebased it since. On a remote only its id counts, since anyone can write its trailers.
		if p := history[step.ID]; state.Run.Remote == nil && p.RunID == state.Run.ID && p.Commit != "" && p.Loss == "" {
			return f.credit(step, a, p.Commit)
		}
	}
	return nil, nil
}

func (f *follower) credit(step *record.Step, a *record.Attempt, commit git.CommitID) (policy.Event, error) {
	commits, err := f.line.Repo.Log(f.ctx, "--max-count=1", string(commit))
	if err != nil {
		return nil, err
	}
	e := lander{f.session}.landed(step, a, commit)
	e.Carried = progress.MarksIn(commits)
	return e, nil
}

// followRemote moves a worker's checkout to the tip of the remote's branch, if that has changed.
func (f *follower) followRemote(ctx context.Context, url string) error {
	seen, err := f.line.Pushed(f.ctx)
	if err != nil {
		return err
	}
	tip := seen
	if !f.rejected {
		// If the remote cannot be reached now and has moved, the next push fails and is retried.
		if fetched, err := f.line.Fetch(ctx, url); err == nil {
			tip = fetched
		}
	}
	moved := f.rejected || tip != seen
	f.fetched, f.rejected = true, false
	local, err := f.line.Tip(f.ctx)
	if err != nil || tip == "" || tip == local {
		return err
	}
	ahead, err := f.line.Repo.Contains(f.ctx, local, tip)
	if err != nil || ahead && !moved {
		return err
	}
	forward, err := f.line.Repo.Contains(f.ctx, tip, local)
	if err != nil {
		return err
	}
	if !forward {
		if _, err := f.line.KeepCommit(f.ctx, f.refName(nil, "overtaken"), local); err != nil {
			return err
		}
	}
	f.notice("%s has moved on the remote, and the run goes on from %s.", f.line.Name, text.ShortCommit(tip))
	return f.line.Land(f.ctx, branch.Landing{From: local, To: tip, Subject: "follow the remote"})
}

// warnAside says that the run has gone on under its own ref.
func (s *session) warnAside(run *record.Run, since string) {
	take := summary.TakeCommits(run)
	s.warn("The run goes on under the ref %s, since %s. `%s` takes its commits.", run.Aside, since, take.Command)
}
