// Package verify runs again the gates that steps' commits say they passed. It needs only git, the
// user's config and the plan: a commit's message names its gates, and never supplies a command.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatekeeper/internal/config"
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
	// NotReplayed are commands that it records as the plan's, and that the plan does not have.
	NotReplayed []string `json:"not_replayed,omitempty"`
	// Proof is set if the commit records one.
	Proof *Proof `json:"proof,omitempty"`
	// Undeclared are the packages that it starts to use, and that only happen to be installed.
	Undeclared []string `json:"undeclared,omitempty"`
}

// Proof compares what a commit records of its proof with what is found now.
type Proof struct {
	Recorded record.Proof `json:"recorded"`
	Now      record.Proof `json:"now"`
	Same     bool         `json:"same"`
	Details  []string     `json:"details,omitempty"`
}

// Gate compares what a commit records of a gate with what it does now.
type Gate struct {
	Name     string            `json:"name"`
	Recorded record.GateStatus `json:"recorded"`
	Now      record.GateStatus `json:"now"`
	Same     bool              `json:"same"`
	Details  []string          `json:"details,omitempty"`
}

// Differs reports whether anything is no longer as the commit says.
func (c Commit) Differs() bool {
	return c.gatesDiffer() || c.Proof != nil && !c.Proof.Same || len(c.Undeclared) > 0
}

func (c Commit) gatesDiffer() bool {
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
		if t, _ := progress.TrailersIn(c); t.StepID != "" &&
			(revisions != "" || len(steps) == 0 || t.Plan == steps[0].trailers.Plan) {
			steps = append(steps, stepCommit{c, t})
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%s holds no step's commit, so there is nothing to verify; name a range that a run committed to", span)
	}
	slices.Reverse(steps)
	return steps, nil
}
