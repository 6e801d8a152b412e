package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

// Plans shows a checkout's plans, and how far each has come.
type Plans struct{ *Project }

// Plans returns the checkout's.
func (p *Project) Plans() Plans { return Plans{p} }

// PlanProgress is a plan file with the state of each of its steps on the current branch.
type PlanProgress struct {
	Name string
	// Err says why the file could not be read, in which case the rest is empty.
	Err   error
	Plan  *plan.Plan
	Steps []*record.Step
	// Run is the plan's unfinished run, if it has one.
	Run *record.Run
	// Last is its latest run, if that has ended. Apart says that Steps are that run's, since it has done
	// them on a branch which the checkout lacks. Only a server sets these.
	Last  *record.Run
	Apart bool
	// Uncounted explains the ticks and checkpoint entries that make no step done.
	Uncounted []string
	// Edited points out the completed steps whose text has changed.
	Edited []string
}

// Completed counts the steps that are done.
func (pp PlanProgress) Completed() int { return countState(pp.Steps, record.StepCompleted) }

// Describe words the plan's size and progress, as in "5 steps, 2/5 complete".
func (pp PlanProgress) Describe() string {
	line := fmt.Sprintf("%s, %d/%d complete", text.Count(len(pp.Steps), "step"), pp.Completed(), len(pp.Steps))
	if skipped := countState(pp.Steps, record.StepSkipped); skipped > 0 {
		line += fmt.Sprintf(", %d skipped", skipped)
	}
	if pp.Run != nil {
		line += ", " + string(pp.Run.State)
	}
	return line
}

// Finished reports whether a plan has no step left to do, and no run under way.
func (pp PlanProgress) Finished() bool { return pp.Err == nil && pp.Run == nil && isFinished(pp.Steps) }

// IsRunning reports whether the plan has a run that is active.
func (pp PlanProgress) IsRunning() bool { return pp.Run != nil && pp.Run.State.Active() }

