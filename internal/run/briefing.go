package run

import (
	"slices"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/record"
)

// writeBrief returns the prompt for a step's next attempt, which starts from tree.
func (s *session) writeBrief(step *record.Step, tree string, traits agent.Traits) (string, error) {
	in := brief.Input{
		Plan: s.plan, PlanName: s.run.Plan, Steps: s.steps, Step: step, Gates: s.gatesOf(step), Earlier: s.attemptsAt(step, 0),
		Debt: s.run.Debt, Last: s.isLast(step), Guards: s.config.Guards, Tolerates: s.toleratesOld, Notes: s.notesFor(step),
		ReportTool: traits.ReportTool, AllowSharedChanges: s.config.Agent.AllowSharedChanges,
	}
	var err error
	if in.Diff, err = s.ws.Diff(s.ctx, step.StartTree, tree, brief.DiffLimit); err != nil {
		return "", err
	}
	judged := slices.DeleteFunc(slices.Clone(in.Earlier), func(a *record.Attempt) bool { return !a.Outcome.Spent() || a.Tree == "" })
	if n := len(judged); n > 1 && step.Restored == 0 && judged[n-2].Base == judged[n-1].Base {
		if in.LastDiff, err = s.ws.Diff(s.ctx, judged[n-2].Tree, judged[n-1].Tree, brief.DiffLimit/3); err != nil {
			return "", err
		}
	}
	for _, position := range s.plan.Steps[step.Position-1].Needs() {
		needed := brief.Needed{Step: s.steps[position-1]}
		if commit := needed.Commit; commit != "" && len(in.Needs) < brief.NeedsShown {
			files, _ := s.ws.Repo.Run(s.ctx, "diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z", commit) // A brief can do without.
			needed.Changed = slices.DeleteFunc(strings.Split(files, "\x00"), func(path string) bool { return path == "" || s.exempt(path) })
		}
		in.Needs = append(in.Needs, needed)
	}
	return brief.Write(in)
}
