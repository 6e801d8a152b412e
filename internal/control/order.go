package control

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/workspace"
)

// PlanRef is a plan to queue: in the checkout, or in the repository that Remote names.
type PlanRef struct{ Remote, Plan string }

// refer returns what a listed repository and a path in it stand for.
func (g *Registry) refer(ctx context.Context, repositoryID, planPath string) (*Project, PlanRef, error) {
	repository, err := g.Repository(ctx, repositoryID)
	if err != nil || repository.Remote {
		return g.afar(), PlanRef{Remote: repository.Path, Plan: planPath}, err
	}
	p, err := g.projectAt(ctx, repository.Path)
	if err != nil {
		return nil, PlanRef{}, err
	}
	name, err := p.confinePlan(planPath)
	return p, PlanRef{Plan: plan.File(p.Repo.Root, name)}, err
}

// OrderStart is Project.OrderStart for any repository.
func (g *Registry) OrderStart(ctx context.Context, repositoryID, planPath string, order record.Order) (*record.Job, error) {
	g.queueing.Lock()
	defer g.queueing.Unlock()
	p, ref, err := g.refer(ctx, repositoryID, planPath)
	if err != nil {
		return nil, err
	}
	return p.OrderStart(ctx, ref, order)
}

// OrderStart saves a job that runs a plan. In a checkout, or on a remote's branch that the order names, it
// continues the plan's unfinished run, and a plan that is already in the queue keeps its id.
func (p *Project) OrderStart(ctx context.Context, ref PlanRef, order record.Order) (*record.Job, error) {
	if ref.Remote != "" {
		job, err := p.draftRemoteJob(ctx, ref, order)
		if err != nil {
			return nil, err
		}
		if id, err := p.unfinishedOn(ctx, job); err != nil {
			return nil, err
		} else if id != "" {
			return p.OrderResume(ctx, id, order)
		}
		return p.addJob(ctx, job, order)
	}
	if err := p.checkLocalOrder(order); err != nil {
		return nil, err
	}
	// Jobs are read before runs, so that one that starts meanwhile is found among one or the other.
	unstarted, err := p.unstartedJobs(ctx)
	if err != nil {
		return nil, err
	}
	name, options := p.PlanName(ref.Plan), startOptions(order)
	var earlier *record.Job
	if i := slices.IndexFunc(unstarted, func(j *record.Job) bool { return j.Plan == name }); i >= 0 {
		if earlier, options.runID = unstarted[i], unstarted[i].RunID; earlier.State.Active() && !supersedes(order, earlier) {
			return earlier, nil
		}
	}
	preview, err := p.Preview(ctx, ref.Plan, options)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if preview.Run != nil {
		return p.orderResume(ctx, preview.Run, order)
	}
	job, err := p.draftJob(ctx, preview.PlanProgress, options)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		if err := p.Store.RemoveJob(ctx, earlier); err != nil {
			return nil, err
		}
	}
	return p.addJob(ctx, job, order)
}

func (p *Project) checkLocalOrder(order record.Order) error {
	if p.Repo == nil {
		return fmt.Errorf("%w, or name a remote one with --repo", p.outside)
	}
	if order.Base != "" {
		return invalid("a base is for a remote repository; a run in a checkout starts from the branch that is checked out")
	}
	return nil
}

// supersedes reports whether an order takes the place of an active job's, as it does while that waits.
func supersedes(order record.Order, job *record.Job) bool {
	given, _ := json.Marshal(order)
	had, _ := json.Marshal(job.Order)
	return job.State == record.RunPending && !bytes.Equal(given, had) || order.Move && job.IsTied()
}

// OrderOf returns the order that starts a run as the options would.
func OrderOf(o StartOptions) record.Order {
	return record.Order{
		Options: o.Options, Steps: o.Steps, Reload: o.Reload, Merge: o.Merge, PullRequest: o.PullRequest,
		Again: o.Again, Branch: o.Branch, Worktree: o.Worktree,
	}
}

func startOptions(o record.Order) StartOptions {
	return StartOptions{
		Launch: run.Launch{Options: o.Options, Steps: o.Steps, Reload: o.Reload, Merge: o.Merge, PullRequest: o.PullRequest},
		Again:  o.Again, Branch: o.Branch, Worktree: o.Worktree,
	}
}

func (p *Project) draftJob(ctx context.Context, pp PlanProgress, options StartOptions) (*record.Job, error) {
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if p.clone, err = workspace.CloneID(p.Repo, true); err != nil {
		return nil, err
	}
	draft, start, err := p.draft(ctx, pp.Name, head, options)
	if err != nil {
		return nil, err
	}
	job := p.jobFor(draft)
	job.Title, job.Steps = pp.Plan.Title, pp.Steps
	return job, p.checkWorkRemains(ctx, draft, pp.Plan, start, options)
}