// List returns the plans found in the checkout, and any other that has an unfinished run.
func (ps Plans) List(ctx context.Context) ([]PlanProgress, error) {
	unfinished, err := ps.runs(ctx, store.Filter{Unfinished: true})
	if err != nil {
		return nil, err
	}
	candidates := plan.Discover(ps.Repo.Root)
	for _, r := range unfinished {
		candidates = append(candidates, r.Plan)
	}
	var names []string
	for _, name := range candidates {
		var refused error
		if ps.Served {
			name, refused = ps.ConfinePlan(name)
		}
		if refused == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	plans, err := ps.progressOf(ctx, names, StartOptions{}, ps.readableCheckpoint())
	if err != nil || !ps.Served {
		return plans, err
	}
	for i := range plans {
		if err := ps.overlayQueue(ctx, &plans[i], unfinished); err != nil {
			return nil, err
		}
		if err := ps.overlayLast(ctx, &plans[i]); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// overlayLast adds the latest run of a plan that has no other under way.
func (ps Plans) overlayLast(ctx context.Context, pp *PlanProgress) error {
	if pp.Plan == nil || pp.Run != nil {
		return nil
	}
	runs, err := ps.runs(ctx, store.Filter{Plan: pp.Name, Limit: 1})
	if err != nil || len(runs) == 0 {
		return err
	}
	last := runs[0]
	if !last.State.Finished() {
		if !last.HasStarted() { // It was refused, or paused in the queue.
			pp.Run = last
		}
		return nil
	}
	pp.Last = last
	if pp.Finished() || last.State != record.RunCompleted || !last.HasStarted() {
		return nil
	}
	return ps.overlayApart(ctx, pp)
}

// overlayApart shows the steps of a last run whose commits wait to be merged.
func (ps Plans) overlayApart(ctx context.Context, pp *PlanProgress) error {
	head, err := ps.Repo.Head(ctx)
	if err != nil || pp.Last.Aside == "" && pp.Last.Branch == head.Branch {
		return err
	}
	tip, err := ps.Repo.Tip(ctx, cmp.Or(pp.Last.Aside, git.BranchRef(pp.Last.Branch)))
	if err != nil || tip == "" {
		return err
	}
	merged, err := ps.Repo.Contains(ctx, head.Commit, tip)
	if err != nil || merged {
		return err
	}
	standing, err := ps.Runs().Look(ctx, pp.Last.ID)
	if err != nil {
		return err
	}
	pp.Last, pp.Apart = standing.Run, true
	pp.showAsIn(standing)
	return nil
}

// overlayQueue shows a plan whose run is in the queue as pending. Runs are the checkout's unfinished ones.
func (ps Plans) overlayQueue(ctx context.Context, pp *PlanProgress, runs []*record.Run) error {
	for _, r := range runs {
		if r.Plan == pp.Name && !r.HasStarted() && r.State.Active() {
			pp.Run = r
			return nil
		}
	}
	if pp.Run == nil {
		return nil
	}
	job, err := ps.Store.Job(ctx, pp.Run.ID)
	showQueued(pp.Run, job)
	return err
}

// Get returns one plan's progress.
func (ps Plans) Get(ctx context.Context, path string, options StartOptions) (PlanProgress, error) {
	return ps.progressOfOne(ctx, ps.PlanName(path), options, ps.readableCheckpoint())
}

// WithoutCheckpoint returns the progress of the plan of a name, with no regard to the checkpoint.
func (ps Plans) WithoutCheckpoint(ctx context.Context, name string) (PlanProgress, error) {
	return ps.progressOfOne(ctx, name, StartOptions{}, nil)
}

// readableCheckpoint passes over a damaged one, which the commands that need it report.
func (ps Plans) readableCheckpoint() *checkpoint.Checkpoint {
	c, _ := checkpoint.Load(ps.Repo.Root, checkpoint.File)
	return c
}

func (ps Plans) progressOfOne(
	ctx context.Context, name string, options StartOptions, c *checkpoint.Checkpoint,
) (PlanProgress, error) {
	all, err := ps.progressOf(ctx, []string{name}, options, c)
	if err != nil {
		return PlanProgress{}, err
	}
	return all[0], all[0].Err
}

// ReadPlan returns a plan's progress if dir is in a checkout, and the bare plan if it is not.
func ReadPlan(ctx context.Context, home config.Home, dir, path string) (PlanProgress, error) {
	p, err := Open(ctx, home, dir)
	if err == nil {
		defer p.Close()
		return p.Plans().Get(ctx, path, StartOptions{})
	}
	if !errors.Is(err, git.ErrNoRepository) {
		return PlanProgress{}, err
	}
	parsed, err := plan.Read(plan.File(dir, path), path)
	if err != nil {
		return PlanProgress{}, err
	}
	pp := PlanProgress{Name: path, Plan: parsed, Steps: stepsFrom(progress.History{}, path, parsed)}
	policy.ShowClaims(pp.Steps, progress.Ticked(parsed, parsed))
	return pp, nil
}

// LocatePlan returns the file and the name of the plan that a user's path means, in a checkout or not.
func LocatePlan(ctx context.Context, home config.Home, dir, path string) (file, name string, err error) {
	p, err := Open(ctx, home, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return plan.File(dir, path), path, nil
	}
	if err != nil {
		return "", "", err
	}
	defer p.Close()
	name = p.PlanName(path)
	return plan.File(p.Repo.Root, name), name, nil
}

// CountClaims completes the steps that are ticked or that a checkpoint records, as a run would. A live
// run alone decides.
func (ps Plans) CountClaims(ctx context.Context, pp *PlanProgress, c *checkpoint.Checkpoint) error {
	if pp.IsRunning() {
		return nil
	}
	claims, uncounted, err := progress.Claimed(ctx, ps.Repo, progress.Query{Name: pp.Name, Plan: pp.Plan}, pp.Steps,
		progress.Ticked(pp.Plan, pp.Plan), c)
	policy.ShowClaims(pp.Steps, claims)
	pp.Uncounted = uncounted
	return err
}

func (ps Plans) progressOf(
	ctx context.Context, names []string, options StartOptions, c *checkpoint.Checkpoint,
) ([]PlanProgress, error) {
	head, err := ps.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	var history progress.History
	if !options.Again {
		history, err = progress.Read(ctx, ps.Repo, head.Commit)
		if err != nil {
			return nil, err
		}
	}
	all := make([]PlanProgress, len(names))
	for i, name := range names {
		pp := &all[i]
		pp.Name = name
		pp.Plan, pp.Err = plan.Read(plan.File(ps.Repo.Root, name), name)
		if pp.Err != nil {
			continue
		}
		pp.Steps = stepsFrom(history, name, pp.Plan)
		pp.Edited = history.Edited(progress.Query{Name: name, Plan: pp.Plan})
		if options.Again {
			continue
		}
		if err := ps.CountClaims(ctx, pp, c); err != nil {
			return nil, err
		}
		unfinished, err := ps.Starter().unfinishedRuns(ctx, name, head, options)
		if err != nil {
			return nil, err
		}
		if len(unfinished) > 0 {
			if err := ps.overlayRun(ctx, pp, unfinished[0]); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// overlayRun adds what only an unfinished run knows: failures, skips, and work on its own branch.
func (ps Plans) overlayRun(ctx context.Context, pp *PlanProgress, r *record.Run) error {
	standing, err := ps.Runs().standing(ctx, r)
	if err != nil {
		return err
	}
	pp.Run = standing.Run
	pp.showAsIn(standing)
	return nil
}

func (pp *PlanProgress) showAsIn(standing Standing) {
	byID := map[string]*record.Step{}
	for _, step := range standing.Steps {
		byID[step.ID] = step
	}
	partners := plan.Match(slices.Collect(maps.Keys(byID)), pp.Plan.IDs())
	for _, step := range pp.Steps {
		if known := byID[partners[step.ID]]; known != nil {
			policy.ShowAsInRun(step, known)
		}
	}
}

// PlansStamp changes whenever a plan file in any of the repositories does. It starts no process.
func PlansStamp(repositories []Repository) string {
	var stamp strings.Builder
	for _, repository := range repositories {
		if repository.Remote {
			continue
		}
		for _, name := range plan.Discover(repository.Path) {
			if info, err := os.Stat(plan.File(repository.Path, name)); err == nil {
				fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp.String()
}
