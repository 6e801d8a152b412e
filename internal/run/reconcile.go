package run

import (
	"context"
	"maps"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// adoptSteps makes the run's steps those of its plan, keeping what is known of each that was there before.
func (s *session) adoptSteps() {
	known := map[string]*record.Step{}
	for _, step := range s.steps {
		known[step.ID] = step
	}
	nextKey := s.newStepKey()
	partners := plan.Match(slices.Collect(maps.Keys(known)), s.plan.IDs())
	s.steps, s.run.Title, s.run.Criteria = nil, s.plan.Title, s.plan.Criteria
	for i, parsed := range s.plan.Steps {
		step := known[partners[parsed.ID]]
		if step == nil {
			step = &record.Step{Key: nextKey, State: record.StepPending}
			nextKey++
		}
		for j := range s.run.Marks {
			if s.run.Marks[j].StepID == step.ID && step.ID != "" {
				s.run.Marks[j].StepID = parsed.ID
			}
		}
		step.ID, step.Title, step.Position, step.Human = parsed.ID, parsed.Title, i+1, parsed.Human
		step.DependsOn, step.Declared, step.When, step.WhenFailed = parsed.DependsOn, parsed.Flow.Declared, parsed.Flow.When.Step, parsed.Flow.When.Failed
		step.Files, step.Estimate = parsed.Files, parsed.Duration()
		s.steps = append(s.steps, step)
	}
}

// inheritFromLastRun marks the steps that the plan's last run on this branch finished, so that
// reconcile notices if their commits have gone.
func (s *session) inheritFromLastRun() error {
	finished, err := FinishedBefore(s.ctx, s.Store, s.run, s.plan)
	for _, step := range s.steps {
		if earlier := finished[step.ID]; earlier != nil {
			step.State, step.Commit, step.Inherited = record.StepCompleted, earlier.Commit, true
		}
	}
	return err
}

func (s *session) tip() (string, error) {
	tip, err := s.ws.Repo.Resolve(s.ctx, s.head().Ref())
	if err == nil && tip == "" && !s.run.Delivery.Prepared {
		return s.ws.Repo.Resolve(s.ctx, "HEAD") // The branch is still to be made, from here.
	}
	return tip, err
}

// reconcile moves the run to its branch's tip, and corrects its steps by the history there.
func (s *session) reconcile() error {
	tip, err := s.tip()
	if err != nil {
		return err
	}
	s.run.Head = tip
	history, err := progress.Read(s.ctx, s.ws.Repo, tip)
	if err != nil {
		return err
	}
	records := history.Steps(queryFor(s.run, s.plan))
	progress.Reconcile(s.run, s.steps, records)
	s.markRevisions(history)
	s.run.Debt = history.Debt(queryFor(s.run, s.plan))
	for _, step := range s.steps {
		if records[step.ID].Edited && step.State == record.StepCompleted && s.clock.IsZero() {
			s.warn("Step %d has been edited since it was committed, and still counts as done; give it a new title to have it run again.", step.Position)
		}
	}
	return nil
}

func (s *session) recordsAt(commit string) (map[string]progress.Record, error) {
	return RecordsAt(s.ctx, s.ws.Repo, s.run, s.plan, commit)
}

// RecordsAt returns what the history that leads to a commit says of a run's steps.
func RecordsAt(ctx context.Context, repo *git.Repo, run *record.Run, p *plan.Plan, commit string) (map[string]progress.Record, error) {
	history, err := progress.Read(ctx, repo, commit)
	return history.Steps(queryFor(run, p)), err
}

func queryFor(run *record.Run, p *plan.Plan) progress.Query {
	return progress.Query{Name: run.Plan, FormerName: run.MovedFrom, Plan: p, RunID: run.ID, Again: run.Again}
}

// FinishedBefore returns the steps that a plan's last run on the same branch finished, by their
// current ids. The draft describes the run that would follow it.
func FinishedBefore(ctx context.Context, db *store.Store, draft *record.Run, p *plan.Plan) (map[string]*record.Step, error) {
	if draft.Again {
		return nil, nil
	}
	runs, err := db.Runs(ctx, store.Filter{Checkout: draft.Origin, Clone: draft.Clone, Plan: draft.Plan, Started: true, Limit: 20})
	i := slices.IndexFunc(runs, func(r *record.Run) bool {
		return r.Branch == draft.Branch && r.Branch != "" && !r.InWorktree()
	})
	if err != nil || i < 0 || runs[i].Title != p.Title {
		return nil, err
	}
	steps, err := db.Steps(ctx, runs[i].ID)
	finished := map[string]*record.Step{}
	for _, step := range steps {
		if step.Basis == "" && !step.AwaitsPerson() && (step.State == record.StepCompleted || step.State == record.StepManual) {
			finished[step.ID] = step
		}
	}
	return finished, err
}
