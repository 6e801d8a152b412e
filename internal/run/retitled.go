package run

import (
	"slices"

	"gatekeeper/internal/record"
)

// addRetitled adds to formerly, which has the run's earlier id for each step of its plan, the committed steps
// that now have a new title. Only their commits say which those are.
func (in *inputs) addRetitled(formerly map[string]string) {
	s, matched := in.session, map[string]bool{}
	for _, id := range formerly {
		matched[id] = true
	}
	gone := slices.DeleteFunc(slices.Clone(s.state().Steps), func(step *record.Step) bool {
		return matched[step.ID] || step.Commit == ""
	})
	if len(gone) == 0 || s.line.Repo == nil {
		return
	}
	run := s.run()
	// If git fails, so does the look at the branch that comes before any attempt.
	records, _ := RecordsAt(s.ctx, s.line.Repo, run, in.plan.Plan, run.Head)
	for id, p := range records {
		i := slices.IndexFunc(gone, func(step *record.Step) bool { return step.Commit == p.Commit })
		if i >= 0 && formerly[id] == "" {
			formerly[id] = gone[i].ID
		}
	}
}
