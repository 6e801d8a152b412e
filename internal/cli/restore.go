package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	var ifAny, short bool
	cmd := a.withJSON(&cobra.Command{
		Use: "show", Short: "Print what a cleared context needs to go on from the checkpoint",
		Example: "  gatekeeper checkpoint show", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := inProject(func(ctx context.Context, p *control.Project, _ []string) error {
				return a.showCheckpoint(ctx, p, short)
			})(cmd, args)
			if ifAny && (errors.Is(err, author.ErrNoCheckpoint) || errors.Is(err, git.ErrNoRepository)) {
				return nil
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&ifAny, "if-any", false, "print nothing and succeed if there is no checkpoint")
	cmd.Flags().BoolVar(&short, "short", false, "print under 9,500 characters, and say where the rest is")
	cmd.MarkFlagsMutuallyExclusive("short", "json")
	return cmd
}

func (a *app) showCheckpoint(ctx context.Context, p *control.Project, short bool) error {
	r, err := author.NewCheckpoints(p).Restore(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(restoredToJSON(r))
	}
	parts := restoredParts(r)
	if short {
		shorten(parts, shortCheckpoint)
	}
	for _, part := range parts {
		a.out.Heading(part.heading)
		a.out.Line(part.body)
	}
	if r.Progress.Err != nil {
		return fmt.Errorf("the checkpoint's plan cannot be read: %w", r.Progress.Err)
	}
	if r.Next == 0 {
		a.out.Line("\nNo step is left to do.")
	}
	return nil
}

// shortCheckpoint is the most bytes for the parts' bodies. With their headings and the plugin's own words,
// that stays under the 10,000 characters at which Claude Code cuts a hook's output.
const shortCheckpoint = 8000

// restoredPart is a section of what `checkpoint show` prints.
type restoredPart struct{ heading, body string }

func restoredParts(r author.Restored) []restoredPart {
	pp := r.Progress
	var facts string
	for _, fact := range [][2]string{
		{"Plan", pp.Name}, {"Phase", r.Phase}, {"Execution mode", cmp.Or(r.Mode, "not chosen")},
		{"Saved", r.UpdatedAt}, {"Current task", r.CurrentTask},
		{"Plan since then", describeChange(r.PlanChange)}, {"Branch since then", describeChange(r.BranchChange)},
	} {
		if fact[1] != "" {
			facts += "\n" + fact[0] + ": " + oneLine(fact[1])
		}
	}
	parts := []restoredPart{{"Checkpoint: " + text.Line(cmp.Or(r.PhaseName, pp.Name), 150), facts}}
	if r.Notes != "" {
		parts = append(parts, restoredPart{"\nNotes", r.Notes})
	}
	if pp.Err != nil {
		return parts
	}
	parts = append(parts, progressPart(r))
	if r.Next == 0 {
		return parts
	}
	step := pp.Plan.Steps[r.Next-1]
	body := "\n" + step.Body
	for _, group := range step.Groups {
		body += "\n\nIt is part of:\n" + group.Text
	}
	heading := fmt.Sprintf("\nNext step: %d. %s (line %d)", r.Next, text.Line(step.Title, 150), step.Line)
	return append(parts, restoredPart{heading, body})
}

// shorten cuts the longest parts until all fit in some bytes. What a short one does not need goes to the others.
func shorten(parts []restoredPart, room int) {
	const pointer = "\n[Cut short. Run `gatekeeper checkpoint show` for the rest, before you go on.]"
	var bodies []*string
	for i := range parts {
		bodies = append(bodies, &parts[i].body)
	}
	slices.SortStableFunc(bodies, func(a, b *string) int { return len(*a) - len(*b) })
	for i, body := range bodies {
		if share := room / (len(bodies) - i); len(*body) > share {
			*body = strings.ToValidUTF8((*body)[:share-len(pointer)], "") + pointer
		}
		room -= len(*body)
	}
}

func describeChange(change string) string {
	if change == "" {
		return "unchanged"
	}
	return "changed; " + change
}

// progressPart lists the steps near the next one, since what reads this has a context to spare.
func progressPart(r author.Restored) restoredPart {
	const near = 20
	pp := r.Progress
	var lines []string
	first, last := max(0, r.Next-near), min(len(pp.Steps), r.Next+near)
	for _, step := range pp.Steps[first:last] {
		lines = append(lines, fmt.Sprintf("%s %d. %s", view.Symbol(step.State), step.Position, text.Line(step.Title, 100)))
	}
	if left := len(pp.Steps) - (last - first); left > 0 {
		lines = append(lines, fmt.Sprintf("(and %d more, which `gatekeeper plan show` lists)", left))
	}
	for _, warning := range pp.Uncounted {
		lines = append(lines, oneLine(warning))
	}
	if pp.Run != nil {
		lines = append(lines, fmt.Sprintf("Run %s of this plan is %s; see `gatekeeper status`.", pp.Run.ID, pp.Run.State))
	}
	done, all := pp.Completed(), len(pp.Steps)
	heading := fmt.Sprintf("\nProgress: %d/%d tasks completed (%s)", done, all, checkpoint.Percent(done, all))
	return restoredPart{heading, strings.Join(lines, "\n")}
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
		Checkpoint: r.Checkpoint, Plan: planToJSON(r.Progress),
		Completed: r.Progress.Completed(), Total: len(r.Progress.Steps),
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
