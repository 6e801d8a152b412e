package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// Standing is a run as it truly stands: one whose process has died is paused.
type Standing struct {
	Run   *record.Run
	Steps []*record.Step
}

// isLive reports whether a process is working on a run.
func (p *Project) isLive(ctx context.Context, r *record.Run) bool {
	if p.isElsewhere(r) {
		present, err := p.Store.IsPresent(ctx, r.ID)
		return present || err != nil && ctx.Err() == nil // A database that is restarting has not stopped it.
	}
	repo := p.Repo
	if r.Checkout != repo.Root {
		var err error
		if repo, err = git.Open(ctx, r.Checkout); err != nil {
			return false
		}
	}
	owner, held := workspace.Holder(repo)
	return held && owner.RunID == r.ID
}

func (p *Project) standing(ctx context.Context, r *record.Run) (Standing, error) {
	crashed := false
	if r.State.Active() && !p.isLive(ctx, r) {
		// It may have stopped, or been taken up again, since it was read.
		again, err := p.Store.Run(ctx, r.ID)
		if err != nil {
			return Standing{}, err
		}
		r, crashed = again, again.Revision == r.Revision
	}
	steps, err := p.Store.Steps(ctx, r.ID)
	if crashed {
		run.Halt(r, steps, record.RunPaused, run.Crashed(r))
	}
	return Standing{Run: r, Steps: steps}, err
}

// Look returns the run with the given id, or with none the latest. If the store knows of no run,
// the latest is worked out from git.
func (p *Project) Look(ctx context.Context, id string) (Standing, error) {
	// A run that has just ended is of more interest than one that starts tonight.
	if job := p.findUnstarted(ctx, id); job != nil && (id != "" || job.IsDue() || !p.hasRunSince(ctx, job.QueuedAt)) {
		standing := standingOfJob(job)
		return standing, explainWait(ctx, p.Store, standing.Run, job)
	}
	r, err := p.findRun(ctx, id, false)
	if errors.Is(err, ErrNoRun) {
		if recalled, found := p.recall(ctx); found {
			return recalled, nil
		}
	}
	if err != nil {
		return Standing{}, err
	}
	standing, err := p.checkedStanding(ctx, r)
	if err != nil {
		return standing, err
	}
	return standing, p.overlayQueue(ctx, standing.Run)
}

func (p *Project) checkedStanding(ctx context.Context, r *record.Run) (Standing, error) {
	standing, err := p.standing(ctx, r)
	if err != nil || standing.Run.State.Active() || p.isElsewhere(r) {
		return standing, err
	}
	return standing, p.checkAgainstGit(ctx, standing)
}

// checkAgainstGit corrects a stopped run by what has since been done to the branch that has its work.
func (p *Project) checkAgainstGit(ctx context.Context, s Standing) error {
	branch, left := s.Run.Branch, s.Run.Head
	if d := s.Run.Delivery; d.Merged != "" {
		branch, left = d.Target, d.Merged
	}
	if branch == "" {
		return nil
	}
	tip, err := p.Repo.Resolve(ctx, git.BranchRef(branch))
	if err != nil || tip == "" || tip == left {
		return err
	}
	documents, err := p.Store.Documents(ctx, s.Run.ID)
	if err != nil {
		return err
	}
	frozen, err := run.FrozenPlan(s.Run, documents)
	if err != nil {
		return err
	}
	records, err := run.RecordsAt(ctx, p.Repo, s.Run, frozen, tip)
	progress.Reconcile(s.Run, s.Steps, records)
	if s.Run.State == record.RunCompleted && !isFinished(s.Steps) {
		s.Run.Stop = &record.Stop{Cause: record.CauseLostCommit, Reason: "since the run ended, " + branch + " has lost some of its commits",
			Next: []record.Remedy{{Command: shellquote.Join("gatekeeper", "run", s.Run.Plan), Purpose: "see which, and choose what to do"}}}
	}
	return err
}

// List returns up to limit of the checkout's runs: those that have yet to start, and then the rest,
// the most recently active first.
func (p *Project) List(ctx context.Context, limit int) ([]Standing, error) {
	if p.Repo == nil {
		return nil, fmt.Errorf("%w, or list every repository's runs with --all", p.outside)
	}
	jobs, jobsErr := p.unstartedJobs(ctx)
	runs, err := p.runs(ctx, store.Filter{Limit: limit})
	if err := cmp.Or(jobsErr, err); err != nil {
		return nil, err
	}
	var list []Standing
	for _, job := range jobs {
		if !slices.ContainsFunc(runs, func(r *record.Run) bool { return r.ID == job.RunID }) {
			list = append(list, standingOfJob(job))
		}
	}
	for _, r := range runs {
		standing, err := p.standing(ctx, r)
		if err == nil {
			err = p.overlayQueue(ctx, standing.Run)
		}
		if err != nil {
			return nil, err
		}
		list = append(list, standing)
	}
	return list[:min(len(list), limit)], nil
}

