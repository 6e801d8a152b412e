package control

import (
	"context"
	"os"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/text"
)

// ChooseReading writes into a plan's file how it is to be read. The answer is as for plan.Choose.
func ChooseReading(file, name, answer string) error {
	if _, err := plan.ReadText(file, name); err != nil {
		return err
	}
	before, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	after, err := plan.Choose(before, name, answer)
	if err != nil {
		return errkind.Invalid("%w", err)
	}
	return text.WriteFile(file, after)
}

// checkSameReading refuses a new run of a plan whose commits are for the steps of another reading of it.
func (st Starter) checkSameReading(ctx context.Context, draft *record.Run, parsed *plan.Plan, start git.CommitID) error {
	if draft.Again {
		return nil
	}
	history, err := progress.Read(ctx, st.Repo, start)
	if err != nil || !history.Knows(progress.Query{Name: draft.Plan, Plan: parsed}) {
		return err
	}
	hasProgress := func(p *plan.Plan) bool { return len(history.Steps(progress.Query{Name: draft.Plan, Plan: p})) > 0 }
	if hasProgress(parsed) {
		return nil
	}
	if value, earlier := plan.ReadingOf(parsed.Text, draft.Plan, hasProgress); earlier != nil {
		return run.ReadOtherwise(draft.Plan, value)
	}
	return nil
}