func (p *Project) jobFor(r *record.Run) *record.Job {
	job := &record.Job{RunID: r.ID, Origin: r.Repository(), Machine: p.Store.Machine, Checkout: r.Checkout, Clone: r.Clone, Plan: r.Plan, Title: r.Title, Branch: r.Branch}
	if r.Remote != nil {
		job.Machine, job.Checkout, job.Holder = "", remoteLane(r.Remote.URL, r.Branch), r.Remote.Worker
	} else if p.isElsewhere(r) {
		job.Machine = r.Machine
	}
	return job
}

// issue makes a job ready to be saved as a new request.
func issue(job *record.Job, order record.Order) {
	job.Ticket, job.State, job.Refusal, job.Order, job.QueuedAt = rand.Text(), record.RunPending, nil, order, time.Now()
	if job.Worker, job.Turn, job.Starting = "", 0, false; job.IsTied() {
		job.Worker = job.Holder
	}
}

func (p *Project) addJob(ctx context.Context, job *record.Job, order record.Order) (*record.Job, error) {
	issue(job, order)
	return job, p.Store.AddJob(ctx, job)
}

// OrderResume is Project.OrderResume for any repository's run.
func (g *Registry) OrderResume(ctx context.Context, runID string, order record.Order) (*record.Job, error) {
	g.queueing.Lock()
	defer g.queueing.Unlock()
	r, _, err := g.find(ctx, runID)
	if err != nil {
		return nil, err
	}
	p, err := g.projectOf(ctx, r)
	if err != nil {
		return nil, err
	}
	return p.OrderResume(ctx, runID, order)
}

// OrderResume saves a job that continues the run with the given id, or with none the latest unfinished one.
func (p *Project) OrderResume(ctx context.Context, id string, order record.Order) (*record.Job, error) {
	job := p.findUnstarted(ctx, id)
	if job == nil {
		r, err := p.findRun(ctx, id, true)
		if err != nil {
			return nil, err
		}
		return p.orderResume(ctx, r, order)
	}
	if err := checkResumeOrder(standingOfJob(job).Run, order); err != nil {
		return nil, err
	}
	switch order = job.Order.With(order); {
	case job.State.Finished():
		return nil, fmt.Errorf("run %s is already %s; queue its plan again to start a new one", job.RunID, job.State)
	case job.State.Active() && !supersedes(order, job):
		return job, nil
	}
	if err := p.Store.RemoveJob(ctx, job); err != nil {
		return nil, err
	}
	return p.addJob(ctx, job, order)
}

func checkResumeOrder(r *record.Run, order record.Order) error {
	switch {
	case order.Move && r.Remote == nil:
		return invalid("run %s works in a checkout, %s, and so cannot move; resume it where it is", r.ID, r.Checkout)
	case order.Merge && r.Remote != nil:
		return invalid("a run of a remote repository stays on its branch; leave out --merge, or use --pr")
	}
	return nil
}

// isUnheard reports whether a run has yet to be given its job's order.
func isUnheard(job *record.Job, r *record.Run) bool {
	return job != nil && (job.State == record.RunPending || job.State == record.RunPaused && (job.Starting || job.QueuedAt.After(r.UpdatedAt)))
}

func (p *Project) orderResume(ctx context.Context, r *record.Run, order record.Order) (*record.Job, error) {
	job, err := p.Store.Job(ctx, r.ID)
	if err := cmp.Or(checkResumeOrder(r, order), err); err != nil {
		return nil, err
	}
	if isUnheard(job, r) {
		order = job.Order.With(order)
	}
	if job != nil && job.State.Active() {
		if isOwed(job, r) && !supersedes(order, job) {
			return job, nil
		}
		// Unless its order is replaced, the run has stopped, and its worker is only tidying up.
		if err := p.Store.RemoveJob(ctx, job); err != nil {
			return nil, err
		}
	}
	if r.State.Active() && p.isLive(ctx, r) {
		return nil, fmt.Errorf("run %s of %s is already running; watch it, or pause it first", r.ID, r.Plan)
	}
	return p.addJob(ctx, p.jobFor(r), order)
}

// NeedsWorker reports whether a run can be continued only through the queue: it is elsewhere, or has yet to start.
func (p *Project) NeedsWorker(ctx context.Context, id string) bool {
	if p.findUnstarted(ctx, id) != nil {
		return true
	}
	r, err := p.findRun(ctx, id, true)
	return err == nil && p.isElsewhere(r)
}
