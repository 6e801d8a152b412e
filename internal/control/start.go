package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// Starter starts and resumes runs in this process.
type Starter struct{ *Project }

// Starter returns the checkout's.
func (p *Project) Starter() Starter { return Starter{p} }

// StartOptions say how a plan is to be run.
type StartOptions struct {
	run.Launch
	// Again ignores all earlier progress.
	Again bool
	// Branch and Worktree keep the run apart from the user's own work.
	Branch   string
	Worktree bool
	// queued is the saved run to start or to describe anew, if the queue has one.
	queued *record.Run
}

// Start runs a plan until it stops: its unfinished run if it has one, and otherwise a new one.
func (st Starter) Start(ctx context.Context, planPath string, options StartOptions) (*record.Run, error) {
	if owner, held := branch.CheckoutLane(st.Repo).Holder(); held && !options.Worktree {
		return nil, &branch.BusyError{Owner: owner}
	}
	name := st.PlanName(planPath)
	head, err := st.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := st.unfinishedRuns(ctx, name, head, options)
	if err != nil {
		return nil, err
	}
	if len(unfinished) > 0 && !options.Again {
		return st.Continue(ctx, unfinished[0], options.Launch, options.Branch != "")
	}
	for _, r := range unfinished {
		if st.IsLive(ctx, r) {
			return nil, fmt.Errorf("run %s of %s is still running; stop it first with `%s`", r.ID, r.Plan, r.Command("cancel"))
		}
	}
	parsed, err := plan.Read(plan.File(st.Repo.Root, name), name)
	if err != nil {
		return nil, err
	}
	if err := st.identifyClone(); err != nil {
		return nil, err
	}
	options, err = st.rejoinWorktree(ctx, name, options)
	if err != nil {
		return nil, err
	}
	draft, start, err := st.draft(ctx, name, head, options)
	if err != nil {
		return nil, err
	}
	if err := st.checkWorkRemains(ctx, draft, parsed, start, options); err != nil {
		return nil, err
	}
	if err := st.checkSameReading(ctx, draft, parsed, start); err != nil {
		return nil, err
	}
	st.warnOfQueued(ctx, draft)
	_ = st.prune(ctx, keptRuns, pruneBatch) // A run can do without, and the next one tries again.
	return run.Begin(ctx, st.Host, draft, options.Launch, unfinished)
}

// unfinishedRuns returns the runs of a plan that `run` would continue, the best match first.
func (st Starter) unfinishedRuns(
	ctx context.Context, name string, head git.Head, options StartOptions,
) ([]*record.Run, error) {
	runs, err := st.runs(ctx, store.Filter{Started: true, Unfinished: true})
	var here, elsewhere []*record.Run
	for _, r := range runs {
		switch {
		case r.Plan != name && (r.Upgrade == nil || r.Upgrade.MovedPlan != name):
		case options.Worktree && !r.Worktree, options.Branch != "" && options.Branch != r.Branch:
		case options.Worktree, options.Branch != "", !r.Worktree && r.Branch == head.Branch:
			here = append(here, r)
		case !options.Again && (r.Worktree || !r.Delivery.Prepared):
			elsewhere = append(elsewhere, r)
		}
	}
	return append(here, elsewhere...), err
}

// rejoinWorktree sends a run to the branch on which git shows its plan half done, if the store
// has forgotten the plan's runs.
func (st Starter) rejoinWorktree(ctx context.Context, name string, options StartOptions) (StartOptions, error) {
	known, err := st.runs(ctx, store.Filter{Plan: name, Started: true, Limit: 1})
	if err != nil || len(known) > 0 || options.Again || options.Branch != "" {
		return options, err
	}
	for _, head := range unmergedWorktrees(ctx, st.Project) {
		if recalled, found := recallAt(ctx, st.Project, head); found && recalled.Run.Plan == name {
			options.Worktree, options.Branch = true, head.Branch
			break
		}
	}
	return options, nil
}

// NewRunID returns a random id.
func NewRunID() string {
	id := make([]byte, 4)
	_, _ = rand.Read(id)
	return hex.EncodeToString(id)
}

