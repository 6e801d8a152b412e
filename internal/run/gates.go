package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// runGate runs a gate or hook for an attempt, or for the run itself if a is nil.
func (s *session) runGate(ctx context.Context, runner gate.Runner, g record.Gate, a *record.Attempt) (record.GateResult, error) {
	if err := s.announce(s.event(record.EventGateStarted, a, g.Name)); err != nil {
		return record.GateResult{}, err
	}
	log, err := proc.CreateLog(s.logFile(a, "gate-"+plan.Slug(g.Name)+".log"))
	if err != nil {
		return record.GateResult{}, err
	}
	result, err := runner.Run(ctx, g, log)
	if closeErr := log.Close(); ctx.Err() != nil && err != nil {
		return result, errInterrupted
	} else if err := cmp.Or(err, closeErr); err != nil {
		return result, err
	}
	e := s.event(record.EventGateFinished, a, fmt.Sprintf("%s %s (%s)", g.Name, result.Status.Phrase(), text.Duration(result.Duration)))
	e.Status, e.Details = string(result.Status), text.LastLines(result.Output, 6)
	s.queued = append(s.queued, e)
	return result, nil
}

// runGates runs all of the run's gates, and returns their results in the same order.
func (s *session) runGates(ctx context.Context, a *record.Attempt) ([]record.GateResult, error) {
	var results []record.GateResult
	for _, g := range s.run.Gates {
		result, err := s.runGate(ctx, gate.NewRunner(s.ws.Repo), g, a)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

func describeRed(results []record.GateResult) string {
	var phrases []string
	for _, result := range record.RedGates(results) {
		phrases = append(phrases, gate.Describe(result))
	}
	return strings.Join(phrases, ", ")
}

// detectGates adds the gates that a step's changes have brought, unless the config names them.
func (s *session) detectGates(stepKey int) error {
	if len(s.config.Gates) > 0 {
		return nil
	}
	files, err := workspace.Files(s.ctx, s.ws.Repo)
	if err != nil {
		return err
	}
	var added []record.Gate
	s.run.Gates, added = gate.Extend(s.run.Gates, gate.Detect(s.run.Checkout, files), stepKey)
	for _, g := range added {
		s.notice("New gate: %s", gate.Command(g))
	}
	return nil
}

// hasOutlivedGates reports whether the run keeps a detected gate whose manifest has gone.
func (s *session) hasOutlivedGates() bool {
	files, err := workspace.Files(s.ctx, s.ws.Repo)
	detected := gate.Detect(s.run.Checkout, files)
	return err == nil && slices.ContainsFunc(s.run.Gates, func(g record.Gate) bool {
		return g.Detected() && !slices.ContainsFunc(detected, func(d record.Gate) bool { return d.Name == g.Name })
	})
}

// dropGatesAddedBy forgets the gates of changes that were thrown away before they were committed.
func (s *session) dropGatesAddedBy(stepKey int) {
	s.run.Gates = slices.DeleteFunc(s.run.Gates, func(g record.Gate) bool { return g.AddedBy == stepKey })
}

// survey runs the gates once before the first step, to learn how long they take and whether they
// can run at all.
func (s *session) survey(ctx context.Context) error {
	if err := s.checkCleanAt(s.run.Head); err != nil {
		return err
	}
	if len(s.run.Gates) > 0 {
		s.notice("Running the gates once before the first step.")
	}
	results, err := s.gateLastCommit(ctx)
	if err != nil {
		return err
	}
	for i, result := range results {
		g := &s.run.Gates[i]
		if g.Detected() && result.Status == record.GateCouldNotStart {
			return s.fail(record.CauseGate, fmt.Sprintf("%s (%s); to fix it, %s", gate.Describe(result), gate.Command(*g), result.Fix),
				s.resumeRemedy("continue once that is done"), record.Remedy{Command: "gatekeeper init", Purpose: "or choose the gates yourself"})
		}
		g.FirstRun = max(result.Duration, time.Millisecond)
		g.HasChecked = result.Status == record.GatePassed || result.Status == record.GateFailed
	}
	if red := describeRed(results); red != "" {
		s.warn("Before the first step, %s. No step is committed until every gate passes.", red)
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
func (s *session) gateLastCommit(ctx context.Context) ([]record.GateResult, error) {
	tree, err := s.headTree()
	if err != nil || len(s.run.Gates) == 0 {
		return nil, err
	}
	s.run.Journal.Gating = tree
	if err := s.save(store.Change{}); err != nil {
		return nil, err
	}
	results, runErr := s.runGates(ctx, nil)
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