// recall rebuilds the latest run from commits: those of a branch in one of gatekeeper's worktrees
// that is not merged yet, or else those of the current one.
func (p *Project) recall(ctx context.Context) (Standing, bool) {
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return Standing{}, false
	}
	for _, other := range p.unmergedWorktrees(ctx) {
		if recalled, found := p.recallAt(ctx, other); found && recalled.Run.State != record.RunCompleted {
			return recalled, true
		}
	}
	return p.recallAt(ctx, head)
}

func (p *Project) unmergedWorktrees(ctx context.Context) []git.Head {
	parent, _ := p.worktreesDir()
	// This fails before the first commit, when there can be no worktree either.
	list, _ := p.Repo.Run(ctx, "for-each-ref", "--no-merged=HEAD", "--sort=-committerdate", "--format=%(refname:lstrip=2) %(objectname) %(worktreepath)", "refs/heads/")
	var heads []git.Head
	for line := range strings.Lines(list) {
		if fields := strings.SplitN(line, " ", 3); strings.HasPrefix(fields[2], parent+"/") {
			heads = append(heads, git.Head{Branch: fields[0], Commit: fields[1]})
		}
	}
	return heads
}

func (p *Project) recallAt(ctx context.Context, head git.Head) (Standing, bool) {
	history, err := progress.Read(ctx, p.Repo, head.Commit)
	name, runID := history.LatestPlan()
	if err != nil || name == "" {
		return Standing{}, false
	}
	parsed, err := plan.Read(plan.File(p.Repo.Root, name), name)
	if err != nil {
		return Standing{}, false
	}
	r := &record.Run{ID: runID, Origin: p.Repo.Root, Checkout: p.Repo.Root, Branch: head.Branch, Plan: name, Title: parsed.Title, State: record.RunCompleted}
	steps := stepsFrom(history, name, parsed)
	if err := p.applyClaims(ctx, name, parsed, steps); err != nil {
		return Standing{}, false
	}
	if !isFinished(steps) {
		r.State, r.Stop = record.RunPaused, &record.Stop{
			Cause: record.CauseInterrupted, Reason: "the store has no record of this run, so its progress was read from git",
			Next: []record.Remedy{{Command: "gatekeeper resume", Purpose: "continue"}},
		}
	}
	return Standing{Run: r, Steps: steps}, true
}

// stepsFrom returns a plan's steps as a history alone has them.
func stepsFrom(history progress.History, name string, parsed *plan.Plan) []*record.Step {
	steps := make([]*record.Step, len(parsed.Steps))
	for i, step := range parsed.Steps {
		steps[i] = &record.Step{ID: step.ID, Position: i + 1, Title: step.Title, State: record.StepPending}
	}
	progress.Reconcile(&record.Run{ID: "-"}, steps, history.Steps(progress.Query{Name: name, Plan: parsed}))
	return steps
}

// applyClaims completes the steps that the user has ticked, or recorded in the checkpoint.
func (p *Project) applyClaims(ctx context.Context, name string, parsed *plan.Plan, steps []*record.Step) error {
	c, _ := checkpoint.Load(p.Repo.Root, checkpoint.File) // A run, and the checkpoint's own commands, name a damaged one.
	claims, _, err := progress.Claimed(ctx, p.Repo, progress.Query{Name: name, Plan: parsed}, steps, progress.Ticked(parsed, parsed), c)
	claims.Apply(steps)
	return err
}

func isFinished(steps []*record.Step) bool {
	return !slices.ContainsFunc(steps, func(s *record.Step) bool { return !s.Settled() || s.State == record.StepManual })
}

// Story is everything that a summary is made from.
type Story struct {
	Standing
	Attempts []*record.Attempt
	Warnings []*record.Event
}

// Story returns what Look does, with the run's attempts and warnings.
func (p *Project) Story(ctx context.Context, id string) (story Story, err error) {
	if story.Standing, err = p.Look(ctx, id); err != nil {
		return story, err
	}
	if story.Attempts, err = p.Store.Attempts(ctx, story.Run.ID); err != nil {
		return story, err
	}
	story.Warnings, err = p.Store.EventsOfKind(ctx, story.Run.ID, record.EventWarning)
	return story, err
}
