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
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// StartOptions say how a plan is to be run.
type StartOptions struct {
	run.Launch
	// Again ignores all earlier progress.
	Again bool
	// Branch and Worktree keep the run apart from the user's own work.
	Branch   string
	Worktree bool
	// runID is set for a run that was given its id when it was queued.
	runID string
}

// FinishedError means that a plan has nothing left to do. It is news, and not a failure.
type FinishedError struct {
	Plan, Branch string
	Steps        []*record.Step
}

func (e *FinishedError) Error() string {
	skipped := ""
	if n := countState(e.Steps, record.StepSkipped); n > 0 {
		skipped = fmt.Sprintf(", %d skipped", n)
	}
	if slices.ContainsFunc(e.Steps, func(s *record.Step) bool { return s.Basis == record.BasisCheckpoint }) {
		skipped += ", counting those that the checkpoint records"
	}
	return fmt.Sprintf("%s is already complete on %s (%d/%d steps done%s), so there is nothing to do; --again runs it afresh",
		e.Plan, cmp.Or(e.Branch, "this commit"), countState(e.Steps, record.StepCompleted), len(e.Steps), skipped)
}

func countState(steps []*record.Step, state record.StepState) (n int) {
	for _, step := range steps {
		if step.State == state {
			n++
		}
	}
	return n
}

// Start runs a plan until it stops: its unfinished run if it has one, and otherwise a new one.
func (p *Project) Start(ctx context.Context, planPath string, options StartOptions) (*record.Run, error) {
	if owner, held := workspace.Holder(p.Repo); held && !options.Worktree {
		return nil, &workspace.BusyError{Owner: owner}
	}
	name := p.PlanName(planPath)
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := p.unfinishedRuns(ctx, name, head, options)
	if err != nil {
		return nil, err
	}
	if len(unfinished) > 0 && !options.Again {
		return run.Continue(ctx, p.Host, unfinished[0], options.Launch, options.Branch != "")
	}
	for _, r := range unfinished {
		if p.isLive(ctx, r) {
			return nil, fmt.Errorf("run %s of %s is still running; stop it first with `%s`", r.ID, r.Plan, r.Command("cancel"))
		}
	}
	parsed, err := plan.Read(plan.File(p.Repo.Root, name), name)
	if err != nil {
		return nil, err
	}
	if p.clone, err = workspace.CloneID(p.Repo, true); err != nil {
		return nil, err
	}
	if options, err = p.rejoinWorktree(ctx, name, options); err != nil {
		return nil, err
	}
	draft, start, err := p.draft(ctx, name, head, options)
	if err != nil {
		return nil, err
	}
	if err := p.checkWorkRemains(ctx, draft, parsed, start, options); err != nil {
		return nil, err
	}
	p.warnOfQueued(ctx, draft)
	return run.Begin(ctx, p.Host, draft, options.Launch, unfinished)
}

// unfinishedRuns returns the runs of a plan that `run` would continue, the best match first.
func (p *Project) unfinishedRuns(ctx context.Context, name string, head git.Head, options StartOptions) ([]*record.Run, error) {
	runs, err := p.runs(ctx, store.Filter{Unfinished: true})
	var here, elsewhere []*record.Run
	for _, r := range runs {
		ownWorktree := r.Checkout != p.Repo.Root
		switch {
		case r.Plan != name && r.MovedFrom != name:
		case options.Worktree && !ownWorktree, options.Branch != "" && options.Branch != r.Branch:
		case options.Worktree, options.Branch != "", !ownWorktree && r.Branch == head.Branch:
			here = append(here, r)
		// After a crash the checkout is on whichever branch the agent left it on.
		case !options.Again && (ownWorktree || r.State.Active() || !r.Delivery.Prepared):
			elsewhere = append(elsewhere, r)
		}
	}
	return append(here, elsewhere...), err
}

// rejoinWorktree sends a run to the worktree in which git shows its plan half done, if the store
// has forgotten the plan's runs.
func (p *Project) rejoinWorktree(ctx context.Context, name string, options StartOptions) (StartOptions, error) {
	known, err := p.runs(ctx, store.Filter{Plan: name, Limit: 1})
	if err != nil || len(known) > 0 || options.Again || options.Branch != "" {
		return options, err
	}
	for _, head := range p.unmergedWorktrees(ctx) {
		if recalled, found := p.recallAt(ctx, head); found && recalled.Run.Plan == name {
			options.Worktree, options.Branch = true, head.Branch
			break
		}
	}
	return options, nil
}

func newRunID() string {
	id := make([]byte, 4)
	_, _ = rand.Read(id)
	return hex.EncodeToString(id)
}

// draft describes a new run, and returns the commit that it would start from.
func (p *Project) draft(ctx context.Context, name string, head git.Head, options StartOptions) (*record.Run, string, error) {
	r := &record.Run{
		ID: cmp.Or(options.runID, newRunID()), Origin: p.Repo.Root, Checkout: p.Repo.Root, Clone: p.clone,
		Branch: options.Branch, Plan: name, Again: options.Again, State: record.RunPending,
	}
	if p.Site != nil {
		r.Branch, r.Delivery.Target, r.Remote = head.Branch, p.Site.Base, &record.Remote{URL: p.remote, Worker: p.Site.Worker}
		return r, head.Commit, nil
	}
	if r.Branch == "" && (options.Worktree || options.Merge || options.PullRequest) {
		var err error
		if r.Branch, err = p.ownBranch(ctx, r, head); err != nil {
			return nil, "", err
		}
	}
	if r.Branch == "" || r.Branch == head.Branch && !options.Worktree {
		r.Branch, r.Delivery.Prepared = head.Branch, true
		return r, head.Commit, nil
	}
	if err := workspace.CheckBranchName(ctx, p.Repo, r.Branch); err != nil {
		return nil, "", err
	}
	r.Delivery.Target = head.Branch
	tip, err := p.Repo.Resolve(ctx, git.BranchRef(r.Branch))
	if err == nil && options.Worktree {
		r.Checkout, err = p.worktreeFor(ctx, r.Branch, head)
	}
	return r, cmp.Or(tip, head.Commit), err
}

