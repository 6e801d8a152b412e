// Package check judges a change: with the repository's hooks, the gates, the guards, the checks from before it, its
// proof and a review, in that order. It takes trees and returns results, and knows nothing of the run or the store.
package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/variant"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
)

// Check is one way of judging a change. A new one is a file, and a line in checks.
type Check interface {
	// Run returns its results, which may be none. An error means that there is no verdict.
	Run(ctx context.Context, env *Env, c *Change) ([]record.GateResult, error)
}

var checks = []Check{
	merged{},
	commands{},
	guards{},
	imports{},
	hiddenTests{},
	oldChecks{},
	unfinished{},
	proof{},
	signs{},
	review{},
}

// Change is a step's work, which the workspace must hold.
type Change struct {
	// Base is the tree of the last commit, BaseCommit, and Tree has the work. Hooks and gates may rewrite Tree.
	Base, Tree record.Tree
	BaseCommit record.CommitID
	// Start is the tree from which the step's own changes are measured.
	Start  record.Tree
	Report *record.Report
	Log    Log

	// Step says which gates bind it. Gates are the run's, and grow by those that the work brings.
	Step  Step
	Gates []record.Gate
	// Debt is what the last commit owes.
	Debt record.Debt
	// Leftovers are the paths that gates are known to leave behind.
	Leftovers []string
	// Earlier are the attempts at the step so far, and Forebears those at the steps that it replaced.
	Earlier, Forebears []*record.Attempt
	// Review is nil unless the change is to be reviewed. Referee is nil if no agent can be asked about a changed test.
	Review, Referee *Review
	// ByHand says that a person made it, and so left no report.
	ByHand bool
	// Merge is set if it finishes a merge. Base is then git's own result, so that only what was done to that is judged.
	Merge *Merge

	// Verdict is filled in as the checks run.
	Verdict Verdict

	oversized []workspace.Oversized
	// strays are hidden while it is checked.
	strays  []string
	studied *variant.Study
	// untracked are the files that it stops tracking and keeps. A variant that had them would take them away with it.
	untracked []string
}

// Verdict is what the checks found.
type Verdict struct {
	Results []record.GateResult
	// Work are the paths that the step has changed, less those that hooks and gates rewrote by themselves.
	// Rewrites maps the latter to their blobs.
	Work     []string
	Rewrites map[string]string
	// Debt is what the tree owes, and RemovedTests are the losses that the report justified.
	Debt         record.Debt
	RemovedTests []record.RemovedTest
	record.Evidence
	// Notices are for the summary, each as the end of a sentence about the step.
	Notices []string

	// Outcome is passed, or says with Reason why not.
	Outcome record.Outcome
	Reason  string
}

// Judge runs the checks on a change. If it returns no error, the verdict is on exactly the change's Tree.
func (e *Env) Judge(ctx context.Context, c *Change) error {
	changes, err := e.Workspace.Look(ctx)
	if err != nil {
		return err
	}
	c.oversized = changes.Oversized
	if err := e.findWork(ctx, c); err != nil {
		return err
	}
	if reason := changes.Uncommittable(); reason != "" {
		c.Verdict.Outcome, c.Verdict.Reason = record.OutcomeRejected, reason
		return nil
	}
	// A manual step that changed nothing has no work to check: it is a person's to finish.
	var ignored []string
	if c.isWorthChecking() {
		if ignored, err = e.runChecks(ctx, c); err != nil {
			return err
		}
	} else {
		c.Verdict.Debt = c.Debt
	}
	c.conclude()
	if c.Verdict.Outcome != record.OutcomePassed {
		c.Verdict.Evidence = record.Evidence{}
		return nil
	}
	c.findUnverified(e)
	return c.addNotices(ctx, e, ignored)
}

// runChecks does so with the strays hidden. It returns the source files among those that no step has been told of.
func (e *Env) runChecks(ctx context.Context, c *Change) (ignored []string, err error) {
	err = hider{e}.hideStrays(ctx, c)
	for _, check := range checks {
		if err != nil {
			break
		}
		var results []record.GateResult
		results, err = check.Run(ctx, e, c)
		c.Verdict.Results = append(c.Verdict.Results, results...)
	}
	restored, restoreErr := e.Workspace.Strays().Restore()
	if err != nil || restoreErr != nil || c.isRed() {
		return nil, errors.Join(err, restoreErr)
	}
	return hider{e}.newSources(restored), nil
}

func (c *Change) isWorthChecking() bool {
	return len(c.Verdict.Work)+len(c.oversized) > 0 || c.Merge != nil || c.Report.Is(record.ReportUnchanged)
}

// NoChange is the reason of an attempt that did nothing.
const NoChange = "it changed nothing, and its report did not say `unchanged`"

func (c *Change) conclude() {
	v := &c.Verdict
	red := DescribeRed(v.Results)
	redFirst := c.Report.Is(record.ReportRedFirst)
	switch {
	case red != "" && redFirst && c.Step.Last:
		v.Outcome, v.Reason = record.OutcomeGateFailed, red+
			"; the last step cannot be red-first, since no other would make its tests pass"
	case red != "" && redFirst:
		v.Outcome, v.Reason = record.OutcomeGateFailed, red+
			"; red-first covers only failures that can be traced to the tests that the step adds"
	case red != "":
		v.Outcome, v.Reason = record.OutcomeGateFailed, red
	case !c.isWorthChecking() && !c.Report.Is(record.ReportManual):
		v.Outcome, v.Reason = record.OutcomeNoChange, NoChange
	default:
		v.Outcome = record.OutcomePassed
	}
}

// findWork brings Verdict.Work up to date with the change's tree.
func (e *Env) findWork(ctx context.Context, c *Change) (err error) {
	c.Verdict.Work, err = e.WorkIn(ctx, c.Start, c.Tree,
		append(c.Earlier[:len(c.Earlier):len(c.Earlier)], &record.Attempt{Rewrites: c.Verdict.Rewrites}))
	return err
}

// WorkIn returns the paths in which a tree differs from a step's start. What hooks and gates rewrote by
// themselves in some attempts is not among them.
func (e *Env) WorkIn(ctx context.Context, start, tree record.Tree, attempts []*record.Attempt) ([]string, error) {
	changes, err := e.Workspace.Changes(ctx, start, tree)
	var paths []string
	for _, change := range changes {
		rewritten := slices.ContainsFunc(attempts, func(a *record.Attempt) bool {
			return a.Rewrites[change.Path] == change.To.ID
		})
		if !rewritten && !e.Workspace.IsExempt(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}

// DescribeRed words the results that stand in the way of a commit, and is empty if none does.
func DescribeRed(results []record.GateResult) string {
	var phrases []string
	for _, result := range record.RedGates(results) {
		phrases = append(phrases, gate.Describe(result))
	}
	return strings.Join(phrases, ", ")
}
