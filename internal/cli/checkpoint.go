package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (a *app) checkpointCommand() *cobra.Command {
	var options control.CheckpointOptions
	cmd := a.withJSON(&cobra.Command{
		Use: "checkpoint [PLAN]", Short: "Save where work on a plan stands, before you clear an agent's context",
		Long:    "Save where work on a plan stands, in " + checkpoint.File + ". With no PLAN, the newest is taken.\nWhat no flag sets is worked out from runs, trailers, ticked boxes and commit subjects, or kept from the last checkpoint.",
		Example: "  gatekeeper checkpoint\n  gatekeeper checkpoint docs/plans/auth.md --completed 1-3 --mode subagent-driven --notes \"Login is half done\"",
		Args:    cobra.MaximumNArgs(1),
	})
	given := map[string]**string{}
	for _, flag := range []struct {
		name, usage string
		field       **string
	}{
		{"completed", "the `steps` that are done, as in 1-3,5; or none", &options.Completed},
		{"current", "the `step` being worked on", &options.Current},
		{"phase", "the `phase`: design, execution or review", &options.Phase},
		{"mode", "the `mode` to continue in: subagent-driven, executing-plans or none", &options.Mode},
		{"phase-name", "the `name` to show; by default the active phase's, or the plan's title", &options.PhaseName},
		{"notes", "`text` for whoever continues", &options.Notes},
	} {
		cmd.Flags().String(flag.name, "", flag.usage)
		given[flag.name] = flag.field
	}
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace a damaged checkpoint, keeping a copy")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for name, field := range given {
			if flag := cmd.Flags().Lookup(name); flag.Changed {
				*field = new(flag.Value.String())
			}
		}
		if options.Phase != nil && !slices.Contains(checkpoint.Phases, *options.Phase) {
			return usagef("--phase is %q; give design, execution or review", *options.Phase)
		}
		if mode := options.Mode; mode != nil && slices.Contains([]string{"none", "null", ""}, *mode) {
			*mode = ""
		} else if mode != nil && !slices.Contains(checkpoint.Modes, *mode) {
			return usagef("--mode is %q; give subagent-driven, executing-plans or none", *mode)
		}
		options.Plan = optional(args)
		return inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			return a.saveCheckpoint(ctx, p, options)
		})(cmd, args)
	}
	cmd.AddCommand(a.showCheckpointCommand())
	return cmd
}

func (a *app) saveCheckpoint(ctx context.Context, p *control.Project, options control.CheckpointOptions) error {
	if a.canAsk() {
		options.Ask = func(parsed *plan.Plan) (string, error) {
			a.err.Line("No run, commit or ticked box shows progress on " + parsed.Title + ":")
			for i, step := range parsed.Steps {
				a.err.Indented(fmt.Sprintf("%d. %s", i+1, text.Line(step.Title, 100)))
			}
			return view.AskUntil(ctx, a.err, "Which steps are done? [as in 1-3,5; Enter for none]", func(answer string) error {
				_, err := control.NamedSteps(parsed, answer)
				return err
			})
		}
	}
	saved, err := p.SaveCheckpoint(ctx, options)
	if _, misused := errors.AsType[control.UnknownStepError](err); misused {
		return usageError{err}
	} else if err != nil {
		return err
	}
	if saved.Replaced != "" {
		a.err.Warning(fmt.Sprintf("overwrote the existing checkpoint, which was for %s; it is kept as %s", saved.Replaced, saved.Backup))
	} else if saved.Backup != "" {
		a.err.Warning("overwrote the existing checkpoint; it is kept as " + saved.Backup)
	}
	for _, warning := range saved.Warnings {
		a.err.Warning(warning)
	}
	if a.json {
		return a.out.JSON(saved.Checkpoint)
	}
	status := fmt.Sprintf("%d/%d tasks completed", saved.Done, saved.Total)
	switch {
	case saved.Phase == checkpoint.Design && saved.Total == 0:
		status = "Design in progress, the plan has no steps yet"
	case saved.Phase == checkpoint.Design:
		status = "Design completed, ready for execution"
	case saved.Phase == checkpoint.Review:
		status += ", ready for review"
	case saved.CurrentTask != "":
		status += ", next is " + oneLine(saved.CurrentTask)
	}
	a.out.Heading("✅ Checkpoint saved")
	a.out.Line(fmt.Sprintf("\nPlan: %s\nFile: %s\nPhase: %s\nStatus: %s", oneLine(saved.PhaseName), oneLine(saved.PlanFile), saved.Phase, status))
	a.out.Line("\nNext steps:\n1. /clear - Clear context\n2. /resume-plan - Resume execution")
	return nil
}

func oneLine(s string) string { return text.Line(s, 300) }

func (a *app) showCheckpointCommand() *cobra.Command {
	var ifAny bool
	cmd := a.withJSON(&cobra.Command{
		Use: "show", Short: "Print what a cleared context needs to go on from the checkpoint",
		Example: "  gatekeeper checkpoint show", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := inProject(a.showCheckpoint)(cmd, args)
			if ifAny && (errors.Is(err, control.ErrNoCheckpoint) || errors.Is(err, git.ErrNoRepository)) {
				return nil
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&ifAny, "if-any", false, "print nothing and succeed if there is no checkpoint")
	return cmd
}

func (a *app) showCheckpoint(ctx context.Context, p *control.Project, _ []string) error {
	r, err := p.RestoreCheckpoint(ctx)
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
func (a *app) showProgress(r control.Restored) {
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

func restoredToJSON(r control.Restored) restoredJSON {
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
