package run

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

// starter checks everything that can be checked before an agent runs, and sets a run to work.
type starter struct{ *session }

// create saves nothing unless the new run can start.
func (s starter) create(ctx context.Context, launch Launch, supersede []*record.Run) error {
	if err := s.record(policy.Opened{}); err != nil {
		return err
	}
	if err := s.inputs.freeze(launch.Reload, frozenNames...); err != nil {
		return err
	}
	profile, err := s.launch(launch, false)
	if err != nil {
		return err
	}
	if err := s.line.Repair(s.ctx); err != nil {
		return err
	}
	if !s.run().IsApart() {
		if err := s.checkClean(); err != nil {
			return err
		}
	}
	if err := s.findProgress(ctx); err != nil {
		return err
	}
	if err := s.checkStepAgents(); err != nil {
		return err
	}
	gates, err := chooseGates(s.session, s.run().Origin, s.line.Repo)
	if err != nil {
		return err
	}
	if err := s.record(policy.GatesChosen{Gates: gates}); err != nil {
		return err
	}
	for _, old := range supersede {
		if err := Abandon(s.ctx, s.Host, old, "run "+s.line.RunID+" started the plan again"); err != nil {
			return err
		}
		if err := s.pool.Release(old.ID); err != nil {
			return err
		}
	}
	if err := leaseDesk(s.session); err != nil {
		return err
	}
	return s.begin("Run", launch, profile)
}

// findProgress gives a new run its branch and its steps, as earlier runs and the user have left them.
func (s starter) findProgress(ctx context.Context) error {
	tip, err := s.startingCommit()
	if err != nil {
		return err
	}
	revisions, err := recallRevisions(s.session, tip)
	if err != nil {
		return err
	}
	if err := s.inputs.parse(revisions); err != nil {
		return err
	}
	if err := s.record(policy.Planned{Outline: s.inputs.outline(revisions)}); err != nil {
		return err
	}
	finished, err := FinishedBefore(s.ctx, s.Store, s.run(), s.inputs.plan.Plan)
	if err != nil {
		return err
	}
	inherited := policy.Inherited{Commits: map[string]git.CommitID{}}
	for id, step := range finished {
		inherited.Commits[id] = step.Commit
	}
	if err := s.record(inherited); err != nil {
		return err
	}
	if err := s.followAtStart(ctx); err != nil {
		return err
	}
	if s.run().Again {
		s.planFile.lookAtCheckpoint()
		return nil
	}
	return s.planFile.adoptClaims(nil)
}

// startingCommit makes the run's branch if need be. If an earlier run of the plan left commits under its
// own ref, the new one goes on from those.
func (s starter) startingCommit() (git.CommitID, error) {
	head, err := s.line.Repo.Head(s.ctx)
	if err != nil {
		return "", err
	}
	if s.line.Name != "" {
		if err := s.line.Create(s.ctx, head.Commit); err != nil {
			return "", err
		}
	}
	tip, err := s.line.Tip(s.ctx)
	if err != nil || s.run().Again || s.line.Name == "" {
		return tip, err
	}
	waiting, err := s.line.Waiting(s.ctx)
	if err != nil {
		return "", err
	}
	for _, ref := range waiting {
		lacks, err := lacksSteps(s.session, tip, ref.Commit)
		if err != nil {
			return "", err
		}
		if lacks {
			s.notice("An earlier run left commits of this plan under %s, and this one goes on from them. --again starts afresh.",
				ref.Ref)
			return ref.Commit, s.line.SetOwnRef(s.ctx, ref.Commit)
		}
	}
	return tip, nil
}

// FinishedBefore returns the steps that a plan's last run on the same branch finished, by their
// current ids. The draft describes the run that would follow it.
func FinishedBefore(
	ctx context.Context, db *store.Store, draft *record.Run, p *plan.Plan,
) (map[string]*record.Step, error) {
	if draft.Again {
		return nil, nil
	}
	runs, err := db.Runs(ctx, store.Filter{
		Checkout: draft.Origin, Clone: draft.Clone, Plan: draft.Plan, Started: true, Limit: 20,
	})
	i := slices.IndexFunc(runs, func(r *record.Run) bool {
		return r.Branch == draft.Branch && r.Branch != "" && !r.Worktree
	})
	if err != nil || i < 0 || runs[i].Title != p.Title {
		return nil, err
	}
	steps, err := db.Steps(ctx, runs[i].ID)
	finished := map[string]*record.Step{}
	for _, step := range steps {
		if step.Basis == "" && !step.AwaitsPerson() &&
			(step.State == record.StepCompleted || step.State == record.StepManual) {
			finished[step.ID] = step
		}
	}
	return finished, err
}

