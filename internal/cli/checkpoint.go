package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gatekeeper/internal/author"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

func (a *app) checkpointCommand() *cobra.Command {
	var options author.CheckpointOptions
	cmd := a.withJSON(&cobra.Command{
		Use:     "checkpoint [PLAN]",
		Short:   "Save where a plan stands, before you clear an agent's context",
		Long:    "Save where work on a plan stands, in " + checkpoint.File + ". With no PLAN, the newest is taken.\nWhat no flag sets is worked out from runs, trailers, ticked boxes and commit subjects, or kept from the last checkpoint.",
		Example: "  gatekeeper checkpoint\n  gatekeeper checkpoint plan.md --completed 1-2 --notes \"Login is half done\"",
		Args:    cobra.MaximumNArgs(1),
	})
	given := map[string]**string{}
	for _, flag := range []struct {
		name, usage string
		field       **string
	}{
		{"completed", "the `STEPS` that are done, as in 1-3,5; or none", &options.Completed},
		{"current", "the `STEP` being worked on", &options.Current},
		{"stage", "the `STAGE` that the work is in: design, execution or review", &options.Phase},
		{"mode", "the `MODE` to continue in: subagent-driven, executing-plans or none", &options.Mode},
		{"phase-name", "the `NAME` to show; by default the active phase's, or the plan's title", &options.PhaseName},
		{"notes", "`TEXT` for whoever continues", &options.Notes},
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
			return usagef("--stage is %q; give design, execution or review", *options.Phase)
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

func (a *app) saveCheckpoint(ctx context.Context, p *control.Project, options author.CheckpointOptions) error {
	if a.canAsk() {
		options.Ask = func(parsed *plan.Plan) (string, error) {
			a.err.Line("No run, commit or ticked box shows progress on " + parsed.Title + ":")
			for i, step := range parsed.Steps {
				a.err.Indented(fmt.Sprintf("%d. %s", i+1, text.Line(step.Title, 100)))
			}
			return view.AskUntil(ctx, a.err, "Which steps are done? [as in 1-3,5; Enter for none]", func(answer string) error {
				_, err := author.NamedSteps(parsed, answer)
				return err
			})
		}
	}
	saved, err := author.NewCheckpoints(p).Save(ctx, options)
	if _, misused := errors.AsType[author.UnknownStepError](err); misused {
		return usageError{err}
	} else if err != nil {
		return err
	}
	if saved.Replaced != "" {
		a.err.Warning(fmt.Sprintf("overwrote the existing checkpoint, which was for %s; it is kept as %s",
			saved.Replaced, saved.Backup))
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
	a.out.Line(fmt.Sprintf("\nPlan: %s\nFile: %s\nPhase: %s\nStatus: %s",
		oneLine(saved.PhaseName), oneLine(saved.PlanFile), saved.Phase, status))
	a.out.Line("\nNext steps:\n1. /clear - Clear context\n2. /resume-plan - Resume execution")
	return nil
}

func oneLine(s string) string { return text.Line(s, 300) }
