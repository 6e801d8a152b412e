package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"gatekeeper/internal/author"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (a *app) showCheckpointCommand() *cobra.Command {
	var ifAny bool
	cmd := a.withJSON(&cobra.Command{
		Use: "show", Short: "Print what a cleared context needs to go on from the checkpoint",
		Example: "  gatekeeper checkpoint show", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := inProject(a.showCheckpoint)(cmd, args)
			if ifAny && (errors.Is(err, author.ErrNoCheckpoint) || errors.Is(err, git.ErrNoRepository)) {
				return nil
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&ifAny, "if-any", false, "print nothing and succeed if there is no checkpoint")
	return cmd
}

func (a *app) showCheckpoint(ctx context.Context, p *control.Project, _ []string) error {
	r, err := author.NewCheckpoints(p).Restore(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(restoredToJSON(r))
	}
	pp := r.Progress
	a.out.Heading("Checkpoint: " + oneLine(cmp.Or(r.PhaseName, pp.Name)))
	a.out.Line("")
	for _, fact := range [][2]string{
		{"Plan", pp.Name}, {"Phase", r.Phase}, {"Execution mode", cmp.Or(r.Mode, "not chosen")}, {"Saved", r.UpdatedAt}, {"Current task", r.CurrentTask},
		{"Plan since then", describeChange(r.PlanChange)}, {"Branch since then", describeChange(r.BranchChange)},
	} {
		if fact[1] != "" {
			a.out.Line(fact[0] + ": " + oneLine(fact[1]))
		}
	}
	if r.Notes != "" {
		a.out.Heading("\nNotes")
		a.out.Line(r.Notes)
	}
	if pp.Err != nil {
		return fmt.Errorf("the checkpoint's plan cannot be read: %w", pp.Err)
	}
	a.showProgress(r)
	if r.Next == 0 {
		a.out.Line("\nNo step is left to do.")
		return nil
	}
	step := pp.Plan.Steps[r.Next-1]
	a.out.Heading(fmt.Sprintf("\nNext step: %d. %s (line %d)", r.Next, step.Title, step.Line))
	a.out.Line("\n" + step.Body)
	for _, group := range step.Groups {
		a.out.Line("\nIt is part of:\n" + group.Text)
	}
	return nil
}

func describeChange(change string) string {
	if change == "" {
		return "unchanged"
	}
	return "changed; " + change
}

// showProgress lists the steps near the next one, since what reads this has a context to spare.
func (a *app) showProgress(r author.Restored) {
	const near = 20
	pp := r.Progress
	a.out.Heading(fmt.Sprintf("\nProgress: %d/%d tasks completed (%s)", pp.Completed(), len(pp.Steps), checkpoint.Percent(pp.Completed(), len(pp.Steps))))
	first, last := max(0, r.Next-near), min(len(pp.Steps), r.Next+near)
	for _, step := range pp.Steps[first:last] {
		a.out.Line(fmt.Sprintf("%s %d. %s", view.Symbol(step.State), step.Position, text.Line(step.Title, 100)))
	}
	if left := len(pp.Steps) - (last - first); left > 0 {
		a.out.Line(fmt.Sprintf("(and %d more, which `gatekeeper plan show` lists)", left))
	}
	for _, warning := range pp.Uncounted {
		a.out.Line(oneLine(warning))
	}
	if pp.Run != nil {
		a.out.Line(fmt.Sprintf("Run %s of this plan is %s; see `gatekeeper status`.", pp.Run.ID, pp.Run.State))
	}
}

type restoredJSON struct {
	Checkpoint    *checkpoint.Checkpoint `json:"checkpoint"`
	Plan          planJSON               `json:"plan"`
	Completed     int                    `json:"completed"`
	Total         int                    `json:"total"`
	Next          *nextStepJSON          `json:"next_step"`
	Unmatched     []string               `json:"unmatched"`
	PlanChanged   bool                   `json:"plan_changed"`
	BranchChanged bool                   `json:"branch_changed"`
}

type nextStepJSON struct {
	Position int              `json:"position"`
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	State    record.StepState `json:"state"`
	Body     string           `json:"body"`
}

func restoredToJSON(r author.Restored) restoredJSON {
	out := restoredJSON{
		Checkpoint: r.Checkpoint, Plan: planToJSON(r.Progress), Completed: r.Progress.Completed(), Total: len(r.Progress.Steps),
		Unmatched: []string{}, PlanChanged: r.PlanChange != "", BranchChanged: r.BranchChange != "",
	}
	for _, task := range r.Unmatched {
		out.Unmatched = append(out.Unmatched, task.String())
	}
	if r.Next > 0 {
		step := r.Progress.Plan.Steps[r.Next-1]
		out.Next = &nextStepJSON{r.Next, step.ID, step.Title, r.Progress.Steps[r.Next-1].State, step.Body}
	}
	return out
}