// followAtStart also warns of the steps whose text has changed since their commits.
func (s starter) followAtStart(ctx context.Context) error {
	s.follower.read = false
	for s.follower.isBehind() {
		event, err := s.do(ctx, policy.Action{Kind: policy.Follow})
		if err != nil {
			return err
		}
		followed, ok := event.(policy.Followed)
		if !ok {
			continue
		}
		for _, step := range s.state().Steps {
			if followed.History.Steps[step.ID].Edited && step.State == record.StepCompleted {
				s.warn("%s", progress.EditedWarning(step.Position, strconv.Itoa(step.Position)))
			}
		}
	}
	return nil
}

// resume brings a stopped run up to date with what the user has done since.
func (s starter) resume(ctx context.Context, launch Launch, switchBranch bool) error {
	// A commit that landed as the last process died may have moved the plan.
	if err := s.follow(ctx); err != nil {
		return err
	}
	refused, err := keeper(s).oversized()
	if err != nil {
		return err
	}
	atStop, away := s.planFile.claimFiles(), s.planFile.isAway()
	if err := s.inputs.refreeze(launch.Reload, away); err != nil {
		return err
	}
	profile, err := s.launch(launch, switchBranch)
	if err != nil {
		return err
	}
	if err := keeper(s).takeAllowed(refused); err != nil {
		return err
	}
	if err := s.record(policy.Planned{Outline: s.inputs.outline(s.run().Revisions)}); err != nil {
		return err
	}
	if err := s.catchUp(ctx, atStop, away); err != nil {
		return err
	}
	if err := catcher(s).dropOutdated(); err != nil {
		return err
	}
	if err := s.checkStepAgents(); err != nil {
		return err
	}
	if err := s.renewGates(); err != nil {
		return err
	}
	if err := s.pointToWorkspace(); err != nil {
		return err
	}
	return s.begin("Resuming run", launch, profile)
}

// catchUp learns which of the plan's steps are done, from the branch and from the user's files.
// Earlier are those files as the run last had them.
func (s starter) catchUp(ctx context.Context, earlier claimFiles, away bool) error {
	if err := s.followAtStart(ctx); err != nil || away {
		return err
	}
	if s.run().Again {
		return s.planFile.adoptClaims(&earlier)
	}
	return s.planFile.adoptClaims(nil)
}

// renewGates follows the config, and takes back the verdicts that were given under other gates.
func (s starter) renewGates() error {
	root, repo := s.desk.ws.Root, s.desk.ws.Repo
	if !s.desk.ws.Resumed {
		root, repo = s.run().Origin, nil // It has no files yet.
	}
	gates, err := chooseGates(s.session, root, repo)
	if err != nil {
		return err
	}
	if err := s.record(policy.GatesChosen{Gates: gates}); err != nil {
		return err
	}
	for _, step := range s.state().Steps {
		if step.InProgress() && judge(s).isOutdated(step) {
			if err := s.record(policy.Outdated{Step: step.Key}); err != nil {
				return err
			}
		}
	}
	return nil
}

// pointToWorkspace tells a user who may have tried to fix a step in their checkout where that is done.
func (s starter) pointToWorkspace() error {
	step := policy.Current(s.state().Steps)
	if step == nil || step.Work == nil || s.run().IsApart() {
		return nil
	}
	dirty, _, err := s.uncommitted()
	if len(dirty) > 0 {
		s.warn("Your uncommitted changes in the checkout are left alone, and are no part of step %d: %s. "+
			"To fix the step by hand, edit its files in the workspace %s, or commit your fix on the branch.",
			step.Position, text.Paths(dirty), s.desk.ws.Root)
	}
	return err
}

// begin saves the run as working, with its header as its first new line.
func (s starter) begin(verb string, launch Launch, profile agent.Profile) error {
	if err := s.writePlanCopy(); err != nil {
		return fmt.Errorf("write the run's logs: %w; check that folder, or set GATEKEEPER_HOME to another", err)
	}
	began := policy.Began{Machine: s.Store.Machine, Since: launch.StepsSince}
	if launch.Options.Attempts > 0 || launch.Options.Auto {
		began.Allowance = s.inputs.config.Run.Attempts
	}
	if err := s.record(began); err != nil {
		return err
	}
	s.loop.limits.Steps = launch.Steps
	s.journal.AddFirst(header(s.state(), s.inputs, verb, profile))
	for _, warning := range s.inputs.plan.Warnings {
		s.warn("%s", warning)
	}
	s.planFile.updateCheckpoint("")
	return s.journal.Save()
}

func (s starter) writePlanCopy() error {
	if err := os.MkdirAll(s.logFile(nil, ""), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.logFile(nil, frozenPlanFile), []byte(s.inputs.plan.Text), 0o600)
}
