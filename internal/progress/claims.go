package progress

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Claims are the steps, by id, that the user's own files say are done.
type Claims map[string]record.Basis

// Ticked returns the steps of p whose boxes are ticked in a reading of the same plan.
func Ticked(p, reading *plan.Plan) Claims {
	done := map[string]bool{}
	for _, step := range reading.Steps {
		done[step.ID] = step.Done
	}
	claims := Claims{}
	for id, partner := range plan.Match(reading.IDs(), p.IDs()) {
		if done[partner] {
			claims[id] = record.BasisTicked
		}
	}
	return claims
}

// Claimed returns the claims that count, among some ticks and in a checkpoint, and warnings about
// the rest. The steps are the plan's, as git has them.
func Claimed(
	ctx context.Context, repo *git.Repo, q Query, steps []*record.Step, ticked Claims, c *checkpoint.Checkpoint,
) (Claims, []string, error) {
	claim, err := ClaimOf(ctx, repo, c, q.Name, q.Plan)
	if err != nil {
		return nil, nil, err
	}
	claim.Lost = slices.DeleteFunc(claim.Lost, func(position int) bool { return steps[position-1].Settled() })
	claims, warnings := Claims{}, claim.Warnings()
	for _, position := range claim.Done {
		claims[steps[position-1].ID] = record.BasisCheckpoint
	}
	strays, err := strayTicks(ctx, repo, q, steps, ticked)
	ticked = maps.Clone(ticked)
	for _, step := range strays {
		if delete(ticked, step.ID); claims[step.ID] == "" {
			warnings = append(warnings, fmt.Sprintf("Step %d was ticked for a commit that this branch does not have, so the tick is not counted.", step.Position))
		}
	}
	maps.Copy(claims, ticked)
	return claims, warnings, err
}

// strayTicks finds the ticks that a run made in a plan which git does not track. Those stay when the
// branch is switched or reset, and the work does not.
func strayTicks(ctx context.Context, repo *git.Repo, q Query, steps []*record.Step, ticked Claims) ([]*record.Step, error) {
	suspects := slices.DeleteFunc(slices.Clone(steps), func(s *record.Step) bool {
		return ticked[s.ID] == "" || s.Settled() || s.Loss != ""
	})
	if len(suspects) == 0 {
		return nil, nil
	}
	source, _ := repo.Run(ctx, "cat-file", "blob", "HEAD:"+q.Name) // It fails for a plan that is not committed.
	if committed, err := plan.Parse(text.Decode([]byte(source)), q.Name); err == nil {
		inGit := Ticked(q.Plan, committed)
		if suspects = slices.DeleteFunc(suspects, func(s *record.Step) bool { return inGit[s.ID] != "" }); len(suspects) == 0 {
			return nil, nil
		}
	}
	// With --reflog alone, git falls back on HEAD, which fails in a repository with no commit.
	everywhere, err := readFrom(ctx, repo, "--reflog", "--branches")
	records := everywhere.Steps(Query{Name: q.Name, Plan: q.Plan})
	return slices.DeleteFunc(suspects, func(s *record.Step) bool { return records[s.ID].Commit == "" }), err
}
