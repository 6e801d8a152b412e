package run

import (
	"context"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// isLast reports whether no other step is left to pay a debt.
func (s *session) isLast(step *record.Step) bool {
	return policy.IsLast(s.steps, step)
}

// checkDebtPaid keeps a run from completing with owed failures, as it could if its last step was
// skipped or manual.
func (s *session) checkDebtPaid(ctx context.Context) error {
	if s.run.Debt.Empty() {
		return nil
	}
	if err := s.checkCleanAt(s.run.Head); err != nil {
		return err
	}
	s.notice("Running the gates, since a red-first step left failing tests.")
	results, err := s.gateLastCommit(ctx, &trial{})
	if err != nil {
		return err
	}
	if red := record.RedGates(results); len(red) > 0 {
		return s.pauseForDebt().with(red[0].Highlights(8)...)
	}
	s.run.Marks, s.run.Debt = append(s.run.Marks, record.Mark{Kind: record.MarkPaid}), record.Debt{}
	return nil
}

func (s *session) pauseForDebt() *halt {
	return s.pause(record.CauseOwed, "no step is left to make the owed tests pass: "+text.Paths(s.run.Debt.Names()),
		s.resumeRemedy("check again, once you have committed a fix or added a step to the plan"), s.remedy("redo STEP", "have a skipped step done after all"))
}
