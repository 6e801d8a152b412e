package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// PlanName returns the name of the plan that a user's path means. One that is not a file may
// also be the name of a plan in one of the usual folders.
func (p *Project) PlanName(given string) string {
	if filepath.IsAbs(given) {
		return plan.Name(p.Repo.Root, given)
	}
	candidates := []string{filepath.Join(p.dir, given)}
	for _, folder := range append([]string{""}, plan.Folders...) {
		candidates = append(candidates, filepath.Join(p.Repo.Root, folder, given), filepath.Join(p.Repo.Root, folder, given+".md"))
	}
	found := slices.IndexFunc(candidates, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && !info.IsDir()
	})
	return plan.Name(p.Repo.Root, candidates[max(found, 0)])
}

// PlanProgress is a plan file with the state of each of its steps on the current branch.
type PlanProgress struct {
	Name string
	// Err says why the file could not be read, in which case the rest is empty.
	Err   error
	Plan  *plan.Plan
	Steps []*record.Step
	// Run is the plan's unfinished run, if it has one.
	Run *record.Run
	// Uncounted explains the ticks and checkpoint entries that make no step done.
	Uncounted []string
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

// Plans returns the plans found in the checkout, and any other that has an unfinished run.
func (p *Project) Plans(ctx context.Context) ([]PlanProgress, error) {
	names := plan.Discover(p.Repo.Root)
	unfinished, err := p.runs(ctx, store.Filter{Unfinished: true})
	if err != nil {
		return nil, err
	}
	for _, r := range unfinished {
		if !slices.Contains(names, r.Plan) {
			names = append(names, r.Plan)
		}
	}
	return p.progressOf(ctx, names, StartOptions{}, p.readableCheckpoint())
}

// Plan returns one plan's progress.
func (p *Project) Plan(ctx context.Context, path string, options StartOptions) (PlanProgress, error) {
	return p.progressOfOne(ctx, p.PlanName(path), options, p.readableCheckpoint())
}

// readableCheckpoint passes over a damaged one, which the commands that need it report.
func (p *Project) readableCheckpoint() *checkpoint.Checkpoint {
	c, _ := checkpoint.Load(p.Repo.Root, checkpoint.File)
	return c
}

func (p *Project) progressOfOne(ctx context.Context, name string, options StartOptions, c *checkpoint.Checkpoint) (PlanProgress, error) {
	all, err := p.progressOf(ctx, []string{name}, options, c)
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
		return p.Plan(ctx, path, StartOptions{})
	}
	if !errors.Is(err, git.ErrNoRepository) {
		return PlanProgress{}, err
	}
	parsed, err := plan.Read(plan.File(dir, path), path)
	if err != nil {
		return PlanProgress{}, err
	}
	pp := PlanProgress{Name: path, Plan: parsed, Steps: stepsFrom(progress.History{}, path, parsed)}
	progress.Ticked(parsed, parsed).Apply(pp.Steps)
	return pp, nil
}

// countClaims completes the steps that are ticked or that a checkpoint records, as a run would. A live
// run alone decides.
func (p *Project) countClaims(ctx context.Context, pp *PlanProgress, c *checkpoint.Checkpoint) error {
	if pp.isRunning() {
		return nil
	}
	claims, uncounted, err := progress.Claimed(ctx, p.Repo, progress.Query{Name: pp.Name, Plan: pp.Plan}, pp.Steps, progress.Ticked(pp.Plan, pp.Plan), c)
	claims.Apply(pp.Steps)
	pp.Uncounted = uncounted
	return err
}

func (p *Project) progressOf(ctx context.Context, names []string, options StartOptions, c *checkpoint.Checkpoint) ([]PlanProgress, error) {
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	var history progress.History
	if !options.Again {
		if history, err = progress.Read(ctx, p.Repo, head.Commit); err != nil {
			return nil, err
		}
	}
	all := make([]PlanProgress, len(names))
	for i, name := range names {
		pp := &all[i]
		pp.Name = name
		if pp.Plan, pp.Err = plan.Read(plan.File(p.Repo.Root, name), name); pp.Err != nil {
			continue
		}
		if pp.Steps = stepsFrom(history, name, pp.Plan); options.Again {
			continue
		}
		if err := p.countClaims(ctx, pp, c); err != nil {
			return nil, err
		}
		unfinished, err := p.unfinishedRuns(ctx, name, head, options)
		if err != nil {
			return nil, err
		}
		if len(unfinished) > 0 {
			if err := p.overlayRun(ctx, pp, unfinished[0]); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// overlayRun adds what only an unfinished run knows: failures, skips, and work on its own branch.
func (p *Project) overlayRun(ctx context.Context, pp *PlanProgress, r *record.Run) error {
	standing, err := p.standing(ctx, r)
	if err != nil {
		return err
	}
	pp.Run = standing.Run
	byID := map[string]*record.Step{}
	for _, step := range standing.Steps {
		byID[step.ID] = step
	}
	partners := plan.Match(slices.Collect(maps.Keys(byID)), pp.Plan.IDs())
	for _, step := range pp.Steps {
		if known := byID[partners[step.ID]]; known != nil {
			step.State, step.Commit, step.Basis = known.State, known.Commit, known.Basis
		}
	}
	return nil
}

// Preview is what a run would do.
type Preview struct {
	PlanProgress
	Gates []record.Gate
	Agent string
}

// Preview works out a run without starting anything.
func (p *Project) Preview(ctx context.Context, path string, options StartOptions) (Preview, error) {
	pp, err := p.Plan(ctx, path, options)
	if err != nil {
		return Preview{}, err
	}
	settings, gates, err := p.Settings(ctx)
	return Preview{PlanProgress: pp, Gates: run.WithPlanGates(gates, pp.Plan, p.Repo.Root), Agent: run.DescribeAgent(run.WithOptions(settings, options.Options).Agent, "")}, err
}

// Settings returns the checkout's config as it is on disk, and the gates that follow from it.
func (p *Project) Settings(ctx context.Context) (config.Config, []record.Gate, error) {
	settings, err := config.Load(p.Home, p.Repo.Root)
	if err != nil {
		return settings, nil, err
	}
	files, err := workspace.Files(ctx, p.Repo)
	return settings, gate.Choose(settings.Gates, p.Repo.Root, files), err
}
