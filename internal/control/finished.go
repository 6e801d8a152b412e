package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// FinishedError means that a plan has nothing left to do. It is news, and not a failure.
type FinishedError struct {
	Plan, Branch string
	Steps        []*record.Step
	// Ref has the commits, if the branch has yet to take them.
	Ref git.Ref
	// Warnings point out what has changed in the plan since.
	Warnings []string
}

func (e *FinishedError) Error() string {
	if e.Ref != "" {
		return fmt.Sprintf("%s is already complete under the ref %s; `%s` takes its commits, and --again runs it afresh",
			e.Plan, e.Ref, shellquote.Join("git", "merge", string(e.Ref)))
	}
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

// checkWorkRemains returns a FinishedError if a new run would have nothing to do.
func (st Starter) checkWorkRemains(
	ctx context.Context, draft *record.Run, parsed *plan.Plan, start git.CommitID, options StartOptions,
) error {
	if draft.Again {
		return nil
	}
	if err := st.checkRemainsAt(ctx, draft, parsed, start, options); err != nil || draft.Branch == "" {
		return err
	}
	waiting, err := branch.Open(st.Repo, draft.Branch, new(git.Trees)).Waiting(ctx)
	if err != nil {
		return err
	}
	for _, own := range waiting {
		err := st.checkRemainsAt(ctx, draft, parsed, own.Commit, options)
		if finished, ok := errors.AsType[*FinishedError](err); ok {
			finished.Ref = own.Ref
		}
		if taken, _ := st.Repo.Contains(ctx, start, own.Commit); err != nil && !taken {
			return err
		}
	}
	return nil
}

// checkRemainsAt is checkWorkRemains for the history of one commit.
func (st Starter) checkRemainsAt(
	ctx context.Context, draft *record.Run, parsed *plan.Plan, start git.CommitID, options StartOptions,
) error {
	history, err := progress.Read(ctx, st.Repo, start)
	if err != nil {
		return err
	}
	steps := stepsFrom(history, draft.Plan, parsed)
	if err := st.applyUncommittedMarks(ctx, draft, steps); err != nil {
		return err
	}
	if err := applyClaims(ctx, st.Project, draft.Plan, parsed, steps); err != nil {
		return err
	}
	if !isFinished(steps) || !history.Debt(progress.Query{Name: draft.Plan, Plan: parsed}).Empty() {
		return nil
	}
	if options.Merge || options.PullRequest {
		if delivered, err := st.Repo.Contains(ctx, "HEAD", start); err != nil || !delivered {
			return err
		}
	}
	branch := draft.Branch
	if tip, _ := st.Repo.Tip(ctx, git.BranchRef(branch)); tip == "" {
		branch = draft.Delivery.Target
	}
	edited := history.Edited(progress.Query{Name: draft.Plan, Plan: parsed})
	return &FinishedError{Plan: draft.Plan, Branch: branch, Steps: steps, Warnings: edited}
}

// applyUncommittedMarks honours the last run's skips and confirmations where a hook kept them out of git.
func (st Starter) applyUncommittedMarks(ctx context.Context, draft *record.Run, steps []*record.Step) error {
	runs, err := st.runs(ctx, store.Filter{Plan: draft.Plan, Started: true, Limit: 1})
	if err != nil || len(runs) == 0 || runs[0].State != record.RunCompleted || runs[0].Branch != draft.Branch {
		return err
	}
	for _, mark := range runs[0].Marks {
		if i := slices.IndexFunc(steps, func(s *record.Step) bool { return s.ID == mark.StepID }); i >= 0 {
			policy.ShowMarked(steps[i], mark.Kind)
		}
	}
	return nil
}