// draft describes a new run, and returns the commit that it would start from.
func (st Starter) draft(
	ctx context.Context, name string, head git.Head, options StartOptions,
) (*record.Run, git.CommitID, error) {
	r := &record.Run{
		ID: NewRunID(), Origin: st.Repo.Root, Clone: st.clone,
		Branch: options.Branch, Plan: name, Again: options.Again,
	}
	policy.Draft(r)
	if queued := options.queued; queued != nil {
		r.ID, r.Revision, r.Unstarted = queued.ID, queued.Revision, true
	}
	if st.Site != nil {
		r.Branch, r.Delivery.Target, r.Remote = head.Branch, st.Site.Base, &record.Remote{URL: st.Remote, Worker: st.Site.Worker}
		return r, head.Commit, nil
	}
	if r.Branch == "" && (options.Worktree || options.Merge || options.PullRequest) {
		var err error
		r.Branch, err = st.ownBranch(ctx, r, head)
		if err != nil {
			return nil, "", err
		}
	}
	if r.Branch == "" || r.Branch == head.Branch && !options.Worktree {
		r.Branch, r.Delivery.Prepared = head.Branch, true
		return r, head.Commit, nil
	}
	if err := branch.CheckName(ctx, st.Repo, r.Branch); err != nil {
		return nil, "", err
	}
	r.Delivery.Target = head.Branch
	r.Worktree = options.Worktree
	tip, err := st.Repo.Tip(ctx, git.BranchRef(r.Branch))
	if err == nil && r.Worktree {
		err = st.checkApart(ctx, r.Branch, head)
	}
	return r, cmp.Or(tip, head.Commit), err
}

// BranchFor names the branch of a run that has one of its own.
func BranchFor(planName string) string {
	stem := strings.TrimSuffix(planName, path.Ext(planName))
	if filepath.IsAbs(stem) {
		stem = path.Base(stem)
	}
	for _, folder := range plan.Folders {
		stem = strings.TrimPrefix(stem, folder+"/")
	}
	return "gatekeeper/" + plan.Slug(stem)
}

// ownBranch names a run's branch after its plan. An earlier run's branch is continued only if it
// holds work that has not been merged.
func (st Starter) ownBranch(ctx context.Context, r *record.Run, head git.Head) (string, error) {
	branch := BranchFor(r.Plan)
	tip, err := st.Repo.Tip(ctx, git.BranchRef(branch))
	if err != nil || tip == "" || tip == head.Commit && !r.Again {
		return branch, err
	}
	if merged, err := st.Repo.Contains(ctx, head.Commit, tip); err != nil || !merged && !r.Again {
		return branch, err
	}
	return branch + "-" + r.ID, nil
}

// checkApart says why a run cannot have a branch to itself, if it cannot.
func (st Starter) checkApart(ctx context.Context, name string, head git.Head) error {
	if head.Commit == "" {
		return errors.New("--worktree needs a commit to start from; make a first commit, or run the plan in this checkout")
	}
	dir, err := st.Repo.CheckoutOf(ctx, name)
	if dir != "" && !isLinkedWorktree(st.Home, dir) {
		return fmt.Errorf("the branch %s is checked out in %s, so a run cannot have it to itself; name another with --branch",
			name, dir)
	}
	return err
}

// Resume continues the run with the given id, or with none the latest unfinished one. If the store
// has lost its runs, it continues the plan that git's history was last working on.
func (st Starter) Resume(ctx context.Context, id string, launch run.Launch) (*record.Run, error) {
	r, err := st.FindRun(ctx, id, true)
	if err == nil {
		return st.Continue(ctx, r, launch, false)
	}
	last, lookErr := st.Runs().Look(ctx, id)
	switch {
	case lookErr != nil:
	case last.Run.Revision == 0 && last.Run.State.Active():
		return nil, stillRunning(last.Run)
	case last.Run.Revision == 0, last.Run.Stop != nil && last.Run.Stop.Cause == record.CauseLostCommit:
		if last.Run.Revision == 0 && last.Run.State != record.RunCompleted {
			st.tell(last.Run.ID, record.EventWarning, "The store has lost this run's flags. Any that it had, "+
				"such as --approve, --auto, --merge or a cap, apply only if they were given again.")
		}
		return st.Start(ctx, plan.File(st.Repo.Root, last.Run.Plan), StartOptions{Launch: launch})
	case last.Run.State == record.RunCompleted:
		return st.resumeFinished(ctx, last, launch)
	}
	return nil, err
}

// Continue takes up a run that has started, and works on it until it stops. With switchBranch it
// checks the run's branch out if another one is.
func (st Starter) Continue(ctx context.Context, r *record.Run, launch run.Launch, switchBranch bool) (*record.Run, error) {
	if !r.HasStarted() {
		return nil, fmt.Errorf("run %s has not started; `gatekeeper resume --queue %[1]s` leaves it to a worker", r.ID)
	}
	return run.Continue(ctx, st.Host, r, launch, switchBranch)
}