func branchFor(planName string) string {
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
func (p *Project) ownBranch(ctx context.Context, r *record.Run, head git.Head) (string, error) {
	branch := branchFor(r.Plan)
	tip, err := p.Repo.Resolve(ctx, git.BranchRef(branch))
	if err != nil || tip == "" || tip == head.Commit && !r.Again {
		return branch, err
	}
	if merged, err := p.Repo.Contains(ctx, head.Commit, tip); err != nil || !merged && !r.Again {
		return branch, err
	}
	return branch + "-" + r.ID, nil
}

func (p *Project) worktreeFor(ctx context.Context, branch string, head git.Head) (string, error) {
	if head.Commit == "" {
		return "", errors.New("--worktree needs a commit to start from; make a first commit, or run the plan in this checkout")
	}
	parent, err := p.worktreesDir()
	if err != nil {
		return "", err
	}
	dir, err := p.Repo.CheckoutOf(ctx, branch)
	if err == nil && dir != "" && filepath.Dir(dir) != parent {
		err = fmt.Errorf("the branch %s is checked out in %s, so it cannot have a worktree of its own; name another with --branch", branch, dir)
	}
	return cmp.Or(dir, filepath.Join(parent, filepath.Base(p.Repo.Root)+"-"+store.RepositoryID(p.Repo.CommonDir+p.clone+branch))), err
}

// worktreesDir resolves links, as git does in the paths that it reports.
func (p *Project) worktreesDir() (string, error) {
	data, err := filepath.EvalSymlinks(p.Home.DataDir)
	return config.HomeAt(data).WorktreesDir(), err
}

// checkWorkRemains returns a FinishedError if a new run would have nothing to do.
func (p *Project) checkWorkRemains(ctx context.Context, draft *record.Run, parsed *plan.Plan, start string, options StartOptions) error {
	if draft.Again {
		return nil
	}
	history, err := progress.Read(ctx, p.Repo, start)
	if err != nil {
		return err
	}
	steps := stepsFrom(history, draft.Plan, parsed)
	if err := cmp.Or(p.applyUncommittedMarks(ctx, draft, steps), p.applyClaims(ctx, draft.Plan, parsed, steps)); err != nil || !isFinished(steps) || !history.Debt(progress.Query{Name: draft.Plan, Plan: parsed}).Empty() {
		return err
	}
	if options.Merge || options.PullRequest {
		if delivered, err := p.Repo.Contains(ctx, "HEAD", start); err != nil || !delivered {
			return err
		}
	}
	branch := draft.Branch
	if tip, _ := p.Repo.Resolve(ctx, git.BranchRef(branch)); tip == "" {
		branch = draft.Delivery.Target
	}
	return &FinishedError{Plan: draft.Plan, Branch: branch, Steps: steps}
}

// applyUncommittedMarks honours the last run's skips and confirmations where a hook kept them out of git.
func (p *Project) applyUncommittedMarks(ctx context.Context, draft *record.Run, steps []*record.Step) error {
	runs, err := p.runs(ctx, store.Filter{Plan: draft.Plan, Limit: 1})
	if err != nil || len(runs) == 0 || runs[0].State != record.RunCompleted || runs[0].Branch != draft.Branch {
		return err
	}
	for _, mark := range runs[0].Marks {
		if i := slices.IndexFunc(steps, func(s *record.Step) bool { return s.ID == mark.StepID }); i >= 0 {
			steps[i].State = map[record.MarkKind]record.StepState{record.MarkSkipped: record.StepSkipped, record.MarkConfirmed: record.StepCompleted}[mark.Kind]
		}
	}
	return nil
}

// Resume continues the run with the given id, or with none the latest unfinished one. If the store
// has lost its runs, it continues the plan that git's history was last working on.
func (p *Project) Resume(ctx context.Context, id string, launch run.Launch) (*record.Run, error) {
	r, err := p.findRun(ctx, id, true)
	if err == nil {
		return run.Continue(ctx, p.Host, r, launch, false)
	}
	last, lookErr := p.Look(ctx, id)
	switch {
	case lookErr != nil:
	case last.Run.Revision == 0, last.Run.Stop != nil && last.Run.Stop.Cause == record.CauseLostCommit:
		if last.Run.Revision == 0 && last.Run.State != record.RunCompleted && p.Observe != nil {
			p.Observe(last.Run.ID, record.Event{Kind: record.EventWarning, Time: time.Now(),
				Text: "The store has lost this run's flags. Any that it had, such as --approve, --auto, --merge or a cap, apply only if they were given again."})
		}
		return p.Start(ctx, plan.File(p.Repo.Root, last.Run.Plan), StartOptions{Launch: launch})
	case last.Run.State == record.RunCompleted:
		return nil, &FinishedError{Plan: last.Run.Plan, Branch: last.Run.Branch, Steps: last.Steps}
	}
	return nil, err
}
