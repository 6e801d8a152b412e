// Package verify runs again the gates that steps' commits say they passed. It needs only git and
// the user's config: a commit names its gates, and never supplies a command.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// Commit is the outcome of replaying one step.
type Commit struct {
	ID      string `json:"commit"`
	Subject string `json:"subject"`
	Step    string `json:"step"`
	// Gates are those that the commit records. With none, it never claimed to pass any.
	Gates []Gate `json:"gates"`
	// NotReplayed are the plan's own commands, which the config does not vouch for.
	NotReplayed []string `json:"not_replayed,omitempty"`
}

// Gate compares what a commit records of a gate with what it does now.
type Gate struct {
	Name     string            `json:"name"`
	Recorded record.GateStatus `json:"recorded"`
	Now      record.GateStatus `json:"now"`
	Same     bool              `json:"same"`
	Details  []string          `json:"details,omitempty"`
}

// Differs reports whether any gate no longer does what the commit says.
func (c Commit) Differs() bool {
	return slices.ContainsFunc(c.Gates, func(g Gate) bool { return !g.Same })
}

type stepCommit struct {
	git.Commit
	trailers progress.Trailers
}

// Replay checks the steps' commits in a range of revisions, oldest first, and calls report after
// each. With no range, it takes those of the latest plan on the current branch.
func Replay(ctx context.Context, home config.Home, dir, revisions string, report func(Commit)) error {
	origin, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	settings, err := config.Load(home, origin.Root)
	if err != nil {
		return err
	}
	commits, err := stepCommits(ctx, origin, revisions)
	if err != nil {
		return err
	}
	w, err := newReplayer(ctx, home, origin, settings)
	if err != nil {
		return err
	}
	defer w.close()
	for _, c := range commits {
		outcome, err := w.replay(ctx, c)
		if err != nil {
			return err
		}
		report(outcome)
	}
	return nil
}

func stepCommits(ctx context.Context, repo *git.Repo, revisions string) ([]stepCommit, error) {
	span := revisions
	if span == "" {
		span = "HEAD"
	}
	all, err := repo.Log(ctx, "--topo-order", "--fixed-strings", "--grep=Gatekeeper-Step: ", "--end-of-options", span)
	if _, refused := errors.AsType[*git.Error](err); refused && revisions != "" {
		return nil, fmt.Errorf("%q is not a range of commits here; give one such as main..HEAD", revisions)
	} else if err != nil && !refused {
		return nil, err
	}
	var steps []stepCommit
	for _, c := range all {
		if t, _ := progress.TrailersIn(c); t.StepID != "" && (revisions != "" || len(steps) == 0 || t.Plan == steps[0].trailers.Plan) {
			steps = append(steps, stepCommit{c, t})
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%s holds no step's commit, so there is nothing to verify; name a range that a run committed to", span)
	}
	slices.Reverse(steps)
	return steps, nil
}

func (w *replayer) replay(ctx context.Context, c stepCommit) (Commit, error) {
	outcome := Commit{ID: string(c.ID), Subject: c.Subject(), Step: c.trailers.StepID, Gates: []Gate{}, NotReplayed: c.trailers.Checked}
	before, err := w.findingsBefore(ctx, c)
	if err != nil {
		return outcome, err
	}
	gates, err := w.checkOut(ctx, c.ID)
	if err != nil {
		return outcome, err
	}
	recorded := slices.Concat(c.trailers.Passed, c.trailers.Tolerated)
	w.found = map[string]record.GateMemory{}
	for _, g := range gates {
		if !slices.Contains(recorded, g.Name) {
			continue
		}
		result, err := w.run(ctx, g)
		if err != nil {
			return outcome, err
		}
		compared := Gate{Name: g.Name, Recorded: record.GatePassed}
		if slices.Contains(c.trailers.Tolerated, g.Name) {
			compared.Recorded = record.GateTolerated
			gate.Tolerance{Before: before[g.Name], Baseline: true, Debt: c.trailers.Debt, Root: w.Workspace.Root}.Apply(&result)
		}
		w.found[g.Name] = gate.Remember(result)
		if compared.Now, compared.Same = result.Status, !result.Status.Red(); !compared.Same {
			compared.Details = result.Highlights(8)
		}
		if result.Status == record.GateCouldNotStart {
			compared.Details = append(compared.Details, "If it needs dependencies that git does not hold, install them with worktree.setup in the config.")
		}
		outcome.Gates = append(outcome.Gates, compared)
	}
	for i, name := range recorded {
		if _, ran := w.found[name]; !ran {
			missing := Gate{Name: name, Recorded: record.GatePassed, Now: record.GateCouldNotStart, Details: []string{"Your config has no gate of that name; add it to check this commit."}}
			if i >= len(c.trailers.Passed) {
				missing.Recorded = record.GateTolerated
			}
			outcome.Gates = append(outcome.Gates, missing)
		}
	}
	return outcome, nil
}

// findingsBefore returns what a commit's tolerated gates find on its parent.
func (w *replayer) findingsBefore(ctx context.Context, c stepCommit) (map[string]record.GateMemory, error) {
	unknown := func(name string) bool { _, ran := w.found[name]; return !ran }
	parent, err := w.origin.Parent(ctx, c.ID)
	if err != nil || parent == "" || len(c.trailers.Tolerated) == 0 {
		return nil, err
	}
	if parent == w.at && !slices.ContainsFunc(c.trailers.Tolerated, unknown) {
		return w.found, nil
	}
	gates, err := w.checkOut(ctx, parent)
	before := map[string]record.GateMemory{}
	for _, g := range gates {
		if err == nil && slices.Contains(c.trailers.Tolerated, g.Name) {
			var result record.GateResult
			result, err = w.run(ctx, g)
			before[g.Name] = gate.Remember(result)
		}
	}
	return before, err
}

func (w *replayer) run(ctx context.Context, g record.Gate) (record.GateResult, error) {
	g.HasChecked = true // The commit says that it had something to check.
	return w.Run(ctx, g)
}
