package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// survey runs the gates on the last commit, to learn whether they can run at all, how long they
// take, and what they find before a step has changed anything.
func (s *session) survey(ctx context.Context) error {
	if err := s.checkCleanAt(s.run.Head); err != nil {
		return err
	}
	if s.run.Surveyed {
		s.notice("Running the gates on the last commit, to measure the next step against.")
	} else if len(s.run.Gates) > 0 {
		s.notice("Running the gates once before the first step.")
	}
	results, err := s.gateLastCommit(ctx, &trial{debt: s.run.Debt, survey: true})
	if err != nil {
		return err
	}
	tree, err := s.headTree()
	if err != nil {
		return err
	}
	s.bindPlanGates(results)
	if s.remember(tree, memoryOf(results)); s.run.Surveyed {
		return s.save(store.Change{})
	}
	for i, result := range results {
		g := &s.run.Gates[i]
		if g.FromPlan {
			continue
		}
		if g.Detected() && result.Status == record.GateCouldNotStart {
			return s.fail(record.CauseGate, fmt.Sprintf("%s (%s); to fix it, %s", gate.Describe(result), gate.Command(*g), result.Fix),
				s.resumeRemedy("continue once that is done"), record.Remedy{Command: "gatekeeper init", Purpose: "or choose the gates yourself"}).with(s.whereToInstall()...)
		}
		if result.Status == record.GateTolerated && gate.IsChain(*g) {
			s.warn("The gate %q has old findings, and whatever follows the command that finds them does not run. Give each of its commands a gate of its own.", g.Name)
		}
		g.FirstRun = max(result.Duration, time.Millisecond)
		g.HasChecked = result.Status == record.GatePassed || result.Status == record.GateFailed || result.Status == record.GateTolerated
	}
	results = slices.DeleteFunc(results, func(r record.GateResult) bool { return r.FromPlan })
	if red := describeRed(results); red != "" {
		option := "To tolerate what a gate already finds, use --baseline, or set baseline = true on it."
		if !slices.ContainsFunc(record.RedGates(results), func(r record.GateResult) bool { return len(r.Findings) > 0 }) {
			option = "--baseline (or baseline = true) tolerates old findings, but none could be read from this output."
		}
		s.warn("Before the first step, %s. No step is committed until every gate passes. %s", red, option)
		if err := s.announce(); err != nil {
			return err
		}
		if s.Confirm != nil && !s.Confirm(ctx, "Go on with red gates?") {
			if ctx.Err() != nil {
				return errInterrupted
			}
			return s.pause(record.CauseGate, "before the first step, "+red, s.resumeRemedy("run the gates again, and continue"))
		}
	}
	s.run.Surveyed = true
	return s.save(store.Change{})
}

// gateLastCommit runs the gates on a clean checkout, and takes away whatever they leave there.
func (s *session) gateLastCommit(ctx context.Context, t *trial) ([]record.GateResult, error) {
	tree, err := s.headTree()
	if err != nil || len(s.run.Gates) == 0 {
		return nil, err
	}
	s.run.Journal.Gating = tree
	if err := s.save(store.Change{}); err != nil {
		return nil, err
	}
	results, runErr := s.runGates(ctx, t)
	// Measured from where HEAD is now, so that a commit made meanwhile is left whole.
	head, err := s.ws.Repo.Head(s.ctx)
	if err != nil {
		return nil, err
	}
	if tree, err = s.ws.Tree(s.ctx, head.Commit); err != nil {
		return nil, err
	}
	changes, err := s.ws.Compare(s.ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := s.discardLeftovers(nil, changes, changes.Tracked); err != nil {
		return nil, err
	}
	s.run.Journal.Gating = ""
	return results, runErr
}

func (s *session) whereToInstall() []string {
	if !s.run.InWorktree() {
		return nil
	}
	return []string{"Do that in the run's worktree, " + s.run.Checkout + ".", "To have it done for later runs, give it as worktree.setup in the config."}
}
